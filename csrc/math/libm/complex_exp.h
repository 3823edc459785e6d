/* exp, exp2, expm1, and the circular and hyperbolic functions of complex128, with C99's special cases.
 * Complex functions branch freely and stay out of line, but for exp, which has a path that vectorises. */

/* copysign, where a NaN counts as positive: devices disagree on a computed NaN's sign, and C99 leaves
 * those results' signs open. */
IB_INLINE double ib_signed_like(double x, double sign) { return ib_copysign_f64(x, ib_canonical_f64(sign)); }

IB_INLINE ib_c128 ib_times_i(ib_c128 z) { return ib_make_canonical_c128(-z.im, z.re); }
IB_INLINE ib_c128 ib_over_i(ib_c128 z) { return ib_make_canonical_c128(z.im, -z.re); }

/* A complex number in twice the precision. */
typedef struct {
    ib_pair_f64 re, im;
} ib_complex_pair;

/* The high parts of the result are those of plain arithmetic, with its signs of zero. */
IB_RARE ib_complex_pair ib_complex_pair_multiply(ib_complex_pair a, ib_complex_pair b) {
    const ib_pair_f64 against = ib_pair_scale_f64(ib_pair_multiply_f64(a.im, b.im), -1);
    const ib_complex_pair product = {
        ib_pair_add_f64(ib_pair_multiply_f64(a.re, b.re), against),
        ib_pair_add_f64(ib_pair_multiply_f64(a.re, b.im), ib_pair_multiply_f64(a.im, b.re))};
    return product;
}

/* cos + i sin of sign * angle, normalised. The sine of a zero takes that sign. */
IB_RARE ib_complex_pair ib_direction_of_angle(ib_angle_f64 angle, double sign) {
    const ib_pair_f64 rest = ib_two_sum_f64(angle.rest.hi, angle.rest.lo);
    const ib_pair_f64 sine = ib_pair_normalise_f64(ib_sin_near_zero_f64(rest));
    const ib_pair_f64 cosine = ib_pair_normalise_f64(ib_cos_near_zero_f64(rest));
    const bool odd = angle.quadrant & 1;
    const ib_complex_pair direction = {
        ib_pair_scale_f64(ib_pair_where_f64(odd, sine, cosine), (angle.quadrant + 1) & 2 ? -1 : 1),
        ib_pair_scale_f64(ib_pair_where_f64(odd, cosine, sine), angle.quadrant & 2 ? -sign : sign)};
    return direction;
}

/* cos + i sin of hi + lo, where |lo| < 2^-8. NaN if that is not finite. */
IB_INLINE ib_complex_pair ib_direction_of(double hi, double lo) {
    const double sign = ib_signed_like(1, hi);
    ib_angle_f64 angle = ib_reduce_any_angle(hi);
    angle.rest = ib_pair_plus_f64(angle.rest, sign * lo);
    return ib_direction_of_angle(angle, sign);
}

/* Past this, exp(x) times the smallest subnormal is infinite. */
#define IB_COMPLEX_EXP_LIMIT 1500.0

/* size * factor, which may be finite though size is not. A zero factor wins over an infinite or NaN size. */
IB_RARE double ib_scaled_times(ib_scaled_f64 size, ib_pair_f64 factor) {
    if (factor.hi == 0) return factor.hi;
    /* Scaling the factor up first keeps the digits of a subnormal one, and brings the exponent into the
     * range of ib_times_two_to. */
    const double early = size.exponent > 0 ? 200 : 0;
    const ib_pair_f64 product =
        ib_pair_multiply_f64(size.value, ib_pair_scale_f64(factor, ib_two_to_f64(early)));
    const double rounded = ib_copysign_f64(ib_pair_round_f64(product), factor.hi);
    return ib_times_two_to_f64(rounded, ib_clamp_f64(size.exponent - early, 2000));
}

/* exp(z), given its real part reduced, and the direction of its imaginary part. */
IB_INLINE ib_c128 ib_exp_polar(ib_c128 z, ib_scaled_f64 reduced, ib_complex_pair direction) {
    if (ib_isinf_f64(z.re) && !ib_isfinite_f64(z.im))
        return z.re < 0 ? ib_make_c128(0, ib_signed_like(0, z.im)) : ib_make_c128(z.re, ib_nan_f64());
    const ib_scaled_f64 size = ib_exp_reduced_accurately_f64(reduced);
    return ib_make_canonical_c128(ib_scaled_times(size, direction.re), ib_scaled_times(size, direction.im));
}

