/* An accumulator's exact sums. One column takes a tile at a time; several take a row of slots at a time. */
#include "cpu/accumulator.h"
#include "math/partial_sum.h"

static const ib_plan *plan_of(const ib_accumulator *acc) { return acc->machine.tiling->plan; }
static bool has_one_slot(const ib_accumulator *acc) { return acc->machine.tiling->cols == 1; }

/* A variance always reads the errors of its first sum. */
static bool is_used(const ib_accumulator *acc, int chain) {
    return chain == 1 ? acc->formula.has_products || acc->formula.sums > 1
                      : chain % 2 == 0 && chain < 2 * acc->formula.sums;
}

void ib_sums_start(ib_accumulator *acc, char *memory, size_t region) {
    const ib_plan *plan = plan_of(acc);
    acc->counts_elements = ib_program_has(plan->program, IB_COUNT);
    acc->exports = ib_program_has(plan->program, IB_EXPORT);
    acc->formula = (ib_formula){acc->sink->op,
                                ib_program_has_products(plan->program),
                                acc->counts_elements || plan->divisor > 1,
                                acc->sink->type != IB_f64,
                                plan->root,
                                plan->ddof};
    acc->counts = (double *)memory;
    acc->errors = (double *)(memory + region);
    for (size_t k = 0; k < 2 * IB_MAX_SUMS; k++)
        acc->chains[k] = (ib_chain_columns){(double *)(memory + (2 + 2 * k) * region),
                                            (double *)(memory + (3 + 2 * k) * region)};
    acc->ledgers = (ib_ledger *)(memory + IB_SUM_REGIONS * region);
    const double divisor = (double)plan->divisor;
    ib_fill(acc->counts, &divisor, acc->machine.tiling->cols, sizeof(double));
}

void ib_sums_clear(ib_accumulator *acc) {
    const size_t bytes = (size_t)(acc->rows * acc->cols) * sizeof(double);
    acc->spilled = false;
    if (acc->counts_elements) memset(acc->counts, 0, bytes);
    for (int k = 0; k < 2 * IB_MAX_SUMS; k++) {
        if (!is_used(acc, k)) continue;
        acc->addends[k] = (ib_addends){0, 0, UINT32_MAX};
        acc->checks[k] = false;
        memset(acc->chains[k].hi, 0, bytes);
        memset(acc->chains[k].lo, 0, bytes);
    }
}

static ib_ledger *ledger_of(ib_accumulator *acc, int64_t col, int sum) {
    for (int64_t k = 0; !acc->spilled && k < acc->cols * acc->formula.sums; k++) acc->ledgers[k].load = 0;
    acc->spilled = true;
    return &acc->ledgers[col * acc->formula.sums + sum];
}

/* Adds n values to the first n slots of a chain. */
static void add_to_slots(ib_accumulator *acc, int chain, const void *values, ib_dtype type, int64_t n) {
    const ib_chain_columns slots = acc->chains[chain];
    if (type == IB_f32 && !acc->checks[chain] &&
        ib_simd.sums->add_plainly(slots.hi, &acc->addends[chain], values, n))
        return;
    acc->checks[chain] = true;
    if (!ib_simd.sums->add_each[type == IB_f64](slots.hi, slots.lo, acc->scratch, values, n)) return;
    for (int64_t row = 0; row < n; row += acc->cols)
        for (int64_t col = 0; col < acc->cols; col++)
            if (ib_must_spill(acc->scratch[row + col]))
                ib_ledger_add(ledger_of(acc, col, chain / 2), acc->scratch[row + col]);
}

static void add_values(ib_accumulator *acc, int chain, const void *values, ib_dtype type, int64_t n) {
    if (has_one_slot(acc)) {
        const ib_chain_columns slot = acc->chains[chain];
        ib_chain own = {*slot.hi, *slot.lo};
        ib_simd.sums->add_tile[type == IB_f64](&own, ledger_of(acc, 0, chain / 2), values, n, acc->scratch);
        *slot.hi = own.hi;
        *slot.lo = own.lo;
        return;
    }
    const int64_t slots = acc->rows * acc->cols;
    for (int64_t done = 0; done < n; done += slots)
        add_to_slots(acc, chain, (const char *)values + done * ib_size_of(type), type,
                     ib_min(slots, n - done));
}

static void add_products(ib_accumulator *acc, const double *a, const double *b, int64_t n) {
    if (ib_simd.sums->split_products(acc->results, acc->errors, a, b, n))
        for (int64_t i = 0; i < n; i++)
            if (ib_product_is_extreme(a[i], b[i]))
                ib_ledger_add_product(ledger_of(acc, i % acc->cols, 0), a[i], b[i]);
    add_values(acc, 0, acc->results, IB_f64, n);
    add_values(acc, 1, acc->errors, IB_f64, n);
}

