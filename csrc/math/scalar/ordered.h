/* Template: the casts and comparisons that integers and floats share. Included by integer.h and float.h. */

IB_INLINE T CAST(from_i32)(int32_t x) { return (T)x; }
IB_INLINE T CAST(from_i64)(int64_t x) { return (T)x; }
IB_INLINE T CAST(from_u64)(uint64_t x) { return (T)x; }
IB_INLINE T CAST(from_c64)(ib_c64 x) { return CAST(from_f32)(x.re); }
IB_INLINE T CAST(from_c128)(ib_c128 x) { return CAST(from_f64)(x.re); }
IB_INLINE IB_PASTE(ib_, IB_PASTE(IB_CARRIER_, TAG)) CAST(carry)(T x) { return x; }

IB_INLINE T TYPED(ib_positive)(T x) { return x; }
IB_INLINE T TYPED(ib_conjugate)(T x) { return x; }
IB_INLINE T TYPED(ib_square)(T x) { return TYPED(ib_multiply)(x, x); }

IB_INLINE ib_b8 TYPED(ib_equal)(T a, T b) { return a == b; }
IB_INLINE ib_b8 TYPED(ib_not_equal)(T a, T b) { return a != b; }
IB_INLINE ib_b8 TYPED(ib_less)(T a, T b) { return a < b; }
IB_INLINE ib_b8 TYPED(ib_less_equal)(T a, T b) { return a <= b; }
IB_INLINE ib_b8 TYPED(ib_greater)(T a, T b) { return a > b; }
IB_INLINE ib_b8 TYPED(ib_greater_equal)(T a, T b) { return a >= b; }

IB_INLINE T TYPED(ib_where)(ib_b8 condition, T a, T b) { return condition ? a : b; }
