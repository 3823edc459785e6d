/* Launches a radix selection: kernels/select.cu describes the searches. */
#include "cuda/kernels/select.h"

#include "cuda/primitives/statistics.h"

#define PACKS_WORTH_A_BLOCK (8 << IB_SELECT_BLOCK_BITS)
#define MAX_KEYS_A_BLOCK ((int64_t)1 << 31) /* its counters have 32 bits */

static const ib_kernel_file kernel = {"select.cu", IB_SELECT_BLOCK_BITS, IB_PACK_ANY, ib_write_request};

static ib_status select_in_steps(ib_call *call, ib_select_args *own, int64_t searches, ib_error *err) {
    for (; own->known_bits < 8 * ib_key_size(call->plan->program); own->known_bits += IB_SELECT_BITS) {
        own->reads_records = false;
        IB_TRY(ib_call_launch(call, own, (ib_grid){.blocks = searches * own->splits}, err));
        own->reads_records = true;
        IB_TRY(ib_call_launch(call, own, (ib_grid){.blocks = searches}, err));
    }
    return IB_OK;
}

ib_status ib_cuda_select(ib_call *call, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    ib_select_args own = {.rule = *ib_rule_of(call->plan), .length = ib_line_length(call->plan)};
    call->can_fault |= own.rule.warns;
    IB_TRY(ib_call_prepare(call, &kernel, 0, sizeof own, err));
    const int64_t searches = call->launch.lines * own.rule.ranks;
    own.splits =
        (uint32_t)ib_max(ib_min(ib_blocks_to_fill(gpu) / searches, call->launch.packs / PACKS_WORTH_A_BLOCK),
                         ib_divide_up(own.length, MAX_KEYS_A_BLOCK));
    if (own.splits == 1) return ib_call_launch(call, &own, (ib_grid){.blocks = searches}, err);

    const size_t bytes = (size_t)searches * sizeof(ib_select_record);
    CUdeviceptr records;
    IB_TRY(ib_gpu_allocate(gpu, &records, bytes, err));
    own.records = (ib_select_record *)(uintptr_t)records;
    ib_status status = IB_CUDA(gpu, err, cuMemsetD8Async, records, 0, bytes, gpu->stream);
    if (status == IB_OK) status = select_in_steps(call, &own, searches, err);
    ib_gpu_free(gpu, records);
    return status;
}
