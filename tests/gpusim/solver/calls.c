/* The cuSOLVER entry points: their documented rules, and the memory that each reads and writes. */
#include "driver/driver.h"
#include "driver/memory.h"
#include "solver/routines.h"

#include <cuda_runtime_api.h> /* first, in case the next lies in another release of CUDA */

#include <cusolverDn.h>
#include <limits.h>
#include <string.h>

#define INVALID CUSOLVER_STATUS_INVALID_VALUE
#define UNSIMULATED CUSOLVER_STATUS_NOT_SUPPORTED

struct cusolverDnContext {
    bool live;
    int device;
    CUstream stream;
};

struct cusolverDnParams {
    bool live;
};

enum { READS = 1, WRITES = 2 };
enum { INFO = 4, WORKSPACE, BUFFERS }; /* the operands come first */

typedef struct {
    const char *name; /* NULL if it is not used */
    const void *address;
    int64_t count, element_bytes;
    int access;
} Buffer;

typedef struct {
    Work work;
    const char *function;
    int device;
    void (*compute)(const Problem *);
    Problem problem;
    Buffer buffers[BUFFERS];
    void *host;
    size_t host_bytes;
} Job;

static cusolverStatus_t admit(const char *function) {
    current_call = function;
    const int injected = injected_error(function);
    if (injected) return injected;
    const CUresult status = check_needs(NEEDS_CONTEXT);
    return status == CUDA_SUCCESS   ? CUSOLVER_STATUS_SUCCESS
           : status == sticky_error ? CUSOLVER_STATUS_EXECUTION_FAILED
                                    : CUSOLVER_STATUS_NOT_INITIALIZED;
}

static cusolverStatus_t check_handle(const char *function, cusolverDnHandle_t handle,
                                     cusolverDnParams_t params) {
    const cusolverStatus_t status = admit(function);
    if (status) return status;
    REQUIRE(handle && handle->live, CUSOLVER_STATUS_NOT_INITIALIZED, "the handle is not live");
    REQUIRE(handle->device == current_device(), CUSOLVER_STATUS_NOT_INITIALIZED,
            "the handle belongs to another context");
    REQUIRE(!params || params->live, INVALID, "the params are not live");
    return CUSOLVER_STATUS_SUCCESS;
}

/* Takes the lock, or returns the error. */
#define ENTER_HANDLE(params)                                                                                 \
    LOCK();                                                                                                  \
    const cusolverStatus_t admitted = check_handle(__func__, handle, params);                                \
    if (admitted) return admitted

#define TRY(check)                                                                                           \
    do {                                                                                                     \
        const cusolverStatus_t tried = (check);                                                              \
        if (tried) return tried;                                                                             \
    } while (0)

/* CUDA 13 has cuSOLVER 12. */
cusolverStatus_t cusolverGetProperty(libraryPropertyType type, int *value) {
    if (!value || type > PATCH_LEVEL) return INVALID;
    int driver = CUDA_VERSION;
    cuDriverGetVersion(&driver);
    *value = type == MAJOR_VERSION ? driver / 1000 - 1 : 0;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
    const bool has_lapack = load_lapack();
    LOCK();
    TRY(admit(__func__));
    REQUIRE(has_lapack, UNSIMULATED, "the stand-in needs a Python process with SciPy");
    REQUIRE(handle, INVALID, "the handle needs a pointer");
    *handle = zeroed(sizeof **handle);
    **handle = (struct cusolverDnContext){.live = true, .device = current_device()};
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
    ENTER_HANDLE(NULL);
    run_device(handle->device);
    finish_wait();
    handle->live = false;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
    ENTER_HANDLE(NULL);
    CUstream resolved = stream;
    if (!resolve_stream(&resolved)) return INVALID;
    handle->stream = stream;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t *params) {
    LOCK();
    TRY(admit(__func__));
    (*params = zeroed(sizeof **params))->live = true;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
    LOCK();
    current_call = __func__;
    REQUIRE(params && params->live, INVALID, "the params are not live");
    params->live = false;
    return CUSOLVER_STATUS_SUCCESS;
}

static uint64_t bytes_of(const Buffer *x) { return (uint64_t)(x->count * x->element_bytes); }

