/* Template: scalar functions of the float type TAG, which has BITS bits. Each is correctly rounded. */

#define UNSIGNED IB_PASTE(ib_u, BITS)
#define SIGN ((UNSIGNED)1 << (BITS - 1))

/* Devices disagree on the bits of a computed NaN, so every arithmetic result passes through here.
 * NVRTC takes one NaN for as good as another, and may drop a selection between them: it gets integers. */
IB_INLINE T OP(canonical)(T x) {
#ifdef __CUDACC_RTC__
    const UNSIGNED bits = OP(bits)(x);
    return OP(from_bits)((bits & ~SIGN) > OP(bits)(OP(inf)()) ? OP(bits)(OP(nan)()) : bits);
#else
    return x != x ? OP(nan)() : x;
#endif
}

IB_INLINE T OP(add)(T a, T b) { return OP(canonical)(a + b); }
IB_INLINE T OP(subtract)(T a, T b) { return OP(canonical)(a - b); }
IB_INLINE T OP(multiply)(T a, T b) { return OP(canonical)(a * b); }
IB_INLINE T OP(divide)(T a, T b) { return OP(canonical)(a / b); }
IB_INLINE T OP(negative)(T x) { return OP(canonical)(-x); }
IB_INLINE T OP(absolute)(T x) { return OP(canonical)(OP(magnitude)(x)); }
IB_INLINE T OP(sqrt)(T x) { return OP(canonical)(OP(root)(x)); }
IB_INLINE T OP(fabs)(T x) { return OP(absolute)(x); }
IB_INLINE T OP(reciprocal)(T x) { return OP(divide)(1, x); }
IB_INLINE T OP(sign)(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? 0 : OP(nan)(); }
IB_INLINE T OP(heaviside)(T x, T at_zero) {
    return x > 0 ? 1 : x < 0 ? 0 : x == 0 ? OP(canonical)(at_zero) : OP(nan)();
}

/* NumPy's two roundings: of the factor, and of the product. */
IB_INLINE T OP(deg2rad)(T x) { return OP(multiply)(x, (T)0x1.921fb54442d18p1 / 180); }
IB_INLINE T OP(rad2deg)(T x) { return OP(multiply)(x, 180 / (T)0x1.921fb54442d18p1); }

/* Equal values differ at most in the sign of zero. Both are commutative and associative in every bit. */
IB_INLINE T OP(minimum)(T a, T b) {
    const UNSIGNED bits = OP(bits)(a < b ? a : b) | OP(bits)(b < a ? b : a);
    return ((a != a) | (b != b)) ? OP(nan)() : OP(from_bits)(bits);
}

IB_INLINE T OP(maximum)(T a, T b) {
    const UNSIGNED bits = OP(bits)(a > b ? a : b) & OP(bits)(b > a ? b : a);
    return ((a != a) | (b != b)) ? OP(nan)() : OP(from_bits)(bits);
}

IB_INLINE T OP(fmin)(T a, T b) { return OP(minimum)(a != a ? b : a, b != b ? a : b); }
IB_INLINE T OP(fmax)(T a, T b) { return OP(maximum)(a != a ? b : a, b != b ? a : b); }

IB_INLINE ib_b8 OP(isfinite)(T x) { return OP(magnitude)(x) < OP(inf)(); }
IB_INLINE ib_b8 OP(isinf)(T x) { return OP(magnitude)(x) == OP(inf)(); }
IB_INLINE ib_b8 OP(isnan)(T x) { return x != x; }
IB_INLINE ib_b8 OP(isposinf)(T x) { return x == OP(inf)(); }
IB_INLINE ib_b8 OP(isneginf)(T x) { return x == -OP(inf)(); }
IB_INLINE ib_b8 OP(signbit)(T x) { return (ib_b8)(OP(bits)(x) >> (BITS - 1)); }

IB_INLINE T OP(copysign)(T x, T sign) {
    return OP(from_bits)((OP(bits)(x) & ~SIGN) | (OP(bits)(sign) & SIGN));
}

/* The next value below an x that is above -inf. */
IB_INLINE T OP(step_down)(T x) { return OP(from_bits)(x > 0 ? OP(bits)(x) - 1 : (OP(bits)(x) | SIGN) + 1); }

IB_INLINE T OP(byteswap)(T x) { return OP(from_bits)(IB_PASTE(ib_reverse_bytes_, BITS)(OP(bits)(x))); }

#include "math/scalar/float_parts.h"
#include "math/scalar/ordered.h"

#include "math/scalar/float_division.h"

#undef SIGN
#undef UNSIGNED
#undef BITS
#undef TAG
