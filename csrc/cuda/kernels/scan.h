/* What the host and scan.cu agree on. */
#ifndef IB_CUDA_KERNELS_SCAN_H
#define IB_CUDA_KERNELS_SCAN_H

#include "cuda/kernels/launch.h"

#define IB_SCAN_BLOCK_BITS 8

typedef struct {
    int64_t piece; /* of each line, which this launch takes */
    void *states;  /* where each line's running values wait for the next piece */
} ib_scan_args;

#endif
