/* Element types, and the few spellings that differ between C and NVRTC. Everything in csrc/math is
 * compiled by both, and must give the same bits in both.
 *
 * A type has a tag, such as f32, which ends the name of each of its functions. Many of those come from
 * templates, which write ib_add_f32 as TYPED(ib_add): to find a definition, search for the name without
 * its tag. */
#ifndef IB_MATH_TYPES_H
#define IB_MATH_TYPES_H

/* IB_INLINE functions are always inlined. IB_RARE ones never are, which keeps slow paths out of hot loops. */
#ifdef __CUDACC_RTC__
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
#define IB_INLINE static __device__ __forceinline__
#define IB_RARE static __device__ __noinline__
#define IB_NO_UNROLL _Pragma("unroll 1")
#else
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#error "isobit needs strict IEEE 754 arithmetic: setup.py's flags must come last"
#endif
#define IB_INLINE static inline __attribute__((always_inline))
#define IB_RARE static __attribute__((noinline, unused))
#define IB_NO_UNROLL
#endif

#define IB_PASTE_(a, b) a##b
#define IB_PASTE(a, b) IB_PASTE_(a, b)

typedef uint8_t ib_b8; /* any byte but 0 is true; results are 0 or 1 */
typedef int8_t ib_i8;
typedef int16_t ib_i16;
typedef int32_t ib_i32;
typedef int64_t ib_i64;
typedef uint8_t ib_u8;
typedef uint16_t ib_u16;
typedef uint32_t ib_u32;
typedef uint64_t ib_u64;
typedef uint16_t ib_f16; /* storage only: arithmetic runs in float32, as in NumPy */
typedef float ib_f32;
typedef double ib_f64;
typedef struct {
    float re, im;
} ib_c64;
typedef struct {
    double re, im;
} ib_c128;

/* Room for one element of any type, stored from the first byte on. */
typedef struct {
    uint64_t words[2];
} ib_scalar;

#endif
