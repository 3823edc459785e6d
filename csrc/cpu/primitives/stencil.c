/* The stencil primitive. Threads take tiles until none is left. Each copies its tile, with the halo, to a
 * buffer whose rows do not compete for the same sets of the cache, as those of an image often do. */
#include "core/primitives/stencil.h"

#include <stdlib.h>

#include "cpu/cpu.h"
#include "cpu/runtime/threads.h"
#include "cpu/simd/stencil_loops.h"

/* Of a tile's rows. The hardware's prefetcher does best on long ones, but a tall window's must fit the cache.
 */
#define LEAST_ROW_BYTES 2048
#define MOST_ROW_BYTES 8192
#define TILE_BYTES (128 << 10) /* without the halo: inside the L2 cache */
#define MOST_TILE_ROWS 512
#define TAPS_FOR_A_THREAD 500000 /* fewer do not pay for waking it */

typedef struct {
    const ib_stencil_job *job;
    const ib_stencil_loop *loop;
    ib_stencil_image image;
    ib_dtype type;
    int size, pitch;                 /* of a pixel in bytes; of a tile's row in pixels */
    size_t tile_bytes, thread_bytes; /* with the halo; with the scratch and the rows' addresses */
    char *memory;
    int64_t tiles;
    atomic_llong next;
} shared_tiles;

/* This and the next two return whether they met a NaN. */
IB_INLINE bool copy_pixel(char *to, const void *from, ib_dtype type, int size) {
    switch (size) {
    case 1: memcpy(to, from, 1); return false;
    case 2: memcpy(to, from, 2); return false;
    case 4: memcpy(to, from, 4); return type == IB_f32 && isnan(*(float *)to);
    default: memcpy(to, from, 8); return type == IB_f64 && isnan(*(double *)to);
    }
}

static bool copy_run(char *to, const void *from, int n, const shared_tiles *shared) {
    if (ib_simd.stencils->copy[shared->type]) return ib_simd.stencils->copy[shared->type](to, from, n);
    memcpy(to, from, (size_t)n * (size_t)shared->size);
    return false;
}

/* Pixels `first` to `end` of a padded row, one by one. `row` is NULL for one that is all constant. */
static bool load_margin(char *to, const char *row, const shared_tiles *shared, int64_t left, int first,
                        int end) {
    const int size = shared->size;
    bool met_nan = false;
    for (int x = first; x < end; x++) {
        const int64_t col = row ? ib_index_in_tile(&shared->image.x, left, x) : -1;
        const void *from = col < 0 ? (const void *)&shared->image.constant : row + col * size;
        met_nan |= copy_pixel(to + x * size, from, shared->type, size);
    }
    return met_nan;
}

/* `inner_rows` has a place for each row of the tile and its halo. */
static void load_tile(ib_stencil_tile *tile, char *to, const void **inner_rows, const shared_tiles *shared,
                      ib_tile_place place) {
    const ib_stencil_image *image = &shared->image;
    const int size = shared->size;
    const int rows = place.rows + image->y.size - 1, cols = place.cols + image->x.size - 1;
    const int64_t left = place.left - image->x.before;
    const int first = (int)ib_max(-left, 0), end = (int)ib_min(cols, image->x.length - left);
    bool met_nan = false;
    for (int y = 0; y < rows; y++, to += shared->pitch * size) {
        const int64_t index = ib_index_in_tile(&image->y, place.top, y);
        if (index < 0) {
            met_nan |= load_margin(to, NULL, shared, place.left, 0, cols);
            inner_rows[y] = to + first * size;
            continue;
        }
        const char *row =
            (const char *)image->pixels + (place.plane * image->y.length + index) * image->x.length * size;
        inner_rows[y] = row + (left + first) * size;
        if (!shared->loop->reads_the_image)
            met_nan |= copy_run(to + first * size, inner_rows[y], end - first, shared);
        met_nan |= load_margin(to, row, shared, place.left, 0, first);
        met_nan |= load_margin(to, row, shared, place.left, end, cols);
    }
    tile->window.may_hold_nan = met_nan || shared->loop->reads_the_image;
    tile->inner.rows = inner_rows, tile->inner.first = first, tile->inner.end = end;
}

