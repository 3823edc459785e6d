/* Template: the faults (faults.h) of integer ops and casts. Included by integer.h.
 * They come in the operands' width and without branches, so that a loop which ORs them up vectorises. */

#define FAULTS(name) IB_PASTE(ib_faults_##name##_, TAG)
#define SIGN_OF(x) (UNSIGNED)((UNSIGNED)(x) >> (BITS - 1))

IB_INLINE UNSIGNED FAULTS(add)(T a, T b) {
    const T sum = OP(add)(a, b);
    return IS_SIGNED ? SIGN_OF((a ^ sum) & (b ^ sum)) : sum < a;
}

IB_INLINE UNSIGNED FAULTS(subtract)(T a, T b) {
    return IS_SIGNED ? SIGN_OF((a ^ b) & (a ^ OP(subtract)(a, b))) : a < b;
}

/* The high half of a product that fits only repeats the sign of the low half. */
IB_INLINE UNSIGNED FAULTS(multiply)(T a, T b) {
#if BITS == 64 && !defined(__CUDACC_RTC__)
    T product;
    return __builtin_mul_overflow(a, b, &product);
#else
#if BITS == 64
    const UNSIGNED high =
        ib_multiply_high(a, b) - (OP(is_negative)(a) ? b : 0) - (OP(is_negative)(b) ? a : 0);
#elif BITS == 32
    const UNSIGNED high =
        (UNSIGNED)(IS_SIGNED ? (uint64_t)((int64_t)a * b) >> BITS : (uint64_t)a * b >> BITS);
#else
    const UNSIGNED high =
        (UNSIGNED)(IS_SIGNED ? (uint32_t)((int32_t)a * b >> BITS) : (uint32_t)a * b >> BITS);
#endif
    return (UNSIGNED)(high + OP(is_negative)(OP(multiply)(a, b))) != 0;
#endif
}

IB_INLINE UNSIGNED FAULTS(square)(T x) { return FAULTS(multiply)(x, x); }
IB_INLINE UNSIGNED FAULTS(absolute)(T x) { return IS_SIGNED & (x == SMALLEST); }
IB_INLINE UNSIGNED FAULTS(negative)(T x) { return IS_SIGNED ? x == SMALLEST : x != 0; }
IB_INLINE UNSIGNED FAULTS(reciprocal)(T x) { return x == 0 ? IB_FAULT_DIVIDE : 0; }
IB_INLINE UNSIGNED FAULTS(remainder)(T a, T b) { return (void)a, FAULTS(reciprocal)(b); }
IB_INLINE UNSIGNED FAULTS(fmod)(T a, T b) { return FAULTS(remainder)(a, b); }

IB_INLINE UNSIGNED FAULTS(floor_divide)(T a, T b) {
    return FAULTS(reciprocal)(b) | (FAULTS(absolute)(a) & (b == (T)-1));
}

IB_INLINE UNSIGNED FAULTS(gcd)(T a, T b) { return FAULTS(absolute)(a | b); }

IB_INLINE UNSIGNED FAULTS(lcm)(T a, T b) {
    if (a == 0) return 0;
    const UNSIGNED factor = (UNSIGNED)((UNSIGNED)OP(absolute)(a) / (UNSIGNED)OP(gcd)(a, b));
    return (UNSIGNED)OP(absolute)(b) > (UNSIGNED)LARGEST / factor;
}

/* Only those squares are taken that the result needs, and none is larger in size than the result. */
IB_INLINE UNSIGNED FAULTS(power)(T base, T exponent) {
    if (OP(is_negative)(exponent)) return IB_FAULT_POWER;
    UNSIGNED faults = 0;
    T result = 1;
    IB_NO_UNROLL
    for (UNSIGNED rest = (UNSIGNED)exponent; rest != 0; rest >>= 1, base = OP(square)(base)) {
        const T factor = rest & 1 ? base : 1;
        faults |= FAULTS(multiply)(result, factor) | (rest > 1 ? FAULTS(square)(base) : 0);
        result = OP(multiply)(result, factor);
    }
    return faults;
}

/* Whether the type holds a carrier's value, without its fraction. */
IB_INLINE bool CAST(holds_i32)(int32_t x) { return ((int32_t)(T)x == x) & (IS_SIGNED | (x >= 0)); }
IB_INLINE bool CAST(holds_i64)(int64_t x) { return ((int64_t)(T)x == x) & (IS_SIGNED | (x >= 0)); }
IB_INLINE bool CAST(holds_u64)(uint64_t x) { return (x & ~(uint64_t)LARGEST) == 0; }

/* Where `low - 1` is not exact, it rounds to `low`. */
#define HOLDS_FLOAT(name, F)                                                                                 \
    IB_INLINE bool CAST(name)(F x) {                                                                         \
        const F low = (F)SMALLEST, past = (F)((LARGEST >> 1) + 1) * 2;                                       \
        return ((x > low - 1) | (x == low)) & (x < past);                                                    \
    }
HOLDS_FLOAT(holds_f32, float)
HOLDS_FLOAT(holds_f64, double)

#undef HOLDS_FLOAT
#undef SIGN_OF
#undef FAULTS
