/* Template: log, log2, log10 and log1p. An argument is reduced to 2^k (1 + f) with 1 + f in
 * [sqrt(1/2), sqrt(2)). Then log(1 + f) = 2 atanh(w/2) with w = f / (1 + f/2), a short odd series. */

/* w = f / (1 + f/2). Its low part is the division's remainder times 1 - w/2, which equals 1 / (1 + f/2). */
IB_INLINE PAIR TYPED(ib_log_series_argument)(T f) {
    const T half = HALF * f, w = f / (1 + half);
    return TYPED(ib_pair_of)(w, FMA(-w, half, f - w) * FMA(w, -HALF, 1));
}

/* k ln 2 + small, where |small| is at most about ln(2)/2. */
IB_INLINE PAIR TYPED(ib_add_multiple_of_ln2)(PAIR small, T k) {
    const PAIR sum = TYPED(ib_fast_two_sum)(k * TYPED(IB_SHORT_LN2), small.hi);
    return TYPED(ib_pair_add_low)(sum, FMA(k, TYPED(IB_SHORT_LN2_LO), small.lo));
}

/* log(2^k (1 + f)) from f's w, good to a sixth of an ULP. */
IB_INLINE PAIR TYPED(ib_log_reduced)(PAIR w, T k) {
    const T square = w.hi * w.hi;
    return TYPED(ib_add_multiple_of_ln2)(
        TYPED(ib_pair_of)(w.hi, FMA(square * w.hi, TYPED(ib_log_polynomial)(square), w.lo)), k);
}

/* log(x), for positive finite x. */
IB_INLINE PAIR TYPED(ib_log_pair)(T x) {
    const SCALED parts = TYPED(ib_split)(x);
    return TYPED(ib_log_reduced)(TYPED(ib_log_series_argument)(parts.value.hi - 1), parts.exponent);
}

/* log(2^exponent (1 + x)) for a normalised, finite x > -1. */
IB_INLINE PAIR TYPED(ib_log1p_pair)(PAIR x, T exponent) {
    const PAIR sum = TYPED(ib_two_sum)(1, x.hi);
    const SCALED parts = TYPED(ib_split_normal)(sum.hi);
    /* The cap keeps the factor normal. Where it applies, the low parts are far below an ULP of the result. */
    const T factor = TYPED(ib_two_to)(-TYPED(ib_at_most)(parts.exponent, BIAS - 1));
    const PAIR f = TYPED(ib_fast_two_sum)(parts.value.hi - 1, sum.lo * factor);
    const PAIR w = TYPED(ib_log_series_argument)(f.hi);
    const T root_of_slope = FMA(w.hi, -HALF, 1);
    const T shift = FMA(x.lo, factor, f.lo) * root_of_slope * root_of_slope;
    return TYPED(ib_log_reduced)(TYPED(ib_pair_add_low)(w, shift), parts.exponent + exponent);
}

/* The special cases of a logarithm in any base. Where x is positive and finite, the result is y. */
IB_INLINE T TYPED(ib_log_cases)(T x, T y) {
    const T special = x == 0 ? -TYPED(ib_inf)() : x > 0 ? x : TYPED(ib_nan)();
    return TYPED(ib_is_finite_above)(x, 0) ? y : special;
}

IB_INLINE T TYPED(ib_change_base)(PAIR logarithm, T factor, T factor_lo) {
    return FMA(logarithm.hi, factor, FMA(logarithm.lo, factor, logarithm.hi * factor_lo));
}

/* float32: 0.55 ULP at 0.7069637. float64: 0.55 ULP at 0.7071067812404851. */
IB_INLINE T TYPED(ib_log)(T x) { return TYPED(ib_log_cases)(x, TYPED(ib_pair_round)(TYPED(ib_log_pair)(x))); }

/* float32: 0.57 ULP at 1.4095014. float64: 0.57 ULP at 1.4142135599145529. */
IB_INLINE T TYPED(ib_log2)(T x) {
    return TYPED(ib_log_cases)(
        x, TYPED(ib_change_base)(TYPED(ib_log_pair)(x), TYPED(IB_LOG2_E), TYPED(IB_LOG2_E_LO)));
}

/* float32: 0.55 ULP at 1.3115858. float64: 0.54 ULP at 0.7071067827495544. */
IB_INLINE T TYPED(ib_log10)(T x) {
    return TYPED(ib_log_cases)(
        x, TYPED(ib_change_base)(TYPED(ib_log_pair)(x), TYPED(IB_LOG10_E), TYPED(IB_LOG10_E_LO)));
}

/* float32: 0.57 ULP at 0.4142755. float64: 0.55 ULP at 0.4313523913439144. */
IB_INLINE T TYPED(ib_log1p)(T x) {
    return TYPED(ib_log_cases)(
        1 + x, TYPED(ib_copysign)(TYPED(ib_pair_round)(TYPED(ib_log1p_pair)(TYPED(ib_pair_of)(x, 0), 0)), x));
}
