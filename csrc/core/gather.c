#include "core/gather.h"

#include "core/faults.h"

#define MOST_OFFSETS 3 /* that one IB_GATHER adds up */

static int add_axis(ib_expr *expr, ib_table_axis axis) {
    return ib_expr_add_scalar(expr, (ib_scalar){{(uint64_t)axis.extent, (uint64_t)axis.stride}});
}

/* The axis is in scalar `slot`. */
static int emit_offset(ib_expr *expr, int index, int number, int slot, bool checked) {
    const int64_t extent = (int64_t)expr->scalars[slot].words[0];
    const ib_range range = ib_expr_range(expr, index);
    const bool can_fail = range.low < -(__int128)extent || range.high >= extent;
    return ib_expr_emit(expr, (ib_instruction){.kind = IB_OFFSET,
                                               .type = IB_i64,
                                               .op = (uint8_t)number,
                                               .slot = (uint8_t)slot,
                                               .arg_count = 1,
                                               .arg = {(uint8_t)index},
                                               .checks = checked && can_fail ? IB_FAULT_INDEX : 0});
}

int ib_expr_offset(ib_expr *expr, int index, int number, ib_table_axis axis, bool checked) {
    return emit_offset(expr, index, number, add_axis(expr, axis), checked);
}

/* The scalar of the table's first axis. The others follow it. */
static int axes_of(ib_expr *expr, int slot) {
    const ib_array *table = expr->inputs[slot];
    if (expr->first_axis[slot] < 0) {
        expr->first_axis[slot] = (int8_t)expr->scalar_count;
        for (int a = 0; a < table->ndim; a++)
            add_axis(expr, (ib_table_axis){table->shape[a], table->strides[a]});
    }
    return expr->first_axis[slot];
}

/* An index of 0 wherever the expression's checks are switched off. */
static int selected_index(ib_expr *expr, int index) {
    if (expr->selected == IB_NO_VALUE) return index;
    const int choices[] = {expr->selected, index, ib_expr_integer(expr, ib_expr_type(expr, index), 0)};
    return ib_expr_op(expr, IB_OP_where, choices);
}

int ib_expr_lookup(ib_expr *expr, const ib_array *table, const int *indices, bool checked) {
    const int slot = ib_expr_add_table(expr, table), first_axis = axes_of(expr, slot);
    ib_instruction gather = {.kind = IB_GATHER, .type = table->type, .op = true, .slot = (uint8_t)slot};
    const bool is_empty = ib_array_size(table) == 0;
    for (int a = 0; a < table->ndim && !expr->too_long; a++) {
        int offset = emit_offset(expr, selected_index(expr, indices[a]), a, first_axis + a, checked);
        if (gather.arg_count == (is_empty ? 1 : MOST_OFFSETS))
            offset = ib_expr_binary(expr, IB_OP_add, gather.arg[--gather.arg_count], offset);
        gather.arg[gather.arg_count++] = (uint8_t)offset;
    }
    if (!is_empty || expr->too_long) return ib_expr_emit(expr, gather);
    /* Zeros, in the shape of the indices. */
    return ib_expr_convert(expr, ib_expr_binary(expr, IB_OP_not_equal, gather.arg[0], gather.arg[0]),
                           table->type);
}

ib_status ib_expr_gather(ib_expr *expr, int *value, const ib_array *origins, int offset, ib_error *err) {
    int slot;
    IB_TRY(ib_expr_add_input(expr, &slot, origins, err));
    *value = ib_expr_emit(expr, (ib_instruction){.kind = IB_GATHER,
                                                 .type = origins->type,
                                                 .slot = (uint8_t)slot,
                                                 .arg_count = 1,
                                                 .arg = {(uint8_t)offset}});
    return IB_OK;
}

bool ib_expr_gathers_from(const ib_expr *expr, const ib_array *output) {
    for (int i = 0; i < expr->program.count && !expr->too_long; i++) {
        const ib_instruction *step = &expr->program.code[i];
        if (step->kind != IB_GATHER) continue;
        const ib_array *source = expr->inputs[step->slot];
        /* Origins do not show how far their offsets reach. */
        if (!ib_expr_is_table(expr, step->slot) && source->buffer == output->buffer) return true;
        if (ib_arrays_may_overlap(source, output)) return true;
    }
    return false;
}
