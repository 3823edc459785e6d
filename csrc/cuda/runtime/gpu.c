/* Starts the driver and opens devices. */
#include "cuda/runtime/gpu.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_GPUS 64

static ib_gpu *gpus[MAX_GPUS];
static bool forked; /* since the driver started */

static void note_fork(void) { forked = true; }

static ib_status refuse_fork(ib_error *err) {
    return ib_fail(err, IB_EDEVICE,
                   "CUDA cannot be used in a process forked after it was started: " IB_FORK_HINT);
}

ib_status ib_gpu_enter(ib_gpu *gpu, ib_error *err) {
    if (forked) return refuse_fork(err);
    IB_TRY(ib_gpu_check(gpu, gpu->broken, "earlier work", err));
    return ib_gpu_check(gpu, ib_driver.cuCtxPushCurrent_v2(gpu->context), "cuCtxPushCurrent", err);
}

bool ib_gpu_is_lost(const ib_gpu *gpu) { return forked || gpu->broken; }

ib_status ib_gpu_leave(ib_status status) {
    CUcontext ours;
    ib_driver.cuCtxPopCurrent_v2(&ours);
    return status;
}

ib_status ib_cuda_survey(int *count, int *driver_version, ib_error *err) {
    static bool started;
    *count = *driver_version = 0;
    if (forked) return refuse_fork(err);
    IB_TRY(ib_load_driver(err));
    if (!ib_driver.loaded) return IB_OK;
    const CUresult result = ib_driver.cuInit(0);
    if (result == CUDA_ERROR_STUB_LIBRARY) return IB_OK;
    if (result == CUDA_SUCCESS && !started) started = pthread_atfork(NULL, NULL, note_fork) == 0;
    IB_TRY(IB_CUDA(NULL, err, cuDriverGetVersion, driver_version));
    if (result == CUDA_ERROR_NO_DEVICE) return IB_OK;
    IB_TRY(ib_gpu_check(NULL, result, "cuInit", err));
    IB_TRY(IB_CUDA(NULL, err, cuDeviceGetCount, count));
    *count = (int)ib_min(*count, MAX_GPUS);
    return IB_OK;
}

static ib_status find_card(CUdevice *card, int *architecture, int ordinal, ib_error *err) {
    int count, version, major, minor;
    IB_TRY(ib_cuda_survey(&count, &version, err));
    if (ordinal < 0 || ordinal >= count)
        return ib_fail(err, IB_EDEVICE, "there is no device cuda:%d", ordinal);
    IB_TRY(IB_CUDA(NULL, err, cuDeviceGet, card, ordinal));
    IB_TRY(IB_CUDA(NULL, err, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                   *card));
    IB_TRY(IB_CUDA(NULL, err, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                   *card));
    *architecture = 10 * major + minor;
    return IB_OK;
}

ib_status ib_cuda_describe(ib_cuda_card *description, int ordinal, ib_error *err) {
    CUdevice card;
    IB_TRY(find_card(&card, &description->architecture, ordinal, err));
    IB_TRY(IB_CUDA(NULL, err, cuDeviceGetName, description->name, (int)sizeof description->name, card));
    return IB_CUDA(NULL, err, cuDeviceTotalMem_v2, &description->memory, card);
}

static ib_status wait_for_stream(ib_device *device, ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    return ib_gpu_leave(ib_gpu_wait(gpu, err));
}

static const ib_backend backend = {
    .allocate = ib_cuda_allocate,
    .release = ib_cuda_release,
    .release_exported = ib_cuda_release_exported,
    .measure_memory = ib_cuda_measure_memory,
    .free_cached = ib_cuda_free_cached,
    .run = ib_cuda_run,
    .wait = wait_for_stream,
    .wait_for_all = ib_cuda_wait_for_all,
    .upload = ib_cuda_upload,
    .download = ib_cuda_download,
};

static ib_gpu *new_gpu(int ordinal) {
    ib_gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) return NULL;
    gpu->device.backend = &backend;
    snprintf(gpu->device.name, sizeof gpu->device.name, "cuda:%d", ordinal);
    pthread_mutex_init(&gpu->block_lock, NULL);
    pthread_mutex_init(&gpu->deferred_lock, NULL);
    pthread_mutex_init(&gpu->ring_lock, NULL);
    pthread_mutex_init(&gpu->kernel_lock, NULL);
    pthread_mutex_init(&gpu->fft_lock, NULL);
    pthread_mutex_init(&gpu->cublas_lock, NULL);
    pthread_mutex_init(&gpu->cusolver_lock, NULL);
    return gpu;
}

/* Each step is skipped if an earlier attempt got past it. Nothing after the stream can fail, so it marks
 * success. */
static ib_status start(ib_gpu *gpu, CUdevice card, int ordinal, ib_error *err) {
    int has_pools;
    IB_TRY(IB_CUDA(gpu, err, cuDeviceGetAttribute, &gpu->multiprocessors,
                   CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, card));
    IB_TRY(IB_CUDA(gpu, err, cuDeviceGetAttribute, &has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
                   card));
    IB_TRY(IB_CUDA(gpu, err, cuDeviceTotalMem_v2, &gpu->total_bytes, card));
    if (!gpu->context) IB_TRY(IB_CUDA(gpu, err, cuDevicePrimaryCtxRetain, &gpu->context, card));
    IB_TRY(ib_gpu_enter(gpu, err));
    /* A blocking stream is ordered with the legacy one, where CuPy, PyTorch and Numba work by default. So
     * memory shared with them stays in order after the exchange, which is all that the protocols cover. */
    const ib_status status = IB_CUDA(gpu, err, cuStreamCreate, &gpu->stream, CU_STREAM_DEFAULT);
    if (status == IB_OK && has_pools) ib_gpu_try_pool(gpu, ordinal);
    return ib_gpu_leave(status);
}

ib_status ib_cuda_open(ib_device **device, int ordinal, ib_error *err) {
    CUdevice card;
    int architecture = 0;
    IB_TRY(find_card(&card, &architecture, ordinal, err));
    if (!gpus[ordinal]) gpus[ordinal] = new_gpu(ordinal);
    ib_gpu *gpu = gpus[ordinal];
    if (!gpu) return ib_fail(err, IB_EMEMORY, "out of host memory");
    if (!gpu->stream) {
        gpu->architecture = architecture;
        IB_TRY(start(gpu, card, ordinal, err));
    }
    *device = &gpu->device;
    return IB_OK;
}
