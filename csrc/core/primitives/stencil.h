/* The stencil primitive, which runs one row of core/stencils.def. A back end copies a tile with its halo to
 * cache or shared memory, and applies the boundary rule on the way in. */
#ifndef IB_CORE_PRIMITIVES_STENCIL_H
#define IB_CORE_PRIMITIVES_STENCIL_H

#include "core/dtype.h"
#include "core/primitives/task.h"
#include "math/image/window.h"

#define IB_STENCIL_BYTES (47 << 10) /* the most that a tile may take on a GPU */
#define IB_LEAST_TILE_ROWS 8
#define IB_LEAST_TILE_COLS 32

typedef enum {
#define IB_STENCIL(name, ...) IB_STENCIL_##name,
#include "core/stencils.def"
#undef IB_STENCIL
    IB_STENCIL_COUNT
} ib_stencil;

typedef struct {
    ib_task_info function;
    ib_dtype pixel;
    int column_values;
} ib_stencil_info;

extern const ib_stencil_info ib_stencils[];

typedef struct {
    ib_stencil stencil;
    struct {
        ib_stencil_image image; /* not empty */
        uint64_t words[IB_TASK_WORDS];
    } args;
} ib_stencil_job;

/* Of a tile of rows × cols pixels, with its halo and its columns' values. */
int64_t ib_stencil_tile_bytes(ib_stencil stencil, int64_t window_rows, int64_t window_cols, int64_t rows,
                              int64_t cols);

/* Whether the stencil can run with such a window. The answer is the same for every device. */
bool ib_window_fits(ib_stencil stencil, int64_t rows, int64_t cols);

#endif
