#include "core/verify.h"

#include "core/faults.h"
#include "core/plan.h"

static bool is_sink(const ib_instruction *step) { return step->kind >= IB_STORE; }
static bool is_check(const ib_instruction *step) { return step->checks && !is_sink(step); }

/* Copies the wanted instructions, and those that they read. Operands and scalars keep their slots. */
static void select_steps(ib_program *part, const ib_program *whole, bool (*wanted)(const ib_instruction *)) {
    bool needed[IB_MAX_INSTRUCTIONS] = {false};
    uint8_t renumbered[IB_MAX_INSTRUCTIONS];
    for (int i = 0; i < whole->count; i++) needed[i] = wanted(&whole->code[i]);
    for (int i = whole->count - 1; i >= 0; i--)
        for (int k = 0; needed[i] && k < whole->code[i].arg_count; k++) needed[whole->code[i].arg[k]] = true;
    part->count = 0;
    for (int i = 0; i < whole->count; i++) {
        if (!needed[i]) continue;
        ib_instruction step = whole->code[i];
        for (int k = 0; k < step.arg_count; k++) step.arg[k] = renumbered[step.arg[k]];
        renumbered[i] = (uint8_t)part->count;
        part->code[part->count++] = step;
    }
}

static ib_status run_checks(ib_expr *expr, ib_error *err) {
    /* Scalars alone are the same for every element, and the host has them. */
    const int ndim = expr->ndim;
    if (!expr->input_count) expr->ndim = 0;
    ib_plan plan;
    const ib_status status = ib_plan_build(&plan, IB_MAP, NULL, 0, expr, NULL, 0, err);
    expr->ndim = ndim;
    IB_TRY(status);
    ib_device *device = expr->input_count ? expr->device : &ib_host;
    IB_TRY(device->backend->run(device, &plan, &expr->faults, err));
    return ib_expr_explain_faults(expr, err);
}

ib_status ib_expr_verify(ib_expr *expr, ib_error *err) {
    ib_program *program = &expr->program, whole;
    bool has_checks = false;
    for (int i = 0; i < program->count; i++) has_checks |= is_check(&program->code[i]);
    if (!has_checks || ib_expr_is_empty(expr)) return IB_OK;
    IB_TRY(ib_expr_check_limits(expr, 0, err));
    whole.count = program->count;
    memcpy(whole.code, program->code, (size_t)whole.count * sizeof *whole.code);

    select_steps(program, &whole, is_check);
    IB_TRY(run_checks(expr, err));
    select_steps(program, &whole, is_sink);
    for (int i = 0; i < program->count; i++)
        if (is_check(&program->code[i])) program->code[i].checks = 0;
    return IB_OK;
}
