/* Piecewise linear interpolation, by NumPy's steps and so with its bits. */
#ifndef IB_MATH_ORDER_INTERP_H
#define IB_MATH_ORDER_INTERP_H

#include "math/atomics.h"
#include "math/intrinsics.h"

/* How the 8 bytes of a coordinate are read. */
enum { IB_FLOAT_COORDINATES, IB_SIGNED_COORDINATES, IB_UNSIGNED_COORDINATES };

typedef struct {
    const uint64_t *x, *xp;
    const double *fp, *left, *right; /* the last two may be NULL */
    double *out;
    int32_t *is_out_of_order; /* set if `xp` falls anywhere or holds NaN, and `out` then means nothing */
    int64_t count, points;    /* of x and xp. There are as many items as the larger */
    int64_t x_kind, xp_kind;
    int64_t parts; /* 2 if the values are complex */
} ib_interp_args;

/* The nearest float64 and the exact remainder, so that the last bits of a 64-bit integer count. */
typedef struct {
    double nearest, rest;
} ib_coordinate;

IB_INLINE ib_coordinate ib_coordinate_of(uint64_t bits, int64_t kind) {
    ib_coordinate x = {ib_from_bits_f64(bits), 0};
    if (kind == IB_FLOAT_COORDINATES) return x;
    const uint64_t low = bits & 2047, high = bits ^ low; /* both are exact as float64 */
    const double top = kind == IB_SIGNED_COORDINATES ? (double)(int64_t)high : (double)high;
    x.nearest = top + (double)low;
    x.rest = (top - x.nearest) + (double)low;
    return x;
}

IB_INLINE double ib_distance_past(ib_coordinate a, ib_coordinate b) {
    return (a.nearest - b.nearest) + (a.rest - b.rest);
}

IB_INLINE bool ib_is_at_most(ib_coordinate a, ib_coordinate b) {
    return a.rest <= b.rest ? a.nearest <= b.nearest : a.nearest < b.nearest;
}

/* Where x lies beside the two ends of its segment. */
typedef struct {
    double x, width, past_first, past_second;
} ib_segment_place;

/* One real result, or one part of a complex one, for which NumPy multiplies by a reciprocal. */
IB_INLINE double ib_along_segment(ib_segment_place at, double y0, double y1, bool is_part) {
    const double slope = is_part ? (y1 - y0) * (1 / at.width) : (y1 - y0) / at.width;
    double y = slope * at.past_first + y0;
    /* An infinite end gives NaN from one side, and may not from the other. */
    y = y == y ? y : slope * at.past_second + y1;
    y = y == y ? y : y0 == y1 ? y0 : ib_nan_f64();
    /* At an infinite end itself the distance is NaN, so neither comparison holds. */
    y = at.past_first > 0 ? y : y0;
    y = at.past_second < 0 ? y : y1;
    return at.x == at.x ? y : ib_nan_f64();
}

IB_INLINE void ib_check_order(const ib_interp_args *args, int64_t point) {
    const int64_t next = point + (point + 1 < args->points);
    if (!ib_is_at_most(ib_coordinate_of(args->xp[point], args->xp_kind),
                       ib_coordinate_of(args->xp[next], args->xp_kind)) &&
        !ib_atomic_load_i32(args->is_out_of_order))
        ib_atomic_max_i32(args->is_out_of_order, 1);
}

IB_INLINE void ib_interp(const ib_interp_args *args, int64_t item) {
    if (item < args->points) ib_check_order(args, item);
    if (item >= args->count) return;
    const ib_coordinate x = ib_coordinate_of(args->x[item], args->x_kind);
    int64_t first = 0;
    for (int64_t segments = args->points - 1; segments > 1; segments -= segments / 2)
        if (ib_is_at_most(ib_coordinate_of(args->xp[first + segments / 2], args->xp_kind), x))
            first += segments / 2;
    const int64_t second = first + (args->points > 1); /* a lone point is both ends */
    const ib_coordinate x0 = ib_coordinate_of(args->xp[first], args->xp_kind),
                        x1 = ib_coordinate_of(args->xp[second], args->xp_kind);
    const ib_segment_place at = {x.nearest, ib_distance_past(x1, x0), ib_distance_past(x, x0),
                                 ib_distance_past(x, x1)};
    for (int64_t part = 0, parts = args->parts; part < parts; part++) {
        double y =
            ib_along_segment(at, args->fp[first * parts + part], args->fp[second * parts + part], parts > 1);
        if (part && at.x != at.x) y = 0;
        if (args->left && at.past_first < 0) y = args->left[part];
        if (args->right && at.past_second > 0) y = args->right[part];
        args->out[item * parts + part] = y;
    }
}

#endif
