/* Template: vectors of complex numbers for the FFT, whose parts are floats of REAL_BITS bits. Each lane
 * belongs to another line, so the arithmetic is that of a GPU's thread. */
#include "cpu/simd/simd.h"
#include "math/intrinsics.h"

#define FOR_REAL(name) IB_PASTE(name##_f, REAL_BITS)
typedef IB_PASTE(ib_f, REAL_BITS) real;

/* Wider vectors would make a tile of long lines too large for the cache. */
#ifdef __AVX2__
#include <immintrin.h>
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#define LANES (VECTOR_BYTES * 8 / REAL_BITS)
#define EACH_LANE _Pragma("GCC unroll 8") for (int lane = 0; lane < LANES; lane++)

/* Any element's address will do for a vector. */
typedef real ib_fft_real __attribute__((vector_size(VECTOR_BYTES), aligned(REAL_BITS / 8)));
typedef IB_PASTE(ib_i, REAL_BITS) mask __attribute__((vector_size(VECTOR_BYTES)));

typedef struct {
    real re, im;
} element;

#if defined(__x86_64__) && !defined(__FMA__)
IB_RARE /* each lane is a call anyway */
#else
IB_INLINE
#endif
    ib_fft_real
    ib_fft_fma(ib_fft_real a, ib_fft_real b, ib_fft_real c) {
#if defined(__AVX2__) && REAL_BITS == 32
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_pd(a, b, c);
#else
    EACH_LANE c[lane] = FOR_REAL(ib_fma)(a[lane], b[lane], c[lane]);
    return c;
#endif
}

IB_INLINE ib_fft_real broadcast(real x) { return x - (ib_fft_real){0}; }
IB_INLINE ib_fft_real ib_fft_constant(double x) { return broadcast((real)x); }

IB_INLINE ib_fft_real ib_fft_canonical(ib_fft_real x) {
    const mask is_nan = (mask)(x != x);
    return (ib_fft_real)(((mask)x & ~is_nan) | ((mask)broadcast(FOR_REAL(ib_nan)()) & is_nan));
}

#include "math/fft/butterflies.h"

/* How the lanes' elements lie in an array. */
typedef enum { ADJACENT, SCATTERED, SHARED } lane_layout;

typedef struct {
    int64_t of[LANES];
} lane_offsets;

IB_INLINE lane_layout layout_of(const lane_offsets *offsets) {
    bool are_adjacent = true, are_shared = true;
    EACH_LANE {
        are_adjacent &= offsets->of[lane] == offsets->of[0] + lane;
        are_shared &= offsets->of[lane] == offsets->of[0];
    }
    return are_adjacent ? ADJACENT : are_shared ? SHARED : SCATTERED;
}

IB_INLINE ib_fft_complex shared_by_lanes(const element *x) {
    return ib_fft_complex_of(broadcast(x->re), broadcast(x->im));
}

/* LANES elements as they lie in an array. */
typedef struct {
    ib_fft_real low, high;
} interleaved;

/* These keep the lanes in the order that takes the fewest shuffles: each 16 bytes of a vector hold as many
 * lanes of the lower half as of the upper.
 */
#if defined(__AVX2__) && REAL_BITS == 32
IB_INLINE ib_fft_complex split(interleaved x) {
    return ib_fft_complex_of(_mm256_shuffle_ps(x.low, x.high, 0x88), _mm256_shuffle_ps(x.low, x.high, 0xdd));
}

IB_INLINE interleaved interleave(ib_fft_complex z) {
    return (interleaved){_mm256_unpacklo_ps(z.re, z.im), _mm256_unpackhi_ps(z.re, z.im)};
}

IB_INLINE __m256 four_times(const element *x) {
    double both;
    memcpy(&both, x, sizeof both);
    return (__m256)_mm256_set1_pd(both);
}

IB_INLINE ib_fft_real gather_half(const element *x, const int64_t *at) {
    return _mm256_blend_ps(_mm256_blend_ps(four_times(x + at[0]), four_times(x + at[1]), 0x0c),
                           _mm256_blend_ps(four_times(x + at[2]), four_times(x + at[3]), 0xc0), 0xf0);
}

