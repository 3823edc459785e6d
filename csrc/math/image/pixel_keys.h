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

#define IB_GREATEST_KEY(bits) ((IB_PASTE(ib_i, bits))(~0ull >> (65 - bits)))

/* The choices are masks, since gcc makes branches of `?:` here, and then does not vectorise.
 * ib_number_of_key gives a NaN of other bits than ib_pixel_of_key does, and is quicker. */
#define IB_DEFINE_PIXEL_KEYS(bits)                                                                           \
    IB_INLINE ib_i##bits ib_key_of_pixel_i##bits(ib_i##bits x, ib_key_rule rule) {                           \
        const ib_i##bits size = x & IB_GREATEST_KEY(bits), is_nan = -(size > (ib_i##bits)rule.infinity);     \
        const ib_i##bits key = x ^ (x >> (bits - 1) & (ib_i##bits)rule.fold) ^ (ib_i##bits)rule.flip;        \
        return key ^ ((key ^ IB_GREATEST_KEY(bits)) & is_nan);                                               \
    }                                                                                                        \
    IB_INLINE ib_i##bits ib_number_of_key_i##bits(ib_i##bits key, ib_key_rule rule) {                        \
        const ib_i##bits x = key ^ (ib_i##bits)rule.flip;                                                    \
        return x ^ (x >> (bits - 1) & (ib_i##bits)rule.fold);                                                \
    }                                                                                                        \
    IB_INLINE ib_i##bits ib_pixel_of_key_i##bits(ib_i##bits key, ib_key_rule rule) {                         \
        const ib_i##bits x = ib_number_of_key_i##bits(key, rule), is_last = -(key == IB_GREATEST_KEY(bits)); \
        return x ^ ((x ^ (ib_i##bits)rule.greatest) & is_last);                                              \
    }
IB_DEFINE_PIXEL_KEYS(8)
IB_DEFINE_PIXEL_KEYS(16)
IB_DEFINE_PIXEL_KEYS(32)
IB_DEFINE_PIXEL_KEYS(64)
#undef IB_DEFINE_PIXEL_KEYS

#endif
