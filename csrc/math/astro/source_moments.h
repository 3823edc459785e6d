/* Two folds over the pixels of each source of a 2-D image: its outline and extremes, and then its moments. */
#ifndef IB_MATH_ASTRO_SOURCE_MOMENTS_H
#define IB_MATH_ASTRO_SOURCE_MOMENTS_H

#include "math/exact/accumulator.h"
#include "math/image/region_folds.h"

/* `area` counts the pixels that are finite and not masked, and the extremes are the first among those. */
typedef struct {
    int64_t x_min, x_max, y_min, y_max, area, masked, borders_missing, borders_masked, least_pixel,
        greatest_pixel;
    double least, greatest;
} ib_source_outline;

/* Sums of the weights, and of their products with the offsets from the brightest pixel. */
typedef struct {
    double weight, x, y, xx, xy, yy;
} ib_source_sums;

typedef struct {
    ib_fold fold;
    const int64_t *pixels;
    const double *values; /* of those pixels, and 0 where they are masked */
    int64_t height, width;
    const float *narrow_image; /* one of these two, or neither if no pixel can be missing */
    const double *wide_image;
    const ib_b8 *mask;                 /* or NULL */
    const ib_source_outline *outlines; /* for the moments */
} ib_source_args;

/* Follows ascending flat indices, and divides only on a new row. */
typedef struct {
    int64_t y, row_start;
} ib_row_cursor;

IB_INLINE int64_t ib_column_of(ib_row_cursor *row, int64_t pixel, int64_t width) {
    if (pixel - row->row_start >= width) {
        row->y = pixel - row->row_start < 2 * width ? row->y + 1 : pixel / width;
        row->row_start = row->y * width;
    }
    return pixel - row->row_start;
}

IB_INLINE void ib_outline_merge(ib_source_outline *outline, const ib_source_outline *later) {
    outline->x_min = later->x_min < outline->x_min ? later->x_min : outline->x_min;
    outline->x_max = later->x_max > outline->x_max ? later->x_max : outline->x_max;
    outline->y_min = later->y_min < outline->y_min ? later->y_min : outline->y_min;
    outline->y_max = later->y_max;
    outline->area += later->area;
    outline->masked += later->masked;
    outline->borders_missing |= later->borders_missing;
    outline->borders_masked |= later->borders_masked;
    const bool is_less = later->least<outline->least, is_greater = later->greatest> outline->greatest;
    outline->least = is_less ? later->least : outline->least;
    outline->least_pixel = is_less ? later->least_pixel : outline->least_pixel;
    outline->greatest = is_greater ? later->greatest : outline->greatest;
    outline->greatest_pixel = is_greater ? later->greatest_pixel : outline->greatest_pixel;
}

/* Looks for masked and for missing pixels from `first` up to `end`. */
IB_INLINE void ib_note_neighbours(ib_source_outline *outline, const ib_source_args *args, int64_t first,
                                  int64_t end) {
    int masked = 0, missing = 0;
    for (int64_t pixel = first; pixel < end; pixel++) {
        const bool is_masked = args->mask && args->mask[pixel];
        const bool is_finite = args->narrow_image
                                   ? ib_isfinite_f32(args->narrow_image[pixel])
                                   : !args->wide_image || ib_isfinite_f64(args->wide_image[pixel]);
        masked |= is_masked;
        missing |= !is_masked & !is_finite;
    }
    outline->borders_masked |= masked;
    outline->borders_missing |= missing;
}

