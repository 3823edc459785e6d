/* Order 0, which copies the bits of an element of any real type. */
#ifndef IB_MATH_IMAGE_RESAMPLING_NEAREST_H
#define IB_MATH_IMAGE_RESAMPLING_NEAREST_H

#include "math/image/resampling/maps.h"

/* Copies an element of the image, or the fill value if `from` is negative. */
IB_INLINE void ib_copy_pixel(const ib_resample_args *args, int64_t itemsize, int64_t from, int64_t to) {
#define IB_COPY_AS(type)                                                                                     \
    if (itemsize == sizeof(type))                                                                            \
    ((type *)args->result)[to] = from < 0 ? (type)args->fill : ((const type *)args->image)[from]
    IB_COPY_AS(uint8_t);
    IB_COPY_AS(uint16_t);
    IB_COPY_AS(uint32_t);
    IB_COPY_AS(uint64_t);
#undef IB_COPY_AS
}

/* The nearest pixel's offset in the image, or -1 if the position is outside or unknown. */
IB_INLINE int64_t ib_nearest_offset(const ib_resample_args *args, ib_result_pixel pixel) {
    int64_t offset = pixel.plane;
    IB_NO_UNROLL
    for (int axis = 0; axis < args->axes; axis++) {
        ib_fixed position;
        if (!ib_map_position(args, pixel, axis, false, &position) ||
            !ib_fixed_bring_in(&position, args->shape[axis], &args->sampling))
            return -1;
        const int64_t index = ib_nearest_index(position, args->shape[axis], &args->sampling);
        if (index < 0) return -1;
        offset = offset * args->shape[axis] + index;
    }
    return offset;
}

IB_INLINE void ib_resample_nearest(const ib_resample_args *args, int64_t item) {
    ib_result_pixel pixel;
    if (ib_result_pixel_of(args, item, &pixel))
        ib_copy_pixel(args, args->itemsize, ib_nearest_offset(args, pixel), ib_result_offset(args, pixel));
}

#endif
