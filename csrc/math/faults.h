/* Faults: results that have no right value. */
#ifndef IB_MATH_FAULTS_H
#define IB_MATH_FAULTS_H

#include "math/scalar/float_widths.h"

/* The low half of a fault word. The first three fit the narrowest integer, for the loops that gather them. */
enum {
    IB_FAULT_OVERFLOW = 1, /* an integer type does not hold the result of an op or a cast */
    IB_FAULT_DIVIDE = 2,   /* an integer divisor is 0 */
    IB_FAULT_POWER = 4,    /* an integer exponent is negative */
    IB_FAULT_INDEX = 8,
    IB_FAULT_TOO_FEW = 16,
    IB_FAULT_ALL_NAN = 32,
    IB_FAULT_DOUBT = 64,        /* a term is so large that its total may not fit */
    IB_FAULT_REQUIREMENT = 128, /* the caller's own, and the caller's to explain */
    /* IEEE 754's exceptions, which np.errstate calls divide, over, invalid and under. */
    IB_FAULT_POLE = 256,
    IB_FAULT_HUGE = 512,
    IB_FAULT_INVALID = 1024,
    IB_FAULT_TINY = 2048, /* a result is rounded to 0 */

    IB_INTEGER_FAULTS = IB_FAULT_OVERFLOW | IB_FAULT_DIVIDE | IB_FAULT_POWER,
    IB_FLOAT_FAULTS = IB_FAULT_POLE | IB_FAULT_HUGE | IB_FAULT_INVALID | IB_FAULT_TINY,
};

/* The ops that have a function ib_faults_name_t for each integer type: X(name, arity, possible faults). */
/* clang-format off */
#define IB_EACH_FALLIBLE_OP(X) \
    X(add,          2, IB_FAULT_OVERFLOW) \
    X(subtract,     2, IB_FAULT_OVERFLOW) \
    X(multiply,     2, IB_FAULT_OVERFLOW) \
    X(negative,     1, IB_FAULT_OVERFLOW) \
    X(absolute,     1, IB_FAULT_OVERFLOW) \
    X(square,       1, IB_FAULT_OVERFLOW) \
    X(gcd,          2, IB_FAULT_OVERFLOW) \
    X(lcm,          2, IB_FAULT_OVERFLOW) \
    X(power,        2, IB_FAULT_OVERFLOW | IB_FAULT_POWER) \
    X(floor_divide, 2, IB_FAULT_OVERFLOW | IB_FAULT_DIVIDE) \
    X(remainder,    2, IB_FAULT_DIVIDE) \
    X(fmod,         2, IB_FAULT_DIVIDE) \
    X(reciprocal,   1, IB_FAULT_DIVIDE)
/* clang-format on */

/* What a float is, as bits. An ordinary number has none. */
enum { IB_CLASS_ZERO = 1, IB_CLASS_INF = 2, IB_CLASS_NAN = 4 };

#define IB_FLOAT_CLASS(size, infinity)                                                                       \
    (uint8_t)(((size) == 0) * IB_CLASS_ZERO | ((size) == (infinity)) * IB_CLASS_INF |                        \
              ((size) > (infinity)) * IB_CLASS_NAN)
IB_INLINE uint8_t ib_class_f16(ib_f16 x) { return IB_FLOAT_CLASS(x & 0x7fffu, 0x7c00u); }
IB_INLINE uint8_t ib_class_f32(float x) { return IB_FLOAT_CLASS(ib_bits_f32(x) << 1, 0xffu << 24); }
IB_INLINE uint8_t ib_class_f64(double x) { return IB_FLOAT_CLASS(ib_bits_f64(x) << 1, 0x7ffull << 53); }
#undef IB_FLOAT_CLASS

IB_INLINE uint8_t ib_class_of_parts(uint8_t re, uint8_t im) {
    return (re & im) | ((re | im) & ~IB_CLASS_ZERO);
}
IB_INLINE uint8_t ib_class_c64(ib_c64 z) { return ib_class_of_parts(ib_class_f32(z.re), ib_class_f32(z.im)); }
IB_INLINE uint8_t ib_class_c128(ib_c128 z) {
    return ib_class_of_parts(ib_class_f64(z.re), ib_class_f64(z.im));
}

/* The faults of a float op, from the class of its result and the ORed classes of its operands.
 * No op overflows with an operand of zero, so an infinity that comes from one is a pole.
 * A zero that comes from ordinary numbers is an underflow in the ops that are checked for one. */
IB_INLINE uint32_t ib_float_faults(uint32_t result, uint32_t operands) {
    const bool new_infinity = ((result & IB_CLASS_INF) != 0) & (operands <= IB_CLASS_ZERO);
    const uint32_t cause = operands & IB_CLASS_ZERO ? IB_FAULT_POLE : IB_FAULT_HUGE;
    const bool new_zero = (result == IB_CLASS_ZERO) & (operands == 0);
    return (new_infinity ? cause : 0) | (new_zero ? IB_FAULT_TINY : 0) |
           (result & ~operands & IB_CLASS_NAN ? IB_FAULT_INVALID : 0);
}

#endif
