/* The select primitive, which narrows a range of keys until what is inside fits a buffer.
 *
 * A survey is one pass over a line. It counts the keys up to each end of a range, and collects those between.
 * If they fit the buffer, a quickselect goes on in there; if not, their histogram gives the range for another
 * survey. A sample suggests the first range, so that one survey is nearly always enough. A bad guess costs
 * only time. The ends are only counted because whole-number data has a great many keys that equal them.
 *
 * A team is the threads that share a line: all of them, or one if there are lines enough. */
#include <stdatomic.h>
#include <stdlib.h>

#include "core/fp_mode.h"
#include "cpu/cpu.h"
#include "cpu/simd/sorting.h"
#include "cpu/primitives/statistics.h"
#include "cpu/runtime/threads.h"

#define SMALL_LINE 65536  /* is collected whole */
#define COLLECTED_PART 16 /* of a longer line, there is room for one key in this many more */
#define SAMPLE_RUN 4      /* neighbours that are sampled together */
#define SAMPLE_SPACING 1024
#define MAX_SAMPLE_RUNS 4096
#define SORTED_WHOLE 128 /* so few keys end a quickselect */
#define PIVOT_SAMPLES 15
#define WIDE_ROW 128
#define MAX_RUN 64

typedef struct {
    ib_tiling tiling;
    const ib_order_loops *loops;
    unsigned request;
    int first_sink, key_size;
    int64_t lines, length, tiles, room;
    int team_size;
    atomic_llong next_line;
    atomic_uint faults;
    atomic_bool out_of_memory;
} select_job;

typedef struct {
    ib_interpreter interpreter;
    ib_key_counts counts;
    bool has_counted;
    int64_t bins[IB_HISTOGRAM_BINS];
    uint64_t sifted[(IB_TILE_BYTES + IB_CACHE_LINE) / sizeof(uint64_t)];
} member;

typedef struct {
    select_job *job;
    member *members;
    char *keys; /* with the job's room */
    ib_tile line;
    /* The last survey. If the keys inside did not fit, the first member has their histogram. */
    ib_key_range range;
    ib_key_counts counts;
    atomic_llong inside, next_tile;
} team;

static int shift_for(ib_key_range range) {
    const uint64_t width = (uint64_t)range.high - (uint64_t)range.low;
    return (int)ib_max(64 - __builtin_clzll(width | 1) - IB_SELECT_DIGIT_BITS, 0);
}

/* The keys of the bin that holds this rank among the counted keys. */
static ib_key_range find_bin(const int64_t *bins, ib_key_range range, int64_t rank) {
    const int shift = shift_for(range);
    uint64_t low = (uint64_t)range.low;
    for (; rank >= *bins; low += (uint64_t)1 << shift) rank -= *bins++;
    const uint64_t width = ((uint64_t)1 << shift) - 1, left = (uint64_t)range.high - low;
    return (ib_key_range){(int64_t)low, (int64_t)(low + (width < left ? width : left))};
}

static int64_t key_at(const void *keys, int64_t k, int size) {
    return size == 4 ? ((const int32_t *)keys)[k] : ((const int64_t *)keys)[k];
}

/* A key that is likely to lie just beyond the rank, as seen from the nearer end. */
static int64_t choose_pivot(const void *keys, int64_t n, int64_t rank, int size) {
    int64_t samples[PIVOT_SAMPLES];
    const int64_t spacing = (n / PIVOT_SAMPLES - 1) | 1;
    for (int k = 0; k < PIVOT_SAMPLES; k++) samples[k] = key_at(keys, spacing / 2 + k * spacing, size);
    ib_word_loops_for(sizeof *samples)->sort(samples, 1, PIVOT_SAMPLES);
    return samples[1 + rank * (PIVOT_SAMPLES - 2) / n];
}

/* The keys of two ranks among the first n of the team's buffer, which it reorders. Once `patience` is spent,
 * pivots halve the range of the keys, which bounds the work. */
