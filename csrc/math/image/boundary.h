/* What lies beyond the ends of a line: the modes of scipy.ndimage. */
#ifndef IB_MATH_IMAGE_BOUNDARY_H
#define IB_MATH_IMAGE_BOUNDARY_H

#include "math/types.h"

typedef enum {
    IB_BOUNDARY_CONSTANT, /* k k k | a b c d | k k k */
    IB_BOUNDARY_NEAREST,  /* a a a | a b c d | d d d */
    IB_BOUNDARY_REFLECT,  /* c b a | a b c d | d c b */
    IB_BOUNDARY_MIRROR,   /* d c b | a b c d | c b a */
    IB_BOUNDARY_WRAP,     /* b c d | a b c d | a b c */
} ib_boundary;

/* The index that stands for `index`, however far outside a line of `length` > 0 it is. -1 is the constant. */
IB_INLINE int64_t ib_index_within(int64_t index, int64_t length, ib_boundary boundary) {
    if ((uint64_t)index < (uint64_t)length) return index;
    if (boundary == IB_BOUNDARY_CONSTANT) return -1;
    if (boundary == IB_BOUNDARY_NEAREST || length == 1) return index < 0 ? 0 : length - 1;
    const int64_t period =
        boundary == IB_BOUNDARY_WRAP ? length : 2 * length - 2 * (boundary == IB_BOUNDARY_MIRROR);
    int64_t place = index < period ? index : index - period; /* near an edge, that spares a division */
    if (place < -period || place >= period) place %= period;
    if (place < 0) place += period;
    return place < length ? place : period - place - (boundary == IB_BOUNDARY_REFLECT);
}

#endif
