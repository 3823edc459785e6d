/* Template: integer division, where a divisor of 0 gives 0. Included by integer.h. */

/* Truncates. Processors have no vector division of integers, but floats give narrow quotients exactly. */
IB_INLINE UNSIGNED TYPED(ib_unsigned_quotient)(UNSIGNED x, UNSIGNED y) {
#if defined(__CUDACC_RTC__) || BITS == 64
    return (UNSIGNED)(x / y);
#elif BITS == 32
    const double quotient = (((int32_t)(x - 0x80000000u)) + 0x1p31) / ((int32_t)(y - 0x80000000u) + 0x1p31);
    return (uint32_t)(int32_t)(ib_raw_trunc_f64(quotient) - 0x1p31) + 0x80000000u;
#else
    return (UNSIGNED)(int32_t)((float)x / (float)y);
#endif
}

IB_INLINE bool TYPED(ib_is_negative)(T x) { return IS_SIGNED && (UNSIGNED)x >> (BITS - 1); }

IB_INLINE T TYPED(ib_quotient)(T a, T b) {
    const UNSIGNED divisor = (UNSIGNED)((UNSIGNED)TYPED(ib_absolute)(b) + (b == 0));
    const T size = (T)TYPED(ib_unsigned_quotient)((UNSIGNED)TYPED(ib_absolute)(a), divisor);
    const T quotient = TYPED(ib_is_negative)(a ^ b) ? TYPED(ib_negative)(size) : size;
    return b == 0 ? 0 : quotient;
}

IB_INLINE T TYPED(ib_fmod)(T a, T b) {
    const T left = TYPED(ib_subtract)(a, TYPED(ib_multiply)(TYPED(ib_quotient)(a, b), b));
    return b == 0 ? 0 : left;
}

IB_INLINE T TYPED(ib_floor_divide)(T a, T b) {
    return TYPED(ib_subtract)(TYPED(ib_quotient)(a, b),
                              (TYPED(ib_fmod)(a, b) != 0) & TYPED(ib_is_negative)(a ^ b));
}

IB_INLINE T TYPED(ib_remainder)(T a, T b) {
    const T left = TYPED(ib_fmod)(a, b);
    return (left != 0) & TYPED(ib_is_negative)(a ^ b) ? TYPED(ib_add)(left, b) : left;
}

IB_INLINE T TYPED(ib_reciprocal)(T x) { return TYPED(ib_absolute)(x) == 1 ? x : 0; }

/* Euclid's algorithm. */
IB_INLINE T TYPED(ib_gcd)(T a, T b) {
    UNSIGNED x = (UNSIGNED)TYPED(ib_absolute)(a), y = (UNSIGNED)TYPED(ib_absolute)(b);
    IB_NO_UNROLL
    while (y != 0) {
        const UNSIGNED left = (UNSIGNED)(x % y);
        x = y;
        y = left;
    }
    return (T)x;
}

IB_INLINE T TYPED(ib_lcm)(T a, T b) {
    const UNSIGNED common = (UNSIGNED)TYPED(ib_gcd)(a, b);
    return common == 0
               ? 0
               : TYPED(ib_multiply)((T)((UNSIGNED)TYPED(ib_absolute)(a) / common), TYPED(ib_absolute)(b));
}
