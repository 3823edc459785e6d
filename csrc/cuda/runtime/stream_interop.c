/* What sharing memory with other libraries takes: order between their streams and ours. */
#include "cuda/runtime/gpu.h"

uintptr_t ib_cuda_stream(ib_device *device) { return (uintptr_t)ib_gpu_of(device)->stream; }

ib_status ib_cuda_order(ib_device *device, uintptr_t first, uintptr_t second, ib_error *err) {
    if (first == second) return IB_OK;
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    CUevent event;
    ib_status status = IB_CUDA(gpu, err, cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    if (status != IB_OK) return ib_gpu_leave(status);
    status = IB_CUDA(gpu, err, cuEventRecord, event, (CUstream)first);
    if (status == IB_OK) status = IB_CUDA(gpu, err, cuStreamWaitEvent, (CUstream)second, event, 0);
    ib_driver.cuEventDestroy_v2(event); /* the driver keeps it for as long as the wait needs it */
    return ib_gpu_leave(status);
}

ib_status ib_cuda_wait_for_all(ib_device *device, ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    return ib_gpu_leave(ib_gpu_check(gpu, ib_driver.cuCtxSynchronize(), "cuCtxSynchronize", err));
}

ib_status ib_cuda_locate(int *ordinal, uintptr_t address, ib_error *err) {
    int count, version;
    IB_TRY(ib_cuda_survey(&count, &version, err));
    if (count == 0) return ib_fail(err, IB_EDEVICE, "the array is on a GPU, but no NVIDIA GPU was found");
    const CUresult result =
        ib_driver.cuPointerGetAttribute(ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
    if (result == CUDA_ERROR_INVALID_VALUE)
        return ib_fail(err, IB_EVALUE, "the array's address, %#llx, is not in any GPU's memory",
                       (CUdeviceptr)address);
    return ib_gpu_check(NULL, result, "cuPointerGetAttribute", err);
}
