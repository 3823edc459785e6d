/* Batcher's merge exchange, the iterative form of his odd-even merge sort: a sorting network for any length
 * (Knuth, TAOCP 5.2.2, algorithm M). It is a series of stages, and the exchanges of one stage touch different
 * rows. */
#ifndef IB_MATH_ORDER_SORTING_NETWORK_H
#define IB_MATH_ORDER_SORTING_NETWORK_H

#include "math/types.h"

typedef struct {
    int run, offset; /* from row `offset` on, every other run of this many rows takes part */
    int reach;       /* each of them with the row that is this much further on */
} ib_stage;

/* For up to 2^bits rows, `major` falls from bits - 1 to 0, and within that `minor` from bits to major + 1. */
IB_INLINE ib_stage ib_network_stage(int bits, int major, int minor) {
    const int run = 1 << major;
    const ib_stage stage = {run, minor == bits ? 0 : run, minor == bits ? run : (1 << minor) - run};
    return stage;
}

/* The first row of the j-th exchange, which rises with j. The stage ends where the second is out of range. */
IB_INLINE int ib_stage_row(ib_stage stage, int j) { return j + (j & -stage.run) + stage.offset; }

#endif
