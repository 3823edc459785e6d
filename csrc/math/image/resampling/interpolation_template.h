/* The tasks of interpolation.h, for one float type T. float32 works with coarse positions. */
#include "math/image/resampling/weights_template.h"

#define COARSE (sizeof(T) == 4)

IB_INLINE T TYPED(ib_add_tap)(T sum, T weight, T value) {
    return TYPED(ib_fma)(weight, weight == 0 ? 0 : value, sum);
}

/* Gives a NaN and a zero the same bits everywhere. */
IB_INLINE T TYPED(ib_finish_taps)(T sum) { return sum == sum ? sum + 0 : TYPED(ib_nan)(); }

IB_INLINE int64_t TYPED(ib_weigh_taps)(ib_fixed position, const ib_sampling *sampling, T *weights) {
    const ib_taps taps = ib_taps_around(position, (int)sampling->taps);
    TYPED(ib_tap_weights)(TYPED(ib_phase)(taps.phase), (int)sampling->taps, sampling->is_lanczos, weights);
    return taps.first;
}

/* The sum of the pixels' squared weights. Taps that the boundary sends to one pixel count as one. */
IB_INLINE T TYPED(ib_squared_weights)(const T *weights, int64_t first, int64_t length,
                                      const ib_sampling *sampling) {
    const int count = (int)sampling->taps;
    const bool folded = first < 0 || first + count > length;
    T sum = 0;
    IB_NO_UNROLL
    for (int j = 0; j < count; j++) {
        const int64_t index = ib_tap_index(first + j, length, sampling);
        T weight = folded ? 0 : weights[j];
        IB_NO_UNROLL
        for (int k = 0; folded && index >= 0 && k < count; k++)
            if (ib_tap_index(first + k, length, sampling) == index) weight += weights[k];
        sum = TYPED(ib_fma)(weights[j], weight, sum);
    }
    return sum;
}

/* Weighs the taps along an axis whose position is known to be usable, and returns the first one's index. */
IB_INLINE int64_t TYPED(ib_weigh_axis)(const ib_resample_args *args, ib_result_pixel pixel, int axis,
                                       T *weights) {
    ib_fixed position = {0, 0};
    ib_map_position(args, pixel, axis, COARSE, &position);
    ib_fixed_bring_in(&position, args->shape[axis], &args->sampling);
    return TYPED(ib_weigh_taps)(position, &args->sampling, weights);
}

/* The result at any position, with any number of axes. The weights of the last two axes are kept, and those
 * of the others are worked out again for each plane of taps, since a GPU thread has no room for them. */
IB_INLINE T TYPED(ib_interpolate)(const ib_resample_args *args, ib_result_pixel pixel, T *variance) {
    const ib_sampling *sampling = &args->sampling;
    const int axes = (int)args->axes, count = (int)sampling->taps;
    const T fill = TYPED(ib_fill)(args);
    bool outside = false, on_a_pixel = args->pixels != 0;
    int64_t nearest = pixel.plane;
    *variance = TYPED(ib_nan)();
    IB_NO_UNROLL
    for (int axis = 0; axis < axes; axis++) {
        ib_fixed position;
        if (!ib_map_position(args, pixel, axis, COARSE, &position)) return TYPED(ib_nan)();
        outside |= !ib_fixed_bring_in(&position, args->shape[axis], sampling);
        on_a_pixel &= !position.fraction;
        if (!on_a_pixel) continue;
        const int64_t index = ib_tap_index(position.whole, args->shape[axis], sampling);
        nearest = nearest < 0 || index < 0 ? -1 : nearest * args->shape[axis] + index;
    }
    if (outside) return fill;
    if (on_a_pixel) return nearest < 0 ? fill : ((const T *)args->pixels)[nearest];

    T inner[2][IB_MAX_TAPS], outer[IB_MAX_TAPS];
    int64_t left = 0, top = 0;
    int planes = 1;
    inner[1][0] = *variance = 1;
    IB_NO_UNROLL
    for (int back = 0; back < (args->variance || axes < 2 ? axes : 2); back++) {
        T *weights = outer;
        if (back < 2) weights = inner[back];
        const int64_t first = TYPED(ib_weigh_axis)(args, pixel, axes - 1 - back, weights);
        if (back == 0) left = first;
        if (back == 1) top = first;
        if (args->variance)
            *variance *= TYPED(ib_squared_weights)(weights, first, args->shape[axes - 1 - back], sampling);
    }
    for (int axis = 2; axis < axes; axis++) planes *= count;
    const int64_t width = args->shape[axes - 1], height = axes > 1 ? args->shape[axes - 2] : 1;
    T total = 0;
    IB_NO_UNROLL
    for (int plane = 0; plane < planes; plane++) {
        T weight = 1, plane_sum = 0;
        int64_t start = pixel.plane;
        IB_NO_UNROLL
        for (int axis = 0, rest = plane; axis < axes - 2; axis++, rest /= count) {
            const int64_t first = TYPED(ib_weigh_axis)(args, pixel, axis, outer);
            const int64_t index = ib_tap_index(first + rest % count, args->shape[axis], sampling);
            start = start < 0 || index < 0 ? -1 : start * args->shape[axis] + index;
            weight *= outer[rest % count];
        }
        IB_NO_UNROLL
        for (int j = 0; j < (axes > 1 ? count : 1); j++) {
            const int64_t y = ib_tap_index(top + j, height, sampling);
            T row_sum = 0;
            IB_NO_UNROLL
            for (int k = 0; k < count; k++) {
                const int64_t x = ib_tap_index(left + k, width, sampling);
                const T value =
                    (start | y | x) < 0 ? fill : ((const T *)args->image)[(start * height + y) * width + x];
                row_sum = TYPED(ib_add_tap)(row_sum, inner[0][k], value);
            }
            plane_sum = TYPED(ib_add_tap)(plane_sum, inner[1][j], row_sum);
        }
        total = TYPED(ib_add_tap)(total, weight, plane_sum);
    }
    return total;
}

