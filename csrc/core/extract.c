#include "core/extract.h"

static void mark_needed(bool *needed, const ib_program *program, int count, const int *values) {
    uint32_t inputs[IB_MAX_INSTRUCTIONS] = {0}, wanted = 0; /* bit k: depends on input k */
    for (int i = 0; i < program->count; i++) {
        const ib_instruction *instruction = &program->code[i];
        if (instruction->kind == IB_LOAD) inputs[i] = 1u << instruction->slot;
        for (int k = 0; k < instruction->arg_count; k++) inputs[i] |= inputs[instruction->arg[k]];
    }
    for (int k = 0; k < count; k++) {
        needed[values[k]] = true;
        wanted |= inputs[values[k]];
    }
    for (int i = program->count - 1; i >= 0; i--) {
        const ib_instruction *instruction = &program->code[i];
        needed[i] |= instruction->checks && (inputs[i] & ~wanted) == 0;
        for (int k = 0; needed[i] && k < instruction->arg_count; k++) needed[instruction->arg[k]] = true;
    }
}

/* Gives `part` the operand or scalar that a step reads. `axes` maps the scalars of the tables' axes. */
static ib_status move_slot(ib_expr *part, const ib_expr *whole, ib_instruction *step, int8_t *axes,
                           ib_error *err) {
    int slot = step->slot;
    if (step->kind == IB_GATHER && ib_expr_is_table(whole, slot)) {
        slot = ib_expr_add_table(part, whole->inputs[slot]);
    } else if (step->kind == IB_LOAD || step->kind == IB_GATHER) {
        IB_TRY(ib_expr_add_input(part, &slot, whole->inputs[slot], err));
    } else if (step->kind == IB_SCALAR) {
        slot = ib_expr_add_scalar(part, whole->scalars[slot]);
    } else if (step->kind == IB_OFFSET) {
        if (axes[slot] < 0) axes[slot] = (int8_t)ib_expr_add_scalar(part, whole->scalars[slot]);
        slot = axes[slot];
    }
    step->slot = (uint8_t)slot;
    return IB_OK;
}

ib_status ib_expr_extract(ib_expr *part, const ib_expr *whole, int count, int *values, ib_error *err) {
    IB_TRY(ib_expr_check_limits(whole, 0, err));
    bool needed[IB_MAX_INSTRUCTIONS] = {false};
    int renumbered[IB_MAX_INSTRUCTIONS] = {0};
    int8_t axes[IB_MAX_SCALARS];
    memset(axes, -1, sizeof axes);
    mark_needed(needed, &whole->program, count, values);
    ib_expr_init(part, whole->name);
    part->device = whole->device;
    part->checks = whole->checks;
    part->drops_imaginary = whole->drops_imaginary;
    for (int i = 0; i < whole->program.count; i++) {
        if (!needed[i]) continue;
        ib_instruction instruction = whole->program.code[i];
        for (int k = 0; k < instruction.arg_count; k++)
            instruction.arg[k] = (uint8_t)renumbered[instruction.arg[k]];
        IB_TRY(move_slot(part, whole, &instruction, axes, err));
        renumbered[i] = ib_expr_emit(part, instruction);
    }
    for (int k = 0; k < count; k++) values[k] = renumbered[values[k]];
    return IB_OK;
}
