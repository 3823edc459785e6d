/* The CPU's loops for runs and connected regions. */
#include "math/image/regions.h"

#include "cpu/simd/task_loops.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

IB_TASK_LOOP(count_runs, ib_run_counting);
IB_TASK_LOOP(join_band, ib_joining);
IB_TASK_LOOP(join_rows, ib_joining);
IB_TASK_LOOP(flatten_regions, ib_flattening);
IB_TASK_LOOP(count_in_regions, ib_region_counting);
IB_TASK_LOOP(number_regions, ib_region_numbering);

IB_INLINE uint64_t pack_word(const ib_b8 *pixels) {
#ifdef __AVX2__
    const __m256i *halves = (const __m256i *)pixels, zero = _mm256_setzero_si256();
    const uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), zero));
    const uint64_t high =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), zero));
    return ~(low | high << 32);
#else
    uint64_t bits = 0;
    for (int k = 0; k < 64; k += 8) {
        uint64_t bytes;
        memcpy(&bytes, pixels + k, sizeof bytes);
        const uint64_t low = 0x7f7f7f7f7f7f7f7f, top_bits = (((bytes & low) + low) | bytes) & ~low;
        bits |= top_bits * 0x0002040810204081 >> 56 << k; /* the product gathers them in its top byte */
    }
    return bits;
#endif
}

static void pack_rows(const void *args, int64_t first, int64_t end) {
    const ib_packing *packing = args;
    const ib_runs runs = packing->runs;
    int64_t x = first % runs.row_words * 64;
    const ib_b8 *row = packing->pixels + first / runs.row_words * runs.width;
    for (int64_t word = first; word < end; word++) {
        if (x + 64 <= runs.width) {
            runs.bits[word] = pack_word(row + x);
            x += 64;
        } else {
            runs.bits[word] = ib_pack_bits(row + x, runs.width - x);
            row += runs.width, x = 0;
        }
    }
}
IB_TUNED_TASK_LOOP(pack_rows, ib_packing, pack_rows);

/* Paints `count` pixels of a word, and may go on to the word's end. */
IB_INLINE void paint_word(int32_t *out, const int32_t *values, ib_run_word word, int count) {
    if (!word.set) {
        for (int k = 0; k < 64; k += 8) memset(out + k, 0, 8 * sizeof *out);
        return;
    }
    values += word.runs_before;
#ifdef __AVX2__
    const __m256i lane_bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
    for (int k = 0; k < count; k += 8, word.starts >>= 8, word.set >>= 8) {
        /* The first product puts the starts after the first pixel in bytes, and the second adds those up. */
        const uint64_t later_starts = (word.starts >> 1 & 0x7f) * 0x0002040810204081 & 0x0101010101010101;
        const __m256i steps =
            _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)(later_starts * 0x0101010101010100)));
        const __m256i near = _mm256_loadu_si256((const __m256i *)(values + (word.starts & 1)));
        const __m256i set = _mm256_and_si256(_mm256_set1_epi32((int32_t)word.set), lane_bits);
        _mm256_storeu_si256((__m256i *)(out + k), _mm256_and_si256(_mm256_permutevar8x32_epi32(near, steps),
                                                                   _mm256_cmpeq_epi32(set, lane_bits)));
        values += ib_count_bits(word.starts & 0xff);
    }
#else
    for (int k = 0; k < count; k++, word.starts >>= 1, word.set >>= 1) {
        values += word.starts & 1;
        out[k] = *values & -(int32_t)(word.set & 1);
    }
#endif
}

#define BUFFERED_PIXELS 256
#define STREAMED_BYTES ((int64_t)32 << 20) /* a larger result would not stay in the cache */

static void write_pixels(const ib_painting *painting, int64_t first, const int32_t *values, int64_t count) {
    char *out = (char *)painting->out + first * painting->out_bytes;
    if (painting->out_bytes == 1)
        for (int64_t k = 0; k < count; k++) out[k] = values[k] != 0;
    else if (painting->out_bytes == 8)
        for (int64_t k = 0; k < count; k++) ((int64_t *)out)[k] = values[k];
    else if (painting->pixels * painting->out_bytes > STREAMED_BYTES)
        ib_simd.moves->stream(out, (const char *)values, count * painting->out_bytes);
    else
        memcpy(out, values, (size_t)count * sizeof *values);
}

static void paint_runs(const void *args, int64_t first, int64_t end) {
    const ib_painting painting = *(const ib_painting *)args;
    const ib_runs *runs = &painting.runs;
    for (; first < end && first % runs->width % 64; first++) ib_paint_runs(&painting, first);
    _Alignas(IB_CACHE_LINE) int32_t buffer[BUFFERED_PIXELS + 128];
    int64_t x = first % runs->width, row = first / runs->width, filled = 0;
    while (first < end) {
        /* Each write but the last ends with a cache line. */
        const int64_t count = ib_min(BUFFERED_PIXELS - first % 16, end - first);
        while (filled < count) {
            const int in_word = (int)ib_min(64, runs->width - x);
            paint_word(buffer + filled, painting.values,
                       ib_read_run_word(runs, row * runs->row_words + x / 64), in_word);
            filled += in_word, x += in_word;
            if (x == runs->width) x = 0, row++;
        }
        write_pixels(&painting, first, buffer, count);
        first += count, filled -= count;
        if (filled && first < end) memcpy(buffer, buffer + count, 64 * sizeof *buffer);
    }
    ib_simd.moves->end_streams();
}
IB_TUNED_TASK_LOOP(paint_runs, ib_painting, paint_runs);
