/* Flagging the pixels that cosmic_rays.h finds, and replacing them. Items are as in that file. */
#ifndef IB_MATH_ASTRO_RAY_CLEANING_H
#define IB_MATH_ASTRO_RAY_CLEANING_H

#include "math/astro/cosmic_rays.h"

enum { IB_CLEAN_BY_MEAN, IB_CLEAN_BY_MEDIAN, IB_CLEAN_BY_DISTANCE };

typedef struct {
    const uint8_t *wanted;
    uint8_t *states;
    float *image;
    int64_t across, method;
} ib_ray_cleaning;

IB_INLINE void ib_flag_rays(const ib_ray_cleaning *args, int64_t item) {
    const int wanted = args->wanted[item];
    if (!wanted) return;
    uint8_t *states = args->states + ib_first_pixel_of_byte(item, args->across);
    for (int x = 0; x < IB_CELL; x++)
        if (wanted >> x & 1) states[x] = IB_PIXEL_RAY;
}

/* NaN unless the pixel is good. Any other reads the item's own pixel, which is NaN for the time, since other
 * items are writing the rays. */
IB_INLINE float ib_good_value(const float *at, const uint8_t *state, int64_t offset) {
    return at[offset & -(int64_t)(state[offset] == IB_PIXEL_GOOD)];
}

/* Of the good pixels within `reach`, or NaN. It has no branches, which rays would make hard to predict. */
IB_INLINE float ib_mean_of_good(const float *at, const uint8_t *state, int64_t pitch, int reach,
                                bool by_distance) {
    float sum = 0, weights = 0;
    for (int y = -reach; y <= reach; y++)
        for (int x = -reach; x <= reach; x++) {
            const float value = ib_good_value(at, state, y * pitch + x);
            const float weight = by_distance && (y || x) ? 1 / ib_root_f32((float)(y * y + x * x)) : 1;
            const uint32_t kept = -(uint32_t)(value == value);
            sum += ib_from_bits_f32(ib_bits_f32(weight * value) & kept);
            weights += ib_from_bits_f32(ib_bits_f32(weight) & kept);
        }
    return sum / weights;
}

/* The lower median of the good pixels within 2, or NaN: the least that half of them do not exceed. */
IB_INLINE float ib_median_of_good(const float *at, const uint8_t *state, int64_t pitch) {
    float values[25], median = ib_nan_f32();
    int count = 0;
    IB_UNROLL_FULLY
    for (int k = 0; k < 25; k++) {
        values[k] = ib_good_value(at, state, (k / 5 - 2) * pitch + k % 5 - 2);
        count += values[k] == values[k];
    }
    IB_UNROLL_FULLY
    for (int k = 0; k < 25; k++) {
        if (values[k] != values[k] || values[k] >= median) continue;
        int rank = 0;
        IB_UNROLL_FULLY
        for (int j = 0; j < 25; j++) rank += values[j] <= values[k];
        if (2 * rank >= count) median = values[k];
    }
    return median;
}

/* Replaces the rays among the wanted pixels. A window with no good pixel is widened, as far as the ring. */
IB_INLINE void ib_clean_rays(const ib_ray_cleaning *args, int64_t item) {
    const int wanted = args->wanted[item];
    if (!wanted) return;
    const int64_t first = ib_first_pixel_of_byte(item, args->across), pitch = args->across * IB_CELL;
    IB_NO_UNROLL
    for (int x = 0; x < IB_CELL; x++) {
        const uint8_t *state = args->states + first + x;
        if (!(wanted >> x & 1) || *state != IB_PIXEL_RAY) continue;
        float *at = args->image + first + x;
        *at = ib_nan_f32();
        float value = args->method == IB_CLEAN_BY_MEDIAN ? ib_median_of_good(at, state, pitch)
                      : args->method == IB_CLEAN_BY_MEAN ? ib_mean_of_good(at, state, pitch, 2, false)
                                                         : ib_mean_of_good(at, state, pitch, 2, true);
        for (int reach = 3; reach <= IB_CELL && value != value; reach++)
            value = ib_mean_of_good(at, state, pitch, reach, false);
        *at = value;
    }
}

#endif
