/* A binary image as rows of bits, and the numbering of its runs: the stretches of set pixels in a row.
 * Runs are numbered from 1 in C order. pkg/isobit/image/_measurement/runs.py calls these tasks. */
#ifndef IB_MATH_IMAGE_RUNS_H
#define IB_MATH_IMAGE_RUNS_H

#include "math/types.h"

#ifdef __CUDACC_RTC__
IB_INLINE int ib_count_bits(uint64_t bits) { return __popcll(bits); }
#else
IB_INLINE int ib_count_bits(uint64_t bits) { return __builtin_popcountll(bits); }
#endif

/* Pixel x of a row is bit x % 64 of its word x / 64. A row ends in at least one clear bit, so no run reaches
 * into the next. */
typedef struct {
    uint64_t *bits;
    int64_t *runs_before; /* for each word, how many runs start before it; and then how many there are */
    int64_t width, row_words;
    int64_t are_joined; /* 0 if each pixel is a run of its own */
} ib_runs;

/* 64 pixels of a row. */
typedef struct {
    uint64_t set, left_is_set, starts;
    int64_t runs_before;
} ib_run_word;

IB_INLINE uint64_t ib_left_is_set(const ib_runs *runs, int64_t word) {
    return runs->bits[word] << 1 | (word ? runs->bits[word - 1] >> 63 : 0);
}

IB_INLINE uint64_t ib_run_starts(const ib_runs *runs, int64_t word) {
    return runs->bits[word] & ~(runs->are_joined ? ib_left_is_set(runs, word) : 0);
}

IB_INLINE ib_run_word ib_read_run_word(const ib_runs *runs, int64_t word) {
    const ib_run_word read = {runs->bits[word], ib_left_is_set(runs, word), ib_run_starts(runs, word),
                              runs->runs_before[word]};
    return read;
}

/* The last run that starts at or before the first of these pixels. */
IB_INLINE int32_t ib_run_at(ib_run_word word, uint64_t pixels) {
    return (int32_t)word.runs_before + ib_count_bits(word.starts & (pixels ^ (pixels - 1)));
}

/* The run that holds a pixel, or 0. */
IB_INLINE int32_t ib_run_of_pixel(const ib_runs *runs, int64_t row, int64_t x) {
    const int64_t word = row * runs->row_words + (x >> 6);
    const uint64_t pixel = runs->bits[word] & (uint64_t)1 << (x & 63);
    return pixel ? ib_run_at(ib_read_run_word(runs, word), pixel) : 0;
}

typedef struct {
    ib_runs runs;
    const ib_b8 *pixels;
} ib_packing;

IB_INLINE uint64_t ib_pack_bits(const ib_b8 *pixels, int64_t count) {
    uint64_t bits = 0;
    for (int k = 0; k < count; k++) bits |= (uint64_t)(pixels[k] != 0) << k;
    return bits;
}

IB_INLINE void ib_pack_rows(const ib_packing *args, int64_t word) {
    const int64_t row = word / args->runs.row_words, x = word % args->runs.row_words * 64;
    const int64_t left = args->runs.width - x;
    args->runs.bits[word] = ib_pack_bits(args->pixels + row * args->runs.width + x, left < 64 ? left : 64);
}

/* A prefix sum in two launches, whatever its length. An item is a stretch of about sqrt(words) words. */
typedef struct {
    ib_runs runs;
    int64_t *totals; /* one for each stretch */
    int64_t words, stretch;
    int64_t has_totals; /* 0 in the first launch, which finds them */
} ib_run_counting;

IB_INLINE void ib_count_runs(const ib_run_counting *args, int64_t item) {
    const int64_t first = item * args->stretch;
    const int64_t end = first + args->stretch < args->words ? first + args->stretch : args->words;
    int64_t count = 0;
    if (!args->has_totals) {
        for (int64_t word = first; word < end; word++)
            count += ib_count_bits(ib_run_starts(&args->runs, word));
        args->totals[item] = count;
        return;
    }
    for (int64_t earlier = 0; earlier < item; earlier++) count += args->totals[earlier];
    for (int64_t word = first; word < end; word++) {
        args->runs.runs_before[word] = count;
        count += ib_count_bits(ib_run_starts(&args->runs, word));
    }
    if (end == args->words) args->runs.runs_before[end] = count;
}

/* Gives each pixel the value of its run. */
typedef struct {
    ib_runs runs;
    const int32_t *values; /* 0 for run 0. A vector loop may read seven more than there are runs */
    void *out;
    int64_t out_bytes; /* of an element: 1 for bool, 4 or 8 */
    int64_t pixels;
} ib_painting;

IB_INLINE void ib_paint_runs(const ib_painting *args, int64_t pixel) {
    const int64_t width = args->runs.width;
    const int32_t value = args->values[ib_run_of_pixel(&args->runs, pixel / width, pixel % width)];
    if (args->out_bytes == 1)
        ((ib_b8 *)args->out)[pixel] = value != 0;
    else if (args->out_bytes == 4)
        ((int32_t *)args->out)[pixel] = value;
    else
        ((int64_t *)args->out)[pixel] = value;
}

#endif
