/* One loop for each row of math/ops.def and each of its types: add_f32 applies ib_add_f32, and so on. */
#include <string.h>

#include "cpu/simd/libm_loops.h"
#include "cpu/simd/simd.h"

#define IB_WITHOUT_LIBM /* those rows have their loops in libm.c and special.c */

#define RESULT_SAME(tag, part) ib_##tag
#define RESULT_BOOL(tag, part) ib_b8
#define RESULT_U8(tag, part) ib_u8
#define RESULT_I32(tag, part) ib_i32
#define RESULT_COMPLEX(tag, part) __typeof__(ib_complex_##tag(0, 0))
#define RESULT_REAL(tag, part) ib_##part

#define AT(pointer, tag) ((const ib_##tag *)(pointer))[i]
#define ARGUMENTS_1(tag) AT(a, tag)
#define ARGUMENTS_2(tag) AT(a, tag), AT(b, tag)
#define ARGUMENTS_3(tag) AT(a, b8), AT(b, tag), AT(c, tag)

#define DEFINE_LOOP(tag, part, name, arity, result)                                                          \
    static void name##_##tag(void *out, const void *a, const void *b, const void *c, int64_t n) {            \
        (void)b, (void)c;                                                                                    \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < n; i++)                                                                      \
            ((RESULT_##result(tag, part) *)out)[i] = ib_##name##_##tag(ARGUMENTS_##arity(tag));              \
    }

#define IB_OP(name, arity, types, result, ...) IB_EACH_##types(DEFINE_LOOP, name, arity, result)
#include "math/ops.def"
#undef IB_OP

/* A float division whose quotient is long (ib_quotient_is_long) needs an inner loop, so the loops above do
 * not vectorise. These scan for one first, and take a vector loop if there is none. */
#define DEFINE_DIVISION(tag, part, name)                                                                     \
    static void short_##name##_##tag(void *out, const void *a, const void *b, const void *c, int64_t n) {    \
        __typeof__(ib_bits_##tag(0)) any_long = 0;                                                           \
        for (int64_t i = 0; i < n; i++)                                                                      \
            any_long |= ib_bits_##tag(ib_quotient_is_long_##tag(ARGUMENTS_2(tag)) ? 1 : 0);                  \
        if (any_long) {                                                                                      \
            name##_##tag(out, a, b, c, n);                                                                   \
            return;                                                                                          \
        }                                                                                                    \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < n; i++)                                                                      \
            ((ib_##tag *)out)[i] =                                                                           \
                ib_##name##_from_##tag(ARGUMENTS_2(tag), ib_short_modulo_##tag(ARGUMENTS_2(tag)));           \
    }
#define EACH_DIVISION(X) IB_EACH_FLOAT(X, floor_divide) IB_EACH_FLOAT(X, remainder) IB_EACH_FLOAT(X, fmod)
EACH_DIVISION(DEFINE_DIVISION)

/* Quotients by a divisor of at least 2 that serves many times: Granlund and Montgomery, "Division by
 * invariant integers using multiplication". For bytes, a reciprocal of 16 bits needs no correction. */
typedef struct {
    uint32_t multiplier;
    int shift;
} reciprocal;

static reciprocal reciprocal_8(uint32_t divisor) { return (reciprocal){65536 / divisor + 1, 0}; }

IB_INLINE uint8_t quotient_8(uint8_t x, reciprocal by) {
    const uint16_t high = (uint16_t)(x * (uint8_t)(by.multiplier >> 8));
    const uint16_t low = (uint16_t)(x * (uint8_t)by.multiplier);
    return (uint8_t)((uint16_t)(high + (low >> 8)) >> 8);
}

static reciprocal reciprocal_32(uint32_t divisor) {
    const int bits = 32 - __builtin_clz(divisor - 1);
    return (reciprocal){(uint32_t)(((((uint64_t)1 << bits) - divisor) << 32) / divisor + 1), bits - 1};
}

IB_INLINE uint32_t quotient_32(uint32_t x, reciprocal by) {
    const uint32_t high = (uint32_t)((uint64_t)x * by.multiplier >> 32);
    return (high + ((x - high) >> 1)) >> by.shift;
}

/* For a negative x, the floor of x / d is ~(~x / d). */
#define DEFINE_INVARIANT_DIVISION(tag, bits)                                                                 \
    static void invariant_floor_divide_##tag(void *out, const void *a, const void *b, const void *c,         \
                                             int64_t n) {                                                    \
        const ib_##tag *x = a, *divisors = b;                                                                \
        if (divisors[0] < 2 || memcmp(divisors, divisors + 1, (size_t)(n - 1) * sizeof *divisors)) {         \
            floor_divide_##tag(out, a, b, c, n);                                                             \
            return;                                                                                          \
        }                                                                                                    \
        const reciprocal by = reciprocal_##bits((uint32_t)divisors[0]);                                      \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < n; i++) {                                                                    \
            const ib_u##bits sign = (ib_u##bits)(0 - ib_is_negative_##tag(x[i]));                            \
            ((ib_##tag *)out)[i] = (ib_##tag)(quotient_##bits((ib_u##bits)x[i] ^ sign, by) ^ sign);          \
        }                                                                                                    \
    }
#define EACH_INVARIANT_DIVISION(X) X(i8, 8) X(u8, 8) X(i32, 32) X(u32, 32)
EACH_INVARIANT_DIVISION(DEFINE_INVARIANT_DIVISION)

#pragma GCC diagnostic ignored "-Woverride-init"
#define DIVISION_ENTRY(tag, part, name) [IB_OP_##name][IB_##tag] = short_##name##_##tag,
#define INVARIANT_ENTRY(tag, bits) [IB_OP_floor_divide][IB_##tag] = invariant_floor_divide_##tag,
#define LOOP_ENTRY(tag, part, name) [IB_OP_##name][IB_##tag] = name##_##tag,

const ib_op_loops IB_FOR_THIS_ISA(ib_ops) = {{
#define IB_OP(name, arity, types, ...) IB_EACH_##types(LOOP_ENTRY, name)
#include "math/ops.def"
#undef IB_OP
#define IB_OP(name, arity, types, ...) IB_EACH_##types(IB_LIBM_ENTRY, name)
#include "math/libm.def"
#include "math/special.def"
    EACH_DIVISION(DIVISION_ENTRY) EACH_INVARIANT_DIVISION(INVARIANT_ENTRY)}};
