/* The error function, the normal distribution, and their inverses. Every tail is exp(-x²) erfcx(x), with the
 * square carried exactly. */

/* erfcx(x) for x >= 0. As in Shepherd and Laframboise (1981), one polynomial serves the whole half line. */
IB_INLINE double ib_erfcx_of_positive(double x) {
    const double capped = ib_at_most_f64(x, 0x1p60), v = capped / (capped + 4);
    return ib_fma_f64(0.5 * v, ib_erfcx_polynomial(v), 0.5) / (x + 0.5);
}

/* erfc(|x|). */
IB_INLINE double ib_erfc_of_magnitude(double x) {
    return ib_exp_times(ib_two_product_f64(-x, x), ib_erfcx_of_positive(ib_magnitude_f64(x)));
}

IB_INLINE double ib_erf_quick(double x) {
    const double near = ib_fma_f64(x, ib_erf_polynomial(x * x), x), far = 1 - ib_erfc_of_magnitude(x);
    return ib_copysign_f64(ib_magnitude_f64(x) < 1 ? near : far, x);
}
IB_NO_PATH(ib_erf_careful, 1)

IB_INLINE double ib_erfc_quick(double x) {
    const double tail = ib_erfc_of_magnitude(x);
    return x < 0 ? 2 - tail : tail;
}
IB_NO_PATH(ib_erfc_careful, 1)

IB_INLINE double ib_erfcx_quick(double x) {
    const double y = ib_erfcx_of_positive(ib_magnitude_f64(x));
    const double mirrored = ib_exp_times(ib_two_product_f64(x, x), 2) - y;
    return x < 0 ? mirrored : y;
}
IB_NO_PATH(ib_erfcx_careful, 1)

/* ndtr(-|x|) exp(x²/2). */
IB_INLINE double ib_scaled_normal_tail(double x) {
    return 0.5 * ib_erfcx_of_positive(ib_magnitude_f64(x) * IB_SQRT_HALF_f64);
}

IB_INLINE double ib_ndtr_quick(double x) {
    const double tail = ib_exp_times(ib_two_product_f64(-0.5 * x, x), ib_scaled_normal_tail(x));
    return x > 0 ? 1 - tail : tail;
}
IB_NO_PATH(ib_ndtr_careful, 1)

IB_INLINE double ib_log_ndtr_quick(double x) {
    const ib_ext exponent = ib_two_product_f64(-0.5 * x, x);
    const double scaled = ib_scaled_normal_tail(x), tail = ib_exp_times(exponent, scaled);
    const double logarithm =
        ib_log_of_pair(ib_pair_where_f64(x > 0, ib_fast_two_sum_f64(1, -tail), ib_ext_of(scaled)));
    return ib_copysign_f64(logarithm + (x > 0 ? 0 : exponent.hi), -1);
}
IB_NO_PATH(ib_log_ndtr_careful, 1)

/* erfinv(y), given also tail = 1 - |y| to full precision, for a tail over about 0.001. The variable is that
 * of Giles, "Approximating the erfinv function" (2011). */
IB_INLINE double ib_central_erfinv(double y, double tail) {
    const double w = -ib_log_f64(tail * (2 - tail));
    return ib_only_if(w < 6.25, y * ib_erfinv_polynomial(w));
}

/* erfcinv(tail) with the sign of `sign`, for the smaller tails, by Newton's method on log erfc. */
IB_RARE double ib_outer_erfinv(double sign, double tail) {
    if (!(tail > 0)) return tail == 0 ? ib_copysign_f64(ib_inf_f64(), sign) : ib_nan_f64();
    const double depth = -ib_log_f64(tail);
    double x = ib_root_f64(depth - 0.5 * ib_log_f64(IB_EXT_PI.hi * (depth - 1)));
    IB_NO_UNROLL
    for (int step = 0; step < 3; step++) {
        const double scaled = ib_erfcx_of_positive(x);
        x += (ib_fma_f64(-x, x, depth) + ib_log_f64(scaled)) * scaled * (0.5 * IB_SQRT_PI);
    }
    return ib_copysign_f64(x, sign);
}

IB_INLINE double ib_erfinv_quick(double y) { return ib_central_erfinv(y, 1 - ib_magnitude_f64(y)); }
IB_INLINE double ib_erfinv_careful(double y) { return ib_outer_erfinv(y, 1 - ib_magnitude_f64(y)); }

IB_INLINE double ib_erfcinv_quick(double p) { return ib_central_erfinv(1 - p, p < 1 ? p : 2 - p); }
IB_INLINE double ib_erfcinv_careful(double p) { return ib_outer_erfinv(1 - p, p < 1 ? p : 2 - p); }

IB_INLINE double ib_ndtri_quick(double p) {
    return IB_SQRT_TWO * ib_central_erfinv(2 * p - 1, 2 * (p < 0.5 ? p : 1 - p));
}
IB_INLINE double ib_ndtri_careful(double p) {
    return ib_canonical_f64(-IB_SQRT_TWO * ib_erfcinv_careful(2 * p));
}
