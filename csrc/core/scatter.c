#include "core/scatter.h"

#include "core/plan.h"
#include "core/promote.h"

static ib_status run_sink(ib_expr *expr, ib_instruction sink, ib_primitive primitive, const ib_array *output,
                          int64_t room, ib_error *err) {
    for (int a = 0; a < expr->ndim; a++)
        if (expr->shape[a] == 0) return IB_OK;
    sink.type = output->type;
    sink.slot = (uint8_t)expr->input_count;
    ib_expr_emit(expr, sink);
    ib_plan plan;
    IB_TRY(ib_plan_build(&plan, primitive, primitive == IB_SCATTER ? ib_last_axis(expr) : 0, expr, &output, 1,
                         err));
    plan.room = room;
    return output->device->backend->run(output->device, &plan, &expr->faults, err);
}

ib_status ib_expr_scatter(ib_expr *expr, int value, const ib_scatter *how, ib_error *err) {
    if (how->target->readonly) return ib_fail(err, IB_EVALUE, "%s: the output is read-only", expr->name);
    ib_instruction sink = {.kind = IB_PUT, .arg_count = 1};
    if (how->op == IB_REPLACE) {
        value = ib_expr_cast(expr, value, how->target->type);
    } else {
        ib_expr_check_operand(expr, how->op, value);
        sink.kind = IB_UPDATE;
        sink.op = how->op;
    }
    sink.arg[0] = (uint8_t)value;
    IB_TRY(ib_expr_locate(expr, how->target, how->offsets, err));
    return run_sink(expr, sink, how->span ? IB_SCATTER : IB_MAP, how->target, how->span, err);
}

ib_status ib_expr_compact(ib_expr *expr, int value, int keep, int64_t count, ib_array *result,
                          ib_error *err) {
    IB_TRY(ib_array_create(result, expr->device, ib_expr_type(expr, value), 1, &count, NULL, err));
    if (count == 0) return IB_OK;
    ib_array start = *result;
    start.ndim = 0;
    const ib_instruction sink = {.kind = IB_KEEP, .arg_count = 2, .arg = {(uint8_t)value, (uint8_t)keep}};
    return run_sink(expr, sink, IB_COMPACT, &start, count, err);
}
