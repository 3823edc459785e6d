/* An accumulator's exact sums. Along lines each takes its row of a tile; across them, a row of slots at a
 * time. */
#include "core/primitives/reduce.h"
#include "cpu/primitives/accumulator.h"
#include "math/exact/partial_sum.h"

#define SHORTEST_ROW 5 /* that leaves the scratch room for row_sums */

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
    for (size_t s = 0; s < IB_MAX_SUMS; s++)
        acc->plain[s] = (double *)(memory + (2 + 4 * IB_MAX_SUMS + s) * region);
    acc->superaccumulators = (ib_superaccumulator *)(memory + IB_SUM_REGIONS * region);
    const double divisor = (double)job_of(plan)->divisor;
    ib_fill(acc->counts, &divisor,
            runs_along(acc) ? acc->interpreter.tiling->rows : acc->interpreter.tiling->cols, sizeof(double));
}

static const ib_addends NO_ADDENDS = {0, 0, UINT32_MAX};

static void clear_slots(const ib_accumulator *acc, double *slots) {
    memset(slots, 0, (size_t)acc->slots * sizeof *slots);
}

void ib_sums_clear(ib_accumulator *acc) {
    acc->slots = acc->rows * acc->cols;
    acc->spilled = acc->dds_are_cleared = false;
    if (acc->counts_elements) clear_slots(acc, acc->counts);
    for (int s = 0; s < acc->formula.sums; s++) acc->addends[s] = NO_ADDENDS;
}

/* Short sums of float32 values never need them. */
static void need_dds(ib_accumulator *acc) {
    for (int k = 0; !acc->dds_are_cleared && k < 2 * IB_MAX_SUMS; k++) {
        if (!is_used(acc, k)) continue;
        clear_slots(acc, acc->dds[k].hi);
        clear_slots(acc, acc->dds[k].lo);
    }
    acc->dds_are_cleared = true;
}

static ib_superaccumulator *superaccumulator_of(ib_accumulator *acc, int64_t col, int sum) {
    for (int64_t k = 0; !acc->spilled && k < acc->cols * acc->formula.sums; k++)
        acc->superaccumulators[k].load = 0;
    acc->spilled = true;
    return &acc->superaccumulators[col * acc->formula.sums + sum];
}

/* Adds n values to the first n slots of a double-double. */
static void add_to_slots(ib_accumulator *acc, int dd, const void *values, ib_dtype type, int64_t n) {
    const ib_dd_columns slots = acc->dds[dd];
    need_dds(acc);
    if (!ib_simd.sums->add_each[type == IB_f64](slots.hi, slots.lo, acc->scratch, values, n)) return;
    for (int64_t row = 0; row < n; row += acc->cols)
        for (int64_t col = 0; col < acc->cols; col++)
            if (ib_must_spill(acc->scratch[row + col]))
                ib_superaccumulator_add(superaccumulator_of(acc, col, dd / 2), acc->scratch[row + col]);
}

static void move_plain_sums(ib_accumulator *acc, int sum) {
    if (acc->addends[sum].count > 0) add_to_slots(acc, 2 * sum, acc->plain[sum], IB_f64, acc->slots);
    acc->addends[sum] = NO_ADDENDS;
}

/* Leaves everything in the double-doubles and the superaccumulators. */
static void move_all_to_dds(ib_accumulator *acc) {
    need_dds(acc);
    for (int s = 0; s < acc->formula.sums; s++) move_plain_sums(acc, s);
}

/* Adds `each` values to each of the first n slots, unless even fresh plain sums might round. */
static bool add_plainly(ib_accumulator *acc, int sum, const float *x, int64_t n, int64_t each) {
    ib_addends *seen = &acc->addends[sum];
    if (seen->count > 0 && ib_simd.sums->add_plainly(acc->plain[sum], seen, x, n, each)) return true;
    move_plain_sums(acc, sum);
    clear_slots(acc, acc->plain[sum]);
    return ib_simd.sums->add_plainly(acc->plain[sum], seen, x, n, each);
}

/* Room for what each row of a tile adds to a double-double. Values and errors have theirs apart. */
static ib_dd_columns row_sums(const ib_accumulator *acc, int dd) {
    double *const room =
        acc->scratch + (1 + 2 * (dd % 2)) * acc->cols; /* adding leaves remainders before it */
    return (ib_dd_columns){room, room + acc->cols};
}

