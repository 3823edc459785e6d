/* Template: the scalar functions of the integer type TAG, which has BITS bits. TYPED(ib_add) defines
 * ib_add_i8, ib_add_u8 and so on. Arithmetic wraps around; integer_faults.h detects that. */

#define UNSIGNED IB_PASTE(ib_u, BITS)
/* Wrapping arithmetic needs a type that C does not promote to int. */
#if BITS == 64
#define WRAPPING uint64_t
#else
#define WRAPPING uint32_t
#endif
#define IS_SIGNED ((T)(-1) < (T)1)
#define LARGEST ((T)(~0ull >> (64 - BITS + IS_SIGNED)))
#define SMALLEST ((T)~LARGEST)

/* Truncates and saturates; NaN gives 0. Only a value in range reaches the hardware's conversion. */
#define FROM_FLOAT(name, F)                                                                                  \
    IB_INLINE T CAST(name)(F x) {                                                                            \
        const F low = (F)SMALLEST, past = (F)((LARGEST >> 1) + 1) * 2;                                       \
        const T inside = (T)(((x > low) & (x < past)) ? x : 0);                                              \
        return x >= past ? LARGEST : x <= low ? SMALLEST : inside;                                           \
    }
FROM_FLOAT(from_f32, float)
FROM_FLOAT(from_f64, double)

IB_INLINE T TYPED(ib_add)(T a, T b) { return (T)((WRAPPING)a + (WRAPPING)b); }
IB_INLINE T TYPED(ib_subtract)(T a, T b) { return (T)((WRAPPING)a - (WRAPPING)b); }
IB_INLINE T TYPED(ib_multiply)(T a, T b) { return (T)((WRAPPING)a * (WRAPPING)b); }
IB_INLINE T TYPED(ib_negative)(T x) { return TYPED(ib_subtract)(0, x); }

IB_INLINE T TYPED(ib_absolute)(T x) {
#if defined(__CUDACC_RTC__) && BITS <= 16
    /* NVRTC would narrow plain C to a 16-bit neg or abs, which ptxas does not always wrap. */
    int32_t wide = x;
    if (IS_SIGNED) asm("abs.s32 %0, %1;" : "=r"(wide) : "r"((int32_t)x));
    return (T)wide;
#else
    return IS_SIGNED && x <= 0 ? TYPED(ib_negative)(x) : x;
#endif
}

/* Exponentiation by squaring, modulo 2^BITS. A negative exponent gives 0. */
IB_INLINE T TYPED(ib_power)(T base, T exponent) {
    if (exponent <= 0) return exponent == 0;
    WRAPPING result = 1, square = (WRAPPING)base;
    for (WRAPPING rest = (WRAPPING)exponent; rest != 0; rest >>= 1, square *= square)
        result *= rest & 1 ? square : 1;
    return (T)result;
}

IB_INLINE T TYPED(ib_minimum)(T a, T b) { return a < b ? a : b; }
IB_INLINE T TYPED(ib_maximum)(T a, T b) { return a > b ? a : b; }
IB_INLINE T TYPED(ib_fmin)(T a, T b) { return TYPED(ib_minimum)(a, b); }
IB_INLINE T TYPED(ib_fmax)(T a, T b) { return TYPED(ib_maximum)(a, b); }
IB_INLINE T TYPED(ib_sign)(T x) { return x > 0 ? 1 : x == 0 ? 0 : (T)-1; }
IB_INLINE T TYPED(ib_floor)(T x) { return x; }
IB_INLINE T TYPED(ib_ceil)(T x) { return x; }
IB_INLINE T TYPED(ib_trunc)(T x) { return x; }

IB_INLINE ib_b8 TYPED(ib_isfinite)(T x) { return (void)x, 1; }
IB_INLINE ib_b8 TYPED(ib_isinf)(T x) { return (void)x, 0; }
IB_INLINE ib_b8 TYPED(ib_isnan)(T x) { return (void)x, 0; }

IB_INLINE T TYPED(ib_bitwise_and)(T a, T b) { return a & b; }
IB_INLINE T TYPED(ib_bitwise_or)(T a, T b) { return a | b; }
IB_INLINE T TYPED(ib_bitwise_xor)(T a, T b) { return a ^ b; }
IB_INLINE T TYPED(ib_invert)(T x) { return (T)~x; }

IB_INLINE T TYPED(ib_left_shift)(T a, T count) {
    const T shifted = (T)((WRAPPING)a << ((WRAPPING)count & (BITS - 1)));
    return (UNSIGNED)count < BITS ? shifted : 0;
}

IB_INLINE T TYPED(ib_right_shift)(T a, T count) {
    const bool inside = (UNSIGNED)count < BITS;
    const T shifted = (T)(a >> (inside ? (WRAPPING)count : BITS - 1));
    return inside || IS_SIGNED ? shifted : 0;
}

/* A SWAR population count: adds neighbouring fields of 1, 2 and 4 bits, then all the bytes. */
IB_INLINE uint8_t TYPED(ib_bitwise_count)(T x) {
    const WRAPPING ones = (WRAPPING)-1, bits = (UNSIGNED)TYPED(ib_absolute)(x);
    const WRAPPING pairs = bits - (bits >> 1 & ones / 3),
                   nibbles = (pairs & ones / 5) + (pairs >> 2 & ones / 5);
    return (uint8_t)(((nibbles + (nibbles >> 4)) & ones / 17) * (ones / 255) >> (8 * sizeof ones - 8));
}

IB_INLINE T TYPED(ib_byteswap)(T x) { return (T)IB_PASTE(ib_reverse_bytes_, BITS)((UNSIGNED)x); }

#include "math/scalar/integer_division.h"
#include "math/scalar/ordered.h"

#include "math/scalar/integer_faults.h"

#undef FROM_FLOAT
#undef SMALLEST
#undef LARGEST
#undef IS_SIGNED
#undef WRAPPING
#undef UNSIGNED
#undef BITS
#undef TAG
