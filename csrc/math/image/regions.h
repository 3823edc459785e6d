/* Connected regions, by union-find over runs (math/image/runs.h).
 *
 * A run's parent never has a greater number than the run. So a region's root is its first run, in whatever
 * order the unions land, and numbering the roots in order gives SciPy's labels. */
#ifndef IB_MATH_IMAGE_REGIONS_H
#define IB_MATH_IMAGE_REGIONS_H

#include "math/atomics.h"
#include "math/image/runs.h"

/* Splits the path on the way: each run gets its grandparent. A racing store may undo some of that, but it too
 * stores an earlier run of the same region. */
IB_INLINE int32_t ib_find_root(int32_t *parents, int32_t run) {
    int32_t parent = ib_atomic_load_i32(parents + run);
    for (int32_t next; (next = ib_atomic_load_i32(parents + parent)) != parent; run = parent, parent = next)
        ib_atomic_store_i32(parents + run, next);
    return parent;
}

IB_INLINE void ib_unite(int32_t *parents, int32_t a, int32_t b, bool is_shared) {
    while (true) {
        a = ib_find_root(parents, a), b = ib_find_root(parents, b);
        const int32_t early = a < b ? a : b, late = a < b ? b : a;
        if (!is_shared) {
            parents[late] = early;
            return;
        }
        if (early == late) return;
        /* If another item gave `late` a parent first, that one is still to be united with `early`. */
        a = ib_atomic_min_i32(parents + late, early), b = early;
        if (a == late) return;
    }
}

/* A *link* is the offset from a pixel to an earlier neighbour, along each axis, and then a word that is 1 if
 * the link also stands for the pixels to the left and right of that neighbour.
 *
 * A *band* is `band_rows` rows, which one CPU thread joins by itself with no atomic updates. A GPU has none.
 */
typedef struct {
    ib_runs runs;
    int32_t *parents;
    const int64_t *links;
    int64_t link_count, rows, band_rows;
    int64_t piece_words; /* how much of a row is one item of ib_join_rows */
    int64_t ndim, shape[32];
} ib_joining;

/* The row that a link leads to, or -1 if that is outside the image. */
IB_INLINE int64_t ib_linked_row(const ib_joining *args, const int64_t *link, int64_t row) {
    int64_t linked = 0, stride = 1;
    for (int64_t axis = args->ndim - 2; axis >= 0; axis--) {
        const int64_t length = args->shape[axis], outer = axis ? row / length : 0;
        const int64_t at = row - outer * length + link[axis];
        if (at < 0 || at >= length) return -1;
        linked += at * stride, stride *= length, row = outer;
    }
    return linked;
}

/* The 64 pixels from any x on, which may lie beyond either end of the row. `left_is_set` is left out. */
IB_INLINE ib_run_word ib_read_run_window(const ib_runs *runs, int64_t row, int64_t x) {
    const int64_t first = row * runs->row_words, column = x >> 6, word = first + column;
    const int shift = (int)(x & 63);
    ib_run_word window = {0, 0, 0, runs->runs_before[first]};
    if (column >= 0 && column < runs->row_words) {
        const uint64_t starts = ib_run_starts(runs, word);
        window.set = runs->bits[word] >> shift, window.starts = starts >> shift;
        window.runs_before = runs->runs_before[word] + ib_count_bits(starts & (((uint64_t)1 << shift) - 1));
    }
    if (shift && column >= -1 && column + 1 < runs->row_words) {
        window.set |= runs->bits[word + 1] << (64 - shift);
        window.starts |= ib_run_starts(runs, word + 1) << (64 - shift);
    }
    return window;
}

/* Most runs touch only one earlier region, and can take its parent with no search and no branch. Returns the
 * contacts for which that was not enough. No other item may use these runs. */
IB_INLINE uint64_t ib_adopt_parents(int32_t *parents, ib_run_word own, ib_run_word other, uint64_t contacts) {
    uint64_t unsettled = 0;
    for (; contacts; contacts &= contacts - 1) {
        const int32_t run = ib_run_at(own, contacts), old = parents[run];
        const int32_t offered = parents[ib_run_at(other, contacts)];
        const int32_t parent = old ^ ((old ^ offered) & -(int32_t)(old == run));
        parents[run] = parent;
        unsettled |= contacts & -contacts & -(uint64_t)(parent != offered);
    }
    return unsettled;
}

/* Unites the runs in words [first, end) of a row with those that they touch in the linked row. Each pair has
 * one *contact*: the pixel at which the later of the two starts. */
