/* power of complex128. As in NumPy, z^0 is 1, 0^w is 0 if Re w > 0 and else NaN, and a whole exponent
 * below 100 is done by multiplication. Infinities and NaN go through exp(w log z), as the array API
 * standard says. */

/* The angle of a non-zero z whose larger part is near 1, within 2^-68 of itself. */
IB_INLINE ib_pair_f64 ib_long_angle(ib_c128 z) {
    /* Halving would lose a subnormal angle, which a huge exponent makes visible. */
    if (z.re == 1 && ib_magnitude_f64(z.im) < 0x1p-900) return ib_pair_of_f64(z.im, 0);
    const double height = ib_magnitude_f64(z.im), width = ib_magnitude_f64(z.re);
    const double side = ib_copysign_f64(1, z.re);
    const bool steep = height > width;
    const double rise = steep ? width : height;
    const ib_pair_f64 rise_squared = ib_two_product_f64(rise, rise);
    ib_pair_f64 run = ib_pair_of_f64(steep ? height : width, 0);
    /* Adding the hypotenuse to the run halves the angle. */
    IB_NO_UNROLL
    for (int halving = 0; halving < 3; halving++)
        run = ib_pair_add_f64(
            run, ib_pair_sqrt_f64(ib_pair_add_f64(ib_pair_multiply_f64(run, run), rise_squared)));
    const ib_pair_f64 w = ib_pair_normalise_f64(ib_pair_divide_f64(ib_pair_of_f64(2 * rise, 0), run));
    const ib_pair_f64 series = ib_long_series(w, ib_pair_scale_f64(ib_pair_multiply_f64(w, w), -1));
    const ib_pair_f64 offset =
        ib_pair_scale_f64(ib_pair_of_f64(IB_HALF_PI_f64, IB_HALF_PI_LO_f64), steep ? 1 : 1 - side);
    const ib_pair_f64 angle =
        ib_pair_add_f64(offset, ib_pair_scale_f64(series, steep ? -4 * side : 4 * side));
    return ib_pair_scale_f64(ib_pair_normalise_f64(angle), ib_copysign_f64(1, z.im));
}

/* log(z 2^exponent), for a z whose larger part is near 1. */
IB_INLINE ib_complex_pair ib_long_complex_log(ib_c128 z, double exponent) {
    const ib_pair_f64 norm = ib_pair_normalise_f64(ib_norm_plus(z, 0));
    const ib_pair_f64 twice = ib_pair_plus_f64(ib_long_log(norm.hi, 2 * exponent), norm.lo / norm.hi);
    const ib_complex_pair logarithm = {ib_pair_scale_f64(ib_pair_normalise_f64(twice), 0.5),
                                       ib_long_angle(z)};
    return logarithm;
}

/* The same value as a normalised pair. A zero keeps the sign of its high part, and an infinity stays one. */
IB_INLINE ib_pair_f64 ib_normalise_keeping_specials(ib_pair_f64 a) {
    return a.lo == 0 || !ib_isfinite_f64(a.lo) ? ib_pair_of_f64(a.hi, 0) : ib_two_sum_f64(a.hi, a.lo);
}

/* (z 2^exponent)^n by repeated squaring, for a z whose larger part is near 1, and 0 < |n| < 100. */
IB_INLINE ib_c128 ib_whole_power(ib_c128 z, double exponent, int n) {
    ib_complex_pair square = {{z.re, 0}, {z.im, 0}};
    int rest = n < 0 ? -n : n;
    for (; rest % 2 == 0; rest /= 2) square = ib_complex_pair_multiply(square, square);
    ib_complex_pair product = square;
    while ((rest /= 2) != 0) {
        square = ib_complex_pair_multiply(square, square);
        if (rest % 2 != 0) product = ib_complex_pair_multiply(product, square);
    }
    if (n < 0) {
        const ib_pair_f64 norm = ib_pair_normalise_f64(ib_pair_add_f64(
            ib_pair_multiply_f64(product.re, product.re), ib_pair_multiply_f64(product.im, product.im)));
        product.re = ib_pair_divide_f64(product.re, norm);
        product.im = ib_pair_divide_f64(ib_pair_scale_f64(product.im, -1), norm);
    }
    const ib_c128 rounded = ib_make_c128(ib_normalise_keeping_specials(product.re).hi,
                                         ib_normalise_keeping_specials(product.im).hi);
    return ib_complex_times_two_to(rounded, ib_clamp_f64(exponent * n, 2040));
}

/* log z is good to 2^-68 of itself, so the bound holds while |w log z| < 2^16.
 * 0.80 ULP at (1.1685709845884942+0.1910947363567832j, 186355.559842987+194279.08047272265j). */
IB_RARE ib_c128 ib_power_c128(ib_c128 z, ib_c128 w) {
    if (w.re == 0 && w.im == 0) return ib_make_c128(1, 0);
    if (z.re == 0 && z.im == 0)
        return w.re > 0 ? ib_make_c128(0, 0) : ib_make_c128(ib_nan_f64(), ib_nan_f64());
    if (w.re == 1 && w.im == 0) return ib_make_canonical_c128(z.re, z.im);
    if (!ib_isfinite_c128(z) || !ib_isfinite_c128(w))
        return ib_exp_rare_c128(ib_multiply_c128(w, ib_log_c128(z)));
    if (w.re == 0.5 && w.im == 0) return ib_sqrt_c128(z);
    const double exponent = ib_complex_exponent(z);
    const ib_c128 scaled = ib_complex_times_two_to(z, -exponent);
    if (w.im == 0 && ib_magnitude_f64(w.re) < 100 && ib_nearest_whole_f64(w.re, 1) == w.re)
        return ib_whole_power(scaled, exponent, (int)w.re);
    const ib_complex_pair factor = {{w.re, 0}, {w.im, 0}};
    const ib_complex_pair product = ib_complex_pair_multiply(factor, ib_long_complex_log(scaled, exponent));
    return ib_exp_of_pairs(ib_normalise_keeping_specials(product.re),
                           ib_normalise_keeping_specials(product.im));
}
