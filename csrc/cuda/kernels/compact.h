/* What the host and compact.cu agree on. */
#ifndef IB_CUDA_KERNELS_COMPACT_H
#define IB_CUDA_KERNELS_COMPACT_H

#include "cuda/kernels/launch.h"

#define IB_COMPACT_BLOCK_BITS 8

typedef struct {
    int32_t writes;
    int64_t stretch; /* the packs that each block takes */
    int64_t *kept;   /* by each block */
} ib_compact_args;

#endif
