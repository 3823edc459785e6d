/* Launches the lines and select primitives. Their files in kernels/ say who owns what. */
#include "core/primitives/statistics.h"
#include "cuda/primitives/call.h"

_Static_assert(IB_FAULT_ALL_NAN == IB_KERNEL_ALL_NAN, "kernels raise this fault by themselves");

#define BLOCKS_TO_FILL_A_MULTIPROCESSOR 8
#define PACKS_WORTH_A_BLOCK (8 * IB_BLOCK)
#define MAX_KEYS_A_BLOCK ((int64_t)1 << 31) /* its counters have 32 bits */
#define SCRATCH_BYTES ((int64_t)64 << 20)
#define SECTOR_BYTES 32
#define WEIGHTED_LINE_IN_REGISTERS 32 /* it is held sorted and as given; a longer one spills to the stack */

static int64_t line_length(const ib_plan *plan) { return ib_plan_size(plan, plan->kept, plan->ndim); }

int ib_padded_line(const ib_plan *plan) {
    const int64_t length = line_length(plan);
    const bool weighted = ib_program_request(plan->program) & IB_WEIGHTED;
    if (length <= (weighted ? WEIGHTED_LINE_IN_REGISTERS : IB_LINE_IN_REGISTERS) &&
        plan->ndim - plan->kept <= 2)
        return (int)ib_divide_up(length, IB_LINE_STEP) * IB_LINE_STEP;
    return length <= IB_LINE_IN_SHARED ? IB_LINE_IN_SHARED : IB_MAX_SORTED_LINE;
}

size_t ib_limit_bytes(const ib_plan *plan) { return (size_t)line_length(plan) * sizeof(ib_search_limits); }

static void describe_lines(ib_call *call) {
    call->launch.rule = *call->plan->rule;
    call->launch.line_length = line_length(call->plan);
}

static ib_status launch_lines_in_memory(ib_call *call, ib_error *err) {
    const ib_plan *plan = call->plan;
    ib_launch *launch = &call->launch;
    const int padded = ib_padded_line(plan), key_size = ib_key_size(plan->program);
    const int64_t line_bytes = launch->line_length * key_size;
    const bool shared = padded == IB_LINE_IN_SHARED;
    launch->team_is_adjacent =
        launch->outputs == 1 || ib_abs(plan->axis[plan->ndim - 1].stride[plan->lead]) <
                                    ib_abs(plan->axis[plan->kept - 1].stride[plan->lead]);
    const int64_t room = shared                     ? IB_SHARED_LINE_BYTES / line_bytes
                         : launch->team_is_adjacent ? 1
                                                    : SECTOR_BYTES / key_size;
    const int line_bits =
        (int)ib_min(ib_min(ib_bits_for(room + 1) - 1, ib_bits_for(launch->outputs)), IB_BLOCK_BITS);
    launch->team_bits = (uint32_t)(IB_BLOCK_BITS - line_bits);
    int64_t blocks = ib_divide_up(launch->outputs, (int64_t)1 << line_bits);
    if (shared) return ib_call_launch(call, ib_min(blocks, INT32_MAX), err);

    blocks = ib_min(ib_min(blocks, SCRATCH_BYTES / (line_bytes << line_bits)),
                    (int64_t)call->gpu->multiprocessors * BLOCKS_TO_FILL_A_MULTIPROCESSOR);
    CUdeviceptr scratch;
    IB_TRY(ib_gpu_allocate(call->gpu, &scratch, (size_t)(blocks * (line_bytes << line_bits)), err));
    launch->records = (char *)(uintptr_t)scratch;
    const ib_status status = ib_call_launch(call, blocks, err);
    ib_gpu_free(call->gpu, scratch);
    return status;
}

static ib_status stage_limits(void *plan, void *stage, ib_error *err) {
    (void)err;
    memcpy(stage, ((const ib_plan *)plan)->rule->limits, ib_limit_bytes(plan));
    return IB_OK;
}

ib_status ib_call_lines(ib_call *call, ib_error *err) {
    const ib_plan *plan = call->plan;
    ib_launch *launch = &call->launch;
    describe_lines(call);
    if (ib_padded_line(plan) <= IB_LINE_IN_REGISTERS) {
        for (int64_t k = launch->row_length - 1; k < launch->line_length; k += launch->row_length)
            launch->row_ends |= (uint64_t)1 << k;
        return ib_call_launch(call, ib_divide_up(launch->outputs, IB_BLOCK), err);
    }
    if (!plan->rule->limits) return launch_lines_in_memory(call, err);

    CUdeviceptr limits;
    IB_TRY(ib_gpu_allocate(call->gpu, &limits, ib_limit_bytes(plan), err));
    launch->rule.limits = (const ib_search_limits *)(uintptr_t)limits;
    ib_status status = ib_cuda_upload(&call->gpu->device, (void *)(uintptr_t)limits, ib_limit_bytes(plan),
                                      stage_limits, (void *)plan, err);
    if (status == IB_OK) status = launch_lines_in_memory(call, err);
    ib_gpu_free(call->gpu, limits);
    return status;
}

static ib_status select_in_steps(ib_call *call, int64_t searches, CUdeviceptr records, size_t bytes,
                                 ib_error *err) {
    ib_launch *launch = &call->launch;
    IB_TRY(IB_CUDA(call->gpu, err, cuMemsetD8Async, records, 0, bytes, call->gpu->stream));
    launch->records = (char *)(uintptr_t)records;
    for (launch->step = 0; launch->step < 8 * ib_key_size(call->plan->program);
         launch->step += IB_SELECT_BITS) {
        launch->reads_records = false;
        IB_TRY(ib_call_launch(call, searches * launch->splits, err));
        launch->reads_records = true;
        IB_TRY(ib_call_launch(call, searches, err));
    }
    return IB_OK;
}

ib_status ib_call_select(ib_call *call, ib_error *err) {
    ib_launch *launch = &call->launch;
    describe_lines(call);
    const int64_t searches = launch->outputs * launch->rule.ranks;
    const int64_t full_card = (int64_t)call->gpu->multiprocessors * BLOCKS_TO_FILL_A_MULTIPROCESSOR;
    launch->splits = (uint32_t)ib_max(ib_min(full_card / searches, launch->packs / PACKS_WORTH_A_BLOCK),
                                      ib_divide_up(launch->line_length, MAX_KEYS_A_BLOCK));
    if (launch->splits == 1) return ib_call_launch(call, searches, err);

    const size_t bytes = (size_t)searches * sizeof(ib_select_record);
    CUdeviceptr records;
    IB_TRY(ib_gpu_allocate(call->gpu, &records, bytes, err));
    const ib_status status = select_in_steps(call, searches, records, bytes, err);
    ib_gpu_free(call->gpu, records);
    return status;
}
