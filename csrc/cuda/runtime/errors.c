/* Turns the driver's errors into ours, with a hint at the fix where there is one. */
#include "cuda/runtime/gpu.h"

/* Those after which, says cuda.h, the process must be relaunched. */
static bool ruins_context(CUresult result) {
    switch (result) {
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE: return true;
    default: return result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED;
    }
}

static const char *hint_for(CUresult result) {
    if (ruins_context(result)) return ". The GPU cannot be used again until the process restarts";
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY: return ". nvidia-smi shows which processes hold the GPU's memory";
    case CUDA_ERROR_NOT_INITIALIZED: /* another library may have started the driver in the parent */
        return ". If this process was forked from one that used CUDA, " IB_FORK_HINT;
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
        return ". Another process may have the GPU to itself: see the compute mode in nvidia-smi";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH: return ". After an update of the NVIDIA driver, reboot";
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return ". Take CUDA's compat folder off the library path, or update the NVIDIA driver";
    case CUDA_ERROR_SYSTEM_NOT_READY:
    case CUDA_ERROR_UNKNOWN: return ". Check nvidia-smi, and repair or update the NVIDIA driver";
    default: return "";
    }
}

ib_status ib_gpu_check(ib_gpu *gpu, CUresult result, const char *function, ib_error *err) {
    if (result == CUDA_SUCCESS) return IB_OK;
    const char *name = NULL, *meaning = NULL;
    ib_driver.cuGetErrorName(result, &name);
    ib_driver.cuGetErrorString(result, &meaning);
    if (gpu && ruins_context(result)) gpu->broken = result;
    return ib_fail(err, result == CUDA_ERROR_OUT_OF_MEMORY ? IB_EMEMORY : IB_EDEVICE,
                   "%s: %s failed with %s (%u): %s%s", gpu ? gpu->device.name : "CUDA", function,
                   name ? name : "an unknown error", result, meaning ? meaning : "no description",
                   hint_for(result));
}

ib_status ib_gpu_wait(ib_gpu *gpu, ib_error *err) {
    return ib_gpu_check(gpu, ib_driver.cuStreamSynchronize(gpu->stream), "cuStreamSynchronize", err);
}

static const char *cufft_meaning(cufftResult result) {
    switch (result) {
    case CUFFT_INTERNAL_ERROR: return "an internal error, which may be a lack of memory";
    case CUFFT_EXEC_FAILED: return "the transform could not run";
    case CUFFT_SETUP_FAILED: return "the library could not start";
    case CUFFT_INVALID_SIZE:
    case CUFFT_NOT_SUPPORTED: return "it has no transform of this size";
    default:
        return result > CUFFT_NOT_SUPPORTED
                   ? "a library that it loads is missing or has failed. " IB_WHEELS_HINT
                   : "see cufftResult in cufft.h";
    }
}

ib_status ib_cufft_check(ib_gpu *gpu, cufftResult result, const char *function, ib_error *err) {
    if (result == CUFFT_SUCCESS) return IB_OK;
    IB_TRY(ib_gpu_wait(gpu, err)); /* cuFFT reports a ruined context as an error of its own */
    if (result == CUFFT_ALLOC_FAILED) return ib_gpu_lacks_memory(gpu, "an FFT", err);
    return ib_fail(err, IB_EDEVICE, "%s: %s failed with cuFFT error %u: %s", gpu->device.name, function,
                   result, cufft_meaning(result));
}
