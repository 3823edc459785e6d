/* What the hardware does exactly: bit casts, fma, sqrt, rounding to a whole number, the high half of a
 * product. */
#ifndef IB_MATH_INTRINSICS_H
#define IB_MATH_INTRINSICS_H

#include "math/types.h"

#ifdef __CUDACC_RTC__
IB_INLINE uint32_t ib_bits_f32(float x) { return __float_as_uint(x); }
IB_INLINE uint64_t ib_bits_f64(double x) { return (uint64_t)__double_as_longlong(x); }
IB_INLINE float ib_from_bits_f32(uint32_t bits) { return __uint_as_float(bits); }
IB_INLINE double ib_from_bits_f64(uint64_t bits) { return __longlong_as_double((int64_t)bits); }
IB_INLINE uint64_t ib_multiply_high(uint64_t a, uint64_t b) { return __umul64hi(a, b); }
#else
IB_INLINE uint32_t ib_bits_f32(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}
IB_INLINE uint64_t ib_bits_f64(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}
IB_INLINE float ib_from_bits_f32(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}
IB_INLINE double ib_from_bits_f64(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}
IB_INLINE uint64_t ib_multiply_high(uint64_t a, uint64_t b) { return (uint64_t)((__uint128_t)a * b >> 64); }
#endif

IB_INLINE float ib_fma_f32(float a, float b, float c) { return fmaf(a, b, c); }
IB_INLINE double ib_fma_f64(double a, double b, double c) { return fma(a, b, c); }

/* sqrt, fabs, floor, trunc and rint for intermediate values. Unlike the ops ib_sqrt, ib_fabs and so on,
 * they leave the bits of a NaN to the device. */
IB_INLINE float ib_root_f32(float x) { return sqrtf(x); }
IB_INLINE double ib_root_f64(double x) { return sqrt(x); }
IB_INLINE float ib_magnitude_f32(float x) { return fabsf(x); }
IB_INLINE double ib_magnitude_f64(double x) { return fabs(x); }
IB_INLINE float ib_raw_floor_f32(float x) { return floorf(x); }
IB_INLINE double ib_raw_floor_f64(double x) { return floor(x); }
IB_INLINE float ib_raw_trunc_f32(float x) { return truncf(x); }
IB_INLINE double ib_raw_trunc_f64(double x) { return trunc(x); }
IB_INLINE float ib_raw_rint_f32(float x) { return rintf(x); }
IB_INLINE double ib_raw_rint_f64(double x) { return rint(x); }

/* np.nan's bit pattern. */
IB_INLINE float ib_nan_f32(void) { return ib_from_bits_f32(0x7fc00000u); }
IB_INLINE double ib_nan_f64(void) { return ib_from_bits_f64(0x7ff8000000000000ull); }
IB_INLINE float ib_inf_f32(void) { return ib_from_bits_f32(0x7f800000u); }
IB_INLINE double ib_inf_f64(void) { return ib_from_bits_f64(0x7ff0000000000000ull); }

/* 2^exponent, for -1022 <= exponent <= 1023. */
IB_INLINE double ib_power_of_two(int exponent) { return ib_from_bits_f64((uint64_t)(exponent + 1023) << 52); }

IB_INLINE uint8_t ib_reverse_bytes_8(uint8_t x) { return x; }
IB_INLINE uint16_t ib_reverse_bytes_16(uint16_t x) { return (uint16_t)(x << 8 | x >> 8); }
IB_INLINE uint32_t ib_reverse_bytes_32(uint32_t x) {
    return x << 24 | (x & 0xff00u) << 8 | (x >> 8 & 0xff00u) | x >> 24;
}
IB_INLINE uint64_t ib_reverse_bytes_64(uint64_t x) {
    return (uint64_t)ib_reverse_bytes_32((uint32_t)x) << 32 | ib_reverse_bytes_32((uint32_t)(x >> 32));
}

#endif
