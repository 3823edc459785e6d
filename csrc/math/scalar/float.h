/* Template: the scalar functions of the float type TAG, which has BITS bits. TYPED(ib_add) defines
 * ib_add_f32 and ib_add_f64, and so on. Each is correctly rounded. */

#define UNSIGNED IB_PASTE(ib_u, BITS)
#define SIGN ((UNSIGNED)1 << (BITS - 1))

/* Gives any NaN np.nan's bits. Devices disagree on the bits of a computed NaN, so every arithmetic result
 * passes through here. NVRTC may optimise away a choice between two NaNs, so it chooses between integers. */
IB_INLINE T TYPED(ib_canonical)(T x) {
#ifdef __CUDACC_RTC__
    const UNSIGNED bits = TYPED(ib_bits)(x);
    return TYPED(ib_from_bits)(
        (bits & ~SIGN) > TYPED(ib_bits)(TYPED(ib_inf)()) ? TYPED(ib_bits)(TYPED(ib_nan)()) : bits);
#else
    return x != x ? TYPED(ib_nan)() : x;
#endif
}

IB_INLINE T TYPED(ib_add)(T a, T b) { return TYPED(ib_canonical)(a + b); }
IB_INLINE T TYPED(ib_subtract)(T a, T b) { return TYPED(ib_canonical)(a - b); }
IB_INLINE T TYPED(ib_multiply)(T a, T b) { return TYPED(ib_canonical)(a * b); }
IB_INLINE T TYPED(ib_divide)(T a, T b) { return TYPED(ib_canonical)(a / b); }
IB_INLINE T TYPED(ib_negative)(T x) { return TYPED(ib_canonical)(-x); }
IB_INLINE T TYPED(ib_absolute)(T x) { return TYPED(ib_canonical)(TYPED(ib_magnitude)(x)); }
IB_INLINE T TYPED(ib_sqrt)(T x) { return TYPED(ib_canonical)(TYPED(ib_root)(x)); }
IB_INLINE T TYPED(ib_fabs)(T x) { return TYPED(ib_absolute)(x); }
IB_INLINE T TYPED(ib_reciprocal)(T x) { return TYPED(ib_divide)(1, x); }
IB_INLINE T TYPED(ib_sign)(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? 0 : TYPED(ib_nan)(); }
IB_INLINE T TYPED(ib_heaviside)(T x, T at_zero) {
    return x > 0 ? 1 : x < 0 ? 0 : x == 0 ? TYPED(ib_canonical)(at_zero) : TYPED(ib_nan)();
}

/* Rounded twice, as in NumPy: first the factor, then the product. */
IB_INLINE T TYPED(ib_deg2rad)(T x) { return TYPED(ib_multiply)(x, (T)0x1.921fb54442d18p1 / 180); }
IB_INLINE T TYPED(ib_rad2deg)(T x) { return TYPED(ib_multiply)(x, 180 / (T)0x1.921fb54442d18p1); }

/* NaN wins, and -0 is below +0: on a tie the bits of both are combined, which picks the sign of a zero. So
 * both are commutative and associative in every bit. */
IB_INLINE T TYPED(ib_minimum)(T a, T b) {
    const UNSIGNED bits = TYPED(ib_bits)(a < b ? a : b) | TYPED(ib_bits)(b < a ? b : a);
    return ((a != a) | (b != b)) ? TYPED(ib_nan)() : TYPED(ib_from_bits)(bits);
}

IB_INLINE T TYPED(ib_maximum)(T a, T b) {
    const UNSIGNED bits = TYPED(ib_bits)(a > b ? a : b) & TYPED(ib_bits)(b > a ? b : a);
    return ((a != a) | (b != b)) ? TYPED(ib_nan)() : TYPED(ib_from_bits)(bits);
}

IB_INLINE T TYPED(ib_fmin)(T a, T b) { return TYPED(ib_minimum)(a != a ? b : a, b != b ? a : b); }
IB_INLINE T TYPED(ib_fmax)(T a, T b) { return TYPED(ib_maximum)(a != a ? b : a, b != b ? a : b); }

IB_INLINE ib_b8 TYPED(ib_isfinite)(T x) { return TYPED(ib_magnitude)(x) < TYPED(ib_inf)(); }
IB_INLINE ib_b8 TYPED(ib_isinf)(T x) { return TYPED(ib_magnitude)(x) == TYPED(ib_inf)(); }
IB_INLINE ib_b8 TYPED(ib_isnan)(T x) { return x != x; }
IB_INLINE ib_b8 TYPED(ib_isposinf)(T x) { return x == TYPED(ib_inf)(); }
IB_INLINE ib_b8 TYPED(ib_isneginf)(T x) { return x == -TYPED(ib_inf)(); }
IB_INLINE ib_b8 TYPED(ib_signbit)(T x) { return (ib_b8)(TYPED(ib_bits)(x) >> (BITS - 1)); }

IB_INLINE T TYPED(ib_copysign)(T x, T sign) {
    return TYPED(ib_from_bits)((TYPED(ib_bits)(x) & ~SIGN) | (TYPED(ib_bits)(sign) & SIGN));
}

/* The next value below an x that is above -inf. */
IB_INLINE T TYPED(ib_step_down)(T x) {
    return TYPED(ib_from_bits)(x > 0 ? TYPED(ib_bits)(x) - 1 : (TYPED(ib_bits)(x) | SIGN) + 1);
}

IB_INLINE T TYPED(ib_byteswap)(T x) {
    return TYPED(ib_from_bits)(IB_PASTE(ib_reverse_bytes_, BITS)(TYPED(ib_bits)(x)));
}

#include "math/scalar/float_parts.h"
#include "math/scalar/ordered.h"

#include "math/scalar/float_division.h"

#undef SIGN
#undef UNSIGNED
#undef BITS
#undef TAG
