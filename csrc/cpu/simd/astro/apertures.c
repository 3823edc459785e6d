/* The loops of math/astro/apertures.h. A patch's chords, corners and weights are worked out as tables, with
 * neighbouring columns side by side in a vector. */
#include "math/astro/apertures.h"

#include "cpu/simd/task_loops.h"

_Static_assert(sizeof(ib_aperture) == 16 * 8 && sizeof(ib_patch_sums) == 3 * 8, "Python allocates these");

IB_TASK_LOOP(place_aperture, ib_aperture_placing);
IB_TASK_LOOP(finish_aperture, ib_aperture_finishing);

#define LANES 4
#define LINES (IB_PATCH_SIDE + LANES) /* in a table: one more than the pixels, in whole vectors */
#define PATCHES_AHEAD 2

#ifdef __clang__
#define EACH_LANE(k) for (int64_t k = 0; k < LANES; k++)
#else /* gcc would unroll so short a loop before it tries to vectorise it */
#define EACH_LANE(k) _Pragma("omp simd simdlen(4)") for (int64_t k = 0; k < LANES; k++)
#endif
/* Rounds the count up to whole vectors, so that the loop has no scalar remainder. */
#define EACH_OF(k, count)                                                                                    \
    IB_INDEPENDENT for (size_t k = 0; k < ((size_t)(count) + LANES - 1) / LANES * LANES; k++)

typedef double table[IB_PATCH_SIDE + 1][LINES];

typedef struct {
    double at[LINES], end[LINES], length[LINES], angle[LINES];
} chords;

typedef struct {
    double reach_low[LINES], reach_high[LINES], cover_low[LINES], cover_high[LINES];
} columns;

IB_INLINE ib_chord chord_in(const chords *c, size_t k) {
    return (ib_chord){c->at[k], c->end[k], c->length[k], c->angle[k]};
}

IB_INLINE ib_column column_in(const columns *c, size_t k) {
    return (ib_column){c->reach_low[k], c->reach_high[k], c->cover_low[k], c->cover_high[k]};
}

static const double counting[LINES] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                       12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
                                       24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35};

IB_INLINE void find_lines(double *restrict lines, ib_aperture_span span, int64_t start, int count,
                          double half_size) {
    EACH_OF(k, count) lines[k] = ib_grid_line(&span, (double)start + counting[k], half_size);
}

IB_INLINE void find_chords(chords *restrict out, const ib_ellipse *e, const double *lines, int count) {
    EACH_OF(k, count) {
        const ib_chord chord = ib_chord_at(e, lines[k]);
        out->at[k] = chord.at, out->end[k] = chord.end, out->length[k] = chord.length,
        out->angle[k] = chord.angle;
    }
}

typedef enum { OUTSIDE, ON_THE_RIM, INSIDE } place;

/* Fills in the weights only for a patch on the rim. The spare lanes get harmless numbers. */
static place find_weights(table weights, const ib_ellipse *ellipse, const ib_patch *patch) {
    const ib_ellipse e = *ellipse;
    const int rows = patch->rows, count = patch->columns, padded = (count + LANES - 1) / LANES * LANES;
    _Alignas(IB_CACHE_LINE) double x[LINES], y[LINES];
    find_lines(x, patch->aperture->x, patch->column, padded + 1, e.half_width);
    find_lines(y, patch->aperture->y, patch->row, rows + 1, e.half_height);
    _Alignas(IB_CACHE_LINE) columns spans;
    EACH_OF(k, count) {
        const ib_column c = ib_column_between(&e, x[k], x[k + 1]);
        spans.reach_low[k] = c.reach_low, spans.reach_high[k] = c.reach_high;
        spans.cover_low[k] = c.cover_low, spans.cover_high[k] = c.cover_high;
    }
    int covered = 0, missed = 0;
    while (covered < count && ib_covers(column_in(&spans, covered), y[0], y[rows])) covered++;
    if (covered == count) return INSIDE;
    while (missed < count && !ib_reaches(column_in(&spans, missed), y[0], y[rows])) missed++;
    if (missed == count) return OUTSIDE;

    _Alignas(IB_CACHE_LINE) chords vertical, horizontal;
    find_chords(&vertical, &e, x, count + 1);
    find_chords(&horizontal, &e, y, rows + 1);
    _Alignas(IB_CACHE_LINE) table corners;
    for (int row = 0; row <= rows; row++) {
        const ib_chord line = chord_in(&horizontal, row);
        corners[row][padded] = 0; /* a spare lane may read it */
        EACH_OF(k, count + 1) corners[row][k] = ib_area_beyond(&e, chord_in(&vertical, k), line);
    }
    for (int row = 0; row < rows; row++) {
        const double lower = y[row], upper = y[row + 1], *below = corners[row], *above = corners[row + 1];
        EACH_OF(k, count) {
            const ib_column c = column_in(&spans, k);
            const double rim = ib_rim_weight(&e, below[k] - below[k + 1], above[k] - above[k + 1]);
            const double part = ib_reaches(c, lower, upper) ? rim : 0;
            weights[row][k] = ib_covers(c, lower, upper) ? 1 : part;
        }
    }
    return ON_THE_RIM;
}

