/* The vectors of resampling.c, which hold one result in each lane. */
#ifndef IB_CPU_SIMD_IMAGE_RESAMPLING_LANES_H
#define IB_CPU_SIMD_IMAGE_RESAMPLING_LANES_H

#include "math/intrinsics.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

typedef float vector_f32 __attribute__((vector_size(32), aligned(4)));
typedef double vector_f64 __attribute__((vector_size(32), aligned(8)));
typedef int32_t mask_f32 __attribute__((vector_size(32)));
typedef int64_t mask_f64 __attribute__((vector_size(32)));
typedef int32_t ints_f32 __attribute__((vector_size(32), aligned(4)));
typedef int32_t ints_f64 __attribute__((vector_size(16), aligned(4)));
typedef uint32_t naturals_f32 __attribute__((vector_size(32), aligned(4)));
typedef uint32_t naturals_f64 __attribute__((vector_size(16), aligned(4)));

/* Vectors that are wider than the baseline's stay within this file. */
#pragma GCC diagnostic ignored "-Wpsabi"

/* ib_fma_lanes   a * b + c, rounded once.
 * true_lanes     A bit for each lane in which a comparison holds.
 * load_two       taps[k][lane] = row[offsets[lane] + k], for k < 2. It is much faster than a gather.
 * load_four      The same for k < 4. */
#ifdef __AVX2__
IB_INLINE vector_f32 ib_fma_lanes_f32(vector_f32 a, vector_f32 b, vector_f32 c) {
    return _mm256_fmadd_ps(a, b, c);
}
IB_INLINE vector_f64 ib_fma_lanes_f64(vector_f64 a, vector_f64 b, vector_f64 c) {
    return _mm256_fmadd_pd(a, b, c);
}
IB_INLINE int true_lanes_f32(ints_f32 mask) { return _mm256_movemask_ps((__m256)mask); }
IB_INLINE int true_lanes_f64(ints_f64 mask) { return _mm_movemask_ps((__m128)mask); }

IB_INLINE __m256 halves(const void *low, const void *high) {
    return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(low)), _mm_loadu_ps(high), 1);
}

IB_INLINE __m256 pairs(const float *row, const uint32_t *offsets) {
    __m256 each[4];
    for (int k = 0; k < 4; k++) {
        double pair;
        memcpy(&pair, row + offsets[k % 2 + k / 2 * 4], sizeof pair);
        each[k] = (__m256)_mm256_set1_pd(pair);
    }
    return _mm256_blend_ps(_mm256_blend_ps(each[0], each[1], 0x0c), _mm256_blend_ps(each[2], each[3], 0xc0),
                           0xf0);
}

IB_INLINE void load_two_f32(const float *row, const uint32_t *offsets, vector_f32 *taps) {
    const __m256 a = pairs(row, offsets), b = pairs(row, offsets + 2);
    taps[0] = _mm256_shuffle_ps(a, b, 0x88);
    taps[1] = _mm256_shuffle_ps(a, b, 0xdd);
}

IB_INLINE void load_four_f32(const float *row, const uint32_t *offsets, vector_f32 *taps) {
    __m256 each[4];
    for (int k = 0; k < 4; k++) each[k] = halves(row + offsets[k], row + offsets[k + 4]);
    const __m256 a = _mm256_unpacklo_ps(each[0], each[1]), b = _mm256_unpacklo_ps(each[2], each[3]);
    const __m256 c = _mm256_unpackhi_ps(each[0], each[1]), d = _mm256_unpackhi_ps(each[2], each[3]);
    taps[0] = _mm256_shuffle_ps(a, b, 0x44);
    taps[1] = _mm256_shuffle_ps(a, b, 0xee);
    taps[2] = _mm256_shuffle_ps(c, d, 0x44);
    taps[3] = _mm256_shuffle_ps(c, d, 0xee);
}

IB_INLINE void load_two_f64(const double *row, const uint32_t *offsets, vector_f64 *taps) {
    const __m256d a = (__m256d)halves(row + offsets[0], row + offsets[2]);
    const __m256d b = (__m256d)halves(row + offsets[1], row + offsets[3]);
    taps[0] = _mm256_unpacklo_pd(a, b);
    taps[1] = _mm256_unpackhi_pd(a, b);
}

IB_INLINE void load_four_f64(const double *row, const uint32_t *offsets, vector_f64 *taps) {
    load_two_f64(row, offsets, taps);
    load_two_f64(row + 2, offsets, taps + 2);
}
#else
#define PORTABLE_LANES(T, tag, lanes)                                                                        \
    IB_INLINE vector_##tag ib_fma_lanes_##tag(vector_##tag a, vector_##tag b, vector_##tag c) {              \
        for (int lane = 0; lane < lanes; lane++) c[lane] = ib_fma_##tag(a[lane], b[lane], c[lane]);          \
        return c;                                                                                            \
    }                                                                                                        \
    IB_INLINE int true_lanes_##tag(ints_##tag mask) {                                                        \
        int bits = 0;                                                                                        \
        for (int lane = 0; lane < lanes; lane++) bits |= mask[lane] & 1 << lane;                             \
        return bits;                                                                                         \
    }                                                                                                        \
    IB_INLINE void load_two_##tag(const T *row, const uint32_t *offsets, vector_##tag *taps) {               \
        T each[2][lanes];                                                                                    \
        for (int lane = 0; lane < lanes; lane++)                                                             \
            for (int k = 0; k < 2; k++) each[k][lane] = row[offsets[lane] + k];                              \
        memcpy(taps, each, sizeof each);                                                                     \
    }                                                                                                        \
    IB_INLINE void load_four_##tag(const T *row, const uint32_t *offsets, vector_##tag *taps) {              \
        load_two_##tag(row, offsets, taps);                                                                  \
        load_two_##tag(row + 2, offsets, taps + 2);                                                          \
    }
PORTABLE_LANES(float, f32, 8)
PORTABLE_LANES(double, f64, 4)
#endif

#endif
