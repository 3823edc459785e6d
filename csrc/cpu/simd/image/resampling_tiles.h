/* The positions of a tile's pixels, a row at a time, with the bits of ib_map_position. */
#ifndef IB_CPU_SIMD_IMAGE_RESAMPLING_TILES_H
#define IB_CPU_SIMD_IMAGE_RESAMPLING_TILES_H

#include <stdlib.h>

#include "cpu/simd/image/resampling_lanes.h"
#include "cpu/simd/simd.h"
#include "math/image/resampling/interpolation.h"

#define TILE_WIDTH 64 /* the most that 2^tile_column_bits may be */
#define VECTOR_AXES 3 /* an image with more is left to the task's function */
#define FAR (1 << 26) /* keeps positions, and the sum of two, within 32-bit lanes */
#define UNKNOWN (-(1 << 30))

/* The result's pixels in one tile. */
typedef struct {
    ib_result_pixel corner;
    int rows, columns;
} tile;

/* A run of items takes the tiles that start in it. */
static int64_t tiles_before(const ib_resample_args *args, int64_t item) {
    return ib_divide_up(item, (int64_t)1 << ib_tile_item_bits(args));
}

static tile tile_at(const ib_resample_args *args, int64_t number) {
    tile at = {.corner = ib_first_pixel_of(args, number << ib_tile_item_bits(args))};
    at.rows = (int)ib_min(args->rows - at.corner.row, (int64_t)1 << args->tile_row_bits);
    at.columns = (int)ib_min(args->width - at.corner.column, (int64_t)1 << args->tile_column_bits);
    return at;
}

static bool suits_vectors(const ib_resample_args *args) {
    bool suits = args->axes <= VECTOR_AXES && args->plane_size <= INT32_MAX;
    for (int axis = 0; axis < args->axes; axis++) suits &= args->shape[axis] < FAR / 2;
    return suits;
}

static bool cuts_beyond(const ib_resample_args *args) {
    return args->sampling.beyond == IB_BEYOND_CUT || args->sampling.beyond == IB_BEYOND_RIM;
}

static bool is_near(int64_t whole) { return -FAR < whole && whole < FAR; }

/* The column parts of an affine map along a tile's rows. */
typedef struct {
    int32_t wholes[TILE_WIDTH];
    uint32_t coarse_fractions[TILE_WIDTH];
    uint64_t fractions[TILE_WIDTH];
    bool are_near;
} affine_columns;

static void tabulate_columns(const ib_resample_args *args, tile at, int axis, affine_columns *table) {
    if (args->map.kind != IB_MAP_AFFINE) return;
    const ib_fixed step = ib_affine_column_part(&args->map, axis, 1, false);
    ib_fixed part = ib_affine_column_part(&args->map, axis, at.corner.column, false);
    table->are_near =
        is_near(part.whole) && is_near(step.whole) && is_near(part.whole + TILE_WIDTH * step.whole);
    for (int c = 0; c < TILE_WIDTH; c++, part = ib_fixed_plus(part, step)) {
        table->wholes[c] = (int32_t)part.whole;
        table->coarse_fractions[c] = (uint32_t)(part.fraction >> 32);
        table->fractions[c] = part.fraction;
    }
}

/* The coordinates of an array or a grid along a tile's row, and then zeros. */
static void read_coordinates(const ib_resample_args *args, ib_result_pixel start, int count, int axis,
                             double *restrict x) {
    const ib_coordinate_map *map = &args->map;
    const int64_t at = (axis * args->rows + start.row) * args->width + start.column;
    for (int c = count; c < TILE_WIDTH; c++) x[c] = 0;
    if (map->kind == IB_MAP_FLOAT64) {
        memcpy(x, (const double *)map->coordinates + at, (size_t)count * sizeof *x);
    } else if (map->kind == IB_MAP_FLOAT32) {
        for (int c = 0; c < count; c++) x[c] = ((const float *)map->coordinates)[at + c];
    } else {
        const int64_t step = map->steps[1];
        const double step_share = map->step_shares[1];
        int64_t node = start.column / step, rest = start.column % step;
        double after = ib_grid_crossing(map, axis, start.row, node);
        for (int c = 0; c < count; rest = 0) {
            const double before = after, from = (double)(rest - c);
            after = ib_grid_crossing(map, axis, start.row, ++node);
            for (const int stop = (int)ib_min(c + step - rest, count); c < stop; c++)
                x[c] = ib_between_nodes(before, after, (from + c) * step_share);
        }
    }
}

/* These give the first tap and the phase of each pixel in a tile's row. A far or unknown one has UNKNOWN as
 * its tap. The first works with fine positions, and the second with coarse ones. */
