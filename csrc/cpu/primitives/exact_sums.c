#include "cpu/primitives/exact_sums.h"

#include "core/primitives/reduce.h"
#include "math/exact/partial_sum.h"

#define FIRST_TOP_GUESS 16

static const ib_reduce_job *job_of(const ib_plan *plan) { return plan->job; }

static const ib_plan *plan_of(const ib_accumulator *acc) { return acc->interpreter.tiling->plan; }
static bool runs_along(const ib_accumulator *acc) { return ib_runs_along_lines(acc->interpreter.tiling); }

/* A variance always reads the errors of its first sum. */
static bool is_used(const ib_accumulator *acc, int dd) {
    return dd == 1 ? acc->formula.has_products || acc->formula.sums > 1
                   : dd % 2 == 0 && dd < 2 * acc->formula.sums;
}

void ib_sums_start(ib_accumulator *acc, char *memory, size_t region) {
    const ib_plan *plan = plan_of(acc);
    acc->counts_elements = ib_program_has(plan->program, IB_COUNT);
    acc->exports = ib_program_has(plan->program, IB_EXPORT);
    acc->imports = ib_program_has(plan->program, IB_ENTRY);
    acc->formula = (ib_formula){acc->sink->op,
                                ib_program_has_products(plan->program),
                                acc->counts_elements || job_of(plan)->divisor > 1,
                                acc->sink->type != IB_f64,
                                job_of(plan)->root,
                                job_of(plan)->ddof};
    acc->counts = (double *)memory;
    acc->errors = (double *)(memory + region);
    for (size_t k = 0; k < 2 * IB_MAX_SUMS; k++)
        acc->dds[k] = (ib_dd_columns){(double *)(memory + (2 + 2 * k) * region),
                                      (double *)(memory + (3 + 2 * k) * region)};
    for (size_t s = 0; s < IB_MAX_SUMS; s++) {
        acc->plain[s] = (double *)(memory + (2 + 4 * IB_MAX_SUMS + s) * region);
        acc->leftovers[s] = (double *)(memory + (2 + 5 * IB_MAX_SUMS + s) * region);
    }
    for (int i = acc->interpreter.count; i < plan->program->count; i++) acc->top_guess[i] = FIRST_TOP_GUESS;
    acc->superaccumulators = (ib_superaccumulator *)(memory + IB_SUM_REGIONS * region);
    const double divisor = (double)job_of(plan)->divisor;
    ib_fill(acc->counts, &divisor,
            runs_along(acc) ? acc->interpreter.tiling->rows : acc->interpreter.tiling->cols, sizeof(double));
}

static const ib_plain_terms NO_TERMS = {0, INT16_MIN, INT16_MAX};

static void clear_slots(const ib_accumulator *acc, double *slots) {
    memset(slots, 0, (size_t)acc->slots * sizeof *slots);
}

void ib_sums_clear(ib_accumulator *acc, bool is_first_attempt) {
    acc->slots = acc->rows * acc->cols;
    acc->spilled = acc->dds_are_cleared = acc->has_dropped = false;
    acc->may_drop = is_first_attempt && !acc->exports && !acc->imports;
    if (acc->counts_elements) clear_slots(acc, acc->counts);
    for (int s = 0; s < acc->formula.sums; s++) acc->in_plain[s] = NO_TERMS;
}

void ib_sums_need_dds(ib_accumulator *acc) {
    for (int k = 0; !acc->dds_are_cleared && k < 2 * IB_MAX_SUMS; k++) {
        if (!is_used(acc, k)) continue;
        clear_slots(acc, acc->dds[k].hi);
        clear_slots(acc, acc->dds[k].lo);
        if (k % 2 == 0) clear_slots(acc, acc->leftovers[k / 2]);
    }
    acc->dds_are_cleared = true;
}

ib_superaccumulator *ib_sums_superaccumulator(ib_accumulator *acc, int64_t col, int sum) {
    for (int64_t k = 0; !acc->spilled && k < acc->cols * acc->formula.sums; k++)
        acc->superaccumulators[k].load = 0;
    acc->spilled = true;
    return &acc->superaccumulators[col * acc->formula.sums + sum];
}

void ib_sums_drop(ib_accumulator *acc, int64_t col, int sum, double bound) {
    acc->leftovers[sum][col] += bound;
    acc->has_dropped = true;
}

