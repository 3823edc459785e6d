/* The Bessel functions J, I and K. `order` is 0 or 1. */

/* J(x) is a modulus times the cosine of a phase. The phase is a pair, but for a small remainder, so the
 * cosine keeps its digits until it is as small as that remainder. Closer to a zero, the careful path takes
 * over. */
IB_INLINE double ib_bessel_j_quick(int order, double signed_x) {
    const double x = ib_magnitude_f64(signed_x), square = x * x;
    const double near = ib_fma_f64(square, order ? ib_j1_polynomial(square) : ib_j0_polynomial(square), 1);

    const ib_ext reciprocal = ib_pair_divide_f64(ib_ext_of(1), ib_ext_of(x));
    const double v = reciprocal.hi;
    const double remainder = v * v * v * (order ? ib_j1_phase_polynomial(v) : ib_j0_phase_polynomial(v));
    const ib_angle_f64 whole = ib_reduce_angle_f64(x);
    const ib_ext shift = ib_pair_plus_f64(ib_pair_times_f64(reciprocal, order ? 0.375 : -0.125), remainder);
    const ib_ext phase = ib_ext_add(ib_pair_add_f64(whole.rest, ib_pair_scale_f64(IB_EXT_PI, 0.25)), shift);
    const ib_angle_f64 part = ib_reduce_angle_f64(phase.hi);
    const ib_angle_f64 angle = {ib_ext_plus(part.rest, phase.lo),
                                whole.quadrant + part.quadrant - (uint64_t)order};
    const double wave = ib_sin_of_angle_f64(angle, 0);
    const double modulus =
        (order ? ib_j1_modulus_polynomial(v) : ib_j0_modulus_polynomial(v)) / ib_root_f64(x);
    const bool serves = (x < 0x1p40) & (ib_magnitude_f64(wave) > ib_magnitude_f64(remainder) + 0x1p-40);

    const double y = x < 2 ? (order ? 0.5 * near * x : near) : ib_only_if(serves, modulus * wave);
    return ib_flip_sign_f64(y, order ? ib_bits_f64(signed_x) : 0);
}

/* Miller's backward recurrence in double-double, scaled by J0 + 2 J2 + 2 J4 + ... = 1. For x in [2, 40]. */
IB_INLINE double ib_bessel_j_by_recurrence(int order, double x) {
    const ib_ext step = ib_ext_divide(ib_ext_of(2), ib_ext_of(x));
    ib_ext odd = ib_ext_of(0), even = ib_ext_of(1), sum = ib_ext_of(0);
    for (int k = 2 * (int)(0.9 * x + 20); k > 0; k -= 2) {
        sum = ib_ext_add(sum, even);
        odd = ib_ext_subtract(ib_pair_multiply_f64(ib_pair_times_f64(step, k), even), odd);
        even = ib_ext_subtract(ib_pair_multiply_f64(ib_pair_times_f64(step, k - 1), odd), even);
    }
    return ib_ext_divide(order ? odd : even, ib_ext_add(even, ib_pair_scale_f64(sum, 2))).hi;
}

/* Hankel's asymptotic expansion in double-double, for finite x >= 40. Each term's wave is a quarter of a turn
 * ahead of the last. */
IB_INLINE double ib_bessel_j_by_expansion(int order, double x) {
    const ib_angle_f64 angle = ib_reduce_any_angle(x);
    const ib_ext rest = ib_pair_normalise_f64(angle.rest);
    const ib_ext sine = ib_ext_sin(rest, angle.quadrant - (uint64_t)order);
    const ib_ext cosine = ib_ext_sin(rest, angle.quadrant - (uint64_t)order + 1);
    ib_ext wave = ib_ext_add(cosine, sine), next_wave = ib_ext_subtract(cosine, sine);
    ib_ext term = ib_ext_of(1), sum = ib_ext_of(0);
    for (int k = 1; ib_magnitude_f64(term.hi) > 0x1p-110; k++) {
        sum = ib_ext_add(sum, ib_ext_multiply(term, wave));
        term = ib_ext_divide(ib_ext_times(term, 4 * order - (2 * k - 1) * (2 * k - 1)), ib_ext_of(8 * k));
        term = ib_ext_divide(term, ib_ext_of(x));
        const ib_ext opposite = ib_ext_negate(wave);
        wave = next_wave, next_wave = opposite;
    }
    return sum.hi / (IB_SQRT_PI * ib_root_f64(x));
}

