#include "cpu/accumulator.h"

#include <stdlib.h>

#include "math/exact_round.h"

/* Slots enough to keep a vector loop busy, and few enough to join quickly. */
#define SLOT_BYTES 1024

static const ib_program *program_of(const ib_accumulator *acc) { return acc->machine.tiling->plan->program; }

static bool is_sum(const ib_accumulator *acc) { return acc->sink->kind == IB_SUM; }

/* A sum of 64-bit integers down one column has a loop of its own, which widens as it goes. */
static bool uses_total(const ib_tiling *tiling, const ib_instruction *sink) {
    return sink->kind == IB_FOLD && sink->op == IB_OP_add && tiling->cols == 1 && ib_size_of(sink->type) == 8;
}

bool ib_accumulator_start(ib_accumulator *acc, const ib_tiling *tiling) {
    const ib_program *program = tiling->plan->program;
    acc->sink = ib_program_sink(program);
    acc->type = ib_value_type(program, acc->sink->arg[acc->sink->arg_count - 1]);
    const int64_t widest = ib_max(ib_size_of(acc->type), sizeof(double));
    const size_t region = ((size_t)(tiling->rows * tiling->cols * widest) / 64 + 1) * 64;
    const size_t ledgers = is_sum(acc) ? (size_t)tiling->cols * sizeof(ib_ledger) : 0;
    acc->memory = aligned_alloc(64, 4 * region + (ledgers / 64 + 1) * 64);
    if (!acc->memory) return false;
    acc->scratch = (double *)acc->memory;
    acc->folded = acc->memory + region;
    acc->hi = (double *)(acc->memory + 2 * region);
    acc->lo = (double *)(acc->memory + 3 * region);
    acc->ledgers = (ib_ledger *)(acc->memory + 4 * region);
    /* The machine stops short of the sink, and of the scalar that starts a fold. */
    if (ib_machine_start(&acc->machine, tiling, program->count - (is_sum(acc) ? 1 : 2))) return true;
    free(acc->memory);
    return false;
}

void ib_accumulator_stop(ib_accumulator *acc) {
    ib_machine_stop(&acc->machine);
    free(acc->memory);
}

void ib_accumulator_clear(ib_accumulator *acc, int64_t cols) {
    const ib_tiling *tiling = acc->machine.tiling;
    const int size = is_sum(acc) ? (int)sizeof(double) : ib_size_of(acc->type);
    const bool one_slot = tiling->cols == 1 && (is_sum(acc) || uses_total(tiling, acc->sink));
    acc->cols = cols;
    acc->rows = one_slot ? 1 : ib_min(tiling->rows, ib_max(SLOT_BYTES / (cols * size), 1));
    acc->spilled = false;
    const int64_t slots = acc->rows * cols;
    if (is_sum(acc)) {
        memset(acc->hi, 0, (size_t)(slots * size));
        memset(acc->lo, 0, (size_t)(slots * size));
    } else {
        ib_fill(acc->folded, &tiling->plan->scalars[program_of(acc)->code[acc->sink->arg[1]].slot], slots,
                size);
    }
}

static ib_ledger *ledger_of(ib_accumulator *acc, int64_t col) {
    for (int64_t k = 0; !acc->spilled && k < acc->cols; k++) acc->ledgers[k].load = 0;
    acc->spilled = true;
    return &acc->ledgers[col];
}

/* These two combine n values with the first n slots. */

static void fold_into_slots(ib_accumulator *acc, const void *values, int64_t n) {
    ib_simd.ops->op[acc->sink->op][acc->type](acc->folded, acc->folded, values, NULL, n);
}

static void sum_into_slots(ib_accumulator *acc, const void *values, ib_dtype type, int64_t n) {
    if (!ib_simd.sums->add_each[type == IB_f64](acc->hi, acc->lo, acc->scratch, values, n)) return;
    for (int64_t row = 0; row < n; row += acc->cols)
        for (int64_t col = 0; col < acc->cols; col++)
            if (ib_must_spill(acc->scratch[row + col]))
                ib_ledger_add(ledger_of(acc, col), acc->scratch[row + col]);
}

