/* The sort primitive. Elements become words, an unstable sort orders those, and they become results.
 *
 * For sorted elements a word is the key, and the only ties that can be told apart, zeros and NaNs, are put
 * right afterwards. For their order it is a tag, and no two of those tie.
 *
 * Threads take batches of whole lines. If lines are few and long they share each: every thread cuts a part of
 * it at the same sampled words, and then each bucket's pieces are brought together and sorted. */
#include <stdatomic.h>

#include "cpu/cpu.h"
#include "cpu/simd/sorting.h"
#include "cpu/runtime/threads.h"

#define BATCH 2048         /* elements; they stay in the L1 cache */
#define THREAD_SHARE 16384 /* fewer elements do not pay for a thread */
#define MAX_PARTS 64
#define BUCKETS_A_PART 4
#define SAMPLES 4096
#define COUNTING_LENGTH 256 /* from here on, the order of one-byte elements is counted out */

/* Whole lines that are worked on together. */
typedef struct {
    const ib_sort_job *job;
    const ib_key_loops *keys;
    const char *x;
    char *out;
    char *words; /* `out` itself, if that is as wide */
    int64_t count;
    ib_tagging tagging;
    atomic_bool ties_differ;
} batch;

static int out_size(const ib_sort_job *job) { return job->gives_order ? 8 : job->size; }
static int word_size(const ib_sort_job *job) { return out_size(job) == 8 ? 8 : 4; }

static batch batch_of(const ib_sort_job *job, int64_t first_line, int64_t lines, char *spare) {
    const int64_t first = first_line * job->length;
    char *out = (char *)job->out + first * out_size(job);
    return (batch){.job = job,
                   .keys = ib_key_loops_for(job->size),
                   .x = (const char *)job->x + first * job->size,
                   .out = out,
                   .words = out_size(job) == word_size(job) ? out : spare,
                   .count = lines * job->length};
}

static ib_tagging tagging_for(const uint64_t *range, int64_t count) {
    return (ib_tagging){range[0], __builtin_clzll((range[1] - range[0]) | 1), ib_bits_for(count)};
}

static bool drops_bits(ib_tagging tagging) { return tagging.shift < tagging.index_bits; }

static void make_words(batch *b, char *words, int64_t first, int64_t n) {
    const ib_sort_job *job = b->job;
    for (int64_t at = 0; at < n && !ib_interrupted(); at += IB_SORT_STRETCH) {
        const int64_t count = ib_min(IB_SORT_STRETCH, n - at);
        if (job->gives_order)
            b->keys->tag((int64_t *)words + at, b->x, first + at, count, job->rule, b->tagging);
        else if (b->keys->encode(words + at * word_size(job), b->x + (first + at) * job->size, count,
                                 job->rule))
            b->ties_differ = true;
    }
}

/* Sorts each run of tags that agree in the bits they kept by the bits that come next. */
static void refine(const batch *b, int64_t *tags, int64_t n, ib_tagging tagging) {
    const uint64_t mask = (uint64_t)ib_index_mask(tagging);
    tagging.shift += 64 - tagging.index_bits;
    for (int64_t end = 1; end < n; end++) {
        if ((uint64_t)(tags[end] ^ tags[end - 1]) > mask) continue;
        int64_t *run = tags + end - 1;
        while (end < n && (uint64_t)(tags[end] ^ *run) <= mask) end++;
        const int64_t length = tags + end - run;
        b->keys->retag(run, b->x, length, b->job->rule, tagging);
        int64_t rising = 1;
        while (rising < length && run[rising - 1] < run[rising]) rising++;
        if (rising < length) ib_word_loops_for(8)->sort(run, 1, length);
        if (ib_interrupted()) return;
        if (drops_bits(tagging)) refine(b, run, length, tagging);
    }
}

/* Sorts the words of some lines from `first` on, or one bucket of a lone line, and gives their results. */
static void finish(const batch *b, int64_t first, int64_t lines, int64_t length) {
    const ib_sort_job *job = b->job;
    char *words = b->words + first * word_size(job);
    if (!ib_interrupted()) ib_word_loops_for(word_size(job))->sort(words, lines, length);
    if (ib_interrupted()) return;
    if (!job->gives_order) {
        b->keys->decode(b->out + first * job->size, words, lines * length, job->rule);
        return;
    }
    const int64_t mask = ib_index_mask(b->tagging);
    for (int64_t start = 0; start < lines * length; start += length) {
        int64_t *tags = (int64_t *)words + start;
        if (drops_bits(b->tagging)) refine(b, tags, length, b->tagging);
        for (int64_t i = 0; i < length; i++) tags[i] = (tags[i] & mask) - start;
    }
}

