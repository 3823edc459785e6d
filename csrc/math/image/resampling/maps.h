/* The arguments of a resampling, and the three sources of its coordinates. */
#ifndef IB_MATH_IMAGE_RESAMPLING_MAPS_H
#define IB_MATH_IMAGE_RESAMPLING_MAPS_H

#include "math/image/resampling/positions.h"

typedef enum {
    IB_MAP_AFFINE,  /* matrix @ pixel + offset */
    IB_MAP_FLOAT32, /* an array of (axes, rows, width) */
    IB_MAP_FLOAT64,
    IB_MAP_GRID, /* bilinear between float64 nodes of (2, nodes[0], nodes[1]), which lie `steps` pixels apart
                  */
} ib_map_kind;

/* Takes a pixel of the result to a position in the image. All axes of the result but the last count as rows.
 */
typedef struct {
    int64_t kind;
    const void *coordinates;
    int64_t nodes[2], steps[2];
    double step_shares[2]; /* 1 / steps */
    int64_t result_axes;   /* at least 2 */
    int64_t result_shape[IB_MAX_MAPPED_AXES];
    /* For each axis of the image, a coefficient for each axis of the result, and then the offset. */
    ib_fixed matrix[IB_MAX_MAPPED_AXES * (IB_MAX_MAPPED_AXES + 1)];
} ib_coordinate_map;

/* The result is cut into tiles, since a tile reads a compact patch at any angle. An item takes 2^repeat_bits
 * evenly spaced pixels of one column of a tile. */
typedef struct {
    const void *image;  /* (planes, *shape): the pixels, or a spline's coefficients */
    const void *pixels; /* NULL, or what those coefficients were made from */
    void *result;       /* (planes, rows, width) */
    void *variance;     /* NULL, or the same: the sum of each result's squared weights */
    int64_t itemsize;
    uint64_t fill; /* the bits of one element */
    int64_t axes, shape[IB_MAX_MAPPED_AXES], plane_size;
    int64_t rows, width;
    int64_t tile_row_bits, tile_column_bits, repeat_bits;
    ib_sampling sampling;
    ib_coordinate_map map;
} ib_resample_args;

typedef struct {
    int64_t plane, row, column;
} ib_result_pixel;

IB_INLINE int ib_tile_item_bits(const ib_resample_args *args) {
    return (int)(args->tile_row_bits + args->tile_column_bits - args->repeat_bits);
}

/* An item's first pixel, which may lie beyond the result's last row or column. */
IB_INLINE ib_result_pixel ib_first_pixel_of(const ib_resample_args *args, int64_t item) {
    const int row_bits = (int)args->tile_row_bits, column_bits = (int)args->tile_column_bits;
    const int64_t across = ((args->width - 1) >> column_bits) + 1, down = ((args->rows - 1) >> row_bits) + 1;
    const int64_t tile = item >> ib_tile_item_bits(args), band = tile / across;
    const int place = (int)(item - (tile << ib_tile_item_bits(args)));
    ib_result_pixel pixel;
    pixel.plane = band < down ? 0 : band / down;
    pixel.row = (band - pixel.plane * down) << row_bits | place >> column_bits;
    pixel.column = (tile - band * across) << column_bits | (place & ((1 << column_bits) - 1));
    return pixel;
}

IB_INLINE int64_t ib_result_offset(const ib_resample_args *args, ib_result_pixel pixel) {
    return (pixel.plane * args->rows + pixel.row) * args->width + pixel.column;
}

/* An affine position is the sum of these two parts. */
IB_INLINE ib_fixed ib_affine_row_part(const ib_coordinate_map *map, int axis, int64_t row) {
    const int count = (int)map->result_axes;
    const ib_fixed *coefficients = map->matrix + axis * (count + 1);
    ib_fixed sum = coefficients[count];
    IB_NO_UNROLL
    for (int k = count - 2; k > 0; k--) {
        sum = ib_fixed_plus(sum, ib_fixed_times(coefficients[k], row % map->result_shape[k]));
        row /= map->result_shape[k];
    }
    return ib_fixed_plus(sum, ib_fixed_times(coefficients[0], row));
}

/* A coarse one keeps 32 bits of its fraction, so that the CPU can add the parts in 32-bit lanes. */
IB_INLINE ib_fixed ib_column_part(ib_fixed coefficient, int64_t column, bool coarse) {
    ib_fixed part = ib_fixed_times(coefficient, column);
    if (coarse) part.fraction = part.fraction >> 32 << 32;
    return part;
}