static void locate_f64(const ib_resample_args *args, ib_result_pixel start, int count, int axis,
                       const affine_columns *table, int32_t *restrict firsts, double *restrict t) {
    const ib_sampling sampling = args->sampling;
    const ib_fixed origin = {sampling.margin, 0};
    const ib_taps of_origin = ib_taps_around(origin, (int)sampling.taps);
    if (args->map.kind != IB_MAP_AFFINE) {
        double x[TILE_WIDTH];
        read_coordinates(args, start, count, axis, x);
        for (int c = 0; c < TILE_WIDTH; c++) {
            ib_fixed position = {FAR, 0};
            ib_fixed_of(x[c], false, &position);
            const ib_taps taps =
                ib_taps_around(ib_fixed_settled(position, &sampling, false), (int)sampling.taps);
            firsts[c] = is_near(position.whole) ? (int32_t)taps.first : UNKNOWN;
            t[c] = ib_phase_f64(taps.phase);
        }
        return;
    }
    /* The snap is added first. Where it does not reach a multiple of 1/2, taking it away borrows nothing. */
    const uint64_t snap = (uint64_t)sampling.snap;
    const ib_fixed row =
        ib_fixed_after(ib_affine_row_part(&args->map, axis, start.row), of_origin.phase + snap);
    const bool usable = table->are_near && is_near(row.whole);
    const int32_t whole = usable ? (int32_t)(row.whole + of_origin.first) : 0;
    for (int c = 0; c < TILE_WIDTH; c++) {
        const uint64_t sum = row.fraction + table->fractions[c], excess = sum % IB_HALF_PIXEL;
        firsts[c] = usable ? whole + table->wholes[c] + (sum < row.fraction) : UNKNOWN;
        t[c] = ib_phase_f64(sum - ((int64_t)excess <= (int64_t)(2 * snap) ? excess : snap));
    }
}

static void locate_f32(const ib_resample_args *args, ib_result_pixel start, int count, int axis,
                       const affine_columns *table, int32_t *restrict firsts, float *restrict t) {
    const ib_fixed origin = {args->sampling.margin, 0};
    const ib_taps of_origin = ib_taps_around(origin, (int)args->sampling.taps);
    if (args->map.kind != IB_MAP_AFFINE) {
        const uint64_t bias =
            ((uint64_t)of_origin.first << 24) + (of_origin.phase >> 40) - ib_bits_f64(IB_COARSE_SHIFTER);
        double x[TILE_WIDTH];
        read_coordinates(args, start, count, axis, x);
        for (int c = 0; c < TILE_WIDTH; c++) {
            const uint64_t bits = ib_bits_f64(x[c] + IB_COARSE_SHIFTER) + bias;
            firsts[c] = fabs(x[c]) < FAR ? (int32_t)(uint32_t)(bits >> 24) : UNKNOWN;
            t[c] = (float)(int32_t)(bits & 0xffffff) * 0x1p-24f;
        }
        return;
    }
    const ib_fixed row =
        ib_fixed_after(ib_affine_row_part(&args->map, axis, start.row), of_origin.phase + IB_COARSE_UNIT / 2);
    if (table->are_near && is_near(row.whole)) {
        const int32_t whole = (int32_t)(row.whole + of_origin.first);
        const uint32_t fraction = (uint32_t)(row.fraction >> 32);
        for (int c = 0; c < TILE_WIDTH; c++) {
            const uint32_t sum = fraction + table->coarse_fractions[c];
            firsts[c] = whole + table->wholes[c] + (sum < fraction);
            t[c] = (float)(int32_t)(sum >> 8) * 0x1p-24f;
        }
    } else {
        for (int c = 0; c < TILE_WIDTH; c++) firsts[c] = UNKNOWN, t[c] = 0;
    }
}

/* The offsets in a plane of the first taps of a tile's row, and 0 for a pixel with a tap outside. */
typedef struct {
    uint32_t offsets[TILE_WIDTH];
    int64_t ahead; /* to the same place in the next tile, roughly */
    uint64_t inside,
        outside; /* a bit for each pixel whose taps are all inside, or that surely gives the fill */
} row_places;

