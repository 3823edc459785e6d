/* Order 0, which copies the bits of an element of any real type. */
#ifndef IB_MATH_IMAGE_RESAMPLING_NEAREST_H
#define IB_MATH_IMAGE_RESAMPLING_NEAREST_H

#include "math/image/resampling/maps.h"

#define IB_FROM_OUTSIDE (-1)
#define IB_FROM_UNKNOWN (-2) /* only floats have such positions */

/* Copies an element of the image, or for those two the fill value or NaN. */
IB_INLINE void ib_copy_pixel(const ib_resample_args *args, int64_t itemsize, int64_t from, int64_t to) {
#define IB_COPY_AS(type, nan)                                                                                \
    if (itemsize == sizeof(type))                                                                            \
    ((type *)args->result)[to] =                                                                             \
        from >= 0 ? ((const type *)args->image)[from] : (type)(from == IB_FROM_OUTSIDE ? args->fill : (nan))
    IB_COPY_AS(uint8_t, 0);
    IB_COPY_AS(uint16_t, 0x7e00);
    IB_COPY_AS(uint32_t, ib_bits_f32(ib_nan_f32()));
    IB_COPY_AS(uint64_t, ib_bits_f64(ib_nan_f64()));
#undef IB_COPY_AS
}

/* The nearest pixel's offset in the image, or one of those two. */
IB_INLINE int64_t ib_nearest_offset(const ib_resample_args *args, ib_result_pixel pixel) {
    int64_t offset = pixel.plane;
    IB_NO_UNROLL
    for (int axis = 0; axis < args->axes; axis++) {
        const int64_t length = args->shape[axis];
        ib_fixed position;
        if (!ib_map_position(args, pixel, axis, false, &position)) return IB_FROM_UNKNOWN;
        const bool inside = offset >= 0 && ib_fixed_bring_in(&position, length, &args->sampling);
        const int64_t index = inside ? ib_nearest_index(position, length, &args->sampling) : -1;
        offset = index < 0 ? IB_FROM_OUTSIDE : offset * length + index;
    }
    return offset;
}

IB_INLINE void ib_resample_nearest(const ib_resample_args *args, int64_t item) {
    IB_NO_UNROLL
    for (ib_walk walk = ib_walk_of(args, item, false); walk.left > 0; ib_walk_on(&walk)) {
        ib_fixed y, x;
        int64_t from = -1;
        if (ib_walk_positions(args, &walk, false, &y, &x) &&
            ib_taps_are_inside(ib_taps_around(y, 2), 2, args->shape[0]) &&
            ib_taps_are_inside(ib_taps_around(x, 2), 2, args->shape[1]))
            from = walk.pixel.plane * args->plane_size + ib_taps_around(y, 1).first * args->shape[1] +
                   ib_taps_around(x, 1).first;
        ib_copy_pixel(args, args->itemsize, from < 0 ? ib_nearest_offset(args, walk.pixel) : from,
                      ib_result_offset(args, walk.pixel));
    }
}

#endif
