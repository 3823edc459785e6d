/* Von Mises angles, by Best and Fisher's rejection from a wrapped Cauchy distribution (1979). It is written
 * in the tangent of half the angle, since their arccosine loses every digit as the concentration grows. */
#ifndef IB_MATH_SAMPLERS_VON_MISES_H
#define IB_MATH_SAMPLERS_VON_MISES_H

#include "math/samplers/normal.h"

/* Parameter: kappa, at least 0. Gives that tangent. `level` is their c, and `least` is its value at the mode.
 */
IB_INLINE bool ib_try_von_mises(double *out, const uint64_t *numbers, const double *parameters) {
    const double kappa = parameters[0], capped = ib_at_most_f64(kappa, 0x1p100);
    const double least = 0.5 + 0.25 / (ib_root_f64(ib_fma_f64(capped, capped, 0.25)) + capped);
    const double half = 0.5 * least, total = half + kappa;
    double point[2];
    ib_box_muller_f64(point, 0.5, ib_centred_unit(numbers[0]) * IB_HALF_PI_f64, numbers[0]);
    const double cauchy = point[1] / point[0], tangent = cauchy * ib_root_f64(half) / ib_root_f64(total);
    const double level =
        ib_fma_f64(least * (kappa / total), cauchy * cauchy / ib_fma_f64(tangent, tangent, 1), least);
    *out = tangent;
    return ib_open_unit(numbers[1]) < level * ib_exp_f64(1 - level);
}

#endif
