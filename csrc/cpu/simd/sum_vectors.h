/* The vectors of sums.c, estimates.c and products.c. Left to itself, a compiler keeps too few partial sums to
 * hide an addition's latency, and widens floats through shuffles. */
#ifndef IB_CPU_SIMD_SUM_VECTORS_H
#define IB_CPU_SIMD_SUM_VECTORS_H

#include "cpu/simd/simd.h"

#if defined(__AVX512F__)
#define LANES 8
#elif defined(__AVX2__)
#define LANES 4
#else
#define LANES 2
#endif

/* Any element's address will do for a vector. The build has no strict aliasing. */
typedef double doubles __attribute__((vector_size(8 * LANES), aligned(8)));
typedef uint64_t longs __attribute__((vector_size(8 * LANES)));
typedef uint32_t words __attribute__((vector_size(8 * LANES), aligned(4)));

/* load_some       The first `count` words, which may be any number, and then zeros.
 * widen           LANES floats, as doubles.
 * fused           a * b + c, rounded once.
 * larger_signed   The maximum of each pair of words, taken as signed.
 * smaller         Their unsigned minimum.
 * any             Whether a comparison holds in any lane. */
#if defined(__AVX512F__)
#include <immintrin.h>

IB_INLINE words load_some(const void *from, int64_t count) {
    return (words)_mm512_maskz_loadu_epi32((__mmask16)((1u << ib_min(ib_max(count, 0), 16)) - 1), from);
}
IB_INLINE doubles widen(const float *x) { return _mm512_cvtps_pd(_mm256_loadu_ps(x)); }
IB_INLINE doubles fused(doubles a, doubles b, doubles c) { return _mm512_fmadd_pd(a, b, c); }
IB_INLINE words larger_signed(words a, words b) { return (words)_mm512_max_epi32((__m512i)a, (__m512i)b); }
IB_INLINE words smaller(words a, words b) { return (words)_mm512_min_epu32((__m512i)a, (__m512i)b); }
IB_INLINE bool any(longs mask) { return _mm512_movepi64_mask((__m512i)mask) != 0; }

#elif defined(__AVX2__)
#include <immintrin.h>

IB_INLINE words load_some(const void *from, int64_t count) {
    const __m256i lanes = _mm256_set_epi32(7, 6, 5, 4, 3, 2, 1, 0);
    return (words)_mm256_maskload_epi32(from, _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), lanes));
}
IB_INLINE doubles widen(const float *x) { return _mm256_cvtps_pd(_mm_loadu_ps(x)); }
IB_INLINE doubles fused(doubles a, doubles b, doubles c) { return _mm256_fmadd_pd(a, b, c); }
IB_INLINE words larger_signed(words a, words b) { return (words)_mm256_max_epi32((__m256i)a, (__m256i)b); }
IB_INLINE words smaller(words a, words b) { return (words)_mm256_min_epu32((__m256i)a, (__m256i)b); }
IB_INLINE bool any(longs mask) { return _mm256_movemask_pd((__m256d)mask) != 0; }

#else
typedef int32_t signed_words __attribute__((vector_size(8 * LANES)));

IB_INLINE words load_some(const void *from, int64_t count) {
    words loaded = {0};
    for (int k = 0; k < 2 * LANES; k++)
        if (k < count) loaded[k] = ((const uint32_t *)from)[k];
    return loaded;
}
IB_INLINE doubles widen(const float *x) { return (doubles){x[0], x[1]}; }
IB_INLINE doubles fused(doubles a, doubles b, doubles c) {
    return (doubles){ib_fma_f64(a[0], b[0], c[0]), ib_fma_f64(a[1], b[1], c[1])};
}
IB_INLINE words larger_signed(words a, words b) {
    return a ^ ((a ^ b) & (words)((signed_words)b > (signed_words)a));
}
IB_INLINE words smaller(words a, words b) { return a ^ ((a ^ b) & (words)(b < a)); }
IB_INLINE bool any(longs mask) { return (mask[0] | mask[1]) != 0; }
#endif

IB_INLINE doubles repeated(double x) { return x - (doubles){0}; }
IB_INLINE doubles magnitudes(doubles x) { return (doubles)((longs)x & (UINT64_MAX >> 1)); }

/* `count` floats of `size` bytes that lie `stride` bytes apart, and then zeros. */
IB_INLINE doubles load_strided(const char *x, int64_t stride, int64_t count, int size) {
#if LANES == 4
    if (size == 4 && count >= LANES) /* one conversion instead of four */
        return _mm256_cvtps_pd(_mm_setr_ps(*(const float *)x, *(const float *)(x + stride),
                                           *(const float *)(x + 2 * stride),
                                           *(const float *)(x + 3 * stride)));
#endif
    doubles values = {0};
#pragma GCC unroll 8
    for (int k = 0; k < LANES; k++)
        if (k < count)
            values[k] = size == 4 ? *(const float *)(x + k * stride) : *(const double *)(x + k * stride);
    return values;
}

/* Knuth's TwoSum: adds x to *sum, and returns the rounding error. */
IB_INLINE doubles two_sum(doubles *sum, doubles x) {
    const doubles before = *sum, after = before + x, x_part = after - before;
    *sum = after;
    return (before - (after - x_part)) + (x - x_part);
}

IB_INLINE double sum_of_lanes(doubles x) {
    double lanes[LANES];
    memcpy(lanes, &x, sizeof lanes);
    for (int half = LANES / 2; half > 0; half /= 2)
        for (int k = 0; k < half; k++) lanes[k] += lanes[k + half];
    return lanes[0];
}

#endif
