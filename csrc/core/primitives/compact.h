/* Stream compaction: the elements that a mask selects, side by side and in C order.
 *
 * The program starts by loading the mask, and ends by yielding a value and the bool that says whether to keep
 * it. A back end cuts the plan into stretches, and runs it once to count what each stretch keeps. The core
 * then creates the outputs, and the same plan runs again to write each. */
#ifndef IB_CORE_PRIMITIVES_COMPACT_H
#define IB_CORE_PRIMITIVES_COMPACT_H

#include "core/plan.h"

#define IB_MAX_STRETCHES 2048

/* The back end fills this in when it counts. */
typedef struct {
    int64_t count, length; /* of the stretches; the length is in a unit of the back end's choosing */
    int64_t *kept;         /* by each, in the device's memory */
} ib_stretches;

/* Another thread may change the mask after it has been counted. A stretch still writes as many elements as it
 * counted: it drops any more, and fills up with zeros. */
typedef struct {
    bool writes;
    ib_stretches *stretches;
} ib_compact_job;

/* In both functions the expression is empty, and after a failure the results may be released. */

/* A new array of the elements of `x` where the mask, which has its shape, is not zero. */
ib_status ib_expr_compact(ib_expr *expr, const ib_array *x, const ib_array *mask, ib_array *result,
                          ib_error *err);

/* `count` new int64 arrays. For each element of the mask that is not zero, result k has the sum of its
 * coordinates, each times its own of the next mask->ndim strides. */
ib_status ib_expr_where_true(ib_expr *expr, const ib_array *mask, int count, const int64_t *strides,
                             ib_array *const *results, ib_error *err);

#endif
