#include "core/expr.h"

#include "core/faults.h"

void ib_expr_init(ib_expr *expr, const char *name) {
    expr->name = name;
    expr->device = NULL;
    expr->too_long = expr->drops_imaginary = expr->reuses_values = false;
    expr->faults = expr->checks = expr->tables = 0;
    expr->selected = IB_NO_VALUE;
    expr->stream = (ib_stream){0, 0};
    expr->input_count = expr->scalar_count = expr->ndim = expr->program.count = 0;
}

/* Takes the next of `limit` places, or the last one again if there is none. */
static int claim(ib_expr *expr, int *count, int limit) {
    if (*count < limit) return (*count)++;
    expr->too_long = true;
    return limit - 1;
}

ib_status ib_expr_check_limits(const ib_expr *expr, int output_count, ib_error *err) {
    if (!expr->too_long && expr->input_count + output_count <= IB_MAX_OPERANDS) return IB_OK;
    return ib_fail(err, IB_EVALUE,
                   "%s: one pass takes at most %d operations, %d arrays and %d scalars: split it", expr->name,
                   IB_MAX_INSTRUCTIONS, IB_MAX_OPERANDS, IB_MAX_SCALARS);
}

static bool can_be_reused(ib_instruction_kind kind) {
    return kind == IB_LOAD || kind == IB_OFFSET || kind == IB_GATHER || kind == IB_CAST || kind == IB_APPLY;
}

int ib_expr_emit(ib_expr *expr, ib_instruction instruction) {
    if (expr->reuses_values && can_be_reused(instruction.kind))
        for (int i = 0; i < expr->program.count; i++)
            if (memcmp(&expr->program.code[i], &instruction, sizeof instruction) == 0) return i;
    const int value = claim(expr, &expr->program.count, IB_MAX_INSTRUCTIONS);
    expr->program.code[value] = instruction;
    return value;
}

ib_status ib_expr_broadcast(ib_expr *expr, int ndim, const int64_t *shape, ib_error *err) {
    for (int k = 1; k <= ndim && k <= expr->ndim; k++) {
        const int64_t ours = expr->shape[expr->ndim - k], theirs = shape[ndim - k];
        if (ours != theirs && ours != 1 && theirs != 1)
            return ib_fail(err, IB_EVALUE,
                           "%s: operands could not be broadcast together with shapes %s and %s", expr->name,
                           ib_format_shape(expr->ndim, expr->shape).text, ib_format_shape(ndim, shape).text);
    }
    const int merged = ndim > expr->ndim ? ndim : expr->ndim;
    for (int k = 1; k <= merged; k++) {
        const int64_t ours = k <= expr->ndim ? expr->shape[expr->ndim - k] : 1;
        expr->shape[merged - k] = ours == 1 && k <= ndim ? shape[ndim - k] : ours;
    }
    expr->ndim = merged;
    return IB_OK;
}

static uint8_t add_input(ib_expr *expr, const ib_array *array) {
    const int slot = claim(expr, &expr->input_count, IB_MAX_OPERANDS - 1);
    expr->inputs[slot] = array;
    return (uint8_t)slot;
}

ib_status ib_expr_add_input(ib_expr *expr, int *slot, const ib_array *array, ib_error *err) {
    IB_TRY(ib_expr_broadcast(expr, array->ndim, array->shape, err));
    expr->device = array->device;
    *slot = add_input(expr, array);
    return IB_OK;
}

ib_status ib_expr_load(ib_expr *expr, int *value, const ib_array *array, ib_error *err) {
    int slot;
    IB_TRY(ib_expr_add_input(expr, &slot, array, err));
    *value =
        ib_expr_emit(expr, (ib_instruction){.kind = IB_LOAD, .type = array->type, .slot = (uint8_t)slot});
    return IB_OK;
}

static bool are_same_view(const ib_array *a, const ib_array *b) {
    const size_t bytes = (size_t)a->ndim * sizeof(int64_t);
    return a->data == b->data && a->type == b->type && a->ndim == b->ndim &&
           memcmp(a->shape, b->shape, bytes) == 0 && memcmp(a->strides, b->strides, bytes) == 0;
}

int ib_expr_add_table(ib_expr *expr, const ib_array *array) {
    for (int slot = 0; slot < expr->input_count; slot++)
        if (ib_expr_is_table(expr, slot) && are_same_view(expr->inputs[slot], array)) return slot;
    const int slot = add_input(expr, array);
    expr->device = array->device;
    expr->tables |= 1u << slot;
    expr->first_axis[slot] = -1;
    return slot;
}

ib_status ib_expr_locate(ib_expr *expr, const ib_array *array, const ib_array *offsets, ib_error *err) {
    IB_TRY(ib_expr_broadcast(expr, offsets->ndim, offsets->shape, err));
    expr->device = array->device;
    add_input(expr, offsets);
    return ib_expr_broadcast(expr, array->ndim, array->shape, err);
}

int ib_expr_add_scalar(ib_expr *expr, ib_scalar scalar) {
    const int slot = claim(expr, &expr->scalar_count, IB_MAX_SCALARS);
    expr->scalars[slot] = scalar;
    return slot;
}