/* Goes run by run. */
IB_INLINE void ib_outline_add_pixels(ib_source_outline *outline, const ib_source_args *args, ib_piece piece) {
    const int64_t width = args->width;
    ib_row_cursor row = {0, 0};
    for (int64_t k = piece.first; k < piece.end;) {
        const int64_t start = args->pixels[k], x = ib_column_of(&row, start, width), y = row.y;
        ib_source_outline run = {x, x, y, y, 0, 0, 0, 0, 0, 0, ib_inf_f64(), -ib_inf_f64()};
        int64_t pixel = start;
        do {
            const double value = args->values[k];
            const bool is_masked = args->mask && args->mask[pixel];
            run.masked += is_masked;
            if (!is_masked && ib_isfinite_f64(value)) {
                run.area++;
                run.least_pixel = value < run.least ? pixel : run.least_pixel;
                run.greatest_pixel = value > run.greatest ? pixel : run.greatest_pixel;
                run.least = value < run.least ? value : run.least;
                run.greatest = value > run.greatest ? value : run.greatest;
            }
            pixel++;
        } while (++k < piece.end && args->pixels[k] == pixel && pixel < row.row_start + width);
        run.x_max += pixel - start - 1;
        const int64_t left = start - (x > 0), right = pixel + (run.x_max + 1 < width);
        for (int64_t dy = y > 0 ? -1 : 0; dy <= 1 && y + dy < args->height; dy++)
            ib_note_neighbours(&run, args, left + dy * width, right + dy * width);
        ib_outline_merge(outline, &run);
    }
}

IB_INLINE void ib_outline_source(const ib_source_args *args, int64_t item) {
    const ib_piece piece = ib_piece_of(&args->fold, item);
    const ib_source_outline *parts = (const ib_source_outline *)args->fold.parts;
    ib_source_outline outline = {args->width,  0, args->height, 0, 0, 0, 0, 0, 0, 0, ib_inf_f64(),
                                 -ib_inf_f64()};
    if (parts)
        for (int64_t k = piece.first; k < piece.end; k++) ib_outline_merge(&outline, parts + k);
    else
        ib_outline_add_pixels(&outline, args, piece);
    ((ib_source_outline *)args->fold.states)[item] = outline;
}

IB_INLINE void ib_source_sums_merge(ib_source_sums *sums, ib_source_sums later) {
    sums->weight += later.weight;
    sums->x += later.x;
    sums->y += later.y;
    sums->xx += later.xx;
    sums->xy += later.xy;
    sums->yy += later.yy;
}

/* A weight is a positive value, times a power of two that keeps the sums from overflowing or underflowing. */
IB_INLINE void ib_source_sums_add_pixels(ib_source_sums *sums, const ib_source_args *args, ib_piece piece) {
    const ib_source_outline *outline = args->outlines + piece.region;
    const int exponent = ib_last_place(outline->greatest) + 52;
    const double scale = ib_power_of_two(exponent > 1022 ? -1022 : -exponent);
    const int64_t peak_y = outline->greatest_pixel / args->width,
                  peak_x = outline->greatest_pixel % args->width;
    ib_row_cursor row = {0, 0};
    for (int64_t k = piece.first; k < piece.end; k++) {
        const double x = (double)(ib_column_of(&row, args->pixels[k], args->width) - peak_x);
        const uint64_t bits = ib_bits_f64(args->values[k]); /* a branch on noise would be mispredicted */
        const double y = (double)(row.y - peak_y), w = ib_from_bits_f64(bits & ((bits >> 63) - 1)) * scale;
        const ib_source_sums one = {w, w * x, w * y, w * x * x, w * x * y, w * y * y};
        ib_source_sums_merge(sums, one);
    }
}

IB_INLINE void ib_weigh_source(const ib_source_args *args, int64_t item) {
    const ib_piece piece = ib_piece_of(&args->fold, item);
    const ib_source_sums *parts = (const ib_source_sums *)args->fold.parts;
    ib_source_sums sums = {0, 0, 0, 0, 0, 0};
    if (parts)
        for (int64_t k = piece.first; k < piece.end; k++) ib_source_sums_merge(&sums, parts[k]);
    else
        ib_source_sums_add_pixels(&sums, args, piece);
    ((ib_source_sums *)args->fold.states)[item] = sums;
}

#endif
