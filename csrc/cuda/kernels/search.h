/* What the host and the search and histogram kernels agree on. */
#ifndef IB_CUDA_KERNELS_SEARCH_H
#define IB_CUDA_KERNELS_SEARCH_H

#include "cuda/kernels/launch.h"
#include "math/order/sorting_jobs.h"

#define IB_SEARCH_BLOCK_BITS 8
#define IB_SEARCH_PACK 4 /* elements that a thread looks up together */

#define IB_SHARED_BINS 4096 /* plain counts of up to this many bins gather in shared memory */

/* search.cu takes the ib_search_job as it is. */
typedef struct {
    ib_histogram_job job;
    int32_t finishes;     /* this launch joins and rounds what the one before has added */
    int32_t copies;       /* of the table, over which blocks spread their atomics */
    int32_t checks_edges; /* to see whether bins can be computed */
    int64_t *tables;
} ib_histogram_args;

#endif
