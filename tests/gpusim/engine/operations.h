/* The arithmetic of PTX, as functions over whole registers. */
#ifndef GPUSIM_OPERATIONS_H
#define GPUSIM_OPERATIONS_H

#include "ptx/program.h"

/* The signature has a letter for the result and one for each source: T is the instruction's type, W twice
 * that, 4 a 32-bit integer and P a predicate. A table ends with a NULL name. */
typedef struct {
    const char *name, *signature;
    Operation *operation;
} OperationRow;

extern const OperationRow operations_u16[], operations_s16[], operations_u32[], operations_s32[],
    operations_u64[], operations_s64[], operations_f32[], operations_f64[], operations_bits32[],
    operations_predicate[];

Operation predicate_not;
Operation *copy_operation(int size);
Operation *resize_operation(Type from, int size);
Operation *join_operation(int half_size); /* a is the low half */
Operation *high_half_operation(int half_size);

/* Conversions go through float64 or a 64-bit integer, which hold every narrower value exactly. */
Operation *widen_float_operation(int size);
Operation *narrow_float_operation(int size);
Operation *integer_to_float_operation(Type from, int size); /* from s32, s64 or u64; to 4 or 8 bytes */
Operation *float_to_integer_operation(Type to);             /* to 4 or 8 bytes; b is the result for NaN */
Operation whole_nearest, whole_to_zero, whole_down, whole_up, saturate_float64;

/* PTX leaves these open. They are neither NumPy's values nor those of any known card. */
#define AWKWARD_NAN32 UINT32_C(0xffd5a5a5)
#define AWKWARD_NAN16 UINT16_C(0xff5a)
#define AWKWARD_BITS UINT64_C(0xdeadbeefdeadbeef)

#define OPERANDS                                                                                             \
    Lanes *restrict d, const Lanes *restrict a __attribute__((unused)),                                      \
        const Lanes *restrict b __attribute__((unused)), const Lanes *restrict c __attribute__((unused)),    \
        const Lanes *restrict e __attribute__((unused))

/* A table rather than a shift, because every SIMD instruction set can vectorise it. */
extern const uint32_t lane_bit[WARP_SIZE];

/* Defines an operation whose result in lane i is `expression`. */
#define LANEWISE(name, result, expression)                                                                   \
    void name(OPERANDS) {                                                                                    \
        for (int i = 0; i < WARP_SIZE; i++) d->result[i] = (expression);                                     \
    }

/* Defines an operation whose result is the predicate `condition`. */
#define TEST(name, condition)                                                                                \
    void name(OPERANDS) {                                                                                    \
        uint32_t mask = 0;                                                                                   \
        for (int i = 0; i < WARP_SIZE; i++) mask |= lane_bit[i] & -(uint32_t)(condition);                    \
        d->mask = mask;                                                                                      \
    }

#define JOIN_EXPANDED(a, b) a##_##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

#endif
