#include "core/plan.h"

#define CACHE_LINE 64

typedef struct {
    const ib_expr *expr;
    const ib_array *arrays[IB_MAX_OPERANDS]; /* NULL stands for the index */
    bool keep_order;
} operands;

static int64_t stride_of(const operands *all, int operand, int a) {
    const ib_expr *expr = all->expr;
    if (ib_expr_is_table(expr, operand)) return 0;
    if (all->arrays[operand]) return ib_broadcast_stride(all->arrays[operand], expr->ndim, a);
    int64_t stride = 1;
    for (int later = a + 1; later < expr->ndim; later++) stride *= expr->shape[later];
    return stride;
}

/* Lists the chosen axes that are longer than 1, slowest first. Returns how many. */
static int order_axes(int *order, const operands *all, int lead, ib_axis_set chosen) {
    int count = 0;
    for (int a = 0; a < all->expr->ndim; a++) {
        if (!(chosen >> a & 1) || all->expr->shape[a] == 1) continue;
        int k = count++;
        for (; k > 0 && !all->keep_order; k--) {
            if (ib_abs(stride_of(all, lead, order[k - 1])) >= ib_abs(stride_of(all, lead, a))) break;
            order[k] = order[k - 1];
        }
        order[k] = a;
    }
    return count;
}

static void reverse_axis(ib_plan *plan, ib_axis *axis) {
    for (int k = 0; k < plan->operand_count; k++) {
        plan->address[k] += (uintptr_t)((axis->extent - 1) * axis->stride[k]);
        axis->stride[k] = -axis->stride[k];
    }
}

static bool continues(const ib_plan *plan, const ib_axis *outer, const ib_axis *inner) {
    for (int k = 0; k < plan->operand_count; k++)
        if (outer->stride[k] != inner->stride[k] * inner->extent) return false;
    return true;
}

/* Appends the chosen axes as a group of at least one. */
static void append_axes(ib_plan *plan, const operands *all, ib_axis_set chosen) {
    int order[IB_MAX_AXES];
    const int count = order_axes(order, all, plan->lead, chosen), first = plan->ndim;
    for (int i = 0; i < count; i++) {
        ib_axis *axis = &plan->axis[plan->ndim];
        axis->extent = all->expr->shape[order[i]];
        for (int k = 0; k < plan->operand_count; k++) axis->stride[k] = stride_of(all, k, order[i]);
        if (axis->stride[plan->lead] < 0 && !all->keep_order) reverse_axis(plan, axis);
        if (plan->ndim > first && continues(plan, axis - 1, axis)) {
            axis->extent *= axis[-1].extent;
            axis[-1] = *axis;
        } else {
            plan->ndim++;
        }
    }
    if (count == 0) plan->axis[plan->ndim++] = (ib_axis){.extent = 1};
}

static int largest_input(const ib_expr *expr) {
    int largest = 0;
    int64_t most = -1;
    for (int k = 0; k < expr->input_count; k++) {
        const int64_t size =
            expr->inputs[k] && !ib_expr_is_table(expr, k) ? ib_array_size(expr->inputs[k]) : 0;
        if (size > most) most = size, largest = k;
    }
    return largest;
}

/* Finds an axis along which some input is contiguous, if that input jumps a cache line or more on the last
 * one, and moves it next to the last. The back ends then work in patches of the two. */
static void find_transposed_input(ib_plan *plan) {
    const int last = plan->ndim - 1;
    for (int k = 0; k < plan->lead; k++) {
        for (int a = 0; a < last && ib_abs(plan->axis[last].stride[k]) >= CACHE_LINE; a++) {
            const int64_t stride = ib_abs(plan->axis[a].stride[k]);
            if (stride == 0 || stride >= CACHE_LINE) continue;
            const ib_axis found = plan->axis[a];
            memmove(plan->axis + a, plan->axis + a + 1, (size_t)(last - 1 - a) * sizeof found);
            plan->axis[last - 1] = found;
            plan->transposed_stride = stride;
            return;
        }
    }
}

ib_status ib_plan_build(ib_plan *plan, ib_primitive primitive, const void *job, ib_axis_set lines,
                        const ib_expr *expr, const ib_array *const *outputs, int output_count,
                        ib_error *err) {
    plan->operand_count = expr->input_count + output_count;
    IB_TRY(ib_expr_check_limits(expr, output_count, err));
    operands all;
    all.expr = expr;
    all.keep_order = ib_primitive_has(primitive, IB_IN_C_ORDER) || ib_program_has(&expr->program, IB_DRAW);
    for (int k = 0; k < plan->operand_count; k++) {
        all.arrays[k] = k < expr->input_count ? expr->inputs[k] : outputs[k - expr->input_count];
        plan->address[k] = all.arrays[k] ? (uintptr_t)all.arrays[k]->data : 0;
    }
    plan->program = &expr->program;
    plan->scalars = expr->scalars;
    plan->scalar_count = expr->scalar_count;
    plan->stream = expr->stream;
    plan->transposed_stride = 0;
    plan->primitive = primitive;
    plan->job = job;
    const bool output_leads = output_count > 0 && ib_primitive_has(primitive, IB_OUTPUT_LEADS);
    plan->lead = output_leads ? expr->input_count : largest_input(expr);
    plan->ndim = 0;
    append_axes(plan, &all, ~lines);
    plan->kept = plan->ndim;
    if (primitive == IB_MAP && plan->ndim > 1) find_transposed_input(plan);
    all.keep_order = ib_primitive_has(primitive, IB_LINES_IN_ORDER);
    if (ib_primitive_has(primitive, IB_HAS_LINES)) append_axes(plan, &all, lines);
    return IB_OK;
}

ib_status ib_expr_run(ib_expr *expr, ib_primitive primitive, const void *job, ib_axis_set lines,
                      const ib_array *const *outputs, int output_count, ib_error *err) {
    ib_plan plan;
    IB_TRY(ib_plan_build(&plan, primitive, job, lines, expr, outputs, output_count, err));
    ib_device *device = outputs[0]->device;
    return device->backend->run(device, &plan, &expr->faults, err);
}

ib_status ib_run_job(ib_device *device, ib_primitive primitive, const void *job, ib_error *err) {
    ib_plan plan;
    plan.primitive = primitive;
    plan.job = job;
    plan.program = NULL;
    unsigned no_faults = 0;
    return device->backend->run(device, &plan, &no_faults, err);
}
