/* The exponent of a density, in a form that does not cancel when the parameters are large. */
#ifndef IB_MATH_SAMPLERS_DEVIANCE_H
#define IB_MATH_SAMPLERS_DEVIANCE_H

#include "math/libm.h"

/* The deviance term of Loader (2000), x log(x / mean) + mean - x, for positive x and mean, given excess =
 * x - mean to full precision. Let `near` be the mean times the power of two that brings it closest to x.
 * Then log(x / near) is libm's series in w = 2 (x - near) / (x + near), whose first term cancels against x
 * - near algebraically. */
IB_INLINE double ib_deviance(double x, double mean, double excess) {
    const double exponent = ib_split_normal_f64(x / mean).exponent, near = mean * ib_two_to_f64(exponent);
    const double moved = mean - near, gap = excess + moved, w = 2 * gap / (x + near), square = w * w;
    const double rest = ib_fma_f64(square * w, ib_log_polynomial_f64(square), exponent * IB_LN2_f64);
    return ib_fma_f64(x, rest, ib_fma_f64(0.5 * gap, w, moved));
}

#endif
