/* Scalar functions of float16: casts, and the ops that only move bits. */

IB_INLINE float ib_f16_carry(ib_f16 x) { return ib_f32_from_f16(x); }
/* An integer that float32 would round is past float16's range either way. */
IB_INLINE ib_f16 ib_f16_from_i32(int32_t x) { return ib_f16_from_f32((float)x); }
IB_INLINE ib_f16 ib_f16_from_i64(int64_t x) { return ib_f16_from_f32((float)x); }
IB_INLINE ib_f16 ib_f16_from_u64(uint64_t x) { return ib_f16_from_f32((float)x); }
IB_INLINE ib_f16 ib_f16_from_c64(ib_c64 x) { return ib_f16_from_f32(x.re); }
IB_INLINE ib_f16 ib_f16_from_c128(ib_c128 x) { return ib_f16_from_f64(x.re); }

IB_INLINE ib_f16 ib_where_f16(ib_b8 condition, ib_f16 a, ib_f16 b) { return condition ? a : b; }
IB_INLINE ib_f16 ib_byteswap_f16(ib_f16 x) { return ib_reverse_bytes_16(x); }
