/* Sort keys: unsigned integers as wide as the elements, whose order is the one wanted.
 * The two zeros share a key. So do all NaNs, and theirs is the largest in either direction. */
#ifndef IB_MATH_ORDER_SORT_KEY_H
#define IB_MATH_ORDER_SORT_KEY_H

#include "math/types.h"

/* How to read an element's bits. All zeros stands for unsigned integers, ascending. */
typedef struct {
    uint64_t infinity; /* its bits; 0 for integers */
    uint64_t flip;     /* XORed in last: an integer's sign bit, and every bit to descend */
} ib_key_rule;

#define IB_DEFINE_SORT_KEY(tag)                                                                              \
    IB_INLINE ib_##tag ib_sort_key_##tag(ib_##tag bits, ib_key_rule rule) {                                  \
        const ib_##tag last = (ib_##tag) ~0ull, sign = last - last / 2, size = bits & (last / 2);            \
        const ib_##tag ranked = bits & sign ? sign - size : sign + size, flip = (ib_##tag)rule.flip;         \
        return !rule.infinity ? bits ^ flip : size > (ib_##tag)rule.infinity ? last : ranked ^ flip;         \
    }
IB_DEFINE_SORT_KEY(u8)
IB_DEFINE_SORT_KEY(u16)
IB_DEFINE_SORT_KEY(u32)
IB_DEFINE_SORT_KEY(u64)
#undef IB_DEFINE_SORT_KEY

/* A search counts which of a few evenly spaced keys come before its own, and then bisects one gap. Every
 * device takes these same steps, so they agree even where the elements are not in order. */
#define IB_SEARCH_PIVOTS 16

IB_INLINE int64_t ib_search_gap(int64_t length) {
    int64_t gap = 1;
    while (length > gap * IB_SEARCH_PIVOTS) gap *= 2;
    return gap;
}

#endif
