/* The CPU's loops for resampling. Vectors take the pixels whose taps are all inside the image, one in each
 * lane, and the tasks' own functions take the others. */
#include "cpu/simd/task_loops.h"
#include "math/image/resampling/interpolation.h"
#include "math/image/resampling/nearest.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define TILE_WIDTH 64 /* the most that 2^tile_column_bits may be */
#define VECTOR_AXES 3 /* an image with more is left to the task's function */
#define FAR (1 << 26) /* keeps positions, and the sum of two, within 32-bit lanes */
#define UNKNOWN INT32_MIN

typedef float vector_f32 __attribute__((vector_size(32), aligned(4)));
typedef double vector_f64 __attribute__((vector_size(32), aligned(8)));
typedef int32_t mask_f32 __attribute__((vector_size(32)));
typedef int64_t mask_f64 __attribute__((vector_size(32)));
typedef int32_t ints_f32 __attribute__((vector_size(32), aligned(4)));
typedef int32_t ints_f64 __attribute__((vector_size(16), aligned(4)));
typedef uint32_t naturals_f32 __attribute__((vector_size(32), aligned(4)));
typedef uint32_t naturals_f64 __attribute__((vector_size(16), aligned(4)));

/* Vectors that are wider than the baseline's stay within this file. */
#pragma GCC diagnostic ignored "-Wpsabi"

/* ib_fma_lanes   a * b + c, rounded once.
 * true_lanes     A bit for each lane in which a comparison holds.
 * load_two       taps[k][lane] = row[offsets[lane] + k], for k < 2. It is much faster than a gather.
 * load_four      The same for k < 4. */
#ifdef __AVX2__
IB_INLINE vector_f32 ib_fma_lanes_f32(vector_f32 a, vector_f32 b, vector_f32 c) {
    return _mm256_fmadd_ps(a, b, c);
}
IB_INLINE vector_f64 ib_fma_lanes_f64(vector_f64 a, vector_f64 b, vector_f64 c) {
    return _mm256_fmadd_pd(a, b, c);
}
IB_INLINE int true_lanes_f32(ints_f32 mask) { return _mm256_movemask_ps((__m256)mask); }
IB_INLINE int true_lanes_f64(ints_f64 mask) { return _mm_movemask_ps((__m128)mask); }

IB_INLINE __m256 halves(const void *low, const void *high) {
    return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(low)), _mm_loadu_ps(high), 1);
}

IB_INLINE __m256 pairs(const float *row, const uint32_t *offsets) {
    __m256 each[4];
    for (int k = 0; k < 4; k++) {
        double pair;
        memcpy(&pair, row + offsets[k % 2 + k / 2 * 4], sizeof pair);
        each[k] = (__m256)_mm256_set1_pd(pair);
    }
    return _mm256_blend_ps(_mm256_blend_ps(each[0], each[1], 0x0c), _mm256_blend_ps(each[2], each[3], 0xc0),
                           0xf0);
}

IB_INLINE void load_two_f32(const float *row, const uint32_t *offsets, vector_f32 *taps) {
    const __m256 a = pairs(row, offsets), b = pairs(row, offsets + 2);
    taps[0] = _mm256_shuffle_ps(a, b, 0x88);
    taps[1] = _mm256_shuffle_ps(a, b, 0xdd);
}

IB_INLINE void load_four_f32(const float *row, const uint32_t *offsets, vector_f32 *taps) {
    __m256 each[4];
    for (int k = 0; k < 4; k++) each[k] = halves(row + offsets[k], row + offsets[k + 4]);
    const __m256 a = _mm256_unpacklo_ps(each[0], each[1]), b = _mm256_unpacklo_ps(each[2], each[3]);
    const __m256 c = _mm256_unpackhi_ps(each[0], each[1]), d = _mm256_unpackhi_ps(each[2], each[3]);
    taps[0] = _mm256_shuffle_ps(a, b, 0x44);
    taps[1] = _mm256_shuffle_ps(a, b, 0xee);
    taps[2] = _mm256_shuffle_ps(c, d, 0x44);
    taps[3] = _mm256_shuffle_ps(c, d, 0xee);
}

IB_INLINE void load_two_f64(const double *row, const uint32_t *offsets, vector_f64 *taps) {
    const __m256d a = (__m256d)halves(row + offsets[0], row + offsets[2]);
    const __m256d b = (__m256d)halves(row + offsets[1], row + offsets[3]);
    taps[0] = _mm256_unpacklo_pd(a, b);
    taps[1] = _mm256_unpackhi_pd(a, b);
}

