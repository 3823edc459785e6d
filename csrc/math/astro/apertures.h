/* Aperture photometry, as three tasks: place each aperture, sum each patch of its bounding box, and add up
 * the patches. A patch is summed down each column and then across, in float64. */
#ifndef IB_MATH_ASTRO_APERTURES_H
#define IB_MATH_ASTRO_APERTURES_H

#include "math/astro/ellipse_overlap.h"

#define IB_PATCH_SIDE 32
#define IB_TINY 0x1p-900 /* a smaller area or variance may have lost bits to underflow */

/* ApertureFlag in pkg/isobit/astro/_apertures.py has the same values. */
enum {
    IB_OFF_IMAGE = 1,
    IB_MISSING_PIXEL = 2,
    IB_MASKED_PIXEL = 4,
    IB_BAD_APERTURE = 8,
    IB_NO_BACKGROUND = 16,
    IB_BAD_ERROR = 32,
};

/* The pixels that an aperture spans along one axis. */
typedef struct {
    int64_t first, count;
    double corner, offset; /* the grid line nearest to the centre, counted from `first`; the centre from it */
} ib_aperture_span;

/* Python allocates this struct and the next by their sizes in words: 16 and 3. */
typedef struct {
    ib_ellipse rim;
    double hole_half_width, hole_half_height; /* 0 without a hole */
    ib_aperture_span x, y;
    int64_t flags; /* if there are any, the spans are empty */
} ib_aperture;

typedef struct {
    double flux, variance;
    int64_t flags;
} ib_patch_sums;

IB_INLINE bool ib_has_hole(const ib_aperture *aperture) {
    return aperture->hole_half_width > 0 && aperture->hole_half_height > 0;
}

IB_INLINE ib_ellipse ib_hole_of(const ib_aperture *aperture) {
    ib_ellipse hole = aperture->rim;
    hole.half_width = aperture->hole_half_width, hole.half_height = aperture->hole_half_height;
    return hole;
}

/* The coordinate, as ellipse_overlap.h wants it, of the line before the span's pixel k. */
IB_INLINE double ib_grid_line(const ib_aperture_span *span, double k, double half_size) {
    return ((k - span->corner) - span->offset) / half_size;
}

IB_INLINE int64_t ib_patches_along(const ib_aperture_span *span) {
    return (span->count + IB_PATCH_SIDE - 1) / IB_PATCH_SIDE;
}

/* Placing */

enum {
    IB_APERTURE_X,
    IB_APERTURE_Y,
    IB_SEMI_A,
    IB_SEMI_B,
    IB_THETA,
    IB_INNER,
    IB_OUTER,
    IB_APERTURE_NUMBERS
};

typedef struct {
    const double *each[IB_APERTURE_NUMBERS]; /* one for each aperture, or NULL */
    double common[IB_APERTURE_NUMBERS];      /* in place of those that are NULL */
    int64_t height, width;
    ib_aperture *apertures;
    int64_t *patches; /* how many each has; at least 1 */
} ib_aperture_placing;

/* Returns whether the span lies within the image. */
IB_INLINE bool ib_place_span(ib_aperture_span *span, double centre, double half_size, int64_t length) {
    const double before = ib_raw_floor_f64(centre), offset = centre - (before + 0.5);
    const double reach = half_size * (1 - IB_GRAZE);
    const double low = ib_raw_floor_f64(offset - reach), high = -ib_raw_floor_f64(-offset - reach);
    if (!(before + 1 + low >= 0 && before + 1 + high <= (double)length)) return false;
    span->first = (int64_t)(before + 1 + low), span->count = (int64_t)(high - low);
    span->corner = -low, span->offset = offset;
    return true;
}

IB_INLINE double ib_aperture_number(const ib_aperture_placing *args, int which, int64_t item) {
    return args->each[which] ? args->each[which][item] : args->common[which];
}

