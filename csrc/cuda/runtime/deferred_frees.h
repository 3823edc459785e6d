/* Frees that must wait: of memory that was exported to another library, or that was released while the
 * GPU's context could not be made current.
 *
 * No exchange protocol says when a consumer's queued work ends, or on which stream, or that the stream still
 * exists. So exported memory is kept until all the work that the context held at its release is done. An
 * event marks that point, and later calls look at it without waiting. */
#ifndef IB_CUDA_RUNTIME_DEFERRED_FREES_H
#define IB_CUDA_RUNTIME_DEFERRED_FREES_H

#include "cuda/runtime/gpu.h"

/* Needs no context. Returns false for want of host memory. */
bool ib_defer_free(ib_gpu *gpu, CUdeviceptr memory, size_t bytes, bool exported);

/* Frees what no work can touch any more. If `urgent`, it frees the rest too, and our stream then waits for
 * the other libraries' work. A driver before CUDA 12.5 has no such event, so there the host waits. */
void ib_free_deferred(ib_gpu *gpu, bool urgent);

/* Whether so much is kept that a pool should not grow beside it. */
bool ib_too_much_is_deferred(const ib_gpu *gpu);

#endif
