/* Adds a tile's terms to an accumulator's exact sums, each by the cheapest method that its exponents allow.
 */
#include "cpu/primitives/exact_sums.h"

#include "core/interrupt.h"
#include "math/exact/partial_sum.h"

#define SHORTEST_ROW 4    /* that leaves the scratch room for four doubles a row */
#define HEADROOM 4        /* bits by which the next tile's values may outgrow this one's */
#define HIGHEST_TOP 950   /* with the headroom, it keeps the pivots and the sums finite */
#define LOWEST_TOP (-800) /* of float64 products that are bounded: the bound then covers any underflow */
/* A range of exponents that needs more splits than these is bounded, if it may be. Ordinary data stays
 * below that, since a sum that cancels would then need a second attempt. */
#define FEW_SPLITS(kind) ((kind) == IB_F32_VALUES ? 2 : 3)
/* Beyond this many, adding to the superaccumulator one value at a time is faster. */
#define MAX_SPLITS 24
#define LINE_AHEAD 2048 /* bytes by which prefetching runs ahead along a line */
#define BLOCK_ROWS 8    /* that are read side by side */
#define MAX_BLOCK_COLS (IB_TILE_BYTES / 8)
#define SHORTEST_RUN 4  /* tiles */
#define LONGEST_RUN 256 /* tiles between two checks for Ctrl-C */

static const ib_plan *plan_of(const ib_accumulator *acc) { return acc->interpreter.tiling->plan; }
static bool runs_along(const ib_accumulator *acc) { return ib_runs_along_lines(acc->interpreter.tiling); }

/* Which column the ith of a tile's n elements belongs to. */
static int64_t column_of(const ib_accumulator *acc, int64_t i, int64_t n) {
    return acc->cols == 1 ? 0 : runs_along(acc) ? i / (n / acc->cols) : i % acc->cols;
}

static void add_to_column(ib_accumulator *acc, int dd, int64_t col, double x) {
    ib_double_double sum = {acc->dds[dd].hi[col], acc->dds[dd].lo[col]};
    const double left = ib_dd_add(&sum, x);
    acc->dds[dd].hi[col] = sum.hi;
    acc->dds[dd].lo[col] = sum.lo;
    if (!ib_must_spill(left)) return;
    if (acc->may_drop)
        ib_sums_drop(acc, col, dd / 2, ib_magnitude_f64(left));
    else
        ib_superaccumulator_add(ib_sums_superaccumulator(acc, col, dd / 2), left);
}

/* For a product that is not the sum of two doubles: see ib_product_is_extreme. */
static void add_extreme_product(ib_accumulator *acc, int64_t col, double a, double b) {
    if (acc->may_drop)
        ib_sums_drop(acc, col, 0, ib_magnitude_f64(a * b) + 0x1p-900);
    else
        ib_superaccumulator_add_product(ib_sums_superaccumulator(acc, col, 0), a, b);
}

/* The highest `top` at which the lower parts of n summands still add up exactly. */
static int highest_top(ib_exponents exponents, int64_t n) { return exponents.bottom + 2 * ib_spare_bits(n); }

static bool split_is_exact(ib_exponents exponents, int64_t n, int top) {
    return exponents.all_finite && exponents.top <= top && top <= highest_top(exponents, n);
}

/* A call of split_rows or split_columns, but for the place to split at. */
typedef struct {
    ib_split_loop *loop;
    ib_summands x;
    int64_t rows, cols;
    int64_t count; /* of summands, from which the loop finds that place */
    ib_dd_columns sums[2];
} split_call;

/* `parts` has room for four arrays of `spacing` doubles. */
static split_call row_split(ib_summands x, int64_t rows, int64_t length, double *parts, int64_t spacing) {
    return (split_call){ib_simd.sums->split_rows[x.kind],
                        x,
                        rows,
                        length,
                        length,
                        {{parts, parts + spacing}, {parts + 2 * spacing, parts + 3 * spacing}}};
}

