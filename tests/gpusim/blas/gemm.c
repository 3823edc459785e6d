/* The cuBLAS entry points. A product is summed in an awkward order, and as roughly as its math mode allows.
 */
#include "driver/driver.h"
#include "driver/memory.h"

#include <cuda_runtime_api.h> /* first, in case the next lies in another release of CUDA */

#include <cublas_v2.h>
#include <math.h>

enum { PARTIAL_SUMS = 3 };

struct cublasContext {
    bool live;
    int device;
    CUstream stream;
    cublasMath_t math;
};

/* A batch of matrices, stored by columns. Steps count elements. */
typedef struct {
    const char *name;
    uint64_t address;
    int64_t rows, columns, leading, stride;
} Matrices;

typedef struct {
    Work work;
    int device;
    bool transposes_a, transposes_b, is_pedantic;
    int64_t length, batch;
    double alpha, beta;
    Matrices a, b, c;
} Product;

static cublasStatus_t admit(const char *function) {
    current_call = function;
    const int injected = injected_error(function);
    if (injected) return injected;
    const CUresult status = check_needs(NEEDS_CONTEXT);
    return status == CUDA_SUCCESS   ? CUBLAS_STATUS_SUCCESS
           : status == sticky_error ? CUBLAS_STATUS_EXECUTION_FAILED
                                    : CUBLAS_STATUS_NOT_INITIALIZED;
}

static cublasStatus_t check_handle(const char *function, cublasHandle_t handle) {
    const cublasStatus_t status = admit(function);
    if (status) return status;
    REQUIRE(handle && handle->live, CUBLAS_STATUS_NOT_INITIALIZED, "the handle is not live");
    REQUIRE(handle->device == current_device(), CUBLAS_STATUS_NOT_INITIALIZED,
            "the handle belongs to another context");
    return CUBLAS_STATUS_SUCCESS;
}

/* Takes the lock, or returns the error. */
#define ENTER_HANDLE(handle)                                                                                 \
    LOCK();                                                                                                  \
    const cublasStatus_t admitted = check_handle(__func__, handle);                                          \
    if (admitted) return admitted

/* cuBLAS has the major version of the CUDA release that the driver simulates. */
cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value) {
    if (!value || type > PATCH_LEVEL) return CUBLAS_STATUS_INVALID_VALUE;
    int driver = CUDA_VERSION;
    cuDriverGetVersion(&driver);
    *value = type == MAJOR_VERSION ? driver / 1000 : 0;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    LOCK();
    const cublasStatus_t status = admit(__func__);
    if (status) return status;
    REQUIRE(handle, CUBLAS_STATUS_INVALID_VALUE, "the handle needs a pointer");
    *handle = zeroed(sizeof **handle);
    **handle = (struct cublasContext){.live = true, .device = current_device()};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    ENTER_HANDLE(handle);
    run_device(handle->device);
    finish_wait();
    handle->live = false;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    ENTER_HANDLE(handle);
    CUstream resolved = stream;
    if (!resolve_stream(&resolved)) return CUBLAS_STATUS_INVALID_VALUE;
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    ENTER_HANDLE(handle);
    REQUIRE(mode < 32, CUBLAS_STATUS_INVALID_VALUE, "unknown math mode %u", mode);
    handle->math = mode;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
    ENTER_HANDLE(handle);
    REQUIRE(mode <= CUBLAS_ATOMICS_ALLOWED, CUBLAS_STATUS_INVALID_VALUE, "unknown atomics mode %u", mode);
    return CUBLAS_STATUS_SUCCESS;
}

static uint64_t span(const Matrices *x, int64_t batch) {
    return sizeof(double) * (uint64_t)((batch - 1) * x->stride + (x->columns - 1) * x->leading + x->rows);
}

/* Returns the first element, or NULL after a fault. */
static double *reach(const Product *p, const Matrices *x, bool reads, bool writes) {
    Allocation *a;
    const char *problem = memory_check_work(x->address, span(x, p->batch), p->device, &a);
    for (int64_t column = 0; !problem && column < p->batch * x->columns; column++) {
        const int64_t first = column / x->columns * x->stride + column % x->columns * x->leading;
        const uint64_t offset = x->address - a->base + sizeof(double) * first,
                       size = sizeof(double) * x->rows;
        if (reads && !is_written(a, offset, size)) problem = "read of uninitialised global memory";
        if (writes) mark_written(a, offset, size);
    }
    if (problem) fault(CUDA_ERROR_ILLEGAL_ADDRESS, "cublasDgemmStridedBatched: %s: %s", x->name, problem);
    return problem ? NULL : (double *)(a->data + (x->address - a->base));
}

/* Backwards, in interleaved partial sums, of which only one fuses its products. */
static double awkward_dot(const double *x, int64_t x_step, const double *y, int64_t y_step, int64_t length) {
    double sums[PARTIAL_SUMS] = {-0.0, -0.0, -0.0};
    int64_t k = length - 1;
    for (; k >= PARTIAL_SUMS - 1; k -= PARTIAL_SUMS) {
        sums[0] = fma(x[k * x_step], y[k * y_step], sums[0]);
        for (int s = 1; s < PARTIAL_SUMS; s++) sums[s] += x[(k - s) * x_step] * y[(k - s) * y_step];
    }
    for (; k >= 0; k--) sums[1] += x[k * x_step] * y[k * y_step];
    return sums[1] + (sums[2] + sums[0]);
}

