/* ib_estimate_std of math/order/sorted_clipping.h. The std behind a round's bounds is defined by a float64
 * sum in rising order. A thread's line in registers has a cheaper one in float32, and a team has a quicker
 * one in any order. Either will do if no value lies within its error of a bound, and the bounds are not
 * results. */

/* Gives each member of a team the same sum. */
template <class T> IB_INLINE T ib_team_sum(const ib_batch *batch, T x) {
    IB_NO_UNROLL
    for (int half = ib_team_size(batch) / 2; half > 0; half /= 2) x += __shfl_xor_sync(~0u, x, half);
    return x;
}

IB_INLINE bool ib_estimate_std(const ib_batch *batch, const ib_span *span, const double *centre,
                               double *std) {
    typedef ib_estimate_float T;
    const bool is_cheaper = sizeof(T) == 4 ? IB_KEY_BITS == 32 : ib_team_size(batch) > 1;
    if (!is_cheaper || ib_asks_for(IB_REQUEST, IB_LOW_BOUND) || ib_asks_for(IB_REQUEST, IB_HIGH_BOUND))
        return false;

    /* The shift is within one std of the mean, so the error is bounded as ib_span_rough_std's is. */
    const T shift = (T)*centre, n = span->count[0];
    T sum = 0, squares = 0;
    IB_EACH_OWN_ROW(batch) {
        const ib_key key = ib_key_in_row(batch, k, 0);
        const T difference = ib_in_span(span, key, 0) ? ib_float_of_key(key) - shift : 0;
        sum += difference, squares = fma(difference, difference, squares);
    }
    sum = ib_team_sum(batch, sum), squares = ib_team_sum(batch, squares);
    const T range = sizeof(T) == 4 ? (T)0x1p90 : (T)0x1p800; /* within which no square is lost */
    if (!(squares > 1 / range && squares < range)) return false;
    const T estimate = sqrt(n * squares - sum * sum) / n;
    *std = estimate;

    /* The margins cover the errors of both sums, the rounding of the bounds, and underflow. */
    const T unit = sizeof(T) == 4 ? (T)0x1p-24 : (T)0x1p-53, error = (8 * n + 64) * unit;
    const T down = estimate * (T)batch->own.rule.sigma_lower, up = estimate * (T)batch->own.rule.sigma_upper;
    const T least_margin = 4 * unit * fabs(shift) + estimate * (T)0x1p-60;
    T from_low = ib_inf_f32(), from_high = ib_inf_f32();
    IB_EACH_OWN_ROW(batch) {
        const T value = ib_float_of_key(ib_key_in_row(batch, k, 0));
        from_low = fmin(from_low, fabs(value - (shift - down)));
        from_high = fmin(from_high, fabs(value - (shift + up)));
    }
    const int is_near = from_low < error * down + least_margin || from_high < error * up + least_margin;
    return ib_team_sum(batch, is_near) == 0;
}
