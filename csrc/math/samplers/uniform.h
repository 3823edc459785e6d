/* Uniform floats and integers. */
#ifndef IB_MATH_SAMPLERS_UNIFORM_H
#define IB_MATH_SAMPLERS_UNIFORM_H

#include "math/samplers/schemes.h"

/* A multiple of 2^-24 in [0, 1). */
IB_INLINE bool ib_try_unit_f32(float *out, const uint32_t *words, const float *unused) {
    *out = (float)(int32_t)(words[0] >> 8) * 0x1p-24f;
    return (void)unused, true;
}

/* A multiple of 2^-53 in [0, 1): the top 53 of the 64 bits. Every step is exact, and vectorises with
 * 32-bit conversions alone. */
IB_INLINE bool ib_try_unit_f64(double *out, const uint32_t *words, const double *unused) {
    const int32_t upper = (int32_t)(words[1] >> 1), lower = (int32_t)((words[1] & 1) << 21 | words[0] >> 11);
    *out = (double)upper * 0x1p-31 + (double)lower * 0x1p-53;
    return (void)unused, true;
}

/* Defines ib_try_between_f32 and ib_try_between_f64. Parameters: first, span, last. Gives first + span *
 * unit, at most `last`. The sum is rounded down, so that even in a range of few floats each is drawn in
 * proportion to the gap above it. */
#define IB_BETWEEN(tag)                                                                                      \
    IB_INLINE bool ib_try_between_##tag(ib_##tag *out, const uint32_t *words, const ib_##tag *parameters) {  \
        const ib_##tag first = parameters[0], last = parameters[2];                                          \
        ib_##tag unit;                                                                                       \
        ib_try_unit_##tag(&unit, words, parameters);                                                         \
        const ib_##tag offset = unit * parameters[1], nearest = first + offset;                              \
        const ib_##tag below = nearest - first > offset ? ib_step_down_##tag(nearest) : nearest;             \
        *out = below < last ? below : last;                                                                  \
        return true;                                                                                         \
    }
IB_BETWEEN(f32)
IB_BETWEEN(f64)
#undef IB_BETWEEN

/* The float32 value, rounded down. `first` and `last` are float16 values. */
IB_INLINE bool ib_try_between_f16(ib_f16 *out, const uint32_t *words, const float *parameters) {
    float wide;
    ib_try_between_f32(&wide, words, parameters);
    const ib_f16 nearest = ib_f16_from_f32(wide);
    *out = (ib_f16)(ib_f32_from_f16(nearest) > wide ? nearest + (wide > 0 ? -1 : 1) : nearest);
    return true;
}

/* Parameters: largest, and 2^32 mod (largest + 1). Gives 0..largest with no bias, by Lemire's method:
 * the top half of word * (largest + 1), unless the bottom half is below the second parameter. */
IB_INLINE bool ib_try_up_to_u32(uint32_t *out, const uint32_t *words, const uint32_t *parameters) {
    const uint64_t product = (uint64_t)words[0] * parameters[0] + words[0];
    *out = (uint32_t)(product >> 32);
    return (uint32_t)product >= parameters[1];
}

/* The same on 64 bits. */
IB_INLINE bool ib_try_up_to_u64(uint64_t *out, const uint32_t *words, const uint64_t *parameters) {
    const uint64_t word = ib_join_words(words), bottom = word * parameters[0] + word;
    *out = ib_multiply_high(word, parameters[0]) + (bottom < word);
    return bottom >= parameters[1];
}

#endif
