/* Launches a compaction: kernels/compact.cu describes its three steps. */
#include "core/primitives/compact.h"

#include "cuda/kernels/compact.h"
#include "cuda/primitives/call.h"

static const ib_kernel_file kernel = {"compact.cu", IB_COMPACT_BLOCK_BITS, IB_PACK_NEIGHBOURS, NULL};

ib_status ib_cuda_compact(ib_call *call, ib_error *err) {
    const ib_compact_job *job = call->plan->job;
    IB_TRY(ib_call_prepare(call, &kernel, 0, sizeof(ib_compact_args), err));
    const int64_t blocks = ib_divide_up(call->launch.packs, call->threads);
    CUdeviceptr counts;
    IB_TRY(ib_gpu_allocate(call->gpu, &counts, (size_t)(blocks + 1) * sizeof(int64_t), err));
    ib_compact_args own = {IB_STEP_COUNT, job->room, (int64_t *)(uintptr_t)counts};
    ib_status status = IB_OK;
    for (; status == IB_OK && own.step <= IB_STEP_WRITE; own.step++)
        status = ib_call_launch(call, &own, (ib_grid){.blocks = own.step == IB_STEP_SCAN ? 1 : blocks}, err);
    ib_gpu_free(call->gpu, counts);
    return status;
}
