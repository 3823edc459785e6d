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
#define SUMS_AT_ONCE 8  /* vectors: enough to hide the latency of an FMA */
#define PAIRS_AT_ONCE 6 /* as many as 16 registers hold */
#define EACH_VECTOR _Pragma("GCC unroll 8") for (int v = 0; v < vectors; v++)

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

/* Keeps the compiler from loading x once for each use. */
IB_INLINE reals in_register(reals x) {
#if defined(__AVX2__)
    __asm__("" : "+v"(x));
#endif
    return x;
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

/* Uses the sums of the pixels from x on. Unless the vector `is_whole`, it may be cut short at n. */
IB_INLINE void put_sums(real *out, reals sums, tap_sum sum, int64_t x, int64_t n, bool is_whole,
                        sum_use use) {
    if (use == DIVIDE) sums /= sum.total;
    if (use == DIVIDE_EACH) {
        const reals totals = *(const reals *)(sum.totals + x);
        sums = nan_where((mask)(totals < sum.total), sums / totals);
    }
    if (use >= FINISH) sums = nan_where((mask)(sums != sums), sums);
    if (is_whole || use < FINISH || x + LANES <= n)
        *(reals *)(out + x) = sums;
    else
        for (int k = 0; k < n - x; k++) out[x + k] = sums[k];
}

IB_INLINE void add_taps(reals *sums, int vectors, const tap *taps, int count, int64_t shift) {
    for (int k = 0; k < count; k++) {
        const reals weight = broadcast(taps[k].weight), *pixels = (const reals *)(taps[k].pixels + shift);
        EACH_VECTOR sums[v] = fused(weight, pixels[v], sums[v]);
    }
}

IB_INLINE void sum_vectors(real *out, tap_sum sum, int64_t shift, int64_t x, int64_t n, int vectors,
                           sum_use use) {
    reals sums[SUMS_AT_ONCE];
    EACH_VECTOR sums[v] = use == CONTINUE ? ((const reals *)(out + x))[v] : (reals){0};
    add_taps(sums, vectors, sum.taps, sum.count, shift + x);
    EACH_VECTOR put_sums(out, sums[v], sum, x + v * LANES, n, vectors > 1, use);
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

/* A window's rows of `cols` taps each, none of them left out, which lie `pitch` pixels apart. */
typedef struct {
    int cols;
    int64_t pitch, out_pitch;
} tap_rows;

IB_INLINE void sum_vector_pairs(real *out, tap_sum sum, tap_rows rows, int64_t shift, int64_t x, int64_t n,
                                int vectors, sum_use use) {
    reals upper[PAIRS_AT_ONCE], lower[PAIRS_AT_ONCE];
    EACH_VECTOR upper[v] = lower[v] = (reals){0};
    add_taps(upper, vectors, sum.taps, rows.cols, shift + x);
    for (const tap *t = sum.taps + rows.cols; t < sum.taps + sum.count; t++) {
        const reals own = broadcast(t->weight), above = broadcast(t[-rows.cols].weight);
        const reals *pixels = (const reals *)(t->pixels + shift + x);
        EACH_VECTOR {
            const reals loaded = in_register(pixels[v]);
            upper[v] = fused(own, loaded, upper[v]);
            lower[v] = fused(above, loaded, lower[v]);
        }
    }
    add_taps(lower, vectors, sum.taps + sum.count - rows.cols, rows.cols, shift + rows.pitch + x);
    EACH_VECTOR put_sums(out, upper[v], sum, x + v * LANES, n, vectors > 1, use);
    EACH_VECTOR put_sums(out + rows.out_pitch, lower[v], sum, x + v * LANES, n, vectors > 1, use);
}

/* sum_row for a row and the one below, to KEEP or to FINISH. Most pixels serve both, which halves the loads.
 */
IB_INLINE void sum_two_rows(real *out, tap_sum sum, tap_rows rows, int64_t shift, int64_t n, sum_use use) {
    int64_t x = 0;
    for (; x + PAIRS_AT_ONCE * LANES <= n; x += PAIRS_AT_ONCE * LANES)
        sum_vector_pairs(out, sum, rows, shift, x, n, PAIRS_AT_ONCE, use);
    for (; x + 2 * LANES <= n; x += 2 * LANES) sum_vector_pairs(out, sum, rows, shift, x, n, 2, use);
    for (; x < n; x += LANES) sum_vector_pairs(out, sum, rows, shift, x, n, 1, use);
}
