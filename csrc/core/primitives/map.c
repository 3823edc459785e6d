#include "core/primitives/map.h"

#include "core/gather.h"
#include "core/interrupt.h"
#include "core/plan.h"
#include "core/primitives/small_copies.h"
#include "core/verify.h"

#define UNDO_BYTES 4096

/* Takes on the output's shape. As in NumPy's assignment, extra leading axes of length 1 are let through. */
static ib_status adopt_shape(ib_expr *expr, const ib_array *output, ib_error *err) {
    const int ends_only = output->ndim > 0 && output->ndim == expr->ndim &&
                          output->shape[output->ndim - 1] == 1 && ib_program_has(&expr->program, IB_RUNNING);
    for (int k = 1 + ends_only; k <= expr->ndim; k++) {
        const int64_t extent = expr->shape[expr->ndim - k];
        if (extent != 1 && (k > output->ndim || extent != output->shape[output->ndim - k]))
            return ib_fail(err, IB_EVALUE, "%s: could not broadcast shape %s into the output's shape %s",
                           expr->name, ib_format_shape(expr->ndim, expr->shape).text,
                           ib_format_shape(output->ndim, output->shape).text);
    }
    expr->ndim = output->ndim;
    for (int a = 0; a < output->ndim - ends_only; a++) expr->shape[a] = output->shape[a];
    return IB_OK;
}

static bool same_elements(const ib_array *input, const ib_array *output) {
    if (input->data != output->data || ib_size_of(input->type) != ib_size_of(output->type)) return false;
    for (int a = 0; a < output->ndim; a++)
        if (ib_broadcast_stride(input, output->ndim, a) != ib_broadcast_stride(output, output->ndim, a))
            return false;
    return true;
}

static bool is_overwritten(const ib_array *input, int count, const ib_array *const *outputs) {
    for (int k = 0; k < count; k++)
        if (ib_arrays_may_overlap(input, outputs[k]) && (count > 1 || !same_elements(input, outputs[k])))
            return true;
    return false;
}

/* Runs the finished program, first replacing by copies those inputs from `first` on that it would spoil. */
static ib_status run_stores(ib_expr *expr, int first, int count, const ib_array *const *outputs,
                            ib_error *err) {
    for (int k = first; k < expr->input_count; k++) {
        const ib_array *input = expr->inputs[k];
        if (!input || !is_overwritten(input, count, outputs)) continue;
        ib_array copy;
        IB_TRY(ib_array_copy(&copy, input, err));
        expr->inputs[k] = &copy;
        const ib_status status = run_stores(expr, k + 1, count, outputs, err);
        expr->inputs[k] = input;
        ib_array_release(&copy);
        return status;
    }
    const bool scans = ib_program_has(&expr->program, IB_RUNNING);
    return ib_expr_run(expr, scans ? IB_SCAN : IB_MAP, NULL, scans ? ib_last_axis(expr) : 0, outputs, count,
                       err);
}

static ib_status emit_stores(ib_expr *expr, int count, const int *values, const ib_array *const *outputs,
                             ib_error *err) {
    int stored[IB_MAX_OPERANDS];
    for (int k = 0; k < count; k++) {
        if (outputs[k]->readonly) return ib_fail(err, IB_EVALUE, "%s: the output is read-only", expr->name);
        stored[k] = ib_expr_cast(expr, values[k], outputs[k]->type);
        IB_TRY(adopt_shape(expr, outputs[k], err));
    }
    for (int k = 0; k < count; k++)
        ib_expr_emit(expr, (ib_instruction){.kind = IB_STORE,
                                            .type = outputs[k]->type,
                                            .slot = (uint8_t)(expr->input_count + k),
                                            .arg_count = 1,
                                            .arg = {(uint8_t)stored[k]}});
    return IB_OK;
}

ib_status ib_expr_store(ib_expr *expr, int count, const int *values, const ib_array *const *outputs,
                        ib_error *err) {
    if (count == 1 && ib_store_small_copy(expr, outputs[0])) return IB_OK;
    IB_TRY(emit_stores(expr, count, values, outputs, err));
    return ib_array_size(outputs[0]) == 0 ? IB_OK : run_stores(expr, 0, count, outputs, err);
}

/* A small array of the host is sooner saved than checked in a pass of its own. The checks of floats need
 * their operands afterwards, and so cannot share a pass with the store. */
static bool is_cheap_to_undo(const ib_expr *expr, const ib_array *output) {
    const unsigned checks = ib_program_checks(&expr->program);
    return checks && !(checks & IB_FLOAT_FAULTS) && output->device == &ib_host && ib_array_is_dense(output) &&
           ib_array_size(output) * ib_size_of(output->type) <= UNDO_BYTES;
}

