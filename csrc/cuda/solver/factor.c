/* Calls cuSOLVER. Each GPU has one handle, which lives as long as the process. Workspaces last for one job.
 */
#include "cuda/solver/factor.h"

#include <limits.h>
#include <stdlib.h>

#include "cuda/runtime/gpu.h"

/* Up to this size, one call finds the eigenvalues of a whole stack. */
#define BATCHED_ROWS 32

/* The arguments for one matrix of m rows and n columns. */
typedef struct {
    const ib_solver_job *job;
    cusolverDnHandle_t handle;
    cusolverDnParams_t params;
    cudaDataType type;
    int64_t m, n;
    void *a, *b, *c, *d; /* its part of each stack */
    int *info;
    bool asks_sizes; /* the routine only sets the two sizes */
    void *work, *host_work;
    size_t bytes, host_bytes;
    int64_t done; /* how many matrices a call has taken */
} call;

/* A generic routine has the same arguments as its query, up to the workspaces. */
#define GENERIC(c, name, ...)                                                                                \
    ((c)->asks_sizes ? ib_cusolver.name##_bufferSize((c)->handle, (c)->params, __VA_ARGS__, &(c)->bytes,     \
                                                     &(c)->host_bytes)                                       \
                     : ib_cusolver.name((c)->handle, (c)->params, __VA_ARGS__, (c)->work, (c)->bytes,        \
                                        (c)->host_work, (c)->host_bytes, (c)->info))

