/* Sums an image over the pixels of another grid, by the exact areas in which they overlap its own.
 *
 * A pixel of the result is the quadrilateral between its corners. Neighbours share their corners, so they
 * tile the image and no flux is lost or counted twice. By Green's theorem, the area of an overlap is a sum
 * over four edges. */
#ifndef IB_MATH_ASTRO_PIXEL_OVERLAP_H
#define IB_MATH_ASTRO_PIXEL_OVERLAP_H

#include "math/intrinsics.h"

#ifdef __CUDACC_RTC__
#define IB_EDGES_IN_LANES
#else
#define IB_EDGES_IN_LANES _Pragma("omp simd")
#endif

typedef struct {
    const void *image; /* (planes, *shape) */
    void *result;      /* each pixel is cut into `parts` by `parts` */
    const double
        *corners; /* (2, nodes[0], nodes[1]): the (y, x) in the image of every `step`-th corner of a part */
    const ib_b8 *is_torn; /* NULL, or the pixels that are to be NaN */
    int64_t is_double, shape[2];
    int64_t result_shape[2], parts; /* the shape is in whole pixels */
    int64_t nodes[2], step;
} ib_overlap_sum;

/* Of a quadrilateral's area. Less than this may be missing, since the rounding of a corner can do that. */
#define IB_OVERLAP_SLIVER 1e-6

IB_INLINE double ib_overlap_least(double a, double b) { return a < b ? a : b; }
IB_INLINE double ib_overlap_most(double a, double b) { return a > b ? a : b; }
IB_INLINE double ib_overlap_share(double x) { return ib_overlap_least(ib_overlap_most(x, 0), 1); }

/* The corners of a part, in turn, along one axis of the image, on which pixel k runs from k to k + 1. */
IB_INLINE void ib_overlap_corners(const ib_overlap_sum *args, int axis, int64_t row, int64_t column,
                                  double *corners) {
    const int64_t top = row / args->step, left = column / args->step, pitch = args->nodes[1];
    const double *node = args->corners + (axis * args->nodes[0] + top) * pitch + left,
                 share = 1 / (double)args->step;
    for (int k = 0; k < 4; k++) {
        const double down = (double)(row - top * args->step + k / 2) * share;
        const double across = (double)(column - left * args->step + (k == 1 || k == 2)) * share;
        const double upper = node[0] * (1 - across) + node[1] * across;
        const double lower = node[pitch] * (1 - across) + node[pitch + 1] * across;
        corners[k] = upper * (1 - down) + lower * down + 0.5;
    }
}

/* The pieces of the four edges that lie within one row of the image. */
typedef struct {
    double rise[4], low[4], high[4],
        per_run[4]; /* signed, in y; the range of x, and 1 over its length or 0 */
} ib_row_edges;

IB_INLINE ib_row_edges ib_edges_in_row(const double *y, const double *x, const double *slope, double row) {
    ib_row_edges edges;
    IB_EDGES_IN_LANES
    for (int k = 0; k < 4; k++) {
        const double from = ib_overlap_share(y[k] - row), to = ib_overlap_share(y[k + 1] - row);
        const double start = x[k] + (from - (y[k] - row)) * slope[k],
                     end = x[k + 1] + (to - (y[k + 1] - row)) * slope[k];
        edges.rise[k] = to - from;
        edges.low[k] = ib_overlap_least(start, end), edges.high[k] = ib_overlap_most(start, end);
        const double run = edges.high[k] - edges.low[k];
        edges.per_run[k] = run > 1e-100 ? 1 / run : 0;
    }
    return edges;
}