IB_INLINE ib_fixed ib_affine_column_part(const ib_coordinate_map *map, int axis, int64_t column,
                                         bool coarse) {
    const int count = (int)map->result_axes;
    return ib_column_part(map->matrix[axis * (count + 1) + count - 1], column, coarse);
}

IB_INLINE double ib_between_nodes(double before, double after, double share) {
    return share == 0 ? before : ib_fma_f64(share, after - before, before);
}

/* The grid's coordinate where a row crosses a column of nodes. The last node stands for those beyond it. */
IB_INLINE double ib_grid_crossing(const ib_coordinate_map *map, int axis, int64_t row, int64_t node) {
    const int64_t above = row / map->steps[0], rest = row - above * map->steps[0], pitch = map->nodes[1];
    const double *at = (const double *)map->coordinates + (axis * map->nodes[0] + above) * pitch;
    at += node < pitch ? node : pitch - 1;
    return ib_between_nodes(at[0], at[rest ? pitch : 0], (double)rest * map->step_shares[0]);
}

/* A settled position along one axis of the image. False if it is unknown. */
IB_INLINE bool ib_map_position(const ib_resample_args *args, ib_result_pixel pixel, int axis, bool coarse,
                               ib_fixed *position) {
    const ib_coordinate_map *map = &args->map;
    if (map->kind == IB_MAP_AFFINE) {
        *position = ib_fixed_plus(ib_affine_row_part(map, axis, pixel.row),
                                  ib_affine_column_part(map, axis, pixel.column, coarse));
    } else {
        double x;
        if (map->kind == IB_MAP_GRID) {
            const int64_t node = pixel.column / map->steps[1];
            x = ib_between_nodes(ib_grid_crossing(map, axis, pixel.row, node),
                                 ib_grid_crossing(map, axis, pixel.row, node + 1),
                                 (double)(pixel.column - node * map->steps[1]) * map->step_shares[1]);
        } else {
            const int64_t at = (axis * args->rows + pixel.row) * args->width + pixel.column;
            x = map->kind == IB_MAP_FLOAT32 ? (double)((const float *)map->coordinates)[at]
                                            : ((const double *)map->coordinates)[at];
        }
        if (!ib_fixed_of(x, coarse, position)) return false;
    }
    *position = ib_fixed_settled(*position, &args->sampling, coarse);
    return true;
}

/* An item's way down its column. Between planes, an affine map's positions follow by addition. */
typedef struct {
    ib_result_pixel pixel;
    int spacing, left; /* the rows from one pixel to the next, and the pixels to go */
    bool adds;
    ib_fixed positions[2], steps[2];
} ib_walk;

IB_INLINE ib_walk ib_walk_of(const ib_resample_args *args, int64_t item, bool coarse) {
    const ib_coordinate_map *map = &args->map;
    const int spacing_bits = (int)(args->tile_row_bits - args->repeat_bits);
    ib_walk walk;
    walk.pixel = ib_first_pixel_of(args, item);
    walk.spacing = 1 << spacing_bits;
    const int64_t room = (args->rows - walk.pixel.row + walk.spacing - 1) >> spacing_bits,
                  most = 1 << args->repeat_bits;
    walk.left = walk.pixel.column < args->width ? (int)(room < most ? room : most) : 0;
    walk.adds = map->kind == IB_MAP_AFFINE && args->axes == 2 && map->result_axes == 2;
    for (int axis = 0; axis < 2; axis++) {
        const ib_fixed *row = map->matrix + 3 * axis;
        walk.steps[axis] = ib_fixed_times(row[0], walk.spacing);
        walk.positions[axis] = ib_fixed_plus(ib_fixed_plus(ib_fixed_times(row[0], walk.pixel.row), row[2]),
                                             ib_column_part(row[1], walk.pixel.column, coarse));
    }
    return walk;
}

IB_INLINE void ib_walk_on(ib_walk *walk) {
    walk->left--;
    walk->pixel.row += walk->spacing;
    for (int axis = 0; axis < 2; axis++)
        walk->positions[axis] = ib_fixed_plus(walk->positions[axis], walk->steps[axis]);
}

/* The settled (y, x) in a plane. False if they are unknown, or if the image has another number of axes. */
IB_INLINE bool ib_walk_positions(const ib_resample_args *args, const ib_walk *walk, bool coarse, ib_fixed *y,
                                 ib_fixed *x) {
    if (!walk->adds)
        return args->axes == 2 && ib_map_position(args, walk->pixel, 0, coarse, y) &&
               ib_map_position(args, walk->pixel, 1, coarse, x);
    *y = ib_fixed_settled(walk->positions[0], &args->sampling, coarse);
    *x = ib_fixed_settled(walk->positions[1], &args->sampling, coarse);
    return true;
}

#endif