static cusolverEigMode_t eig_mode(const call *c) {
    return c->job->option ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

static cusolverStatus_t getrf(call *c) {
    if (c->asks_sizes)
        return ib_cusolver.cusolverDnXgetrf_bufferSize(c->handle, c->params, c->n, c->n, c->type, c->a, c->n,
                                                       c->type, &c->bytes, &c->host_bytes);
    return ib_cusolver.cusolverDnXgetrf(c->handle, c->params, c->n, c->n, c->type, c->a, c->n, c->b, c->type,
                                        c->work, c->bytes, c->host_work, c->host_bytes, c->info);
}

static cusolverStatus_t getrs(call *c) {
    if (c->asks_sizes) return CUSOLVER_STATUS_SUCCESS;
    const cublasOperation_t adjoint = c->type == CUDA_C_64F ? CUBLAS_OP_C : CUBLAS_OP_T;
    return ib_cusolver.cusolverDnXgetrs(c->handle, c->params, c->job->option ? adjoint : CUBLAS_OP_N, c->n,
                                        c->job->stacks[2]->shape[1], c->type, c->a, c->n, c->b, c->type, c->c,
                                        c->n, c->info);
}

static cusolverStatus_t potrf(call *c) {
    return GENERIC(c, cusolverDnXpotrf, CUBLAS_FILL_MODE_LOWER, c->n, c->type, c->a, c->n, c->type);
}

static cusolverStatus_t geqrf(call *c) {
    return GENERIC(c, cusolverDnXgeqrf, c->m, c->n, c->type, c->a, c->m, c->type, c->b, c->type);
}

/* It has no generic form. Its sizes have 32 bits, and its workspace is counted in elements. */
static cusolverStatus_t orgqr(call *c) {
    const bool is_complex = c->type == CUDA_C_64F;
    const size_t element = (size_t)ib_size_of(c->job->stacks[0]->type);
    const int m = (int)c->m, n = (int)c->n, k = (int)c->job->stacks[1]->shape[1];
    int length = (int)(c->bytes / element);
    if (!c->asks_sizes)
        return is_complex
                   ? ib_cusolver.cusolverDnZungqr(c->handle, m, n, k, c->a, m, c->b, c->work, length, c->info)
                   : ib_cusolver.cusolverDnDorgqr(c->handle, m, n, k, c->a, m, c->b, c->work, length,
                                                  c->info);
    const cusolverStatus_t result =
        is_complex ? ib_cusolver.cusolverDnZungqr_bufferSize(c->handle, m, n, k, c->a, m, c->b, &length)
                   : ib_cusolver.cusolverDnDorgqr_bufferSize(c->handle, m, n, k, c->a, m, c->b, &length);
    c->bytes = element * (size_t)length;
    return result;
}

static cusolverStatus_t syevd(call *c) {
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    const int64_t count = c->job->info->shape[0], n = c->n;
    if (count == 1 || n > BATCHED_ROWS || count * n * n > INT_MAX)
        return GENERIC(c, cusolverDnXsyevd, eig_mode(c), lower, n, c->type, c->a, n, CUDA_R_64F, c->b,
                       c->type);
    c->done = count;
    if (c->asks_sizes)
        return ib_cusolver.cusolverDnXsyevBatched_bufferSize(c->handle, c->params, eig_mode(c), lower, n,
                                                             c->type, c->a, n, CUDA_R_64F, c->b, c->type,
                                                             &c->bytes, &c->host_bytes, count);
    return ib_cusolver.cusolverDnXsyevBatched(c->handle, c->params, eig_mode(c), lower, n, c->type, c->a, n,
                                              CUDA_R_64F, c->b, c->type, c->work, c->bytes, c->host_work,
                                              c->host_bytes, c->info, count);
}

static cusolverStatus_t gesvd(call *c) {
    const signed char which = !c->job->option ? 'N' : c->job->stacks[2]->shape[1] == c->m ? 'A' : 'S';
    return GENERIC(c, cusolverDnXgesvd, which, which, c->m, c->n, c->type, c->a, c->m, CUDA_R_64F, c->b,
                   c->type, c->c, c->m, c->type, c->d, c->n, c->type);
}

static cusolverStatus_t geev(call *c) {
    return GENERIC(c, cusolverDnXgeev, CUSOLVER_EIG_MODE_NOVECTOR, eig_mode(c), c->n, c->type, c->a, c->n,
                   c->type, c->b, c->type, NULL, 1, c->type, c->c, c->n, c->type);
}

typedef struct {
    const char *name;
    cusolverStatus_t (*run)(call *);
    int stacks;
} routine;

static const routine routines[] = {{"getrf", getrf, 2}, {"getrs", getrs, 3}, {"potrf", potrf, 1},
                                   {"geqrf", geqrf, 2}, {"orgqr", orgqr, 2}, {"syevd", syevd, 2},
                                   {"gesvd", gesvd, 4}, {"geev", geev, 3}};

static ib_status check(ib_gpu *gpu, cusolverStatus_t result, const char *name, ib_error *err) {
    if (result == CUSOLVER_STATUS_SUCCESS) return IB_OK;
    IB_TRY(ib_gpu_wait(gpu, err)); /* cuSOLVER reports a ruined context as an error of its own */
    if (result == CUSOLVER_STATUS_ALLOC_FAILED) return ib_gpu_lacks_memory(gpu, "cuSOLVER's workspace", err);
    return ib_fail(err, IB_EDEVICE,
                   "%s: %s failed with cuSOLVER error %u: see cusolverStatus_t in cusolver_common.h",
                   gpu->device.name, name, result);
}

static ib_status make_handle(ib_gpu *gpu, ib_error *err) {
    cusolverDnHandle_t handle;
    cusolverStatus_t result = ib_cusolver.cusolverDnCreate(&handle);
    /* cuSOLVER allocates outside the pool, and reports a lack of memory under several names. */
    if (result != CUSOLVER_STATUS_SUCCESS && ib_gpu_make_room(gpu))
        result = ib_cusolver.cusolverDnCreate(&handle);
    IB_TRY(check(gpu, result, "cusolverDnCreate", err));
    result = ib_cusolver.cusolverDnSetStream(handle, gpu->stream);
    if (result == CUSOLVER_STATUS_SUCCESS)
        gpu->cusolver = handle;
    else
        ib_cusolver.cusolverDnDestroy(handle);
    return check(gpu, result, "cusolverDnSetStream", err);
}

static void *part_of(const ib_array *stack, int64_t item) {
    return stack ? stack->data + item * (ib_array_size(stack) / stack->shape[0]) * ib_size_of(stack->type)
                 : NULL;
}

static ib_status run_on(ib_gpu *gpu, const routine *r, call *c, int64_t item, ib_error *err) {
    const ib_array *const *stacks = c->job->stacks;
    c->a = part_of(stacks[0], item), c->b = part_of(stacks[1], item);
    c->c = part_of(stacks[2], item), c->d = part_of(stacks[3], item);
    c->info = part_of(c->job->info, item);
    return check(gpu, r->run(c), r->name, err);
}

static ib_status run_on_each(ib_gpu *gpu, const routine *r, call *c, ib_error *err) {
    c->asks_sizes = true;
    IB_TRY(run_on(gpu, r, c, 0, err));
    c->asks_sizes = false;
    if (c->host_bytes && !(c->host_work = malloc(c->host_bytes)))
        return ib_fail(err, IB_EMEMORY, "cannot allocate %zu bytes of the host for cuSOLVER", c->host_bytes);
    CUdeviceptr work = 0;
    ib_status status = c->bytes ? ib_gpu_allocate(gpu, &work, c->bytes, err) : IB_OK;
    c->work = (void *)(uintptr_t)work;
    /* In cuSOLVER 11.7.1, XsyevBatched reads its workspace before writing it, and gives wrong vectors. */
    if (work) status = IB_CUDA(gpu, err, cuMemsetD8Async, work, 0, c->bytes, gpu->stream);
    for (int64_t item = 0; status == IB_OK && item < c->job->info->shape[0]; item += c->done) {
        status = run_on(gpu, r, c, item, err);
        /* Work that is queued may still use the host's workspace. */
        if (status == IB_OK && c->host_work) status = ib_gpu_wait(gpu, err);
    }
    ib_gpu_free(gpu, work);
    free(c->host_work);
    return status;
}

static ib_status run_job(ib_gpu *gpu, const routine *r, const ib_solver_job *job, ib_error *err) {
    if (!gpu->cusolver) IB_TRY(make_handle(gpu, err));
    const ib_array *a = job->stacks[0];
    call c = {.job = job,
              .handle = gpu->cusolver,
              .type = a->type == IB_c128 ? CUDA_C_64F : CUDA_R_64F,
              .m = a->shape[2],
              .n = a->shape[1],
              .done = 1};
    IB_TRY(check(gpu, ib_cusolver.cusolverDnCreateParams(&c.params), "cusolverDnCreateParams", err));
    const ib_status status = run_on_each(gpu, r, &c, err);
    ib_cusolver.cusolverDnDestroyParams(c.params);
    return status;
}

static bool suits(const routine *r, const ib_solver_job *job) {
    const ib_array *a = job->stacks[0], *info = job->info;
    if (strcmp(r->name, job->routine) != 0 || a->ndim != 3 || (a->type != IB_f64 && a->type != IB_c128) ||
        info->ndim != 1 || info->type != IB_i32 || !ib_array_is_dense(info))
        return false;
    for (int k = 0; k < r->stacks; k++) {
        const ib_array *x = job->stacks[k];
        if (!x || x->device != info->device || x->ndim < 2 || x->shape[0] != info->shape[0] ||
            !ib_array_size(x) || !ib_array_is_dense(x) || (uintptr_t)x->data % (uintptr_t)ib_size_of(x->type))
            return false;
    }
    return true;
}

ib_status ib_cuda_factor(const ib_solver_job *job, ib_error *err) {
    const routine *r = routines, *end = routines + sizeof routines / sizeof *routines;
    while (r != end && !suits(r, job)) r++;
    if (r == end) return ib_fail(err, IB_EVALUE, "cuSOLVER has no '%s' for such arrays", job->routine);
    if (r->run == orgqr && job->stacks[0]->shape[1] * job->stacks[0]->shape[2] > INT_MAX)
        return ib_fail(err, IB_EVALUE, "qr: Q has 2**31 elements or more, which is too many for cuSOLVER");
    ib_gpu *gpu = ib_gpu_of(job->info->device);
    IB_TRY(ib_gpu_enter(gpu, err));
    ib_libraries_enter();
    pthread_mutex_lock(&gpu->cusolver_lock);
    const ib_status status = run_job(gpu, r, job, err);
    pthread_mutex_unlock(&gpu->cusolver_lock);
    ib_libraries_leave();
    return ib_gpu_leave(status);
}
