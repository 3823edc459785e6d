/* What the host agrees on with the kernels that sort short lines and that histogram. */
#ifndef IB_CUDA_KERNELS_SORTING_H
#define IB_CUDA_KERNELS_SORTING_H

#include "cuda/kernels/launch.h"
#include "math/order/sorting_jobs.h"

/* A block sorts IB_SORT_CHUNK places: whole lines, each padded to 2^length_bits. */
typedef struct {
    ib_sort_job job;
    int32_t length_bits;
} ib_short_sort;

/* The elements that a thread looks up together. */
#define IB_SEARCH_PACK 4

typedef struct {
    ib_histogram_job job;
    int32_t finishes; /* this launch joins and rounds what the one before has added */
    int32_t copies;   /* of the table, over which blocks spread their atomics */
    int64_t *tables;
} ib_histogram_launch;

#endif
