/* Device memory, from the driver's stream-ordered pool or else from our own blocks. */
#include <stdio.h>

#include "cuda/runtime/free_lists.h"
#include "cuda/runtime/deferred_frees.h"
#include "cuda/fft/plans.h"

static ib_status trim_pool(ib_gpu *gpu, ib_error *err) {
    IB_TRY(ib_gpu_wait(gpu, err));
    return ib_gpu_check(gpu, ib_driver.cuMemPoolTrimTo(gpu->pool, 0), "cuMemPoolTrimTo", err);
}

/* A pool reserves more addresses than the card has memory, perhaps only for its first block. A limit on the
 * process's address space refuses that. */
static bool pool_works(ib_gpu *gpu) {
    uint64_t keep = UINT64_MAX; /* by default every wait would hand the pool's memory back to the system */
    CUdeviceptr first;
    if (ib_driver.cuMemPoolSetAttribute(gpu->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep) !=
            CUDA_SUCCESS ||
        ib_driver.cuMemAllocFromPoolAsync(&first, 1, gpu->pool, gpu->stream) != CUDA_SUCCESS)
        return false;
    ib_gpu_free(gpu, first);
    ib_error ignored; /* a lasting error shows at the next call */
    trim_pool(gpu, &ignored);
    return true;
}

void ib_gpu_try_pool(ib_gpu *gpu, int ordinal) {
    const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, ordinal}};
    if (ib_driver.cuMemPoolCreate(&gpu->pool, &properties) == CUDA_SUCCESS) {
        if (pool_works(gpu)) return;
        ib_driver.cuMemPoolDestroy(gpu->pool);
    }
    gpu->pool = NULL;
}

ib_status ib_gpu_trim(ib_gpu *gpu, ib_error *err) {
    ib_fft_drop_plans(gpu);
    ib_gpu_free(gpu, atomic_exchange(&gpu->spare_fault_word, 0));
    ib_free_deferred(gpu, true);
    return gpu->pool ? trim_pool(gpu, err) : ib_blocks_trim(gpu, err);
}

bool ib_gpu_make_room(ib_gpu *gpu) {
    ib_error ignored; /* the caller has an error of its own, and a lasting one shows at the next call */
    return gpu && gpu->stream && ib_gpu_trim(gpu, &ignored) == IB_OK;
}

ib_status ib_gpu_lacks_memory(ib_gpu *gpu, const char *what, ib_error *err) {
    IB_TRY(ib_gpu_trim(gpu, err)); /* the pool may have grown on its way to failing */
    size_t free_bytes, total_bytes;
    IB_TRY(IB_CUDA(gpu, err, cuMemGetInfo_v2, &free_bytes, &total_bytes));
    return ib_fail(err, IB_EMEMORY, "cannot allocate %s on %s: %zu of its %zu bytes are free", what,
                   gpu->device.name, free_bytes, total_bytes);
}

ib_status ib_gpu_allocate(ib_gpu *gpu, CUdeviceptr *memory, size_t bytes, ib_error *err) {
    ib_free_deferred(gpu, ib_too_much_is_deferred(gpu));
    const ib_status status =
        bytes > gpu->total_bytes ? IB_EMEMORY
        : gpu->pool ? IB_CUDA(gpu, err, cuMemAllocFromPoolAsync, memory, bytes, gpu->pool, gpu->stream)
                    : ib_blocks_take(gpu, memory, bytes, err);
    if (status != IB_OK) *memory = 0;
    if (status != IB_EMEMORY) return status;
    char what[32];
    snprintf(what, sizeof what, "%zu bytes", bytes);
    return ib_gpu_lacks_memory(gpu, what, err);
}

void ib_gpu_free(ib_gpu *gpu, CUdeviceptr memory) {
    if (!memory) return;
    ib_error ignored; /* a lasting error shows at the next call, and the rest come from exit */
    if (!gpu->pool)
        ib_blocks_put_back(gpu, memory);
    else if (IB_CUDA(gpu, &ignored, cuMemFreeAsync, memory, gpu->stream) != IB_OK &&
             ib_gpu_wait(gpu, &ignored) == IB_OK)
        ib_driver.cuMemFree_v2(memory);
}

static ib_status measure(ib_gpu *gpu, ib_memory_info *info, ib_error *err) {
    ib_free_deferred(gpu, false);
    uint64_t reserved = 0, taken = 0;
    if (gpu->pool) {
        IB_TRY(IB_CUDA(gpu, err, cuMemPoolGetAttribute, gpu->pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                       &reserved));
        IB_TRY(IB_CUDA(gpu, err, cuMemPoolGetAttribute, gpu->pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &taken));
    }
    info->used = gpu->used_bytes;
    info->cached = reserved > taken ? reserved - taken : 0; /* another thread may allocate between the two */
    info->cached +=
        gpu->free_block_bytes + gpu->deferred_bytes + (gpu->spare_fault_word ? IB_FAULT_WORD_BYTES : 0);
    return IB_CUDA(gpu, err, cuMemGetInfo_v2, &info->free, &info->total);
}

ib_status ib_cuda_measure_memory(ib_device *device, ib_memory_info *info, ib_error *err) {
    IB_TRY(ib_gpu_enter(ib_gpu_of(device), err));
    return ib_gpu_leave(measure(ib_gpu_of(device), info, err));
}

ib_status ib_cuda_free_cached(ib_device *device, ib_error *err) {
    IB_TRY(ib_gpu_enter(ib_gpu_of(device), err));
    return ib_gpu_leave(ib_gpu_trim(ib_gpu_of(device), err));
}

ib_status ib_cuda_allocate(ib_device *device, void **memory, size_t bytes, ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    CUdeviceptr address;
    const ib_status status = ib_gpu_allocate(gpu, &address, bytes, err);
    *memory = (void *)(uintptr_t)address;
    if (status == IB_OK) gpu->used_bytes += bytes;
    return ib_gpu_leave(status);
}

void ib_cuda_release(ib_device *device, void *memory, size_t bytes) {
    ib_gpu *gpu = ib_gpu_of(device);
    gpu->used_bytes -= bytes;
    ib_error ignored;
    if (ib_gpu_enter(gpu, &ignored) == IB_OK) {
        ib_gpu_free(gpu, (CUdeviceptr)(uintptr_t)memory);
        ib_gpu_leave(IB_OK);
    } else if (!ib_gpu_is_lost(gpu)) {
        ib_defer_free(gpu, (CUdeviceptr)(uintptr_t)memory, bytes, false);
    }
}

void ib_cuda_release_exported(ib_device *device, void *memory, size_t bytes) {
    ib_gpu *gpu = ib_gpu_of(device);
    ib_error ignored;
    if (!ib_gpu_is_lost(gpu) && !ib_defer_free(gpu, (CUdeviceptr)(uintptr_t)memory, bytes, true) &&
        ib_cuda_wait_for_all(device, &ignored) == IB_OK)
        ib_cuda_release(device, memory, bytes);
    else
        gpu->used_bytes -= bytes;
}
