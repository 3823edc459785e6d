/* What the host and the two sorting kernels agree on. */
#ifndef IB_CUDA_KERNELS_SORT_H
#define IB_CUDA_KERNELS_SORT_H

#include "cuda/kernels/launch.h"
#include "math/order/sorting_jobs.h"

#define IB_SORT_BLOCK_BITS 8
#define IB_DIGIT_BITS IB_SORT_BLOCK_BITS
#define IB_DIGITS (1 << IB_DIGIT_BITS)

/* The keys that a block of the radix sort orders at once, and the shared memory that they need at least. */
#define IB_SORT_CHUNK(key_size) ((key_size) == 8 ? 2048 : 4096)
#define IB_SORT_BUFFER_BYTES 16384

/* Up to here, each block adds up its line's counts itself, which saves the launch that scans them. */
#define IB_SORT_FEW_BLOCKS 32

/* One pass of a stable radix sort of each of several dense lines. */
typedef struct {
    int32_t step, shift;
    int64_t length;         /* of each line */
    uint32_t blocks, share; /* that a line has, and the keys that each takes, which are whole chunks */
    const void *keys;
    void *sorted_keys;
    const int64_t *order;  /* where each key began; NULL on the first pass */
    int64_t *sorted_order; /* may be NULL */
    int64_t *counts;       /* [line][blocks + 1][digit]; NULL if a line is one chunk */
    const void *pivots;    /* as in an ib_sort_job */
    ib_key_rule rule;
} ib_sort_pass;

/* A block of the bitonic sort has this many places: whole lines, each padded to 2^length_bits. */
#define IB_SHORT_SORT_PLACES (8 << IB_SORT_BLOCK_BITS)

typedef struct {
    ib_sort_job job;
    int32_t length_bits;
} ib_short_sort;

#endif