static ib_exponents split(const split_call *call, int top) {
    return call->loop(call->sums, &call->x, call->rows, call->cols, top);
}

/* Splits at *top, which is a guess from earlier tiles. If the exponents then show that another `top` makes
 * the sums exact, it splits again at that. Returns whether they are exact. */
static bool split_exactly(const split_call *call, ib_exponents *exponents, int *top) {
    const ib_exponents found = *exponents = split(call, *top);
    if (split_is_exact(found, call->count, *top)) return true;
    const int highest = highest_top(found, call->count);
    if (!found.all_finite || found.top > ib_min(highest, HIGHEST_TOP)) return false;
    *top = found.top + (int)ib_min((highest - found.top) / 2, HEADROOM);
    split(call, *top);
    return true;
}

/* Adds a split's sums to the first slots, if they are exact. Returns whether they are. */
static bool add_by_splitting(ib_accumulator *acc, int dd, const split_call *call, int *top) {
    ib_exponents exponents;
    if (!split_exactly(call, &exponents, top)) return false;
    for (int k = 0; k < (call->x.kind == IB_F64_PRODUCTS ? 2 : 1); k++) {
        ib_sums_add_to_slots(acc, dd + k, ib_f64_summands(call->sums[k].hi), acc->cols);
        ib_sums_add_to_slots(acc, dd + k, ib_f64_summands(call->sums[k].lo), acc->cols);
    }
    return true;
}

/* Adds sums of `count` float32 values to the first slots, if they are exact. Returns whether they are. */
static bool add_plain_sums(ib_accumulator *acc, int sum, const double *sums, ib_exponents exponents,
                           int64_t count) {
    if (!ib_sums_make_plain_room(acc, sum, exponents, count)) return false;
    ib_simd.ops->op[IB_OP_add][IB_f64](acc->plain[sum], acc->plain[sum], sums, NULL, acc->cols);
    return true;
}

/* After split_exactly, for a row whose lower parts cannot add up exactly. Makes sure that they are small, and
 * returns a bound on the error of their sum: n - 1 roundings of up to n halves of a last place, doubled. */
static double bound_row(const split_call *call, int needed, int *top) {
    const int64_t n = call->count;
    if (call->x.kind == IB_F64_PRODUCTS) needed = (int)ib_max(needed, LOWEST_TOP);
    if (*top < needed || *top > needed + 2 * HEADROOM) {
        *top = needed + HEADROOM;
        split(call, *top);
    }
    const int count_bits = 53 - ib_spare_bits(n), place = *top - ib_spare_bits(n);
    return ib_power_of_two(place + 2 * count_bits - 53);
}

/* Drops nothing, whatever the values. They may be in the scratch. */
static void add_any_doubles(ib_accumulator *acc, int dd, int64_t col, const double *x, int64_t n,
                            ib_exponents exponents) {
    const int bits = ib_spare_bits(n);
    if (!exponents.all_finite) {
        add_to_column(acc, dd, col, ib_simd.sums->sum_non_finite(x, n));
    } else if (exponents.top <= HIGHEST_TOP && exponents.top - exponents.bottom <= MAX_SPLITS * bits) {
        for (int place = exponents.top; place > exponents.bottom; x = acc->scratch) {
            place = (int)ib_max(place - bits, exponents.bottom);
            add_to_column(acc, dd, col, ib_simd.sums->extract(acc->scratch, x, n, place));
        }
    } else {
        ib_superaccumulator *superaccumulator = ib_sums_superaccumulator(acc, col, dd / 2);
        for (int64_t i = 0; i < n; i++) {
            ib_superaccumulator_make_room(superaccumulator);
            ib_limbs_add_bits(superaccumulator, ib_whole_significand(x[i]), ib_last_place(x[i]), x[i] < 0);
        }
    }
}