void ib_sums_add_to_slots(ib_accumulator *acc, int dd, ib_summands x, int64_t n) {
    double *leftovers = acc->leftovers[dd / 2];
    ib_sums_need_dds(acc);
    if (!ib_simd.sums->add_each[x.kind](acc->dds[dd], leftovers, &x, n, acc->may_drop)) return;
    if (acc->may_drop) {
        acc->has_dropped = true;
        return;
    }
    for (int64_t row = 0; row < n; row += acc->cols)
        for (int64_t col = 0; col < acc->cols; col++)
            if (leftovers[row + col] != 0)
                ib_superaccumulator_add(ib_sums_superaccumulator(acc, col, dd / 2), leftovers[row + col]);
    memset(leftovers, 0, (size_t)n * sizeof *leftovers);
}

static void move_plain_sums(ib_accumulator *acc, int sum) {
    if (acc->in_plain[sum].count > 0)
        ib_sums_add_to_slots(acc, 2 * sum, ib_f64_summands(acc->plain[sum]), acc->slots);
    acc->in_plain[sum] = NO_TERMS;
}

/* Leaves everything in the double-doubles and the superaccumulators. */
static void move_all_to_dds(ib_accumulator *acc) {
    ib_sums_need_dds(acc);
    for (int s = 0; s < acc->formula.sums; s++) move_plain_sums(acc, s);
}

static bool adds_exactly(ib_plain_terms terms) {
    return terms.top - terms.bottom <= ib_spare_bits(terms.count);
}

bool ib_sums_make_plain_room(ib_accumulator *acc, int sum, ib_exponents exponents, int64_t count) {
    const ib_plain_terms held = acc->in_plain[sum], added = {count, exponents.top, exponents.bottom};
    if (!adds_exactly(added)) return false;
    const ib_plain_terms all = {held.count + count, (int)ib_max(held.top, added.top),
                                (int)ib_min(held.bottom, added.bottom)};
    if (!adds_exactly(all)) move_plain_sums(acc, sum);
    if (acc->in_plain[sum].count == 0) clear_slots(acc, acc->plain[sum]);
    acc->in_plain[sum] = adds_exactly(all) ? all : added;
    return true;
}

static void add_arrays(double *sums, const double *x, int64_t n) {
    ib_simd.ops->op[IB_OP_add][IB_f64](sums, sums, x, NULL, n);
}

void ib_sums_join(ib_accumulator *acc, ib_accumulator *from, int64_t first, int64_t n) {
    move_all_to_dds(acc);
    move_all_to_dds(from);
    if (acc->counts_elements) add_arrays(acc->counts, from->counts + first, n);
    for (int s = 0; from->has_dropped && s < acc->formula.sums; s++)
        add_arrays(acc->leftovers[s], from->leftovers[s] + first, n);
    acc->has_dropped |= from->has_dropped;
    for (int k = 0; k < 2 * IB_MAX_SUMS; k++) {
        if (!is_used(acc, k)) continue;
        const double *hi = from->dds[k].hi + first, *lo = from->dds[k].lo + first;
        for (int64_t i = 0; i < n; i++) acc->results[i] = ib_dd_low_part((ib_double_double){hi[i], lo[i]});
        ib_sums_add_to_slots(acc, k, ib_f64_summands(hi), n);
        ib_sums_add_to_slots(acc, k, ib_f64_summands(acc->results), n);
    }
    for (int64_t k = 0; from != acc && from->spilled && k < acc->cols * acc->formula.sums; k++)
        if (from->superaccumulators[k].load)
            ib_superaccumulator_merge(ib_sums_superaccumulator(acc, 0, 0) + k, &from->superaccumulators[k]);
}

static ib_double_double dd_at(const ib_accumulator *acc, int dd, int64_t col) {
    return is_used(acc, dd) ? (ib_double_double){acc->dds[dd].hi[col], acc->dds[dd].lo[col]}
                            : (ib_double_double){0, 0};
}

/* For float32 values that are all in the plain sums. Rounding twice is harmless: a quotient of two doubles
 * lands on a tie between two float32 values only if it is that tie, as long as the tie times the divisor
 * is a double. */
static bool finish_plainly(ib_accumulator *acc) {
    const int64_t divisor = job_of(plan_of(acc))->divisor;
    const ib_formula formula = acc->formula;
    if (acc->dds_are_cleared || acc->spilled || acc->counts_elements || formula.sums > 1 || formula.root ||
        divisor >= 1 << 28)
        return false;
    const ib_op op = divisor == 1 ? IB_OP_multiply : IB_OP_divide; /* either gives NaN its one form */
    ib_simd.ops->op[op][IB_f64](acc->results, acc->plain[0], acc->counts, NULL, acc->cols);
    return true;
}

