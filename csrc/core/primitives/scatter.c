#include "core/primitives/scatter.h"

#include "core/faults.h"
#include "core/interrupt.h"
#include "core/plan.h"
#include "core/verify.h"

static void emit_sink(ib_expr *expr, ib_instruction sink, const ib_array *output) {
    sink.type = output->type;
    sink.slot = (uint8_t)expr->input_count;
    ib_expr_emit(expr, sink);
}

static ib_status run(ib_expr *expr, ib_primitive primitive, const ib_array *output, int64_t room,
                     ib_error *err) {
    if (ib_expr_is_empty(expr)) return IB_OK;
    ib_plan plan;
    IB_TRY(ib_plan_build(&plan, primitive, primitive == IB_SCATTER ? ib_last_axis(expr) : 0, expr, &output, 1,
                         err));
    plan.room = room;
    return output->device->backend->run(output->device, &plan, &expr->faults, err);
}

static unsigned update_faults(ib_op op, ib_dtype working, ib_dtype target) {
    const unsigned faults = ib_op_faults(op, working) & IB_INTEGER_FAULTS;
    return faults && working != target && target != IB_b8 ? faults | IB_FAULT_OVERFLOW : faults;
}

ib_status ib_expr_scatter(ib_expr *expr, int value, const ib_scatter *how, ib_error *err) {
    if (how->target->readonly) return ib_fail(err, IB_EVALUE, "%s: the output is read-only", expr->name);
    ib_instruction sink = {.kind = IB_PUT, .arg_count = 1};
    if (how->op == IB_REPLACE) {
        value = ib_expr_cast(expr, value, how->target->type);
    } else {
        sink.checks =
            (uint16_t)(expr->checks & update_faults(how->op, ib_expr_type(expr, value), how->target->type));
        sink.kind = IB_UPDATE;
        sink.op = how->op;
    }
    sink.arg[0] = (uint8_t)value;
    IB_TRY(ib_expr_locate(expr, how->target, how->offsets, err));
    emit_sink(expr, sink, how->target);
    IB_TRY(ib_expr_verify(expr, err));
    if (expr->faults) return IB_OK;
    const ib_primitive primitive = how->span ? IB_SCATTER : IB_MAP;
    /* Only the host stops halfway through its writes. */
    if (how->has_backup || how->target->device != &ib_host)
        return run(expr, primitive, how->target, how->span, err);
    ib_watch keeps_interrupts_out;
    ib_watch_begin(&keeps_interrupts_out);
    return ib_watch_end(&keeps_interrupts_out, run(expr, primitive, how->target, how->span, err));
}

ib_status ib_expr_compact(ib_expr *expr, int value, int keep, int64_t count, ib_array *result,
                          ib_error *err) {
    IB_TRY(ib_array_create(result, expr->device, ib_expr_type(expr, value), 1, &count, NULL, err));
    if (count == 0) return IB_OK;
    ib_array start = *result;
    start.ndim = 0;
    const ib_instruction sink = {.kind = IB_KEEP, .arg_count = 2, .arg = {(uint8_t)value, (uint8_t)keep}};
    emit_sink(expr, sink, &start);
    return run(expr, IB_COMPACT, &start, count, err);
}
