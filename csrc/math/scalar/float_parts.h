/* Template: rounding to a whole number, ib_nextafter, ib_spacing, the two halves of frexp, and ib_ldexp.
 * Included by float.h. */

#define FRACTION_BITS (BITS == 32 ? 23 : 52)
#define BIAS (BITS == 32 ? 127 : 1023)

IB_INLINE T TYPED(ib_floor)(T x) { return TYPED(ib_canonical)(TYPED(ib_raw_floor)(x)); }
IB_INLINE T TYPED(ib_ceil)(T x) { return TYPED(ib_canonical)(-TYPED(ib_raw_floor)(-x)); }
IB_INLINE T TYPED(ib_trunc)(T x) { return TYPED(ib_canonical)(TYPED(ib_raw_trunc)(x)); }
IB_INLINE T TYPED(ib_rint)(T x) { return TYPED(ib_canonical)(TYPED(ib_raw_rint)(x)); }

IB_INLINE T TYPED(ib_nextafter)(T x, T towards) {
    const T next = towards < x ? TYPED(ib_step_down)(x)
                               : TYPED(ib_from_bits)(TYPED(ib_bits)(TYPED(ib_step_down)(-x)) ^ SIGN);
    return (x != x) | (towards != towards) ? TYPED(ib_nan)() : x == towards ? towards : next;
}

IB_INLINE T TYPED(ib_spacing)(T x) {
    const T from = x == 0 ? 0 : x, gap = TYPED(ib_from_bits)(TYPED(ib_bits)(from) + 1) - from;
    return TYPED(ib_isfinite)(x) ? gap : TYPED(ib_nan)();
}

/* 2^n, which must be a normal number. */
IB_INLINE T TYPED(ib_two_to_the)(int32_t n) {
    return TYPED(ib_from_bits)((UNSIGNED)(n + BIAS) << FRACTION_BITS);
}

IB_INLINE bool TYPED(ib_has_exponent)(T x) { return (x != 0) & (TYPED(ib_magnitude)(x) < TYPED(ib_inf)()); }
IB_INLINE T TYPED(ib_subnormal_scale)(T x) {
    return TYPED(ib_magnitude)(x) < TYPED(ib_two_to_the)(1 - BIAS) ? (T)0x1p64 : 1;
}

/* x = mantissa * 2^exponent, with 0.5 <= |mantissa| < 1. Zeros, infinities and NaN are their own mantissa. */
IB_INLINE T TYPED(ib_mantissa)(T x) {
    const UNSIGNED kept = TYPED(ib_bits)(x * TYPED(ib_subnormal_scale)(x)) & ~TYPED(ib_bits)(TYPED(ib_inf)());
    return TYPED(ib_has_exponent)(x) ? TYPED(ib_from_bits)(kept | TYPED(ib_bits)((T)0.5))
                                     : TYPED(ib_canonical)(x);
}

IB_INLINE int32_t TYPED(ib_exponent)(T x) {
    const T plain = TYPED(ib_has_exponent)(x) ? TYPED(ib_magnitude)(x) : (T)0.5,
            scale = TYPED(ib_subnormal_scale)(plain);
    return (int32_t)(TYPED(ib_bits)(plain * scale) >> FRACTION_BITS) -
           (int32_t)(TYPED(ib_bits)(scale) >> FRACTION_BITS) + 1;
}

/* `count` is a whole number within IB_LDEXP_REACH. Only the last product can round. */
IB_INLINE T TYPED(ib_ldexp)(T x, T count) {
    const int32_t wanted = TYPED(ib_exponent)(x) + (int32_t)count, reach = BIAS + 2 * FRACTION_BITS;
    const int32_t n = wanted > reach ? reach : wanted < -reach ? -reach : wanted;
    return TYPED(ib_canonical)(TYPED(ib_mantissa)(x) * TYPED(ib_two_to_the)(n / 2) *
                               TYPED(ib_two_to_the)(n - n / 2));
}

#undef BIAS
#undef FRACTION_BITS
