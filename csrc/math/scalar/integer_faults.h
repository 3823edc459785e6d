/* Template: detects overflow and division by zero. Included by integer.h. ib_faults_add_i8, say, returns
 * the IB_FAULT_ bits (math/faults.h) of ib_add_i8, where 1 is IB_FAULT_OVERFLOW. The result has the
 * operands' width and takes no branch, so that a loop which ORs the faults together vectorises. */

#define SIGN_OF(x) (UNSIGNED)((UNSIGNED)(x) >> (BITS - 1))

IB_INLINE UNSIGNED TYPED(ib_faults_add)(T a, T b) {
    const T sum = TYPED(ib_add)(a, b);
    return IS_SIGNED ? SIGN_OF((a ^ sum) & (b ^ sum)) : sum < a;
}

IB_INLINE UNSIGNED TYPED(ib_faults_subtract)(T a, T b) {
    return IS_SIGNED ? SIGN_OF((a ^ b) & (a ^ TYPED(ib_subtract)(a, b))) : a < b;
}

/* A product fits if its high half is the sign extension of its low half. */
IB_INLINE UNSIGNED TYPED(ib_faults_multiply)(T a, T b) {
#if BITS == 64 && !defined(__CUDACC_RTC__)
    T product;
    return __builtin_mul_overflow(a, b, &product);
#else
#if BITS == 64
    const UNSIGNED high =
        ib_multiply_high(a, b) - (TYPED(ib_is_negative)(a) ? b : 0) - (TYPED(ib_is_negative)(b) ? a : 0);
#elif BITS == 32
    const UNSIGNED high =
        (UNSIGNED)(IS_SIGNED ? (uint64_t)((int64_t)a * b) >> BITS : (uint64_t)a * b >> BITS);
#else
    const UNSIGNED high =
        (UNSIGNED)(IS_SIGNED ? (uint32_t)((int32_t)a * b >> BITS) : (uint32_t)a * b >> BITS);
#endif
    return (UNSIGNED)(high + TYPED(ib_is_negative)(TYPED(ib_multiply)(a, b))) != 0;
#endif
}

IB_INLINE UNSIGNED TYPED(ib_faults_square)(T x) { return TYPED(ib_faults_multiply)(x, x); }
IB_INLINE UNSIGNED TYPED(ib_faults_absolute)(T x) { return IS_SIGNED & (x == SMALLEST); }
IB_INLINE UNSIGNED TYPED(ib_faults_negative)(T x) { return IS_SIGNED ? x == SMALLEST : x != 0; }
IB_INLINE UNSIGNED TYPED(ib_faults_reciprocal)(T x) { return x == 0 ? IB_FAULT_DIVIDE : 0; }
IB_INLINE UNSIGNED TYPED(ib_faults_remainder)(T a, T b) { return (void)a, TYPED(ib_faults_reciprocal)(b); }
IB_INLINE UNSIGNED TYPED(ib_faults_fmod)(T a, T b) { return TYPED(ib_faults_remainder)(a, b); }

IB_INLINE UNSIGNED TYPED(ib_faults_floor_divide)(T a, T b) {
    return TYPED(ib_faults_reciprocal)(b) | (TYPED(ib_faults_absolute)(a) & (b == (T)-1));
}

IB_INLINE UNSIGNED TYPED(ib_faults_gcd)(T a, T b) { return TYPED(ib_faults_absolute)(a | b); }

IB_INLINE UNSIGNED TYPED(ib_faults_lcm)(T a, T b) {
    if (a == 0) return 0;
    const UNSIGNED factor = (UNSIGNED)((UNSIGNED)TYPED(ib_absolute)(a) / (UNSIGNED)TYPED(ib_gcd)(a, b));
    return (UNSIGNED)TYPED(ib_absolute)(b) > (UNSIGNED)LARGEST / factor;
}

/* Repeats ib_power with checks. The last square is not needed for the result, and so is not checked. */
IB_INLINE UNSIGNED TYPED(ib_faults_power)(T base, T exponent) {
    if (TYPED(ib_is_negative)(exponent)) return IB_FAULT_POWER;
    UNSIGNED faults = 0;
    T result = 1;
    IB_NO_UNROLL
    for (UNSIGNED rest = (UNSIGNED)exponent; rest != 0; rest >>= 1, base = TYPED(ib_square)(base)) {
        const T factor = rest & 1 ? base : 1;
        faults |= TYPED(ib_faults_multiply)(result, factor) | (rest > 1 ? TYPED(ib_faults_square)(base) : 0);
        result = TYPED(ib_multiply)(result, factor);
    }
    return faults;
}

/* Whether the type's range holds a carrier's value, once truncated. IB_HOLDS calls these. */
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
