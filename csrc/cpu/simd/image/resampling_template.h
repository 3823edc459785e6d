/* The vector loops of resampling.c, for one float type T and its vector W. */
#define LANES ((int)(sizeof(W) / sizeof(T)))
#define INTS TYPED(ints)
#define MASK TYPED(mask)

#include "math/image/resampling/weights_template.h"

IB_INLINE W TYPED(add_taps)(W sum, W weights, W values) {
    return WEIGHTED(ib_fma)(weights, (W)((MASK)values & (MASK)(weights != 0)), sum);
}

/* Only the last weight of a B-spline can be 0. */
IB_INLINE W TYPED(add_tap_of)(W sum, const W *weights, int k, int count, bool is_lanczos, W values) {
    return is_lanczos || k == count - 1 ? TYPED(add_taps)(sum, weights[k], values)
                                        : WEIGHTED(ib_fma)(weights[k], values, sum);
}

IB_INLINE W TYPED(finish_taps)(W sum) {
    const MASK is_number = (MASK)(sum == sum);
    const W zero = {0};
    return (W)(((MASK)(sum + 0) & is_number) | ((MASK)(TYPED(ib_nan)() - zero) & ~is_number));
}

IB_INLINE W TYPED(reversed)(W values) {
    W result = values;
    for (int lane = 0; lane < LANES; lane++) result[lane] = values[LANES - 1 - lane];
    return result;
}

/* One row of taps for each lane. An odd count reads its last but one twice, and nothing beyond the last. */
IB_INLINE W TYPED(sum_row)(const T *row, const uint32_t *offsets, int count, bool is_lanczos,
                           const W *weights) {
    W taps[IB_MAX_TAPS], sum = {0};
    for (int k = 0; k + 4 <= count; k += 4) TYPED(load_four)(row + k, offsets, taps + k);
    if (count % 4 >= 2) TYPED(load_two)(row + count / 4 * 4, offsets, taps + count / 4 * 4);
    if (count % 2) TYPED(load_two)(row + count - 2, offsets, taps + count - 2);
    for (int k = 0; k < count; k++) sum = TYPED(add_tap_of)(sum, weights, k, count, is_lanczos, taps[k]);
    return sum;
}

/* Where a frame is barely turned, or turned by half, the lanes read neighbours, and a tap is one load.
 * Returns false if they do not, or if a pixel is not finite, which a weight of 0 would have to hide. */
IB_INLINE bool TYPED(sum_side_by_side)(const T *image, int64_t width, const uint32_t *offsets, int count,
                                       W (*weights)[IB_MAX_TAPS], W *total) {
    const uint32_t direction = offsets[1] - offsets[0];
    uint32_t broken = direction != 1 && direction != UINT32_MAX;
    for (int lane = 0; lane < LANES; lane++)
        broken |= offsets[lane] - offsets[0] - direction * (uint32_t)lane;
    if (broken) return false;
    const bool is_reversed = direction != 1;
    const T *row = image + offsets[is_reversed ? LANES - 1 : 0];
    W across[IB_MAX_TAPS], sum = {0};
    for (int k = 0; k < count; k++) across[k] = is_reversed ? TYPED(reversed)(weights[1][k]) : weights[1][k];
    for (int j = 0; j < count; j++, row += width) {
        W along = {0};
        for (int k = 0; k < count; k++) along = WEIGHTED(ib_fma)(across[k], *(const W *)(row + k), along);
        sum = WEIGHTED(ib_fma)(weights[0][j], is_reversed ? TYPED(reversed)(along) : along, sum);
    }
    *total = sum;
    return !TYPED(true_lanes)(__builtin_convertvector(sum - sum != 0, INTS));
}

IB_RARE void TYPED(resample_lanes_anywhere)(const ib_resample_args *args, ib_result_pixel start,
                                            uint64_t which) {
    for (; which; which &= which - 1) {
        const ib_result_pixel pixel = {start.plane, start.row, start.column + __builtin_ctzll(which)};
        TYPED(ib_resample_anywhere)(args, pixel);
    }
}

/* The lanes in which every phase is that of a pixel's centre. */
IB_INLINE int TYPED(centred_lanes)(T (*t)[TILE_WIDTH], int c, int axes, int count) {
    MASK centred = ~(MASK){0};
    for (int axis = 0; axis < axes; axis++)
        centred &= (MASK)(*(const W *)(t[axis] + c) == (T)0.5 * (T)(count % 2));
    return TYPED(true_lanes)(__builtin_convertvector(centred, INTS));
}

