/* Turns an expression and its outputs into a plan. */
#ifndef IB_CORE_PLAN_H
#define IB_CORE_PLAN_H

#include "core/expr.h"

/* Bit a stands for axis a. */
typedef uint64_t ib_axis_set;

/* The expression ends in its sinks and is not empty. The outputs, whose slots follow the inputs',
 * broadcast to its shape. `reduced` is NULL for a map. */
ib_status ib_plan_build(ib_plan *plan, const ib_expr *expr, const ib_array *const *outputs, int output_count,
                        const ib_axis_set *reduced, ib_error *err);

/* The stride of `array` along axis `a` of an `ndim`-axis shape to which it is broadcast. */
static inline int64_t ib_broadcast_stride(const ib_array *array, int ndim, int a) {
    const int own = a - (ndim - array->ndim);
    return own < 0 || array->shape[own] == 1 ? 0 : array->strides[own];
}

#endif