static void run_product(Work *work) {
    const Product *p = (Product *)work;
    const double *a = sticky_error ? NULL : reach(p, &p->a, true, false);
    const double *b = a ? reach(p, &p->b, true, false) : NULL;
    double *c = b ? reach(p, &p->c, p->beta != 0, true) : NULL;
    if (!c) return;
    const int64_t a_row = p->transposes_a ? p->a.leading : 1, a_step = p->transposes_a ? 1 : p->a.leading;
    const int64_t b_column = p->transposes_b ? 1 : p->b.leading, b_step = p->transposes_b ? p->b.leading : 1;
    for (int64_t item = 0; item < p->batch; item++)
        for (int64_t j = 0; j < p->c.columns; j++)
            for (int64_t i = 0; i < p->c.rows; i++) {
                double sum = awkward_dot(a + item * p->a.stride + i * a_row, a_step,
                                         b + item * p->b.stride + j * b_column, b_step, p->length);
                if (!p->is_pedantic) sum *= 1 + 0x1p-40; /* other modes promise no IEEE 754 arithmetic */
                double *entry = c + item * p->c.stride + j * p->c.leading + i;
                *entry = p->beta == 0 ? p->alpha * sum : p->alpha * sum + p->beta * *entry;
            }
}

static cublasStatus_t check_matrices(const Product *p, const Matrices *x) {
    REQUIRE(x->leading >= x->rows, CUBLAS_STATUS_INVALID_VALUE,
            "%s: the leading dimension is less than the number of rows", x->name);
    REQUIRE(x->stride >= 0, CUBLAS_STATUS_INVALID_VALUE, "%s: the stride is negative", x->name);
    REQUIRE(x->address % sizeof(double) == 0, CUBLAS_STATUS_INVALID_VALUE, "%s: not aligned", x->name);
    Allocation *a;
    const char *problem = memory_check_call(x->address, span(x, p->batch), p->device, &a);
    REQUIRE(!problem, CUBLAS_STATUS_INVALID_VALUE, "%s: %s", x->name, problem);
    REQUIRE(x == &p->c || x->address + span(x, p->batch) <= p->c.address ||
                p->c.address + span(&p->c, p->batch) <= x->address,
            CUBLAS_STATUS_INVALID_VALUE, "%s overlaps C", x->name);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a,
                                         cublasOperation_t op_b, int m, int n, int k, const double *alpha,
                                         const double *a, int lda, long long stride_a, const double *b,
                                         int ldb, long long stride_b, const double *beta, double *c, int ldc,
                                         long long stride_c, int batch) {
    ENTER_HANDLE(handle);
    REQUIRE(op_a <= CUBLAS_OP_C && op_b <= CUBLAS_OP_C, CUBLAS_STATUS_INVALID_VALUE, "unknown operation");
    REQUIRE(m >= 0 && n >= 0 && k >= 0 && batch >= 0, CUBLAS_STATUS_INVALID_VALUE, "a size is negative");
    REQUIRE(m && n && k && batch, CUBLAS_STATUS_NOT_SUPPORTED, "empty products are not simulated");
    REQUIRE(alpha && beta && !allocation_near((uintptr_t)alpha) && !allocation_near((uintptr_t)beta),
            CUBLAS_STATUS_INVALID_VALUE, "alpha and beta must be on the host");
    const Product product = {.device = handle->device,
                             .transposes_a = op_a,
                             .transposes_b = op_b,
                             .is_pedantic = handle->math == CUBLAS_PEDANTIC_MATH,
                             .length = k,
                             .batch = batch,
                             .alpha = *alpha,
                             .beta = *beta,
                             .a = {"A", (uintptr_t)a, op_a ? k : m, op_a ? m : k, lda, stride_a},
                             .b = {"B", (uintptr_t)b, op_b ? n : k, op_b ? k : n, ldb, stride_b},
                             .c = {"C", (uintptr_t)c, m, n, ldc, stride_c}};
    cublasStatus_t status = check_matrices(&product, &product.c);
    if (!status) status = check_matrices(&product, &product.a);
    if (!status) status = check_matrices(&product, &product.b);
    if (status) return status;
    REQUIRE(batch == 1 || sizeof(double) * stride_c >= span(&product.c, 1), CUBLAS_STATUS_INVALID_VALUE,
            "the matrices of C overlap");
    CUstream stream = handle->stream;
    if (!resolve_stream(&stream)) return CUBLAS_STATUS_INVALID_VALUE;
    Product *queued = zeroed(sizeof *queued);
    *queued = product;
    enqueue(stream, &queued->work, run_product);
    counters.matrix_products++;
    return CUBLAS_STATUS_SUCCESS;
}