/* The pixels of a tile's row whose taps are inside. It gives the others the fill value, or any number. */
IB_INLINE void TYPED(resample_row)(const ib_resample_args *args, const T *image, int64_t width,
                                   const row_places *row, T (*t)[TILE_WIDTH], int columns, int axes,
                                   int count, bool is_lanczos, T *restrict results, T *restrict variances) {
    const W zero = {0};
    const int64_t height = axes > 1 ? args->shape[axes - 2] : 1;
    uint64_t inside = row->inside;
    for (int c = 0; c < columns; c += LANES, inside >>= LANES) {
        if (!(inside % (1 << LANES))) continue;
        const uint32_t *offsets = row->offsets + c;
        W weights[VECTOR_AXES][IB_MAX_TAPS], total = zero;
        for (int axis = 0; axis < axes; axis++)
            WEIGHTED(ib_tap_weights)(*(const W *)(t[axis] + c), count, is_lanczos, weights[axis]);
        if (axes == 1) total = TYPED(sum_row)(image, offsets, count, is_lanczos, weights[0]);
        const bool is_summed =
            axes == 1 || (axes == 2 && is_lanczos &&
                          TYPED(sum_side_by_side)(image, width, offsets, count, weights, &total));
        for (int plane = 0; !is_summed && plane < (axes == 3 ? count : 1); plane++) {
            W sum = zero;
            for (int j = 0; j < count; j++) {
                const W along = TYPED(sum_row)(image + (plane * height + j) * width, offsets, count,
                                               is_lanczos, weights[axes - 1]);
                sum = TYPED(add_tap_of)(sum, weights[axes - 2], j, count, is_lanczos, along);
            }
            total = axes == 3 ? TYPED(add_taps)(total, weights[0][plane], sum) : sum;
        }
        *(W *)(results + c) = TYPED(finish_taps)(total);
        if (!variances) continue;
        W product = zero + 1;
        for (int axis = axes - 1; axis >= 0; axis--) {
            W squares = zero;
            for (int k = 0; k < count; k++)
                squares = WEIGHTED(ib_fma)(weights[axis][k], weights[axis][k], squares);
            product *= squares;
        }
        *(W *)(variances + c) = product;
    }
}

/* Pixels of a plane whose taps follow the boundary, and are loaded one by one. Returns those that it did. */
static uint64_t TYPED(resample_beyond)(const ib_resample_args *args, const T *image,
                                       int32_t (*firsts)[TILE_WIDTH], T (*t)[TILE_WIDTH], uint64_t wanted,
                                       T *restrict results) {
    const ib_sampling sampling = args->sampling;
    const int count = (int)sampling.taps;
    const T fill = TYPED(ib_fill)(args);
    uint64_t done = 0;
    for (int c = 0; c < TILE_WIDTH; c += LANES) {
        const INTS unknown =
            (*(const INTS *)(firsts[0] + c) == UNKNOWN) | (*(const INTS *)(firsts[1] + c) == UNKNOWN);
        if (!((wanted >> c) % (1 << LANES)) || TYPED(true_lanes)(unknown)) continue;
        int32_t indices[2][IB_MAX_TAPS][LANES];
        W weights[2][IB_MAX_TAPS], sum = {0};
        for (int axis = 0; axis < 2; axis++) {
            WEIGHTED(ib_tap_weights)(*(const W *)(t[axis] + c), count, sampling.is_lanczos, weights[axis]);
            for (int k = 0; k < count; k++)
                for (int lane = 0; lane < LANES; lane++)
                    indices[axis][k][lane] =
                        (int32_t)ib_tap_index(firsts[axis][c + lane] + k, args->shape[axis], &sampling);
        }
        for (int j = 0; j < count; j++) {
            W along = {0};
            for (int k = 0; k < count; k++) {
                W values = {0};
                for (int lane = 0; lane < LANES; lane++) {
                    const int32_t y = indices[0][j][lane], x = indices[1][k][lane];
                    values[lane] = (y | x) < 0 ? fill : image[y * args->shape[1] + x];
                }
                along = TYPED(add_taps)(along, weights[1][k], values);
            }
            sum = TYPED(add_taps)(sum, weights[0][j], along);
        }
        *(W *)(results + c) = TYPED(finish_taps)(sum);
        done |= (uint64_t)((1 << LANES) - 1) << c;
    }
    return done;
}

IB_INLINE void TYPED(fill_lanes)(T *values, uint64_t which, T value) {
    if (!~which)
        for (int c = 0; c < TILE_WIDTH; c++) values[c] = value;
    else
        for (; which; which &= which - 1) values[__builtin_ctzll(which)] = value;
}

