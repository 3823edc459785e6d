#include "cuda/fft/plans.h"

#define KEPT_SHARE_OF_MEMORY 32
#define LARGEST_RADIX 127 /* for a larger prime factor, cuFFT convolves with a chirp */

static bool needs_chirp(long long n) {
    for (int factor = 2; factor <= LARGEST_RADIX && n > 1; factor++)
        while (n % factor == 0) n /= factor;
    return n > 1;
}

/* cuFFT does not say what a plan holds besides its work area. This allows for n roots of unity an axis, or
 * for a chirp of n and, at a padded length of up to 4n, its spectrum and roots. */
static size_t table_bytes(const ib_fft_plan *plan) {
    const cufftType type = plan->key.type;
    size_t entries = 0;
    for (int k = 0; k < plan->key.rank; k++)
        entries += (size_t)plan->key.lengths[k] * (needs_chirp(plan->key.lengths[k]) ? 9 : 1);
    return entries * (type == CUFFT_C2C || type == CUFFT_R2C || type == CUFFT_C2R ? 8 : 16);
}

/* Needs the lock. */
static void keep_plans(ib_gpu *gpu, int count) {
    /* Queued transforms may still read a plan's tables. */
    if (gpu->fft_plan_count > count) ib_driver.cuStreamSynchronize(gpu->stream);
    while (gpu->fft_plan_count > count) ib_cufft.cufftDestroy(gpu->fft_plans[--gpu->fft_plan_count].handle);
}

void ib_fft_drop_plans(ib_gpu *gpu) {
    ib_libraries_enter();
    pthread_mutex_lock(&gpu->fft_lock);
    keep_plans(gpu, 0);
    pthread_mutex_unlock(&gpu->fft_lock);
    ib_libraries_leave();
}

static ib_status make_plan(ib_gpu *gpu, ib_fft_plan *plan, ib_error *err) {
    IB_TRY(IB_CUFFT(gpu, err, cufftCreate, &plan->handle));
    ib_status status = IB_CUFFT(gpu, err, cufftSetAutoAllocation, plan->handle, 0);
    /* With no embedding, cuFFT takes the batch to be dense and ignores the strides and distances. */
    if (status == IB_OK)
        status = IB_CUFFT(gpu, err, cufftMakePlanMany64, plan->handle, plan->key.rank, plan->key.lengths,
                          NULL, 1, 0, NULL, 1, 0, plan->key.type, plan->key.batch, &plan->work_bytes);
    if (status == IB_OK) status = IB_CUFFT(gpu, err, cufftSetStream, plan->handle, gpu->stream);
    if (status != IB_OK) ib_cufft.cufftDestroy(plan->handle);
    return status;
}

static bool take_cached(ib_gpu *gpu, ib_fft_plan *plan) {
    pthread_mutex_lock(&gpu->fft_lock);
    ib_fft_plan *cached = gpu->fft_plans;
    const ib_fft_plan *end = cached + gpu->fft_plan_count;
    while (cached < end && memcmp(&cached->key, &plan->key, sizeof plan->key) != 0) cached++;
    const bool found = cached < end;
    if (found) {
        *plan = *cached;
        memmove(cached, cached + 1, (size_t)(end - cached - 1) * sizeof *plan);
        gpu->fft_plan_count--;
    }
    pthread_mutex_unlock(&gpu->fft_lock);
    return found;
}

ib_status ib_fft_take_plan(ib_gpu *gpu, ib_fft_plan *plan, ib_error *err) {
    if (take_cached(gpu, plan) || make_plan(gpu, plan, err) == IB_OK) return IB_OK;
    /* cuFFT allocates outside the pool, and may report a lack of memory as an internal error. */
    IB_TRY(ib_gpu_trim(gpu, err));
    return make_plan(gpu, plan, err);
}

void ib_fft_return_plan(ib_gpu *gpu, const ib_fft_plan *plan) {
    const size_t most = gpu->total_bytes / KEPT_SHARE_OF_MEMORY;
    size_t bytes = table_bytes(plan);
    if (bytes > most) {
        ib_driver.cuStreamSynchronize(gpu->stream);
        ib_cufft.cufftDestroy(plan->handle);
        return;
    }
    pthread_mutex_lock(&gpu->fft_lock);
    int kept = 0;
    for (; kept < gpu->fft_plan_count && kept < IB_MAX_FFT_PLANS - 1; kept++) {
        bytes += table_bytes(&gpu->fft_plans[kept]);
        if (bytes > most) break;
    }
    keep_plans(gpu, kept);
    memmove(gpu->fft_plans + 1, gpu->fft_plans, (size_t)gpu->fft_plan_count++ * sizeof *plan);
    gpu->fft_plans[0] = *plan;
    pthread_mutex_unlock(&gpu->fft_lock);
}
