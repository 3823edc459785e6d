/* The inner loops of exact sums. primitives/sum_terms.c says which is used when. */
#ifndef IB_CPU_SIMD_SUMS_H
#define IB_CPU_SIMD_SUMS_H

#include "cpu/simd/simd.h"
#include "math/exact/moments.h"

/* An array of double-doubles. Sum s of a result has the arrays 2s and 2s + 1, for its values and for the
 * rounding errors of its products. */
typedef struct {
    double *hi, *lo;
} ib_dd_columns;

typedef enum {
    IB_F32_VALUES,
    IB_F64_VALUES,
    IB_F32_PRODUCTS,
    IB_F64_PRODUCTS,
    IB_SUMMAND_KINDS
} ib_summand_kind;

/* What is to be added: a[i], or the unrounded a[i] * b[i]. As a loop reads each of the two, it prefetches the
 * memory that lies so many bytes ahead. */
typedef struct {
    ib_summand_kind kind;
    const void *a, *b;
    int64_t a_ahead, b_ahead;
} ib_summands;

static inline bool ib_are_f32(ib_summand_kind kind) {
    return kind == IB_F32_VALUES || kind == IB_F32_PRODUCTS;
}

/* The summands from the nth on. */
static inline ib_summands ib_summands_from(ib_summands x, int64_t n) {
    const int64_t bytes = n * (ib_are_f32(x.kind) ? 4 : 8);
    return (ib_summands){x.kind, (const char *)x.a + bytes, (const char *)x.b + bytes, x.a_ahead, x.b_ahead};
}

/* Each finite summand is below 2^top in magnitude, and a multiple of 2^bottom. If all are zero, `bottom` is
 * above any `top`. For float64 products the bounds are those of the rounded products, and `bottom` is below
 * that of any double if a rounding error may underflow. */
typedef struct {
    int top, bottom;
    bool all_finite;
} ib_exponents;

/* A double holds the sum of n multiples of 2^k exactly, if each is at most 2^(k + ib_spare_bits(n)). */
static inline int ib_spare_bits(int64_t n) { return 53 - ib_bits_for(ib_max(n, 4)); }

#define IB_COLUMN_PADDING 32

typedef ib_exponents ib_split_loop(const ib_dd_columns *sums, const ib_summands *x, int64_t rows,
                                   int64_t cols, int top);

typedef struct ib_sum_loops {
    /* The loops along lines take `rows` rows of `cols` summands, and give a sum for each row. They also
     * find the summands' exponents, from which the caller learns whether those sums are exact. */

    /* Adds float32 values in doubles. It does not set `all_finite`, since the sums tell. */
    ib_exponents (*sum_rows_plainly)(double *sums, const ib_summands *x, int64_t rows, int64_t cols);
    /* Splits each summand at 2^(top - ib_spare_bits(cols)), and adds the upper parts into sums[0].hi and
     * the lower ones into sums[0].lo. The first sum is exact if the summands are finite and below 2^top. The
     * errors of float64 products are split 53 bits lower, into sums[1]. */
    ib_split_loop *split_rows[IB_SUMMAND_KINDS];
    /* As those two, but one sum of the n values at `a` and the n at `b`. n is a multiple of 64. */
    ib_exponents (*sum_two_runs_plainly)(double *sum, const float *a, const float *b, int64_t n);
    ib_exponents (*split_two_runs)(ib_dd_columns sum, const double *a, const double *b, int64_t n, int top);
    /* Splits each x at 2^place, returns the sum of the upper parts, and writes the lower ones to `rests`,
     * which may be x. Each x must be below 2^(place + ib_spare_bits(n)). */
    double (*extract)(double *rests, const double *x, int64_t n, int place);
    double (*sum_non_finite)(const double *x, int64_t n);

    /* As the first two, but down the columns of a block whose rows lie `a_ahead` and `b_ahead` bytes apart.
     * The place to split at is that of 4 * rows summands. They may write IB_COLUMN_PADDING more sums. */
    ib_exponents (*sum_columns_plainly)(double *sums, const ib_summands *x, int64_t rows, int64_t cols);
    ib_split_loop *split_columns[IB_SUMMAND_KINDS];

    /* The loops across lines add the kth summand to the kth sum. */

    /* Of float32 values. It does not set `all_finite`. */
    ib_exponents (*find_exponents)(const float *x, int64_t n);
    void (*add_each_plainly)(double *sums, const ib_summands *x, int64_t n);
    /* What a double-double cannot hold is added to its entry of `leftovers`: as it is, or with `as_bound` its
     * magnitude. Returns whether there was any. Float64 products have no such loop. */
    bool (*add_each[IB_SUMMAND_KINDS])(ib_dd_columns sums, double *leftovers, const ib_summands *x, int64_t n,
                                       bool as_bound);

    void (*multiply_exactly)(double *products, const float *a, const float *b, int64_t n);
    /* ib_split_product of each pair. Returns whether any is extreme. */
    bool (*split_products)(double *rounded, double *errors, const double *a, const double *b, int64_t n);
    /* ib_formula_quickly for each result, with its doubt in `unsure`. Returns whether any is not 0. */
    bool (*finish)(double *out, double *unsure, const ib_dd_columns *dds, const double *counts, int64_t n,
                   ib_formula formula);
    /* The sum, modulo 2^64, of a tile of bools or of integers. */
    uint64_t (*total[IB_DTYPE_COUNT])(const void *x, int64_t n);
    const struct ib_estimate_loops *estimates;
} ib_sum_loops;

#endif