/* Returns the first byte, or NULL if it is not used, and after a fault. */
static void *reach(const Job *job, const Buffer *x) {
    if (!x->name || sticky_error) return NULL;
    Allocation *a;
    const char *problem = memory_check_work((uintptr_t)x->address, bytes_of(x), job->device, &a);
    const uint64_t offset = problem ? 0 : (uintptr_t)x->address - a->base;
    if (!problem && x->access & READS && !is_written(a, offset, bytes_of(x)))
        problem = "read of uninitialised global memory";
    if (problem) {
        fault(CUDA_ERROR_ILLEGAL_ADDRESS, "%s: %s: %s", job->function, x->name, problem);
        return NULL;
    }
    if (x->access & WRITES) mark_written(a, offset, bytes_of(x));
    return a->data + offset;
}

static void run_job(Work *work) {
    const Job *job = (Job *)work;
    void *data[BUFFERS];
    for (int k = 0; k < BUFFERS; k++) data[k] = reach(job, job->buffers + k);
    if (sticky_error) return;
    Problem p = job->problem;
    p.a = data[0], p.b = data[1], p.c = data[2], p.d = data[3], p.info = data[INFO];
    if (data[WORKSPACE]) memset(data[WORKSPACE], 0xff, bytes_of(job->buffers + WORKSPACE));
    if (job->host) memset(job->host, 0xff, job->host_bytes);
    job->compute(&p);
}

static cusolverStatus_t check_buffer(const Job *job, const Buffer *x) {
    const uintptr_t address = (uintptr_t)x->address;
    REQUIRE(address % x->element_bytes == 0, INVALID, "%s: not aligned", x->name);
    Allocation *a;
    const char *problem = memory_check_call(address, bytes_of(x), job->device, &a);
    REQUIRE(!problem, INVALID, "%s: %s", x->name, problem);
    for (const Buffer *y = job->buffers; y != x; y++)
        REQUIRE(!y->name || address + bytes_of(x) <= (uintptr_t)y->address ||
                    (uintptr_t)y->address + bytes_of(y) <= address,
                INVALID, "%s overlaps %s", x->name, y->name);
    return CUSOLVER_STATUS_SUCCESS;
}

static cusolverStatus_t submit(cusolverDnHandle_t handle, Job job, int *info) {
    job.function = current_call, job.device = handle->device;
    job.buffers[INFO] =
        (Buffer){"info", info, job.problem.batch ? job.problem.batch : 1, sizeof *info, WRITES};
    for (int k = 0; k < BUFFERS; k++)
        if (job.buffers[k].name) TRY(check_buffer(&job, job.buffers + k));
    CUstream stream = handle->stream;
    if (!resolve_stream(&stream)) return INVALID;
    Job *queued = zeroed(sizeof *queued);
    *queued = job;
    enqueue(stream, &queued->work, run_job);
    return CUSOLVER_STATUS_SUCCESS;
}

/* Made-up sizes, which differ with the problem. The host's workspace is needed only by some. */
static cusolverStatus_t give_sizes(const Job *job, size_t *bytes, size_t *host_bytes) {
    const Problem *p = &job->problem;
    *bytes = 16 * (size_t)(p->m + 2 * p->n + p->batch + p->mode + p->is_complex);
    *host_bytes = job->compute == compute_geev || job->compute == compute_gesvd ? 24 * (size_t)p->n : 0;
    return CUSOLVER_STATUS_SUCCESS;
}

static cusolverStatus_t submit_with(cusolverDnHandle_t handle, Job job, void *work, size_t bytes, void *host,
                                    size_t host_bytes, int *info) {
    size_t needed;
    give_sizes(&job, &needed, &job.host_bytes);
    REQUIRE(bytes >= needed && host_bytes >= job.host_bytes, INVALID,
            "a workspace is smaller than was asked for");
    REQUIRE(!job.host_bytes || (host && !allocation_near((uintptr_t)host)), INVALID,
            "the host's workspace must be on the host");
    job.host = job.host_bytes ? host : NULL;
    const int access = job.problem.batch ? READS | WRITES : WRITES; /* as in cuSOLVER 11.7.1 */
    job.buffers[WORKSPACE] = (Buffer){"the workspace", work, (int64_t)bytes / 16, 16, access};
    return submit(handle, job, info);
}

