/* Where a resampled pixel comes from, and which pixels it reads along one axis.
 *
 * Positions are in fixed point, which is exact at any size and spares a GPU's slow float64. Pixel centres are
 * at whole numbers. */
#ifndef IB_MATH_IMAGE_RESAMPLING_POSITIONS_H
#define IB_MATH_IMAGE_RESAMPLING_POSITIONS_H

#include "math/image/boundary.h"
#include "math/intrinsics.h"

#define IB_MAX_MAPPED_AXES 8
#define IB_MAX_TAPS 10
#define IB_FARTHEST_BITS 52 /* a coordinate of 2^52 or more has no fraction left, and counts as unknown */

#define IB_HALF_PIXEL ((uint64_t)1 << 63)
#define IB_COARSE_BITS 24 /* the fraction of a coarse position, which float32 holds exactly */
#define IB_COARSE_UNIT ((uint64_t)1 << (64 - IB_COARSE_BITS))
#define IB_COARSE_SHIFTER 0x1.8p28 /* the last place of a sum with this is that unit */

/* whole + fraction / 2^64 */
typedef struct {
    int64_t whole;
    uint64_t fraction;
} ib_fixed;

IB_INLINE ib_fixed ib_fixed_plus(ib_fixed a, ib_fixed b) {
    const uint64_t fraction = a.fraction + b.fraction;
    const ib_fixed sum = {a.whole + b.whole + (fraction < a.fraction), fraction};
    return sum;
}

IB_INLINE ib_fixed ib_fixed_after(ib_fixed a, uint64_t fraction) {
    const ib_fixed step = {0, fraction};
    return ib_fixed_plus(a, step);
}

/* For count >= 0. */
IB_INLINE ib_fixed ib_fixed_times(ib_fixed a, int64_t count) {
    const ib_fixed product = {a.whole * count + (int64_t)ib_multiply_high(a.fraction, (uint64_t)count),
                              a.fraction * (uint64_t)count};
    return product;
}

/* False for NaN, inf and huge values. A coarse one that is not far takes one float64 addition. */
IB_INLINE bool ib_fixed_of(double x, bool coarse, ib_fixed *position) {
    if (coarse && ib_magnitude_f64(x) < IB_COARSE_SHIFTER / 4) {
        const int64_t units = (int64_t)(ib_bits_f64(x + IB_COARSE_SHIFTER) - ib_bits_f64(IB_COARSE_SHIFTER));
        position->whole = units >> IB_COARSE_BITS;
        position->fraction = (uint64_t)units * IB_COARSE_UNIT;
        return true;
    }
    if (!(ib_magnitude_f64(x) < ib_power_of_two(IB_FARTHEST_BITS))) return false;
    const double size = ib_magnitude_f64(x), floor = ib_raw_floor_f64(size);
    const int64_t whole = (int64_t)floor;
    const uint64_t fraction = (uint64_t)(int64_t)((size - floor) * 0x1p63) << 1;
    position->whole = x < 0 ? -whole - (fraction != 0) : whole;
    position->fraction = x < 0 ? 0 - fraction : fraction;
    return true;
}

/* What becomes of a position beyond the centres of the outer pixels. */
typedef enum {
    IB_BEYOND_EXTEND, /* it stays, and its taps follow the boundary */
    IB_BEYOND_CUT,    /* it gives the fill value */
    IB_BEYOND_RIM,    /* the same, but the outer half pixel takes the edge's value */
    IB_BEYOND_CYCLE,  /* it repeats with a period of length - 1, as in SciPy's mode "wrap" */
} ib_beyond;

/* How to read an image between and beyond its pixels. */
typedef struct {
    int64_t taps; /* along each axis: a B-spline's order + 1, or twice a Lanczos kernel's lobes */
    int64_t is_lanczos;
    int64_t beyond;   /* an ib_beyond */
    int64_t boundary; /* an ib_boundary, for the taps */
    int64_t margin;   /* the padding before the image's first pixel */
    int64_t snap;     /* a fine position this close to a multiple of 1/2, in units of 2^-64, is on it */
} ib_sampling;

/* Drops a position's rounding noise, so that an edge stays inside, and a pixel's centre reads no neighbour.
 */
IB_INLINE ib_fixed ib_fixed_settled(ib_fixed position, const ib_sampling *sampling, bool coarse) {
    const uint64_t reach = coarse ? IB_COARSE_UNIT / 2 : (uint64_t)sampling->snap;
    ib_fixed moved = ib_fixed_after(position, reach);
    const uint64_t excess = moved.fraction % (coarse ? IB_COARSE_UNIT : IB_HALF_PIXEL);
    moved.fraction -= excess;
    if (excess <= 2 * reach) position = moved;
    position.whole += sampling->margin;
    return position;
}

/* The taps along one axis. */
typedef struct {
    int64_t first;  /* the first one's index, before the boundary is applied */
    uint64_t phase; /* the fraction from which the weights follow */
} ib_taps;

/* An odd number of taps is centred on the nearest pixel, and a half rounds up. */
IB_INLINE ib_taps ib_taps_around(ib_fixed position, int count) {
    if (count % 2) position = ib_fixed_after(position, IB_HALF_PIXEL);
    const ib_taps taps = {position.whole - (count - 1) / 2, position.fraction};
    return taps;
}

IB_INLINE bool ib_taps_are_inside(ib_taps taps, int count, int64_t length) {
    return taps.first >= 0 && taps.first + count <= length;
}

IB_INLINE bool ib_fixed_is_within(ib_fixed position, int64_t length) {
    return position.whole >= 0 && position.whole + (position.fraction != 0) < length;
}

/* Applies the rule for a settled position beyond the outer centres. False if it gives the fill value. */
IB_INLINE bool ib_fixed_bring_in(ib_fixed *position, int64_t length, const ib_sampling *sampling) {
    const int64_t whole = position->whole, last = length - 1;
    const uint64_t fraction = position->fraction;
    if (ib_fixed_is_within(*position, length) || sampling->beyond == IB_BEYOND_EXTEND) return true;
    if (sampling->beyond == IB_BEYOND_CUT) return false;
    if (sampling->beyond == IB_BEYOND_CYCLE && last > 0) {
        position->whole = whole % last;
        if (whole < 0 && (position->whole < 0 || !fraction)) position->whole += last;
        return true;
    }
    position->whole = whole < 0 ? 0 : last;
    position->fraction = 0;
    return sampling->beyond == IB_BEYOND_CYCLE || (whole < 0 ? whole == -1 && fraction >= IB_HALF_PIXEL
                                                             : whole == last && fraction <= IB_HALF_PIXEL);
}

IB_INLINE int64_t ib_tap_index(int64_t index, int64_t length, const ib_sampling *sampling) {
    return ib_index_within(index, length, (ib_boundary)sampling->boundary);
}

/* The nearest pixel, or -1 for the fill value. As in SciPy, a half rounds up after it has been mirrored. */
IB_INLINE int64_t ib_nearest_index(ib_fixed position, int64_t length, const ib_sampling *sampling) {
    const ib_taps taps = ib_taps_around(position, 1);
    const int64_t index = ib_tap_index(taps.first, length, sampling);
    if (taps.phase) return index;
    if (sampling->boundary != IB_BOUNDARY_MIRROR && sampling->boundary != IB_BOUNDARY_REFLECT) return index;
    const int64_t other = ib_tap_index(taps.first - 1, length, sampling);
    const bool at_far_mirror =
        sampling->boundary == IB_BOUNDARY_MIRROR && taps.first > 0 && other == length - 1;
    return other > index && !at_far_mirror ? other : index;
}

#endif
