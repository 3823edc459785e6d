/* The reproducible FFT's tables of roots of unity. */
#ifndef IB_MATH_FFT_ROOTS_H
#define IB_MATH_FFT_ROOTS_H

#include "math/libm.h"

/* Item i gets exp(-2πi e / order). With a width, e = (1 + i / width) (i % width), as in a stage's twiddles.
 * Without, e = i², as in Bluestein's chirp. */
typedef struct {
    ib_c64 *singles; /* one of these two is NULL */
    ib_c128 *doubles;
    int64_t order, width;
} ib_fft_roots_args;

/* For 0 <= exponent < order < 2^53. The angle is reduced in integers, which is exact, and the rest of it is
 * kept in two doubles. Each part is within 0.75 ULP. */
IB_INLINE ib_c128 ib_root_of_unity(int64_t exponent, int64_t order) {
    const int64_t quadrant = (8 * exponent + order) / (2 * order);
    const ib_pair_f64 share = ib_pair_divide_f64(ib_pair_of_f64((double)(4 * exponent - quadrant * order), 0),
                                                 ib_pair_of_f64((double)order, 0));
    const ib_pair_f64 product = ib_two_product_f64(share.hi, IB_HALF_PI_f64);
    const double low = ib_fma_f64(share.lo, IB_HALF_PI_f64, share.hi * IB_HALF_PI_LO_f64);
    const ib_angle_f64 angle = {ib_fast_two_sum_f64(product.hi, product.lo + low), (uint64_t)quadrant};
    const ib_c128 root = {ib_sin_of_angle_f64(angle, 1), ib_sin_of_angle_f64(angle, 2)};
    return root;
}

/* i² modulo `order`, for both below 2^41. */
IB_INLINE int64_t ib_square_modulo(int64_t i, int64_t order) {
    return (((i * (i >> 20) % order) << 20) + i * (i & 0xfffff)) % order;
}

IB_INLINE void ib_fft_roots(const ib_fft_roots_args *args, int64_t item) {
    const int64_t exponent =
        args->width ? (1 + item / args->width) * (item % args->width) : ib_square_modulo(item, args->order);
    const ib_c128 root = ib_root_of_unity(exponent, args->order);
    if (args->doubles) {
        args->doubles[item] = root;
    } else {
        const ib_c64 rounded = {(float)root.re, (float)root.im};
        args->singles[item] = rounded;
    }
}

#endif
