/* The area that an ellipse shares with each pixel, from a cumulative area at the pixel's corners.
 *
 * Coordinates are from the centre, in units of the half-width and half-height of the bounding box. The rim is
 * then (cos t, cos(t - phase)), and a circle has a phase of π/2. By Green's theorem, the area beyond a corner
 * is a sum over two pieces of chord and the arcs that join them. Each grid line needs one arccosine, which
 * all the corners on it share. Nothing here branches, so loops over it vectorise. */
#ifndef IB_MATH_ASTRO_ELLIPSE_OVERLAP_H
#define IB_MATH_ASTRO_ELLIPSE_OVERLAP_H

#include "math/libm.h"
#include "math/order/choices.h"

#define IB_PI 0x1.921fb54442d18p+1

/* A rim that crosses a pixel's edge by less than this share of the radius only grazes it. That is more than
 * the rounding of a position, and the area at stake is under 2^-58 of the ellipse's. */
#define IB_GRAZE 0x1p-40

/* A pixel that the rim passes through has a weight between these, so 0 and 1 mean outside and inside. */
#define IB_LEAST_WEIGHT 0x1p-1022
#define IB_MOST_WEIGHT (1 - 0x1p-53)

typedef struct {
    double half_width, half_height;
    double phase, cos_phase, sin_phase;
} ib_ellipse;

/* The semi-axis `a` lies at `theta` from the x axis. */
IB_INLINE ib_ellipse ib_ellipse_of(double a, double b, double theta) {
    const ib_ellipse circle = {a, a, IB_PI / 2, 0, 1};
    if (a == b) return circle;
    const double c = ib_cos_f64(theta), s = ib_sin_f64(theta);
    const double w = ib_hypot_f64(a * c, b * s), h = ib_hypot_f64(a * s, b * c);
    const double cos_phase = (a * c / w) * (a * s / h) - (b * s / w) * (b * c / h);
    const double sin_phase = (a * c / w) * (b * c / h) + (b * s / w) * (a * s / h);
    const ib_ellipse ellipse = {w, h, ib_arctan2_f64(sin_phase, cos_phase), cos_phase, sin_phase};
    return ellipse;
}

IB_INLINE ib_ellipse ib_ellipse_times(ib_ellipse e, double scale) {
    e.half_width *= scale, e.half_height *= scale;
    return e;
}

IB_INLINE double ib_between(double x, double low, double high) {
    const double raised = IB_LARGER(x, low);
    return IB_SMALLER(raised, high);
}

/* Where a grid line of either direction cuts the ellipse. */
typedef struct {
    double at;          /* the line's coordinate, within [-1, 1] */
    double end, length; /* of the chord; `end` is the higher one */
    double angle;       /* half that of the arc beyond the line */
} ib_chord;

IB_INLINE ib_chord ib_chord_at(const ib_ellipse *e, double line) {
    const double at = ib_between(line, -1, 1), half = e->sin_phase * ib_root_f64((1 - at) * (1 + at));
    const ib_chord chord = {at, ib_fma_f64(at, e->cos_phase, half), 2 * half, ib_arccos_f64(at)};
    return chord;
}

/* Twice the area that lies beyond both a vertical line and a horizontal one. */
IB_INLINE double ib_area_beyond(const ib_ellipse *e, ib_chord x, ib_chord y) {
    const double from = e->phase - y.angle, to = e->phase + y.angle;
    const double arc = IB_SMALLER(x.angle, to) - IB_LARGER(-x.angle, from);
    const double second_arc = (to - 2 * IB_PI) + x.angle;
    const double sectors = e->sin_phase * (IB_LARGER(arc, 0) + IB_LARGER(second_arc, 0));
    return ib_fma_f64(-x.at, ib_between(x.end - y.at, 0, x.length),
                      ib_fma_f64(-y.at, ib_between(y.end - x.at, 0, y.length), sectors));
}

/* The y that the ellipse reaches somewhere in a column of pixels, and those that it covers right across. */
typedef struct {
    double reach_low, reach_high, cover_low, cover_high;
} ib_column;

/* The y of the upper rim (side 1) or the lower one (side -1) at x, for the ellipse scaled by `size`. */
IB_INLINE double ib_rim_at(const ib_ellipse *e, double x, double size, double side) {
    const double square = (size - x) * (size + x);
    return x * e->cos_phase + side * (e->sin_phase * ib_root_f64(IB_LARGER(square, 0)));
}

IB_INLINE ib_column ib_column_between(const ib_ellipse *e, double left, double right) {
    const double small = 1 - IB_GRAZE, large = 1 + IB_GRAZE, summit = e->cos_phase * small;
    const bool is_reached = (left < small) & (right > -small), is_crossed = (left > -large) & (right < large);
    const double high = ib_rim_at(e, ib_between(summit, left, right), small, 1);
    const double left_low = ib_rim_at(e, left, large, -1), right_low = ib_rim_at(e, right, large, -1);
    const double left_high = ib_rim_at(e, left, large, 1), right_high = ib_rim_at(e, right, large, 1);
    const ib_column column = {ib_rim_at(e, ib_between(-summit, left, right), small, -1),
                              is_reached ? high : -ib_inf_f64(), IB_LARGER(left_low, right_low),
                              is_crossed ? IB_SMALLER(left_high, right_high) : -ib_inf_f64()};
    return column;
}

IB_INLINE bool ib_reaches(ib_column column, double low, double high) {
    return (high > column.reach_low) & (low < column.reach_high);
}

IB_INLINE bool ib_covers(ib_column column, double low, double high) {
    return (low >= column.cover_low) & (high <= column.cover_high);
}

/* The weight of a pixel on the rim. Each argument is the ib_area_beyond of a left corner, less that of the
 * right one. */
IB_INLINE double ib_rim_weight(const ib_ellipse *e, double lower, double upper) {
    return ib_between((lower - upper) * (0.5 * e->half_width * e->half_height), IB_LEAST_WEIGHT,
                      IB_MOST_WEIGHT);
}

IB_INLINE double ib_ring_weight(double outer, double hole) {
    const double left = IB_LARGER(outer - hole, IB_LEAST_WEIGHT);
    return ((outer == 0) | (hole == 1)) ? 0 : left;
}

#endif