static void add_row(ib_accumulator *acc, int dd, int64_t col, ib_summands x, int64_t n, int *top);

static void add_any_row(ib_accumulator *acc, int dd, int64_t col, ib_summands x, int64_t n,
                        ib_exponents exponents) {
    if (x.kind == IB_F64_PRODUCTS) {
        const double *a = x.a, *b = x.b;
        if (ib_simd.sums->split_products(acc->results, acc->errors, a, b, n))
            for (int64_t i = 0; i < n; i++)
                if (ib_product_is_extreme(a[i], b[i])) add_extreme_product(acc, col, a[i], b[i]);
        int top = 0;
        add_row(acc, 0, col, ib_f64_summands(acc->results), n, &top);
        add_row(acc, 1, col, ib_f64_summands(acc->errors), n, &top);
        return;
    }
    if (x.kind == IB_F32_VALUES) ib_simd.casts->cast[IB_f32][IB_f64](acc->scratch, x.a, NULL, NULL, n);
    if (x.kind == IB_F32_PRODUCTS) ib_simd.sums->multiply_exactly(acc->scratch, x.a, x.b, n);
    add_any_doubles(acc, dd, col, x.kind == IB_F64_VALUES ? x.a : acc->scratch, n, exponents);
}

static void add_row(ib_accumulator *acc, int dd, int64_t col, ib_summands x, int64_t n, int *top) {
    if (ib_isnan_f64(acc->dds[dd].hi[col])) return;
    double parts[4];
    const split_call call = row_split(x, 1, n, parts, 1);
    ib_exponents exponents;
    if (!split_exactly(&call, &exponents, top)) {
        const bool may_drop = acc->may_drop && exponents.all_finite;
        if (may_drop && exponents.top > HIGHEST_TOP) {
            ib_sums_drop(acc, col, dd / 2, ib_inf_f64());
            return;
        }
        if (!may_drop || exponents.top - exponents.bottom <= FEW_SPLITS(x.kind) * ib_spare_bits(n)) {
            add_any_row(acc, dd, col, x, n, exponents);
            return;
        }
        ib_sums_drop(acc, col, dd / 2, bound_row(&call, exponents.top, top));
    }
    for (int k = 0; k < (x.kind == IB_F64_PRODUCTS ? 4 : 2); k++)
        add_to_column(acc, dd + k / 2, col, parts[k]);
}

/* Each row of the tile belongs to one column of the accumulator. */
static void add_along(ib_accumulator *acc, int dd, ib_summands x, int64_t length, int *top) {
    if (x.kind == IB_F32_VALUES) {
        const ib_exponents exponents = ib_simd.sums->sum_rows_plainly(acc->results, &x, acc->cols, length);
        if (add_plain_sums(acc, dd / 2, acc->results, exponents, length)) return;
    }
    if (acc->cols > 1 && length >= SHORTEST_ROW) {
        const split_call together = row_split(x, acc->cols, length, acc->scratch, acc->cols);
        if (add_by_splitting(acc, dd, &together, top)) return;
    }
    ib_sums_need_dds(acc);
    for (int64_t col = 0; col < acc->cols; col++)
        add_row(acc, dd, col, ib_summands_from(x, col * length), length, top);
}

static bool are_zeros(const double *x, int64_t n) {
    return x[0] == 0 && memcmp(x, x + 1, (size_t)(n - 1) * sizeof *x) == 0;
}

