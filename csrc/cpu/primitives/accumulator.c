#include "cpu/primitives/accumulator.h"

#include "cpu/cpu.h"
#include "cpu/primitives/exact_sums.h"
#include "cpu/simd/rows.h"

/* Slots enough to keep a vector loop busy, and few enough to join quickly. */
#define SLOT_BYTES 1024

static const ib_plan *plan_of(const ib_accumulator *acc) { return acc->interpreter.tiling->plan; }

static bool is_sum(const ib_accumulator *acc) { return acc->sink->kind == IB_SUM; }

ib_dtype ib_accumulator_type(const ib_program *program) {
    const ib_instruction *sink = ib_program_sink(program);
    return sink->kind == IB_SUM ? IB_f64 : ib_value_type(program, sink->arg[1]);
}

bool ib_accumulator_runs_along(const ib_program *program) {
    const ib_instruction *sink = ib_program_sink(program);
    return sink->kind == IB_SUM || ib_simd.rows->fold[sink->op][ib_accumulator_type(program)];
}

/* The interpreter stops short of the terms, or of the scalar that starts a fold. */
static int count_computed(const ib_program *program) {
    int count = 0;
    while (program->code[count].kind < IB_FOLD) count++;
    return count - (program->code[count].kind == IB_FOLD);
}

bool ib_accumulator_start(ib_accumulator *acc, const ib_tiling *tiling) {
    const ib_program *program = tiling->plan->program;
    acc->sink = ib_program_sink(program);
    acc->type = ib_accumulator_type(program);
    const int64_t widest = ib_max(ib_size_of(acc->type), sizeof(double));
    const size_t region =
        ((size_t)(tiling->rows * tiling->cols * widest) / IB_CACHE_LINE + 1) * IB_CACHE_LINE;
    const int64_t results = ib_runs_along_lines(tiling) ? tiling->rows : tiling->cols;
    const size_t sums =
        is_sum(acc) ? IB_SUM_REGIONS * region + (size_t)results * acc->sink->op * sizeof(ib_superaccumulator)
                    : 0;
    acc->memory = ib_cpu_quick_scratch(2 * region + (sums / IB_CACHE_LINE + 1) * IB_CACHE_LINE);
    if (!acc->memory) return false;
    acc->scratch = (double *)acc->memory;
    acc->results = (double *)(acc->memory + region);
    if (!ib_interpreter_start(&acc->interpreter, tiling, count_computed(program))) {
        ib_cpu_quick_free(acc->memory);
        return false;
    }
    if (is_sum(acc)) ib_sums_start(acc, acc->memory + 2 * region, region);
    return true;
}

void ib_accumulator_stop(ib_accumulator *acc) {
    ib_interpreter_stop(&acc->interpreter);
    ib_cpu_quick_free(acc->memory);
}

static const ib_scalar *identity_of(const ib_accumulator *acc) {
    return &plan_of(acc)->scalars[plan_of(acc)->program->code[acc->sink->arg[1]].slot];
}

void ib_accumulator_clear(ib_accumulator *acc, const ib_tile *group, bool is_first_attempt) {
    const ib_tiling *tiling = acc->interpreter.tiling;
    const int size = ib_size_of(acc->type);
    const bool along = ib_runs_along_lines(tiling);
    acc->cols = along ? group->rows : group->cols;
    acc->rows = along ? 1 : ib_min(tiling->rows, ib_max(SLOT_BYTES / (acc->cols * size), 1));
    acc->is_final = false;
    if (is_sum(acc))
        ib_sums_clear(acc, is_first_attempt);
    else
        ib_fill(acc->results, identity_of(acc), acc->rows * acc->cols, size);
}

/* Combines n values with the first n slots. */
static void fold_into_slots(ib_accumulator *acc, const void *values, int64_t n) {
    ib_simd.ops->op[acc->sink->op][acc->type](acc->results, acc->results, values, NULL, n);
}

/* An AND or an OR that has left its identity stays there. Those are the folds of bools that have row loops.
 */
