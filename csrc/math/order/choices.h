/* Choices between two values that stay free of branches. */
#ifndef IB_MATH_ORDER_CHOICES_H
#define IB_MATH_ORDER_CHOICES_H

#include "math/scalar/scalar.h"

/* Each gives b if either is NaN. */
#define IB_LARGER(a, b) ((a) > (b) ? (a) : (b))
#define IB_SMALLER(a, b) ((a) < (b) ? (a) : (b))

/* `is_second ? second : first`. Of that, gcc would make masked loads and stores, which AVX2 does slowly. */
#ifdef __CUDACC_RTC__
#define IB_EITHER_BITS(type, is_second, first, second) ((is_second) ? (second) : (first))
#else
#define IB_EITHER_BITS(type, is_second, first, second) ((first) ^ (((first) ^ (second)) & -(type)(is_second)))
#endif

IB_INLINE int32_t ib_either_i32(bool is_second, int32_t first, int32_t second) {
    return IB_EITHER_BITS(int32_t, is_second, first, second);
}
IB_INLINE int64_t ib_either_i64(bool is_second, int64_t first, int64_t second) {
    return IB_EITHER_BITS(int64_t, is_second, first, second);
}
IB_INLINE float ib_either_f32(bool is_second, float first, float second) {
    return ib_from_bits_f32(IB_EITHER_BITS(uint32_t, is_second, ib_bits_f32(first), ib_bits_f32(second)));
}
IB_INLINE double ib_either_f64(bool is_second, double first, double second) {
    return ib_from_bits_f64(IB_EITHER_BITS(uint64_t, is_second, ib_bits_f64(first), ib_bits_f64(second)));
}

#endif
