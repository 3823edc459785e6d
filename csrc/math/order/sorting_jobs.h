/* What a back end is given to sort, to search or to histogram. Arrays are dense, aligned and not empty, and
 * their elements are real numbers of `size` bytes. Outputs overlap nothing. */
#ifndef IB_MATH_ORDER_SORTING_JOBS_H
#define IB_MATH_ORDER_SORTING_JOBS_H

#include "math/order/sort_key.h"
#include "math/exact/binned_sum.h"

/* A stable sort of each line. */
typedef struct ib_sort_job {
    int32_t size;
    int32_t gives_order; /* the int64 place in its line that each element came from, and not the element */
    ib_key_rule rule;
    int64_t lines, length;
    const void *x;
    void *out;
    const void *pivots; /* NULL, or one for each line: then all below it tie, and so do all above it */
} ib_sort_job;

/* For each element, how many of the sorted ones come before it. */
typedef struct ib_search_job {
    int32_t size;
    int32_t after_ties;
    ib_key_rule rule;
    int64_t count, length;
    const void *x, *sorted;
    int64_t *out;
} ib_search_job;

/* For each of the bins [first_bin, first_bin + bins), the total weight of its elements.
 * The sorted elements are the bins' edges, and the last bin holds both of its own. If they are NULL, each
 * element is its bin's number, unsigned. */
typedef struct ib_histogram_job {
    ib_search_job search; /* after ties; its `out` takes the int64 or float64 totals */
    int64_t first_bin, bins;
    const void *weights; /* int64 if a bin has one word, and otherwise float64; NULL stands for ones */
    ib_binned_format format;
} ib_histogram_job;

#endif