static void check_if_final(ib_accumulator *acc) {
    acc->is_final = acc->type == IB_b8 && ib_simd.rows->fold[acc->sink->op][IB_b8] &&
                    !memchr(acc->results, *(const ib_b8 *)identity_of(acc), (size_t)acc->cols) &&
                    !ib_program_can_fault(plan_of(acc)->program);
}

static void fold_rows(ib_accumulator *acc, int64_t n) {
    const ib_plan *plan = plan_of(acc);
    const char *values = acc->interpreter.value[acc->sink->arg[0]];
    const ib_dtype type = ib_value_type(plan->program, acc->sink->arg[0]);
    const int64_t each = n / acc->cols;
    if (acc->sink->op == IB_OP_add && ib_size_of(acc->type) == 8) { /* this loop widens as it goes */
        for (int64_t k = 0; k < acc->cols; k++)
            ((uint64_t *)acc->results)[k] +=
                ib_simd.sums->total[type](values + k * each * ib_size_of(type), each);
        return;
    }
    if (type != acc->type) ib_simd.casts->cast[type][acc->type](acc->scratch, values, NULL, NULL, n);
    ib_simd.rows->fold[acc->sink->op][acc->type](
        acc->results, type == acc->type ? (const void *)values : acc->scratch, acc->cols, each);
    check_if_final(acc);
}

static void fold_columns(ib_accumulator *acc, int64_t n) {
    const char *values = acc->interpreter.value[acc->sink->arg[0]];
    const ib_dtype type = ib_value_type(plan_of(acc)->program, acc->sink->arg[0]);
    const int64_t slots = acc->rows * acc->cols;
    for (int64_t done = 0; done < n; done += slots) {
        const char *next = values + done * ib_size_of(type);
        const int64_t count = ib_min(slots, n - done);
        if (type != acc->type) ib_simd.casts->cast[type][acc->type](acc->scratch, next, NULL, NULL, count);
        fold_into_slots(acc, type == acc->type ? (const void *)next : acc->scratch, count);
    }
    check_if_final(acc);
}

void ib_accumulator_add(ib_accumulator *acc, const ib_tile *tile) {
    ib_interpreter_run(&acc->interpreter, tile);
    ib_prefetch_portion(&acc->interpreter.prefetcher);
    (is_sum(acc)                                    ? ib_sums_add
     : ib_runs_along_lines(acc->interpreter.tiling) ? fold_rows
                                                    : fold_columns)(acc, tile->rows * tile->cols);
}

static void join(ib_accumulator *acc, ib_accumulator *from, int64_t first, int64_t n) {
    if (is_sum(acc))
        ib_sums_join(acc, from, first, n);
    else
        fold_into_slots(acc, (const char *)from->results + first * ib_size_of(acc->type), n);
}

void ib_accumulator_collapse(ib_accumulator *acc) {
    while (acc->rows > 1) {
        const int64_t moved = acc->rows / 2;
        acc->rows -= moved;
        join(acc, acc, acc->rows * acc->cols, moved * acc->cols);
    }
}

void ib_accumulator_merge(ib_accumulator *acc, ib_accumulator *other) { join(acc, other, 0, acc->cols); }

bool ib_accumulator_write(ib_accumulator *acc, const ib_tile *outputs) {
    const ib_dtype to = acc->sink->type;
    ib_rectangle target = ib_operand_rectangle(acc->interpreter.tiling, outputs, acc->sink->slot);
    if (ib_runs_along_lines(acc->interpreter.tiling)) target.col_stride = target.row_stride;
    if (is_sum(acc) && acc->exports) {
        ib_sums_export(acc, target);
        return true;
    }
    if (is_sum(acc) && !ib_sums_finish(acc)) return false;
    if (acc->type != to)
        ib_simd.casts->cast[acc->type][to](acc->scratch, acc->results, NULL, NULL, acc->cols);
    ib_simd.moves->copy(
        target, ib_dense_rectangle(acc->type == to ? acc->results : acc->scratch, acc->cols, ib_size_of(to)),
        1, acc->cols, ib_size_of(to));
    return true;
}
