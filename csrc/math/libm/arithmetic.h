/* Template: exponents, and arithmetic in twice the precision.
 * Whole numbers are kept in floats: nothing is converted to an integer, so no input is out of range. */

/* Adding this rounds to a whole number, which then stands in the low bits of the sum. */
#define ROUNDER BY_WIDTH(0x1.8p23, 0x1.8p52)

/* These three let a NaN x through. */
IB_INLINE T OP(at_most)(T x, T limit) { return x > limit ? limit : x; }
IB_INLINE T OP(at_least)(T x, T limit) { return x < limit ? limit : x; }
IB_INLINE T OP(within)(T x, T limit) { return OP(magnitude)(x) > limit ? OP(copysign)(limit, x) : x; }

/* low < x < infinity. */
IB_INLINE bool OP(is_finite_above)(T x, T low) {
    const bool above = x > low, finite = x < OP(inf)();
    return above & finite;
}

/* -x if the top bit of `flag` is set, and x otherwise. */
IB_INLINE T OP(flip_sign)(T x, UNSIGNED flag) {
    return OP(from_bits)(OP(bits)(x) ^ (flag & (UNSIGNED)1 << (BITS - 1)));
}

/* The whole number nearest x * factor, which must be below 2^(FRACTION_BITS - 1) in magnitude. */
IB_INLINE T OP(nearest_whole)(T x, T factor) { return FMA(x, factor, ROUNDER) - ROUNDER; }

/* A whole number of that size, in two's complement. Only the low FRACTION_BITS - 1 bits count. */
IB_INLINE UNSIGNED OP(low_bits)(T whole) { return OP(bits)(whole + ROUNDER); }

/* 2^exponent, which must be normal. */
IB_INLINE T OP(two_to)(T exponent) { return OP(from_bits)((OP(low_bits)(exponent) + BIAS) << FRACTION_BITS); }

/* x * 2^exponent for |exponent| <= 2 (BIAS - 1), in two steps, so that it may overflow or underflow. */
IB_INLINE T OP(times_two_to)(T x, T exponent) {
    const UNSIGNED both = OP(low_bits)(exponent) + 2 * BIAS, first = both >> 1;
    return x * OP(from_bits)(first << FRACTION_BITS) * OP(from_bits)((both - first) << FRACTION_BITS);
}

/* The unevaluated sum hi + lo. It is tidy if lo is within an ULP or so of hi. */
typedef struct {
    T hi, lo;
} PAIR;

/* value * 2^exponent. */
typedef struct {
    PAIR value;
    T exponent;
} SCALED;

IB_INLINE PAIR OP(pair_of)(T hi, T lo) {
    const PAIR pair = {hi, lo};
    return pair;
}

IB_INLINE SCALED OP(scaled_of)(PAIR value, T exponent) {
    const SCALED scaled = {value, exponent};
    return scaled;
}

/* Takes a positive normal x apart. The value is one float in [sqrt(1/2), sqrt(2)). */
IB_INLINE SCALED OP(split_normal)(T x) {
    const UNSIGNED start = OP(bits)(CONSTANT(SQRT_HALF)), moved = OP(bits)(x) + (OP(bits)(1) - start);
    const T fraction = OP(from_bits)((moved & (((UNSIGNED)1 << FRACTION_BITS) - 1)) + start);
    const T exponent = OP(from_bits)(moved >> FRACTION_BITS | OP(bits)(ROUNDER)) - (ROUNDER + BIAS);
    return OP(scaled_of)(OP(pair_of)(fraction, 0), exponent);
}

/* The same for any positive finite x. */
IB_INLINE SCALED OP(split)(T x) {
    const bool subnormal = x < BY_WIDTH(0x1p-126, 0x1p-1022);
    const SCALED parts = OP(split_normal)(subnormal ? x * (T)0x1p60 : x);
    return OP(scaled_of)(parts.value, subnormal ? parts.exponent - 60 : parts.exponent);
}

/* a + b exactly, if a is the larger in magnitude or a multiple of b's last place (Dekker). */
IB_INLINE PAIR OP(ordered_sum)(T a, T b) {
    const T sum = a + b;
    return OP(pair_of)(sum, (a - sum) + b);
}

/* a + b exactly (Knuth). */
IB_INLINE PAIR OP(whole_sum)(T a, T b) {
    const T sum = a + b, from_b = sum - a;
    return OP(pair_of)(sum, (a - (sum - from_b)) + (b - from_b));
}

/* a * b exactly, barring underflow. */
IB_INLINE PAIR OP(whole_product)(T a, T b) {
    const T product = a * b;
    return OP(pair_of)(product, FMA(a, b, -product));
}

IB_INLINE T OP(pair_round)(PAIR a) { return a.hi + a.lo; }
IB_INLINE T OP(scaled_round)(SCALED a) { return OP(times_two_to)(OP(pair_round)(a.value), a.exponent); }
IB_INLINE PAIR OP(pair_tidy)(PAIR a) { return OP(ordered_sum)(a.hi, a.lo); }
IB_INLINE PAIR OP(pair_nudge)(PAIR a, T small) { return OP(pair_of)(a.hi, a.lo + small); }

IB_INLINE PAIR OP(pair_where)(bool condition, PAIR a, PAIR b) {
    return OP(pair_of)(condition ? a.hi : b.hi, condition ? a.lo : b.lo);
}

/* `factor` is plus or minus a power of two. */
IB_INLINE PAIR OP(pair_scale)(PAIR a, T factor) { return OP(pair_of)(a.hi * factor, a.lo * factor); }

IB_INLINE PAIR OP(pair_plus)(PAIR a, T b) { return OP(pair_nudge)(OP(whole_sum)(a.hi, b), a.lo); }
IB_INLINE PAIR OP(pair_add)(PAIR a, PAIR b) { return OP(pair_nudge)(OP(whole_sum)(a.hi, b.hi), a.lo + b.lo); }

/* For high parts that suit ordered_sum. */
IB_INLINE PAIR OP(pair_add_ordered)(PAIR a, PAIR b) {
    return OP(pair_nudge)(OP(ordered_sum)(a.hi, b.hi), a.lo + b.lo);
}

IB_INLINE PAIR OP(pair_times)(PAIR a, T b) {
    const PAIR product = OP(whole_product)(a.hi, b);
    return OP(pair_of)(product.hi, FMA(a.lo, b, product.lo));
}

/* One of the two must be tidy. */
IB_INLINE PAIR OP(pair_multiply)(PAIR a, PAIR b) {
    const PAIR product = OP(pair_times)(a, b.hi);
    return OP(pair_of)(product.hi, FMA(a.hi, b.lo, product.lo));
}

/* b must be tidy, with a normal reciprocal. */
IB_INLINE PAIR OP(pair_divide)(PAIR a, PAIR b) {
    const T reciprocal = 1 / b.hi, quotient = a.hi * reciprocal;
    return OP(pair_of)(quotient, FMA(-quotient, b.lo, FMA(-quotient, b.hi, a.hi) + a.lo) * reciprocal);
}

/* a must be tidy, and 0 or well clear of underflow. */
IB_INLINE PAIR OP(pair_root)(PAIR a) {
    const T root = OP(root)(a.hi), never_zero = FMA(root, 2, BY_WIDTH(0x1p-126, 0x1p-1022));
    return OP(pair_of)(root, (FMA(-root, root, a.hi) + a.lo) / never_zero);
}

#undef ROUNDER
