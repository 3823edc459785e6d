/* The keys by which argmax and its relatives compare elements: signed integers as wide as the elements. The
 * answer is the first element with the greatest key. The two zeros share a key, and so do all NaNs.
 * A complex number has a key for each part, and the imaginary part's decides ties. */
#ifndef IB_MATH_ORDER_EXTREME_KEY_H
#define IB_MATH_ORDER_EXTREME_KEY_H

#include "math/types.h"

/* How to read an element's bits. */
typedef struct {
    int64_t infinity;   /* its bits; 0 for integers */
    int64_t flip;       /* XORed in last: an unsigned integer's top bit, and every bit for a minimum */
    int64_t nan_key;    /* the greatest integer of the width, or the least if NaN is ignored */
    int64_t unbeatable; /* the greatest key that an element can have */
} ib_extreme_rule;

#define IB_DEFINE_EXTREME_KEY(tag, bits)                                                                     \
    IB_INLINE ib_##tag ib_extreme_key_##tag(ib_##tag x, ib_extreme_rule rule) {                              \
        const ib_##tag size = x & (ib_##tag)(~0ull >> (65 - bits)), sign = x >> (bits - 1);                  \
        const ib_##tag flip = (ib_##tag)rule.flip, ranked = (ib_##tag)((size ^ sign) - sign) ^ flip;         \
        return !rule.infinity ? x ^ flip : size > (ib_##tag)rule.infinity ? (ib_##tag)rule.nan_key : ranked; \
    }                                                                                                        \
    /* A NaN in either part makes a complex number NaN. */                                                   \
    IB_INLINE ib_##tag ib_part_key_##tag(ib_##tag part, ib_##tag other, ib_extreme_rule rule) {              \
        const bool is_nan = (other & (ib_##tag)(~0ull >> (65 - bits))) > (ib_##tag)rule.infinity;            \
        return is_nan ? (ib_##tag)rule.nan_key : ib_extreme_key_##tag(part, rule);                           \
    }
IB_DEFINE_EXTREME_KEY(i8, 8)
IB_DEFINE_EXTREME_KEY(i16, 16)
IB_DEFINE_EXTREME_KEY(i32, 32)
IB_DEFINE_EXTREME_KEY(i64, 64)
#undef IB_DEFINE_EXTREME_KEY

IB_INLINE bool ib_ignores_nan(ib_extreme_rule rule) { return rule.infinity && rule.nan_key < 0; }

#endif
