/* What the host and compact.cu agree on. */
#ifndef IB_CUDA_KERNELS_COMPACT_H
#define IB_CUDA_KERNELS_COMPACT_H

#include "cuda/kernels/launch.h"

#define IB_COMPACT_BLOCK_BITS 8

typedef struct {
    int32_t step;
    int64_t room;    /* as in ib_compact_job */
    int64_t *counts; /* one for each block, and their total */
} ib_compact_args;

#endif
