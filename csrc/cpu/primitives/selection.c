#include "cpu/primitives/selection.h"

#include <stdlib.h>

#include "core/interrupt.h"
#include "cpu/cpu.h"
#include "cpu/simd/sorting.h"

#define SORTED_WHOLE 128 /* so few keys end a quickselect */
#define PIVOT_SAMPLES 15

struct ib_surveyor {
    _Alignas(IB_CACHE_LINE) uint64_t sifted[IB_MOST_VALUES + IB_CACHE_LINE / sizeof(uint64_t)];
    double distances[IB_MOST_VALUES];
    int64_t bins[IB_HISTOGRAM_BINS]; /* of the keys that did not fit */
    bool has_bins;
    ib_key_counts counts;
};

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

/* Once `patience` is spent, each pivot halves the range of the keys, which bounds the work. */
ib_key_range ib_quickselect(ib_key_buffer *buffer, ib_rank_pair ranks) {
    const int size = buffer->key_size;
    const ib_order_loops *loops = ib_order_loops_for(size);
    const ib_word_loops *words = ib_word_loops_for(size);
    char *keys = buffer->keys;
    int64_t n = buffer->count;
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

bool ib_selection_start(ib_selection *selection, const ib_team *team, const ib_distances *distances) {
    const ib_long_lines *job = team->job;
    const int key_size = distances ? (int)sizeof(double) : job->key_size;
    *selection =
        (ib_selection){.team = team,
                       .loops = ib_order_loops_for(key_size),
                       .distances = distances,
                       .surveyors = ib_cpu_scratch((size_t)job->team_size * sizeof(ib_surveyor)),
                       .inside = {ib_cpu_scratch((size_t)(job->room * key_size)), key_size, job->room, 0}};
    return selection->surveyors && selection->inside.keys;
}

void ib_selection_stop(ib_selection *selection) {
    free(selection->surveyors);
    free(selection->inside.keys);
}

/* A histogram's bins are 2^shift keys wide. */
static int bin_shift(ib_key_range range) {
    const uint64_t width = (uint64_t)range.high - (uint64_t)range.low;
    return (int)ib_max(64 - __builtin_clzll(width | 1) - IB_SELECT_DIGIT_BITS, 0);
}

/* The keys of the bin that holds this rank among the counted keys. */
static ib_key_range find_bin(const int64_t *bins, ib_key_range range, int64_t rank) {
    const int shift = bin_shift(range);
    uint64_t low = (uint64_t)range.low;
    for (; rank >= *bins; low += (uint64_t)1 << shift) rank -= *bins++;
    const uint64_t width = ((uint64_t)1 << shift) - 1, left = (uint64_t)range.high - low;
    return (ib_key_range){(int64_t)low, (int64_t)(low + (width < left ? width : left))};
}

static void add_to_bins(const ib_selection *s, ib_surveyor *own, const void *keys, int64_t n) {
    if (!own->has_bins) memset(own->bins, 0, sizeof own->bins);
    own->has_bins = true;
    s->loops->histogram(own->bins, keys, n, s->bracket.low, bin_shift(s->bracket));
}

static void survey_tile(void *context, int member, const void *values, int64_t n) {
    ib_selection *s = context;
    const ib_long_lines *job = s->team->job;
    ib_surveyor *own = &s->surveyors[member];
    if (s->distances) {
        ib_order_loops_for(job->key_size)
            ->distances(own->distances, values, n, s->distances->range, s->distances->centre);
        values = own->distances;
    }
    n = s->loops->sift(own->sifted, values, n, job->request & IB_OF_INTEGERS, s->bracket, &own->counts);
    const int64_t fit = ib_key_buffer_append(&s->inside, own->sifted, n);
    if (fit < n) add_to_bins(s, own, (const char *)own->sifted + fit * s->inside.key_size, n - fit);
}

static void begin_survey(ib_selection *s, ib_key_range bracket) {
    s->bracket = bracket;
    s->inside.count = 0;
    for (int k = 0; k < s->team->job->team_size; k++)
        s->surveyors[k].counts = (ib_key_counts){0}, s->surveyors[k].has_bins = false;
}

/* If the keys inside do not fit, the first surveyor ends up with the histogram of them all. */
static void survey(ib_selection *s, ib_key_range bracket) {
    ib_surveyor *const first = s->surveyors;
    begin_survey(s, bracket);
    ib_team_pass(s->team, survey_tile, s);
    if (s->inside.count > s->inside.room) add_to_bins(s, first, s->inside.keys, s->inside.room);
    s->counts = first->counts;
    for (const ib_surveyor *other = first + 1; other < first + s->team->job->team_size; other++) {
        ib_add_key_counts(&s->counts, other->counts);
        for (int k = 0; other->has_bins && k < IB_HISTOGRAM_BINS; k++) first->bins[k] += other->bins[k];
    }
}

/* A bracket that is likely to hold the rank, or the median if that is NULL. */
static ib_key_range guess_bracket(ib_selection *s, const int64_t *rank) {
    const ib_long_lines *job = s->team->job;
    ib_key_range range = s->loops->all_keys;
    if (job->length <= IB_LINE_HELD_WHOLE) return range;
    begin_survey(s, range);
    const int64_t runs = ib_team_sample(s->team, survey_tile, s), n = s->inside.count;
    const ib_key_counts counts = s->surveyors->counts;
    const int64_t sampled = counts.through_high;
    if (counts.present < sampled && !ib_rule_of(job->plan)->skips_nan)
        return (ib_key_range){range.high, range.high};
    if (n == 0) return range;
    const int64_t within = rank ? ib_ranks_from(*rank, job->length).lower : 0;
    const int64_t centre =
        rank ? (int64_t)((double)within / (double)job->length * (double)sampled) : counts.present / 2;
    /* Four standard errors, or two if neighbours are alike. */
    const int64_t margin = (int64_t)((double)sampled / sqrt((double)runs));
    const int64_t first = ib_min(centre - margin - counts.through_low, n - 1),
                  last = ib_max(centre + margin - counts.through_low, 0);
    if (first > 0) range.low = ib_quickselect(&s->inside, (ib_rank_pair){first, first}).low;
    if (last < n) range.high = ib_quickselect(&s->inside, (ib_rank_pair){last, last}).low;
    return range;
}

void ib_selection_survey(ib_selection *selection, const int64_t *rank) {
    survey(selection, guess_bracket(selection, rank));
}

/* Whether the last survey collected the key of a rank. */
static bool has_collected(const ib_selection *s, int64_t rank) {
    const int64_t among = rank - s->counts.through_low;
    return s->inside.count <= s->inside.room && among >= 0 && among < s->inside.count;
}

/* The narrowest range to which the last survey confines the key of a rank. */
static ib_key_range confine(ib_selection *s, int64_t rank) {
    const ib_key_range all = s->loops->all_keys, bracket = s->bracket;
    const int64_t among = rank - s->counts.through_low;
    if (has_collected(s, rank)) return ib_quickselect(&s->inside, (ib_rank_pair){among, among});
    if (rank < s->counts.below) return (ib_key_range){all.low, bracket.low - 1};
    if (among < 0) return (ib_key_range){bracket.low, bracket.low};
    if (among < s->inside.count) return find_bin(s->surveyors->bins, bracket, among);
    if (rank < s->counts.through_high) return (ib_key_range){bracket.high, bracket.high};
    return (ib_key_range){bracket.high + 1, all.high};
}

static ib_key_range find_within(ib_selection *s, ib_key_range range, ib_rank_pair ranks) {
    if (range.low == range.high) return range;
    survey(s, range);
    return ib_selection_find(s, ranks);
}

ib_key_range ib_selection_find(ib_selection *selection, ib_rank_pair ranks) {
    if (ib_interrupted()) return selection->bracket; /* the survey may be incomplete */
    const int64_t before = selection->counts.through_low;
    if (has_collected(selection, ranks.lower) && has_collected(selection, ranks.upper))
        return ib_quickselect(&selection->inside, (ib_rank_pair){ranks.lower - before, ranks.upper - before});
    const ib_key_range lower = confine(selection, ranks.lower), upper = confine(selection, ranks.upper);
    if (lower.low == upper.low && lower.high == upper.high) return find_within(selection, lower, ranks);
    const int64_t low = find_within(selection, lower, (ib_rank_pair){ranks.lower, ranks.lower}).low;
    return (ib_key_range){low, find_within(selection, upper, (ib_rank_pair){ranks.upper, ranks.upper}).low};
}
