/* Loops that check for faults. add_u16, say, applies ib_add_u16 and ib_faults_add_u16. Each ORs the faults
 * into a sticky flag as wide as its elements, and so vectorises. */
#include "cpu/simd/simd.h"

#define ARGUMENTS_1 x[i]
#define ARGUMENTS_2 x[i], y[i]

/* A division would not vectorise together with the test of its divisor, so its unchecked loop runs
 * afterwards. */
#define DEFINE_OP(tag, part, name, arity, divides)                                                           \
    static unsigned name##_##tag(void *out, const void *a, const void *b, int64_t n) {                       \
        const ib_##tag *x = a, *y = b;                                                                       \
        (void)y;                                                                                             \
        __typeof__(ib_faults_absolute_##tag(0)) faults = 0;                                                  \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < n; i++) {                                                                    \
            faults |= ib_faults_##name##_##tag(ARGUMENTS_##arity);                                           \
            if (!(divides)) ((ib_##tag *)out)[i] = ib_##name##_##tag(ARGUMENTS_##arity);                     \
        }                                                                                                    \
        if (divides) ib_simd.ops->op[IB_OP_##name][IB_##tag](out, a, b, NULL, n);                            \
        return (unsigned)faults;                                                                             \
    }
#define DEFINE_OPS(name, arity, faults) IB_EACH_INTEGER(DEFINE_OP, name, arity, IB_FAULT_DIVIDE &(faults))
IB_EACH_FALLIBLE_OP(DEFINE_OPS)

/* No vector instruction tells whether a 64-bit product overflows, but one of 32-bit factors cannot. */
#define DEFINE_SHORT_PRODUCT(tag, name, second, offset)                                                      \
    static unsigned short_##name##_##tag(void *out, const void *a, const void *b, int64_t n) {               \
        const uint64_t *x = a, *y = second;                                                                  \
        uint64_t bits = 0;                                                                                   \
        for (int64_t i = 0; i < n; i++) bits |= (x[i] + (offset)) | (y[i] + (offset));                       \
        if (bits >> 32) return name##_##tag(out, a, b, n);                                                   \
        ib_simd.ops->op[IB_OP_##name][IB_##tag](out, a, b, NULL, n);                                         \
        return 0;                                                                                            \
    }
#define EACH_SHORT_PRODUCT(X)                                                                                \
    X(i64, multiply, b, 1u << 31) X(u64, multiply, b, 0) X(i64, square, a, 1u << 31) X(u64, square, a, 0)
EACH_SHORT_PRODUCT(DEFINE_SHORT_PRODUCT)

/* clang-format off */
#define EACH_CAST(X) \
    IB_EACH_INTEGER(X, i8, 8) IB_EACH_INTEGER(X, u8, 8) IB_EACH_INTEGER(X, i16, 16) IB_EACH_INTEGER(X, u16, 16) \
    IB_EACH_INTEGER(X, i32, 32) IB_EACH_INTEGER(X, u32, 32) IB_EACH_INTEGER(X, i64, 64) \
    IB_EACH_INTEGER(X, u64, 64) IB_EACH_INTEGER(X, f16, 32) IB_EACH_INTEGER(X, f32, 32) IB_EACH_INTEGER(X, f64, 64)
/* clang-format on */

#define DEFINE_CAST(to, part, from, bits)                                                                    \
    static unsigned to##_from_##from(void *out, const void *a, const void *b, int64_t n) {                   \
        const ib_##from *x = a;                                                                              \
        (void)b;                                                                                             \
        ib_u##bits faults = 0;                                                                               \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < n; i++) {                                                                    \
            faults |= IB_HOLDS(from, to, x[i]) ? 0 : IB_FAULT_OVERFLOW;                                      \
            ((ib_##to *)out)[i] = IB_CONVERT(from, to, x[i]);                                                \
        }                                                                                                    \
        return (unsigned)faults;                                                                             \
    }
EACH_CAST(DEFINE_CAST)

#define DEFINE_CLASSIFY(tag, ...)                                                                            \
    static unsigned classify_##tag(uint8_t *classes, const void *x, int64_t n) {                             \
        uint8_t seen = 0;                                                                                    \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < n; i++) {                                                                    \
            classes[i] |= ib_class_##tag(((const ib_##tag *)x)[i]);                                          \
            seen |= classes[i];                                                                              \
        }                                                                                                    \
        return seen;                                                                                         \
    }
IB_EACH_WIDTH(DEFINE_CLASSIFY, )
IB_EACH_COMPLEX(DEFINE_CLASSIFY, )

#pragma GCC diagnostic ignored "-Woverride-init"
#define SHORT_ENTRY(tag, name, ...) [IB_OP_##name][IB_##tag] = short_##name##_##tag,
#define OP_ENTRY(tag, part, name) [IB_OP_##name][IB_##tag] = name##_##tag,
#define OP_ENTRIES(name, arity, faults) IB_EACH_INTEGER(OP_ENTRY, name)
#define CAST_ENTRY(to, part, from, bits) [IB_##from][IB_##to] = to##_from_##from,
#define CLASSIFY_ENTRY(tag, ...) [IB_##tag] = classify_##tag,

const ib_checked_loops IB_FOR_THIS_ISA(ib_checked) = {
    {IB_EACH_FALLIBLE_OP(OP_ENTRIES) EACH_SHORT_PRODUCT(SHORT_ENTRY)},
    {EACH_CAST(CAST_ENTRY)},
    {IB_EACH_WIDTH(CLASSIFY_ENTRY, ) IB_EACH_COMPLEX(CLASSIFY_ENTRY, )}};
