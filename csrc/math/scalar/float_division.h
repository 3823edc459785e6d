/* Template: ib_fmod, ib_remainder and ib_floor_divide of floats. Included by float.h. */

/* |a| mod |b| exactly, unless ib_quotient_is_long. The rounded quotient is at most 1 too large. */
IB_INLINE T TYPED(ib_short_modulo)(T a, T b) {
    const T x = TYPED(ib_magnitude)(a), y = TYPED(ib_magnitude)(b);
    const T left = TYPED(ib_fma)(-TYPED(ib_raw_trunc)(x / y), y, x);
    return x < y ? x : left < 0 ? left + y : left;
}

/* Whether the whole part of a / b may have more bits than the significand holds. */
IB_INLINE bool TYPED(ib_quotient_is_long)(T a, T b) {
    const T x = TYPED(ib_magnitude)(a), y = TYPED(ib_magnitude)(b);
    return (x >= y * (T)(BITS == 32 ? 0x1p23 : 0x1p52)) & (y > 0) & (x < TYPED(ib_inf)());
}

/* x mod y by long division, nearly a significand at a time. */
IB_RARE T TYPED(ib_long_modulo)(T x, T y) {
    IB_NO_UNROLL
    while (TYPED(ib_quotient_is_long)(x, y))
        x = TYPED(ib_short_modulo)(x, TYPED(ib_ldexp)(y, (T)(TYPED(ib_exponent)(x) - TYPED(ib_exponent)(y) -
                                                             (BITS == 32 ? 22 : 51))));
    return TYPED(ib_short_modulo)(x, y);
}

/* Each op as a function of a, b and modulo = |a| mod |b|, by NumPy's formula. The modulo is NaN if a is
 * infinite or b is 0. */

IB_INLINE T TYPED(ib_fmod_from)(T a, T b, T modulo) {
    return (void)b, TYPED(ib_canonical)(TYPED(ib_copysign)(modulo, a));
}

/* Whether the floor of the quotient is one less than its truncation. */
IB_INLINE bool TYPED(ib_must_borrow)(T a, T b, T modulo) {
    return (modulo > 0) & (TYPED(ib_copysign)(1, a) * b < 0);
}

IB_INLINE T TYPED(ib_remainder_from)(T a, T b, T modulo) {
    return TYPED(ib_canonical)(TYPED(ib_copysign)(
        TYPED(ib_must_borrow)(a, b, modulo) ? TYPED(ib_magnitude)(b) - modulo : modulo, b));
}

IB_INLINE T TYPED(ib_floor_divide_from)(T a, T b, T modulo) {
    const T near =
        (a - TYPED(ib_copysign)(modulo, a)) / b - (TYPED(ib_must_borrow)(a, b, modulo) ? (T)1 : (T)0);
    const T below = TYPED(ib_raw_floor)(near), whole = near - below > (T)0.5 ? below + 1 : below;
    return TYPED(ib_canonical)(b == 0 ? a / b : near == 0 ? TYPED(ib_copysign)(0, a / b) : whole);
}

IB_INLINE T TYPED(ib_modulo)(T a, T b) {
    const T x = TYPED(ib_magnitude)(a), y = TYPED(ib_magnitude)(b);
    return TYPED(ib_quotient_is_long)(x, y) ? TYPED(ib_long_modulo)(x, y) : TYPED(ib_short_modulo)(x, y);
}

IB_INLINE T TYPED(ib_fmod)(T a, T b) { return TYPED(ib_fmod_from)(a, b, TYPED(ib_modulo)(a, b)); }
IB_INLINE T TYPED(ib_remainder)(T a, T b) { return TYPED(ib_remainder_from)(a, b, TYPED(ib_modulo)(a, b)); }
IB_INLINE T TYPED(ib_floor_divide)(T a, T b) {
    return TYPED(ib_floor_divide_from)(a, b, TYPED(ib_modulo)(a, b));
}
