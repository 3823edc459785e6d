/* Scalar functions of float16: its casts, and the ops that depend on its format. All others run in
 * float32. */

IB_INLINE float ib_f16_carry(ib_f16 x) { return ib_f32_from_f16(x); }
/* An integer that float32 would round is past float16's range either way. */
IB_INLINE ib_f16 ib_f16_from_i32(int32_t x) { return ib_f16_from_f32((float)x); }
IB_INLINE ib_f16 ib_f16_from_i64(int64_t x) { return ib_f16_from_f32((float)x); }
IB_INLINE ib_f16 ib_f16_from_u64(uint64_t x) { return ib_f16_from_f32((float)x); }
IB_INLINE ib_f16 ib_f16_from_c64(ib_c64 x) { return ib_f16_from_f32(x.re); }
IB_INLINE ib_f16 ib_f16_from_c128(ib_c128 x) { return ib_f16_from_f64(x.re); }

IB_INLINE ib_f16 ib_where_f16(ib_b8 condition, ib_f16 a, ib_f16 b) { return condition ? a : b; }
IB_INLINE ib_f16 ib_byteswap_f16(ib_f16 x) { return ib_reverse_bytes_16(x); }

IB_INLINE ib_f16 ib_nextafter_f16(ib_f16 x, ib_f16 towards) {
    const float from = ib_f32_from_f16(x), to = ib_f32_from_f16(towards);
    const ib_f16 outwards = (ib_f16)(from == 0 ? (towards & 0x8000u) + 1 : x + 1u);
    const ib_f16 next = (from > 0 ? to < from : from < 0 && to > from) ? (ib_f16)(x - 1) : outwards;
    return (from != from) | (to != to) ? 0x7e00 : from == to ? towards : next;
}

/* As in NumPy, for this type alone it is the gap to the next value above. */
IB_INLINE ib_f16 ib_spacing_f16(ib_f16 x) {
    const float gap = ib_f32_from_f16(ib_nextafter_f16(x, 0x7c00)) - ib_f32_from_f16(x);
    return (x & 0x7c00) == 0x7c00 ? 0x7e00 : ib_f16_from_f32(gap);
}