static cusolverStatus_t check_leading(const char *name, int64_t leading, int64_t rows) {
    REQUIRE(leading >= rows, INVALID, "%s: the leading dimension is less than the number of rows", name);
    REQUIRE(leading == rows, UNSIMULATED, "%s: gaps between columns are not simulated", name);
    return CUSOLVER_STATUS_SUCCESS;
}

static Buffer like_a(const Job *job, const char *name, const void *address, int64_t count, int access) {
    return (Buffer){name, address, count, job->problem.is_complex ? 16 : 8, access};
}

/* Each of these checks what a routine and its query of the workspace share, and describes the call. */
static cusolverStatus_t describe(Job *job, void (*compute)(const Problem *), int64_t m, int64_t n,
                                 cudaDataType type, const void *a, int64_t lda, cudaDataType compute_type) {
    REQUIRE(m >= 0 && n >= 0, INVALID, "a size is negative");
    REQUIRE(m && n && m <= INT_MAX / n, UNSIMULATED, "empty and huge matrices are not simulated");
    REQUIRE(type == CUDA_R_64F || type == CUDA_C_64F, UNSIMULATED, "only double precision is simulated");
    REQUIRE(compute_type == type, INVALID, "not a valid combination of types");
    *job = (Job){.compute = compute, .problem = {.is_complex = type == CUDA_C_64F, .m = (int)m, .n = (int)n}};
    job->buffers[0] = like_a(job, "A", a, m * n, READS | WRITES);
    return check_leading("A", lda, m);
}

static cusolverStatus_t describe_triangle(Job *job, cublasFillMode_t uplo) {
    REQUIRE(uplo <= CUBLAS_FILL_MODE_UPPER, INVALID, "uplo is neither lower nor upper");
    job->problem.is_upper = uplo == CUBLAS_FILL_MODE_UPPER;
    return CUSOLVER_STATUS_SUCCESS;
}

static cusolverStatus_t describe_mode(Job *job, cusolverEigMode_t mode) {
    REQUIRE(mode <= CUSOLVER_EIG_MODE_VECTOR, INVALID, "unknown mode of eigenvectors");
    job->problem.mode = mode == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N';
    return CUSOLVER_STATUS_SUCCESS;
}

static cusolverStatus_t describe_potrf(Job *job, cublasFillMode_t uplo, int64_t n, cudaDataType type,
                                       const void *a, int64_t lda, cudaDataType compute_type) {
    TRY(describe(job, compute_potrf, n, n, type, a, lda, compute_type));
    return describe_triangle(job, uplo);
}

static cusolverStatus_t describe_geqrf(Job *job, int64_t m, int64_t n, cudaDataType type, const void *a,
                                       int64_t lda, cudaDataType tau_type, const void *tau,
                                       cudaDataType compute_type) {
    TRY(describe(job, compute_geqrf, m, n, type, a, lda, compute_type));
    REQUIRE(tau_type == type, INVALID, "not a valid combination of types");
    job->buffers[1] = like_a(job, "tau", tau, m < n ? m : n, WRITES);
    return CUSOLVER_STATUS_SUCCESS;
}

static cusolverStatus_t describe_orgqr(Job *job, int m, int n, int k, cudaDataType type, const void *a,
                                       int lda, const void *tau) {
    TRY(describe(job, compute_orgqr, m, n, type, a, lda, type));
    REQUIRE(m >= n && n >= k && k >= 0, INVALID, "it needs m >= n >= k >= 0");
    job->problem.k = k;
    job->buffers[1] = like_a(job, "tau", tau, k, READS);
    return CUSOLVER_STATUS_SUCCESS;
}

static cusolverStatus_t describe_syevd(Job *job, int64_t batch, cusolverEigMode_t mode, cublasFillMode_t uplo,
                                       int64_t n, cudaDataType type, const void *a, int64_t lda,
                                       cudaDataType w_type, const void *w, cudaDataType compute_type) {
    TRY(describe(job, compute_syevd, n, n, type, a, lda, compute_type));
    REQUIRE(w_type == CUDA_R_64F, INVALID, "not a valid combination of types");
    REQUIRE(batch >= 1 && batch <= INT_MAX / (n * lda), INVALID, "the batch is empty or too large");
    job->problem.batch = (int)batch;
    job->buffers[0].count *= batch;
    job->buffers[1] = (Buffer){"W", w, batch * n, sizeof(double), WRITES};
    TRY(describe_triangle(job, uplo));
    return describe_mode(job, mode);
}

