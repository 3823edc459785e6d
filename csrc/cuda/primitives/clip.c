/* Launches the sigma clipping of long lines: kernels/clip.cu describes the passes. */
#include "cuda/kernels/clip.h"

#include "core/interrupt.h"
#include "cuda/primitives/statistics.h"

#define PACKS_WORTH_A_BLOCK (8 << IB_CLIP_BLOCK_BITS)
#define MAX_KEYS_A_BLOCK ((int64_t)1 << 28) /* so that its superaccumulators need no carry */

static const ib_kernel_file kernel = {"clip.cu", IB_CLIP_BLOCK_BITS, IB_PACK_ANY, ib_write_request};

static ib_status launch(ib_call *call, ib_clip_args *own, uint32_t step, ib_error *err) {
    own->step = step;
    const int64_t blocks = call->launch.lines * (step == IB_CLIP_PASS ? own->splits : 1);
    return ib_call_launch(call, own, (ib_grid){.blocks = blocks}, err);
}

/* The host looks once a round whether any line goes on. */
static ib_status clip_in_passes(ib_call *call, ib_clip_args *own, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    const CUdeviceptr flag = (CUdeviceptr)(uintptr_t)own->unfinished;
    const int64_t passes_a_round = ib_divide_up(8 * ib_key_size(call->plan->program), IB_CLIP_DIGIT_BITS) +
                                   (own->rule.by_mad ? ib_divide_up(64, IB_CLIP_DIGIT_BITS) : 0);
    IB_TRY(launch(call, own, IB_CLIP_START, err));
    for (unsigned unfinished = true; unfinished;) {
        for (int64_t left = passes_a_round; left > 0; left--) {
            IB_TRY(launch(call, own, IB_CLIP_PASS, err));
            if (left == 1) IB_TRY(IB_CUDA(gpu, err, cuMemsetD8Async, flag, 0, sizeof(uint32_t), gpu->stream));
            IB_TRY(launch(call, own, IB_CLIP_ADVANCE, err));
        }
        unfinished = false;
        IB_TRY(ib_gpu_read_flags(gpu, &unfinished, flag, err));
        if (ib_interrupted()) return IB_EHOOK;
    }
    return IB_OK;
}

ib_status ib_cuda_clip(ib_call *call, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    ib_clip_args own = {.rule = *ib_rule_of(call->plan)};
    IB_TRY(ib_call_prepare(call, &kernel, 0, sizeof own, err));
    const int64_t lines = call->launch.lines;
    own.splits =
        (uint32_t)ib_max(ib_min(ib_blocks_to_fill(gpu) / lines, call->launch.packs / PACKS_WORTH_A_BLOCK),
                         ib_divide_up(ib_line_length(call->plan), MAX_KEYS_A_BLOCK));
    if (own.splits == 1) return launch(call, &own, IB_CLIP_ALL, err);

    const size_t bytes = (size_t)lines * sizeof(ib_clip_record) + sizeof *own.unfinished;
    CUdeviceptr scratch;
    IB_TRY(ib_gpu_allocate(gpu, &scratch, bytes, err));
    own.records = (ib_clip_record *)(uintptr_t)scratch;
    own.unfinished = (uint32_t *)(own.records + lines);
    ib_watch watch;
    ib_watch_begin(&watch);
    ib_status status = IB_CUDA(gpu, err, cuMemsetD8Async, scratch, 0, bytes, gpu->stream);
    if (status == IB_OK) status = clip_in_passes(call, &own, err);
    status = ib_watch_end(&watch, status);
    ib_gpu_free(gpu, scratch);
    return status;
}
