/* The inner loops of primitives/estimated_sums.c: sums that round, each with a bound on its error. */
#ifndef IB_CPU_SIMD_ESTIMATES_H
#define IB_CPU_SIMD_ESTIMATES_H

#include "cpu/simd/simd.h"
#include "math/exact/accumulator.h"

/* An estimate for each line. The loops may use the entries up to the next multiple of 32 lines.
 *
 * `drift` is Wilkinson's running error bound: the sum of the magnitudes of the partial sums whose rounding
 * errors were lost. With u = 2^-53, each loses at most u of itself. A double-double's low part also takes a
 * rounded addend, which is at most its old and its new magnitude, so 3u in all; and adding up 8 lanes of
 * plain sums loses 3u more of theirs, so 4u. The drift's own roundings, fewer than 2^50, shrink it by less
 * than an eighth. So a finite hi + lo is within 5u drift of the sum, but for underflow in float64 products.
 * Overflow leaves hi or the drift not finite. */
typedef struct {
    double *hi, *lo, *drift;
} ib_estimates;

/* 16u. That leaves enough to cover the roundings of the margin's use. */
#define IB_MARGIN_PER_DRIFT 0x1p-49

/* Strides are in bytes. Each float64 is multiplied by `scale` as it is read. */
typedef struct {
    const char *data;
    int64_t line_stride, step;
    double scale;
    double signs[2]; /* of the second of two complex factors: see ib_pairing */
} ib_factor;

/* The terms: a, or a * b. With IB_BY_VECTOR, b is the same for every line. */
typedef enum { IB_ALONE, IB_BY_VECTOR, IB_PAIRED, IB_TERM_FORMS } ib_term_form;

/* A complex line is taken as a real one of twice the length. Part i of a meets part i of b, or if they are
 * crossed part i ^ 1, and the product gets the sign b.signs[i & 1]. */
typedef enum { IB_REAL, IB_STRAIGHT, IB_CROSSED } ib_pairing;

typedef enum {
    IB_DENSE_LINES, /* each factor's step is one element */
    IB_DENSE_ROWS,  /* each factor's line stride is one element, but for a vector's */
    IB_ANY_STRIDES,
    IB_TERM_LAYOUTS
} ib_term_layout;

/* Adds n terms to each line's estimate. */
typedef void ib_estimate_loop(const ib_estimates *sums, const ib_factor *a, const ib_factor *b, int64_t lines,
                              int64_t n);

typedef struct ib_estimate_loops {
    ib_estimate_loop *add[2][IB_TERM_LAYOUTS][IB_TERM_FORMS]; /* for float32, then float64 */
    ib_estimate_loop *add_complex[2][2][IB_TERM_FORMS]; /* dense lines: straight, then crossed; not alone */
    /* These write each sum, rounded, or a NaN if its margin leaves that in doubt, and return whether there is
     * any NaN. The first divides by `divisor`, and the second widens each margin by `slack`. */
    bool (*round_f32)(float *out, const ib_estimates *sums, int64_t lines, double divisor);
    bool (*round_f64)(double *out, const ib_estimates *sums, int64_t lines, double slack);
} ib_estimate_loops;

/* Adds another estimate to a line's. */
IB_INLINE void ib_estimates_join(ib_estimates sums, int64_t line, double hi, double lo, double drift) {
    const double sum = sums.hi[line] + hi;
    sums.lo[line] += ib_two_sum_error(sums.hi[line], hi, sum) + lo;
    sums.hi[line] = sum;
    sums.drift[line] += drift + ib_magnitude_f64(sums.lo[line]);
}

#endif
