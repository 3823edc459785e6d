/* A pool of our own, for a GPU whose driver gives none: free lists by size. All work goes to one stream, so
 * a block that is freed may be handed out again at once. */
#ifndef IB_CUDA_RUNTIME_FREE_LISTS_H
#define IB_CUDA_RUNTIME_FREE_LISTS_H

#include "cuda/runtime/gpu.h"

ib_status ib_blocks_take(ib_gpu *gpu, CUdeviceptr *memory, size_t bytes, ib_error *err);
void ib_blocks_put_back(ib_gpu *gpu, CUdeviceptr memory);
/* Waits for the stream, and hands the free blocks back to the driver. */
ib_status ib_blocks_trim(ib_gpu *gpu, ib_error *err);

#endif