static ib_status store_or_undo(ib_expr *expr, const ib_array *output, ib_error *err) {
    char saved[UNDO_BYTES];
    const size_t bytes = (size_t)(ib_array_size(output) * ib_size_of(output->type));
    memcpy(saved, output->data, bytes);
    const ib_status status = run_stores(expr, 0, 1, &output, err);
    if (status != IB_OK || expr->faults) memcpy(output->data, saved, bytes);
    return status;
}

/* A table cannot give way to a copy as other inputs do, since the program has its strides. So the results go
 * to new arrays first, and from there to the outputs. */
static ib_status assign_through_copies(ib_expr *expr, int count, const int *values,
                                       const ib_array *const *outputs, ib_error *err) {
    ib_array copies[IB_MAX_OPERANDS];
    const ib_array *results[IB_MAX_OPERANDS];
    int loaded[IB_MAX_OPERANDS], made = 0;
    ib_expr second;
    ib_expr_init(&second, expr->name);
    ib_status status = IB_OK;
    for (; made < count && status == IB_OK; made++) {
        const ib_array *output = outputs[made];
        results[made] = &copies[made];
        status = ib_array_create(&copies[made], output->device, output->type, output->ndim, output->shape,
                                 NULL, err);
        if (status == IB_OK) status = ib_expr_load(&second, &loaded[made], &copies[made], err);
    }
    if (status == IB_OK) status = ib_expr_store(expr, count, values, results, err);
    if (status == IB_OK && !expr->faults) status = ib_expr_assign(&second, count, loaded, outputs, err);
    while (made > 0) ib_array_release(&copies[--made]);
    return status;
}

ib_status ib_expr_assign(ib_expr *expr, int count, const int *values, const ib_array *const *outputs,
                         ib_error *err) {
    if (count == 1 && ib_store_small_copy(expr, outputs[0])) return IB_OK;
    for (int k = 0; k < count; k++)
        if (ib_expr_gathers_from(expr, outputs[k]))
            return assign_through_copies(expr, count, values, outputs, err);
    if (ib_program_has(&expr->program, IB_RUNNING)) return ib_expr_store(expr, count, values, outputs, err);
    IB_TRY(emit_stores(expr, count, values, outputs, err));
    if (ib_array_size(outputs[0]) == 0) return IB_OK;
    if (count == 1 && is_cheap_to_undo(expr, outputs[0])) return store_or_undo(expr, outputs[0], err);
    IB_TRY(ib_expr_verify(expr, err));
    if (expr->faults) return IB_OK;
    ib_watch keeps_interrupts_out;
    ib_watch_begin(&keeps_interrupts_out);
    return ib_watch_end(&keeps_interrupts_out, run_stores(expr, 0, count, outputs, err));
}

/* The axis order of the first full-sized input, or NULL if any such input is in C order. */
static const int *order_of_inputs(const ib_expr *expr, int *order) {
    const ib_array *model = NULL;
    for (int k = 0; k < expr->input_count && expr->ndim > 1; k++) {
        const ib_array *input = expr->inputs[k];
        if (!input) return NULL;
        if (ib_expr_is_table(expr, k) || input->ndim != expr->ndim ||
            memcmp(input->shape, expr->shape, (size_t)expr->ndim * sizeof(int64_t)))
            continue;
        if (ib_array_is_dense(input)) return NULL;
        if (!model && !ib_array_may_overlap_itself(input)) model = input;
    }
    if (!model) return NULL;
    ib_array_axis_order(model, order);
    return order;
}

ib_status ib_expr_evaluate(ib_expr *expr, int count, const int *values, bool dense, ib_array *const *results,
                           ib_error *err) {
    int axes[IB_MAX_AXES];
    const int *order = dense ? NULL : order_of_inputs(expr, axes);
    for (int k = 0; k < count; k++)
        IB_TRY(ib_array_create(results[k], expr->device, ib_expr_type(expr, values[k]), expr->ndim,
                               expr->shape, order, err));
    return ib_expr_store(expr, count, values, (const ib_array *const *)results, err);
}

ib_status ib_array_copy(ib_array *copy, const ib_array *array, ib_error *err) {
    ib_expr expr;
    ib_expr_init(&expr, "copy");
    int value;
    IB_TRY(ib_expr_load(&expr, &value, array, err));
    const ib_status status = ib_expr_evaluate(&expr, 1, &value, true, &copy, err);
    if (status != IB_OK) ib_array_release(copy);
    return status;
}
