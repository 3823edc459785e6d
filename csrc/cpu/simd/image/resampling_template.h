/* The vector loops of resampling.c, for one float type T and its vector W. */
#define LANES ((int)(sizeof(W) / sizeof(T)))
#define INTS TYPED(ints)
#define MASK TYPED(mask)

#ifndef __AVX2__
IB_INLINE W WEIGHTED(ib_fma)(W a, W b, W c) {
    for (int lane = 0; lane < LANES; lane++) c[lane] = TYPED(ib_fma)(a[lane], b[lane], c[lane]);
    return c;
}

IB_INLINE int TYPED(true_lanes)(INTS mask) {
    int bits = 0;
    for (int lane = 0; lane < LANES; lane++) bits |= mask[lane] & 1 << lane;
    return bits;
}

IB_INLINE void TYPED(load_two)(const T *row, const uint32_t *offsets, W *taps) {
    T each[2][LANES];
    for (int lane = 0; lane < LANES; lane++)
        for (int k = 0; k < 2; k++) each[k][lane] = row[offsets[lane] + k];
    memcpy(taps, each, sizeof each);
}

IB_INLINE void TYPED(load_four)(const T *row, const uint32_t *offsets, W *taps) {
    TYPED(load_two)(row, offsets, taps);
    TYPED(load_two)(row + 2, offsets, taps + 2);
}
#endif

#include "math/image/resampling/weights_template.h"

IB_INLINE W TYPED(add_taps)(W sum, W weights, W values) {
    return WEIGHTED(ib_fma)(weights, (W)((MASK)values & (MASK)(weights != 0)), sum);
}

IB_INLINE W TYPED(finish_taps)(W sum) {
    const MASK is_number = (MASK)(sum == sum);
    const W zero = {0};
    return (W)(((MASK)(sum + 0) & is_number) | ((MASK)(TYPED(ib_nan)() - zero) & ~is_number));
}

/* One row of taps for each lane. An odd count reads its last but one twice, and nothing beyond the last. */
IB_INLINE W TYPED(sum_row)(const T *row, const uint32_t *offsets, int count, const W *weights) {
    W taps[IB_MAX_TAPS], sum = {0};
    IB_UNROLL_TAPS
    for (int k = 0; k + 4 <= count; k += 4) TYPED(load_four)(row + k, offsets, taps + k);
    if (count % 4 >= 2) TYPED(load_two)(row + count / 4 * 4, offsets, taps + count / 4 * 4);
    if (count % 2) TYPED(load_two)(row + count - 2, offsets, taps + count - 2);
    IB_UNROLL_TAPS
    for (int k = 0; k < count; k++) sum = TYPED(add_taps)(sum, weights[k], taps[k]);
    return sum;
}

IB_RARE void TYPED(resample_lanes_anywhere)(const ib_resample_args *args, ib_result_pixel start,
                                            uint64_t which) {
    for (; which; which &= which - 1) {
        const ib_result_pixel pixel = {start.plane, start.row, start.column + __builtin_ctzll(which)};
        TYPED(ib_resample_anywhere)(args, pixel);
    }
}