IB_INLINE void TYPED(resample_tile)(const ib_resample_args *args, tile at, int axes, int count,
                                    bool is_lanczos) {
    const T *image = (const T *)args->image + at.corner.plane * args->plane_size;
    const uint64_t all = UINT64_MAX >> (TILE_WIDTH - at.columns);
    const bool is_ragged = at.columns % LANES != 0;
    const bool extends = axes == 2 && args->sampling.beyond == IB_BEYOND_EXTEND && !args->variance;
    affine_columns tables[VECTOR_AXES];
    for (int axis = 0; axis < axes; axis++) tabulate_columns(args, at, axis, tables + axis);
    tap_box box;
    const bool has_box = axes == 2 && find_tap_box(args, at, tables, &box);
    if (has_box && sizeof(T) == 4 && is_interior(args, &box)) {
        resample_interior(args, at, tables, &box);
        return;
    }
    const bool is_outside = has_box && cuts_beyond(args) && misses_image(args, &box);
    for (ib_result_pixel start = at.corner; start.row < at.corner.row + at.rows; start.row++) {
        int32_t firsts[VECTOR_AXES][TILE_WIDTH];
        T t[VECTOR_AXES][TILE_WIDTH], spare[2][TILE_WIDTH];
        row_places row;
        if (is_outside) {
            row.inside = 0, row.outside = UINT64_MAX, row.ahead = 0;
        } else {
            for (int axis = 0; axis < axes; axis++)
                TYPED(locate)(args, start, at.columns, axis, tables + axis, firsts[axis], t[axis]);
            place_row(args, firsts, axes, count, 0, &row);
        }
        prefetch_next_tile(args, start, &row, sizeof(T));
        const int64_t to = ib_result_offset(args, start);
        T *results = is_ragged ? spare[0] : (T *)args->result + to;
        T *variances = !args->variance ? NULL : is_ragged ? spare[1] : (T *)args->variance + to;
        TYPED(resample_row)
        (args, image, args->shape[axes - 1], &row, t, at.columns, axes, count, is_lanczos, results,
         variances);
        TYPED(fill_lanes)(results, row.outside & all, TYPED(ib_finish_taps)(TYPED(ib_fill)(args)));
        if (variances) TYPED(fill_lanes)(variances, row.outside & all, TYPED(ib_nan)());
        uint64_t left = all & ~(row.inside | row.outside);
        if (left && extends) left &= ~TYPED(resample_beyond)(args, image, firsts, t, left, results);
        for (int c = 0; args->pixels && !is_outside && c < at.columns; c += LANES)
            left |= (uint64_t)TYPED(centred_lanes)(t, c, axes, count) << c & all;
        if (is_ragged) memcpy((T *)args->result + to, results, (size_t)at.columns * sizeof(T));
        if (is_ragged && variances)
            memcpy((T *)args->variance + to, variances, (size_t)at.columns * sizeof(T));
        if (left) TYPED(resample_lanes_anywhere)(args, start, left);
    }
}

static void TYPED(run_resample)(const void *untyped, int64_t first, int64_t end) {
    const ib_resample_args *args = untyped;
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
        } else if (axes == 2 && count == 6 && is_lanczos) {
            TYPED(resample_tile)(args, at, 2, 6, true);
        } else if (axes == 2 && count == 6) {
            TYPED(resample_tile)(args, at, 2, 6, false);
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
        for (int k = 0; k < count; k++)
            weights[k] = *(const W *)((const T *)args->weights + k * args->count + place);
        *(W *)(results + place) = TYPED(finish_taps)(TYPED(sum_row)(line, offsets, count, true, weights));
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

/* Whether LANES pixels, and all that lie within reach of them in memory, are holes. */
IB_INLINE bool TYPED(amid_holes)(const ib_bridge_holes_args *args, int64_t first) {
    const int64_t span = args->reach * args->inner;
    if (args->wraps || first < span || first + LANES + span > args->size) return false;
    MASK finite = {0};
    for (int64_t at = first - span; at <= first + span; at += args->inner) {
        const W pixels = *(const W *)((const T *)args->image + at);
        finite |= (MASK)(pixels - pixels == 0);
    }
    return !TYPED(true_lanes)(__builtin_convertvector(finite, INTS));
}

static void TYPED(run_bridge)(const void *untyped, int64_t first, int64_t end) {
    const ib_bridge_holes_args args = *(const ib_bridge_holes_args *)untyped;
    const W zero = {0};
    for (; first + LANES <= end; first += LANES) {
        const W pixels = *(const W *)((const T *)args.image + first);
        int holes = TYPED(true_lanes)(__builtin_convertvector(pixels - pixels != 0, INTS));
        const bool unfelt = holes == (1 << LANES) - 1 && TYPED(amid_holes)(&args, first);
        *(W *)((T *)args.result + first) = unfelt ? zero : pixels;
        for (; holes && !unfelt; holes &= holes - 1)
            TYPED(ib_bridge_holes)(&args, first + __builtin_ctz((unsigned)holes));
    }
    for (; first < end; first++) TYPED(ib_bridge_holes)(&args, first);
}

#undef LANES
#undef INTS
#undef MASK
