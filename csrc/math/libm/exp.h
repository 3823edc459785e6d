/* Template: exp, exp2 and expm1. An argument is reduced to k ln 2 + r with |r| <= ln(2)/2, and held as a
 * SCALED with value r and exponent k. */

/* Past this, exp is 0 or infinite even when halved. */
IB_INLINE T OP(exp_limit)(void) { return BY_WIDTH(110, 760); }

/* The high part is exact: it and both its terms are multiples of half the last place of LN2. */
IB_INLINE SCALED OP(exp_reduce)(T x) {
    const T k = OP(nearest_whole)(x, CONSTANT(LOG2_E));
    return OP(scaled_of)(OP(pair_of)(FMA(k, -CONSTANT(LN2), x), k * -CONSTANT(LN2_LO)), k);
}

IB_INLINE SCALED OP(exp2_reduce)(T x) {
    const T k = OP(nearest_whole)(x, 1);
    return OP(scaled_of)(OP(pair_times)(OP(pair_of)(CONSTANT(LN2), CONSTANT(LN2_LO)), x - k), k);
}

/* Good to a quarter of an ULP. */
IB_INLINE SCALED OP(exp_reduced)(SCALED reduced) {
    const T r = OP(pair_round)(reduced.value);
    const T tail = FMA(r * r, OP(exp_polynomial)(r), reduced.value.lo);
    return OP(scaled_of)(OP(pair_nudge)(OP(ordered_sum)(1, reduced.value.hi), tail), reduced.exponent);
}

/* expm1(r), good to a tenth of an ULP. */
IB_INLINE PAIR OP(expm1_near_zero)(PAIR r) {
    const T half = HALF * r.hi, head = FMA(half, r.hi, r.hi), head_error = FMA(half, r.hi, r.hi - head);
    const T tail = FMA(r.hi * r.hi * r.hi, OP(expm1_polynomial)(r.hi), head_error);
    return OP(pair_of)(head, tail + FMA(r.lo, head + tail, r.lo));
}

/* Slower than exp_reduced, and good to a twentieth of an ULP. */
IB_INLINE SCALED OP(exp_reduced_closely)(SCALED reduced) {
    const PAIR excess = OP(expm1_near_zero)(reduced.value);
    return OP(scaled_of)(OP(pair_nudge)(OP(ordered_sum)(1, excess.hi), excess.lo), reduced.exponent);
}

/* expm1(x) = 2^k (1 - 2^-k + expm1(r)), for -50 <= x <= exp_limit. */
IB_INLINE SCALED OP(expm1_scaled)(T x) {
    const SCALED reduced = OP(exp_reduce)(x);
    const PAIR offset = OP(whole_sum)(1, -OP(two_to)(-OP(at_most)(reduced.exponent, 100)));
    return OP(scaled_of)(OP(pair_add_ordered)(offset, OP(expm1_near_zero)(reduced.value)), reduced.exponent);
}

/* float32: 0.78 ULP at -87.70538. float64: 0.77 ULP at -708.4823863593501. */
IB_INLINE T OP(exp)(T x) {
    return OP(canonical)(OP(scaled_round)(OP(exp_reduced)(OP(exp_reduce)(OP(within)(x, OP(exp_limit)())))));
}

/* float32: 0.79 ULP at -126.45218. float64: 0.77 ULP at -1022.5905311463293. */
IB_INLINE T OP(exp2)(T x) {
    return OP(canonical)(
        OP(scaled_round)(OP(exp_reduced)(OP(exp2_reduce)(OP(within)(x, BY_WIDTH(160, 1100))))));
}

/* float32: 0.57 ULP at 0.36839706. float64: 0.56 ULP at 0.3465735902800101. */
IB_INLINE T OP(expm1)(T x) {
    const T y = OP(scaled_round)(OP(expm1_scaled)(OP(at_most)(OP(at_least)(x, -50), OP(exp_limit)())));
    return OP(canonical)(OP(copysign)(y, x));
}