/* exp(x + iy), where each is a normalised pair, or not finite in its high part. */
IB_RARE ib_c128 ib_exp_of_pairs(ib_pair_f64 x, ib_pair_f64 y) {
    ib_scaled_f64 reduced = ib_exp_reduce_f64(ib_clamp_f64(x.hi, IB_COMPLEX_EXP_LIMIT));
    if (ib_magnitude_f64(x.hi) < IB_COMPLEX_EXP_LIMIT) reduced.value.lo += x.lo;
    const bool large_lo = ib_magnitude_f64(y.lo) >= 0x1p-8;
    ib_complex_pair direction = ib_direction_of(y.hi, large_lo ? 0 : y.lo);
    if (large_lo) direction = ib_complex_pair_multiply(direction, ib_direction_of(y.lo, 0));
    return ib_exp_polar(ib_make_c128(x.hi, y.hi), reduced, direction);
}

IB_INLINE ib_c128 ib_exp_rare_c128(ib_c128 z) {
    return ib_exp_of_pairs(ib_pair_of_f64(z.re, 0), ib_pair_of_f64(z.im, 0));
}

/* Defines ib_exp_is_rare and ib_exp_common for the complex type `tag`, whose parts have the type `part`. A
 * NaN is rare. */
#define IB_COMPLEX_EXP(tag, part, limit)                                                                     \
    IB_INLINE bool ib_exp_is_rare_##tag(ib_##tag z) {                                                        \
        const bool moderate = ib_magnitude_##part(z.re) < limit, huge = ib_is_huge_angle_##part(z.im);       \
        const bool finite = ib_magnitude_##part(z.im) < ib_inf_##part();                                     \
        return !(moderate & finite) | huge;                                                                  \
    }                                                                                                        \
    IB_INLINE ib_##tag ib_exp_common_##tag(ib_##tag z) {                                                     \
        const ib_scaled_##part scaled = ib_exp_reduced_##part(ib_exp_reduce_##part(z.re));                   \
        const ib_##part size = ib_pair_round_##part(scaled.value) * ib_two_to_##part(scaled.exponent);       \
        const ib_angle_##part angle = ib_reduce_angle_##part(ib_magnitude_##part(z.im));                     \
        const ib_##part sine = ib_flip_sign_##part(ib_sin_of_angle_##part(angle, 0), ib_bits_##part(z.im));  \
        return ib_make_##tag(size * ib_sin_of_angle_##part(angle, 1), size * sine);                          \
    }
IB_COMPLEX_EXP(c64, f32, 87)
IB_COMPLEX_EXP(c128, f64, 708)
#undef IB_COMPLEX_EXP

/* 1.76 ULP at -0.0037395222655262975-0.9999930079621685j. */
IB_JOIN_PATHS(ib_exp, c128)

/* 0.77 ULP at -4.487999807842951e-05-8.506422798519146e+157j. */
IB_RARE ib_c128 ib_exp2_c128(ib_c128 z) {
    const ib_pair_f64 angle = ib_pair_times_f64(ib_pair_of_f64(IB_LN2_f64, IB_LN2_LO_f64), z.im);
    const ib_complex_pair direction =
        ib_is_huge_angle_f64(z.im) ? ib_direction_of_angle(ib_reduce_huge_angle(ib_magnitude_f64(z.im), true),
                                                           ib_signed_like(1, z.im))
                                   : ib_direction_of(angle.hi, angle.lo);
    return ib_exp_polar(z, ib_exp2_reduce_f64(ib_clamp_f64(z.re, 1.5 * IB_COMPLEX_EXP_LIMIT)), direction);
}

/* The real part is expm1(x) cos y + (cos y - 1).
 * 0.79 ULP at 1.9886749531500865-0.8067214655593711j. */
IB_RARE ib_c128 ib_expm1_c128(ib_c128 z) {
    if (!(ib_magnitude_f64(z.re) < 50) || !ib_isfinite_f64(z.im)) {
        const ib_c128 power = ib_exp_rare_c128(z);
        return ib_make_canonical_c128(power.re - 1, power.im);
    }
    const ib_complex_pair direction = ib_direction_of(z.im, 0);
    const ib_scaled_f64 scaled = ib_expm1_scaled_f64(z.re);
    const ib_pair_f64 excess = ib_pair_scale_f64(scaled.value, ib_two_to_f64(scaled.exponent));
    const ib_pair_f64 re =
        ib_pair_add_f64(ib_pair_multiply_f64(excess, direction.re), ib_pair_plus_f64(direction.re, -1));
    const double im = ib_scaled_times(ib_exp_reduced_accurately_f64(ib_exp_reduce_f64(z.re)), direction.im);
    return ib_make_c128(ib_pair_round_f64(re), im);
}

