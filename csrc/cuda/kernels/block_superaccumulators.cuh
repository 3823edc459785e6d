/* The few superaccumulators that the threads of a block take turns with. A superaccumulator on each thread's
 * stack would make the driver reserve over a gigabyte for as long as the process lives. So work is first
 * tried with none, and what cannot be proved right that way is done again, in turns. Shared memory serves
 * with no allocation, no launch and no wait. */
#include "math/exact/accumulator.h"

#define IB_BLOCK_SUPERACCUMULATORS 8

/* Numbers the threads that ask, from 0 and in any order. The whole block calls it, after a barrier. */
IB_INLINE int ib_take_number(bool asks) {
    __shared__ int taken;
    if (threadIdx.x == 0) taken = 0;
    __syncthreads();
    return asks ? atomicAdd(&taken, 1) : IB_BLOCK;
}

/* `count` superaccumulators, which hold junk, or NULL if this number must wait for another turn. */
IB_INLINE ib_superaccumulator *ib_block_superaccumulators(int number, int count) {
    __shared__ ib_superaccumulator superaccumulators[IB_BLOCK_SUPERACCUMULATORS];
    return number < IB_BLOCK_SUPERACCUMULATORS / count ? superaccumulators + number * count : nullptr;
}