/* The tile's elements go to the slots in turn. */
static void add_across(ib_accumulator *acc, int dd, ib_summands x, int64_t n) {
    if (x.kind == IB_F64_PRODUCTS) {
        const double *a = x.a, *b = x.b;
        const bool has_extremes = ib_simd.sums->split_products(acc->results, acc->errors, a, b, n);
        add_across(acc, 0, ib_f64_summands(acc->results), n);
        if (!are_zeros(acc->errors, n)) add_across(acc, 1, ib_f64_summands(acc->errors), n);
        for (int64_t i = 0; has_extremes && i < n; i++)
            if (ib_product_is_extreme(a[i], b[i])) add_extreme_product(acc, column_of(acc, i, n), a[i], b[i]);
        return;
    }
    const bool plainly =
        x.kind == IB_F32_VALUES && ib_sums_make_plain_room(acc, dd / 2, ib_simd.sums->find_exponents(x.a, n),
                                                           ib_divide_up(n, acc->slots));
    for (int64_t done = 0; done < n; done += acc->slots) {
        const ib_summands next = ib_summands_from(x, done);
        if (plainly)
            ib_simd.sums->add_each_plainly(acc->plain[dd / 2], &next, ib_min(acc->slots, n - done));
        else
            ib_sums_add_to_slots(acc, dd, next, ib_min(acc->slots, n - done));
    }
}

static void add_entries(ib_accumulator *acc, int sum, const double *entries, int64_t n) {
    for (int64_t i = 0; i < n; i++)
        if (entries[i] != 0)
            ib_superaccumulator_add_entry(ib_sums_superaccumulator(acc, column_of(acc, i, n), sum),
                                          entries[i]);
}

static void add_counts(ib_accumulator *acc, const ib_b8 *counted, int64_t n) {
    if (runs_along(acc)) {
        for (int64_t col = 0, length = n / acc->cols; col < acc->cols; col++)
            acc->counts[col] += (double)ib_simd.sums->total[IB_b8](counted + col * length, length);
        return;
    }
    ib_simd.casts->cast[IB_b8][IB_f64](acc->scratch, counted, NULL, NULL, n);
    for (int64_t done = 0; done < n; done += acc->slots)
        ib_simd.ops->op[IB_OP_add][IB_f64](acc->counts, acc->counts, acc->scratch + done, NULL,
                                           ib_min(acc->slots, n - done));
}

/* How far beyond a value lies the memory that a later tile will read for it. 0 unless it is read in place. */
static int64_t bytes_ahead(const ib_accumulator *acc, int value) {
    const ib_tiling *tiling = acc->interpreter.tiling;
    const ib_plan *plan = tiling->plan;
    const ib_instruction *load = &plan->program->code[value];
    if (load->kind != IB_LOAD || acc->interpreter.value[value] == acc->interpreter.buffer[value]) return 0;
    return runs_along(acc) ? LINE_AHEAD : tiling->rows * plan->axis[tiling->row_axis].stride[load->slot];
}

static ib_summand_kind kind_of(const ib_accumulator *acc, const ib_instruction *term) {
    const bool are_f32 = ib_value_type(plan_of(acc)->program, term->arg[0]) == IB_f32;
    if (term->arg_count == 2) return are_f32 ? IB_F32_PRODUCTS : IB_F64_PRODUCTS;
    return are_f32 ? IB_F32_VALUES : IB_F64_VALUES;
}

static ib_summands summands_of(const ib_accumulator *acc, const ib_instruction *term) {
    const int a = term->arg[0], b = term->arg[term->arg_count - 1];
    return (ib_summands){kind_of(acc, term), acc->interpreter.value[a], acc->interpreter.value[b],
                         bytes_ahead(acc, a), bytes_ahead(acc, b)};
}

/* The size of the integer type from which a float64 value was cast, or else 0. */
static int integer_size(const ib_accumulator *acc, int value) {
    const ib_program *program = plan_of(acc)->program;
    const ib_instruction *cast = &program->code[value];
    if (cast->kind != IB_CAST || cast->type != IB_f64) return 0;
    const ib_dtype from = ib_value_type(program, cast->arg[0]);
    return ib_is_integer(from) ? ib_size_of(from) : 0;
}

/* The high half of a 64-bit integer is usually zero. A sum's last term never vanishes, so that something
 * starts the sum. */
