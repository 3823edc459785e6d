/* One GPU, and what the files of this back end share. All work goes to one stream, in order. */
#ifndef IB_CUDA_RUNTIME_GPU_H
#define IB_CUDA_RUNTIME_GPU_H

#include <pthread.h>
#include <stdatomic.h>

#include "cuda/cuda.h"
#include "cuda/runtime/libraries.h"

#define IB_RING_SLOTS 3
#define IB_KERNEL_BUCKETS 1024
#define IB_BLOCK_BUCKETS 4096
#define IB_MAX_FFT_PLANS 16
#define IB_FAULT_WORD_BYTES 512 /* the least that an allocation takes */

#define IB_FORK_HINT "use multiprocessing's 'spawn' start method, or device='cpu'"

typedef struct {
    void *memory; /* IB_STAGE_BYTES, pinned */
    CUevent done; /* with the last copy from or to it */
} ib_ring_slot;

typedef struct {
    struct {
        long long lengths[3], batch;
        int rank;
        cufftType type;
    } key;
    cufftHandle handle;
    size_t work_bytes;
} ib_fft_plan;

typedef struct {
    ib_device device;
    int architecture, multiprocessors;
    size_t total_bytes;
    atomic_size_t used_bytes; /* by arrays */
    CUcontext context;
    CUstream stream;
    CUmemoryPool pool;  /* NULL if the driver gives none: see free_lists.h */
    atomic_uint broken; /* the error that ruined the context, or 0 */

    _Atomic CUdeviceptr spare_fault_word; /* it holds 0; or there is none, and this is 0 */

    pthread_mutex_t block_lock;
    struct ib_block *free_blocks[IB_BLOCK_BUCKETS],
        *taken_blocks[IB_BLOCK_BUCKETS]; /* by size, and by address */
    atomic_size_t free_block_bytes;

    pthread_mutex_t deferred_lock; /* a failed allocation takes it */
    struct ib_deferred *oldest_deferred, *newest_deferred;
    atomic_size_t deferred_count, deferred_bytes;

    pthread_mutex_t ring_lock;
    ib_ring_slot ring[IB_RING_SLOTS];
    unsigned ring_turn;

    pthread_mutex_t kernel_lock;
    struct ib_kernel *kernels[IB_KERNEL_BUCKETS];

    pthread_mutex_t fft_lock;                /* a failed allocation takes it, so never allocate under it */
    ib_fft_plan fft_plans[IB_MAX_FFT_PLANS]; /* the most recently used first */
    int fft_plan_count;

    pthread_mutex_t cublas_lock;
    cublasHandle_t cublas; /* NULL until its first use */

    pthread_mutex_t cusolver_lock;
    cusolverDnHandle_t cusolver; /* NULL until its first use */
} ib_gpu;

static inline ib_gpu *ib_gpu_of(ib_device *device) { return (ib_gpu *)device; }

/* Makes the context current. Every function below needs that, unless it takes an ib_device. */
ib_status ib_gpu_enter(ib_gpu *gpu, ib_error *err);
/* Whether this process can never enter it again. Needs no context. */
bool ib_gpu_is_lost(const ib_gpu *gpu);
/* Undoes a successful ib_gpu_enter, and passes `status` on. */
ib_status ib_gpu_leave(ib_status status);

/* Calls the driver and turns its result into a status. `gpu` may be NULL. A launch or a module takes device
 * memory too, from outside the pool, so any call that lacks it is made again after a trim. The arguments
 * must therefore have no side effects. */
#define IB_CUDA(gpu, err, function, ...)                                                                     \
    __extension__({                                                                                          \
        CUresult ib_result = ib_driver.function(__VA_ARGS__);                                                \
        if (ib_result == CUDA_ERROR_OUT_OF_MEMORY && ib_gpu_make_room(gpu))                                  \
            ib_result = ib_driver.function(__VA_ARGS__);                                                     \
        ib_gpu_check(gpu, ib_result, #function, err);                                                        \
    })
ib_status ib_gpu_check(ib_gpu *gpu, CUresult result, const char *function, ib_error *err);

/* Calls cuFFT and turns its result into a status. */
#define IB_CUFFT(gpu, err, function, ...) ib_cufft_check(gpu, ib_cufft.function(__VA_ARGS__), #function, err)
ib_status ib_cufft_check(ib_gpu *gpu, cufftResult result, const char *function, ib_error *err);

/* Waits for the stream. */
ib_status ib_gpu_wait(ib_gpu *gpu, ib_error *err);

/* Leaves the GPU without a pool if the driver has none that works. */
void ib_gpu_try_pool(ib_gpu *gpu, int ordinal);
ib_status ib_gpu_allocate(ib_gpu *gpu, CUdeviceptr *memory, size_t bytes, ib_error *err);
/* Takes effect after the work queued so far. Does nothing for 0. */
void ib_gpu_free(ib_gpu *gpu, CUdeviceptr memory);
/* Waits for the stream, and hands the cached FFT plans and all unused memory back to the driver. */
ib_status ib_gpu_trim(ib_gpu *gpu, ib_error *err);
/* Trims a GPU that is open, and returns whether it did. */
bool ib_gpu_make_room(ib_gpu *gpu);
/* Fails with the sizes, for want of the memory that `what` names. */
ib_status ib_gpu_lacks_memory(ib_gpu *gpu, const char *what, ib_error *err);

/* The back end's entry points. */
ib_status ib_cuda_allocate(ib_device *device, void **memory, size_t bytes, ib_error *err);
void ib_cuda_release(ib_device *device, void *memory, size_t bytes);
void ib_cuda_release_exported(ib_device *device, void *memory, size_t bytes);
ib_status ib_cuda_measure_memory(ib_device *device, ib_memory_info *info, ib_error *err);
ib_status ib_cuda_free_cached(ib_device *device, ib_error *err);
ib_status ib_cuda_wait_for_all(ib_device *device, ib_error *err);
ib_status ib_cuda_upload(ib_device *device, void *to, size_t bytes, ib_stage_fn *fill, void *context,
                         ib_error *err);
ib_status ib_cuda_download(ib_device *device, void *to, const void *from, size_t bytes, ib_host_copy_fn *copy,
                           ib_error *err);
ib_status ib_cuda_run(ib_device *device, const ib_plan *plan, unsigned *faults, ib_error *err);

#endif
