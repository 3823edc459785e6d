#include "core/primitives/block_scan.h"

#define SHORT_LINE 32 /* is best left to one thread of a GPU */
#define MAX_LINE ((int64_t)IB_SCAN_BLOCK << IB_MAX_SCAN_LEVELS * IB_SCAN_BLOCK_LOG2)

ib_block_scan_job ib_find_scan_parts(const ib_program *program) {
    ib_block_scan_job job = {0, 0};
    for (int i = program->count - 1; i >= 0; i--)
        if (program->code[i].kind == IB_RUNNING) job = (ib_block_scan_job){i, job.parts + 1};
    return job;
}

static bool has_usable_parts(const ib_program *program, ib_block_scan_job job, int64_t length) {
    const ib_instruction *part = &program->code[job.first_part];
    return job.parts == 1 ||
           (job.parts == 2 && (part[0].type == IB_f64 || part[0].type == IB_c128) &&
            part[1].kind == IB_RUNNING && (part[1].type == IB_i64 || length <= IB_SCAN_BLOCK));
}

ib_status ib_expr_block_scan(ib_expr *expr, int value, int axis, const ib_array *output, ib_error *err) {
    const int64_t length = expr->shape[axis];
    const ib_block_scan_job job = ib_find_scan_parts(&expr->program);
    if (ib_expr_is_empty(expr)) return IB_OK;
    if (length > MAX_LINE) return ib_fail(err, IB_EVALUE, "%s: cannot scan over 2**40 elements", expr->name);
    if (!has_usable_parts(&expr->program, job, length) || expr->input_count > 1)
        return ib_fail(err, IB_EVALUE, "%s: this pass cannot be scanned in blocks", expr->name);
    const int stored = ib_expr_cast(expr, value, output->type);
    ib_expr_emit_sink(expr, (ib_instruction){.kind = IB_STORE, .arg_count = 1, .arg = {(uint8_t)stored}},
                      output);
    return ib_expr_run(expr, length <= SHORT_LINE ? IB_SCAN : IB_BLOCK_SCAN, &job, (ib_axis_set)1 << axis,
                       &output, 1, err);
}

/* The sums wrap, so taking an element away again gives the sum before it. That step is then checked. */
static int sum_integers(ib_expr *expr, int value, int64_t length) {
    const ib_dtype own = ib_expr_type(expr, value);
    const int term = ib_expr_convert(expr, value, ib_kind_of(own) == IB_KIND_UNSIGNED ? IB_u64 : IB_i64);
    const int sum = ib_expr_running(expr, IB_OP_add, term);
    if (!(expr->checks & IB_FAULT_OVERFLOW) || (ib_size_of(own) <= 4 && length <= INT32_MAX)) return sum;
    const int before = ib_expr_binary(expr, IB_OP_subtract, sum, term);
    return ib_expr_checked_op(expr, IB_OP_add, (const int[3]){before, term});
}

/* Multiplying by 1 gives any NaN the bits that arithmetic gives. */
static int sum_floats(ib_expr *expr, int value) {
    const ib_dtype own = ib_expr_type(expr, value), working = own == IB_f16 ? IB_f32 : own;
    const int sum = ib_expr_running(expr, IB_OP_add, ib_expr_convert(expr, value, IB_f64));
    const int rounded = ib_expr_convert(expr, ib_expr_convert(expr, sum, own), working);
    const int canonical = ib_expr_binary(expr, IB_OP_multiply, rounded, ib_expr_float(expr, working, 1));
    return ib_expr_convert(expr, canonical, own);
}

ib_status ib_expr_cumsum(ib_expr *expr, const ib_array *x, int axis, ib_array *result, ib_error *err) {
    int value;
    IB_TRY(ib_expr_load(expr, &value, x, err));
    value = ib_is_inexact(x->type) ? sum_floats(expr, value) : sum_integers(expr, value, x->shape[axis]);
    IB_TRY(ib_array_create(result, x->device, ib_expr_type(expr, value), x->ndim, x->shape, NULL, err));
    return ib_expr_block_scan(expr, value, axis, result, err);
}