static ib_key_range select_collected(const team *t, int64_t n, ib_rank_pair ranks) {
    const int size = t->job->key_size;
    const ib_order_loops *loops = t->job->loops;
    const ib_word_loops *words = ib_word_loops_for(size);
    char *keys = t->keys;
    ib_key_range range = loops->all_keys;
    for (int patience = 2 * ib_bits_for(n); n > SORTED_WHOLE; patience--) {
        if (range.low == range.high) return range;
        const int64_t pivot = ib_max(range.low + 1, patience > 0 ? choose_pivot(keys, n, ranks.lower, size)
                                                                 : (range.low >> 1) + (range.high >> 1));
        const int64_t below = words->partition(keys, n, pivot);
        if (ranks.upper < below) {
            n = below;
            range.high = pivot - 1;
        } else if (ranks.lower >= below) {
            keys += below * size;
            n -= below;
            ranks = (ib_rank_pair){ranks.lower - below, ranks.upper - below};
            range.low = pivot;
        } else {
            return (ib_key_range){loops->extremes(keys, below).high,
                                  loops->extremes(keys + below * size, n - below).low};
        }
    }
    words->sort(keys, 1, n);
    return (ib_key_range){key_at(keys, ranks.lower, size), key_at(keys, ranks.upper, size)};
}

static int64_t sift_tile(const select_job *job, member *m, const ib_tile *tile, void *out,
                         ib_key_range range) {
    ib_interpreter_run(&m->interpreter, tile);
    const void *x = m->interpreter.value[ib_program_sink(job->tiling.plan->program)->arg[0]];
    return job->loops->sift(out, x, tile->rows * tile->cols, job->request & IB_OF_INTEGERS, range,
                            &m->counts);
}

static void histogram(const team *t, member *m, const void *keys, int64_t n) {
    if (!m->has_counted) memset(m->bins, 0, sizeof m->bins);
    m->has_counted = true;
    t->job->loops->histogram(m->bins, keys, n, t->range.low, shift_for(t->range));
}

/* Moves what a member has sifted to the team's buffer, and histograms what does not fit. */
static void hand_in(team *t, member *m, int64_t n) {
    const int size = t->job->key_size;
    const int64_t start = atomic_fetch_add(&t->inside, n), fit = ib_max(ib_min(n, t->job->room - start), 0);
    if (fit > 0) memcpy(t->keys + start * size, m->sifted, (size_t)(fit * size));
    if (fit < n) histogram(t, m, (const char *)m->sifted + fit * size, n - fit);
}

static void survey_tiles(void *context, int task) {
    team *t = context;
    const select_job *job = t->job;
    const ib_plan *plan = job->tiling.plan;
    member *m = &t->members[task];
    m->counts = (ib_key_counts){0};
    m->has_counted = false;
    const int64_t run = ib_min(ib_divide_up(job->tiles, 4 * (int64_t)job->team_size), MAX_RUN);
    for (int64_t first; (first = atomic_fetch_add(&t->next_tile, run)) < job->tiles;) {
        for (int64_t index = first; index < ib_min(first + run, job->tiles); index++) {
            if (ib_interrupted()) return;
            ib_tile tile = t->line;
            ib_tile_advance(&tile, &job->tiling, plan->kept, plan->ndim, index);
            hand_in(t, m, sift_tile(job, m, &tile, m->sifted, t->range));
        }
    }
}

static void survey(team *t, ib_key_range range) {
    const select_job *job = t->job;
    t->range = range;
    t->inside = t->next_tile = 0;
    job->team_size == 1 ? survey_tiles(t, 0) : ib_parallel(job->team_size, survey_tiles, t);
    if (t->inside > job->room) histogram(t, t->members, t->keys, job->room);
    t->counts = t->members->counts;
    for (const member *m = t->members + 1; m < t->members + job->team_size; m++) {
        ib_add_key_counts(&t->counts, m->counts);
        for (int k = 0; m->has_counted && k < IB_HISTOGRAM_BINS; k++) t->members->bins[k] += m->bins[k];
    }
}

/* Whether the last survey collected the key of a rank. */
static bool has_collected(const team *t, int64_t rank) {
    return t->inside <= t->job->room && rank >= t->counts.through_low &&
           rank < t->counts.through_low + t->inside;
}

