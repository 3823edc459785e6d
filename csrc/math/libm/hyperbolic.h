/* Template: sinh, cosh, tanh and their inverses. */

/* (exp(size) + sign exp(-size)) / 2, as 2^(k - 1) (1 + expm1(r) + sign 4^-k (1 + expm1(-r))). */
IB_INLINE SCALED TYPED(ib_hyperbolic_scaled)(T size, T sign) {
    const SCALED reduced = TYPED(ib_exp_reduce)(size);
    const T weight = sign * TYPED(ib_two_to)(-2 * TYPED(ib_at_most)(reduced.exponent, 32));
    const PAIR rising = TYPED(ib_expm1_near_zero)(reduced.value);
    const PAIR falling =
        TYPED(ib_pair_scale)(TYPED(ib_expm1_near_zero)(TYPED(ib_pair_scale)(reduced.value, -1)), weight);
    const PAIR sum =
        TYPED(ib_pair_add_ordered)(TYPED(ib_fast_two_sum)(1, weight), TYPED(ib_pair_add)(rising, falling));
    return TYPED(ib_scaled_of)(sum, reduced.exponent - 1);
}

/* float32: 0.55 ULP at 0.35231566. float64: 0.55 ULP at 0.34657360190986153. */
IB_INLINE T TYPED(ib_sinh)(T x) {
    const T size = TYPED(ib_at_most)(TYPED(ib_magnitude)(x), TYPED(ib_exp_limit)());
    return TYPED(ib_canonical)(
        TYPED(ib_copysign)(TYPED(ib_scaled_round)(TYPED(ib_hyperbolic_scaled)(size, -1)), x));
}

/* float32: 0.53 ULP at 4.5191474. float64: 0.52 ULP at 1.080195233612825. */
IB_INLINE T TYPED(ib_cosh)(T x) {
    const T size = TYPED(ib_at_most)(TYPED(ib_magnitude)(x), TYPED(ib_exp_limit)());
    return TYPED(ib_canonical)(TYPED(ib_scaled_round)(TYPED(ib_hyperbolic_scaled)(size, 1)));
}

/* expm1(2x) / (expm1(2x) + 2).
 * float32: 0.55 ULP at 0.18419853. float64: 0.54 ULP at 0.17762499720130606. */
IB_INLINE T TYPED(ib_tanh)(T x) {
    const SCALED scaled = TYPED(ib_expm1_scaled)(2 * TYPED(ib_at_most)(TYPED(ib_magnitude)(x), 20));
    const PAIR excess =
        TYPED(ib_pair_scale)(TYPED(ib_pair_normalise)(scaled.value), TYPED(ib_two_to)(scaled.exponent));
    const T y = TYPED(ib_pair_round)(TYPED(ib_pair_divide)(excess, TYPED(ib_pair_plus)(excess, 2)));
    return TYPED(ib_canonical)(TYPED(ib_copysign)(y, x));
}

/* log(size + sqrt(size² + offset)). For a size whose square might overflow, that is log(2 size). */
IB_INLINE T TYPED(ib_inverse_hyperbolic)(T size, T offset) {
    const PAIR radicand =
        TYPED(ib_pair_normalise)(TYPED(ib_pair_plus)(TYPED(ib_two_product)(size, size), offset));
    const PAIR root = TYPED(ib_pair_sqrt)(radicand);
    /* log1p takes the sum less 1. That is subtracted from the term that is at least 1, where the
     * difference is exact or its error negligible. */
    const PAIR excess =
        offset > 0 ? TYPED(ib_fast_two_sum)(size, root.hi - 1) : TYPED(ib_fast_two_sum)(root.hi, size - 1);
    const bool huge = size > (T)0x1p60;
    const PAIR argument =
        TYPED(ib_pair_where)(huge, TYPED(ib_pair_of)(size, 0), TYPED(ib_pair_add_low)(excess, root.lo));
    const T y = TYPED(ib_pair_round)(TYPED(ib_log1p_pair)(argument, huge ? 1 : 0));
    return size < TYPED(ib_inf)() ? y : size;
}

/* float32: 0.61 ULP at 0.24888708. float64: 0.59 ULP at -0.38238751621415584. */
IB_INLINE T TYPED(ib_arcsinh)(T x) {
    return TYPED(ib_canonical)(
        TYPED(ib_copysign)(TYPED(ib_inverse_hyperbolic)(TYPED(ib_magnitude)(x), 1), x));
}

/* float32: 0.56 ULP at 1.0608346. float64: 0.53 ULP at 1.0696222689628967. */
IB_INLINE T TYPED(ib_arccosh)(T x) {
    const T y = TYPED(ib_inverse_hyperbolic)(x, -1);
    return x >= 1 ? y : TYPED(ib_nan)();
}

/* log1p(2x / (1 - x)) / 2.
 * float32: 0.60 ULP at 0.17198464. float64: 0.58 ULP at 0.17907448067160486. */
IB_INLINE T TYPED(ib_arctanh)(T x) {
    const T size = TYPED(ib_magnitude)(x);
    const PAIR ratio =
        TYPED(ib_pair_divide)(TYPED(ib_pair_of)(2 * size, 0), TYPED(ib_fast_two_sum)(1, -size));
    const T y = HALF * TYPED(ib_pair_round)(TYPED(ib_log1p_pair)(ratio, 0));
    return size <= 1 ? TYPED(ib_copysign)(size < 1 ? y : TYPED(ib_inf)(), x) : TYPED(ib_nan)();
}