/* Rounds each column's formula. Overwrites the superaccumulators, and leaves them unused. */
static void evaluate(ib_accumulator *acc, double *results) {
    double *unsure = acc->scratch;
    if (!ib_simd.sums->finish(results, unsure, acc->dds, acc->counts, acc->cols, acc->formula) &&
        !acc->spilled)
        return;
    for (int64_t col = 0; col < acc->cols; col++) {
        bool exactly = unsure[col] != 0;
        for (int s = 0; acc->spilled && s < acc->formula.sums; s++)
            exactly |= ib_sums_superaccumulator(acc, col, s)->load != 0;
        if (!exactly) continue;
        ib_sum sums[IB_MAX_SUMS];
        for (int s = 0; s < IB_MAX_SUMS; s++)
            sums[s] = (ib_sum){dd_at(acc, 2 * s, col), dd_at(acc, 2 * s + 1, col)};
        results[col] =
            ib_formula_exactly(sums, ib_sums_superaccumulator(acc, col, 0), acc->counts[col], acc->formula);
        if (ib_formula_lacks_values(acc->counts[col], acc->formula))
            acc->interpreter.faults |= IB_FAULT_TOO_FEW;
    }
    acc->spilled = false;
}

/* How far the first sum must be moved, either way, to outweigh all that a column dropped. A variance's
 * numerator is n Q - S², so an error e in S counts as (2 |S| + e) e / n in Q. The factor 2 and the last terms
 * cover the roundings of the bounds and of the move. */
static double margin_of(const ib_accumulator *acc, int64_t col) {
    const ib_double_double first = dd_at(acc, 0, col);
    double bound = acc->leftovers[0][col];
    bool has_dropped = bound != 0;
    for (int s = 1; s < acc->formula.sums; s++) {
        const ib_double_double values = dd_at(acc, 2 * s, col);
        const double error = acc->leftovers[s][col];
        bound += (2 * ib_magnitude_f64(values.hi + values.lo) + error) * error / acc->counts[col];
        has_dropped |= error != 0;
    }
    if (!has_dropped || !ib_isfinite_f64(first.hi)) return 0;
    return 2 * bound + 0x1p-50 * ib_magnitude_f64(first.lo) + 0x1p-100 * ib_magnitude_f64(first.hi) +
           0x1p-1070;
}

/* Each result rises with its first sum, so it is certain if both ends of that sum's interval give it. */
static bool evaluate_with_margins(ib_accumulator *acc) {
    double *const lo = acc->dds[0].lo, *const upper_lo = acc->plain[0];
    for (int64_t col = 0; col < acc->cols; col++) {
        const double margin = margin_of(acc, col), size = ib_magnitude_f64(acc->dds[0].hi[col] + lo[col]);
        if (margin != 0 && !(margin < 0x1p-40 * size)) return false;
        upper_lo[col] = lo[col] + margin;
        lo[col] -= margin;
    }
    evaluate(acc, acc->errors);
    memcpy(lo, upper_lo, (size_t)acc->cols * sizeof *lo);
    evaluate(acc, acc->results);
    ib_loop *const narrow = ib_simd.casts->cast[IB_f64][acc->sink->type];
    narrow(acc->scratch, acc->errors, NULL, NULL, acc->cols);
    narrow(acc->errors, acc->results, NULL, NULL, acc->cols);
    return memcmp(acc->scratch, acc->errors, (size_t)(acc->cols * ib_size_of(acc->sink->type))) == 0;
}

bool ib_sums_finish(ib_accumulator *acc) {
    if (finish_plainly(acc)) return true;
    move_all_to_dds(acc);
    if (acc->has_dropped) return evaluate_with_margins(acc);
    evaluate(acc, acc->results);
    return true;
}

void ib_sums_export(ib_accumulator *acc, ib_rectangle outputs) {
    const ib_plan *plan = plan_of(acc);
    const int64_t plane = ib_plan_size(plan, 0, plan->kept);
    move_all_to_dds(acc);
    for (int64_t col = 0; col < acc->cols; col++)
        ib_sum_export((double *)ib_element(outputs, 0, col), plane, job_of(plan)->planes,
                      (ib_sum){dd_at(acc, 0, col), dd_at(acc, 1, col)},
                      ib_sums_superaccumulator(acc, col, 0));
}