/* The least range to which the last survey confines a rank. */
static ib_key_range place(const team *t, int64_t rank) {
    const ib_key_range all = t->job->loops->all_keys, range = t->range;
    const int64_t among = rank - t->counts.through_low;
    if (has_collected(t, rank)) return select_collected(t, t->inside, (ib_rank_pair){among, among});
    if (rank < t->counts.below) return (ib_key_range){all.low, range.low - 1};
    if (among < 0) return (ib_key_range){range.low, range.low};
    if (among < t->inside) return find_bin(t->members->bins, range, among);
    if (rank < t->counts.through_high) return (ib_key_range){range.high, range.high};
    return (ib_key_range){range.high + 1, all.high};
}

static ib_key_range pursue(team *t, ib_rank_pair ranks);

static ib_key_range search(team *t, ib_key_range range, ib_rank_pair ranks) {
    if (range.low == range.high) return range;
    survey(t, range);
    return pursue(t, ranks);
}

/* The keys of two ranks, going on from the last survey. */
static ib_key_range pursue(team *t, ib_rank_pair ranks) {
    if (ib_interrupted()) return t->range; /* the survey may be incomplete */
    const int64_t before = t->counts.through_low;
    if (has_collected(t, ranks.lower) && has_collected(t, ranks.upper))
        return select_collected(t, t->inside, (ib_rank_pair){ranks.lower - before, ranks.upper - before});
    const ib_key_range lower = place(t, ranks.lower), upper = place(t, ranks.upper);
    if (lower.low == upper.low && lower.high == upper.high) return search(t, lower, ranks);
    const int64_t low = search(t, lower, (ib_rank_pair){ranks.lower, ranks.lower}).low;
    return (ib_key_range){low, search(t, upper, (ib_rank_pair){ranks.upper, ranks.upper}).low};
}

/* A range that is likely to hold the rank, or the median if that is NULL. */
static ib_key_range guess(const team *t, const int64_t *rank) {
    const select_job *job = t->job;
    const ib_plan *plan = job->tiling.plan;
    ib_key_range range = job->loops->all_keys;
    if (job->length <= SMALL_LINE) return range;
    ib_tiling fine = job->tiling;
    fine.rows = 1;
    fine.cols = ib_min(fine.cols, SAMPLE_RUN);
    const int64_t runs = ib_min(job->length / SAMPLE_SPACING, MAX_SAMPLE_RUNS);
    const int64_t spacing = ib_tile_count(&fine, plan->kept, plan->ndim) / runs;
    int64_t n = 0;
    t->members->counts = (ib_key_counts){0};
    for (int64_t k = 0; k < runs; k++) {
        /* Irregular steps, so as not to stay in one column of an image. */
        const uint64_t jitter = ib_multiply_high((uint64_t)k * 0x9e3779b97f4a7c15u, (uint64_t)spacing);
        ib_tile tile = t->line;
        tile.rows = 1;
        tile.cols = fine.cols;
        ib_tile_advance(&tile, &fine, plan->kept, plan->ndim, k * spacing + (int64_t)jitter);
        n += sift_tile(job, t->members, &tile, t->keys + n * job->key_size, range);
    }
    const int64_t sampled = t->members->counts.through_high, present = t->members->counts.present;
    if (present < sampled && !ib_rule_of(plan)->skips_nan) return (ib_key_range){range.high, range.high};
    if (n == 0) return range;
    const int64_t within = rank ? ib_ranks_from(*rank, job->length).lower : 0;
    const int64_t centre =
        rank ? (int64_t)((double)within / (double)job->length * (double)sampled) : present / 2;
    /* Four standard errors, or two if neighbours are alike. */
    const int64_t margin = (int64_t)((double)sampled / sqrt((double)runs));
    const int64_t skipped = t->members->counts.through_low;
    const int64_t first = ib_min(centre - margin - skipped, n - 1),
                  last = ib_max(centre + margin - skipped, 0);
    if (first > 0) range.low = select_collected(t, n, (ib_rank_pair){first, first}).low;
    if (last < n) range.high = select_collected(t, n, (ib_rank_pair){last, last}).low;
    return range;
}