IB_INLINE void ib_join_words(const ib_joining *args, const int64_t *link, int64_t row, int64_t linked,
                             int64_t first, int64_t end, bool is_shared) {
    const ib_runs *runs = &args->runs;
    const int64_t dx = link[args->ndim - 1];
    const uint64_t wide = -(uint64_t)link[args->ndim];
    for (int64_t column = first; column < end; column++) {
        const ib_run_word own = ib_read_run_word(runs, row * runs->row_words + column);
        if (!(own.set | own.left_is_set)) continue;
        const ib_run_word other = dx ? ib_read_run_window(runs, linked, column * 64 + dx)
                                     : ib_read_run_word(runs, linked * runs->row_words + column);
        uint64_t contacts = (own.starts & (other.set | (other.left_is_set & wide))) |
                            (other.starts & (own.set | (own.left_is_set & wide)));
        if (!is_shared) contacts = ib_adopt_parents(args->parents, own, other, contacts);
        for (; contacts; contacts &= contacts - 1)
            ib_unite(args->parents, ib_run_at(own, contacts), ib_run_at(other, contacts), is_shared);
    }
}

/* Makes each run of a band its own root, and follows the links that stay in the band. */
IB_INLINE void ib_join_band(const ib_joining *args, int64_t band) {
    const ib_runs *runs = &args->runs;
    const int64_t first = band * args->band_rows;
    if (!band) args->parents[0] = 0;
    for (int64_t row = first; row < first + args->band_rows && row < args->rows; row++) {
        const int64_t last = runs->runs_before[(row + 1) * runs->row_words];
        for (int64_t run = runs->runs_before[row * runs->row_words] + 1; run <= last; run++)
            args->parents[run] = (int32_t)run;
        for (int64_t k = 0; k < args->link_count; k++) {
            const int64_t *link = args->links + k * (args->ndim + 1), linked = ib_linked_row(args, link, row);
            if (linked >= first) ib_join_words(args, link, row, linked, 0, runs->row_words, false);
        }
    }
}

/* Follows the links from a piece of a row that no band has followed. */
IB_INLINE void ib_join_rows(const ib_joining *args, int64_t piece) {
    const int64_t words = args->runs.row_words, pieces = (words + args->piece_words - 1) / args->piece_words;
    const int64_t row = piece / pieces, first = piece % pieces * args->piece_words;
    const int64_t end = first + args->piece_words < words ? first + args->piece_words : words;
    const int64_t band_start = args->band_rows ? row - row % args->band_rows : row + 1;
    for (int64_t k = 0; k < args->link_count; k++) {
        const int64_t *link = args->links + k * (args->ndim + 1), linked = ib_linked_row(args, link, row);
        if (linked >= 0 && linked < band_start) ib_join_words(args, link, row, linked, first, end, true);
    }
}

typedef struct {
    int32_t *parents;
    ib_b8 *is_root;
} ib_flattening;

/* Makes each run's parent its root. Each step is stored, so that the items shorten each other's way. */
IB_INLINE void ib_flatten_regions(const ib_flattening *args, int64_t run) {
    int32_t *parents = args->parents;
    int32_t root, next = ib_atomic_load_i32(parents + ib_atomic_load_i32(parents + run));
    do {
        root = next;
        ib_atomic_store_i32(parents + run, root);
    } while ((next = ib_atomic_load_i32(parents + root)) != root);
    args->is_root[run] = (root == run) & (run != 0);
}

typedef struct {
    ib_runs runs;
    const int32_t *roots;
    const uint64_t *counted; /* laid out as the runs' own bits */
    int64_t *counts;         /* zeros, one for each run */
    int64_t enough;
} ib_region_counting;

/* Counts each region's `counted` pixels at its root. A count may stop anywhere from `enough` on, so that the
 * items of a large region do not queue for it. */
IB_INLINE void ib_count_in_regions(const ib_region_counting *args, int64_t word) {
    uint64_t left = args->counted[word] & args->runs.bits[word];
    if (!left) return;
    const ib_run_word own = ib_read_run_word(&args->runs, word);
    while (left) {
        const uint64_t later_starts = own.starts & ~(left ^ (left - 1));
        const uint64_t in_run = left & ~later_starts & (later_starts - 1);
        int64_t *count = args->counts + args->roots[ib_run_at(own, left)];
        if (ib_atomic_load_i64(count) < args->enough) ib_atomic_add_i64(count, ib_count_bits(in_run));
        left ^= in_run;
    }
}

typedef struct {
    ib_runs kept; /* one row, with a pixel for each run, which is set at the roots that get a label */
    int32_t *roots;
} ib_region_numbering;

/* Replaces each run's root by its label, or by 0. */
IB_INLINE void ib_number_regions(const ib_region_numbering *args, int64_t run) {
    const int32_t root = args->roots[run];
    const uint64_t up_to_root = args->kept.bits[root >> 6] << (~root & 63);
    const int32_t label = (int32_t)args->kept.runs_before[root >> 6] + ib_count_bits(up_to_root);
    args->roots[run] = label & -(int32_t)(up_to_root >> 63);
}

#endif
