/* Transfers go through a small ring of pinned buffers: the CPU works on one while another is on the bus. */
#include "cuda/runtime/gpu.h"

/* The next slot. The stream may still be copying from it. */
static ib_status take_slot(ib_gpu *gpu, ib_ring_slot **taken, ib_error *err) {
    ib_ring_slot *slot = *taken = &gpu->ring[gpu->ring_turn];
    gpu->ring_turn = (gpu->ring_turn + 1) % IB_RING_SLOTS;
    if (!slot->memory) IB_TRY(IB_CUDA(gpu, err, cuMemHostAlloc, &slot->memory, IB_STAGE_BYTES, 0));
    if (!slot->done) IB_TRY(IB_CUDA(gpu, err, cuEventCreate, &slot->done, CU_EVENT_DISABLE_TIMING));
    return IB_OK;
}

/* Marks the copy just queued. If that fails, only waiting can keep the slot from being reused too soon. */
static ib_status mark_slot(ib_gpu *gpu, const ib_ring_slot *slot, ib_error *err) {
    const ib_status status = IB_CUDA(gpu, err, cuEventRecord, slot->done, gpu->stream);
    if (status != IB_OK) ib_driver.cuStreamSynchronize(gpu->stream);
    return status;
}

static ib_status upload(ib_gpu *gpu, CUdeviceptr to, size_t bytes, ib_stage_fn *fill, void *context,
                        ib_error *err) {
    ib_ring_slot *slot;
    IB_TRY(take_slot(gpu, &slot, err));
    IB_TRY(IB_CUDA(gpu, err, cuEventSynchronize, slot->done));
    IB_TRY(fill(context, slot->memory, err));
    IB_TRY(IB_CUDA(gpu, err, cuMemcpyHtoDAsync_v2, to, slot->memory, bytes, gpu->stream));
    return mark_slot(gpu, slot, err);
}

static size_t chunk_bytes(size_t total, size_t offset) {
    return total - offset < IB_STAGE_BYTES ? total - offset : IB_STAGE_BYTES;
}

static ib_status download(ib_gpu *gpu, char *to, CUdeviceptr from, size_t bytes, ib_host_copy_fn *copy,
                          ib_error *err) {
    ib_ring_slot *in_flight[IB_RING_SLOTS] = {0};
    size_t asked = 0;
    for (size_t done = 0; done < bytes; done += IB_STAGE_BYTES) {
        for (; asked < bytes && asked < done + IB_RING_SLOTS * IB_STAGE_BYTES; asked += IB_STAGE_BYTES) {
            ib_ring_slot **slot = &in_flight[asked / IB_STAGE_BYTES % IB_RING_SLOTS];
            IB_TRY(take_slot(gpu, slot, err));
            IB_TRY(IB_CUDA(gpu, err, cuMemcpyDtoHAsync_v2, (*slot)->memory, from + asked,
                           chunk_bytes(bytes, asked), gpu->stream));
            IB_TRY(mark_slot(gpu, *slot, err));
        }
        const ib_ring_slot *oldest = in_flight[done / IB_STAGE_BYTES % IB_RING_SLOTS];
        IB_TRY(IB_CUDA(gpu, err, cuEventSynchronize, oldest->done));
        IB_TRY(copy(to + done, oldest->memory, chunk_bytes(bytes, done), err));
    }
    return IB_OK;
}

ib_status ib_cuda_upload(ib_device *device, void *to, size_t bytes, ib_stage_fn *fill, void *context,
                         ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    pthread_mutex_lock(&gpu->ring_lock);
    const ib_status status = upload(gpu, (CUdeviceptr)(uintptr_t)to, bytes, fill, context, err);
    pthread_mutex_unlock(&gpu->ring_lock);
    return ib_gpu_leave(status);
}

ib_status ib_cuda_download(ib_device *device, void *to, const void *from, size_t bytes, ib_host_copy_fn *copy,
                           ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    pthread_mutex_lock(&gpu->ring_lock);
    const ib_status status = download(gpu, to, (CUdeviceptr)(uintptr_t)from, bytes, copy, err);
    pthread_mutex_unlock(&gpu->ring_lock);
    return ib_gpu_leave(status);
}
