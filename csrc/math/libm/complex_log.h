/* log, log2, log10 and log1p of complex128, with C99's special cases. The cut is the negative real axis. */

/* Out-of-line copies, which the complex functions share. */
IB_RARE double ib_angle_of(double re, double im) { return ib_arctan2_f64(im, re); }
IB_RARE ib_pair_f64 ib_shared_log1p(ib_pair_f64 x, double exponent) {
    return ib_log1p_pair_f64(ib_two_sum_f64(x.hi, x.lo), exponent);
}

/* The magnitude of the larger part of a z with no NaN. */
IB_INLINE double ib_larger_part(ib_c128 z) {
    return ib_at_least_f64(ib_magnitude_f64(z.re), ib_magnitude_f64(z.im));
}

/* The exponent that brings the larger part of a finite, non-zero z to [sqrt(1/2), sqrt(2)). */
IB_INLINE double ib_complex_exponent(ib_c128 z) { return ib_split_f64(ib_larger_part(z)).exponent; }

IB_INLINE ib_c128 ib_complex_times_two_to(ib_c128 z, double exponent) {
    return ib_make_c128(ib_times_two_to_f64(z.re, exponent), ib_times_two_to_f64(z.im, exponent));
}

/* offset + |z|². The offset is added to the larger square first, so a sum that cancels keeps its digits. */
IB_INLINE ib_pair_f64 ib_norm_plus(ib_c128 z, double offset) {
    const double larger = ib_larger_part(z);
    const double smaller = ib_at_most_f64(ib_magnitude_f64(z.re), ib_magnitude_f64(z.im));
    return ib_pair_add_f64(ib_pair_plus_f64(ib_two_product_f64(larger, larger), offset),
                           ib_two_product_f64(smaller, smaller));
}

/* log |z| times the pair `factor`. */
IB_RARE double ib_log_of_size(ib_c128 z, double factor, double factor_lo) {
    if (ib_isinf_c128(z)) return ib_inf_f64();
    if (ib_isnan_c128(z)) return ib_nan_f64();
    if (z.re == 0 && z.im == 0) return -ib_inf_f64();
    const double exponent = ib_complex_exponent(z);
    const ib_pair_f64 excess = ib_norm_plus(ib_complex_times_two_to(z, -exponent), -1);
    return 0.5 * ib_change_base_f64(ib_shared_log1p(excess, 2 * exponent), factor, factor_lo);
}

IB_INLINE ib_c128 ib_complex_log(ib_c128 z, double factor, double factor_lo) {
    const double angle = ib_angle_of(z.re, z.im);
    const double im = ib_copysign_f64(ib_fma_f64(angle, factor, angle * factor_lo), angle);
    return ib_make_canonical_c128(ib_log_of_size(z, factor, factor_lo), im);
}

/* 0.73 ULP at 0.7205539845326694-0.273713420376656j. */
IB_INLINE ib_c128 ib_log_c128(ib_c128 z) { return ib_complex_log(z, 1, 0); }

/* 1.30 ULP at -2.9542888443861726+3.7999174655328276j. */
IB_INLINE ib_c128 ib_log2_c128(ib_c128 z) { return ib_complex_log(z, IB_LOG2_E_f64, IB_LOG2_E_LO_f64); }

/* 1.39 ULP at -1.0253948913092623+1.6585581431464456j. */
IB_INLINE ib_c128 ib_log10_c128(ib_c128 z) { return ib_complex_log(z, IB_LOG10_E_f64, IB_LOG10_E_LO_f64); }

/* Where rounding 1 + x would show, the real part is log1p(2x + |z|²) / 2.
 * 1.44 ULP at 1.3649859403080386e-11+3.768089409850618e-06j. */
IB_RARE ib_c128 ib_log1p_c128(ib_c128 z) {
    if (!(z.re > -0.5 && z.re < 0x1p60 && ib_magnitude_f64(z.im) < 0x1p60))
        return ib_log_c128(ib_make_c128(1 + z.re, z.im));
    const double re = 0.5 * ib_pair_round_f64(ib_shared_log1p(ib_norm_plus(z, 2 * z.re), 0));
    return ib_make_c128(re, ib_angle_of(1 + z.re, z.im));
}