static void add_row_sums(ib_accumulator *acc, int dd) {
    add_to_slots(acc, dd, row_sums(acc, dd).hi, IB_f64, acc->cols);
    add_to_slots(acc, dd, row_sums(acc, dd).lo, IB_f64, acc->cols);
}

static bool add_rows_together(ib_accumulator *acc, int dd, const void *values, ib_dtype type, int64_t each) {
    if (type == IB_f32) return add_plainly(acc, dd / 2, values, acc->cols, each);
    if (each < SHORTEST_ROW || !ib_simd.sums->sum_rows(row_sums(acc, dd), values, acc->cols, each))
        return false;
    add_row_sums(acc, dd);
    return true;
}

static void add_rows(ib_accumulator *acc, int dd, const char *values, ib_dtype type, int64_t each) {
    if (acc->cols > 1 && add_rows_together(acc, dd, values, type, each)) return;
    need_dds(acc);
    const ib_dd_columns slots = acc->dds[dd];
    for (int64_t k = 0; k < acc->cols; k++, values += each * ib_size_of(type)) {
        ib_double_double own = {slots.hi[k], slots.lo[k]};
        ib_simd.sums->add_tile[type == IB_f64](&own, superaccumulator_of(acc, k, dd / 2), values, each,
                                               acc->scratch);
        slots.hi[k] = own.hi;
        slots.lo[k] = own.lo;
    }
}

static void add_values(ib_accumulator *acc, int dd, const void *values, ib_dtype type, int64_t n) {
    if (runs_along(acc)) {
        add_rows(acc, dd, values, type, n / acc->cols);
        return;
    }
    for (int64_t done = 0; done < n; done += acc->slots) {
        const void *next = (const char *)values + done * ib_size_of(type);
        const int64_t count = ib_min(acc->slots, n - done);
        if (type != IB_f32 || !add_plainly(acc, dd / 2, next, count, 1))
            add_to_slots(acc, dd, next, type, count);
    }
}

/* Which result the ith of a tile's n elements belongs to. */
static int64_t result_of(const ib_accumulator *acc, int64_t i, int64_t n) {
    return acc->cols == 1 ? 0 : runs_along(acc) ? i / (n / acc->cols) : i % acc->cols;
}

static void add_products(ib_accumulator *acc, const double *a, const double *b, int64_t n) {
    const int64_t each = runs_along(acc) ? n / acc->cols : 1;
    if (each >= SHORTEST_ROW &&
        ib_simd.sums->sum_products(row_sums(acc, 0), row_sums(acc, 1), a, b, acc->cols, each)) {
        add_row_sums(acc, 0);
        add_row_sums(acc, 1);
        return;
    }
    if (ib_simd.sums->split_products(acc->results, acc->errors, a, b, n))
        for (int64_t i = 0; i < n; i++)
            if (ib_product_is_extreme(a[i], b[i]))
                ib_superaccumulator_add_product(superaccumulator_of(acc, result_of(acc, i, n), 0), a[i],
                                                b[i]);
    add_values(acc, 0, acc->results, IB_f64, n);
    add_values(acc, 1, acc->errors, IB_f64, n);
}

static void add_narrow_products(ib_accumulator *acc, const float *a, const float *b, int64_t n) {
    const int64_t each = runs_along(acc) ? n / acc->cols : 1;
    if (each >= SHORTEST_ROW && ib_simd.sums->sum_narrow_products(row_sums(acc, 0), a, b, acc->cols, each)) {
        add_row_sums(acc, 0);
        return;
    }
    ib_simd.sums->multiply_exactly(acc->results, a, b, n);
    add_values(acc, 0, acc->results, IB_f64, n);
}

static void add_entries(ib_accumulator *acc, int sum, const double *entries, int64_t n) {
    for (int64_t i = 0; i < n; i++)
        if (entries[i] != 0)
            ib_superaccumulator_add_entry(superaccumulator_of(acc, result_of(acc, i, n), sum), entries[i]);
}

static void add_to_counts(ib_accumulator *acc, const double *counts, int64_t n) {
    ib_simd.ops->op[IB_OP_add][IB_f64](acc->counts, acc->counts, counts, NULL, n);
}

static void count(ib_accumulator *acc, const ib_b8 *counted, int64_t n) {
    if (runs_along(acc)) {
        for (int64_t k = 0, each = n / acc->cols; k < acc->cols; k++)
            acc->counts[k] += (double)ib_simd.sums->total[IB_b8](counted + k * each, each);
        return;
    }
    ib_simd.casts->cast[IB_b8][IB_f64](acc->scratch, counted, NULL, NULL, n);
    for (int64_t done = 0; done < n; done += acc->slots)
        add_to_counts(acc, acc->scratch + done, ib_min(acc->slots, n - done));
}

