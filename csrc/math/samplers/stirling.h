/* Written by tools/stirling.py: do not edit. */
#ifndef IB_MATH_SAMPLERS_STIRLING_H
#define IB_MATH_SAMPLERS_STIRLING_H

#include "math/intrinsics.h"

/* log k! = (k + 1/2) log k - k + log(2π) / 2 + P(1 / k²) / k, within 2^-51.5 for whole k > 0. */
IB_INLINE double ib_stirling_polynomial(double x) {
    double sum = 0x1.c94f3bb88dc92p-9;
    sum = ib_fma_f64(sum, x, -0x1.9d5407d2dfb9cp-8);
    sum = ib_fma_f64(sum, x, 0x1.09e54a20e658fp-8);
    sum = ib_fma_f64(sum, x, -0x1.cf8a307260af3p-10);
    sum = ib_fma_f64(sum, x, 0x1.b676d8a3a274cp-11);
    sum = ib_fma_f64(sum, x, -0x1.3805158e66db4p-11);
    sum = ib_fma_f64(sum, x, 0x1.a019de31e7063p-11);
    sum = ib_fma_f64(sum, x, -0x1.6c16c163c82f2p-9);
    sum = ib_fma_f64(sum, x, 0x1.55555555554c6p-4);
    return sum;
}

#endif
