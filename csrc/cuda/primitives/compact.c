/* Launches either step of a compaction, with a block for each stretch: see kernels/compact.cu. */
#include "core/primitives/compact.h"

#include "cuda/kernels/compact.h"
#include "cuda/primitives/call.h"

static const ib_kernel_file kernel = {"compact.cu", IB_COMPACT_BLOCK_BITS, IB_PACK_NEIGHBOURS, NULL};

ib_status ib_cuda_compact(ib_call *call, ib_error *err) {
    const ib_compact_job *job = call->plan->job;
    ib_stretches *stretches = job->stretches;
    IB_TRY(ib_call_prepare(call, &kernel, 0, sizeof(ib_compact_args), err));
    if (!job->writes) {
        /* Twice the blocks that fill the card, so that those which finish early are replaced. */
        const int64_t blocks = ib_min(2 * ib_blocks_to_fill(call->gpu), IB_MAX_STRETCHES);
        const int64_t round = 2 * (int64_t)call->threads;
        stretches->length = ib_divide_up(call->launch.packs, blocks * round) * round;
        stretches->count = ib_divide_up(call->launch.packs, stretches->length);
    }
    const ib_compact_args own = {job->writes, stretches->length, stretches->kept};
    return ib_call_launch(call, &own, (ib_grid){.blocks = stretches->count}, err);
}
