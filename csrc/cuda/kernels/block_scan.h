/* What the host and block_scan.cu agree on. */
#ifndef IB_CUDA_KERNELS_BLOCK_SCAN_H
#define IB_CUDA_KERNELS_BLOCK_SCAN_H

#include "cuda/kernels/launch.h"
#include "math/scan_order.h"

#define IB_BLOCK_SCAN_BLOCK_BITS 7

typedef struct {
    int32_t step;           /* IB_STEP_COUNT finds the ends, IB_STEP_SCAN scans a level */
    int32_t level;          /* to scan */
    int32_t are_neighbours; /* the lines, so that neighbouring threads should take one block of each */
    int64_t blocks;         /* of a line */
    int64_t chunks;         /* in this launch */
    ib_divider faster;      /* the extent of whichever of line and block counts faster in a chunk's number */
    void *entries;          /* each line's levels, one after another */
    int64_t line_entries;
} ib_block_scan_args;

#endif
