#include "cuda/runtime/deferred_frees.h"

#include <stdlib.h>

#define KEPT_SHARE_OF_MEMORY 16
#define MOST_KEPT 1024

typedef struct ib_deferred {
    struct ib_deferred *next;
    CUdeviceptr memory;
    size_t bytes;
    bool in_use;  /* by another library, for all that is known */
    CUevent done; /* with that use; may be NULL */
} ib_deferred;

/* The event of a later attempt covers more work, so it is as safe. */
static void mark_end_of_use(ib_gpu *gpu, ib_deferred *entry) {
    CUevent event;
    if (!ib_driver.cuCtxRecordEvent ||
        ib_driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
        return;
    if (ib_driver.cuCtxRecordEvent(gpu->context, event) == CUDA_SUCCESS)
        entry->done = event;
    else
        ib_driver.cuEventDestroy_v2(event);
}

bool ib_defer_free(ib_gpu *gpu, CUdeviceptr memory, size_t bytes, bool exported) {
    ib_deferred *entry = malloc(sizeof *entry);
    if (!entry) return false;
    *entry = (ib_deferred){.memory = memory, .bytes = bytes, .in_use = exported};
    ib_error ignored;
    if (exported && ib_gpu_enter(gpu, &ignored) == IB_OK) {
        mark_end_of_use(gpu, entry);
        ib_gpu_leave(IB_OK);
    }
    pthread_mutex_lock(&gpu->deferred_lock);
    *(gpu->oldest_deferred ? &gpu->newest_deferred->next : &gpu->oldest_deferred) = entry;
    gpu->newest_deferred = entry;
    gpu->deferred_count++;
    gpu->deferred_bytes += bytes;
    pthread_mutex_unlock(&gpu->deferred_lock);
    return true;
}

/* Whether work that our stream is given from now on comes after every use of the oldest. Needs the lock. */
static bool may_free_oldest(ib_gpu *gpu, bool urgent) {
    ib_deferred *entry = gpu->oldest_deferred;
    if (!entry->in_use) return true;
    if (!entry->done) mark_end_of_use(gpu, entry);
    if (entry->done && ib_driver.cuEventQuery(entry->done) == CUDA_SUCCESS) return true;
    if (!urgent) return false;
    if (entry->done && ib_driver.cuStreamWaitEvent(gpu->stream, entry->done, 0) == CUDA_SUCCESS) return true;
    if (ib_driver.cuCtxSynchronize() != CUDA_SUCCESS)
        return false; /* a lasting error shows at the next call */
    for (; entry; entry = entry->next) entry->in_use = false;
    return true;
}

static ib_deferred *take_oldest(ib_gpu *gpu, bool urgent) {
    pthread_mutex_lock(&gpu->deferred_lock);
    ib_deferred *entry = gpu->oldest_deferred && may_free_oldest(gpu, urgent) ? gpu->oldest_deferred : NULL;
    if (entry) {
        gpu->oldest_deferred = entry->next;
        gpu->deferred_count--;
        gpu->deferred_bytes -= entry->bytes;
    }
    pthread_mutex_unlock(&gpu->deferred_lock);
    return entry;
}

void ib_free_deferred(ib_gpu *gpu, bool urgent) {
    for (ib_deferred *entry; gpu->deferred_count && (entry = take_oldest(gpu, urgent)); free(entry)) {
        if (entry->done) ib_driver.cuEventDestroy_v2(entry->done);
        ib_gpu_free(gpu, entry->memory);
    }
}

bool ib_too_much_is_deferred(const ib_gpu *gpu) {
    return gpu->deferred_count > MOST_KEPT || gpu->deferred_bytes > gpu->total_bytes / KEPT_SHARE_OF_MEMORY;
}
