/* Extended precision: libm's pairs (double-doubles), normalised after every step, which keeps about 104 bits.
 * The careful paths use it where terms cancel, as they do near the zeros of a function. */

typedef ib_pair_f64 ib_ext;

/* Before a short loop that must be unrolled: for the loop around it to vectorise, or to keep its arrays in
 * a GPU's registers. */
#ifdef __CUDACC_RTC__
#define IB_UNROLL_ALL _Pragma("unroll")
#else
#define IB_UNROLL_ALL _Pragma("GCC unroll 20")
#endif

IB_INLINE ib_ext ib_ext_of(double a) { return ib_pair_of_f64(a, 0); }
IB_INLINE ib_ext ib_ext_negate(ib_ext a) { return ib_pair_of_f64(-a.hi, -a.lo); }
IB_INLINE ib_ext ib_ext_plus(ib_ext a, double b) { return ib_pair_normalise_f64(ib_pair_plus_f64(a, b)); }
IB_INLINE ib_ext ib_ext_add(ib_ext a, ib_ext b) { return ib_pair_normalise_f64(ib_pair_add_f64(a, b)); }
IB_INLINE ib_ext ib_ext_subtract(ib_ext a, ib_ext b) { return ib_ext_add(a, ib_ext_negate(b)); }
IB_INLINE ib_ext ib_ext_times(ib_ext a, double b) { return ib_pair_normalise_f64(ib_pair_times_f64(a, b)); }
IB_INLINE ib_ext ib_ext_multiply(ib_ext a, ib_ext b) {
    return ib_pair_normalise_f64(ib_pair_multiply_f64(a, b));
}

/* Unlike ib_pair_divide, it takes a divisor of any size. */
IB_INLINE ib_ext ib_ext_divide(ib_ext a, ib_ext b) {
    const double quotient = a.hi / b.hi;
    const double rest = ib_fma_f64(-quotient, b.lo, ib_fma_f64(-quotient, b.hi, a.hi) + a.lo);
    return ib_fast_two_sum_f64(quotient, rest / b.hi);
}

/* log(a) within 2^-68 of itself, for positive finite a. It has no branches. */
IB_INLINE ib_ext ib_ext_long_log(ib_ext a) { return ib_ext_plus(ib_long_log(a.hi, 0), a.lo / a.hi); }

/* log(1 + f) = 2 atanh(f / (2 + f)) by its series, for 1 + f in [sqrt(1/2), sqrt(2)]. */
IB_RARE ib_ext ib_ext_log_series(ib_ext f) {
    static const ib_ext reciprocals[21] = {IB_ODD_RECIPROCALS};
    const ib_ext s = ib_ext_divide(f, ib_ext_plus(f, 2)), square = ib_ext_multiply(s, s);
    ib_ext sum = ib_ext_of(0);
    for (int k = 20; k > 10; k--) sum.hi = ib_fma_f64(sum.hi, square.hi, reciprocals[k].hi);
    IB_NO_UNROLL
    for (int k = 10; k >= 0; k--)
        sum = ib_pair_add_ordered_f64(reciprocals[k], ib_pair_multiply_f64(sum, square));
    return ib_pair_scale_f64(ib_ext_multiply(sum, s), 2);
}

/* For positive finite a. */
IB_RARE ib_ext ib_ext_log(ib_ext a) {
    const ib_scaled_f64 parts = ib_split_f64(a.hi);
    const ib_ext f = ib_two_sum_f64(parts.value.hi - 1, ib_times_two_to_f64(a.lo, -parts.exponent));
    return ib_ext_add(ib_ext_times(IB_EXT_LN2, parts.exponent), ib_ext_log_series(f));
}

IB_INLINE ib_ext ib_ext_log1p(ib_ext f) {
    return ib_magnitude_f64(f.hi) < 0.29 ? ib_ext_log_series(f) : ib_ext_log(ib_ext_plus(f, 1));
}

/* sin(r + quadrants π/2) by Taylor's series, for |r| < 0.8. */
IB_RARE ib_ext ib_ext_sin(ib_ext r, uint64_t quadrants) {
    const int is_cosine = (int)(quadrants & 1);
    const ib_ext square = ib_ext_multiply(r, r);
    ib_ext sum = ib_ext_of(1);
    IB_NO_UNROLL
    for (int k = 28 - is_cosine; k > 0; k -= 2)
        sum = ib_ext_plus(ib_ext_multiply(sum, ib_ext_divide(square, ib_ext_of(-k * (k + 1)))), 1);
    return ib_pair_scale_f64(is_cosine ? sum : ib_ext_multiply(sum, r), quadrants & 2 ? -1 : 1);
}

/* π x as an angle, for |x| < 2^52. The reduction is exact. */
IB_INLINE ib_angle_f64 ib_angle_of_half_turns(ib_ext x) {
    const double whole = ib_raw_rint_f64(2 * x.hi);
    const ib_angle_f64 angle = {ib_ext_multiply(ib_two_sum_f64(x.hi - 0.5 * whole, x.lo), IB_EXT_PI),
                                (uint64_t)(int64_t)whole};
    return angle;
}

/* factor exp(exponent), rounded once. The exponent may be infinite, or far beyond the range of exp. */
IB_INLINE double ib_exp_times_pair(ib_ext exponent, ib_ext factor) {
    ib_scaled_f64 reduced = ib_exp_reduce_f64(ib_clamp_f64(exponent.hi, 1400));
    reduced.value.lo += ib_magnitude_f64(exponent.hi) < 1400 ? exponent.lo : 0;
    const ib_scaled_f64 power = ib_exp_reduced_accurately_f64(reduced);
    return ib_scaled_round_f64(ib_scaled_of_f64(ib_pair_multiply_f64(power.value, factor), power.exponent));
}

IB_INLINE double ib_exp_times(ib_ext exponent, double factor) {
    return ib_exp_times_pair(exponent, ib_ext_of(factor));
}

/* log(a) for a normalised pair, with log's special cases. */
IB_INLINE double ib_log_of_pair(ib_ext a) {
    return ib_log_cases_f64(a.hi, ib_pair_round_f64(ib_pair_add_low_f64(ib_log_pair_f64(a.hi), a.lo / a.hi)));
}

IB_INLINE bool ib_is_between(double x, double low, double high) {
    const bool above = x > low, below = x < high;
    return above & below;
}

IB_INLINE double ib_only_if(bool condition, double x) { return condition ? x : ib_nan_f64(); }
