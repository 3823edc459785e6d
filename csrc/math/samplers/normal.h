/* Exponentials by inversion, and normals by the Box-Muller transform. They use libm's reductions and
 * polynomials without its special cases and low parts, and are within a few ULP of their formulas. */
#ifndef IB_MATH_SAMPLERS_NORMAL_H
#define IB_MATH_SAMPLERS_NORMAL_H

#include "math/libm.h"
#include "math/samplers/schemes.h"

/* Defines ib_minus_log_f32 and ib_minus_log_f64: -log(u). `less_one` is u - 1, which has the digits that u
 * lacks near 1, and is used only there. */
#define IB_MINUS_LOG(tag)                                                                                    \
    IB_INLINE ib_##tag ib_minus_log_##tag(ib_##tag u, ib_##tag less_one) {                                   \
        const ib_scaled_##tag parts = ib_split_normal_##tag(u);                                              \
        const ib_##tag f = parts.exponent == 0 ? less_one : parts.value.hi - 1;                              \
        const ib_##tag w = f / ib_fma_##tag(f, -0.5f, -1), square = w * w;                                   \
        const ib_##tag series = ib_fma_##tag(square * w, ib_log_polynomial_##tag(square), w);                \
        return ib_fma_##tag(parts.exponent, -IB_LN2_##tag, series);                                          \
    }
IB_MINUS_LOG(f32)
IB_MINUS_LOG(f64)
#undef IB_MINUS_LOG

/* -log((word + 1/2) / 2^32): above 0, and below 22.9. */
IB_INLINE float ib_exponential_f32(uint32_t word) {
    return ib_minus_log_f32(ib_fma_f32((float)word, 0x1p-32f, 0x1p-33f),
                            ib_fma_f32((float)(int32_t)word, 0x1p-32f, 0x1p-33f));
}

/* -log((number + 1/2) / 2^64): above 0, and below 45.1. Each half is converted exactly, as the low bits of a
 * float. */
IB_INLINE double ib_exponential_f64(uint64_t number) {
    const double upper = ib_from_bits_f64(ib_bits_f64(0x1p20) | number >> 32) - 0x1p20;
    const double lower =
        ib_from_bits_f64(ib_bits_f64(0x1p-12) | (number & 0xffffffffu)) - (0x1p-12 - 0x1p-65);
    return ib_minus_log_f64(upper + lower, (upper - 1) + lower);
}

IB_INLINE bool ib_try_exponential_f32(float *out, const uint32_t *words, const float *unused) {
    *out = ib_exponential_f32(words[0]);
    return (void)unused, true;
}

IB_INLINE bool ib_try_exponential_f64(double *out, const uint32_t *words, const double *unused) {
    *out = ib_exponential_f64(ib_join_words(words));
    return (void)unused, true;
}

/* Defines ib_box_muller_f32 and ib_box_muller_f64: the point at radius sqrt(2 exponential) and an angle
 * within π/4 of 0. Bit 0 of `flips` swaps its coordinates and bit 1 negates them, which covers the circle. */
#define IB_BOX_MULLER(tag, bits)                                                                             \
    IB_INLINE void ib_box_muller_##tag(ib_##tag *pair, ib_##tag exponential, ib_##tag angle,                 \
                                       ib_u##bits flips) {                                                   \
        const ib_##tag radius = ib_flip_sign_##tag(ib_root_##tag(2 * exponential), flips << (bits - 2));     \
        const ib_##tag square = angle * angle;                                                               \
        const ib_##tag sine = ib_fma_##tag(square * angle, ib_sin_polynomial_##tag(square), angle);          \
        const ib_##tag cosine =                                                                              \
            ib_fma_##tag(square, ib_fma_##tag(square, ib_cos_polynomial_##tag(square), -0.5f), 1);           \
        const ib_u##bits swap = (ib_bits_##tag(sine) ^ ib_bits_##tag(cosine)) & (0 - (flips & 1));           \
        pair[0] = radius * ib_from_bits_##tag(ib_bits_##tag(cosine) ^ swap);                                 \
        pair[1] = radius * ib_from_bits_##tag(ib_bits_##tag(sine) ^ swap);                                   \
    }
IB_BOX_MULLER(f32, 32)
IB_BOX_MULLER(f64, 64)
#undef IB_BOX_MULLER

IB_INLINE void ib_pair_normal_f32(float *pair, const uint32_t *words) {
    const float angle = (float)(int32_t)((words[1] & ~3u) | 2) * (IB_HALF_PI_f32 * 0x1p-32f);
    ib_box_muller_f32(pair, ib_exponential_f32(words[0]), angle, words[1]);
}

IB_INLINE void ib_two_normals(double *pair, uint64_t for_radius, uint64_t for_angle) {
    ib_box_muller_f64(pair, ib_exponential_f64(for_radius), ib_centred_unit(for_angle) * IB_HALF_PI_f64,
                      for_angle);
}

IB_INLINE void ib_pair_normal_f64(double *pair, const uint32_t *words) {
    ib_two_normals(pair, ib_join_words(words), ib_join_words(words + 2));
}

#endif
