/* Turns an expression and its outputs into a plan, and hands that to a back end. */
#ifndef IB_CORE_PLAN_H
#define IB_CORE_PLAN_H

#include "core/expr.h"

/* Bit a stands for axis a. */
typedef uint64_t ib_axis_set;

/* The expression ends in its sinks and is not empty. The outputs, whose slots follow the inputs',
 * broadcast to its shape. `lines` holds the axes of the primitive's lines, if it has any. */
ib_status ib_plan_build(ib_plan *plan, ib_primitive primitive, const void *job, ib_axis_set lines,
                        const ib_expr *expr, const ib_array *const *outputs, int output_count, ib_error *err);

/* Builds the plan, and runs it on the first output's device. Faults go to the expression. */
ib_status ib_expr_run(ib_expr *expr, ib_primitive primitive, const void *job, ib_axis_set lines,
                      const ib_array *const *outputs, int output_count, ib_error *err);

/* Runs a primitive that has no program. */
ib_status ib_run_job(ib_device *device, ib_primitive primitive, const void *job, ib_error *err);

/* Ends the expression with a sink that writes to this one output. */
static inline void ib_expr_emit_sink(ib_expr *expr, ib_instruction sink, const ib_array *output) {
    sink.type = output->type;
    sink.slot = (uint8_t)expr->input_count;
    ib_expr_emit(expr, sink);
}

/* The sum of an element's coordinates, each times its stride in `indices`: an array with no memory, whose
 * data is NULL. The expression has no other index, and its shape is already that of `indices`. */
static inline int ib_expr_index_by(ib_expr *expr, const ib_array *indices) {
    const int index = ib_expr_index(expr);
    expr->inputs[expr->program.code[index].slot] = indices;
    return index;
}

static inline ib_axis_set ib_last_axis(const ib_expr *expr) {
    return (ib_axis_set)1 << ib_max(expr->ndim - 1, 0);
}

/* The stride of `array` along axis `a` of an `ndim`-axis shape to which it is broadcast. */
static inline int64_t ib_broadcast_stride(const ib_array *array, int ndim, int a) {
    const int own = a - (ndim - array->ndim);
    return own < 0 || array->shape[own] == 1 ? 0 : array->strides[own];
}

#endif
