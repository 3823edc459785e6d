#include "core/primitives/statistics.h"

/* Longer lines are selected from, unless they lie side by side. Both ways give the same order statistics. */
#define ALWAYS_SORTED 512
#define SIDE_BY_SIDE 16

int ib_first_statistic(const ib_program *program) {
    int first = program->count;
    while (program->code[first - 1].kind == IB_STATISTIC) first--;
    return first;
}

unsigned ib_program_request(const ib_program *program) {
    const ib_instruction *last = ib_program_sink(program);
    unsigned request = (ib_value_type(program, last->arg[0]) == IB_i64 ? IB_OF_INTEGERS : 0) |
                       (last->arg_count > 1 && last->arg[1] != last->arg[0] ? IB_WEIGHTED : 0) |
                       (last->arg_count > 2 ? IB_SEARCHES : 0);
    for (const ib_instruction *sink = program->code + ib_first_statistic(program); sink <= last; sink++) {
        request |= 1u << sink->op;
        if ((sink->op == IB_KEPT_SUM || sink->op == IB_KEPT_MEAN) && sink->type != IB_f64)
            request |= IB_NARROW;
        if (sink->op == IB_KEPT_STD && sink->type == IB_f32) request |= IB_FLOAT32_STD;
    }
    return request;
}

static ib_primitive choose_primitive(const ib_plan *plan) {
    const int64_t length = ib_plan_size(plan, plan->kept, plan->ndim);
    if (ib_asks_to_clip(ib_program_request(plan->program)))
        return length <= IB_MAX_SORTED_LINE ? IB_LINES : IB_CLIP;
    const ib_axis *down = &plan->axis[plan->ndim - 1], *across = &plan->axis[plan->kept - 1];
    const bool side_by_side = across->extent >= SIDE_BY_SIDE &&
                              ib_abs(across->stride[plan->lead]) < ib_abs(down->stride[plan->lead]);
    return length <= (side_by_side ? IB_MAX_SORTED_LINE : ALWAYS_SORTED) ? IB_LINES : IB_SELECT;
}

static bool has_shape(const ib_expr *expr, const ib_array *array, ib_axis_set axes, int64_t ranks,
                      bool broadcasts) {
    bool fits = array->ndim == expr->ndim + 1 && array->shape[0] == ranks;
    for (int a = 0; fits && a < expr->ndim; a++)
        fits = array->shape[a + 1] == (axes >> a & 1 ? 1 : expr->shape[a]) ||
               (broadcasts && array->shape[a + 1] == 1);
    return fits;
}

static bool can_hold(ib_dtype type, ib_statistic statistic, ib_dtype of_values) {
    if (statistic == IB_AT_RANK || statistic == IB_AFTER_RANK) return type == of_values;
    return of_values != IB_i64 &&
           (statistic == IB_KEPT_COUNT ? type == IB_i32 : ib_kind_of(type) == IB_KIND_FLOAT);
}

static bool is_sound(const ib_expr *expr, int value, const ib_statistics *how) {
    const ib_dtype type = ib_expr_type(expr, value);
    const int64_t ranks = how->ranks && how->ranks->ndim ? how->ranks->shape[0] : 1;
    int64_t length = 1;
    for (int a = 0; a < expr->ndim; a++) length *= how->axes >> a & 1 ? expr->shape[a] : 1;
    bool sound = (type == IB_f32 || type == IB_f64 || type == IB_i64) && length > 0 &&
                 !ib_program_has(&expr->program, IB_DRAW) && !ib_program_has(&expr->program, IB_RUNNING);
    unsigned request = 0;
    for (ib_statistic k = 0; k < IB_STATISTIC_COUNT; k++) {
        if (!how->outputs[k]) continue;
        request |= 1u << k;
        sound &= has_shape(expr, how->outputs[k], how->axes, ranks, false) &&
                 can_hold(how->outputs[k]->type, k, type);
    }
    sound &= !(how->outputs[IB_KEPT_SUM] && how->outputs[IB_KEPT_MEAN]);
    sound &= how->weight >= 0 || !how->outputs[IB_KEPT_ERROR];
    sound &= how->weight != value && (how->step >= 0) == (how->rule.limits != NULL);
    if (how->step >= 0)
        sound &= ib_expr_type(expr, how->step) == type && request % (1 << IB_LOW_BOUND) == 0 &&
                 how->limit_bytes == length * (int64_t)sizeof(ib_search_limits);
    if (how->step >= 0 || how->weight >= 0 || how->outputs[IB_KEPT_SUM])
        sound &= length <= IB_MAX_SORTED_LINE;
    if (how->ranks)
        return sound && request == (1 << IB_AT_RANK | 1 << IB_AFTER_RANK) && how->ranks->type == IB_i64 &&
               has_shape(expr, how->ranks, how->axes, ranks, true);
    return sound && (request == 1 << IB_MEDIAN || (request && request % (1 << IB_LOW_BOUND) == 0));
}

ib_status ib_expr_statistics(ib_expr *expr, int value, const ib_statistics *how, ib_error *err) {
    IB_TRY(ib_check_shape(expr->ndim, expr->shape, IB_b8, err));
    if (!is_sound(expr, value, how))
        return ib_fail(err, IB_EVALUE, "%s: cannot take these statistics of these lines", expr->name);
    ib_line_rule rule = how->rule;
    const ib_array *operands[IB_STATISTIC_COUNT + 1];
    /* The arguments are the value, the weights and the steps. The value stands in for absent weights. */
    ib_instruction sink = {.kind = IB_STATISTIC, .arg_count = 1, .arg = {(uint8_t)value}};
    if (how->weight >= 0 || how->step >= 0)
        sink.arg[sink.arg_count++] = (uint8_t)(how->weight >= 0 ? how->weight : value);
    if (how->step >= 0) sink.arg[sink.arg_count++] = (uint8_t)how->step;
    int count = 0;
    for (int k = 0; k < IB_STATISTIC_COUNT; k++) {
        const ib_array *output = how->outputs[k];
        if (!output) continue;
        if (ib_array_size(output) == 0) return IB_OK;
        sink.type = output->type, sink.op = (uint8_t)k, sink.slot = (uint8_t)(expr->input_count + count);
        ib_expr_emit(expr, sink);
        operands[count++] = output;
        rule.ranks = output->shape[0];
        rule.result_stride = output->strides[0];
    }
    rule.rank_stride = how->ranks ? how->ranks->strides[0] : 0;
    if (how->ranks) operands[count++] = how->ranks;
    ib_plan plan; /* which broadcasts from the last axis, and so never sees the leading one */
    IB_TRY(ib_plan_build(&plan, IB_LINES, &rule, how->axes, expr, operands, count, err));
    plan.primitive = choose_primitive(&plan);
    return expr->device->backend->run(expr->device, &plan, &expr->faults, err);
}
