/* Keys of pixels: signed integers as wide as the pixels and ordered as they are, or in reverse, so that one
 * loop for each width ranks every real dtype. -0 is below +0. A NaN has the greatest key in either order. */
#ifndef IB_MATH_IMAGE_PIXEL_KEYS_H
#define IB_MATH_IMAGE_PIXEL_KEYS_H

#include "math/types.h"

/* pkg/isobit/image/_pixel_keys.py fills it in. */
typedef struct {
    int64_t fold; /* XORed into a negative pixel: all bits but the sign for floats, and none for integers */
    int64_t flip; /* XORed in last: an unsigned integer's top bit, and every bit for the reverse order */
    int64_t infinity; /* its bits. For integers, all bits but the sign */
    int64_t greatest; /* the pixel whose key is the greatest integer: np.nan for floats */
} ib_key_rule;

#define IB_GREATEST_KEY(bits) ((ib_i##bits)(~0ull >> (65 - bits)))

#define IB_DEFINE_PIXEL_KEYS(bits)                                                                           \
    IB_INLINE ib_i##bits ib_key_of_pixel_i##bits(ib_i##bits x, ib_key_rule rule) {                           \
        const ib_i##bits size = x & IB_GREATEST_KEY(bits), fold = x < 0 ? (ib_i##bits)rule.fold : 0;         \
        const ib_i##bits key = x ^ fold ^ (ib_i##bits)rule.flip;                                             \
        return size > (ib_i##bits)rule.infinity ? IB_GREATEST_KEY(bits) : key;                               \
    }                                                                                                        \
    IB_INLINE ib_i##bits ib_pixel_of_key_i##bits(ib_i##bits key, ib_key_rule rule) {                         \
        const ib_i##bits x = key ^ (ib_i##bits)rule.flip, fold = x < 0 ? (ib_i##bits)rule.fold : 0;          \
        return key == IB_GREATEST_KEY(bits) ? (ib_i##bits)rule.greatest : (ib_i##bits)(x ^ fold);            \
    }
IB_DEFINE_PIXEL_KEYS(8)
IB_DEFINE_PIXEL_KEYS(16)
IB_DEFINE_PIXEL_KEYS(32)
IB_DEFINE_PIXEL_KEYS(64)
#undef IB_DEFINE_PIXEL_KEYS

#endif
