/* The inner loops of sorts and searches. Elements are encoded as words, signed integers of 32 or 64 bits
 * that have the same order, and only words are ever sorted. */
#ifndef IB_CPU_SIMD_SORTING_H
#define IB_CPU_SIMD_SORTING_H

#include "cpu/simd/simd.h"
#include "math/order/sorting_jobs.h"

/* The most elements that one call searches for. */
#define IB_SEARCH_BATCH 256

/* How many elements of a long line to process between two checks for Ctrl-C. */
#define IB_SORT_STRETCH (1 << 18)

/* The groups of a three-way partition: below the pivot, equal to it and above it. */
#define IB_GROUPS 3

/* Prefetches the batch after this one, which the processor would fetch too late by itself. */
static inline void ib_prefetch_after(const void *batch, int64_t bytes) {
    for (int64_t k = bytes; k < 2 * bytes; k += IB_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)batch + (uintptr_t)k));
}

typedef struct ib_word_loops {
    void (*sort)(void *words, int64_t lines, int64_t length);
    /* Puts the words that are below the pivot first, and returns how many they are. */
    int64_t (*partition)(void *words, int64_t n, int64_t pivot);
} ib_word_loops;

/* argsort sorts tags. A tag is a 64-bit word: as many leading bits of (key - lowest) << shift as fit, and
 * then the element's index, which keeps the sort stable. */
typedef struct {
    uint64_t lowest;
    int shift, index_bits;
} ib_tagging;

static inline int64_t ib_index_mask(ib_tagging tagging) { return ((int64_t)1 << tagging.index_bits) - 1; }

static inline int64_t ib_tag(uint64_t key, int64_t index, ib_tagging tagging) {
    const int64_t rank = (int64_t)((key - tagging.lowest) << tagging.shift) ^ INT64_MIN;
    return (rank & ~ib_index_mask(tagging)) | index;
}

/* For elements of one width. Those narrower than 64 bits have 32-bit words. */
typedef struct ib_key_loops {
    bool (*in_order)(const void *x, int64_t n, ib_key_rule rule);
    /* Returns whether `decode` will get some element wrong: a -0, or a NaN other than np.nan. */
    bool (*encode)(void *words, const void *x, int64_t n, ib_key_rule rule);
    /* `out` may be the words, if it is as wide. */
    void (*decode)(void *out, const void *words, int64_t n, ib_key_rule rule);
    /* Copies the original zeros and NaNs, in their original order, into a sorted line, as a stable sort
     * would. */
    void (*restore_ties)(void *sorted, const void *x, int64_t n, ib_key_rule rule);
    /* Widens [range[0], range[1]] to hold the keys. */
    void (*span)(uint64_t *range, const void *x, int64_t n, ib_key_rule rule);
    /* Tags x[first], x[first + 1] and so on. */
    void (*tag)(int64_t *tags, const void *x, int64_t first, int64_t n, ib_key_rule rule, ib_tagging tagging);
    /* Replaces each tag by a new one for the same element, under a new tagging. */
    void (*retag)(int64_t *tags, const void *x, int64_t n, ib_key_rule rule, ib_tagging tagging);
    /* For elements [first, end) of a line: adds how many are in each group about its pivot. */
    void (*count_groups)(int64_t *counts, const ib_sort_job *job, int64_t line, int64_t first, int64_t end);
    /* Writes those elements, or their indices. Each group's go to its entry of `places`, which is
     * advanced. */
    void (*write_groups)(int64_t *places, const ib_sort_job *job, int64_t line, int64_t first, int64_t end);
    /* searchsorted, for n of the job's elements from `first` on. */
    void (*search)(int64_t *out, const ib_search_job *job, int64_t first, int64_t n);
    /* The same for their bins in a histogram. An element in no bin gets a number that is out of range. */
    void (*find_bins)(int64_t *out, const ib_search_job *job, int64_t first, int64_t n);
    /* Whether math/order/even_bins.h can find them, and find_bins by that means. NULL below 32 bits. */
    bool (*has_even_bins)(const ib_search_job *job);
    void (*find_even_bins)(int64_t *out, const ib_search_job *job, int64_t first, int64_t n);
    /* Adds the weights of those elements to their bins in a table, which has a spare bin at its end. */
    void (*add_weights)(int64_t *table, const ib_histogram_job *job, const int64_t *bins, int64_t first,
                        int64_t n);
} ib_key_loops;

/* Partitions each line three ways about its pivot. */
void ib_cpu_split(const ib_sort_job *job);

static inline const ib_key_loops *ib_key_loops_for(int size) { return &ib_simd.keys[ib_bits_for(size)]; }
static inline const ib_word_loops *ib_word_loops_for(int size) { return &ib_simd.words[size == 8]; }

#endif
