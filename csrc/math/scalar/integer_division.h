/* Template: integer division, where a divisor of 0 gives 0. Included by integer.h. */

/* Truncates. Processors have no vector division of integers, but floats give narrow quotients exactly. */
IB_INLINE UNSIGNED OP(unsigned_quotient)(UNSIGNED x, UNSIGNED y) {
#if defined(__CUDACC_RTC__) || BITS == 64
    return (UNSIGNED)(x / y);
#elif BITS == 32
    const double quotient = (((int32_t)(x - 0x80000000u)) + 0x1p31) / ((int32_t)(y - 0x80000000u) + 0x1p31);
    return (uint32_t)(int32_t)(ib_whole_part_f64(quotient) - 0x1p31) + 0x80000000u;
#else
    return (UNSIGNED)(int32_t)((float)x / (float)y);
#endif
}

IB_INLINE bool OP(is_negative)(T x) { return IS_SIGNED && (UNSIGNED)x >> (BITS - 1); }

IB_INLINE T OP(quotient)(T a, T b) {
    const UNSIGNED divisor = (UNSIGNED)((UNSIGNED)OP(absolute)(b) + (b == 0));
    const T size = (T)OP(unsigned_quotient)((UNSIGNED)OP(absolute)(a), divisor);
    const T quotient = OP(is_negative)(a ^ b) ? OP(negative)(size) : size;
    return b == 0 ? 0 : quotient;
}

IB_INLINE T OP(fmod)(T a, T b) {
    const T left = OP(subtract)(a, OP(multiply)(OP(quotient)(a, b), b));
    return b == 0 ? 0 : left;
}

IB_INLINE T OP(floor_divide)(T a, T b) {
    return OP(subtract)(OP(quotient)(a, b), (OP(fmod)(a, b) != 0) & OP(is_negative)(a ^ b));
}

IB_INLINE T OP(remainder)(T a, T b) {
    const T left = OP(fmod)(a, b);
    return (left != 0) & OP(is_negative)(a ^ b) ? OP(add)(left, b) : left;
}

IB_INLINE T OP(reciprocal)(T x) { return OP(absolute)(x) == 1 ? x : 0; }

IB_INLINE T OP(gcd)(T a, T b) {
    UNSIGNED x = (UNSIGNED)OP(absolute)(a), y = (UNSIGNED)OP(absolute)(b);
    IB_NO_UNROLL
    while (y != 0) {
        const UNSIGNED left = (UNSIGNED)(x % y);
        x = y;
        y = left;
    }
    return (T)x;
}

IB_INLINE T OP(lcm)(T a, T b) {
    const UNSIGNED common = (UNSIGNED)OP(gcd)(a, b);
    return common == 0 ? 0 : OP(multiply)((T)((UNSIGNED)OP(absolute)(a) / common), OP(absolute)(b));
}
