/* Sorts, searches and histograms of a program's value, which is real.
 * The value is first written out in C order, unless it already lies so in an array. */
#ifndef IB_CORE_PRIMITIVES_SORTING_H
#define IB_CORE_PRIMITIVES_SORTING_H

#include "core/expr.h"

/* Stably sorts along the last axis, with NaN last. Gives the elements, or the int64 places they came from.
 * `pivots` may be NULL. If not, elements are only told apart as below their line's, equal to it or above it.
 */
ib_status ib_expr_sort(ib_expr *expr, int value, bool descending, bool gives_order, const ib_array *pivots,
                       ib_array *result, ib_error *err);

/* Where each element would go in `sorted`, which is dense, on the same device and of the same type. */
ib_status ib_expr_search(ib_expr *expr, int value, const ib_array *sorted, bool after_ties, ib_array *result,
                         ib_error *err);

/* Its arrays are dense and on the expression's device. */
typedef struct {
    int64_t bins;
    const ib_array *edges;   /* bins + 1 of the value's type; if NULL, the value is the bin's number */
    const ib_array *weights; /* int64 or float64, one for each element; if NULL, ones */
    uint16_t lowest_exponent, highest_exponent; /* biased; they bound the finite, non-zero float weights */
    bool narrow;                                /* the sums will be cast to a narrower float */
} ib_histogram;

/* The total weight in each bin. A float64 one is exact, rounded once. Elements in no bin are left out. */
ib_status ib_expr_histogram(ib_expr *expr, int value, const ib_histogram *how, ib_array *result,
                            ib_error *err);

#endif
