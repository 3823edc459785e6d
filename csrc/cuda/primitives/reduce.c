/* Launches a reduction: kernels/reduce.cu describes the teams that this chooses. */
#include "cuda/primitives/call.h"

#define BLOCKS_TO_FILL_A_MULTIPROCESSOR 8
#define PACKS_WORTH_A_THREAD 8
#define MOST_ELEMENTS_A_TEAM ((int64_t)1 << 28) /* each may add a few times to the team's superaccumulator   \
                                                 */

static int64_t blocks_for_outputs(const ib_launch *launch) {
    return ib_divide_up(launch->outputs, IB_BLOCK >> launch->team_bits);
}

static void choose_teams(ib_launch *launch, const ib_gpu *gpu, const ib_plan *plan) {
    const int64_t full_card = (int64_t)gpu->multiprocessors * BLOCKS_TO_FILL_A_MULTIPROCESSOR;
    launch->team_is_adjacent =
        launch->outputs == 1 || ib_abs(plan->axis[plan->ndim - 1].stride[plan->lead]) <
                                    ib_abs(plan->axis[plan->kept - 1].stride[plan->lead]);
    const int to_fill_card = ib_bits_for(ib_divide_up(full_card * IB_BLOCK, launch->outputs));
    const int worthwhile = ib_bits_for(launch->packs / PACKS_WORTH_A_THREAD);
    /* Adjacent members read on from each other, so more of them is better. Otherwise a warp of teams does. */
    const int64_t bits =
        launch->team_is_adjacent
            ? ib_min(ib_max(worthwhile, ib_min(to_fill_card, ib_bits_for(launch->packs))), IB_BLOCK_BITS)
            : ib_min(ib_min(to_fill_card, worthwhile),
                     IB_BLOCK_BITS - ib_bits_for(ib_min(launch->outputs, 32)));
    launch->team_bits = (uint32_t)bits;
    const int64_t splits =
        ib_min(full_card / blocks_for_outputs(launch), (launch->packs >> bits) / PACKS_WORTH_A_THREAD);
    const int64_t length = ib_plan_size(plan, plan->kept, plan->ndim);
    launch->splits = (uint32_t)ib_max(splits, ib_divide_up(length, MOST_ELEMENTS_A_TEAM));
}

ib_status ib_call_reduce(ib_call *call, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    const ib_plan *plan = call->plan;
    ib_launch *geometry = &call->launch;
    choose_teams(geometry, gpu, plan);
    if (geometry->splits == 1) return ib_call_launch(call, blocks_for_outputs(geometry), err);

    const ib_instruction *sink = ib_program_sink(plan->program);
    const size_t record =
        sink->kind == IB_SUM ? sink->op * (size_t)IB_SUM_RECORD_BYTES : IB_FOLD_RECORD_BYTES;
    CUdeviceptr records;
    IB_TRY(ib_gpu_allocate(gpu, &records, (size_t)geometry->outputs * geometry->splits * record, err));
    geometry->records = (char *)(uintptr_t)records;
    ib_status status = ib_call_launch(call, blocks_for_outputs(geometry) * geometry->splits, err);
    geometry->reads_records = geometry->team_is_adjacent = true;
    geometry->team_bits = (uint32_t)ib_min(ib_bits_for(geometry->splits), IB_BLOCK_BITS);
    if (status == IB_OK) status = ib_call_launch(call, blocks_for_outputs(geometry), err);
    ib_gpu_free(gpu, records);
    return status;
}
