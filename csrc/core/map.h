/* Runs an expression for each element and stores the result. */
#ifndef IB_CORE_MAP_H
#define IB_CORE_MAP_H

#include "core/expr.h"

/* Stores values[k], cast as needed, in outputs[k], as if every input were read first. The outputs are on
 * the inputs' device and have one shape, to which the expression must broadcast. */
ib_status ib_expr_store(ib_expr *expr, int count, const int *values, const ib_array *const *outputs,
                        ib_error *err);

/* Stores `value` in a new array on the expression's device: in C order if `dense`, else laid out like the
 * inputs. */
ib_status ib_expr_evaluate(ib_expr *expr, int value, bool dense, ib_array *result, ib_error *err);

/* A new dense copy. */
ib_status ib_array_copy(ib_array *copy, const ib_array *array, ib_error *err);

#endif
