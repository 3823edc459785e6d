/* Template: sin, cos and tan, but for their rare paths, which are in trig_huge.h. */

/* quarters π/2 + rest, with |rest| < 0.797. Only the two low bits of `quarters` count. */
typedef struct {
    PAIR rest;
    UNSIGNED quarters;
} ANGLE;

/* Up to here, three floats of π/2 are enough even for the x that lies closest to a multiple of it. */
IB_INLINE bool OP(is_huge_angle)(T x) {
    return OP(is_finite_above)(OP(magnitude)(x), BY_WIDTH(0x1p18, 0x1p40));
}

/* Cody and Waite's reduction. The first step is exact. An infinity gives NaN. */
IB_INLINE ANGLE OP(reduce_angle)(T x) {
    const T k = OP(nearest_whole)(x, CONSTANT(TWO_OVER_PI));
    const PAIR second = OP(whole_product)(k, -CONSTANT(HALF_PI_LO));
    const PAIR rest = OP(ordered_sum)(FMA(k, -CONSTANT(HALF_PI), x), second.hi);
    const ANGLE angle = {OP(pair_nudge)(rest, FMA(k, -CONSTANT(HALF_PI_LOWEST), second.lo)), OP(low_bits)(k)};
    return angle;
}

IB_INLINE PAIR OP(sin_near_zero)(PAIR r) {
    const T square = r.hi * r.hi, shift = FMA(-HALF * square, r.lo, r.lo);
    return OP(pair_of)(r.hi, FMA(square * r.hi, OP(sin_polynomial)(square), shift));
}

IB_INLINE PAIR OP(cos_near_zero)(PAIR r) {
    const T square = r.hi * r.hi, half = -HALF * r.hi;
    const T head = FMA(half, r.hi, 1), head_error = FMA(half, r.hi, 1 - head);
    return OP(pair_of)(head, FMA(square * square, OP(cos_polynomial)(square), FMA(-r.hi, r.lo, head_error)));
}

/* The sine of the angle plus `extra_quarters` right angles. */
IB_INLINE T OP(sin_of_angle)(ANGLE angle, UNSIGNED extra_quarters) {
    const UNSIGNED quarters = angle.quarters + extra_quarters;
    const T sine = OP(pair_round)(OP(sin_near_zero)(angle.rest));
    const T cosine = OP(pair_round)(OP(cos_near_zero)(angle.rest));
    /* A select would let the compiler branch round one polynomial, and then a warp would diverge. */
    const UNSIGNED odd = 0 - (quarters & 1);
    const T chosen = OP(from_bits)((OP(bits)(cosine) & odd) | (OP(bits)(sine) & ~odd));
    return OP(flip_sign)(chosen, quarters << (BITS - 2));
}

IB_INLINE T OP(tan_of_angle)(ANGLE angle) {
    const PAIR sine = OP(pair_tidy)(OP(sin_near_zero)(angle.rest));
    const PAIR cosine = OP(pair_tidy)(OP(cos_near_zero)(angle.rest));
    const bool odd = (angle.quarters & 1) != 0;
    const PAIR ratio = OP(pair_divide)(OP(pair_where)(odd, cosine, sine), OP(pair_where)(odd, sine, cosine));
    return OP(flip_sign)(OP(pair_round)(ratio), angle.quarters << (BITS - 1));
}

IB_INLINE bool OP(sin_is_rare)(T x) { return OP(is_huge_angle)(x); }
IB_INLINE bool OP(cos_is_rare)(T x) { return OP(is_huge_angle)(x); }
IB_INLINE bool OP(tan_is_rare)(T x) { return OP(is_huge_angle)(x); }

/* float32: 0.72 ULP at 18588.05. float64: 0.70 ULP at -1.5011623602943742e+244. */
IB_INLINE T OP(sin_common)(T x) {
    return OP(canonical)(OP(flip_sign)(OP(sin_of_angle)(OP(reduce_angle)(OP(magnitude)(x)), 0), OP(bits)(x)));
}

/* float32: 0.72 ULP at 49463.582. float64: 0.70 ULP at -0.7853981633974633. */
IB_INLINE T OP(cos_common)(T x) {
    return OP(canonical)(OP(sin_of_angle)(OP(reduce_angle)(OP(magnitude)(x)), 1));
}

/* float32: 0.86 ULP at 3.9240735. float64: 0.82 ULP at -417.0587286703176. */
IB_INLINE T OP(tan_common)(T x) {
    return OP(canonical)(OP(flip_sign)(OP(tan_of_angle)(OP(reduce_angle)(OP(magnitude)(x))), OP(bits)(x)));
}