IB_INLINE void TYPED(ib_resample_anywhere)(const ib_resample_args *args, ib_result_pixel pixel) {
    T variance;
    const T value = TYPED(ib_interpolate)(args, pixel, &variance);
    ((T *)args->result)[ib_result_offset(args, pixel)] = TYPED(ib_finish_taps)(value);
    if (args->variance) ((T *)args->variance)[ib_result_offset(args, pixel)] = variance;
}

/* The same bits for two axes, if all taps are inside. `count` is a constant, which keeps them in registers.
 */
IB_INLINE bool TYPED(ib_resample_inside)(const ib_resample_args *args, ib_result_pixel pixel, ib_fixed y,
                                         ib_fixed x, int count) {
    const ib_taps down = ib_taps_around(y, count), across = ib_taps_around(x, count);
    const int64_t width = args->shape[1];
    if (!ib_taps_are_inside(down, count, args->shape[0]) || !ib_taps_are_inside(across, count, width))
        return false;
    T rows[IB_MAX_TAPS], columns[IB_MAX_TAPS], sum = 0;
    TYPED(ib_tap_weights)(TYPED(ib_phase)(down.phase), count, args->sampling.is_lanczos, rows);
    TYPED(ib_tap_weights)(TYPED(ib_phase)(across.phase), count, args->sampling.is_lanczos, columns);
    const T *corner =
        (const T *)args->image + pixel.plane * args->plane_size + down.first * width + across.first;
    for (int j = 0; j < count; j++) {
        T row_sum = 0;
        for (int k = 0; k < count; k++)
            row_sum = TYPED(ib_add_tap)(row_sum, columns[k], corner[j * width + k]);
        sum = TYPED(ib_add_tap)(sum, rows[j], row_sum);
    }
    ((T *)args->result)[ib_result_offset(args, pixel)] = TYPED(ib_finish_taps)(sum);
    if (!args->variance) return true;
    T row_squares = 0, column_squares = 0;
    for (int k = 0; k < count; k++) {
        row_squares = TYPED(ib_fma)(rows[k], rows[k], row_squares);
        column_squares = TYPED(ib_fma)(columns[k], columns[k], column_squares);
    }
    ((T *)args->variance)[ib_result_offset(args, pixel)] = row_squares * column_squares;
    return true;
}

IB_INLINE bool TYPED(ib_resample_in_plane)(const ib_resample_args *args, ib_result_pixel pixel, ib_fixed y,
                                           ib_fixed x) {
    const int count = (int)args->sampling.taps;
    if (count == 2 && TYPED(ib_resample_inside)(args, pixel, y, x, 2)) return true;
    if (args->pixels && !y.fraction && !x.fraction) return false;
    if (count == 4 && TYPED(ib_resample_inside)(args, pixel, y, x, 4)) return true;
    if (count == 6 && TYPED(ib_resample_inside)(args, pixel, y, x, 6)) return true;
    if (args->sampling.beyond != IB_BEYOND_CUT || args->variance) return false;
    if (ib_fixed_is_within(y, args->shape[0]) && ib_fixed_is_within(x, args->shape[1])) return false;
    ((T *)args->result)[ib_result_offset(args, pixel)] = TYPED(ib_finish_taps)(TYPED(ib_fill)(args));
    return true;
}