/* Its upper rows were read not long ago, as the halo of the tile above. */
static void point_to_next(ib_stencil_tile *tile, const shared_tiles *shared, ib_tile_place next) {
    const ib_stencil_image *image = &shared->image;
    const int64_t top = ib_min(next.top + image->y.size - 1 - image->y.before, image->y.length - 1);
    tile->next.step = image->x.length * shared->size;
    tile->next.first = (const char *)image->pixels + (next.plane * image->y.length + top) * tile->next.step +
                       next.left * shared->size;
    tile->next.row_bytes = next.cols * shared->size;
    tile->next.rows = (int)ib_min(next.rows, image->y.length - top);
}

static void take_tiles(void *context, int thread) {
    shared_tiles *shared = context;
    const ib_stencil_image *image = &shared->image;
    char *buffer = shared->memory + (size_t)thread * shared->thread_bytes;
    const void **inner_rows =
        (const void **)(buffer + shared->thread_bytes) - (image->y.tile + image->y.size - 1);
    memset(buffer, 0, shared->tile_bytes); /* spare lanes that hold subnormals would be slow */
    for (int64_t k = thread; k < shared->tiles && !ib_interrupted();) {
        const ib_tile_place place = ib_place_of_tile(image, k);
        const ib_window window = {.rows = image->y.size,
                                  .cols = image->x.size,
                                  .pitch = shared->pitch,
                                  .pixel = (place.plane * image->y.length + place.top) * image->x.length +
                                           place.left};
        ib_stencil_tile tile = {.corner = buffer,
                                .window = window,
                                .rows = place.rows,
                                .cols = place.cols,
                                .width = image->x.length,
                                .scratch = buffer + shared->tile_bytes};
        load_tile(&tile, buffer, inner_rows, shared, place);
        k = atomic_fetch_add(&shared->next, 1);
        if (k < shared->tiles) point_to_next(&tile, shared, ib_place_of_tile(image, k));
        shared->loop->run(shared->job->args.words, &tile);
    }
}

static void choose_tile(ib_stencil_axis *y, ib_stencil_axis *x, int size) {
    int64_t row_bytes = MOST_ROW_BYTES;
    while (row_bytes > LEAST_ROW_BYTES && 2 * y->size * row_bytes > TILE_BYTES) row_bytes /= 2;
    x->tile = (int32_t)ib_min(x->length, row_bytes / size);
    const int64_t rows = ib_min(ib_max(TILE_BYTES / (x->tile * size), 2 * y->size), MOST_TILE_ROWS);
    y->tile = (int32_t)ib_min(y->length, rows);
}

bool ib_cpu_stencil(const ib_plan *plan, unsigned *faults) {
    (void)faults;
    const ib_stencil_job *job = plan->job;
    const ib_dtype type = ib_stencils[job->stencil].pixel;
    shared_tiles shared = {.job = job, .image = job->args.image, .type = type, .size = ib_size_of(type)};
    shared.loop = ib_simd.stencils->of[job->stencil];
    ib_stencil_axis *y = &shared.image.y, *x = &shared.image.x;
    choose_tile(y, x, shared.size);
    shared.tiles = ib_count_tiles(&shared.image);
    /* An odd number of lines spreads a column over all of the cache's sets. */
    const int64_t lines =
        (ib_divide_up((int64_t)(x->tile + x->size - 1) * shared.size, IB_CACHE_LINE) + 1) | 1;
    const int64_t taps = (int64_t)y->size * x->size;
    shared.pitch = (int)(lines * IB_CACHE_LINE / shared.size);
    shared.tile_bytes = (size_t)(lines * IB_CACHE_LINE * (y->tile + y->size - 1));
    const int64_t lists = taps * IB_SCRATCH_BYTES_A_TAP + (y->tile + y->size - 1) * (int64_t)sizeof(void *);
    shared.thread_bytes = (1 + IB_SCRATCH_TILES) * shared.tile_bytes +
                          (size_t)ib_divide_up(lists, IB_CACHE_LINE) * IB_CACHE_LINE;

    const int64_t pixels = shared.image.planes * y->length * x->length;
    const int64_t worthwhile =
        ib_min(ib_divide_up(pixels, ib_divide_up(TAPS_FOR_A_THREAD, taps)), shared.tiles);
    const int threads = (int)ib_min(worthwhile, ib_thread_count());
    shared.next = threads; /* each starts with the tile of its own number */
    shared.memory = ib_cpu_scratch((size_t)threads * shared.thread_bytes);
    if (!shared.memory) return false;
    ib_parallel(threads, take_tiles, &shared);
    free(shared.memory);
    return true;
}
