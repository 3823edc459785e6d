/* Keys: signed integers of IB_KEY_BITS bits that are ordered as their values are, with -0 below +0.
 * Every NaN has the one key IB_MISSING, above all others. An integer is its own key. */
#ifndef IB_MATH_ORDER_ORDER_KEYS_H
#define IB_MATH_ORDER_ORDER_KEYS_H

#include "math/order/choices.h"
#include "math/order/request.h"

typedef IB_PASTE(ib_i, IB_KEY_BITS) ib_key;
typedef IB_PASTE(ib_u, IB_KEY_BITS) ib_key_bits;
typedef IB_PASTE(ib_f, IB_KEY_BITS) ib_keyed_float;
#define IB_KEYED(name) IB_PASTE(ib_##name##_f, IB_KEY_BITS)

/* An element of a line that is summed. */
typedef struct {
    ib_key key;
    double weight;
} ib_addend;

#define IB_MISSING ((ib_key)(~(ib_key_bits)0 >> 1))
#define IB_INFINITE_KEY ((ib_key)IB_KEYED(bits)(IB_KEYED(inf)()))

IB_INLINE ib_key ib_either(bool is_second, ib_key first, ib_key second) {
    return IB_PASTE(ib_either_i, IB_KEY_BITS)(is_second, first, second);
}

/* Takes a float's bits to its key, and back. */
IB_INLINE ib_key ib_flip_negative(ib_key x) { return x ^ (x >> (IB_KEY_BITS - 1) & IB_MISSING); }

IB_INLINE ib_key ib_key_of_bits(ib_key bits, bool integers) {
    return integers ? bits : (bits & IB_MISSING) > IB_INFINITE_KEY ? IB_MISSING : ib_flip_negative(bits);
}

IB_INLINE ib_keyed_float ib_float_of_key(ib_key key) {
    return IB_KEYED(from_bits)((ib_key_bits)ib_flip_negative(key));
}

IB_INLINE double ib_value_of_key(ib_key key) { return ib_float_of_key(key); }

/* The least key of a finite value that is not below the bound. A NaN is no bound. */
IB_INLINE ib_key ib_key_at_least(double bound) {
    const double lowest = -ib_value_of_key(IB_INFINITE_KEY - 1);
    const double low = bound > lowest ? bound : lowest;
    const ib_keyed_float near = (ib_keyed_float)low;
    const ib_key key = ib_flip_negative((ib_key)IB_KEYED(bits)(near)) + (near < low);
    return key - (key == 0); /* -0, whose key is -1, is not below a bound of +0 */
}

IB_INLINE ib_key ib_key_at_most(double bound) { return ~ib_key_at_least(-bound); }

/* Rounded once, and with no overflow on the way. For two float32 values, narrowing it rounds right too. */
IB_INLINE double ib_midpoint(double a, double b) {
    const double sum = a + b;
    return ib_either_f64(ib_isfinite_f64(sum), a * 0.5 + b * 0.5, sum * 0.5);
}

IB_INLINE double ib_midpoint_of_keys(ib_key lower, ib_key upper) {
    const double a = ib_value_of_key(lower), b = ib_value_of_key(upper);
    return IB_KEY_BITS == 32 ? (a + b) * 0.5 : ib_midpoint(a, b);
}

/* A result is a word: the bits of a float64, or of an int64 if the values are integers. */
IB_INLINE uint64_t ib_word(double x) { return ib_bits_f64(ib_canonical_f64(x)); }

IB_INLINE uint64_t ib_word_of_key(ib_key key, bool integers) {
    return integers ? (uint64_t)key : ib_word(ib_value_of_key(key));
}

IB_INLINE uint64_t ib_median_word(ib_key lower, ib_key upper) {
    return ib_word(ib_midpoint_of_keys(lower, upper));
}

#endif