static void restore_ties(const batch *b) {
    const ib_sort_job *job = b->job;
    if (!b->ties_differ || ib_interrupted()) return;
    for (int64_t at = 0; at < b->count * job->size; at += job->length * job->size)
        b->keys->restore_ties(b->out + at, b->x + at, job->length, job->rule);
}

static bool keep_if_in_order(const batch *b) {
    const ib_sort_job *job = b->job;
    if (!b->keys->in_order(b->x, b->count, job->rule)) return false;
    if (!job->gives_order) memcpy(b->out, b->x, (size_t)(b->count * job->size));
    for (int64_t start = 0; job->gives_order && start < b->count; start += job->length)
        ib_simd.moves->count((int64_t *)b->out + start, 0, 1, job->length);
    return true;
}

static bool counts_out(const ib_sort_job *job) {
    return job->gives_order && job->size == 1 && job->length >= COUNTING_LENGTH;
}

static void count_out(int64_t *order, const uint8_t *x, int64_t n, ib_key_rule rule) {
    int64_t next[256] = {0}, start = 0;
    for (int64_t i = 0; i < n; i++) next[x[i]]++;
    for (int key = 0; key < 256; key++) {
        int64_t *place = &next[(uint8_t)(key ^ (int)rule.flip)];
        start += *place;
        *place = start - *place;
    }
    /* The bound matters only if another thread changes the input. */
    for (int64_t at = 0; at < n && !ib_interrupted(); at += IB_SORT_STRETCH)
        for (int64_t i = at, end = ib_min(at + IB_SORT_STRETCH, n); i < end; i++)
            order[ib_min(next[x[i]]++, n - 1)] = i;
}

static void sort_batch(batch *b) {
    const ib_sort_job *job = b->job;
    if (keep_if_in_order(b)) return;
    if (counts_out(job)) {
        for (int64_t start = 0; start < b->count; start += job->length)
            count_out((int64_t *)b->out + start, (const uint8_t *)b->x + start, job->length, job->rule);
        return;
    }
    if (job->gives_order) {
        uint64_t range[2] = {UINT64_MAX, 0};
        b->keys->span(range, b->x, b->count, job->rule);
        b->tagging = tagging_for(range, b->count);
    }
    make_words(b, b->words, 0, b->count);
    finish(b, 0, b->count / job->length, job->length);
    restore_ties(b);
}

typedef struct {
    const ib_sort_job *job;
    int64_t lines_a_batch, lines_a_turn, spare_bytes;
    char *spare;
    atomic_llong next_line;
} line_queue;

static void take_lines(void *context, int thread) {
    line_queue *queue = context;
    const ib_sort_job *job = queue->job;
    for (int64_t line; (line = atomic_fetch_add(&queue->next_line, queue->lines_a_turn)) < job->lines;) {
        const int64_t end = ib_min(line + queue->lines_a_turn, job->lines);
        for (; line < end; line += queue->lines_a_batch) {
            if (ib_interrupted()) return;
            batch b = batch_of(job, line, ib_min(queue->lines_a_batch, end - line),
                               queue->spare + thread * queue->spare_bytes);
            sort_batch(&b);
        }
    }
}

static bool share_out_lines(const ib_sort_job *job, int threads) {
    line_queue queue = {job, ib_min(ib_max(BATCH / job->length, 1), job->lines), .next_line = 0};
    queue.lines_a_turn = queue.lines_a_batch * ib_max(THREAD_SHARE / (queue.lines_a_batch * job->length), 1);
    queue.spare_bytes = out_size(job) < 4 ? 4 * queue.lines_a_batch * job->length : 0;
    const size_t bytes = (size_t)ib_max(threads * queue.spare_bytes, 1);
    if (!(queue.spare = ib_cpu_pooled_scratch(bytes))) return false;
    ib_parallel(threads, take_lines, &queue);
    ib_cpu_release(&ib_host, queue.spare, bytes);
    return true;
}

typedef struct {
    batch line;
    int parts, buckets;
    atomic_int next_bucket;
    uint64_t range[MAX_PARTS][2];
    int64_t lowest[MAX_PARTS * BUCKETS_A_PART];             /* word that each bucket may hold */
    int64_t cut[MAX_PARTS][MAX_PARTS * BUCKETS_A_PART + 1]; /* where each bucket's piece starts in `pieces` */
    _Alignas(IB_CACHE_LINE) char pieces[];
} shared_line;

static int64_t part_start(const shared_line *s, int part) {
    return ib_min(ib_divide_up(s->line.count, s->parts) * part, s->line.count);
}

static void span_part(void *context, int part) {
    shared_line *s = context;
    const ib_sort_job *job = s->line.job;
    const int64_t first = part_start(s, part);
    s->range[part][0] = UINT64_MAX;
    s->range[part][1] = 0;
    s->line.keys->span(s->range[part], s->line.x + first * job->size, part_start(s, part + 1) - first,
                       job->rule);
}

