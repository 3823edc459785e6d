/* Running windows, with one line in each lane. Lines along the last axis are first turned on their side, a
 * strip of them at a time, in cache. */
#include "math/image/running.h"

#include <stdlib.h>

#include "cpu/simd/image/transposition.h"
#include "cpu/simd/task_loops.h"

#define STRIP_BYTES 128     /* across a strip */
#define LONGEST_STRIP 16384 /* pixels, as in pkg/isobit/image/_running.py */
#define FEWEST_LINES 4      /* that pay for a strip */
#define PIECE 128           /* pixels along a strip that are turned together, within the L1 cache */

IB_INLINE void load_strip(char *strip, const char *lines, int count, int64_t length, int size) {
    if (count * size < STRIP_BYTES) memset(strip, 0, (size_t)length * STRIP_BYTES);
    for (int64_t x = 0; x < length; x += PIECE)
        ib_transpose(strip + x * STRIP_BYTES, STRIP_BYTES, lines + x * size, length * size, count,
                     (int)ib_min(length - x, PIECE), size);
}

/* It goes along a few lines at a time, since an image's rows may all fall in one set of the cache. */
IB_INLINE void store_strip(char *lines, const char *strip, int count, int64_t length, int size) {
    const int side = IB_SQUARE_BYTES / size;
    for (int64_t x = 0; x < length; x += PIECE)
        for (int y = 0; y < count; y += side)
            ib_transpose(lines + (y * length + x) * size, length * size, strip + x * STRIP_BYTES + y * size,
                         STRIP_BYTES, (int)ib_min(length - x, PIECE), (int)ib_min(count - y, side), size);
}

/* Does all blocks of the lines from `first` to `end`. Returns false if there is no memory for a strip. */
IB_INLINE bool run_strips(const ib_running *r, int64_t first, int64_t end, int size) {
    const int lanes = STRIP_BYTES / size;
    const int64_t results = r->only_totals ? r->blocks : r->length;
    const int64_t totals = r->totals ? r->blocks + r->size / r->block - 2 : 0;
    char *const pixels = aligned_alloc(IB_CACHE_LINE, (size_t)(r->length + results + totals) * STRIP_BYTES);
    if (!pixels) return false;
    char *const out = pixels + r->length * STRIP_BYTES, *const sums = out + results * STRIP_BYTES;
    ib_running strip = *r;
    strip.pixels = pixels, strip.out = out, strip.totals = totals ? sums : NULL;
    strip.inner = lanes, strip.itemsize = size;
    for (int64_t line = first; line < end; line += lanes) {
        const int count = (int)ib_min(end - line, lanes);
        load_strip(pixels, (const char *)r->pixels + line * r->length * size, count, r->length, size);
        if (totals) load_strip(sums, (const char *)r->totals + line * totals * size, count, totals, size);
        for (int64_t block = 0; block < r->blocks; block++) ib_run_windows(&strip, block * lanes, lanes);
        store_strip((char *)r->out + line * results * size, out, count, results, size);
    }
    free(pixels);
    return true;
}

static bool run_in_strips(const ib_running *r, int64_t first, int64_t end) {
    switch (r->itemsize) {
    case 1: return run_strips(r, first, end, 1);
    case 2: return run_strips(r, first, end, 2);
    case 4: return run_strips(r, first, end, 4);
    default: return run_strips(r, first, end, 8);
    }
}

static void run_along_last_axis(ib_running r, int64_t first, int64_t end) {
    if (r.length <= LONGEST_STRIP) { /* a line then belongs to the run that has its first item */
        const int64_t first_line = ib_divide_up(first, r.blocks), end_line = ib_divide_up(end, r.blocks);
        if (end_line - first_line >= FEWEST_LINES && run_in_strips(&r, first_line, end_line)) return;
        first = first_line * r.blocks, end = end_line * r.blocks;
    }
    for (int64_t item = first; item < end; item++) ib_running_window(&r, item);
}

static void run_windows(const void *args, int64_t first, int64_t end) {
    const ib_running r = *(const ib_running *)args;
    if (r.inner == 1) {
        run_along_last_axis(r, first, end);
        return;
    }
    for (int64_t item = first, lanes; item < end; item += lanes) {
        lanes = ib_min(ib_min(end - item, r.inner - item % r.inner), IB_RUNNING_LANES);
        ib_run_windows(&r, item, (int)lanes);
    }
}

IB_TUNED_TASK_LOOP(running_window, ib_running, run_windows);
