/* The first place of the extreme of each line: argmax and its relatives, as one fold of (key, index).
 *
 * The program ends by yielding an element, and its index within its line. A real element is given as a signed
 * integer with its bits. The index rises along every axis of the line. The job is an ib_extreme_rule, which
 * is also the program's scalars. A line of nothing but ignored NaNs raises IB_FAULT_ALL_NAN. */
#ifndef IB_CORE_PRIMITIVES_LOCATE_H
#define IB_CORE_PRIMITIVES_LOCATE_H

#include "core/plan.h"
#include "math/order/extreme_key.h"

#define IB_ALL_AXES (-1)

/* A new int64 array of indices along `axis`, or into the flat array. `op` is minimum, maximum, fmin or fmax,
 * and the expression is empty. After a failure the result may be released. */
ib_status ib_expr_locate_extreme(ib_expr *expr, ib_op op, const ib_array *x, int axis, bool keepdims,
                                 ib_array *result, ib_error *err);

#endif