IB_INLINE void ib_place_aperture(const ib_aperture_placing *args, int64_t item) {
    const double x = ib_aperture_number(args, IB_APERTURE_X, item),
                 y = ib_aperture_number(args, IB_APERTURE_Y, item);
    const double a = ib_aperture_number(args, IB_SEMI_A, item), b = ib_aperture_number(args, IB_SEMI_B, item);
    const double inner = ib_aperture_number(args, IB_INNER, item),
                 outer = ib_aperture_number(args, IB_OUTER, item);
    const double theta = ib_aperture_number(args, IB_THETA, item);
    const ib_ellipse unit = ib_ellipse_of(a, b, theta);
    const ib_aperture_span nowhere = {0, 0, 0, 0};
    ib_aperture aperture = {ib_ellipse_times(unit, outer),
                            unit.half_width * inner,
                            unit.half_height * inner,
                            nowhere,
                            nowhere,
                            0};
    const bool is_finite = ib_isfinite_f64(x) && ib_isfinite_f64(y) && ib_isfinite_f64(theta);
    if (!(is_finite && a > 0 && b > 0 && inner >= 0 && outer > inner &&
          aperture.rim.half_width * aperture.rim.half_height > IB_TINY))
        aperture.flags = IB_BAD_APERTURE;
    else if (!ib_place_span(&aperture.x, x, aperture.rim.half_width, args->width) ||
             !ib_place_span(&aperture.y, y, aperture.rim.half_height, args->height))
        aperture.flags = IB_OFF_IMAGE, aperture.x = nowhere;
    args->apertures[item] = aperture;
    args->patches[item] = aperture.flags ? 1 : ib_patches_along(&aperture.x) * ib_patches_along(&aperture.y);
}

/* Summing */

typedef struct {
    const void *data, *err; /* float32 or float64. `err` and `mask` may be NULL */
    const ib_b8 *mask;
    int64_t data_is_wide, err_is_wide, height, width;
    const ib_aperture *apertures;
    const int64_t *ends; /* the running count of patches, or NULL if each aperture has one */
    int64_t count;       /* of apertures */
    ib_patch_sums *sums;
} ib_aperture_summing;

typedef struct {
    const ib_aperture *aperture;
    int64_t row, column; /* of its first pixel, within the aperture's spans */
    int64_t start;       /* that pixel's index in the image */
    int rows, columns;
} ib_patch;

IB_INLINE ib_patch ib_find_patch(const ib_aperture_summing *args, int64_t item) {
    ib_patch patch = {args->apertures + (args->ends ? 0 : item), 0, 0, 0, 0, 0};
    if (args->ends) {
        int64_t low = 0;
        for (int64_t high = args->count - 1; low < high;) {
            const int64_t middle = (low + high) / 2;
            if (args->ends[middle] > item)
                high = middle;
            else
                low = middle + 1;
        }
        patch.aperture += low;
        const int64_t number = item - (low ? args->ends[low - 1] : 0),
                      across = ib_patches_along(&patch.aperture->x);
        if (number)
            patch.row = number / across * IB_PATCH_SIDE, patch.column = number % across * IB_PATCH_SIDE;
    }
    const ib_aperture_span *x = &patch.aperture->x, *y = &patch.aperture->y;
    patch.start = (y->first + patch.row) * args->width + x->first + patch.column;
    patch.rows = (int)IB_SMALLER(y->count - patch.row, IB_PATCH_SIDE);
    patch.columns = (int)IB_SMALLER(x->count - patch.column, IB_PATCH_SIDE);
    return patch;
}

IB_INLINE double ib_float_at(const void *floats, bool is_wide, int64_t index) {
    return is_wide ? ((const double *)floats)[index] : ((const float *)floats)[index];
}

IB_INLINE int ib_pixel_flags(const ib_aperture_summing *args, int64_t index) {
    return (ib_isfinite_f64(ib_float_at(args->data, args->data_is_wide, index)) ? 0 : IB_MISSING_PIXEL) |
           (args->mask && args->mask[index] ? IB_MASKED_PIXEL : 0);
}

/* NaN for a negative error. The floor lets ib_finish_aperture tell an underflow from an error of 0. */
IB_INLINE double ib_variance_of(double error) {
    const double square = IB_LARGER(error * error, 0x1p-1000);
    return error > 0 ? square : error == 0 ? 0 : ib_nan_f64();
}

/* One ellipse, as a walk down one column sees it. */
typedef struct {
    ib_ellipse ellipse;
    ib_chord left, right;
    ib_column column;
    double lower; /* the line before the next pixel */
    double area;  /* beyond that line, as ib_rim_weight takes it */
    bool has_area;
} ib_column_walk;

IB_INLINE ib_column_walk ib_start_walk(ib_ellipse e, const ib_patch *patch, int column) {
    const double k = (double)(patch->column + column);
    const double left = ib_grid_line(&patch->aperture->x, k, e.half_width);
    const double right = ib_grid_line(&patch->aperture->x, k + 1, e.half_width);
    const ib_column_walk walk = {e,
                                 ib_chord_at(&e, left),
                                 ib_chord_at(&e, right),
                                 ib_column_between(&e, left, right),
                                 ib_grid_line(&patch->aperture->y, (double)patch->row, e.half_height),
                                 0,
                                 false};
    return walk;
}

IB_INLINE double ib_area_in_column(const ib_column_walk *walk, double line) {
    const ib_chord y = ib_chord_at(&walk->ellipse, line);
    return ib_area_beyond(&walk->ellipse, walk->left, y) - ib_area_beyond(&walk->ellipse, walk->right, y);
}

