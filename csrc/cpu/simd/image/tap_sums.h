/* Template: rows of weighted sums in the float type of REAL_BITS bits, with the bits of ib_add_taps. */
#include "cpu/simd/simd.h"
#include "math/intrinsics.h"

#define FOR_REAL(name) IB_PASTE(name##_f, REAL_BITS)
typedef IB_PASTE(ib_f, REAL_BITS) real;

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#define LANES (VECTOR_BYTES * 8 / REAL_BITS)
#define SUMS_AT_ONCE 8 /* vectors: enough to hide the latency of an FMA */

/* Any element's address will do for a vector. */
typedef real reals __attribute__((vector_size(VECTOR_BYTES), aligned(REAL_BITS / 8)));
typedef IB_PASTE(ib_i, REAL_BITS) mask __attribute__((vector_size(VECTOR_BYTES)));

#if defined(__AVX2__)
#include <immintrin.h>
#endif

IB_INLINE reals fused(reals a, reals b, reals c) {
#if defined(__AVX512F__) && REAL_BITS == 32
    return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX512F__)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__) && REAL_BITS == 32
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_pd(a, b, c);
#else
    for (int k = 0; k < LANES; k++) c[k] = FOR_REAL(ib_fma)(a[k], b[k], c[k]);
    return c;
#endif
}

IB_INLINE reals broadcast(real x) { return x - (reals){0}; }

IB_INLINE reals nan_where(mask is_nan, reals x) {
    return (reals)(((mask)x & ~is_nan) | ((mask)broadcast(FOR_REAL(ib_nan)()) & is_nan));
}

typedef struct {
    const real *pixels;
    real weight;
} tap;

/* Appends the taps whose weights are not 0, and returns the new count. */
IB_INLINE int list_taps(tap *taps, int count, const real *weights, int64_t n, const real *pixels,
                        int64_t step) {
    for (int64_t k = 0; k < n; k++)
        if (weights[k] != 0) taps[count++] = (tap){pixels + k * step, weights[k]};
    return count;
}

/* What becomes of a sum. */
typedef enum {
    KEEP,        /* it is an intermediate value */
    CONTINUE,    /* the same, and it starts from what `out` holds, which has room for whole vectors */
    FINISH,      /* it is a result */
    DIVIDE,      /* it is a result once it is divided by `total` */
    DIVIDE_EACH, /* the same with its own of `totals`, unless that is under `total` */
} sum_use;

typedef struct {
    const tap *taps;
    int count;
    real total;
    const real *totals;
} tap_sum;

/* Sums `vectors` vectors from x on. If there is only one, it may be cut short at n. */
IB_INLINE void sum_vectors(real *out, tap_sum sum, int64_t shift, int64_t x, int64_t n, int vectors,
                           sum_use use) {
    reals sums[SUMS_AT_ONCE];
#pragma GCC unroll 8
    for (int v = 0; v < vectors; v++) sums[v] = use == CONTINUE ? ((const reals *)(out + x))[v] : (reals){0};
    for (int k = 0; k < sum.count; k++) {
        const reals weight = broadcast(sum.taps[k].weight),
                    *pixels = (const reals *)(sum.taps[k].pixels + shift + x);
#pragma GCC unroll 8
        for (int v = 0; v < vectors; v++) sums[v] = fused(weight, pixels[v], sums[v]);
    }
#pragma GCC unroll 8
    for (int v = 0; v < vectors; v++) {
        reals result = sums[v];
        if (use == DIVIDE) result /= sum.total;
        if (use == DIVIDE_EACH) {
            const reals totals = ((const reals *)(sum.totals + x))[v];
            result = nan_where((mask)(totals < sum.total), result / totals);
        }
        if (use >= FINISH) result = nan_where((mask)(result != result), result);
        if (vectors > 1 || use < FINISH || x + LANES <= n)
            ((reals *)(out + x))[v] = result;
        else
            for (int k = 0; k < n - x; k++) out[x + k] = result[k];
    }
}

/* out[x] is the sum of the taps' weight × pixels[shift + x], for x below n. It reads whole vectors, and
 * writes whole vectors of intermediate values. */
IB_INLINE void sum_row(real *out, tap_sum sum, int64_t shift, int64_t n, sum_use use) {
    int64_t x = 0;
    for (; x + SUMS_AT_ONCE * LANES <= n; x += SUMS_AT_ONCE * LANES)
        sum_vectors(out, sum, shift, x, n, SUMS_AT_ONCE, use);
    for (; x + 2 * LANES <= n; x += 2 * LANES) sum_vectors(out, sum, shift, x, n, 2, use);
    for (; x < n; x += LANES) sum_vectors(out, sum, shift, x, n, 1, use);
}
