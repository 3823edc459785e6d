/* Template: sin, cos and tan, but for their rare paths, which are in trig_huge.h. */

/* ib_angle_f32 or ib_angle_f64: quadrant π/2 + rest, with |rest| < 0.797. Only the two low bits of
 * `quadrant` count. */
typedef struct {
    PAIR rest;
    UNSIGNED quadrant;
} ANGLE;

/* Below this bound, π/2 in three floats is precise enough even for the x that lies closest to a multiple
 * of it. */
IB_INLINE bool TYPED(ib_is_huge_angle)(T x) {
    return TYPED(ib_is_finite_above)(TYPED(ib_magnitude)(x), BY_WIDTH(0x1p18, 0x1p40));
}

/* Cody-Waite reduction modulo π/2. The first step is exact. An infinity gives NaN. */
IB_INLINE ANGLE TYPED(ib_reduce_angle)(T x) {
    const T k = TYPED(ib_nearest_whole)(x, TYPED(IB_TWO_OVER_PI));
    const PAIR second = TYPED(ib_two_product)(k, -TYPED(IB_HALF_PI_LO));
    const PAIR rest = TYPED(ib_fast_two_sum)(FMA(k, -TYPED(IB_HALF_PI), x), second.hi);
    const ANGLE angle = {TYPED(ib_pair_add_low)(rest, FMA(k, -TYPED(IB_HALF_PI_LOWEST), second.lo)),
                         TYPED(ib_low_bits)(k)};
    return angle;
}

IB_INLINE PAIR TYPED(ib_sin_near_zero)(PAIR r) {
    const T square = r.hi * r.hi, shift = FMA(-HALF * square, r.lo, r.lo);
    return TYPED(ib_pair_of)(r.hi, FMA(square * r.hi, TYPED(ib_sin_polynomial)(square), shift));
}

IB_INLINE PAIR TYPED(ib_cos_near_zero)(PAIR r) {
    const T square = r.hi * r.hi, half = -HALF * r.hi;
    const T head = FMA(half, r.hi, 1), head_error = FMA(half, r.hi, 1 - head);
    return TYPED(ib_pair_of)(
        head, FMA(square * square, TYPED(ib_cos_polynomial)(square), FMA(-r.hi, r.lo, head_error)));
}

/* The sine of the angle plus `extra_quadrants` right angles. */
IB_INLINE T TYPED(ib_sin_of_angle)(ANGLE angle, UNSIGNED extra_quadrants) {
    const UNSIGNED quadrant = angle.quadrant + extra_quadrants;
    const T sine = TYPED(ib_pair_round)(TYPED(ib_sin_near_zero)(angle.rest));
    const T cosine = TYPED(ib_pair_round)(TYPED(ib_cos_near_zero)(angle.rest));
    /* With ?: the compiler could branch around one polynomial, and then a warp would diverge. */
    const UNSIGNED odd = 0 - (quadrant & 1);
    const T chosen = TYPED(ib_from_bits)((TYPED(ib_bits)(cosine) & odd) | (TYPED(ib_bits)(sine) & ~odd));
    return TYPED(ib_flip_sign)(chosen, quadrant << (BITS - 2));
}

IB_INLINE T TYPED(ib_tan_of_angle)(ANGLE angle) {
    const PAIR sine = TYPED(ib_pair_normalise)(TYPED(ib_sin_near_zero)(angle.rest));
    const PAIR cosine = TYPED(ib_pair_normalise)(TYPED(ib_cos_near_zero)(angle.rest));
    const bool odd = (angle.quadrant & 1) != 0;
    const PAIR ratio = TYPED(ib_pair_divide)(TYPED(ib_pair_where)(odd, cosine, sine),
                                             TYPED(ib_pair_where)(odd, sine, cosine));
    return TYPED(ib_flip_sign)(TYPED(ib_pair_round)(ratio), angle.quadrant << (BITS - 1));
}

IB_INLINE bool TYPED(ib_sin_is_rare)(T x) { return TYPED(ib_is_huge_angle)(x); }
IB_INLINE bool TYPED(ib_cos_is_rare)(T x) { return TYPED(ib_is_huge_angle)(x); }
IB_INLINE bool TYPED(ib_tan_is_rare)(T x) { return TYPED(ib_is_huge_angle)(x); }

/* float32: 0.72 ULP at 18588.05. float64: 0.70 ULP at -1.5011623602943742e+244. */
IB_INLINE T TYPED(ib_sin_common)(T x) {
    return TYPED(ib_canonical)(TYPED(ib_flip_sign)(
        TYPED(ib_sin_of_angle)(TYPED(ib_reduce_angle)(TYPED(ib_magnitude)(x)), 0), TYPED(ib_bits)(x)));
}

/* float32: 0.72 ULP at 49463.582. float64: 0.70 ULP at -0.7853981633974633. */
IB_INLINE T TYPED(ib_cos_common)(T x) {
    return TYPED(ib_canonical)(TYPED(ib_sin_of_angle)(TYPED(ib_reduce_angle)(TYPED(ib_magnitude)(x)), 1));
}

/* float32: 0.86 ULP at 3.9240735. float64: 0.82 ULP at -417.0587286703176. */
IB_INLINE T TYPED(ib_tan_common)(T x) {
    return TYPED(ib_canonical)(TYPED(ib_flip_sign)(
        TYPED(ib_tan_of_angle)(TYPED(ib_reduce_angle)(TYPED(ib_magnitude)(x))), TYPED(ib_bits)(x)));
}