/* sinh |x| if sign is -1, and cosh x if it is 1. Normalised. */
IB_RARE ib_scaled_f64 ib_hyperbolic_size(double x, double sign) {
    const double size = ib_at_most_f64(ib_magnitude_f64(x), IB_COMPLEX_EXP_LIMIT);
    const ib_scaled_f64 scaled = ib_hyperbolic_scaled_f64(size, sign);
    return ib_scaled_of_f64(ib_pair_normalise_f64(scaled.value), scaled.exponent);
}

/* sinh(x) * factor. A zero on either side wins over a NaN on the other. */
IB_INLINE double ib_sinh_times(double x, ib_pair_f64 factor) {
    const double size =
        x == 0 ? ib_signed_like(0, factor.hi) : ib_scaled_times(ib_hyperbolic_size(x, -1), factor);
    return size * ib_signed_like(1, x);
}

/* 0.81 ULP at 0.6655276810516892-0.7426945228248139j. */
IB_RARE ib_c128 ib_sinh_c128(ib_c128 z) {
    if (ib_isinf_f64(z.re) && !ib_isfinite_f64(z.im)) return ib_make_c128(z.re, ib_nan_f64());
    const ib_complex_pair direction = ib_direction_of(z.im, 0);
    return ib_make_canonical_c128(ib_sinh_times(z.re, direction.re),
                                  ib_scaled_times(ib_hyperbolic_size(z.re, 1), direction.im));
}

/* 0.80 ULP at -1.3018557479258144+0.8265884515576296j. */
IB_RARE ib_c128 ib_cosh_c128(ib_c128 z) {
    if (ib_isinf_f64(z.re) && !ib_isfinite_f64(z.im)) return ib_make_c128(ib_inf_f64(), ib_nan_f64());
    const ib_complex_pair direction = ib_direction_of(z.im, 0);
    return ib_make_canonical_c128(ib_scaled_times(ib_hyperbolic_size(z.re, 1), direction.re),
                                  ib_sinh_times(z.re, direction.im));
}

/* (sinh x cosh x + i sin y cos y) / (sinh² x + cos² y), in which nothing cancels.
 * 0.86 ULP at -0.3651865064458717+0.7726654052056444j. */
IB_RARE ib_c128 ib_tanh_c128(ib_c128 z) {
    /* The array API standard gives this zero the sign of y, where C99 gives it that of sin 2y. */
    if (ib_isinf_f64(z.re)) return ib_make_c128(ib_signed_like(1, z.re), ib_signed_like(0, z.im));
    const ib_complex_pair direction = ib_direction_of(z.im, 0);
    const ib_pair_f64 circular = ib_pair_multiply_f64(direction.im, direction.re);
    if (ib_magnitude_f64(z.re) > 40 && ib_isfinite_f64(z.im)) {
        const double fading = ib_exp_f64(-ib_magnitude_f64(z.re));
        return ib_make_c128(ib_signed_like(1, z.re), 4 * circular.hi * fading * fading);
    }
    const ib_scaled_f64 odd = ib_hyperbolic_size(z.re, -1), even = ib_hyperbolic_size(z.re, 1);
    const double factor = ib_two_to_f64(odd.exponent);
    const ib_pair_f64 sine = ib_pair_scale_f64(odd.value, factor),
                      cosine = ib_pair_scale_f64(even.value, factor);
    const ib_pair_f64 divisor =
        ib_pair_add_f64(ib_pair_multiply_f64(sine, sine), ib_pair_multiply_f64(direction.re, direction.re));
    const double re = ib_pair_round_f64(ib_pair_divide_f64(ib_pair_multiply_f64(sine, cosine), divisor));
    const double im = ib_pair_round_f64(ib_pair_divide_f64(circular, divisor));
    return ib_make_canonical_c128(z.re == 0 ? z.re : ib_signed_like(re, z.re),
                                  z.im == 0 ? z.im : ib_signed_like(im, circular.hi));
}

/* 0.81 ULP at 0.7572755783589256+0.6530954742004837j. */
IB_INLINE ib_c128 ib_sin_c128(ib_c128 z) { return ib_over_i(ib_sinh_c128(ib_times_i(z))); }

/* 0.85 ULP at -0.8548069949706575-0.6444131367874179j. */
IB_INLINE ib_c128 ib_cos_c128(ib_c128 z) { return ib_cosh_c128(ib_times_i(z)); }

/* 0.80 ULP at -1018.6520102820506+0.34657129903689604j. */
IB_INLINE ib_c128 ib_tan_c128(ib_c128 z) { return ib_over_i(ib_tanh_c128(ib_times_i(z))); }