IB_INLINE void load_four_f64(const double *row, const uint32_t *offsets, vector_f64 *taps) {
    load_two_f64(row, offsets, taps);
    load_two_f64(row + 2, offsets, taps + 2);
}
#endif

/* The result's pixels in one tile. */
typedef struct {
    ib_result_pixel corner;
    int rows, columns;
} tile;

/* A run of items takes the tiles that start in it. */
static int64_t tiles_before(const ib_resample_args *args, int64_t item) {
    return ib_divide_up(item, (int64_t)1 << (args->tile_row_bits + args->tile_column_bits));
}

static tile tile_at(const ib_resample_args *args, int64_t number) {
    tile at;
    ib_result_pixel_of(args, number << (args->tile_row_bits + args->tile_column_bits), &at.corner);
    at.rows = (int)ib_min(args->rows - at.corner.row, (int64_t)1 << args->tile_row_bits);
    at.columns = (int)ib_min(args->width - at.corner.column, (int64_t)1 << args->tile_column_bits);
    return at;
}

static bool suits_vectors(const ib_resample_args *args) {
    bool suits = args->axes <= VECTOR_AXES && args->plane_size <= INT32_MAX;
    for (int axis = 0; axis < args->axes; axis++) suits &= args->shape[axis] < FAR / 2;
    return suits;
}

static bool is_near(int64_t whole) { return -FAR < whole && whole < FAR; }

/* The column parts of an affine map along a tile's rows, and for coarse ones their halves. */
typedef struct {
    ib_fixed parts[TILE_WIDTH];
    int32_t wholes[TILE_WIDTH];
    uint32_t fractions[TILE_WIDTH];
    bool are_near;
} affine_columns;

