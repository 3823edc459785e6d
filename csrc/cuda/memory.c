/* Device memory, from a stream-ordered pool where the device has one. */
#include "cuda/fft_plans.h"

ib_status ib_gpu_create_pool(ib_gpu *gpu, int ordinal, ib_error *err) {
    const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, ordinal}};
    if (!gpu->pool) IB_TRY(IB_CUDA(gpu, err, cuMemPoolCreate, &gpu->pool, &properties));
    /* By default every wait would hand the pool's memory back to the system. */
    uint64_t keep = UINT64_MAX;
    return IB_CUDA(gpu, err, cuMemPoolSetAttribute, gpu->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep);
}

void ib_gpu_trim(ib_gpu *gpu) {
    ib_fft_drop_plans(gpu);
    ib_driver.cuStreamSynchronize(gpu->stream);
    if (gpu->pool) ib_driver.cuMemPoolTrimTo(gpu->pool, 0);
}

static ib_status try_allocate(ib_gpu *gpu, CUdeviceptr *memory, size_t bytes, ib_error *err) {
    return gpu->pool ? IB_CUDA(gpu, err, cuMemAllocFromPoolAsync, memory, bytes, gpu->pool, gpu->stream)
                     : IB_CUDA(gpu, err, cuMemAlloc_v2, memory, bytes);
}

ib_status ib_gpu_allocate(ib_gpu *gpu, CUdeviceptr *memory, size_t bytes, ib_error *err) {
    ib_status status = try_allocate(gpu, memory, bytes, err);
    if (status == IB_EMEMORY) {
        ib_gpu_trim(gpu);
        status = try_allocate(gpu, memory, bytes, err);
    }
    if (status != IB_OK) *memory = 0;
    if (status != IB_EMEMORY) return status;
    size_t free_bytes, total_bytes;
    IB_TRY(IB_CUDA(gpu, err, cuMemGetInfo_v2, &free_bytes, &total_bytes));
    return ib_fail(err, IB_EMEMORY, "cannot allocate %zu bytes on %s: %zu of its %zu bytes are free", bytes,
                   gpu->device.name, free_bytes, total_bytes);
}

/* Errors have nobody to go to here. A lasting one shows at the next call; the rest come from exit. */
void ib_gpu_free(ib_gpu *gpu, CUdeviceptr memory) {
    if (!memory) return;
    if (gpu->pool) {
        ib_driver.cuMemFreeAsync(memory, gpu->stream);
    } else {
        ib_driver.cuStreamSynchronize(gpu->stream);
        ib_driver.cuMemFree_v2(memory);
    }
}

ib_status ib_cuda_free_bytes(ib_device *device, size_t *bytes, ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    ib_gpu_trim(gpu);
    size_t total_bytes;
    return ib_gpu_leave(IB_CUDA(gpu, err, cuMemGetInfo_v2, bytes, &total_bytes));
}

ib_status ib_cuda_allocate(ib_device *device, void **memory, size_t bytes, ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    CUdeviceptr address;
    const ib_status status = ib_gpu_allocate(gpu, &address, bytes, err);
    *memory = (void *)(uintptr_t)address;
    return ib_gpu_leave(status);
}

void ib_cuda_release(ib_device *device, void *memory, size_t bytes) {
    (void)bytes;
    ib_gpu *gpu = ib_gpu_of(device);
    ib_error ignored;
    if (ib_gpu_enter(gpu, &ignored) != IB_OK) return;
    ib_gpu_free(gpu, (CUdeviceptr)(uintptr_t)memory);
    ib_gpu_leave(IB_OK);
}