/* Each edge adds the signed area of the pixel that lies to its left. */
IB_INLINE double ib_overlap_area(const ib_row_edges *edges, double column) {
    double areas[4];
    IB_EDGES_IN_LANES
    for (int k = 0; k < 4; k++) {
        const double low = edges->low[k], high = edges->high[k], next = column + 1;
        const double from = ib_overlap_least(ib_overlap_most(low, column), next);
        const double to = ib_overlap_least(ib_overlap_most(high, column), next);
        const double within = (to - from) * ((from - column) + (to - column)) / 2;
        const double beyond = ib_overlap_most(high - ib_overlap_most(low, next), 0);
        areas[k] =
            edges->rise[k] * (edges->per_run[k] > 0 ? (within + beyond) * edges->per_run[k] : from - column);
    }
    return (areas[0] + areas[2]) + (areas[1] + areas[3]);
}

/* NaN unless the image covers the quadrilateral with pixels that are not NaN. Changes y and x. */
IB_INLINE double ib_sum_quadrilateral(const ib_overlap_sum *args, int64_t plane, double *y, double *x) {
    const double area = ((x[2] - x[0]) * (y[3] - y[1]) - (x[3] - x[1]) * (y[2] - y[0])) / 2;
    double top = y[0], bottom = y[0], left = x[0], right = x[0], slope[4];
    for (int k = 1; k < 4; k++) {
        top = ib_overlap_least(top, y[k]), bottom = ib_overlap_most(bottom, y[k]);
        left = ib_overlap_least(left, x[k]), right = ib_overlap_most(right, x[k]);
    }
    const double height = (double)args->shape[0], width = (double)args->shape[1],
                 size = ib_magnitude_f64(area);
    if (!(size > 0 && top > -1 && left > -1 && bottom < height + 1 && right < width + 1)) return ib_nan_f64();
    const int64_t first_row = (int64_t)ib_overlap_most(top, 0),
                  first_column = (int64_t)ib_overlap_most(left, 0);
    const double end_row = ib_overlap_least(bottom, height) - (double)first_row;
    const double end_column = ib_overlap_least(right, width) - (double)first_column;
    for (int k = 0; k < 4; k++) y[k] -= (double)first_row, x[k] -= (double)first_column;
    y[4] = y[0], x[4] = x[0];
    for (int k = 0; k < 4; k++) slope[k] = y[k + 1] != y[k] ? (x[k + 1] - x[k]) / (y[k + 1] - y[k]) : 0;

    double sum = 0, covered = 0;
    for (int64_t row = 0; (double)row < end_row; row++) {
        const ib_row_edges edges = ib_edges_in_row(y, x, slope, (double)row);
        int64_t at = (plane * args->shape[0] + first_row + row) * args->shape[1] + first_column;
        for (double column = 0; column < end_column; column++, at++) {
            const double overlap = ib_overlap_area(&edges, column) * (area < 0 ? -1 : 1);
            const double value = args->is_double ? ((const double *)args->image)[at]
                                                 : (double)((const float *)args->image)[at];
            /* What rounding leaves of no overlap must not bring in a huge or infinite neighbour. */
            const bool counts = overlap > 1e-13 && value == value;
            sum = ib_fma_f64(overlap, counts ? value : 0, sum);
            covered += counts ? overlap : 0;
        }
    }
    return ib_magnitude_f64(covered - size) <= IB_OVERLAP_SLIVER * size ? sum : ib_nan_f64();
}

/* An item is a part of a pixel of the result. */
IB_INLINE void ib_sum_by_overlap(const ib_overlap_sum *args, int64_t item) {
    const int64_t height = args->result_shape[0] * args->parts, width = args->result_shape[1] * args->parts;
    const int64_t line = item / width, plane = line / height, row = line - plane * height,
                  column = item - line * width;
    double sum = ib_nan_f64(), y[5], x[5];
    if (!args->is_torn || !args->is_torn[row / args->parts * args->result_shape[1] + column / args->parts]) {
        ib_overlap_corners(args, 0, row, column, y);
        ib_overlap_corners(args, 1, row, column, x);
        sum = ib_sum_quadrilateral(args, plane, y, x);
    }
    if (args->is_double) {
        ((double *)args->result)[item] = sum == sum ? sum : ib_nan_f64();
    } else {
        ((float *)args->result)[item] = sum == sum ? (float)sum : ib_nan_f32();
    }
}

#endif
