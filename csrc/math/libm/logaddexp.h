/* logaddexp and logaddexp2: the larger argument plus log(1 + base^-gap).
 * The second term is good to a fraction of its own ULP. Where a negative first term cancels it, that is more
 * than an ULP of the result. float32 computes in float64, and so has 29 bits to lose first. */

/* factor * log(1 + exp(-gap)), given -gap reduced as for exp. Near underflow log1p(t) equals t, so t is
 * scaled up by 2^lift meanwhile, which keeps its low part. */
IB_INLINE ib_pair_f64 ib_log1p_of_exp(ib_scaled_f64 reduced, ib_pair_f64 factor) {
    const double lift = reduced.exponent < -800 ? 600 : 0;
    const ib_pair_f64 power = ib_pair_normalise_f64(ib_exp_reduced_accurately_f64(reduced).value);
    const ib_pair_f64 lifted = ib_pair_scale_f64(power, ib_two_to_f64(reduced.exponent + lift));
    const ib_pair_f64 term =
        ib_pair_normalise_f64(ib_pair_multiply_f64(ib_log1p_pair_f64(lifted, 0), factor));
    return ib_pair_scale_f64(term, ib_two_to_f64(-lift));
}

/* -|a - b|, exactly, or a number whose exponential is 0 in both bases. */
IB_INLINE ib_pair_f64 ib_negative_gap(double a, double b) {
    const ib_pair_f64 gap = ib_two_sum_f64(a > b ? b : a, a > b ? -a : -b);
    return ib_pair_where_f64(gap.hi > -1100, gap, ib_pair_of_f64(-1100, 0));
}

IB_INLINE double ib_logaddexp_finish(double a, double b, ib_pair_f64 term) {
    const double larger = a > b ? a : b, sum = ib_pair_round_f64(ib_pair_plus_f64(term, larger));
    return ((a != a) | (b != b)) ? ib_nan_f64() : ib_magnitude_f64(larger) < ib_inf_f64() ? sum : larger;
}

/* 0.75 ULP at (-1.835307754841166e-308, -708.588996460912). */
IB_INLINE double ib_logaddexp_f64(double a, double b) {
    const ib_pair_f64 gap = ib_negative_gap(a, b);
    ib_scaled_f64 reduced = ib_exp_reduce_f64(gap.hi);
    reduced.value.lo += gap.lo;
    return ib_logaddexp_finish(a, b, ib_log1p_of_exp(reduced, ib_pair_of_f64(1, 0)));
}

/* 0.75 ULP at (-1.3162310964985415e-308, -1023.2862067866092). */
IB_INLINE double ib_logaddexp2_f64(double a, double b) {
    const ib_pair_f64 gap = ib_negative_gap(a, b);
    ib_scaled_f64 reduced = ib_exp2_reduce_f64(gap.hi);
    reduced.value.lo = ib_fma_f64(gap.lo, IB_LN2_f64, reduced.value.lo);
    const ib_pair_f64 term = ib_log1p_of_exp(reduced, ib_pair_of_f64(IB_LOG2_E_f64, IB_LOG2_E_LO_f64));
    return ib_logaddexp_finish(a, b, ib_pair_where_f64(a == b, ib_pair_of_f64(1, 0), term));
}

/* 0.52 ULP at (-0.39462814, -1.120645). */
IB_INLINE float ib_logaddexp_f32(float a, float b) { return ib_canonical_f32((float)ib_logaddexp_f64(a, b)); }

/* 0.54 ULP at (-0.48564723, -1.8068041). */
IB_INLINE float ib_logaddexp2_f32(float a, float b) {
    return ib_canonical_f32((float)ib_logaddexp2_f64(a, b));
}
