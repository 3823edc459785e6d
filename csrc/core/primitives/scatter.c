#include "core/primitives/scatter.h"

#include "core/faults.h"
#include "core/interrupt.h"
#include "core/plan.h"
#include "core/verify.h"

static ib_status run(ib_expr *expr, const ib_scatter *how, ib_error *err) {
    if (ib_expr_is_empty(expr)) return IB_OK;
    if (!how->span) return ib_expr_run(expr, IB_MAP, NULL, 0, &how->target, 1, err);
    const ib_scatter_job job = {how->span};
    return ib_expr_run(expr, IB_SCATTER, &job, ib_last_axis(expr), &how->target, 1, err);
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
    ib_expr_emit_sink(expr, sink, how->target);
    IB_TRY(ib_expr_verify(expr, err));
    if (expr->faults) return IB_OK;
    /* Only the host stops halfway through its writes. */
    if (how->has_backup || how->target->device != &ib_host) return run(expr, how, err);
    ib_watch keeps_interrupts_out;
    ib_watch_begin(&keeps_interrupts_out);
    return ib_watch_end(&keeps_interrupts_out, run(expr, how, err));
}
