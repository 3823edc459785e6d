/* Products of float64 matrices by cuBLAS. Each GPU has one handle, which lives as long as the process. */
#include "cuda/runtime/gpu.h"

#define IB_CUBLAS(gpu, err, function, ...) check(gpu, ib_cublas.function(__VA_ARGS__), #function, err)

static ib_status check(ib_gpu *gpu, cublasStatus_t result, const char *function, ib_error *err) {
    if (result == CUBLAS_STATUS_SUCCESS) return IB_OK;
    IB_TRY(ib_gpu_wait(gpu, err)); /* cuBLAS reports a ruined context as an error of its own */
    if (result == CUBLAS_STATUS_ALLOC_FAILED) return ib_gpu_lacks_memory(gpu, "cuBLAS's workspace", err);
    return ib_fail(err, IB_EDEVICE, "%s: %s failed with cuBLAS error %u: see cublasStatus_t in cublas_api.h",
                   gpu->device.name, function, result);
}

/* Pedantic math is IEEE 754 arithmetic in the operands' own precision, on which the error bounds rest. */
static ib_status make_handle(ib_gpu *gpu, ib_error *err) {
    cublasHandle_t handle;
    IB_TRY(IB_CUBLAS(gpu, err, cublasCreate_v2, &handle));
    ib_status status = IB_CUBLAS(gpu, err, cublasSetStream_v2, handle, gpu->stream);
    if (status == IB_OK) status = IB_CUBLAS(gpu, err, cublasSetMathMode, handle, CUBLAS_PEDANTIC_MATH);
    if (status == IB_OK)
        status = IB_CUBLAS(gpu, err, cublasSetAtomicsMode, handle, CUBLAS_ATOMICS_NOT_ALLOWED);
    if (status == IB_OK)
        gpu->cublas = handle;
    else
        ib_cublas.cublasDestroy_v2(handle);
    return status;
}

/* cuBLAS reads by columns, and so sees each matrix transposed: it is asked for b a^T. */
static ib_status multiply(ib_gpu *gpu, const ib_array *out, const ib_array *a, const ib_array *b,
                          ib_error *err) {
    if (!gpu->cublas) IB_TRY(make_handle(gpu, err));
    const int m = (int)a->shape[1], n = (int)b->shape[1], k = (int)a->shape[2];
    const double one = 1, zero = 0;
    return IB_CUBLAS(gpu, err, cublasDgemmStridedBatched, gpu->cublas, CUBLAS_OP_T, CUBLAS_OP_N, n, m, k,
                     &one, (const double *)b->data, k, (long long)n * k, (const double *)a->data, k,
                     (long long)m * k, &zero, (double *)out->data, n, (long long)m * n, (int)a->shape[0]);
}

ib_status ib_cuda_gemm(const ib_array *out, const ib_array *a, const ib_array *b, ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(out->device);
    IB_TRY(ib_gpu_enter(gpu, err));
    ib_libraries_enter();
    pthread_mutex_lock(&gpu->cublas_lock);
    ib_status status = multiply(gpu, out, a, b, err);
    /* cuBLAS allocates outside the pool, and reports a lack of memory under several names. */
    if (status != IB_OK && ib_gpu_make_room(gpu)) status = multiply(gpu, out, a, b, err);
    pthread_mutex_unlock(&gpu->cublas_lock);
    ib_libraries_leave();
    return ib_gpu_leave(status);
}
