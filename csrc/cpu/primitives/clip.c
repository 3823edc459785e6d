/* The clip primitive: sigma clipping of long lines, which are partly sorted once.
 *
 * One pass sums the core of a line, which a sample suggests that no round will touch, and collects the tails
 * on either side. Another collects the keys around the median. A round then needs only what was collected. If
 * it does cut into the core, or moves the median too far, that pass is made again. */
#include <stdlib.h>

#include "core/interrupt.h"
#include "cpu/cpu.h"
#include "cpu/primitives/selection.h"
#include "cpu/simd/sums.h"
#include "math/order/long_clipping.h"

#define TAIL_PART 40 /* each tail is meant to have one value in this many */

#define HEADROOM 4      /* bits by which the next tile's terms may outgrow this one's */
#define HIGHEST_TOP 950 /* with the headroom, it keeps a split finite */

typedef struct {
    ib_superaccumulator total;
    int top; /* a guess at the next tile's: see split_rows */
} exact_sum;

/* Of the values in a range of keys. */
typedef struct {
    ib_range_counts counts;
    exact_sum values, squares;
} moments;

typedef struct {
    _Alignas(IB_CACHE_LINE) double values[IB_MOST_VALUES];
    double terms[IB_MOST_VALUES], errors[IB_MOST_VALUES], scratch[IB_MOST_VALUES];
    uint64_t tails[IB_MOST_VALUES + IB_CACHE_LINE / sizeof(uint64_t)];
    moments core;
} member;

typedef struct {
    const ib_team *team;
    const ib_order_loops *loops;
    member *members;
    /* The tails are the keys in `whole` that are not in `core`. */
    ib_key_range whole, core;
    ib_key_buffer tails;
    ib_selection middle, mad;
    ib_distances distances;
} clipper;

static bool contains(ib_key_range outer, ib_key_range inner) {
    return outer.low <= inner.low && inner.high <= outer.high;
}

static void clear_moments(moments *m) {
    m->counts = (ib_range_counts){0};
    m->values.total.load = m->squares.total.load = 0;
    m->values.top = m->squares.top = 0;
}

/* Adds finite doubles of any exponents, one slice of their bits at a time. */
static void add_in_slices(exact_sum *sum, const double *x, int64_t n, ib_exponents exponents, double *rests) {
    if (exponents.top > HIGHEST_TOP) {
        for (int64_t i = 0; i < n; i++) ib_superaccumulator_add(&sum->total, x[i]);
        return;
    }
    for (int place = exponents.top; place > exponents.bottom; x = rests) {
        place = (int)ib_max(place - ib_spare_bits(n), exponents.bottom);
        ib_superaccumulator_add(&sum->total, ib_simd.sums->extract(rests, x, n, place));
    }
}

/* Adds n values, or their squares. One split nearly always sums them exactly. */
static void add_terms(exact_sum *sum, ib_summand_kind kind, const void *x, int64_t n, member *own) {
    const ib_sum_loops *loops = ib_simd.sums;
    const ib_summands terms = {kind, x, x, 0, 0};
    double parts[4] = {0};
    const ib_dd_columns sums[2] = {{parts, parts + 1}, {parts + 2, parts + 3}};
    const ib_exponents found = loops->split_rows[kind](sums, &terms, 1, n, sum->top);
    const int highest = found.bottom + 2 * ib_spare_bits(n);
    if (found.all_finite && found.top <= ib_min(highest, HIGHEST_TOP)) {
        if (sum->top < found.top || sum->top > highest) {
            sum->top = found.top + (int)ib_min((highest - found.top) / 2, HEADROOM);
            loops->split_rows[kind](sums, &terms, 1, n, sum->top);
        }
        for (int k = 0; k < (kind == IB_F64_PRODUCTS ? 4 : 2); k++)
            ib_superaccumulator_add(&sum->total, parts[k]);
    } else if (kind == IB_F64_PRODUCTS) {
        const double *values = x;
        if (loops->split_products(own->terms, own->errors, x, x, n))
            for (int64_t i = 0; i < n; i++)
                if (ib_product_is_extreme(values[i], values[i]))
                    ib_superaccumulator_add_product(&sum->total, values[i], values[i]);
        add_terms(sum, IB_F64_VALUES, own->terms, n, own);
        add_terms(sum, IB_F64_VALUES, own->errors, n, own);
    } else {
        if (kind == IB_F32_VALUES) ib_simd.casts->cast[IB_f32][IB_f64](own->terms, x, NULL, NULL, n);
        if (kind == IB_F32_PRODUCTS) loops->multiply_exactly(own->terms, x, x, n);
        add_in_slices(sum, kind == IB_F64_VALUES ? x : own->terms, n, found, own->scratch);
    }
}

/* Adds the first n of the member's values. */
static void add_values(moments *m, member *own, int64_t n, int key_size) {
    add_terms(&m->values, key_size == 4 ? IB_F32_VALUES : IB_F64_VALUES, own->values, n, own);
    add_terms(&m->squares, key_size == 4 ? IB_F32_PRODUCTS : IB_F64_PRODUCTS, own->values, n, own);
}

static void add_moments(ib_kept *kept, int64_t *below, const moments *m) {
    *below += m->counts.below;
    kept->count += (double)m->counts.within;
    if (m->values.total.load) ib_superaccumulator_merge(&kept->values, &m->values.total);
    if (m->squares.total.load) ib_superaccumulator_merge(&kept->squares, &m->squares.total);
}

static void split_tile(void *context, int number, const void *values, int64_t n) {
    clipper *c = context;
    member *own = &c->members[number];
    const int64_t found =
        c->loops->trim(own->values, own->tails, values, n, false, c->whole, c->core, &own->core.counts);
    ib_key_buffer_append(&c->tails, own->tails, found);
    if (c->core.low <= c->core.high) add_values(&own->core, own, n, c->tails.key_size);
}