int ib_expr_scalar(ib_expr *expr, ib_dtype type, ib_scalar scalar) {
    for (int i = 0; expr->reuses_values && ib_is_integer(type) && i < expr->program.count; i++) {
        const ib_instruction *step = &expr->program.code[i];
        if (step->kind == IB_SCALAR && step->type == type &&
            expr->scalars[step->slot].words[0] == scalar.words[0])
            return i;
    }
    const int slot = ib_expr_add_scalar(expr, scalar);
    return ib_expr_emit(expr, (ib_instruction){.kind = IB_SCALAR, .type = type, .slot = (uint8_t)slot});
}

int ib_expr_integer(ib_expr *expr, ib_dtype type, int64_t number) {
    return ib_expr_scalar(expr, type, ib_scalar_from_integer(type, number));
}

int ib_expr_float(ib_expr *expr, ib_dtype type, double number) {
    return ib_expr_scalar(expr, type, ib_scalar_from_complex(type, (ib_c128){number, 0}));
}

int ib_expr_index(ib_expr *expr) {
    return ib_expr_emit(expr,
                        (ib_instruction){.kind = IB_INDEX, .type = IB_i64, .slot = add_input(expr, NULL)});
}

static ib_instruction with_args(ib_instruction instruction, int count, const int *args) {
    instruction.arg_count = (uint8_t)count;
    for (int k = 0; k < count; k++) instruction.arg[k] = (uint8_t)args[k];
    return instruction;
}

static int emit_with_args(ib_expr *expr, ib_instruction instruction, int count, const int *args) {
    return ib_expr_emit(expr, with_args(instruction, count, args));
}

/* An operand at which the step meets no fault. */
static int harmless(ib_expr *expr, const ib_instruction *step, ib_dtype type) {
    if (ib_is_inexact(type) && ib_is_inexact(step->type)) return ib_expr_float(expr, type, NAN);
    return ib_expr_integer(expr, type, step->kind == IB_APPLY && step->op != IB_OP_negative);
}

static int emit_checked(ib_expr *expr, ib_instruction step) {
    if (ib_is_inexact(step.type) && !(expr->checks & IB_FLOAT_FAULTS)) return ib_expr_emit(expr, step);
    step.checks = (uint16_t)(expr->checks & ib_expr_possible_faults(expr, &step));
    for (int k = 0; step.checks && expr->selected != IB_NO_VALUE && k < step.arg_count; k++) {
        const int choices[] = {expr->selected, step.arg[k],
                               harmless(expr, &step, ib_expr_type(expr, step.arg[k]))};
        step.arg[k] = (uint8_t)ib_expr_op(expr, IB_OP_where, choices);
    }
    return ib_expr_emit(expr, step);
}

int ib_expr_draw(ib_expr *expr, ib_sampler sampler, ib_stream stream, const int *parameters) {
    const ib_sampler_info *info = &ib_samplers[sampler];
    const ib_instruction draw = {
        .kind = IB_DRAW, .type = info->result, .op = sampler, .slot = add_input(expr, NULL)};
    expr->stream = stream;
    return emit_with_args(expr, draw, info->parameters, parameters);
}

static ib_instruction application(const ib_expr *expr, ib_op op, const int *args) {
    const int arity = ib_ops[op].arity;
    const ib_dtype result = ib_op_result_type(op, ib_expr_type(expr, args[arity - 1]));
    return with_args((ib_instruction){.kind = IB_APPLY, .type = result, .op = op}, arity, args);
}

int ib_expr_op(ib_expr *expr, ib_op op, const int *args) {
    return ib_expr_emit(expr, application(expr, op, args));
}

int ib_expr_checked_op(ib_expr *expr, ib_op op, const int *args) {
    return emit_checked(expr, application(expr, op, args));
}

int ib_expr_running(ib_expr *expr, ib_op op, int value) {
    const ib_instruction running = {.kind = IB_RUNNING, .type = ib_expr_type(expr, value), .op = op};
    return emit_with_args(expr, running, 1, &value);
}

void ib_expr_check(ib_expr *expr, int holds, unsigned fault, ib_dtype type) {
    emit_with_args(expr, (ib_instruction){.kind = IB_CHECK, .type = type, .checks = (uint16_t)fault}, 1,
                   &holds);
}

static ib_instruction conversion(int value, ib_dtype type) {
    return with_args((ib_instruction){.kind = IB_CAST, .type = type}, 1, &value);
}

int ib_expr_convert(ib_expr *expr, int value, ib_dtype type) {
    return ib_expr_type(expr, value) == type ? value : ib_expr_emit(expr, conversion(value, type));
}

int ib_expr_cast(ib_expr *expr, int value, ib_dtype type) {
    const ib_dtype from = ib_expr_type(expr, value);
    if (from == type) return value;
    if (ib_drops_imaginary(from, type)) {
        expr->drops_imaginary = true;
        return ib_expr_cast(expr, ib_expr_unary(expr, IB_OP_real, value), type);
    }
    return emit_checked(expr, conversion(value, type));
}
