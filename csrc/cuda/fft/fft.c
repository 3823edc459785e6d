/* Batched transforms by cuFFT. Plans are cached without their work areas, which come from the pool for
 * the length of one call. */
#include "core/primitives/map.h"
#include "cuda/fft/plans.h"

static ib_status execute(ib_gpu *gpu, const ib_fft_plan *plan, void *in, void *out, bool inverse,
                         ib_error *err) {
    const int direction = inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    switch (plan->key.type) {
    case CUFFT_C2C: return IB_CUFFT(gpu, err, cufftExecC2C, plan->handle, in, out, direction);
    case CUFFT_Z2Z: return IB_CUFFT(gpu, err, cufftExecZ2Z, plan->handle, in, out, direction);
    case CUFFT_R2C: return IB_CUFFT(gpu, err, cufftExecR2C, plan->handle, in, out);
    case CUFFT_D2Z: return IB_CUFFT(gpu, err, cufftExecD2Z, plan->handle, in, out);
    case CUFFT_C2R: return IB_CUFFT(gpu, err, cufftExecC2R, plan->handle, in, out);
    default: return IB_CUFFT(gpu, err, cufftExecZ2D, plan->handle, in, out);
    }
}

static ib_status plan_and_execute(ib_gpu *gpu, ib_fft_plan *plan, void *in, void *out, bool inverse,
                                  ib_error *err) {
    IB_TRY(ib_fft_take_plan(gpu, plan, err));
    CUdeviceptr work = 0;
    ib_status status = plan->work_bytes ? ib_gpu_allocate(gpu, &work, plan->work_bytes, err) : IB_OK;
    if (status == IB_OK) status = IB_CUFFT(gpu, err, cufftSetWorkArea, plan->handle, (void *)(uintptr_t)work);
    if (status == IB_OK) status = execute(gpu, plan, in, out, inverse, err);
    ib_gpu_free(gpu, work);
    ib_fft_return_plan(gpu, plan);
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
    ib_libraries_enter();
    const ib_status status = plan_and_execute(gpu, &plan, input->data, output->data, inverse, err);
    ib_libraries_leave();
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
