/* Conversions between float16, float32 and float64. Each rounds once, to nearest even.
 * A NaN keeps its sign and the top of its payload, and becomes quiet. */
#ifndef IB_MATH_SCALAR_FLOAT_WIDTHS_H
#define IB_MATH_SCALAR_FLOAT_WIDTHS_H

#include "math/intrinsics.h"

IB_INLINE double ib_f64_from_f32(float x) {
    const uint64_t bits = ib_bits_f32(x);
    const uint64_t nan = bits >> 31 << 63 | 0x7ff8000000000000ull | (bits & 0x7fffffu) << 29;
    return ib_from_bits_f64(x != x ? nan : ib_bits_f64((double)x));
}

IB_INLINE float ib_f32_from_f64(double x) {
    const uint64_t bits = ib_bits_f64(x);
    const uint32_t nan = (uint32_t)(bits >> 63 << 31 | 0x7fc00000u | (bits >> 29 & 0x7fffffu));
    return ib_from_bits_f32(x != x ? nan : ib_bits_f32((float)x));
}

IB_INLINE float ib_f32_from_f16(ib_f16 x) {
    const uint32_t magnitude = x & 0x7fffu;
    const uint32_t subnormal = ib_bits_f32((float)(int32_t)magnitude * 0x1p-24f);
    const uint32_t normal = (magnitude << 13) + ((127u - 15u) << 23);
    const uint32_t special = magnitude << 13 | (magnitude > 0x7c00u ? 0x7fc00000u : 0x7f800000u);
    const uint32_t finite = magnitude < 0x400u ? subnormal : normal;
    return ib_from_bits_f32((uint32_t)(x & 0x8000u) << 16 | (magnitude < 0x7c00u ? finite : special));
}

IB_INLINE ib_f16 ib_f16_from_f32(float x) {
    const uint32_t bits = ib_bits_f32(x), magnitude = bits & 0x7fffffffu;
    /* The last place of 0.5f is float16's smallest subnormal, so this addition does the rounding. */
    const uint32_t subnormal = ib_bits_f32(ib_from_bits_f32(magnitude) + 0.5f) - 0x3f000000u;
    const uint32_t normal = (magnitude - ((127u - 15u) << 23) + 0xfffu + (magnitude >> 13 & 1u)) >> 13;
    const uint32_t special = magnitude > 0x7f800000u ? 0x7e00u | (magnitude >> 13 & 0x3ffu) : 0x7c00u;
    const uint32_t finite = magnitude < 0x38800000u ? subnormal : normal;
    return (ib_f16)((bits >> 16 & 0x8000u) | (magnitude < 0x47800000u ? finite : special));
}

/* Rounds to odd in float32 first, which makes the double rounding harmless (Boldo and Melquiond). */
IB_INLINE ib_f16 ib_f16_from_f64(double x) {
    const float nearest = ib_f32_from_f64(x);
    const double got = ib_magnitude_f64((double)nearest), wanted = ib_magnitude_f64(x);
    const uint32_t above = got > wanted, below = got < wanted;
    return ib_f16_from_f32(ib_from_bits_f32((ib_bits_f32(nearest) - above) | above | below));
}

IB_INLINE float ib_f32_from_f32(float x) { return x; }
IB_INLINE double ib_f64_from_f64(double x) { return x; }

#endif
