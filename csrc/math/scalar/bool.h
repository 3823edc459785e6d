/* Scalar functions of bool. Memory shared with NumPy may hold any byte, so each tests against 0. */

IB_INLINE int32_t ib_b8_carry(ib_b8 x) { return x != 0; }
IB_INLINE ib_b8 ib_b8_from_i32(int32_t x) { return x != 0; }
IB_INLINE ib_b8 ib_b8_from_i64(int64_t x) { return x != 0; }
IB_INLINE ib_b8 ib_b8_from_u64(uint64_t x) { return x != 0; }
IB_INLINE ib_b8 ib_b8_from_f32(float x) { return x != 0; }
IB_INLINE ib_b8 ib_b8_from_f64(double x) { return x != 0; }
IB_INLINE ib_b8 ib_b8_from_c64(ib_c64 x) { return (x.re != 0) | (x.im != 0); }
IB_INLINE ib_b8 ib_b8_from_c128(ib_c128 x) { return (x.re != 0) | (x.im != 0); }

IB_INLINE ib_b8 ib_logical_and_b8(ib_b8 a, ib_b8 b) { return (a != 0) & (b != 0); }
IB_INLINE ib_b8 ib_logical_or_b8(ib_b8 a, ib_b8 b) { return (a | b) != 0; }
IB_INLINE ib_b8 ib_logical_xor_b8(ib_b8 a, ib_b8 b) { return (a != 0) ^ (b != 0); }
IB_INLINE ib_b8 ib_logical_not_b8(ib_b8 x) { return x == 0; }

#define ib_add_b8 ib_logical_or_b8
#define ib_multiply_b8 ib_logical_and_b8
#define ib_minimum_b8 ib_logical_and_b8
#define ib_maximum_b8 ib_logical_or_b8
#define ib_fmin_b8 ib_logical_and_b8
#define ib_fmax_b8 ib_logical_or_b8
#define ib_floor_b8 ib_absolute_b8
#define ib_ceil_b8 ib_absolute_b8
#define ib_trunc_b8 ib_absolute_b8
#define ib_bitwise_and_b8 ib_logical_and_b8
#define ib_bitwise_or_b8 ib_logical_or_b8
#define ib_bitwise_xor_b8 ib_logical_xor_b8
#define ib_invert_b8 ib_logical_not_b8
#define ib_not_equal_b8 ib_logical_xor_b8

IB_INLINE ib_b8 ib_absolute_b8(ib_b8 x) { return x != 0; }
IB_INLINE ib_b8 ib_isfinite_b8(ib_b8 x) { return (void)x, 1; }
IB_INLINE ib_b8 ib_isinf_b8(ib_b8 x) { return (void)x, 0; }
IB_INLINE ib_b8 ib_isnan_b8(ib_b8 x) { return (void)x, 0; }

IB_INLINE ib_b8 ib_equal_b8(ib_b8 a, ib_b8 b) { return (a == 0) ^ (b != 0); }
IB_INLINE ib_b8 ib_less_b8(ib_b8 a, ib_b8 b) { return (a == 0) & (b != 0); }
IB_INLINE ib_b8 ib_less_equal_b8(ib_b8 a, ib_b8 b) { return (a == 0) | (b != 0); }
IB_INLINE ib_b8 ib_greater_b8(ib_b8 a, ib_b8 b) { return ib_less_b8(b, a); }
IB_INLINE ib_b8 ib_greater_equal_b8(ib_b8 a, ib_b8 b) { return ib_less_equal_b8(b, a); }

IB_INLINE ib_b8 ib_where_b8(ib_b8 condition, ib_b8 a, ib_b8 b) { return condition ? a : b; }
IB_INLINE ib_b8 ib_byteswap_b8(ib_b8 x) { return x; }
