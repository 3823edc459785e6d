/* The CPU's loop over a stencil's tile. A file of this folder defines one for each row of core/stencils.def.
 */
#ifndef IB_CPU_SIMD_STENCIL_LOOPS_H
#define IB_CPU_SIMD_STENCIL_LOOPS_H

#include "cpu/simd/simd.h"
#include "math/image/window.h"

#define IB_SCRATCH_TILES 5
#define IB_SCRATCH_BYTES_A_TAP 16

/* A tile in cache. The window of its pixel (y, x) starts at corner[y * window.pitch + x], and that pixel's
 * flat index is window.pixel + y * width + x. Each row starts on a cache line, and ends in a spare one of
 * arbitrary values, so a loop may read whole vectors. It must store only its own pixels' results. */
typedef struct {
    const void *corner;
    ib_window window;
    int rows, cols; /* without the halo */
    int64_t width;  /* of the image */
    /* On a cache line, and not cleared. It has room for IB_SCRATCH_TILES tiles with their halos, and
     * IB_SCRATCH_BYTES_A_TAP more for each pixel of the window. */
    void *scratch;
    /* For a loop that `reads_the_image`, only the margins are copied. Pixels `first` to `end` of row y are
     * left in the image, from rows[y] on. */
    struct {
        const void *const *rows;
        int first, end;
    } inner;
    /* The part of the image that this thread will copy next: see ib_prefetch_next_tile. */
    struct {
        const char *first;
        int64_t step; /* in bytes, like the next */
        int row_bytes, rows;
    } next;
} ib_stencil_tile;

/* A loop may call this as it starts on row y, so that memory is read while it computes. */
IB_INLINE void ib_prefetch_next_tile(const ib_stencil_tile *tile, int y) {
    if (y >= tile->next.rows) return;
    for (int k = 0; k < tile->next.row_bytes; k += IB_CACHE_LINE)
        __builtin_prefetch(tile->next.first + y * tile->next.step + k, 0, 2);
}

typedef struct {
    void (*run)(const void *args, const ib_stencil_tile *tile);
    size_t args_bytes;
    bool reads_the_image; /* since it makes a copy of its own */
} ib_stencil_loop;

typedef struct ib_stencil_loops {
    const ib_stencil_loop *const *of; /* by ib_stencil */
    /* Copies n floats, and returns whether any is NaN. NULL but for float32 and float64. */
    bool (*copy[IB_DTYPE_COUNT])(void *to, const void *from, int n);
} ib_stencil_loops;

/* Names a function `void run(const void *args, const ib_stencil_tile *)` as the stencil's loop. It must give
 * the same bits as the stencil's own functions. Other fields may follow the function. */
#define IB_TUNED_STENCIL_LOOP(name, type, ...)                                                               \
    const ib_stencil_loop IB_FOR_THIS_ISA(ib_stencil_##name) = {.args_bytes = sizeof(type),                  \
                                                                .run = __VA_ARGS__}

#endif