/* Without weights, each is 1. */
IB_INLINE double add_up(const ib_patch *patch, table weights, const void *image, int64_t width, bool is_wide,
                        bool squares) {
    double total = 0;
    for (int first = 0; first < patch->columns; first += LANES) {
        double sums[LANES] = {0};
        for (int row = 0; row < patch->rows; row++) {
            const char *pixels =
                (const char *)image + (patch->start + row * width + first) * (is_wide ? 8 : 4);
            double values[LANES];
            for (int k = 0; k < LANES; k++) values[k] = ib_float_at(pixels, is_wide, k);
            const double *in_row = weights ? weights[row] + first : NULL;
            EACH_LANE(k) {
                const double weight = in_row ? in_row[k] : 1,
                             term = squares ? ib_variance_of(values[k]) : values[k];
                sums[k] = ib_fma_f64(weight, weight == 0 ? 0 : term, sums[k]);
            }
        }
        for (int k = 0; k < LANES && first + k < patch->columns; k++) total += sums[k];
    }
    return total;
}

IB_INLINE ib_patch_sums sum_patch(const ib_aperture_summing *args, const ib_patch *patch, table weights) {
    ib_patch_sums sums = {0};
    sums.flux = args->data_is_wide ? add_up(patch, weights, args->data, args->width, true, false)
                                   : add_up(patch, weights, args->data, args->width, false, false);
    if (args->err)
        sums.variance = args->err_is_wide ? add_up(patch, weights, args->err, args->width, true, true)
                                          : add_up(patch, weights, args->err, args->width, false, true);
    uint32_t masked = 0;
    for (int row = 0; args->mask && row < patch->rows; row++)
        for (int first = 0; first < patch->columns; first += LANES) {
            uint32_t four;
            memcpy(&four, args->mask + patch->start + row * args->width + first, sizeof four);
            masked |= four;
        }
    if (!masked && ib_isfinite_f64(sums.flux)) return sums;
    for (int row = 0; row < patch->rows; row++)
        for (int k = 0; k < patch->columns; k++) {
            const int64_t index = patch->start + row * args->width + k;
            sums.flags |= !weights || weights[row][k] != 0 ? ib_pixel_flags(args, index) : 0;
        }
    return sums;
}

static ib_patch_sums weigh_and_sum(const ib_aperture_summing *args, const ib_patch *patch) {
    _Alignas(IB_CACHE_LINE) table weights, of_hole;
    const ib_ellipse hole = ib_hole_of(patch->aperture);
    const place to_rim = patch->columns ? find_weights(weights, &patch->aperture->rim, patch) : OUTSIDE;
    const place to_hole =
        to_rim != OUTSIDE && ib_has_hole(patch->aperture) ? find_weights(of_hole, &hole, patch) : OUTSIDE;
    if (to_rim == OUTSIDE || to_hole == INSIDE) return (ib_patch_sums){0};
    if (to_rim == INSIDE && to_hole == OUTSIDE) return sum_patch(args, patch, NULL);
    for (int row = 0; to_hole == ON_THE_RIM && row < patch->rows; row++) {
        if (to_rim == INSIDE) EACH_OF(k, patch->columns) weights[row][k] = 1;
        EACH_OF(k, patch->columns) weights[row][k] = ib_ring_weight(weights[row][k], of_hole[row][k]);
    }
    return sum_patch(args, patch, weights);
}

IB_INLINE void fetch_patch(const ib_patch *patch, const void *image, int64_t width, int size) {
    for (int row = 0; image && row < patch->rows; row++) {
        const uintptr_t start = (uintptr_t)image + (uintptr_t)((patch->start + row * width) * size);
        ib_fetch_soon(start);
        ib_fetch_soon(start + (uintptr_t)(patch->columns * size));
    }
}

static void sum_patches(const void *given, int64_t first, int64_t end) {
    const ib_aperture_summing args = *(const ib_aperture_summing *)given;
    for (int64_t item = first; item < end; item++) {
        if (item + PATCHES_AHEAD < end) {
            const ib_patch ahead = ib_find_patch(&args, item + PATCHES_AHEAD);
            fetch_patch(&ahead, args.data, args.width, args.data_is_wide ? 8 : 4);
            fetch_patch(&ahead, args.err, args.width, args.err_is_wide ? 8 : 4);
            fetch_patch(&ahead, args.mask, args.width, 1);
        }
        const ib_patch patch = ib_find_patch(&args, item);
        const int64_t last_row = patch.start + (patch.rows - 1) * args.width;
        if (last_row + patch.columns + LANES >
            args.height * args.width) /* a vector would overrun the image */
            ib_sum_aperture_patch(&args, item);
        else
            args.sums[item] = weigh_and_sum(&args, &patch);
    }
}

IB_TUNED_TASK_LOOP(sum_aperture_patch, ib_aperture_summing, sum_patches);
