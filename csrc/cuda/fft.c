/* Batched transforms by cuFFT. Plans are cached without their work areas, which come from the pool for
 * the length of one call. */
#include "core/map.h"
#include "cuda/gpu.h"

#define CUFFT(gpu, err, function, ...) check(gpu, ib_cufft.function(__VA_ARGS__), #function, err)

static ib_status check(const ib_gpu *gpu, cufftResult result, const char *function, ib_error *err) {
    if (result == CUFFT_SUCCESS) return IB_OK;
    if (result == CUFFT_ALLOC_FAILED)
        return ib_fail(err, IB_EMEMORY, "%s: out of memory in %s", gpu->device.name, function);
    return ib_fail(err, IB_EDEVICE, "%s: %s failed with cuFFT error %u", gpu->device.name, function, result);
}

static void keep_plans(ib_gpu *gpu, int count) {
    /* Queued transforms may still read a plan's tables. */
    if (gpu->fft_plan_count > count) ib_driver.cuStreamSynchronize(gpu->stream);
    while (gpu->fft_plan_count > count) ib_cufft.cufftDestroy(gpu->fft_plans[--gpu->fft_plan_count].handle);
}

static ib_status make_plan(ib_gpu *gpu, ib_fft_plan *plan, ib_error *err) {
    IB_TRY(CUFFT(gpu, err, cufftCreate, &plan->handle));
    ib_status status = CUFFT(gpu, err, cufftSetAutoAllocation, plan->handle, 0);
    /* With no embedding, cuFFT takes the batch to be dense and ignores the strides and distances. */
    if (status == IB_OK)
        status = CUFFT(gpu, err, cufftMakePlanMany64, plan->handle, plan->key.rank, plan->key.lengths, NULL,
                       1, 0, NULL, 1, 0, plan->key.type, plan->key.batch, &plan->work_bytes);
    if (status == IB_OK) status = CUFFT(gpu, err, cufftSetStream, plan->handle, gpu->stream);
    if (status != IB_OK) ib_cufft.cufftDestroy(plan->handle);
    return status;
}

/* Completes a plan whose key is set, from the cache if it can. */
static ib_status find_plan(ib_gpu *gpu, ib_fft_plan *plan, ib_error *err) {
    int k = 0;
    while (k < gpu->fft_plan_count && memcmp(&gpu->fft_plans[k].key, &plan->key, sizeof plan->key) != 0) k++;
    if (k < gpu->fft_plan_count) {
        *plan = gpu->fft_plans[k];
    } else {
        keep_plans(gpu, IB_MAX_FFT_PLANS - 1);
        ib_status status = make_plan(gpu, plan, err);
        if (status == IB_EMEMORY) {
            keep_plans(gpu, 0);
            ib_gpu_trim(gpu);
            status = make_plan(gpu, plan, err);
        }
        IB_TRY(status);
        k = gpu->fft_plan_count++;
    }
    memmove(gpu->fft_plans + 1, gpu->fft_plans, (size_t)k * sizeof *plan);
    gpu->fft_plans[0] = *plan;
    return IB_OK;
}

static ib_status execute(const ib_gpu *gpu, const ib_fft_plan *plan, void *in, void *out, bool inverse,
                         ib_error *err) {
    const int direction = inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    switch (plan->key.type) {
    case CUFFT_C2C: return CUFFT(gpu, err, cufftExecC2C, plan->handle, in, out, direction);
    case CUFFT_Z2Z: return CUFFT(gpu, err, cufftExecZ2Z, plan->handle, in, out, direction);
    case CUFFT_R2C: return CUFFT(gpu, err, cufftExecR2C, plan->handle, in, out);
    case CUFFT_D2Z: return CUFFT(gpu, err, cufftExecD2Z, plan->handle, in, out);
    case CUFFT_C2R: return CUFFT(gpu, err, cufftExecC2R, plan->handle, in, out);
    default: return CUFFT(gpu, err, cufftExecZ2D, plan->handle, in, out);
    }
}

static ib_status plan_and_execute(ib_gpu *gpu, ib_fft_plan *plan, void *in, void *out, bool inverse,
                                  ib_error *err) {
    IB_TRY(find_plan(gpu, plan, err));
    CUdeviceptr work = 0;
    ib_status status = IB_OK;
    if (plan->work_bytes > 0) {
        IB_TRY(ib_gpu_allocate(gpu, &work, plan->work_bytes, err));
        status = CUFFT(gpu, err, cufftSetWorkArea, plan->handle, (void *)(uintptr_t)work);
    }
    if (status == IB_OK) status = execute(gpu, plan, in, out, inverse, err);
    ib_gpu_free(gpu, work);
    return status;
}

static ib_status transform(const ib_array *output, const ib_array *input, int rank, bool inverse,
                           ib_error *err) {
    const bool from_real = ib_kind_of(input->type) == IB_KIND_FLOAT,
               to_real = ib_kind_of(output->type) == IB_KIND_FLOAT;
    const ib_array *full = to_real ? output : input;
    ib_fft_plan plan = {.key = {.rank = rank, .batch = 1}};
    for (int a = 0; a < full->ndim - rank; a++) plan.key.batch *= full->shape[a];
    for (int k = 0; k < rank; k++) plan.key.lengths[k] = full->shape[full->ndim - rank + k];
    if (ib_dtypes[input->type].part == IB_f32)
        plan.key.type = from_real ? CUFFT_R2C : to_real ? CUFFT_C2R : CUFFT_C2C;
    else
        plan.key.type = from_real ? CUFFT_D2Z : to_real ? CUFFT_Z2D : CUFFT_Z2Z;

    ib_gpu *gpu = ib_gpu_of(input->device);
    IB_TRY(ib_gpu_enter(gpu, err));
    pthread_mutex_lock(&gpu->fft_lock); /* a plan holds one work area, so it serves one thread at a time */
    const ib_status status = plan_and_execute(gpu, &plan, input->data, output->data, inverse, err);
    pthread_mutex_unlock(&gpu->fft_lock);
    return ib_gpu_leave(status);
}

static ib_status transform_safely(const ib_array *output, const ib_array *input, int rank, bool inverse,
                                  ib_error *err) {
    /* Even real data must be aligned as complex. */
    const uintptr_t alignment = 2 * (uintptr_t)ib_size_of(ib_dtypes[input->type].part);
    if (ib_array_is_dense(input) && (uintptr_t)input->data % alignment == 0)
        return transform(output, input, rank, inverse, err);
    ib_array copy;
    IB_TRY(ib_array_copy(&copy, input, err));
    const ib_status status = transform(output, &copy, rank, inverse, err);
    ib_array_release(&copy);
    return status;
}

ib_status ib_cuda_fft(ib_array *result, const ib_array *input, int rank, bool inverse, int64_t real_length,
                      ib_error *err) {
    const int last = input->ndim - 1;
    int64_t shape[IB_MAX_AXES];
    memcpy(shape, input->shape, sizeof shape);
    ib_dtype type = ib_promote(input->type, IB_c64);
    if (real_length > 0) {
        shape[last] = real_length;
        type = ib_dtypes[type].part;
    } else if (type != input->type) {
        shape[last] = shape[last] / 2 + 1;
    }
    IB_TRY(ib_array_create(result, input->device, type, input->ndim, shape, NULL, err));
    const ib_status status =
        ib_array_size(result) ? transform_safely(result, input, rank, inverse, err) : IB_OK;
    if (status != IB_OK) ib_array_release(result);
    return status;
}
