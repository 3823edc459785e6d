/* Scans by an associative op, in the order of math/scan_order.h.
 *
 * The running value has one part, or two if it is a float product: a float64 or complex128 mantissa, and then
 * an exponent, which is an int64 unless a line is one block. Their IB_RUNNING instructions are neighbours.
 * The program ends in one store. A GPU also runs it with each element as a line of its own, so a check must
 * not fail for such a line. */
#ifndef IB_CORE_PRIMITIVES_BLOCK_SCAN_H
#define IB_CORE_PRIMITIVES_BLOCK_SCAN_H

#include "core/plan.h"
#include "math/scan_order.h"

#define IB_MAX_SCAN_PARTS 2

/* For the back ends. */
typedef struct {
    int first_part, parts; /* the IB_RUNNING instructions */
} ib_block_scan_job;

ib_block_scan_job ib_find_scan_parts(const ib_program *program);

/* Scans along `axis` into `output`, which has the expression's shape and overlaps no input. */
ib_status ib_expr_block_scan(ib_expr *expr, int value, int axis, const ib_array *output, ib_error *err);

/* A new array of the running sums of the real `x`, in NumPy's default dtype for them. The expression is
 * empty, and says whether integers are checked. After a failure the result may be released. */
ib_status ib_expr_cumsum(ib_expr *expr, const ib_array *x, int axis, ib_array *result, ib_error *err);

#endif
