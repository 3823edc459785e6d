/* Template: scalar functions of the float type TAG, which has BITS bits. Each is correctly rounded. */

#define UNSIGNED IB_PASTE(ib_u, BITS)
#define SIGN ((UNSIGNED)1 << (BITS - 1))

/* Devices disagree on the bits of a computed NaN, so every arithmetic result passes through here. */
IB_INLINE T OP(settle)(T x) { return x != x ? OP(nan)() : x; }

IB_INLINE T OP(add)(T a, T b) { return OP(settle)(a + b); }
IB_INLINE T OP(subtract)(T a, T b) { return OP(settle)(a - b); }
IB_INLINE T OP(multiply)(T a, T b) { return OP(settle)(a * b); }
IB_INLINE T OP(divide)(T a, T b) { return OP(settle)(a / b); }
IB_INLINE T OP(negative)(T x) { return OP(settle)(-x); }
IB_INLINE T OP(absolute)(T x) { return OP(settle)(OP(magnitude)(x)); }
IB_INLINE T OP(sqrt)(T x) { return OP(settle)(OP(root)(x)); }

/* Equal values differ at most in the sign of zero. Both are commutative and associative in every bit. */
IB_INLINE T OP(minimum)(T a, T b) {
    const UNSIGNED bits = OP(bits)(a < b ? a : b) | OP(bits)(b < a ? b : a);
    return (a != a) | (b != b) ? OP(nan)() : OP(from_bits)(bits);
}

IB_INLINE T OP(maximum)(T a, T b) {
    const UNSIGNED bits = OP(bits)(a > b ? a : b) & OP(bits)(b > a ? b : a);
    return (a != a) | (b != b) ? OP(nan)() : OP(from_bits)(bits);
}

IB_INLINE ib_b8 OP(isfinite)(T x) { return OP(magnitude)(x) < OP(inf)(); }
IB_INLINE ib_b8 OP(isinf)(T x) { return OP(magnitude)(x) == OP(inf)(); }
IB_INLINE ib_b8 OP(isnan)(T x) { return x != x; }
IB_INLINE ib_b8 OP(isposinf)(T x) { return x == OP(inf)(); }
IB_INLINE ib_b8 OP(isneginf)(T x) { return x == -OP(inf)(); }
IB_INLINE ib_b8 OP(signbit)(T x) { return (ib_b8)(OP(bits)(x) >> (BITS - 1)); }

IB_INLINE T OP(with_sign_of)(T x, T sign) {
    return OP(from_bits)((OP(bits)(x) & ~SIGN) | (OP(bits)(sign) & SIGN));
}

/* The next value below a finite x. */
IB_INLINE T OP(step_down)(T x) { return OP(from_bits)(x > 0 ? OP(bits)(x) - 1 : (OP(bits)(x) | SIGN) + 1); }

IB_INLINE T OP(byteswap)(T x) { return OP(from_bits)(IB_PASTE(ib_reverse_bytes_, BITS)(OP(bits)(x))); }

#include "math/scalar_ordered.h"

#undef SIGN
#undef UNSIGNED
#undef BITS
#undef TAG
