/* Template: sinh, cosh, tanh and their inverses. */

/* (exp(size) + sign exp(-size)) / 2, as 2^(k - 1) (1 + expm1(r) + sign 4^-k (1 + expm1(-r))). */
IB_INLINE SCALED OP(hyperbolic_scaled)(T size, T sign) {
    const SCALED reduced = OP(exp_reduce)(size);
    const T weight = sign * OP(two_to)(-2 * OP(at_most)(reduced.exponent, 32));
    const PAIR rising = OP(expm1_near_zero)(reduced.value);
    const PAIR falling = OP(pair_scale)(OP(expm1_near_zero)(OP(pair_scale)(reduced.value, -1)), weight);
    const PAIR sum = OP(pair_add_ordered)(OP(ordered_sum)(1, weight), OP(pair_add)(rising, falling));
    return OP(scaled_of)(sum, reduced.exponent - 1);
}

/* float32: 0.55 ULP at 0.35231566. float64: 0.55 ULP at 0.34657360190986153. */
IB_INLINE T OP(sinh)(T x) {
    const T size = OP(at_most)(OP(magnitude)(x), OP(exp_limit)());
    return OP(canonical)(OP(copysign)(OP(scaled_round)(OP(hyperbolic_scaled)(size, -1)), x));
}

/* float32: 0.53 ULP at 4.5191474. float64: 0.52 ULP at 1.080195233612825. */
IB_INLINE T OP(cosh)(T x) {
    const T size = OP(at_most)(OP(magnitude)(x), OP(exp_limit)());
    return OP(canonical)(OP(scaled_round)(OP(hyperbolic_scaled)(size, 1)));
}

/* expm1(2x) / (expm1(2x) + 2).
 * float32: 0.55 ULP at 0.18419853. float64: 0.54 ULP at 0.17762499720130606. */
IB_INLINE T OP(tanh)(T x) {
    const SCALED scaled = OP(expm1_scaled)(2 * OP(at_most)(OP(magnitude)(x), 20));
    const PAIR excess = OP(pair_scale)(OP(pair_tidy)(scaled.value), OP(two_to)(scaled.exponent));
    const T y = OP(pair_round)(OP(pair_divide)(excess, OP(pair_plus)(excess, 2)));
    return OP(canonical)(OP(copysign)(y, x));
}

/* log(size + sqrt(size² + offset)). For a size whose square might overflow, that is log(2 size). */
IB_INLINE T OP(inverse_hyperbolic)(T size, T offset) {
    const PAIR radicand = OP(pair_tidy)(OP(pair_plus)(OP(whole_product)(size, size), offset));
    const PAIR root = OP(pair_root)(radicand);
    /* The 1 comes off the term that is at least 1, where that is exact or does not matter. */
    const PAIR excess = offset > 0 ? OP(ordered_sum)(size, root.hi - 1) : OP(ordered_sum)(root.hi, size - 1);
    const bool huge = size > (T)0x1p60;
    const PAIR argument = OP(pair_where)(huge, OP(pair_of)(size, 0), OP(pair_nudge)(excess, root.lo));
    const T y = OP(pair_round)(OP(log1p_pair)(argument, huge ? 1 : 0));
    return size < OP(inf)() ? y : size;
}

/* float32: 0.61 ULP at 0.24888708. float64: 0.59 ULP at -0.38238751621415584. */
IB_INLINE T OP(arcsinh)(T x) {
    return OP(canonical)(OP(copysign)(OP(inverse_hyperbolic)(OP(magnitude)(x), 1), x));
}

/* float32: 0.56 ULP at 1.0608346. float64: 0.53 ULP at 1.0696222689628967. */
IB_INLINE T OP(arccosh)(T x) {
    const T y = OP(inverse_hyperbolic)(x, -1);
    return x >= 1 ? y : OP(nan)();
}

/* log1p(2x / (1 - x)) / 2.
 * float32: 0.60 ULP at 0.17198464. float64: 0.58 ULP at 0.17907448067160486. */
IB_INLINE T OP(arctanh)(T x) {
    const T size = OP(magnitude)(x);
    const PAIR ratio = OP(pair_divide)(OP(pair_of)(2 * size, 0), OP(ordered_sum)(1, -size));
    const T y = HALF * OP(pair_round)(OP(log1p_pair)(ratio, 0));
    return size <= 1 ? OP(copysign)(size < 1 ? y : OP(inf)(), x) : OP(nan)();
}
