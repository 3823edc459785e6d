/* What a stencil's functions see. A stencil is a row of core/stencils.def, with
 *
 *     void ib_NAME(const STRUCT *args, const T *corner, const ib_window *window)
 *
 * which reads its pixels at corner[y * window->pitch + x], and stores its result, at window->pixel of an
 * array that `args` points to. Windows that lie side by side can share the work on their columns, through
 *
 *     void ib_NAME_column(const STRUCT *args, const T *top, const ib_window *window, T *values)
 *
 * which reads top[y * window->pitch], and stores value k at values[k * window->plane]. ib_NAME then finds
 * that of its column x at window->columns, at x + k * window->plane. */
#ifndef IB_MATH_IMAGE_WINDOW_H
#define IB_MATH_IMAGE_WINDOW_H

#include "math/image/boundary.h"

typedef struct {
    int rows, cols, pitch, plane;
    bool may_hold_nan; /* false if the whole tile has none. No result may depend on it */
    int64_t pixel;     /* the flat index in the image; not for a column function */
    const void *columns;
} ib_window;

/* One of the two axes along which a window moves. */
typedef struct {
    int64_t length;       /* of the image */
    int32_t size, before; /* of the window, and of its part ahead of the pixel */
    int32_t boundary;     /* an ib_boundary */
    int32_t tile;         /* the pixels of a tile, without its halo. The back end chooses it, and counts */
    int64_t tiles;
} ib_stencil_axis;

/* Dense planes, each of which is filtered by itself. */
typedef struct {
    const void *pixels;
    int64_t planes;
    ib_stencil_axis y, x;
    ib_scalar constant; /* a pixel, for IB_BOUNDARY_CONSTANT */
} ib_stencil_image;

/* Where a tile lies, without its halo. */
typedef struct {
    int64_t plane, top, left;
    int rows, cols;
} ib_tile_place;

/* Returns how many the image has. */
IB_INLINE int64_t ib_count_tiles(ib_stencil_image *image) {
    image->y.tiles = (image->y.length + image->y.tile - 1) / image->y.tile;
    image->x.tiles = (image->x.length + image->x.tile - 1) / image->x.tile;
    return image->planes * image->y.tiles * image->x.tiles;
}

/* Tiles are numbered in C order. */
IB_INLINE ib_tile_place ib_place_of_tile(const ib_stencil_image *image, int64_t tile) {
    const int64_t across = image->x.tiles, down = image->y.tiles, band = tile / across;
    ib_tile_place place;
    place.plane = band / down;
    place.top = (band - place.plane * down) * image->y.tile;
    place.left = (tile - band * across) * image->x.tile;
    const int64_t below = image->y.length - place.top, beside = image->x.length - place.left;
    place.rows = below < image->y.tile ? (int)below : image->y.tile;
    place.cols = beside < image->x.tile ? (int)beside : image->x.tile;
    return place;
}

/* The index that stands `offset` pixels into the padded tile that starts at `first`, or -1 for the constant.
 */
IB_INLINE int64_t ib_index_in_tile(const ib_stencil_axis *axis, int64_t first, int offset) {
    return ib_index_within(first - axis->before + offset, axis->length, (ib_boundary)axis->boundary);
}

#endif