static void begin_split(clipper *c, ib_key_range whole, ib_key_range core) {
    c->whole = whole, c->core = core;
    c->tails.count = 0;
    for (int k = 0; k < c->team->job->team_size; k++) clear_moments(&c->members[k].core);
}

/* Splits the values in a range into the core and the tails. A line that is held whole has no core. */
static void split_line(clipper *c, ib_key_range whole) {
    ib_key_range core = {c->loops->all_keys.high, c->loops->all_keys.low};
    if (c->team->job->length > IB_LINE_HELD_WHOLE) {
        begin_split(c, whole, core);
        ib_team_sample(c->team, split_tile, c);
        const int64_t n = c->tails.count, first = n / TAIL_PART, last = n - 1 - first;
        if (n > 0) core.low = ib_quickselect(&c->tails, (ib_rank_pair){first, first}).low;
        if (n > 0) core.high = ib_quickselect(&c->tails, (ib_rank_pair){last, last}).low;
    }
    begin_split(c, whole, core);
    ib_team_pass(c->team, split_tile, c);
    if (c->tails.count <= c->tails.room) return;
    begin_split(c, whole, whole);
    ib_team_pass(c->team, split_tile, c);
}

/* Counts and sums the values in a range. Returns how many lie below it. */
static int64_t sum_range(clipper *c, ib_key_range range, ib_kept *kept) {
    const int key_size = c->tails.key_size;
    if (!contains(c->whole, range) || !contains(range, c->core)) split_line(c, range);
    moments of_tails;
    clear_moments(&of_tails);
    for (int64_t done = 0; done < c->tails.count && !ib_interrupted(); done += IB_MOST_VALUES) {
        const int64_t n = ib_min(c->tails.count - done, IB_MOST_VALUES);
        c->loops->trim(c->members->values, NULL, c->tails.keys + done * key_size, n, true, range, range,
                       &of_tails.counts);
        add_values(&of_tails, c->members, n, key_size);
    }
    int64_t below = 0;
    add_moments(kept, &below, &of_tails);
    for (int k = 0; k < c->team->job->team_size; k++) add_moments(kept, &below, &c->members[k].core);
    return below;
}

/* The median of `count` keys, which have `below` others below them. */
static double find_median(ib_selection *selection, int64_t below, int64_t count) {
    const ib_rank_pair middle = ib_middle_ranks(count), ranks = {below + middle.lower, below + middle.upper};
    if (!ib_selection_brackets(selection, ranks)) ib_selection_survey(selection, &ranks.lower);
    ib_batch_results results;
    selection->loops->report(ib_selection_find(selection, ranks), 0, results);
    return ib_from_bits_f64(results[IB_MEDIAN][0]);
}

static void measure(clipper *c, const ib_clipping *state, const ib_line_rule *rule, ib_kept *kept) {
    const ib_key_range range = c->loops->keys_between(*state->least, *state->greatest);
    kept->count = 0, kept->median = kept->mad = ib_nan_f64();
    kept->values.load = kept->squares.load = 0;
    const int64_t below = range.low <= range.high ? sum_range(c, range, kept) : 0;
    if (kept->count == 0) return;
    kept->median = find_median(&c->middle, below, (int64_t)kept->count);
    if (!rule->by_mad || !ib_clipping_needs_round(state, rule, &kept->count)) return;
    c->distances = (ib_distances){range, kept->median};
    c->mad.counts = (ib_key_counts){0}; /* the last survey was of other distances */
    kept->mad = find_median(&c->mad, 0, (int64_t)kept->count);
}

static void clip_line(clipper *c) {
    const ib_long_lines *job = c->team->job;
    const ib_program *program = job->plan->program;
    const ib_line_rule *rule = ib_rule_of(job->plan);
    /* Nothing is known of this line yet. */
    c->whole = (ib_key_range){c->loops->all_keys.high, c->loops->all_keys.low};
    c->middle.counts = (ib_key_counts){0};
    ib_clipping state;
    ib_kept kept;
    ib_clipping_start(&state);
    do {
        measure(c, &state, rule, &kept);
        if (ib_interrupted()) return;
    } while (ib_clipping_advance(&state, rule, &kept, &kept.count) &&
             !ib_bounds_suffice(&state, job->request));
    for (const ib_instruction *sink = program->code + job->first_sink; sink < program->code + program->count;
         sink++) {
        const uint64_t word = ib_bits_f64(ib_long_line_result(&state, rule, job->request, &kept, sink->op));
        ib_store_words(job->plan, sink, &c->team->line, 0, 0, &word, 1);
    }
}

static bool clip_lines(ib_team *team) {
    const ib_long_lines *job = team->job;
    clipper c = {.team = team,
                 .loops = ib_order_loops_for(job->key_size),
                 .members = ib_cpu_scratch((size_t)job->team_size * sizeof(member)),
                 .tails = {ib_cpu_scratch((size_t)(job->room * job->key_size)), job->key_size, job->room, 0}};
    const bool has_memory =
        c.members && c.tails.keys && ib_selection_start(&c.middle, team, NULL) &&
        (!ib_rule_of(job->plan)->by_mad || ib_selection_start(&c.mad, team, &c.distances));
    while (has_memory && ib_team_take_line(team)) clip_line(&c);
    ib_selection_stop(&c.mad);
    ib_selection_stop(&c.middle);
    free(c.tails.keys);
    free(c.members);
    return has_memory;
}

bool ib_cpu_clip(const ib_plan *plan, unsigned *faults) { return ib_run_teams(plan, faults, clip_lines); }
