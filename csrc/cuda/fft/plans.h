/* Each GPU's cache of cuFFT plans, bounded in number and in bytes. A plan holds one work area at a time, so
 * a thread takes it out of the cache while it uses it. All of these need the context to be current. */
#ifndef IB_CUDA_FFT_PLANS_H
#define IB_CUDA_FFT_PLANS_H

#include "cuda/runtime/gpu.h"

/* Completes a plan whose key is set, from the cache or anew. It has no work area. */
ib_status ib_fft_take_plan(ib_gpu *gpu, ib_fft_plan *plan, ib_error *err);

/* Hands a plan to the cache, which destroys the least recently used ones that no longer fit. */
void ib_fft_return_plan(ib_gpu *gpu, const ib_fft_plan *plan);

/* Destroys every plan that is not in use. */
void ib_fft_drop_plans(ib_gpu *gpu);

#endif