/* One row of a tile. Returns a bit for each pixel that is left to do. */
IB_INLINE uint64_t TYPED(resample_row)(const ib_resample_args *args, const T *image,
                                       int32_t (*firsts)[TILE_WIDTH], T (*t)[TILE_WIDTH], int columns,
                                       int axes, int count, bool is_lanczos, T *restrict results,
                                       T *restrict variances) {
    const W zero = {0}, fill = TYPED(ib_finish_taps)(TYPED(ib_fill)(args)) - zero;
    const int64_t width = args->shape[axes - 1], height = axes > 1 ? args->shape[axes - 2] : 1;
    const int beyond = (int)args->sampling.beyond, all = (1 << LANES) - 1;
    const bool cuts = beyond == IB_BEYOND_CUT || beyond == IB_BEYOND_RIM;
    /* Only an affine map has no unknown positions, which give NaN. */
    const bool skips = cuts && (args->map.kind == IB_MAP_AFFINE || fill[0] != fill[0]);
    uint64_t left = 0;
    for (int c = 0; c < columns; c += LANES) {
        INTS inside = ~(INTS){0}, outside = {0};
        TYPED(naturals) places = {0};
        MASK on_a_pixel = ~(MASK){0};
        for (int axis = 0; axis < axes; axis++) {
            const INTS first = *(const INTS *)(firsts[axis] + c);
            const int32_t length = (int32_t)args->shape[axis];
            inside &= (first >= 0) & (first <= length - count);
            places = places * (uint32_t)length + (TYPED(naturals))first;
        }
        int done = TYPED(true_lanes)(inside);
        if (!done) {
            for (int axis = 0; axis < axes; axis++) {
                const INTS first = *(const INTS *)(firsts[axis] + c);
                outside |= ((first < -count) & (first != UNKNOWN)) | (first > (int32_t)args->shape[axis]);
            }
            *(W *)(results + c) = fill;
            if (variances) *(W *)(variances + c) = TYPED(ib_nan)() - zero;
            left |= (uint64_t)(skips ? all & ~TYPED(true_lanes)(outside) : all) << c;
            continue;
        }
        uint32_t offsets[LANES];
        *(INTS *)offsets = (INTS)places & inside;
        __asm__("" : "+m"(offsets)); /* loading a lane costs less than extracting it */
        W weights[VECTOR_AXES][IB_MAX_TAPS], total = zero;
        _Pragma("GCC unroll 2") for (int axis = 0; axis < axes; axis++) {
            const W phase = *(const W *)(t[axis] + c);
            WEIGHTED(ib_tap_weights)(phase, count, is_lanczos, weights[axis]);
            on_a_pixel &= (MASK)(phase == (T)0.5 * (T)(count % 2));
        }
        if (axes == 1) total = TYPED(sum_row)(image, offsets, count, weights[0]);
        for (int plane = 0; axes > 1 && plane < (axes == 3 ? count : 1); plane++) {
            W sum = zero;
            _Pragma("GCC unroll 2") for (int j = 0; j < count; j++) {
                const T *row = image + (plane * height + j) * width;
                sum = TYPED(add_taps)(sum, weights[axes - 2][j],
                                      TYPED(sum_row)(row, offsets, count, weights[axes - 1]));
            }
            total = axes == 3 ? TYPED(add_taps)(total, weights[0][plane], sum) : sum;
        }
        *(W *)(results + c) = TYPED(finish_taps)(total);
        if (variances) {
            W product = zero + 1;
            for (int axis = axes - 1; axis >= 0; axis--) {
                W squares = zero;
                for (int k = 0; k < count; k++)
                    squares = WEIGHTED(ib_fma)(weights[axis][k], weights[axis][k], squares);
                product *= squares;
            }
            *(W *)(variances + c) = product;
        }
        if (count > 2 && args->pixels) done &= ~TYPED(true_lanes)(__builtin_convertvector(on_a_pixel, INTS));
        left |= (uint64_t)(all & ~done) << c;
    }
    return left;
}

IB_INLINE void TYPED(resample_tile)(const ib_resample_args *args, tile at, int axes, int count,
                                    bool is_lanczos) {
    const T *image = (const T *)args->image + at.corner.plane * args->plane_size;
    const bool is_ragged = at.columns % LANES != 0;
    affine_columns tables[VECTOR_AXES];
    for (int axis = 0; axis < axes; axis++) tabulate_columns(args, at, axis, sizeof(T) == 4, tables + axis);
    for (ib_result_pixel start = at.corner; start.row < at.corner.row + at.rows; start.row++) {
        int32_t firsts[VECTOR_AXES][TILE_WIDTH];
        T t[VECTOR_AXES][TILE_WIDTH], spare[2][TILE_WIDTH];
        for (int axis = 0; axis < axes; axis++)
            TYPED(locate)(args, start, at.columns, axis, tables + axis, firsts[axis], t[axis]);
        T *results = (T *)args->result + ib_result_offset(args, start);
        T *variances = args->variance ? (T *)args->variance + ib_result_offset(args, start) : NULL;
        const uint64_t left = TYPED(resample_row)(args, image, firsts, t, at.columns, axes, count, is_lanczos,
                                                  is_ragged ? spare[0] : results,
                                                  is_ragged && variances ? spare[1] : variances);
        if (is_ragged) memcpy(results, spare[0], (size_t)at.columns * sizeof(T));
        if (is_ragged && variances) memcpy(variances, spare[1], (size_t)at.columns * sizeof(T));
        if (left) TYPED(resample_lanes_anywhere)(args, start, left & UINT64_MAX >> (64 - at.columns));
    }
}

static void TYPED(run_resample)(const void *untyped, int64_t first, int64_t end) {
    const ib_resample_args own = *(const ib_resample_args *)untyped, *args = &own;
    const int axes = (int)args->axes, count = (int)args->sampling.taps;
    const bool is_lanczos = args->sampling.is_lanczos;
    for (int64_t number = tiles_before(args, first); number < tiles_before(args, end); number++) {
        const tile at = tile_at(args, number);
        if (!suits_vectors(args) || count < 2 || count > IB_MAX_TAPS || axes < 1) {
            for (ib_result_pixel start = at.corner; start.row < at.corner.row + at.rows; start.row++)
                TYPED(resample_lanes_anywhere)(untyped, start, UINT64_MAX >> (64 - at.columns));
        } else if (axes == 2 && count == 2) {
            TYPED(resample_tile)(args, at, 2, 2, false);
        } else if (axes == 2 && count == 4 && !is_lanczos) {
            TYPED(resample_tile)(args, at, 2, 4, false);
        } else if (axes == 2 && count == 6) {
            TYPED(resample_tile)(args, at, 2, 6, is_lanczos);
        } else {
            TYPED(resample_tile)(args, at, axes, count, is_lanczos);
        }
    }
}