static void run_line(team *t, int64_t index) {
    const select_job *job = t->job;
    const ib_plan *plan = job->tiling.plan;
    const int64_t missing = job->loops->all_keys.high;
    ib_tile_first(&t->line, &job->tiling);
    ib_tile_advance(&t->line, &job->tiling, 0, plan->kept, index);
    for (int64_t number = 0; number < ib_rule_of(plan)->ranks && !ib_interrupted(); number++) {
        const int64_t *rank = ib_asks_for(job->request, IB_MEDIAN)
                                  ? NULL
                                  : (const int64_t *)ib_rank_address(plan, &t->line, number);
        if (number == 0 || job->length > SMALL_LINE) survey(t, guess(t, rank));
        const int64_t count = t->counts.present;
        if (count == 0 && ib_rule_of(plan)->warns) t->members->interpreter.faults |= IB_FAULT_ALL_NAN;
        const ib_key_range pair =
            count < ib_values_needed(ib_rule_of(plan), job->length)
                ? (ib_key_range){missing, missing}
                : pursue(t, rank ? ib_ranks_from(*rank, count) : ib_middle_ranks(count));
        ib_batch_results results;
        job->loops->report(pair, job->request, results);
        for (int i = job->first_sink; i < plan->program->count; i++)
            ib_store_words(plan, &plan->program->code[i], &t->line, 0, number,
                           results[plan->program->code[i].op], 1);
    }
}

static void take_lines(void *context, int task) {
    (void)task;
    select_job *job = context;
    const size_t key_bytes = (size_t)(job->room * job->key_size);
    team t = {.job = job,
              .members = ib_cpu_scratch((size_t)job->team_size * sizeof(member)),
              .keys = ib_cpu_scratch(key_bytes)};
    int started = 0;
    while (t.members && t.keys && started < job->team_size &&
           ib_interpreter_start(&t.members[started].interpreter, &job->tiling, job->first_sink))
        started++;
    if (started == job->team_size) {
        for (int64_t index; (index = atomic_fetch_add(&job->next_line, 1)) < job->lines && !ib_interrupted();)
            run_line(&t, index);
    } else {
        job->out_of_memory = true;
    }
    for (int k = 0; k < started; k++) {
        job->faults |= t.members[k].interpreter.faults;
        ib_interpreter_stop(&t.members[k].interpreter);
    }
    free(t.members);
    free(t.keys);
}

static ib_tiling choose_tiling(const ib_plan *plan, int64_t capacity) {
    const int last = plan->ndim - 1;
    const int64_t cols = ib_min(plan->axis[last].extent, capacity);
    if (last == plan->kept || cols >= WIDE_ROW) return (ib_tiling){plan, IB_NO_AXIS, last, 1, cols};
    return (ib_tiling){plan, last - 1, last, ib_min(plan->axis[last - 1].extent, capacity / cols), cols};
}

bool ib_cpu_select(const ib_plan *plan, unsigned *faults) {
    const ib_program *program = plan->program;
    const int64_t capacity = ib_tile_capacity(program);
    const int threads = ib_threads_for(plan, capacity);
    select_job job = {.tiling = choose_tiling(plan, capacity),
                      .request = ib_program_request(program),
                      .first_sink = ib_first_statistic(program),
                      .key_size = ib_key_size(program),
                      .lines = ib_plan_size(plan, 0, plan->kept),
                      .length = ib_plan_size(plan, plan->kept, plan->ndim)};
    job.loops = ib_order_loops_for(job.key_size);
    job.tiles = ib_tile_count(&job.tiling, plan->kept, plan->ndim);
    job.room = ib_min(job.length, SMALL_LINE + job.length / COLLECTED_PART);
    job.team_size = job.lines >= 2 * (int64_t)threads || job.length <= SMALL_LINE ? 1 : threads;
    if (job.team_size == 1) {
        ib_parallel((int)ib_min(threads, job.lines), take_lines, &job);
    } else {
        const ib_fp_mode mode = ib_fp_mode_enter();
        take_lines(&job, 0);
        ib_fp_mode_leave(mode);
    }
    *faults |= job.faults;
    return !job.out_of_memory;
}
