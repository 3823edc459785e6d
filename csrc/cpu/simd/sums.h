/* The inner loops of exact sums. */
#ifndef IB_CPU_SIMD_SUMS_H
#define IB_CPU_SIMD_SUMS_H

#include "cpu/simd/simd.h"
#include "math/exact/moments.h"

/* A double-double for each line. Sum s has the double-doubles 2s and 2s + 1, for values and for their
 * products' errors. */
typedef struct {
    double *hi, *lo;
} ib_dd_columns;

/* What each of some slots has been given: at most `count` float32 values, whose finite magnitudes have these
 * bounds, as ib_double_holds_f32_sum takes them. */
typedef struct {
    int64_t count;
    uint32_t largest, smallest;
} ib_addends;

typedef struct ib_sum_loops {
    /* Adds the kth `each` values to sum[k] for each k below n, and counts them into `seen`, if that then
     * proves that nothing rounds. Returns whether it did. */
    bool (*add_plainly)(double *sum, ib_addends *seen, const float *x, int64_t n, int64_t each);
    /* Gives the sum of the kth `each` values as double-double k, if two doubles are sure to hold every one.
     * Returns whether it did. */
    bool (*sum_rows)(ib_dd_columns sums, const double *x, int64_t n, int64_t each);
    /* The same for the products of a and b. Those of doubles give a second double-double, for their errors.
     */
    bool (*sum_narrow_products)(ib_dd_columns sums, const float *a, const float *b, int64_t n, int64_t each);
    bool (*sum_products)(ib_dd_columns sums, ib_dd_columns errors, const double *a, const double *b,
                         int64_t n, int64_t each);
    void (*multiply_exactly)(double *products, const float *a, const float *b, int64_t n);
    /* Adds a tile to one sum. `scratch` has room for n doubles. [0] takes float32, and [1] float64. */
    void (*add_tile[2])(ib_double_double *dd, ib_superaccumulator *superaccumulator, const void *x, int64_t n,
                        double *scratch);
    /* Adds x[k] to double-double k. Returns whether any remainder must be spilled. */
    bool (*add_each[2])(double *hi, double *lo, double *remainder, const void *x, int64_t n);
    /* ib_split_product of each pair. Returns whether any is extreme. */
    bool (*split_products)(double *rounded, double *errors, const double *a, const double *b, int64_t n);
    /* The formula of each line's double-doubles. Where it takes ib_formula_exactly, unsure[k] is not 0.
     * Returns whether there is such a line. */
    bool (*finish)(double *out, double *unsure, const ib_dd_columns *dds, const double *counts, int64_t n,
                   ib_formula formula);
    /* The sum, modulo 2^64, of a tile of bools or of integers. */
    uint64_t (*total[IB_DTYPE_COUNT])(const void *x, int64_t n);
} ib_sum_loops;

#endif