IB_INLINE void TYPED(ib_resample)(const ib_resample_args *args, int64_t item) {
    IB_NO_UNROLL
    for (ib_walk walk = ib_walk_of(args, item, COARSE); walk.left > 0; ib_walk_on(&walk)) {
        ib_fixed y, x;
        if (!ib_walk_positions(args, &walk, COARSE, &y, &x) ||
            !TYPED(ib_resample_in_plane)(args, walk.pixel, y, x))
            TYPED(ib_resample_anywhere)(args, walk.pixel);
    }
}

IB_INLINE void TYPED(ib_tap_table)(const ib_tap_table_args *args, int64_t item) {
    const ib_sampling *sampling = &args->sampling;
    ib_fixed position = ib_fixed_plus(ib_fixed_times(args->scale, item), args->offset);
    position = ib_fixed_settled(position, sampling, COARSE && sampling->taps > 1);
    const bool inside = ib_fixed_bring_in(&position, args->length, sampling);
    if (sampling->taps == 1) {
        args->indices[item] = inside ? ib_nearest_index(position, args->length, sampling) : IB_TAP_OUTSIDE;
        return;
    }
    T weights[IB_MAX_TAPS];
    const int64_t first = TYPED(ib_weigh_taps)(position, sampling, weights);
    IB_NO_UNROLL
    for (int k = 0; k < sampling->taps; k++) {
        const int64_t at = k * args->count + item;
        args->indices[at] = inside ? ib_tap_index(first + k, args->length, sampling) : IB_TAP_OUTSIDE;
        ((T *)args->weights)[at] = inside ? weights[k] : (T)(k == 0);
    }
}

/* Result `place` of the line that starts at `line`. */
IB_INLINE T TYPED(ib_apply_taps)(const ib_resample_axis_args *args, const T *line, int64_t place) {
    T sum = 0;
    for (int k = 0; k < (int)args->taps; k++, place += args->count) {
        const int64_t index = args->indices[place];
        const T value = index < 0 ? (T)args->fill : line[index * args->inner];
        sum = TYPED(ib_add_tap)(sum, ((const T *)args->weights)[place], value);
    }
    return TYPED(ib_finish_taps)(sum);
}

IB_INLINE void TYPED(ib_resample_axis)(const ib_resample_axis_args *args, int64_t item) {
    const int64_t row = item / args->inner, outer = row / args->count;
    const T *line = (const T *)args->image + outer * args->length * args->inner + (item - row * args->inner);
    ((T *)args->result)[item] = TYPED(ib_apply_taps)(args, line, row - outer * args->count);
}

IB_INLINE bool TYPED(ib_is_hole)(T x) { return !(TYPED(ib_magnitude)(x) < TYPED(ib_inf)()); }

IB_INLINE T TYPED(ib_pixel_of_line)(const ib_bridge_holes_args *args, const T *line, int64_t place) {
    place = ib_index_within(place, args->length, args->wraps ? IB_BOUNDARY_WRAP : IB_BOUNDARY_CONSTANT);
    return place < 0 ? TYPED(ib_nan)() : line[place * args->inner];
}

/* Lagrange interpolation through up to four pixels: the nearest on each side, and the one behind each. */
IB_INLINE T TYPED(ib_bridge_hole)(const ib_bridge_holes_args *args, const T *line, int64_t place) {
    T nodes[4], values[4], sum = 0;
    for (int side = 0; side < 2; side++) {
        const int step = 2 * side - 1;
        int node = step;
        while (node * step < args->reach &&
               TYPED(ib_is_hole)(TYPED(ib_pixel_of_line)(args, line, place + node)))
            node += step;
        nodes[side] = (T)node;
        nodes[side + 2] = (T)(node + step);
        values[side] = values[side + 2] = TYPED(ib_pixel_of_line)(args, line, place + node);
        if (!TYPED(ib_is_hole)(values[side]))
            values[side + 2] = TYPED(ib_pixel_of_line)(args, line, place + node + step);
    }
    for (int j = 0; j < 4; j++) {
        if (TYPED(ib_is_hole)(values[j])) continue;
        T above = 1, below = 1;
        for (int k = 0; k < 4; k++) {
            if (k == j || TYPED(ib_is_hole)(values[k])) continue;
            above *= nodes[k];
            below *= nodes[k] - nodes[j];
        }
        sum = TYPED(ib_fma)(above / below, values[j], sum);
    }
    return TYPED(ib_finish_taps)(sum);
}

IB_INLINE void TYPED(ib_bridge_holes)(const ib_bridge_holes_args *args, int64_t item) {
    const T *at = (const T *)args->image + item;
    T value = *at;
    if (TYPED(ib_is_hole)(value)) {
        const int64_t place = item / args->inner % args->length;
        value = TYPED(ib_bridge_hole)(args, at - place * args->inner, place);
    }
    ((T *)args->result)[item] = value;
}

#undef COARSE
