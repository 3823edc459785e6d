/* Template: powers of two, and double-double arithmetic on pairs of floats of either width. It defines the
 * types ib_pair_f32 and ib_pair_f64 (PAIR), and ib_scaled_f32 and ib_scaled_f64 (SCALED). Whole numbers
 * are kept in floats: nothing is converted to an integer, so no input is out of range. */

/* Adding this rounds to a whole number, which the low bits of the sum's significand then hold. */
#define ROUNDER BY_WIDTH(0x1.8p23, 0x1.8p52)

/* These three return a NaN x unchanged. ib_clamp limits x to [-limit, limit]. */
IB_INLINE T TYPED(ib_at_most)(T x, T limit) { return x > limit ? limit : x; }
IB_INLINE T TYPED(ib_at_least)(T x, T limit) { return x < limit ? limit : x; }
IB_INLINE T TYPED(ib_clamp)(T x, T limit) {
    return TYPED(ib_magnitude)(x) > limit ? TYPED(ib_copysign)(limit, x) : x;
}

/* low < x < infinity. */
IB_INLINE bool TYPED(ib_is_finite_above)(T x, T low) {
    const bool above = x > low, finite = x < TYPED(ib_inf)();
    return above & finite;
}

/* -x if the top bit of `flag` is set, and x otherwise. */
IB_INLINE T TYPED(ib_flip_sign)(T x, UNSIGNED flag) {
    return TYPED(ib_from_bits)(TYPED(ib_bits)(x) ^ (flag & (UNSIGNED)1 << (BITS - 1)));
}

/* The whole number nearest x * factor, which must be below 2^(FRACTION_BITS - 1) in magnitude. */
IB_INLINE T TYPED(ib_nearest_whole)(T x, T factor) { return FMA(x, factor, ROUNDER) - ROUNDER; }

/* Such a whole number as an integer in two's complement. Only the low FRACTION_BITS - 1 bits are valid. */
IB_INLINE UNSIGNED TYPED(ib_low_bits)(T whole) { return TYPED(ib_bits)(whole + ROUNDER); }

/* 2^exponent, which must be normal. */
IB_INLINE T TYPED(ib_two_to)(T exponent) {
    return TYPED(ib_from_bits)((TYPED(ib_low_bits)(exponent) + BIAS) << FRACTION_BITS);
}

/* x * 2^exponent for |exponent| <= 2 (BIAS - 1), in two steps, so that it may overflow or underflow. */
IB_INLINE T TYPED(ib_times_two_to)(T x, T exponent) {
    const UNSIGNED both = TYPED(ib_low_bits)(exponent) + 2 * BIAS, first = both >> 1;
    return x * TYPED(ib_from_bits)(first << FRACTION_BITS) *
           TYPED(ib_from_bits)((both - first) << FRACTION_BITS);
}

/* The unevaluated sum hi + lo. It is normalised if lo is no more than about an ULP of hi. */
typedef struct {
    T hi, lo;
} PAIR;

/* value * 2^exponent. */
typedef struct {
    PAIR value;
    T exponent;
} SCALED;

IB_INLINE PAIR TYPED(ib_pair_of)(T hi, T lo) {
    const PAIR pair = {hi, lo};
    return pair;
}

IB_INLINE SCALED TYPED(ib_scaled_of)(PAIR value, T exponent) {
    const SCALED scaled = {value, exponent};
    return scaled;
}

/* Like frexp, for a positive normal x. The value is a single float in [sqrt(1/2), sqrt(2)). */
IB_INLINE SCALED TYPED(ib_split_normal)(T x) {
    const UNSIGNED start = TYPED(ib_bits)(TYPED(IB_SQRT_HALF)),
                   moved = TYPED(ib_bits)(x) + (TYPED(ib_bits)(1) - start);
    const T fraction = TYPED(ib_from_bits)((moved & (((UNSIGNED)1 << FRACTION_BITS) - 1)) + start);
    const T exponent =
        TYPED(ib_from_bits)(moved >> FRACTION_BITS | TYPED(ib_bits)(ROUNDER)) - (ROUNDER + BIAS);
    return TYPED(ib_scaled_of)(TYPED(ib_pair_of)(fraction, 0), exponent);
}

