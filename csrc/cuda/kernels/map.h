/* What the host and map.cu agree on. */
#ifndef IB_CUDA_KERNELS_MAP_H
#define IB_CUDA_KERNELS_MAP_H

#include "cuda/kernels/launch.h"

#define IB_MAP_BLOCK_BITS 8
#define IB_PATCH_ROWS 32
#define IB_PATCH_PACKS ((1 << IB_MAP_BLOCK_BITS) / IB_PATCH_ROWS)

/* All zeros, unless an input is transposed. A block is then a patch of the last two axes. */
typedef struct {
    uint32_t warp_row_bits; /* a warp takes 2^warp_row_bits rows */
    ib_divider patches_across, patches_down;
} ib_map_args;

#endif