static bool vanishes(const ib_accumulator *acc, const ib_instruction *term, int64_t n) {
    const int a = term->arg[0], b = term->arg[term->arg_count - 1];
    return term[1].kind == IB_TERM && term[1].slot == term->slot && integer_size(acc, a) &&
           integer_size(acc, b) &&
           (are_zeros(acc->interpreter.value[a], n) || are_zeros(acc->interpreter.value[b], n));
}

/* Integers of up to 32 bits add up exactly in plain doubles. Returns whether it has added the term so. */
static bool add_integers_across(ib_accumulator *acc, const ib_instruction *term, int64_t n) {
    const int bits = 8 * integer_size(acc, term->arg[0]);
    if (term->kind != IB_TERM || term->arg_count != 1 || bits == 0 || bits > 32 ||
        !ib_sums_make_plain_room(acc, term->slot, (ib_exponents){bits, 0, true}, ib_divide_up(n, acc->slots)))
        return false;
    const double *x = acc->interpreter.value[term->arg[0]];
    double *sums = acc->plain[term->slot];
    for (int64_t done = 0; done < n; done += acc->slots)
        ib_simd.ops->op[IB_OP_add][IB_f64](sums, sums, x + done, NULL, ib_min(acc->slots, n - done));
    return true;
}

void ib_sums_add(ib_accumulator *acc, int64_t n) {
    const ib_instruction *code = plan_of(acc)->program->code;
    for (int i = acc->interpreter.count; code + i < acc->sink; i++) {
        const ib_instruction *term = &code[i];
        const int dd = term->kind == IB_ERROR ? 1 : 2 * term->slot;
        if (term->kind == IB_COUNT)
            add_counts(acc, acc->interpreter.value[term->arg[0]], n);
        else if (term->kind == IB_ENTRY)
            add_entries(acc, term->slot, acc->interpreter.value[term->arg[0]], n);
        else if (term->kind == IB_EXPORT || vanishes(acc, term, n))
            continue;
        else if (runs_along(acc))
            add_along(acc, dd, summands_of(acc, term), n / acc->cols, &acc->top_guess[i]);
        else if (!add_integers_across(acc, term, n))
            add_across(acc, dd, summands_of(acc, term), n);
    }
}

/* The rest reads arrays in place, several tiles at once: a core fetches several streams from memory much
 * faster than one. */

/* Returns false, having added nothing, unless the cheapest method is exact. */
static bool add_two_runs(ib_accumulator *acc, ib_summands x, const void *other, int64_t n, int top) {
    double hi, lo = 0;
    if (x.kind == IB_F32_VALUES) {
        const ib_exponents found = ib_simd.sums->sum_two_runs_plainly(&hi, x.a, other, n);
        if (found.top - found.bottom > ib_spare_bits(2 * n)) return false;
    } else {
        const ib_exponents found =
            ib_simd.sums->split_two_runs((ib_dd_columns){&hi, &lo}, x.a, other, n, top);
        if (!split_is_exact(found, 2 * n, top)) return false;
        add_to_column(acc, 0, 0, lo);
    }
    add_to_column(acc, 0, 0, hi);
    return true;
}

/* Adds whole tiles of one contiguous line, the two halves side by side. */
static void add_run(ib_accumulator *acc, ib_summands run, int64_t tiles, int *top) {
    const int64_t n = acc->interpreter.tiling->cols / 2;
    ib_sums_need_dds(acc);
    for (int64_t k = 0; k < tiles && !ib_isnan_f64(acc->dds[0].hi[0]); k++) {
        const ib_summands first = ib_summands_from(run, k * n), second = ib_summands_from(first, tiles * n);
        if (add_two_runs(acc, first, second.a, n, *top)) continue;
        add_row(acc, 0, 0, first, n, top);
        add_row(acc, 0, 0, second, n, top);
    }
}

