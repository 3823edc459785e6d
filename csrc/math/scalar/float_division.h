/* Template: division with a remainder, which is exact. Included by float.h. */

/* |a| mod |b|, unless the quotient is long. Rounded, it is at most 1 too large. */
IB_INLINE T OP(short_modulo)(T a, T b) {
    const T x = OP(magnitude)(a), y = OP(magnitude)(b);
    const T left = OP(fma)(-OP(whole_part)(x / y), y, x);
    return x < y ? x : left < 0 ? left + y : left;
}

IB_INLINE bool OP(quotient_is_long)(T a, T b) {
    const T x = OP(magnitude)(a), y = OP(magnitude)(b);
    return (x >= y * (T)(BITS == 32 ? 0x1p23 : 0x1p52)) & (y > 0) & (x < OP(inf)());
}

IB_RARE T OP(long_modulo)(T x, T y) {
    IB_NO_UNROLL
    while (OP(quotient_is_long)(x, y))
        x = OP(short_modulo)(x,
                             OP(ldexp)(y, (T)(OP(exponent)(x) - OP(exponent)(y) - (BITS == 32 ? 22 : 51))));
    return OP(short_modulo)(x, y);
}

/* Each op is NumPy's function of a, b and |a| mod |b|, which is NaN if a is infinite or b is 0. */

IB_INLINE T OP(fmod_from)(T a, T b, T modulo) { return (void)b, OP(canonical)(OP(copysign)(modulo, a)); }

IB_INLINE bool OP(must_borrow)(T a, T b, T modulo) { return (modulo > 0) & (OP(copysign)(1, a) * b < 0); }

IB_INLINE T OP(remainder_from)(T a, T b, T modulo) {
    return OP(canonical)(OP(copysign)(OP(must_borrow)(a, b, modulo) ? OP(magnitude)(b) - modulo : modulo, b));
}

IB_INLINE T OP(floor_divide_from)(T a, T b, T modulo) {
    const T near = (a - OP(copysign)(modulo, a)) / b - (OP(must_borrow)(a, b, modulo) ? (T)1 : (T)0);
    const T below = OP(whole_below)(near), whole = near - below > (T)0.5 ? below + 1 : below;
    return OP(canonical)(b == 0 ? a / b : near == 0 ? OP(copysign)(0, a / b) : whole);
}

IB_INLINE T OP(modulo)(T a, T b) {
    const T x = OP(magnitude)(a), y = OP(magnitude)(b);
    return OP(quotient_is_long)(x, y) ? OP(long_modulo)(x, y) : OP(short_modulo)(x, y);
}

IB_INLINE T OP(fmod)(T a, T b) { return OP(fmod_from)(a, b, OP(modulo)(a, b)); }
IB_INLINE T OP(remainder)(T a, T b) { return OP(remainder_from)(a, b, OP(modulo)(a, b)); }
IB_INLINE T OP(floor_divide)(T a, T b) { return OP(floor_divide_from)(a, b, OP(modulo)(a, b)); }
