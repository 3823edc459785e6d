/* Runs an expression for each element and stores the result. */
#ifndef IB_CORE_PRIMITIVES_MAP_H
#define IB_CORE_PRIMITIVES_MAP_H

#include "core/expr.h"

/* Stores values[k], cast as needed, in outputs[k], as if every input were read first. The outputs are on
 * the inputs' device and have one shape, to which the expression must broadcast. No gather reads them.
 * An expression with running values is scanned along its last axis. That must not be empty, and outputs of
 * length 1 there get the last values. */
ib_status ib_expr_store(ib_expr *expr, int count, const int *values, const ib_array *const *outputs,
                        ib_error *err);

/* The same, for outputs that hold something worth keeping, or that gathers read. After a fault or Ctrl-C they
 * are as they were, or wholly written. A scan is not protected. */
ib_status ib_expr_assign(ib_expr *expr, int count, const int *values, const ib_array *const *outputs,
                         ib_error *err);

/* Stores the values in new arrays on the expression's device: in C order if `dense`, else laid out like the
 * inputs. After a failure too, the caller releases them. */
ib_status ib_expr_evaluate(ib_expr *expr, int count, const int *values, bool dense, ib_array *const *results,
                           ib_error *err);

/* A new dense copy. */
ib_status ib_array_copy(ib_array *copy, const ib_array *array, ib_error *err);

#endif
