/* Cuts a plan into tiles: rectangles of up to rows × cols elements along two of its axes. */
#ifndef IB_CPU_INTERPRETER_TILING_H
#define IB_CPU_INTERPRETER_TILING_H

#include "core/program.h"

#define IB_NO_AXIS (-1)

typedef struct {
    const ib_plan *plan;
    int row_axis, col_axis; /* with IB_NO_AXIS for the rows, there is one */
    int64_t rows, cols;
} ib_tiling;

typedef struct {
    int64_t rows, cols;
    uintptr_t origin[IB_MAX_OPERANDS];
} ib_tile;

/* Whether each row of a tile lies within one line. Otherwise its columns do, if the plan has lines. */
static inline bool ib_runs_along_lines(const ib_tiling *tiling) {
    return tiling->col_axis >= tiling->plan->kept;
}

/* The most elements that a tile of this program may have. */
int64_t ib_tile_capacity(const ib_program *program);

/* Whether a plan does nothing but copy rows from places that it computes, as `image[rows]` does. Its offsets
 * then take one element for each row, and so its tiles may hold as many bytes as those of a copy. */
bool ib_only_gathers_rows(const ib_plan *plan);

/* The number of tiles along axes [first, last). */
int64_t ib_tile_count(const ib_tiling *tiling, int first, int last);

/* The tile at the start of the plan. */
void ib_tile_first(ib_tile *tile, const ib_tiling *tiling);

/* Moves a tile from the start of axes [first, last) to its index-th place along them. */
void ib_tile_advance(ib_tile *tile, const ib_tiling *tiling, int first, int last, int64_t index);

int ib_longest_axis(const ib_plan *plan, int first, int last);

/* How many threads the plan's work is worth. */
int ib_threads_for(const ib_plan *plan, int64_t capacity);

#endif
