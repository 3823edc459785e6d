/* One loop for each row of math/ops.def and each of its types: add_f32 applies ib_add_f32, and so on. */
#include "cpu/simd/libm_loops.h"
#include "cpu/simd/simd.h"

#define IB_WITHOUT_LIBM /* those rows have their loops in libm.c */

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

#pragma GCC diagnostic ignored "-Woverride-init"
#define DIVISION_ENTRY(tag, part, name) [IB_OP_##name][IB_##tag] = short_##name##_##tag,
#define LOOP_ENTRY(tag, part, name) [IB_OP_##name][IB_##tag] = name##_##tag,

const ib_op_loops IB_FOR_THIS_ISA(ib_ops) = {{
#define IB_OP(name, arity, types, ...) IB_EACH_##types(LOOP_ENTRY, name)
#include "math/ops.def"
#undef IB_OP
#define IB_OP(name, arity, types, ...) IB_EACH_##types(IB_LIBM_ENTRY, name)
#include "math/libm.def"
    EACH_DIVISION(DIVISION_ENTRY)}};