static void add_value(ib_accumulator *acc, int value, int64_t n) {
    const char *values = acc->machine.value[value];
    const ib_dtype type = ib_value_type(program_of(acc), value);
    const ib_tiling *tiling = acc->machine.tiling;
    if (is_sum(acc) && tiling->cols == 1) {
        ib_chain chain = {acc->hi[0], acc->lo[0]};
        ib_simd.sums->add_tile[type == IB_f64](&chain, ledger_of(acc, 0), values, n, acc->scratch);
        acc->hi[0] = chain.hi;
        acc->lo[0] = chain.lo;
        return;
    }
    if (uses_total(tiling, acc->sink)) {
        *(uint64_t *)acc->folded += ib_simd.sums->total[type](values, n);
        return;
    }
    const int64_t slots = acc->rows * acc->cols;
    for (int64_t done = 0; done < n; done += slots) {
        const char *next = values + done * ib_size_of(type);
        const int64_t count = ib_min(slots, n - done);
        if (is_sum(acc)) {
            sum_into_slots(acc, next, type, count);
        } else if (type == acc->type) {
            fold_into_slots(acc, next, count);
        } else {
            ib_simd.casts->cast[type][acc->type](acc->scratch, next, NULL, NULL, count);
            fold_into_slots(acc, acc->scratch, count);
        }
    }
}

void ib_accumulator_add(ib_accumulator *acc, const ib_tile *tile) {
    ib_machine_run(&acc->machine, tile);
    const int terms = is_sum(acc) ? acc->sink->arg_count : 1;
    for (int k = 0; k < terms; k++) add_value(acc, acc->sink->arg[k], tile->rows * tile->cols);
}

/* Combines n slots of `from`, from slot `first` on, with the first n of `acc`. */
static void join(ib_accumulator *acc, const ib_accumulator *from, int64_t first, int64_t n) {
    if (!is_sum(acc)) {
        fold_into_slots(acc, from->folded + first * ib_size_of(acc->type), n);
        return;
    }
    double *low_parts = (double *)acc->folded;
    for (int64_t k = 0; k < n; k++)
        low_parts[k] = ib_chain_low_part((ib_chain){from->hi[first + k], from->lo[first + k]});
    sum_into_slots(acc, from->hi + first, IB_f64, n);
    sum_into_slots(acc, low_parts, IB_f64, n);
}

void ib_accumulator_collapse(ib_accumulator *acc) {
    while (acc->rows > 1) {
        const int64_t moved = acc->rows / 2;
        acc->rows -= moved;
        join(acc, acc, acc->rows * acc->cols, moved * acc->cols);
    }
}

void ib_accumulator_merge(ib_accumulator *acc, const ib_accumulator *other) {
    join(acc, other, 0, acc->cols);
    for (int64_t col = 0; other->spilled && col < acc->cols; col++)
        if (other->ledgers[col].load) ib_ledger_merge(ledger_of(acc, col), &other->ledgers[col]);
}

static void round_sums(ib_accumulator *acc, double *out) {
    const int64_t divisor = acc->machine.tiling->plan->divisor;
    const bool narrow = acc->sink->type != IB_f64;
    if (ib_simd.sums->round_each(out, acc->hi, acc->lo, acc->cols, divisor, narrow) && !acc->spilled) return;
    for (int64_t col = 0; col < acc->cols; col++) {
        const ib_chain chain = {acc->hi[col], acc->lo[col]};
        ib_ledger *ledger = ledger_of(acc, col);
        if (ledger->load || !ib_chain_can_divide(chain))
            out[col] = ib_exact_result(chain, ledger, divisor, narrow);
    }
}

void ib_accumulator_write(ib_accumulator *acc, const ib_tile *outputs) {
    const ib_dtype from = is_sum(acc) ? IB_f64 : acc->type, to = acc->sink->type;
    const void *results = acc->folded;
    if (is_sum(acc)) round_sums(acc, (double *)acc->folded);
    if (from != to) {
        ib_simd.casts->cast[from][to](acc->scratch, results, NULL, NULL, acc->cols);
        results = acc->scratch;
    }
    ib_simd.moves->copy(ib_operand_rectangle(acc->machine.tiling, outputs, acc->sink->slot),
                        ib_dense_rectangle(results, acc->cols, ib_size_of(to)), 1, acc->cols, ib_size_of(to));
}
