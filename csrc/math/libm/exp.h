/* Template: exp, exp2 and expm1. An argument is reduced to k ln 2 + r with |r| <= ln(2)/2, and held as a
 * SCALED with value r and exponent k. */

/* Past this, exp is 0 or infinite even when halved. */
IB_INLINE T TYPED(ib_exp_limit)(void) { return BY_WIDTH(110, 760); }

/* Cody-Waite reduction, with ln 2 in two parts. The high part of r is exact, since it and both its terms
 * are multiples of half an ULP of IB_LN2. */
IB_INLINE SCALED TYPED(ib_exp_reduce)(T x) {
    const T k = TYPED(ib_nearest_whole)(x, TYPED(IB_LOG2_E));
    return TYPED(ib_scaled_of)(TYPED(ib_pair_of)(FMA(k, -TYPED(IB_LN2), x), k * -TYPED(IB_LN2_LO)), k);
}

IB_INLINE SCALED TYPED(ib_exp2_reduce)(T x) {
    const T k = TYPED(ib_nearest_whole)(x, 1);
    return TYPED(ib_scaled_of)(
        TYPED(ib_pair_times)(TYPED(ib_pair_of)(TYPED(IB_LN2), TYPED(IB_LN2_LO)), x - k), k);
}

/* exp of a reduced argument, within a quarter of an ULP. */
IB_INLINE SCALED TYPED(ib_exp_reduced)(SCALED reduced) {
    const T r = TYPED(ib_pair_round)(reduced.value);
    const T tail = FMA(r * r, TYPED(ib_exp_polynomial)(r), reduced.value.lo);
    return TYPED(ib_scaled_of)(TYPED(ib_pair_add_low)(TYPED(ib_fast_two_sum)(1, reduced.value.hi), tail),
                               reduced.exponent);
}

/* expm1(r), good to a tenth of an ULP. */
IB_INLINE PAIR TYPED(ib_expm1_near_zero)(PAIR r) {
    const T half = HALF * r.hi, head = FMA(half, r.hi, r.hi), head_error = FMA(half, r.hi, r.hi - head);
    const T tail = FMA(r.hi * r.hi * r.hi, TYPED(ib_expm1_polynomial)(r.hi), head_error);
    return TYPED(ib_pair_of)(head, tail + FMA(r.lo, head + tail, r.lo));
}

/* As ib_exp_reduced, but slower, and within a twentieth of an ULP. */
IB_INLINE SCALED TYPED(ib_exp_reduced_accurately)(SCALED reduced) {
    const PAIR excess = TYPED(ib_expm1_near_zero)(reduced.value);
    return TYPED(ib_scaled_of)(TYPED(ib_pair_add_low)(TYPED(ib_fast_two_sum)(1, excess.hi), excess.lo),
                               reduced.exponent);
}

/* expm1(x) = 2^k (1 - 2^-k + expm1(r)), for -50 <= x <= exp_limit. */
IB_INLINE SCALED TYPED(ib_expm1_scaled)(T x) {
    const SCALED reduced = TYPED(ib_exp_reduce)(x);
    const PAIR offset = TYPED(ib_two_sum)(1, -TYPED(ib_two_to)(-TYPED(ib_at_most)(reduced.exponent, 100)));
    return TYPED(ib_scaled_of)(TYPED(ib_pair_add_ordered)(offset, TYPED(ib_expm1_near_zero)(reduced.value)),
                               reduced.exponent);
}

/* float32: 0.78 ULP at -87.70538. float64: 0.77 ULP at -708.4823863593501. */
IB_INLINE T TYPED(ib_exp)(T x) {
    return TYPED(ib_canonical)(TYPED(ib_scaled_round)(
        TYPED(ib_exp_reduced)(TYPED(ib_exp_reduce)(TYPED(ib_clamp)(x, TYPED(ib_exp_limit)())))));
}

/* float32: 0.79 ULP at -126.45218. float64: 0.77 ULP at -1022.5905311463293. */
IB_INLINE T TYPED(ib_exp2)(T x) {
    return TYPED(ib_canonical)(TYPED(ib_scaled_round)(
        TYPED(ib_exp_reduced)(TYPED(ib_exp2_reduce)(TYPED(ib_clamp)(x, BY_WIDTH(160, 1100))))));
}

/* float32: 0.57 ULP at 0.36839706. float64: 0.56 ULP at 0.3465735902800101. */
IB_INLINE T TYPED(ib_expm1)(T x) {
    const T y = TYPED(ib_scaled_round)(
        TYPED(ib_expm1_scaled)(TYPED(ib_at_most)(TYPED(ib_at_least)(x, -50), TYPED(ib_exp_limit)())));
    return TYPED(ib_canonical)(TYPED(ib_copysign)(y, x));
}
