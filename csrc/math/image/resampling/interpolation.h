/* Interpolation by B-splines and Lanczos kernels, in float32 and float64.
 *
 * Each sum starts at 0 and takes its taps in order, by one fma each, the last axis first. A tap of weight 0
 * counts as 0, whatever its pixel holds. */
#ifndef IB_MATH_IMAGE_RESAMPLING_INTERPOLATION_H
#define IB_MATH_IMAGE_RESAMPLING_INTERPOLATION_H

#include "math/image/resampling/maps.h"

/* In a table of taps, these stand for the fill value. The second is a position's only tap. */
#define IB_TAP_BEYOND (-1)
#define IB_TAP_OUTSIDE (-2)

/* Tabulates the taps of scale * item + offset along one axis, as (taps, count). Order 0 has no weights. */
typedef struct {
    int64_t *indices;
    void *weights;
    int64_t count, length;
    ib_fixed scale, offset;
    ib_sampling sampling;
} ib_tap_table_args;

/* Applies such a table to the middle axis of (outer, length, inner). The items are the results, in order. */
typedef struct {
    const void *image;
    void *result;
    const int64_t *indices;
    const void *weights;
    int64_t taps, count, length, inner;
    double fill;
} ib_resample_axis_args;

/* Replaces what is not finite along the middle axis of (outer, length, inner), for a spline's prefilter. */
typedef struct {
    const void *image;
    void *result;
    int64_t size, length, inner;
    int64_t reach; /* the prefilter's. A hole with no pixel this near is never felt, and becomes 0 */
    int64_t wraps;
} ib_bridge_holes_args;

IB_INLINE float ib_phase_f32(uint64_t phase) { return (float)(int32_t)(phase >> 40) * 0x1p-24f; }
IB_INLINE double ib_phase_f64(uint64_t phase) { return ib_from_bits_f64(ib_bits_f64(1) | phase >> 12) - 1; }
IB_INLINE float ib_fill_f32(const ib_resample_args *args) { return ib_from_bits_f32((uint32_t)args->fill); }
IB_INLINE double ib_fill_f64(const ib_resample_args *args) { return ib_from_bits_f64(args->fill); }

#define W T
#define WEIGHTED TYPED

#define T float
#define TYPED(name) name##_f32
#include "math/image/resampling/interpolation_template.h"
#undef T
#undef TYPED

#define T double
#define TYPED(name) name##_f64
#include "math/image/resampling/interpolation_template.h"
#undef T
#undef TYPED

#undef W
#undef WEIGHTED

#endif