static cusolverStatus_t describe_gesvd(Job *job, signed char jobu, signed char jobvt, int64_t m, int64_t n,
                                       cudaDataType type, const void *a, int64_t lda, cudaDataType s_type,
                                       const void *s, cudaDataType u_type, const void *u, int64_t ldu,
                                       cudaDataType vt_type, const void *vt, int64_t ldvt,
                                       cudaDataType compute_type) {
    TRY(describe(job, compute_gesvd, m, n, type, a, lda, compute_type));
    REQUIRE(m >= n, INVALID, "gesvd only supports m >= n");
    REQUIRE(jobu && jobvt && strchr("ASN", jobu) && strchr("ASN", jobvt), INVALID, "a job is not A, S or N");
    REQUIRE(s_type == CUDA_R_64F && u_type == type && vt_type == type, INVALID,
            "not a valid combination of types");
    job->problem.mode = jobu, job->problem.right_mode = jobvt;
    job->buffers[1] = (Buffer){"S", s, n, sizeof(double), WRITES};
    if (jobu != 'N') job->buffers[2] = like_a(job, "U", u, m * (jobu == 'A' ? m : n), WRITES);
    if (jobvt != 'N') job->buffers[3] = like_a(job, "VT", vt, n * n, WRITES);
    TRY(check_leading("U", ldu, m));
    return check_leading("VT", ldvt, n);
}

static cusolverStatus_t describe_geev(Job *job, cusolverEigMode_t jobvl, cusolverEigMode_t jobvr, int64_t n,
                                      cudaDataType type, const void *a, int64_t lda, cudaDataType w_type,
                                      const void *w, cudaDataType vl_type, int64_t ldvl, cudaDataType vr_type,
                                      const void *vr, int64_t ldvr, cudaDataType compute_type) {
    TRY(describe(job, compute_geev, n, n, type, a, lda, compute_type));
    REQUIRE(jobvl == CUSOLVER_EIG_MODE_NOVECTOR, INVALID, "geev has no left eigenvectors");
    REQUIRE(vl_type == type && vr_type == type, INVALID, "not a valid combination of types");
    REQUIRE(w_type == type, UNSIMULATED, "only a W of A's type is simulated");
    REQUIRE(ldvl >= 1, INVALID, "VL: the leading dimension is less than 1");
    job->buffers[1] = like_a(job, "W", w, type == CUDA_C_64F ? n : 2 * n, WRITES);
    if (jobvr) job->buffers[2] = like_a(job, "VR", vr, n * n, WRITES);
    TRY(check_leading("VR", ldvr, n));
    return describe_mode(job, jobvr);
}

/* The bodies of a generic routine's two entry points, and their first and last parameters. */
#define HANDLES cusolverDnHandle_t handle, cusolverDnParams_t params
#define SIZES size_t *bytes, size_t *host_bytes
#define WORKSPACES void *work, size_t bytes, void *host, size_t host_bytes, int *info
#define DESCRIBE(function, ...)                                                                              \
    ENTER_HANDLE(params);                                                                                    \
    Job job;                                                                                                 \
    TRY(function(&job, __VA_ARGS__))
#define QUERY(...)                                                                                           \
    DESCRIBE(__VA_ARGS__);                                                                                   \
    return give_sizes(&job, bytes, host_bytes)
#define RUN(...)                                                                                             \
    DESCRIBE(__VA_ARGS__);                                                                                   \
    return submit_with(handle, job, work, bytes, host, host_bytes, info)

cusolverStatus_t cusolverDnXgetrf_bufferSize(HANDLES, int64_t m, int64_t n, cudaDataType type, const void *a,
                                             int64_t lda, cudaDataType compute_type, SIZES) {
    QUERY(describe, compute_getrf, m, n, type, a, lda, compute_type);
}

cusolverStatus_t cusolverDnXgetrf(HANDLES, int64_t m, int64_t n, cudaDataType type, void *a, int64_t lda,
                                  int64_t *pivots, cudaDataType compute_type, WORKSPACES) {
    DESCRIBE(describe, compute_getrf, m, n, type, a, lda, compute_type);
    job.buffers[1] = (Buffer){"ipiv", pivots, m < n ? m : n, sizeof *pivots, WRITES};
    return submit_with(handle, job, work, bytes, host, host_bytes, info);
}