IB_INLINE void scatter_half(element *x, const int64_t *at, ib_fft_real half) {
    const __m128 low = _mm256_castps256_ps128(half), high = _mm256_extractf128_ps(half, 1);
    _mm_storel_pi((__m64 *)(x + at[0]), low), _mm_storeh_pi((__m64 *)(x + at[1]), low);
    _mm_storel_pi((__m64 *)(x + at[2]), high), _mm_storeh_pi((__m64 *)(x + at[3]), high);
}
#elif defined(__AVX2__)
IB_INLINE ib_fft_complex split(interleaved x) {
    return ib_fft_complex_of(_mm256_unpacklo_pd(x.low, x.high), _mm256_unpackhi_pd(x.low, x.high));
}

IB_INLINE interleaved interleave(ib_fft_complex z) {
    return (interleaved){_mm256_unpacklo_pd(z.re, z.im), _mm256_unpackhi_pd(z.re, z.im)};
}

IB_INLINE ib_fft_real gather_half(const element *x, const int64_t *at) {
    return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(&x[at[0]].re)),
                                _mm_loadu_pd(&x[at[1]].re), 1);
}

IB_INLINE void scatter_half(element *x, const int64_t *at, ib_fft_real half) {
    _mm_storeu_pd(&x[at[0]].re, _mm256_castpd256_pd128(half));
    _mm_storeu_pd(&x[at[1]].re, _mm256_extractf128_pd(half, 1));
}
#else
IB_INLINE ib_fft_complex split(interleaved x) {
    ib_fft_complex z = {x.low, x.high};
    for (int k = 0; k < LANES / 2; k++) {
        z.re[k] = x.low[2 * k], z.re[LANES / 2 + k] = x.high[2 * k];
        z.im[k] = x.low[2 * k + 1], z.im[LANES / 2 + k] = x.high[2 * k + 1];
    }
    return z;
}

IB_INLINE interleaved interleave(ib_fft_complex z) {
    interleaved x = {z.re, z.im};
    for (int k = 0; k < LANES / 2; k++) {
        x.low[2 * k] = z.re[k], x.high[2 * k] = z.re[LANES / 2 + k];
        x.low[2 * k + 1] = z.im[k], x.high[2 * k + 1] = z.im[LANES / 2 + k];
    }
    return x;
}

IB_INLINE ib_fft_real gather_half(const element *x, const int64_t *at) {
    ib_fft_real half = {0};
    for (int k = 0; k < LANES / 2; k++) half[2 * k] = x[at[k]].re, half[2 * k + 1] = x[at[k]].im;
    return half;
}

IB_INLINE void scatter_half(element *x, const int64_t *at, ib_fft_real half) {
    for (int k = 0; k < LANES / 2; k++) x[at[k]] = (element){half[2 * k], half[2 * k + 1]};
}
#endif

/* The lane that `split` puts at this place of a vector. */
IB_INLINE int lane_at(int place) {
    const int run = 8 / sizeof(real);
    return place / (2 * run) * run + place % run + place / run % 2 * (LANES / 2);
}

IB_INLINE ib_fft_complex read_real_lanes(const real *x, const lane_offsets *at) {
    ib_fft_real re = broadcast(0);
    EACH_LANE re[lane] = x[at->of[lane_at(lane)]];
    return ib_fft_complex_of(re, broadcast(0));
}

IB_INLINE void write_real_lanes(real *x, const lane_offsets *at, ib_fft_complex z) {
    EACH_LANE x[at->of[lane_at(lane)]] = z.re[lane];
}

IB_INLINE ib_fft_complex read_lanes(const element *x, const lane_offsets *at, lane_layout layout) {
    if (layout == SHARED) return shared_by_lanes(x + at->of[0]);
    if (layout == SCATTERED)
        return split((interleaved){gather_half(x, at->of), gather_half(x, at->of + LANES / 2)});
    const ib_fft_real *halves = (const ib_fft_real *)(x + at->of[0]);
    return split((interleaved){halves[0], halves[1]});
}

/* Lanes that share an offset must hold the same value. */
IB_INLINE void write_lanes(element *x, const lane_offsets *at, lane_layout layout, ib_fft_complex z) {
    const interleaved both = interleave(z);
    if (layout == ADJACENT) {
        ib_fft_real *halves = (ib_fft_real *)(x + at->of[0]);
        halves[0] = both.low, halves[1] = both.high;
    } else {
        scatter_half(x, at->of, both.low), scatter_half(x, at->of + LANES / 2, both.high);
    }
}