static void add_entries(ib_accumulator *acc, int sum, const double *entries, int64_t n) {
    for (int64_t i = 0; i < n; i++)
        if (entries[i] != 0) ib_ledger_add_entry(ledger_of(acc, i % acc->cols, sum), entries[i]);
}

static void add_to_counts(ib_accumulator *acc, const double *counts, int64_t n) {
    ib_simd.ops->op[IB_OP_add][IB_f64](acc->counts, acc->counts, counts, NULL, n);
}

static void count(ib_accumulator *acc, const ib_b8 *counted, int64_t n) {
    if (has_one_slot(acc)) {
        *acc->counts += (double)ib_simd.sums->total[IB_b8](counted, n);
        return;
    }
    const int64_t slots = acc->rows * acc->cols;
    ib_simd.casts->cast[IB_b8][IB_f64](acc->scratch, counted, NULL, NULL, n);
    for (int64_t done = 0; done < n; done += slots)
        add_to_counts(acc, acc->scratch + done, ib_min(slots, n - done));
}

void ib_sums_add(ib_accumulator *acc, int64_t n) {
    const ib_program *program = plan_of(acc)->program;
    const void *const *value = acc->machine.value;
    for (const ib_instruction *term = program->code + acc->machine.count; term < acc->sink; term++) {
        if (term->kind == IB_COUNT)
            count(acc, value[term->arg[0]], n);
        else if (term->kind == IB_ERROR)
            add_values(acc, 1, value[term->arg[0]], IB_f64, n);
        else if (term->kind == IB_ENTRY)
            add_entries(acc, term->slot, value[term->arg[0]], n);
        else if (term->arg_count == 2)
            add_products(acc, value[term->arg[0]], value[term->arg[1]], n);
        else if (term->kind == IB_TERM)
            add_values(acc, 2 * term->slot, value[term->arg[0]], ib_value_type(program, term->arg[0]), n);
    }
}

void ib_sums_join(ib_accumulator *acc, const ib_accumulator *from, int64_t first, int64_t n) {
    if (acc->counts_elements) add_to_counts(acc, from->counts + first, n);
    for (int k = 0; k < 2 * IB_MAX_SUMS; k++) {
        if (!is_used(acc, k)) continue;
        const double *hi = from->chains[k].hi + first, *lo = from->chains[k].lo + first;
        for (int64_t i = 0; i < n; i++) acc->results[i] = ib_chain_low_part((ib_chain){hi[i], lo[i]});
        add_to_slots(acc, k, hi, IB_f64, n);
        add_to_slots(acc, k, acc->results, IB_f64, n);
    }
    for (int64_t k = 0; from != acc && from->spilled && k < acc->cols * acc->formula.sums; k++)
        if (from->ledgers[k].load) ib_ledger_merge(ledger_of(acc, 0, 0) + k, &from->ledgers[k]);
}

static ib_chain chain_at(const ib_accumulator *acc, int chain, int64_t col) {
    return is_used(acc, chain) ? (ib_chain){acc->chains[chain].hi[col], acc->chains[chain].lo[col]}
                               : (ib_chain){0, 0};
}

void ib_sums_finish(ib_accumulator *acc) {
    double *unsure = acc->scratch;
    if (!ib_simd.sums->finish(acc->results, unsure, acc->chains, acc->counts, acc->cols, acc->formula) &&
        !acc->spilled)
        return;
    for (int64_t col = 0; col < acc->cols; col++) {
        bool exactly = unsure[col] != 0;
        for (int s = 0; acc->spilled && s < acc->formula.sums; s++)
            exactly |= ledger_of(acc, col, s)->load != 0;
        if (!exactly) continue;
        ib_sum sums[IB_MAX_SUMS];
        for (int s = 0; s < IB_MAX_SUMS; s++)
            sums[s] = (ib_sum){chain_at(acc, 2 * s, col), chain_at(acc, 2 * s + 1, col)};
        acc->results[col] = ib_formula_exactly(sums, ledger_of(acc, col, 0), acc->counts[col], acc->formula);
        if (ib_formula_lacks_values(acc->counts[col], acc->formula)) acc->machine.faults |= IB_FAULT_TOO_FEW;
    }
}

void ib_sums_export(ib_accumulator *acc, ib_rectangle outputs) {
    const ib_plan *plan = plan_of(acc);
    const int64_t plane = ib_plan_size(plan, 0, plan->kept);
    for (int64_t col = 0; col < acc->cols; col++)
        ib_sum_export((double *)ib_element(outputs, 0, col), plane, (int)plan->room,
                      (ib_sum){chain_at(acc, 0, col), chain_at(acc, 1, col)}, ledger_of(acc, col, 0));
}