IB_INLINE double ib_next_weight(ib_column_walk *walk, const ib_patch *patch, int row) {
    const double lower = walk->lower;
    const double upper =
        ib_grid_line(&patch->aperture->y, (double)(patch->row + row + 1), walk->ellipse.half_height);
    const bool had_area = walk->has_area;
    walk->lower = upper, walk->has_area = false;
    if (ib_covers(walk->column, lower, upper)) return 1;
    if (!ib_reaches(walk->column, lower, upper)) return 0;
    const double before = had_area ? walk->area : ib_area_in_column(walk, lower);
    walk->area = ib_area_in_column(walk, upper), walk->has_area = true;
    return ib_rim_weight(&walk->ellipse, before, walk->area);
}

IB_INLINE void ib_sum_aperture_patch(const ib_aperture_summing *args, int64_t item) {
    const ib_patch patch = ib_find_patch(args, item);
    const bool has_hole = ib_has_hole(patch.aperture);
    ib_patch_sums sums = {0, 0, 0};
    IB_NO_UNROLL
    for (int column = 0; column < patch.columns; column++) {
        ib_column_walk rim = ib_start_walk(patch.aperture->rim, &patch, column), hole = rim;
        if (has_hole) hole = ib_start_walk(ib_hole_of(patch.aperture), &patch, column);
        double flux = 0, variance = 0;
        IB_NO_UNROLL
        for (int row = 0; row < patch.rows; row++) {
            double weight = ib_next_weight(&rim, &patch, row);
            if (has_hole) weight = ib_ring_weight(weight, ib_next_weight(&hole, &patch, row));
            if (weight == 0) continue;
            const int64_t index = patch.start + row * args->width + column;
            flux = ib_fma_f64(weight, ib_float_at(args->data, args->data_is_wide, index), flux);
            if (args->err)
                variance = ib_fma_f64(
                    weight, ib_variance_of(ib_float_at(args->err, args->err_is_wide, index)), variance);
            sums.flags |= ib_pixel_flags(args, index);
        }
        sums.flux += flux, sums.variance += variance;
    }
    args->sums[item] = sums;
}

/* Finishing */

typedef struct {
    const ib_aperture *apertures;
    const int64_t *ends;
    const ib_patch_sums *sums;
    int64_t has_err;
    double common_err; /* of every pixel, besides what the patches hold */
    double gain;       /* 0 for none */
    const double *sky, *sky_rms,
        *sky_pixels; /* the local background, or NULL. A negative count is a bad annulus */
    double *flux, *error;
    uint8_t *flags;
} ib_aperture_finishing;

IB_INLINE void ib_finish_aperture(const ib_aperture_finishing *args, int64_t item) {
    const ib_aperture *aperture = args->apertures + item;
    const int64_t end = args->ends ? args->ends[item] : item + 1;
    ib_patch_sums total = {0, 0, aperture->flags};
    IB_NO_UNROLL
    for (int64_t k = args->ends && item ? args->ends[item - 1] : item; k < end; k++)
        total.flux += args->sums[k].flux, total.variance += args->sums[k].variance,
            total.flags |= args->sums[k].flags;
    const double area = IB_PI * aperture->rim.sin_phase *
                        (aperture->rim.half_width * aperture->rim.half_height -
                         aperture->hole_half_width * aperture->hole_half_height);
    total.variance += area * ib_variance_of(args->common_err);
    if (args->sky) {
        const double pixels = args->sky_pixels[item], scatter = ib_variance_of(args->sky_rms[item]);
        total.flux = ib_fma_f64(-area, args->sky[item], total.flux);
        total.variance += area * scatter * (area / pixels + (args->has_err ? 0 : 1));
        if (pixels < 2) total.flags |= pixels < 0 ? IB_BAD_APERTURE : total.flags ? 0 : IB_NO_BACKGROUND;
    }
    if (args->gain > 0 && total.flux > 0) total.variance += total.flux / args->gain;
    const bool has_flux = !total.flags;
    const bool wants_error = has_flux && (args->has_err || args->sky || (args->gain > 0 && total.flux > 0));
    const bool has_error =
        total.variance == 0 || (total.variance > IB_TINY && ib_isfinite_f64(total.variance));
    args->flux[item] = has_flux ? ib_canonical_f64(total.flux) : ib_nan_f64();
    args->error[item] = wants_error && has_error ? ib_root_f64(total.variance) : ib_nan_f64();
    args->flags[item] = (uint8_t)(total.flags | (wants_error && !has_error ? IB_BAD_ERROR : 0));
}

#endif
