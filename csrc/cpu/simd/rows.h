/* Scans and reductions along each row of a dense rows × cols rectangle, so that contiguous lines need no
 * transposition. The entry of an op or type that has no loop is NULL. */
#ifndef IB_CPU_SIMD_ROWS_H
#define IB_CPU_SIMD_ROWS_H

#include "cpu/simd/extremes.h"

/* An inclusive scan of each row. A NaN result may have any bits. With `ends_only`, `out` gets only each
 * row's last result. */
typedef void ib_run_loop(void *out, const void *x, int64_t rows, int64_t cols, bool ends_only);

/* Reduces each row, in any order, into its element of `results`. */
typedef void ib_fold_loop(void *results, const void *x, int64_t rows, int64_t cols);

/* ufunc.at: combines n values, in order, with the elements at their byte offsets from `target`. */
typedef void ib_update_loop(char *target, ib_rectangle offsets, const void *x, int64_t n);

/* The product of each column of float32 or float64 values, in order and in double precision, as a mantissa
 * and an exponent. The columns are at most a tile of doubles. A NaN may have any bits. */
typedef void ib_product_loop(double *mantissas, int64_t *exponents, ib_rectangle x, int64_t rows,
                             int64_t cols, ib_dtype type);

typedef struct ib_row_loops {
    ib_run_loop *run[IB_OP_COUNT][IB_DTYPE_COUNT];
    ib_fold_loop *fold[IB_OP_COUNT][IB_DTYPE_COUNT];
    ib_update_loop *update[IB_OP_COUNT][IB_DTYPE_COUNT];
    ib_extreme_loops extremes[IB_DTYPE_COUNT]; /* for signed integers and complex numbers */
    ib_product_loop *multiply_columns;
} ib_row_loops;

#endif
