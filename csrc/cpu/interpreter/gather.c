/* Gathers on the CPU. Where offsets change only from row to row of a tile, as in `image[rows]`, they are
 * computed once for each row, and the gather copies whole rows. */
#include "cpu/interpreter/interpreter.h"

static bool is_same_along_rows(const ib_interpreter *interpreter, const ib_instruction *step) {
    const ib_tiling *tiling = interpreter->tiling;
    if (step->kind == IB_LOAD || step->kind == IB_GATHER)
        return tiling->plan->axis[tiling->col_axis].stride[step->slot] == 0;
    return step->kind == IB_OFFSET || step->kind == IB_CAST || step->kind == IB_APPLY;
}

/* Only a gather can read a value that is laid out otherwise than itself. Where another instruction would
 * have to, this gives up one of the two, and returns true. */
static bool match_arguments(ib_interpreter *interpreter, int i) {
    const ib_instruction *step = &interpreter->tiling->plan->program->code[i];
    bool *per_row = interpreter->per_row, changed = false;
    for (int k = 0; k < step->arg_count; k++) {
        const int arg = step->arg[k];
        if (interpreter->uniform[arg] || per_row[arg] == per_row[i]) continue;
        if (step->kind == IB_GATHER && per_row[arg]) continue;
        per_row[arg] = per_row[i] = false;
        changed = true;
    }
    return changed;
}

void ib_interpreter_find_per_row(ib_interpreter *interpreter) {
    const ib_program *program = interpreter->tiling->plan->program;
    memset(interpreter->per_row, 0, (size_t)program->count);
    if (!ib_program_has(program, IB_GATHER)) return;
    for (int i = 0; i < program->count; i++) {
        if (i >= interpreter->count) interpreter->uniform[i] = false;
        interpreter->per_row[i] = i < interpreter->count && !interpreter->uniform[i] &&
                                  is_same_along_rows(interpreter, &program->code[i]);
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < program->count; i++) changed |= match_arguments(interpreter, i);
    }
}

void ib_interpreter_gather(const ib_interpreter *interpreter, const ib_instruction *step, const ib_tile *tile,
                           char *out) {
    ib_rectangle offsets[sizeof step->arg];
    for (int k = 0; k < step->arg_count; k++) {
        const int arg = step->arg[k];
        offsets[k] = ib_dense_rectangle(interpreter->value[arg], tile->cols, sizeof(int64_t));
        if (interpreter->uniform[arg] || interpreter->per_row[arg]) {
            offsets[k].row_stride = interpreter->uniform[arg] ? 0 : sizeof(int64_t);
            offsets[k].col_stride = 0;
        }
    }
    ib_simd.moves->gather(out, ib_operand_rectangle(interpreter->tiling, tile, step->slot), offsets,
                          step->arg_count, tile->rows, tile->cols, ib_size_of(step->type));
}
