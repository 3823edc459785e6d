/* Stencils that rank pixels by their keys: the least under a footprint, and medians of 3 × 3 and 5 × 5.
 *
 * The medians follow Adams, "Fast median filters using separable sorting networks" (2021). Each line across
 * a window is sorted once for all the windows that hold it, and the lines are then merged. The networks are
 * written in full, and the compiler drops every exchange that cannot reach the median. */
#ifndef IB_MATH_IMAGE_SMALL_WINDOWS_H
#define IB_MATH_IMAGE_SMALL_WINDOWS_H

#include "math/image/pixel_keys.h"
#include "math/image/window.h"
#include "math/intrinsics.h"
#include "math/order/sorting_network.h"

typedef struct {
    void *out;
    uint32_t bits[32]; /* one for each pixel of the window, in C order. At least one is set */
    ib_key_rule rule;
} ib_footprint_args;

typedef struct {
    void *out;
    ib_key_rule rule; /* in rising order, and not of float16 */
} ib_median_args;

IB_INLINE bool ib_in_footprint(const ib_footprint_args *args, unsigned place) {
    return args->bits[place / 32] >> place % 32 & 1;
}

#define IB_MOST_SIDE 5

#ifdef __CUDACC_RTC__
#define IB_UNROLL_FULLY _Pragma("unroll")
#elif defined(__clang__)
#define IB_UNROLL_FULLY _Pragma("clang loop unroll(full)")
#else
#define IB_UNROLL_FULLY _Pragma("GCC unroll 32")
#endif

/* The mean of two floats, given and returned as bits. It is rounded once, and nothing overflows on the way.
 */
IB_INLINE int32_t ib_mean_of_bits_i32(int32_t a, int32_t b) {
    const float mean = (float)(((double)ib_from_bits_f32((uint32_t)a) + ib_from_bits_f32((uint32_t)b)) * 0.5);
    return (int32_t)ib_bits_f32(mean == mean ? mean : ib_nan_f32());
}

IB_INLINE int64_t ib_mean_of_bits_i64(int64_t a, int64_t b) {
    const double x = ib_from_bits_f64((uint64_t)a), y = ib_from_bits_f64((uint64_t)b), sum = x + y;
    const double mean = ib_magnitude_f64(sum) < ib_inf_f64() ? sum * 0.5 : x * 0.5 + y * 0.5;
    return (int64_t)ib_bits_f64(mean == mean ? mean : ib_nan_f64());
}

#define IB_PIXEL_BITS 8
#include "math/image/small_windows_template.h"
#define IB_PIXEL_BITS 16
#include "math/image/small_windows_template.h"
#define IB_PIXEL_BITS 32
#include "math/image/small_windows_template.h"
#define IB_PIXEL_BITS 64
#include "math/image/small_windows_template.h"

#endif