/* `rim` more pixels at each edge count as neither. */
IB_INLINE void place_row(const ib_resample_args *args, int32_t (*firsts)[TILE_WIDTH], int axes, int count,
                         int rim, row_places *row) {
    const bool cuts = cuts_beyond(args);
    int32_t lengths[VECTOR_AXES];
    uint64_t inside = 0, outside = 0;
    for (int axis = 0; axis < axes; axis++) lengths[axis] = (int32_t)args->shape[axis];
    for (int c = 0; c < TILE_WIDTH; c += 8) {
        ints_f32 beyond = {0};
        naturals_f32 offsets = {0};
        for (int axis = 0; axis < axes; axis++) {
            const naturals_f32 first = *(const naturals_f32 *)(firsts[axis] + c);
            beyond |= (ints_f32)((first - (uint32_t)rim) | ((uint32_t)(lengths[axis] - count - rim) - first));
            offsets = offsets * (uint32_t)lengths[axis] + first;
        }
        *(ints_f32 *)(row->offsets + c) = (ints_f32)offsets & ~(beyond >> 31);
        inside |= (uint64_t)(true_lanes_f32(beyond >> 31) ^ 0xff) << c;
    }
    for (int c = 0; cuts && ~inside && c < TILE_WIDTH; c += 8) {
        ints_f32 beyond = {0}, unknown = {0};
        for (int axis = 0; axis < axes; axis++) {
            const ints_f32 first = *(const ints_f32 *)(firsts[axis] + c);
            beyond |= (first < -count) | (first > lengths[axis]);
            unknown |= first == UNKNOWN;
        }
        outside |= (uint64_t)true_lanes_f32(beyond & ~unknown) << c;
    }
    row->inside = inside;
    row->outside = outside;
    row->ahead = 0;
    for (int axis = 0; axis < axes && (inside & 1) && inside >> 63; axis++)
        row->ahead = row->ahead * lengths[axis] + (firsts[axis][TILE_WIDTH - 1] - firsts[axis][0]);
}

/* Rows and columns of the image that hold all taps of a tile. */
typedef struct {
    int64_t first[2], sides[2];
} tap_box;

/* Finds it from the tile's corners. False unless the map is affine between planes, and the tile is full. */
static bool find_tap_box(const ib_resample_args *args, tile at, const affine_columns *tables, tap_box *box) {
    if (args->map.kind != IB_MAP_AFFINE || args->map.result_axes != 2 || at.columns < TILE_WIDTH)
        return false;
    for (int axis = 0; axis < 2; axis++) {
        if (!tables[axis].are_near) return false;
        const int64_t top = ib_affine_row_part(&args->map, axis, at.corner.row).whole;
        const int64_t bottom = ib_affine_row_part(&args->map, axis, at.corner.row + at.rows - 1).whole;
        const int64_t left = tables[axis].wholes[0], right = tables[axis].wholes[TILE_WIDTH - 1];
        box->first[axis] =
            ib_min(top, bottom) + ib_min(left, right) + args->sampling.margin - (args->sampling.taps - 1) / 2;
        /* The fractions that were left out add up to 2. */
        box->sides[axis] = llabs(bottom - top) + llabs(right - left) + args->sampling.taps + 2;
    }
    return true;
}

/* Whether the image holds the box, and 7 more pixels after its last. */
static bool is_interior(const ib_resample_args *args, const tap_box *box) {
    return box->first[0] >= 0 && box->first[0] + box->sides[0] < args->shape[0] && box->first[1] >= 0 &&
           box->first[1] + box->sides[1] <= args->shape[1] && args->shape[1] >= 7;
}

static bool misses_image(const ib_resample_args *args, const tap_box *box) {
    return box->first[0] + box->sides[0] < 0 || box->first[0] > args->shape[0] ||
           box->first[1] + box->sides[1] < 0 || box->first[1] > args->shape[1];
}

IB_INLINE void prefetch_next_results(const ib_resample_args *args, ib_result_pixel start, int64_t itemsize) {
    const uintptr_t result =
        (uintptr_t)args->result + (uintptr_t)((ib_result_offset(args, start) + TILE_WIDTH) * itemsize);
    for (int byte = 0; byte < TILE_WIDTH * itemsize; byte += IB_CACHE_LINE)
        __builtin_prefetch((const void *)(result + (uintptr_t)byte), 1, 2);
}

/* The hardware cannot foresee a slanted walk. Each row asks for other pixels, and so a tile covers the next.
 */
IB_INLINE void prefetch_next_tile(const ib_resample_args *args, ib_result_pixel start, const row_places *row,
                                  int64_t itemsize) {
    const uintptr_t image =
        (uintptr_t)args->image + (uintptr_t)((start.plane * args->plane_size + row->ahead) * itemsize);
    for (int c = (int)(start.row * 3 % 8); row->ahead && c < TILE_WIDTH; c += 8)
        __builtin_prefetch((const void *)(image + row->offsets[c] * (uintptr_t)itemsize), 0, 2);
    prefetch_next_results(args, start, itemsize);
}

#endif