static void tabulate_columns(const ib_resample_args *args, tile at, int axis, bool coarse,
                             affine_columns *table) {
    if (args->map.kind != IB_MAP_AFFINE) return;
    for (int c = 0; c < TILE_WIDTH; c++) {
        const int64_t column = at.corner.column + ib_min(c, at.columns - 1);
        table->parts[c] = ib_affine_column_part(&args->map, axis, column, coarse);
        table->wholes[c] = (int32_t)table->parts[c].whole;
        table->fractions[c] = (uint32_t)(table->parts[c].fraction >> 32);
    }
    table->are_near = is_near(table->parts[0].whole) && is_near(table->parts[TILE_WIDTH - 1].whole);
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

/* The first tap and the phase of each pixel in a tile's row. A far or unknown one has UNKNOWN as its tap. */
IB_INLINE void locate_exactly(const ib_resample_args *args, ib_result_pixel start, int count, int axis,
                              bool coarse, const affine_columns *table, int32_t *restrict firsts,
                              uint64_t *restrict phases) {
    const ib_sampling sampling = args->sampling;
    const bool is_affine = args->map.kind == IB_MAP_AFFINE;
    double x[TILE_WIDTH];
    ib_fixed row = {0, 0};
    if (is_affine)
        row = ib_affine_row_part(&args->map, axis, start.row);
    else
        read_coordinates(args, start, count, axis, x);
    for (int c = 0; c < count; c++) {
        ib_fixed position = {FAR, 0};
        if (is_affine)
            position = ib_fixed_plus(row, table->parts[c]);
        else
            ib_fixed_of(x[c], coarse, &position);
        const ib_taps taps =
            ib_taps_around(ib_fixed_settled(position, &sampling, coarse), (int)sampling.taps);
        firsts[c] = is_near(position.whole) ? (int32_t)taps.first : UNKNOWN;
        phases[c] = taps.phase;
    }
    for (int c = count; c < TILE_WIDTH; c++) firsts[c] = UNKNOWN, phases[c] = 0;
}

IB_INLINE void locate_f64(const ib_resample_args *args, ib_result_pixel start, int count, int axis,
                          const affine_columns *table, int32_t *restrict firsts, double *restrict t) {
    uint64_t phases[TILE_WIDTH];
    locate_exactly(args, start, count, axis, false, table, firsts, phases);
    for (int c = 0; c < TILE_WIDTH; c++) t[c] = ib_phase_f64(phases[c]);
}

IB_INLINE void locate_f32(const ib_resample_args *args, ib_result_pixel start, int count, int axis,
                          const affine_columns *table, int32_t *restrict firsts, float *restrict t) {
    const ib_fixed origin = {args->sampling.margin, 0};
    const ib_taps of_origin = ib_taps_around(origin, (int)args->sampling.taps);
    if (args->map.kind != IB_MAP_AFFINE) {
        /* Adding this rounds a coordinate to a coarse position, which is then the sum's last bits. */
        const double shifter = 0x1.8p28;
        const uint64_t bias =
            ((uint64_t)of_origin.first << 24) + (of_origin.phase >> 40) - ib_bits_f64(shifter);
        double x[TILE_WIDTH];
        read_coordinates(args, start, count, axis, x);
        for (int c = 0; c < TILE_WIDTH; c++) {
            const uint64_t bits = ib_bits_f64(x[c] + shifter) + bias;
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
            const uint32_t sum = fraction + table->fractions[c];
            firsts[c] = whole + table->wholes[c] + (sum < fraction);
            t[c] = (float)(int32_t)(sum >> 8) * 0x1p-24f;
        }
    } else {
        for (int c = 0; c < TILE_WIDTH; c++) firsts[c] = UNKNOWN, t[c] = 0;
    }
}

#define W TYPED(vector)

#define T float
#define TYPED(name) name##_f32
#define WEIGHTED(name) name##_lanes_f32
#include "cpu/simd/image/resampling_template.h"
#undef T
#undef TYPED
#undef WEIGHTED

#define T double
#define TYPED(name) name##_f64
#define WEIGHTED(name) name##_lanes_f64
#include "cpu/simd/image/resampling_template.h"

IB_INLINE void copy_row(const ib_resample_args *args, int64_t itemsize, const int64_t *offsets, int count,
                        int64_t to) {
    for (int c = 0; c < count; c++) ib_copy_pixel(args, itemsize, offsets[c], to + c);
}

static void run_nearest(const void *untyped, int64_t first, int64_t end) {
    const ib_resample_args own = *(const ib_resample_args *)untyped, *args = &own;
    const int axes = suits_vectors(args) ? (int)args->axes : 0;
    const bool cuts = args->sampling.beyond == IB_BEYOND_CUT || args->sampling.beyond == IB_BEYOND_RIM;
    for (int64_t number = tiles_before(args, first); number < tiles_before(args, end); number++) {
        const tile at = tile_at(args, number);
        affine_columns tables[VECTOR_AXES];
        for (int axis = 0; axis < axes; axis++) tabulate_columns(args, at, axis, false, tables + axis);
        for (ib_result_pixel start = at.corner; start.row < at.corner.row + at.rows; start.row++) {
            int32_t firsts[TILE_WIDTH], inside[TILE_WIDTH], outside[TILE_WIDTH] = {0};
            uint32_t places[TILE_WIDTH] = {0};
            uint64_t phases[TILE_WIDTH];
            int64_t offsets[TILE_WIDTH];
            for (int c = 0; c < TILE_WIDTH; c++) inside[c] = axes > 0;
            for (int axis = 0; axis < axes; axis++) {
                const int32_t length = (int32_t)args->shape[axis];
                locate_exactly(args, start, at.columns, axis, false, tables + axis, firsts, phases);
                for (int c = 0; c < TILE_WIDTH; c++) {
                    inside[c] &= (firsts[c] > 0) & (firsts[c] < length - 1);
                    outside[c] |= cuts & ((firsts[c] < 0) | (firsts[c] > length));
                    places[c] = places[c] * (uint32_t)length + (uint32_t)firsts[c];
                }
            }
            for (int c = 0; c < at.columns; c++) {
                const ib_result_pixel pixel = {start.plane, start.row, start.column + c};
                offsets[c] = inside[c]    ? start.plane * args->plane_size + places[c]
                             : outside[c] ? -1
                                          : ib_nearest_offset(args, pixel);
            }
            const int64_t to = ib_result_offset(args, start);
            switch (args->itemsize) {
            case 1: copy_row(args, 1, offsets, at.columns, to); break;
            case 2: copy_row(args, 2, offsets, at.columns, to); break;
            case 4: copy_row(args, 4, offsets, at.columns, to); break;
            default: copy_row(args, 8, offsets, at.columns, to);
            }
        }
    }
}

IB_TUNED_TASK_LOOP(resample_nearest, ib_resample_args, run_nearest);
IB_TUNED_TASK_LOOP(resample_f32, ib_resample_args, run_resample_f32);
IB_TUNED_TASK_LOOP(resample_f64, ib_resample_args, run_resample_f64);
IB_TASK_LOOP(tap_table_f32, ib_tap_table_args);
IB_TASK_LOOP(tap_table_f64, ib_tap_table_args);
IB_TUNED_TASK_LOOP(resample_axis_f32, ib_resample_axis_args, run_axis_f32);
IB_TUNED_TASK_LOOP(resample_axis_f64, ib_resample_axis_args, run_axis_f64);
IB_TUNED_TASK_LOOP(bridge_holes_f32, ib_bridge_holes_args, run_bridge_f32);
IB_TUNED_TASK_LOOP(bridge_holes_f64, ib_bridge_holes_args, run_bridge_f64);
