/* Template: ops that take a float apart or step through its values. Included by float.h. */

#define FRACTION_BITS (BITS == 32 ? 23 : 52)
#define BIAS (BITS == 32 ? 127 : 1023)

IB_INLINE T OP(floor)(T x) { return OP(canonical)(OP(whole_below)(x)); }
IB_INLINE T OP(ceil)(T x) { return OP(canonical)(-OP(whole_below)(-x)); }
IB_INLINE T OP(trunc)(T x) { return OP(canonical)(OP(whole_part)(x)); }
IB_INLINE T OP(rint)(T x) { return OP(canonical)(OP(whole_nearest)(x)); }

IB_INLINE T OP(nextafter)(T x, T towards) {
    const T next = towards < x ? OP(step_down)(x) : OP(from_bits)(OP(bits)(OP(step_down)(-x)) ^ SIGN);
    return (x != x) | (towards != towards) ? OP(nan)() : x == towards ? towards : next;
}

IB_INLINE T OP(spacing)(T x) {
    const T from = x == 0 ? 0 : x, gap = OP(from_bits)(OP(bits)(from) + 1) - from;
    return OP(isfinite)(x) ? gap : OP(nan)();
}

/* For a normal result. */
IB_INLINE T OP(two_to_the)(int32_t n) { return OP(from_bits)((UNSIGNED)(n + BIAS) << FRACTION_BITS); }

IB_INLINE bool OP(has_exponent)(T x) { return (x != 0) & (OP(magnitude)(x) < OP(inf)()); }
IB_INLINE T OP(subnormal_scale)(T x) { return OP(magnitude)(x) < OP(two_to_the)(1 - BIAS) ? (T)0x1p64 : 1; }

/* x = mantissa * 2^exponent, with 0.5 <= |mantissa| < 1. Zeros, infinities and NaN are their own mantissa. */
IB_INLINE T OP(mantissa)(T x) {
    const UNSIGNED kept = OP(bits)(x * OP(subnormal_scale)(x)) & ~OP(bits)(OP(inf)());
    return OP(has_exponent)(x) ? OP(from_bits)(kept | OP(bits)((T)0.5)) : OP(canonical)(x);
}

IB_INLINE int32_t OP(exponent)(T x) {
    const T plain = OP(has_exponent)(x) ? OP(magnitude)(x) : (T)0.5, scale = OP(subnormal_scale)(plain);
    return (int32_t)(OP(bits)(plain * scale) >> FRACTION_BITS) - (int32_t)(OP(bits)(scale) >> FRACTION_BITS) +
           1;
}

/* `count` is a whole number within IB_LDEXP_REACH. Only the last product can round. */
IB_INLINE T OP(ldexp)(T x, T count) {
    const int32_t wanted = OP(exponent)(x) + (int32_t)count, reach = BIAS + 2 * FRACTION_BITS;
    const int32_t n = wanted > reach ? reach : wanted < -reach ? -reach : wanted;
    return OP(canonical)(OP(mantissa)(x) * OP(two_to_the)(n / 2) * OP(two_to_the)(n - n / 2));
}

#undef BIAS
#undef FRACTION_BITS