IB_RARE double ib_bessel_j_careful(int order, double signed_x) {
    const double x = ib_magnitude_f64(signed_x);
    if (!(x < ib_inf_f64())) return ib_nan_f64();
    const double y = x < 40 ? ib_bessel_j_by_recurrence(order, x) : ib_bessel_j_by_expansion(order, x);
    return order && signed_x < 0 ? -y : y;
}

/* I(x), for x in [0, 8]. */
IB_INLINE double ib_bessel_i_near(int order, double x) {
    const double square = x * x;
    return order ? 0.5 * ib_fma_f64(square, ib_i1_polynomial(square), 1) * x
                 : ib_fma_f64(square, ib_i0_polynomial(square), 1);
}

/* I(x), or if `scaled`, exp(-|x|) I(x). */
IB_INLINE double ib_bessel_i(int order, bool scaled, double signed_x) {
    const double x = ib_magnitude_f64(signed_x), v = 1 / x, near = ib_bessel_i_near(order, x);
    const double root = ib_root_f64(scaled ? x : ib_at_most_f64(x, 1000)); /* the cap lets I(inf) overflow */
    const double far = (order ? ib_i1_far_polynomial(v) : ib_i0_far_polynomial(v)) / root;
    const double product = ib_exp_times(ib_ext_of(scaled ? -x : x), scaled ? near : far);
    const double y = x < 8 ? (scaled ? product : near) : scaled ? far : product;
    return ib_flip_sign_f64(y, order ? ib_bits_f64(signed_x) : 0);
}

/* K(x), or if `scaled`, exp(x) K(x). */
IB_INLINE double ib_bessel_k(int order, bool scaled, double x) {
    const double logarithm = ib_log_f64(x), first_kind = ib_bessel_i_near(order, x), v = 1 / ib_root_f64(x);
    const double near = order ? 1 / x + ib_fma_f64(logarithm, first_kind, x * ib_k1_polynomial(x * x))
                              : ib_fma_f64(-logarithm, first_kind, ib_k0_polynomial(x * x));
    const double far = v * (order ? ib_k1_far_polynomial(v) : ib_k0_far_polynomial(v));
    const double y = scaled  ? (x < 1 ? near * ib_exp_f64(x) : far)
                     : x < 1 ? near
                             : ib_exp_times(ib_ext_of(-x), far);
    return x == 0 ? ib_inf_f64() : y;
}

IB_INLINE double ib_j0_quick(double x) { return ib_bessel_j_quick(0, x); }
IB_INLINE double ib_j1_quick(double x) { return ib_bessel_j_quick(1, x); }
IB_INLINE double ib_j0_careful(double x) { return ib_bessel_j_careful(0, x); }
IB_INLINE double ib_j1_careful(double x) { return ib_bessel_j_careful(1, x); }

#define IB_MODIFIED_BESSEL(name, kind, order, scaled)                                                        \
    IB_INLINE double ib_##name##_quick(double x) { return ib_bessel_##kind(order, scaled, x); }              \
    IB_NO_PATH(ib_##name##_careful, 1)
IB_MODIFIED_BESSEL(i0, i, 0, false)
IB_MODIFIED_BESSEL(i1, i, 1, false)
IB_MODIFIED_BESSEL(i0e, i, 0, true)
IB_MODIFIED_BESSEL(i1e, i, 1, true)
IB_MODIFIED_BESSEL(k0, k, 0, false)
IB_MODIFIED_BESSEL(k1, k, 1, false)
IB_MODIFIED_BESSEL(k0e, k, 0, true)
IB_MODIFIED_BESSEL(k1e, k, 1, true)
#undef IB_MODIFIED_BESSEL