/* The same for any positive finite x. */
IB_INLINE SCALED TYPED(ib_split)(T x) {
    const bool subnormal = x < BY_WIDTH(0x1p-126, 0x1p-1022);
    const SCALED parts = TYPED(ib_split_normal)(subnormal ? x * (T)0x1p60 : x);
    return TYPED(ib_scaled_of)(parts.value, subnormal ? parts.exponent - 60 : parts.exponent);
}

/* Dekker's FastTwoSum: a + b exactly, if |a| >= |b| or a is a multiple of b's ULP. */
IB_INLINE PAIR TYPED(ib_fast_two_sum)(T a, T b) {
    const T sum = a + b;
    return TYPED(ib_pair_of)(sum, (a - sum) + b);
}

/* Knuth's TwoSum: a + b exactly. */
IB_INLINE PAIR TYPED(ib_two_sum)(T a, T b) {
    const T sum = a + b, from_b = sum - a;
    return TYPED(ib_pair_of)(sum, (a - (sum - from_b)) + (b - from_b));
}

/* TwoProduct, with an fma: a * b exactly, barring underflow. */
IB_INLINE PAIR TYPED(ib_two_product)(T a, T b) {
    const T product = a * b;
    return TYPED(ib_pair_of)(product, FMA(a, b, -product));
}

IB_INLINE T TYPED(ib_pair_round)(PAIR a) { return a.hi + a.lo; }
IB_INLINE T TYPED(ib_scaled_round)(SCALED a) {
    return TYPED(ib_times_two_to)(TYPED(ib_pair_round)(a.value), a.exponent);
}
IB_INLINE PAIR TYPED(ib_pair_normalise)(PAIR a) { return TYPED(ib_fast_two_sum)(a.hi, a.lo); }
IB_INLINE PAIR TYPED(ib_pair_add_low)(PAIR a, T small) { return TYPED(ib_pair_of)(a.hi, a.lo + small); }

IB_INLINE PAIR TYPED(ib_pair_where)(bool condition, PAIR a, PAIR b) {
    return TYPED(ib_pair_of)(condition ? a.hi : b.hi, condition ? a.lo : b.lo);
}

/* `factor` is plus or minus a power of two. */
IB_INLINE PAIR TYPED(ib_pair_scale)(PAIR a, T factor) {
    return TYPED(ib_pair_of)(a.hi * factor, a.lo * factor);
}

IB_INLINE PAIR TYPED(ib_pair_plus)(PAIR a, T b) {
    return TYPED(ib_pair_add_low)(TYPED(ib_two_sum)(a.hi, b), a.lo);
}
IB_INLINE PAIR TYPED(ib_pair_add)(PAIR a, PAIR b) {
    return TYPED(ib_pair_add_low)(TYPED(ib_two_sum)(a.hi, b.hi), a.lo + b.lo);
}

/* As ib_pair_add, for high parts that meet FastTwoSum's condition. */
IB_INLINE PAIR TYPED(ib_pair_add_ordered)(PAIR a, PAIR b) {
    return TYPED(ib_pair_add_low)(TYPED(ib_fast_two_sum)(a.hi, b.hi), a.lo + b.lo);
}

IB_INLINE PAIR TYPED(ib_pair_times)(PAIR a, T b) {
    const PAIR product = TYPED(ib_two_product)(a.hi, b);
    return TYPED(ib_pair_of)(product.hi, FMA(a.lo, b, product.lo));
}

/* One of the two must be normalised. */
IB_INLINE PAIR TYPED(ib_pair_multiply)(PAIR a, PAIR b) {
    const PAIR product = TYPED(ib_pair_times)(a, b.hi);
    return TYPED(ib_pair_of)(product.hi, FMA(a.hi, b.lo, product.lo));
}

/* b must be normalised, with a normal reciprocal. */
IB_INLINE PAIR TYPED(ib_pair_divide)(PAIR a, PAIR b) {
    const T reciprocal = 1 / b.hi, quotient = a.hi * reciprocal;
    return TYPED(ib_pair_of)(quotient, FMA(-quotient, b.lo, FMA(-quotient, b.hi, a.hi) + a.lo) * reciprocal);
}

/* a must be normalised, and 0 or well clear of underflow. */
IB_INLINE PAIR TYPED(ib_pair_sqrt)(PAIR a) {
    const T root = TYPED(ib_root)(a.hi), never_zero = FMA(root, 2, BY_WIDTH(0x1p-126, 0x1p-1022));
    return TYPED(ib_pair_of)(root, (FMA(-root, root, a.hi) + a.lo) / never_zero);
}

#undef ROUNDER
