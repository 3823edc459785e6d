/* The inner loops of argmax and its relatives. Real elements are given as signed integers of their width. */
#ifndef IB_CPU_SIMD_EXTREMES_H
#define IB_CPU_SIMD_EXTREMES_H

#include "cpu/simd/simd.h"
#include "math/order/extreme_key.h"

/* The best element of a line so far. */
typedef struct {
    int64_t key, imaginary_key, index;
} ib_candidate;

static inline bool ib_beats(ib_candidate a, ib_candidate b) {
    if (a.key != b.key) return a.key > b.key;
    return a.imaginary_key != b.imaginary_key ? a.imaginary_key > b.imaginary_key : a.index < b.index;
}

#define IB_MAX_COLUMNS 2048
#define IB_MAX_COLUMN_ROWS 127

/* The best key of each column, and its row. Rows are counted in the keys' own width, which keeps the vectors
 * full. So the columns are collected after IB_MAX_COLUMN_ROWS at most. */
typedef struct {
    _Alignas(IB_CACHE_LINE) char keys[IB_TILE_BYTES], rows[IB_TILE_BYTES];
    int64_t row_count;
    int64_t lines, depth; /* a row has `depth` elements of each line, with the lines counting faster */
} ib_columns;

typedef struct ib_extreme_loops {
    /* Updates `best` from up to a tile of elements, whose indices are first, first + step and so on. */
    void (*along)(ib_candidate *best, const void *x, int64_t n, int64_t first, int64_t step,
                  const ib_extreme_rule *rule);
    /* For real elements: adds dense rows. A lone row may be shorter than the columns' width. */
    void (*across)(ib_columns *columns, const void *x, int64_t rows, int64_t cols,
                   const ib_extreme_rule *rule);
    /* Updates each line's `best` from the columns, which start at the index `first`, and empties them. */
    void (*collect)(ib_candidate *best, ib_columns *columns, int64_t first);
    /* For complex elements: updates each of `best` from its own element of `x`. */
    void (*each)(ib_candidate *best, const void *x, int64_t n, int64_t index, const ib_extreme_rule *rule);
} ib_extreme_loops;

#endif