static void choose_tagging(shared_line *s) {
    ib_parallel(s->parts, span_part, s);
    for (int part = 1; part < s->parts; part++) {
        if (s->range[part][0] < s->range[0][0]) s->range[0][0] = s->range[part][0];
        if (s->range[part][1] > s->range[0][1]) s->range[0][1] = s->range[part][1];
    }
    s->line.tagging = tagging_for(s->range[0], s->line.count);
}

static void choose_buckets(shared_line *s) {
    batch *line = &s->line;
    const int size = word_size(line->job), samples = (int)ib_min(64 * s->buckets, SAMPLES);
    const int64_t spacing = line->count / samples;
    for (int k = 0; k < samples; k++) /* jittered, since images repeat at regular steps */
        make_words(line, s->pieces + k * size, k * spacing + k * (int64_t)2654435761 % spacing, 1);
    ib_word_loops_for(size)->sort(s->pieces, 1, samples);
    /* Tags that must be refined together stay together. */
    const int64_t kept = drops_bits(line->tagging) ? ~ib_index_mask(line->tagging) : -1;
    for (int bucket = 1; bucket < s->buckets; bucket++) {
        const int k = bucket * samples / s->buckets;
        s->lowest[bucket] = kept & (size == 4 ? ((int32_t *)s->pieces)[k] : ((int64_t *)s->pieces)[k]);
    }
}

static void cut_between(shared_line *s, int64_t *cut, int first, int last) {
    if (last - first < 2 || ib_interrupted()) return;
    const int middle = (first + last) / 2, size = word_size(s->line.job);
    cut[middle] = cut[first] + ib_word_loops_for(size)->partition(s->pieces + cut[first] * size,
                                                                  cut[last] - cut[first], s->lowest[middle]);
    cut_between(s, cut, first, middle);
    cut_between(s, cut, middle, last);
}

static void cut_part(void *context, int part) {
    shared_line *s = context;
    int64_t *cut = s->cut[part];
    cut[0] = part_start(s, part);
    cut[s->buckets] = part_start(s, part + 1);
    make_words(&s->line, s->pieces + cut[0] * word_size(s->line.job), cut[0], cut[s->buckets] - cut[0]);
    cut_between(s, cut, 0, s->buckets);
}

static void take_buckets(void *context, int thread) {
    (void)thread;
    shared_line *s = context;
    const int size = word_size(s->line.job);
    for (int bucket; (bucket = s->next_bucket++) < s->buckets && !ib_interrupted();) {
        int64_t first = 0, length = 0;
        for (int part = 0; part < s->parts; part++) first += s->cut[part][bucket] - s->cut[part][0];
        for (int part = 0; part < s->parts; part++) {
            const int64_t *cut = s->cut[part] + bucket, n = cut[1] - cut[0];
            memcpy(s->line.words + (first + length) * size, s->pieces + cut[0] * size, (size_t)(n * size));
            length += n;
        }
        if (length > 0) finish(&s->line, first, 1, length);
    }
}

static bool share_each_line(const ib_sort_job *job, int threads) {
    const int64_t word_bytes = job->length * word_size(job);
    const size_t bytes = sizeof(shared_line) + (size_t)(word_bytes * (out_size(job) < 4 ? 2 : 1));
    shared_line *s;
    if (!(s = ib_cpu_pooled_scratch(bytes))) return false;
    s->parts = threads;
    s->buckets = BUCKETS_A_PART * threads;
    for (int64_t line = 0; line < job->lines && !ib_interrupted(); line++) {
        s->line = batch_of(job, line, 1, s->pieces + word_bytes);
        s->next_bucket = 0;
        if (keep_if_in_order(&s->line)) continue;
        if (job->gives_order) choose_tagging(s);
        choose_buckets(s);
        ib_parallel(threads, cut_part, s);
        ib_parallel(threads, take_buckets, s);
        restore_ties(&s->line);
    }
    ib_cpu_release(&ib_host, s, bytes);
    return true;
}

bool ib_cpu_sort(const ib_plan *plan, unsigned *faults) {
    (void)faults;
    const ib_sort_job *job = plan->job;
    if (job->pivots) {
        ib_cpu_split(job);
        return true;
    }
    const int64_t threads = ib_min(ib_max(job->lines * job->length / THREAD_SHARE, 1), ib_thread_count());
    const int64_t parts = ib_min(ib_min(job->length / THREAD_SHARE, threads), MAX_PARTS);
    if (job->lines < parts && !counts_out(job)) return share_each_line(job, (int)parts);
    return share_out_lines(job, (int)ib_min(threads, job->lines));
}