/* Adds tiles that are one row each, side by side. */
static void add_block(ib_accumulator *acc, int dd, ib_summands x, int64_t rows, int *top) {
    enum { SPACING = MAX_BLOCK_COLS + IB_COLUMN_PADDING };
    _Alignas(IB_CACHE_LINE) double parts[4][SPACING];
    if (x.kind == IB_F32_VALUES &&
        add_plain_sums(acc, dd / 2, parts[0],
                       ib_simd.sums->sum_columns_plainly(parts[0], &x, rows, acc->cols), rows))
        return;
    const split_call call = {ib_simd.sums->split_columns[x.kind],         x, rows, acc->cols, 4 * rows,
                             {{parts[0], parts[1]}, {parts[2], parts[3]}}};
    if (rows > 2 && add_by_splitting(acc, dd, &call, top)) return;
    for (; rows > 0; rows--, x.a = (const char *)x.a + x.a_ahead, x.b = (const char *)x.b + x.b_ahead)
        add_across(acc, dd, x, acc->cols);
}

/* Whether each tile is one dense row of arrays that the terms read as they are, and the tiles lie along one
 * axis. */
static bool is_in_place(const ib_accumulator *acc, const ib_tile *group) {
    const ib_tiling *tiling = acc->interpreter.tiling;
    const ib_plan *plan = tiling->plan;
    if (tiling->rows > 1 || plan->ndim != plan->kept + 1) return false;
    for (const ib_instruction *next = plan->program->code; next < acc->sink; next++) {
        if (next->kind == IB_TERM || next->kind == IB_EXPORT) continue;
        if (next->kind != IB_LOAD) return false;
        const int size = ib_size_of(next->type);
        const uintptr_t places =
            group->origin[next->slot] | (uintptr_t)plan->axis[plan->kept].stride[next->slot];
        if (plan->axis[tiling->col_axis].stride[next->slot] != size || places % (uintptr_t)size) return false;
    }
    return true;
}

/* Term i's summands, from the given place on the reduced axis. Each is ahead by that axis's stride. */
static ib_summands summands_in_place(const ib_accumulator *acc, const ib_tile *group, int i, int64_t place) {
    const ib_plan *plan = plan_of(acc);
    const ib_instruction *code = plan->program->code, *term = &code[i];
    const int a = code[term->arg[0]].slot, b = code[term->arg[term->arg_count - 1]].slot;
    const int64_t *stride = plan->axis[plan->kept].stride;
    return (ib_summands){kind_of(acc, term), (const char *)group->origin[a] + place * stride[a],
                         (const char *)group->origin[b] + place * stride[b], stride[a], stride[b]};
}

int64_t ib_sums_add_in_place(ib_accumulator *acc, const ib_tile *group, int64_t first, int64_t last) {
    const ib_tiling *tiling = acc->interpreter.tiling;
    const ib_instruction *code = tiling->plan->program->code;
    const int terms = acc->interpreter.count, end = (int)(acc->sink - code) - acc->exports;
    if (last - first < 2 || !is_in_place(acc, group)) return first;
    if (!runs_along(acc)) {
        for (int64_t rows; acc->cols <= MAX_BLOCK_COLS && first < last && !ib_interrupted(); first += rows) {
            rows = ib_min(last - first, BLOCK_ROWS);
            for (int i = terms; i < end; i++)
                add_block(acc, 2 * code[i].slot, summands_in_place(acc, group, i, first), rows,
                          &acc->top_guess[i]);
        }
    } else if (end == terms + 1 && code[terms].arg_count == 1 && last - first >= SHORTEST_RUN) {
        last--; /* that tile may be short */
        for (int64_t tiles; first < last && !ib_interrupted(); first += tiles) {
            tiles = ib_min(last - first, LONGEST_RUN);
            add_run(acc, summands_in_place(acc, group, terms, first * tiling->cols), tiles,
                    &acc->top_guess[terms]);
        }
    }
    return first;
}