cusolverStatus_t cusolverDnXgetrs(HANDLES, cublasOperation_t op, int64_t n, int64_t k, cudaDataType type,
                                  const void *a, int64_t lda, const int64_t *pivots, cudaDataType b_type,
                                  void *b, int64_t ldb, int *info) {
    DESCRIBE(describe, compute_getrs, n, n, type, a, lda, b_type);
    REQUIRE(op <= CUBLAS_OP_C && k >= 0, INVALID, "unknown operation, or a size is negative");
    TRY(check_leading("B", ldb, n));
    job.problem.mode = "NTC"[op], job.problem.k = (int)k;
    job.buffers[0].access = READS;
    job.buffers[1] = (Buffer){"ipiv", pivots, n, sizeof *pivots, READS};
    job.buffers[2] = like_a(&job, "B", b, n * k, READS | WRITES);
    return submit(handle, job, info);
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(HANDLES, cublasFillMode_t uplo, int64_t n, cudaDataType type,
                                             const void *a, int64_t lda, cudaDataType compute_type, SIZES) {
    QUERY(describe_potrf, uplo, n, type, a, lda, compute_type);
}

cusolverStatus_t cusolverDnXpotrf(HANDLES, cublasFillMode_t uplo, int64_t n, cudaDataType type, void *a,
                                  int64_t lda, cudaDataType compute_type, WORKSPACES) {
    RUN(describe_potrf, uplo, n, type, a, lda, compute_type);
}

cusolverStatus_t cusolverDnXgeqrf_bufferSize(HANDLES, int64_t m, int64_t n, cudaDataType type, const void *a,
                                             int64_t lda, cudaDataType tau_type, const void *tau,
                                             cudaDataType compute_type, SIZES) {
    QUERY(describe_geqrf, m, n, type, a, lda, tau_type, tau, compute_type);
}

cusolverStatus_t cusolverDnXgeqrf(HANDLES, int64_t m, int64_t n, cudaDataType type, void *a, int64_t lda,
                                  cudaDataType tau_type, void *tau, cudaDataType compute_type, WORKSPACES) {
    RUN(describe_geqrf, m, n, type, a, lda, tau_type, tau, compute_type);
}

cusolverStatus_t cusolverDnXsyevd_bufferSize(HANDLES, cusolverEigMode_t mode, cublasFillMode_t uplo,
                                             int64_t n, cudaDataType type, const void *a, int64_t lda,
                                             cudaDataType w_type, const void *w, cudaDataType compute_type,
                                             SIZES) {
    QUERY(describe_syevd, 1, mode, uplo, n, type, a, lda, w_type, w, compute_type);
}

cusolverStatus_t cusolverDnXsyevd(HANDLES, cusolverEigMode_t mode, cublasFillMode_t uplo, int64_t n,
                                  cudaDataType type, void *a, int64_t lda, cudaDataType w_type, void *w,
                                  cudaDataType compute_type, WORKSPACES) {
    RUN(describe_syevd, 1, mode, uplo, n, type, a, lda, w_type, w, compute_type);
}

cusolverStatus_t cusolverDnXsyevBatched_bufferSize(HANDLES, cusolverEigMode_t mode, cublasFillMode_t uplo,
                                                   int64_t n, cudaDataType type, const void *a, int64_t lda,
                                                   cudaDataType w_type, const void *w,
                                                   cudaDataType compute_type, SIZES, int64_t batch) {
    QUERY(describe_syevd, batch, mode, uplo, n, type, a, lda, w_type, w, compute_type);
}

cusolverStatus_t cusolverDnXsyevBatched(HANDLES, cusolverEigMode_t mode, cublasFillMode_t uplo, int64_t n,
                                        cudaDataType type, void *a, int64_t lda, cudaDataType w_type, void *w,
                                        cudaDataType compute_type, WORKSPACES, int64_t batch) {
    RUN(describe_syevd, batch, mode, uplo, n, type, a, lda, w_type, w, compute_type);
}

cusolverStatus_t cusolverDnXgesvd_bufferSize(HANDLES, signed char jobu, signed char jobvt, int64_t m,
                                             int64_t n, cudaDataType type, const void *a, int64_t lda,
                                             cudaDataType s_type, const void *s, cudaDataType u_type,
                                             const void *u, int64_t ldu, cudaDataType vt_type, const void *vt,
                                             int64_t ldvt, cudaDataType compute_type, SIZES) {
    QUERY(describe_gesvd, jobu, jobvt, m, n, type, a, lda, s_type, s, u_type, u, ldu, vt_type, vt, ldvt,
          compute_type);
}

cusolverStatus_t cusolverDnXgesvd(HANDLES, signed char jobu, signed char jobvt, int64_t m, int64_t n,
                                  cudaDataType type, void *a, int64_t lda, cudaDataType s_type, void *s,
                                  cudaDataType u_type, void *u, int64_t ldu, cudaDataType vt_type, void *vt,
                                  int64_t ldvt, cudaDataType compute_type, WORKSPACES) {
    RUN(describe_gesvd, jobu, jobvt, m, n, type, a, lda, s_type, s, u_type, u, ldu, vt_type, vt, ldvt,
        compute_type);
}

cusolverStatus_t cusolverDnXgeev_bufferSize(HANDLES, cusolverEigMode_t jobvl, cusolverEigMode_t jobvr,
                                            int64_t n, cudaDataType type, const void *a, int64_t lda,
                                            cudaDataType w_type, const void *w, cudaDataType vl_type,
                                            const void *vl __attribute__((unused)), int64_t ldvl,
                                            cudaDataType vr_type, const void *vr, int64_t ldvr,
                                            cudaDataType compute_type, SIZES) {
    QUERY(describe_geev, jobvl, jobvr, n, type, a, lda, w_type, w, vl_type, ldvl, vr_type, vr, ldvr,
          compute_type);
}

cusolverStatus_t cusolverDnXgeev(HANDLES, cusolverEigMode_t jobvl, cusolverEigMode_t jobvr, int64_t n,
                                 cudaDataType type, void *a, int64_t lda, cudaDataType w_type, void *w,
                                 cudaDataType vl_type, void *vl __attribute__((unused)), int64_t ldvl,
                                 cudaDataType vr_type, void *vr, int64_t ldvr, cudaDataType compute_type,
                                 WORKSPACES) {
    RUN(describe_geev, jobvl, jobvr, n, type, a, lda, w_type, w, vl_type, ldvl, vr_type, vr, ldvr,
        compute_type);
}

/* These count their workspace in elements. */
static cusolverStatus_t give_length(const Job *job, int *length) {
    size_t bytes, host_bytes;
    give_sizes(job, &bytes, &host_bytes);
    *length = (int)(bytes / job->buffers[0].element_bytes);
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDorgqr_bufferSize(cusolverDnHandle_t handle, int m, int n, int k, const double *a,
                                             int lda, const double *tau, int *length) {
    ENTER_HANDLE(NULL);
    Job job;
    TRY(describe_orgqr(&job, m, n, k, CUDA_R_64F, a, lda, tau));
    return give_length(&job, length);
}

cusolverStatus_t cusolverDnDorgqr(cusolverDnHandle_t handle, int m, int n, int k, double *a, int lda,
                                  const double *tau, double *work, int length, int *info) {
    ENTER_HANDLE(NULL);
    Job job;
    TRY(describe_orgqr(&job, m, n, k, CUDA_R_64F, a, lda, tau));
    return submit_with(handle, job, work, length * sizeof *work, NULL, 0, info);
}

cusolverStatus_t cusolverDnZungqr_bufferSize(cusolverDnHandle_t handle, int m, int n, int k,
                                             const cuDoubleComplex *a, int lda, const cuDoubleComplex *tau,
                                             int *length) {
    ENTER_HANDLE(NULL);
    Job job;
    TRY(describe_orgqr(&job, m, n, k, CUDA_C_64F, a, lda, tau));
    return give_length(&job, length);
}

cusolverStatus_t cusolverDnZungqr(cusolverDnHandle_t handle, int m, int n, int k, cuDoubleComplex *a, int lda,
                                  const cuDoubleComplex *tau, cuDoubleComplex *work, int length, int *info) {
    ENTER_HANDLE(NULL);
    Job job;
    TRY(describe_orgqr(&job, m, n, k, CUDA_C_64F, a, lda, tau));
    return submit_with(handle, job, work, length * sizeof *work, NULL, 0, info);
}