void ib_sums_add(ib_accumulator *acc, int64_t n) {
    const ib_program *program = plan_of(acc)->program;
    const void *const *value = acc->interpreter.value;
    for (const ib_instruction *term = program->code + acc->interpreter.count; term < acc->sink; term++) {
        if (term->kind == IB_COUNT)
            count(acc, value[term->arg[0]], n);
        else if (term->kind == IB_ERROR)
            add_values(acc, 1, value[term->arg[0]], IB_f64, n);
        else if (term->kind == IB_ENTRY)
            add_entries(acc, term->slot, value[term->arg[0]], n);
        else if (term->arg_count == 2 && ib_value_type(program, term->arg[0]) == IB_f32)
            add_narrow_products(acc, value[term->arg[0]], value[term->arg[1]], n);
        else if (term->arg_count == 2)
            add_products(acc, value[term->arg[0]], value[term->arg[1]], n);
        else if (term->kind == IB_TERM)
            add_values(acc, 2 * term->slot, value[term->arg[0]], ib_value_type(program, term->arg[0]), n);
    }
}

void ib_sums_join(ib_accumulator *acc, ib_accumulator *from, int64_t first, int64_t n) {
    move_all_to_dds(acc);
    move_all_to_dds(from);
    if (acc->counts_elements) add_to_counts(acc, from->counts + first, n);
    for (int k = 0; k < 2 * IB_MAX_SUMS; k++) {
        if (!is_used(acc, k)) continue;
        const double *hi = from->dds[k].hi + first, *lo = from->dds[k].lo + first;
        for (int64_t i = 0; i < n; i++) acc->results[i] = ib_dd_low_part((ib_double_double){hi[i], lo[i]});
        add_to_slots(acc, k, hi, IB_f64, n);
        add_to_slots(acc, k, acc->results, IB_f64, n);
    }
    for (int64_t k = 0; from != acc && from->spilled && k < acc->cols * acc->formula.sums; k++)
        if (from->superaccumulators[k].load)
            ib_superaccumulator_merge(superaccumulator_of(acc, 0, 0) + k, &from->superaccumulators[k]);
}

static ib_double_double dd_at(const ib_accumulator *acc, int dd, int64_t col) {
    return is_used(acc, dd) ? (ib_double_double){acc->dds[dd].hi[col], acc->dds[dd].lo[col]}
                            : (ib_double_double){0, 0};
}

/* A quotient of two doubles lands on a tie between two float32 values only if it is that tie, as long as the
 * tie times the divisor is a double. */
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

void ib_sums_finish(ib_accumulator *acc) {
    if (finish_plainly(acc)) return;
    move_all_to_dds(acc);
    double *unsure = acc->scratch;
    if (!ib_simd.sums->finish(acc->results, unsure, acc->dds, acc->counts, acc->cols, acc->formula) &&
        !acc->spilled)
        return;
    for (int64_t col = 0; col < acc->cols; col++) {
        bool exactly = unsure[col] != 0;
        for (int s = 0; acc->spilled && s < acc->formula.sums; s++)
            exactly |= superaccumulator_of(acc, col, s)->load != 0;
        if (!exactly) continue;
        ib_sum sums[IB_MAX_SUMS];
        for (int s = 0; s < IB_MAX_SUMS; s++)
            sums[s] = (ib_sum){dd_at(acc, 2 * s, col), dd_at(acc, 2 * s + 1, col)};
        acc->results[col] =
            ib_formula_exactly(sums, superaccumulator_of(acc, col, 0), acc->counts[col], acc->formula);
        if (ib_formula_lacks_values(acc->counts[col], acc->formula))
            acc->interpreter.faults |= IB_FAULT_TOO_FEW;
    }
}

void ib_sums_export(ib_accumulator *acc, ib_rectangle outputs) {
    const ib_plan *plan = plan_of(acc);
    const int64_t plane = ib_plan_size(plan, 0, plan->kept);
    move_all_to_dds(acc);
    for (int64_t col = 0; col < acc->cols; col++)
        ib_sum_export((double *)ib_element(outputs, 0, col), plane, job_of(plan)->planes,
                      (ib_sum){dd_at(acc, 0, col), dd_at(acc, 1, col)}, superaccumulator_of(acc, col, 0));
}