/* Along the last axis, a lane takes one result. `count` is the number of taps. */
IB_INLINE void TYPED(resample_line)(const ib_resample_axis_args *args, const T *line, int64_t place,
                                    int64_t stop, int count, T *restrict results) {
    for (; place + LANES <= stop; place += LANES) {
        const int64_t *firsts = args->indices + place, *lasts = firsts + (count - 1) * args->count;
        uint32_t offsets[LANES];
        int64_t broken = 0;
        /* A boundary turns the indices back or repeats one, so their ends show whether they are consecutive.
         */
        for (int lane = 0; lane < LANES; lane++) {
            broken |= (lasts[lane] - firsts[lane] - (count - 1)) | firsts[lane] >> 31;
            offsets[lane] = (uint32_t)firsts[lane];
        }
        if (broken) {
            for (int lane = 0; lane < LANES; lane++)
                results[place + lane] = TYPED(ib_apply_taps)(args, line, place + lane);
            continue;
        }
        __asm__("" : "+m"(offsets));
        W weights[IB_MAX_TAPS] = {0};
        IB_UNROLL_TAPS
        for (int k = 0; k < count; k++)
            weights[k] = *(const W *)((const T *)args->weights + k * args->count + place);
        *(W *)(results + place) = TYPED(finish_taps)(TYPED(sum_row)(line, offsets, count, weights));
    }
    for (; place < stop; place++) results[place] = TYPED(ib_apply_taps)(args, line, place);
}

/* Along any other axis, a result's row is a weighted sum of rows. */
IB_INLINE void TYPED(resample_rows)(const ib_resample_axis_args *args, const T *block, int64_t place,
                                    int64_t column, int64_t stop, int count, T *restrict results) {
    const W zero = {0};
    const T *rows[IB_MAX_TAPS];
    W weights[IB_MAX_TAPS] = {0};
    bool reads_fill = false;
    for (int k = 0; k < count; k++) {
        const int64_t index = args->indices[k * args->count + place];
        reads_fill |= index < 0;
        rows[k] = block + ib_max(index, 0) * args->inner;
        weights[k] = ((const T *)args->weights)[k * args->count + place] - zero;
    }
    for (; !reads_fill && column + LANES <= stop; column += LANES) {
        W sum = zero;
        IB_UNROLL_TAPS
        for (int k = 0; k < count; k++)
            sum = TYPED(add_taps)(sum, weights[k], *(const W *)(rows[k] + column));
        *(W *)(results + column) = TYPED(finish_taps)(sum);
    }
    for (; column < stop; column++) results[column] = TYPED(ib_apply_taps)(args, block + column, place);
}

IB_INLINE void TYPED(resample_stretch)(const ib_resample_axis_args *args, int64_t first, int64_t end,
                                       int count) {
    const int64_t inner = args->inner, width = inner == 1 ? args->count : inner;
    for (int64_t row = first / width; row * width < end; row++) {
        const int64_t start = ib_max(first - row * width, 0), stop = ib_min(end - row * width, width);
        const T *image = args->image;
        T *results = (T *)args->result + row * width;
        if (inner == 1)
            TYPED(resample_line)(args, image + row * args->length, start, stop, count, results);
        else
            TYPED(resample_rows)
        (args, image + row / args->count * args->length * inner, row % args->count, start, stop, count,
         results);
    }
}

static void TYPED(run_axis)(const void *untyped, int64_t first, int64_t end) {
    const ib_resample_axis_args args = *(const ib_resample_axis_args *)untyped;
    if (args.taps == 2)
        TYPED(resample_stretch)(&args, first, end, 2);
    else if (args.taps == 4)
        TYPED(resample_stretch)(&args, first, end, 4);
    else if (args.taps == 6)
        TYPED(resample_stretch)(&args, first, end, 6);
    else if (args.taps > 2 && args.taps <= IB_MAX_TAPS)
        TYPED(resample_stretch)(&args, first, end, (int)args.taps);
}

static void TYPED(run_bridge)(const void *untyped, int64_t first, int64_t end) {
    const ib_bridge_holes_args args = *(const ib_bridge_holes_args *)untyped;
    for (; first + LANES <= end; first += LANES) {
        const W pixels = *(const W *)((const T *)args.image + first);
        *(W *)((T *)args.result + first) = pixels;
        const INTS is_hole = __builtin_convertvector(pixels - pixels != 0, INTS);
        for (int holes = TYPED(true_lanes)(is_hole); holes; holes &= holes - 1)
            TYPED(ib_bridge_holes)(&args, first + __builtin_ctz((unsigned)holes));
    }
    for (; first < end; first++) TYPED(ib_bridge_holes)(&args, first);
}

#undef LANES
#undef INTS
#undef MASK
