/* What the host and the two sorting kernels agree on. */
#ifndef IB_CUDA_KERNELS_SORT_H
#define IB_CUDA_KERNELS_SORT_H

#include "cuda/kernels/launch.h"
#include "math/order/sorting_jobs.h"

#define IB_SORT_BLOCK_BITS 8
#define IB_DIGIT_BITS IB_SORT_BLOCK_BITS
#define IB_DIGITS (1 << IB_DIGIT_BITS)
#define IB_SORT_KEYS_A_THREAD 8
#define IB_SORT_CHUNK (IB_SORT_KEYS_A_THREAD << IB_SORT_BLOCK_BITS)
#define IB_SORT_FEW_CHUNKS 64 /* up to here, one block scans all of a line's counts */

/* One pass of a stable radix sort of each of several dense lines. */
typedef struct {
    int32_t step, shift;
    int64_t length, chunks; /* of each line */
    const void *keys;
    void *sorted_keys;
    const int64_t *order;  /* where each key began; NULL on the first pass */
    int64_t *sorted_order; /* may be NULL */
    int64_t *counts;       /* [line][digit][chunks + 1] */
    const void *pivots;    /* as in an ib_sort_job */
    ib_key_rule rule;
} ib_sort_pass;

/* A block sorts IB_SORT_CHUNK places: whole lines, each padded to 2^length_bits. */
typedef struct {
    ib_sort_job job;
    int32_t length_bits;
} ib_short_sort;

#endif
