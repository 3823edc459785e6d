/* The inverse circular and hyperbolic functions of complex128, with C99's cuts and special cases. */

/* For arcsin(x + iy) = u + iv in the first quadrant: v, and the `adjacent` for which tan u = x / adjacent. */
typedef struct {
    double adjacent, v;
} ib_arcsin_parts;

/* Hull, Fairgrieve and Tang's method. cosh v is the mean distance A from the foci -1 and 1. Then
 * sinh v = sqrt((A - 1) (A + 1)) and adjacent = sqrt((A - x) (A + x)). The two differences are rewritten as
 * sums, with y taken out of the root in which its square might underflow. */
IB_RARE ib_arcsin_parts ib_arcsin_parts_of(ib_c128 z) {
    const double x = ib_magnitude_f64(z.re), y = ib_magnitude_f64(z.im);
    if (!(x < 0x1p60 && y < 0x1p60)) {
        const ib_arcsin_parts distant = {x == 0 ? 1 : y, ib_log_of_size(z, 1, 0) + IB_LN2_f64};
        return distant;
    }
    if (x == 1 && y < 0x1p-200) {
        const ib_arcsin_parts at_focus = {ib_root_f64(y), ib_root_f64(y)};
        return at_focus;
    }
    const ib_pair_f64 one = ib_pair_of_f64(1, 0), y_squared = ib_two_product_f64(y, y);
    const ib_pair_f64 far_run = ib_two_sum_f64(x, 1);
    const ib_pair_f64 near_run = ib_pair_scale_f64(ib_two_sum_f64(x, -1), x < 1 ? -1 : 1);
    const ib_pair_f64 far =
        ib_pair_sqrt_f64(ib_pair_add_f64(ib_pair_multiply_f64(far_run, far_run), y_squared));
    const ib_pair_f64 near =
        ib_pair_sqrt_f64(ib_pair_add_f64(ib_pair_multiply_f64(near_run, near_run), y_squared));
    const ib_pair_f64 mean = ib_pair_scale_f64(ib_pair_add_f64(far, near), 0.5);
    const ib_pair_f64 over_far_sum = ib_pair_divide_f64(one, ib_pair_add_f64(far, far_run));
    const ib_pair_f64 near_sum = ib_pair_add_f64(near, near_run);

    /* Twice A - max(x, 1), over y²; and twice A - min(x, 1). */
    const ib_pair_f64 small_gap = ib_pair_add_f64(over_far_sum, ib_pair_divide_f64(one, near_sum));
    const ib_pair_f64 large_gap = ib_pair_add_f64(ib_pair_multiply_f64(y_squared, over_far_sum), near_sum);
    const ib_pair_f64 small_square = ib_pair_multiply_f64(small_gap, ib_pair_plus_f64(mean, x < 1 ? 1 : x));
    const ib_pair_f64 large_square = ib_pair_multiply_f64(large_gap, ib_pair_plus_f64(mean, x < 1 ? x : 1));
    const ib_pair_f64 small_root = ib_pair_sqrt_f64(ib_pair_scale_f64(small_square, 0.5));
    const double small = ib_fma_f64(small_root.hi, y, small_root.lo * y);
    const double large = ib_pair_round_f64(ib_pair_sqrt_f64(ib_pair_scale_f64(large_square, 0.5)));
    const ib_arcsin_parts parts = {x < 1 ? large : small, ib_arcsinh_f64(x < 1 ? small : large)};
    return parts;
}

/* 1.40 ULP at -0.00784854331948781+0.1250419409907645j. */
IB_INLINE ib_c128 ib_arcsin_c128(ib_c128 z) {
    const ib_arcsin_parts parts = ib_arcsin_parts_of(z);
    return ib_make_canonical_c128(ib_angle_of(parts.adjacent, z.re), ib_signed_like(parts.v, z.im));
}

/* 1.35 ULP at 0.999999999650453-2.644038457355266e-05j. */
IB_INLINE ib_c128 ib_arccos_c128(ib_c128 z) {
    const ib_arcsin_parts parts = ib_arcsin_parts_of(z);
    return ib_make_canonical_c128(ib_angle_of(z.re, parts.adjacent), -ib_signed_like(parts.v, z.im));
}

/* 1.46 ULP at 0.17328679514024975+0.16368571672570587j. */
IB_INLINE ib_c128 ib_arcsinh_c128(ib_c128 z) {
    const ib_c128 swapped = ib_arcsin_c128(ib_make_c128(z.im, z.re));
    return ib_make_c128(swapped.im, swapped.re);
}

/* 1.35 ULP at 0.999999999650453-2.644038457355266e-05j. */
IB_INLINE ib_c128 ib_arccosh_c128(ib_c128 z) {
    const ib_arcsin_parts parts = ib_arcsin_parts_of(z);
    return ib_make_canonical_c128(parts.v, ib_signed_like(ib_angle_of(z.re, parts.adjacent), z.im));
}

/* log1p(4x / |1 - z|²) / 4 + i arctan2(2y, 1 - |z|²) / 2, for x and y that are not negative. */
IB_INLINE ib_c128 ib_arctanh_of_sizes(double x, double y) {
    const ib_c128 z = ib_make_c128(x, y);
    if (ib_isinf_c128(z)) return ib_make_c128(0, y != y ? y : IB_HALF_PI_f64);
    if (ib_isnan_c128(z)) return ib_make_c128(x == 0 ? 0 : ib_nan_f64(), ib_nan_f64());
    if (ib_larger_part(z) > 0x1p60) {
        const double exponent = ib_complex_exponent(z);
        const ib_c128 scaled = ib_complex_times_two_to(z, -exponent);
        const double ratio = scaled.re / ib_pair_round_f64(ib_norm_plus(scaled, 0));
        return ib_make_c128(ib_times_two_to_f64(ratio, -exponent), IB_HALF_PI_f64);
    }
    const double im = 0.5 * ib_angle_of(0 - ib_pair_round_f64(ib_norm_plus(z, -1)), 2 * y);
    if (x == 1 && y < 0x1p-200)
        return ib_make_c128(0.5 * (IB_LN2_f64 - ib_log_of_size(ib_make_c128(y, 0), 1, 0)), im);
    const ib_pair_f64 run = ib_two_sum_f64(1, -x);
    const ib_pair_f64 norm = ib_pair_add_f64(ib_pair_multiply_f64(run, run), ib_two_product_f64(y, y));
    const ib_pair_f64 ratio = ib_pair_divide_f64(ib_pair_of_f64(4 * x, 0), norm);
    return ib_make_c128(0.25 * ib_pair_round_f64(ib_shared_log1p(ratio, 0)), im);
}

/* 0.99 ULP at 2.1183796867889002e-15-0.03094277622298045j. */
IB_RARE ib_c128 ib_arctanh_c128(ib_c128 z) {
    const ib_c128 sizes = ib_arctanh_of_sizes(ib_magnitude_f64(z.re), ib_magnitude_f64(z.im));
    return ib_make_canonical_c128(ib_signed_like(sizes.re, z.re), ib_signed_like(sizes.im, z.im));
}

/* 0.99 ULP at 0.12477953513793232+1.1944867724717003e-194j. */
IB_INLINE ib_c128 ib_arctan_c128(ib_c128 z) { return ib_over_i(ib_arctanh_c128(ib_times_i(z))); }
