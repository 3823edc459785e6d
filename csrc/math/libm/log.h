/* Template: log, log2, log10 and log1p. An argument is reduced to 2^k (1 + f) with 1 + f in
 * [sqrt(1/2), sqrt(2)). Then log(1 + f) = 2 atanh(w/2) with w = f / (1 + f/2), a short odd series. */

/* The low part is the division's remainder times 1 - w/2, which is 1 / (1 + f/2). */
IB_INLINE PAIR OP(log_series_argument)(T f) {
    const T half = HALF * f, w = f / (1 + half);
    return OP(pair_of)(w, FMA(-w, half, f - w) * FMA(w, -HALF, 1));
}

/* k ln 2 + small, where |small| is at most about ln(2)/2. */
IB_INLINE PAIR OP(add_octaves)(PAIR small, T k) {
    const PAIR sum = OP(ordered_sum)(k * CONSTANT(SHORT_LN2), small.hi);
    return OP(pair_nudge)(sum, FMA(k, CONSTANT(SHORT_LN2_LO), small.lo));
}

/* log(2^k (1 + f)) from f's w, good to a sixth of an ULP. */
IB_INLINE PAIR OP(log_reduced)(PAIR w, T k) {
    const T square = w.hi * w.hi;
    return OP(add_octaves)(OP(pair_of)(w.hi, FMA(square * w.hi, OP(log_polynomial)(square), w.lo)), k);
}

/* For positive finite x. */
IB_INLINE PAIR OP(log_pair)(T x) {
    const SCALED parts = OP(split)(x);
    return OP(log_reduced)(OP(log_series_argument)(parts.value.hi - 1), parts.exponent);
}

/* log(2^octaves (1 + x)) for a tidy, finite x > -1. */
IB_INLINE PAIR OP(log1p_pair)(PAIR x, T octaves) {
    const PAIR sum = OP(whole_sum)(1, x.hi);
    const SCALED parts = OP(split_normal)(sum.hi);
    /* The cap keeps the factor normal. Where it bites, the low parts are far below the result's last place.
     */
    const T factor = OP(two_to)(-OP(at_most)(parts.exponent, BIAS - 1));
    const PAIR f = OP(ordered_sum)(parts.value.hi - 1, sum.lo * factor);
    const PAIR w = OP(log_series_argument)(f.hi);
    const T root_of_slope = FMA(w.hi, -HALF, 1);
    const T shift = FMA(x.lo, factor, f.lo) * root_of_slope * root_of_slope;
    return OP(log_reduced)(OP(pair_nudge)(w, shift), parts.exponent + octaves);
}

/* y, or the logarithm of x in any base if x is not positive and finite. */
IB_INLINE T OP(log_cases)(T x, T y) {
    const T special = x == 0 ? -OP(inf)() : x > 0 ? x : OP(nan)();
    return OP(is_finite_above)(x, 0) ? y : special;
}

IB_INLINE T OP(change_base)(PAIR logarithm, T factor, T factor_lo) {
    return FMA(logarithm.hi, factor, FMA(logarithm.lo, factor, logarithm.hi * factor_lo));
}

/* float32: 0.55 ULP at 0.7069637. float64: 0.55 ULP at 0.7071067812404851. */
IB_INLINE T OP(log)(T x) { return OP(log_cases)(x, OP(pair_round)(OP(log_pair)(x))); }

/* float32: 0.57 ULP at 1.4095014. float64: 0.57 ULP at 1.4142135599145529. */
IB_INLINE T OP(log2)(T x) {
    return OP(log_cases)(x, OP(change_base)(OP(log_pair)(x), CONSTANT(LOG2_E), CONSTANT(LOG2_E_LO)));
}

/* float32: 0.55 ULP at 1.3115858. float64: 0.54 ULP at 0.7071067827495544. */
IB_INLINE T OP(log10)(T x) {
    return OP(log_cases)(x, OP(change_base)(OP(log_pair)(x), CONSTANT(LOG10_E), CONSTANT(LOG10_E_LO)));
}

/* float32: 0.57 ULP at 0.4142755. float64: 0.55 ULP at 0.4313523913439144. */
IB_INLINE T OP(log1p)(T x) {
    return OP(log_cases)(1 + x, OP(copysign)(OP(pair_round)(OP(log1p_pair)(OP(pair_of)(x, 0), 0)), x));
}
