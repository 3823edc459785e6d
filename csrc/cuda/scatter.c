/* Launches the two primitives that write to places which the data chooses. */
#include "cuda/call.h"

ib_status ib_call_scatter(ib_call *call, ib_error *err) {
    const ib_plan *plan = call->plan;
    const ib_instruction *sink = ib_program_sink(plan->program);
    const int64_t length = call->launch.row_length;
    CUdeviceptr scratch;
    IB_TRY(ib_gpu_allocate(call->gpu, &scratch, 2 * (size_t)length * sizeof(int64_t), err));
    int64_t *offsets = (int64_t *)(uintptr_t)scratch, *order = offsets + length;
    /* Offsets are aligned, and those within one span differ in their low bits, whatever their signs. */
    const ib_sort sort = {IB_u64,
                          ib_bits_for(ib_size_of(ib_dtypes[sink->type].part)),
                          ib_bits_for(plan->room),
                          1,
                          length,
                          (const void *)plan->address[sink->slot - 1],
                          offsets,
                          order,
                          {0, 0},
                          NULL};
    call->launch.offsets = offsets;
    call->launch.order = order;
    ib_status status = ib_gpu_sort(call->gpu, &sort, err);
    if (status == IB_OK)
        status = ib_call_launch(call, ib_divide_up(length * call->launch.outputs, IB_BLOCK), err);
    ib_gpu_free(call->gpu, scratch);
    return status;
}

ib_status ib_call_compact(ib_call *call, ib_error *err) {
    ib_launch *launch = &call->launch;
    const int64_t blocks = ib_divide_up(launch->packs, IB_BLOCK);
    CUdeviceptr counts;
    IB_TRY(ib_gpu_allocate(call->gpu, &counts, (size_t)(blocks + 1) * sizeof(int64_t), err));
    launch->counts = (int64_t *)(uintptr_t)counts;
    ib_status status = IB_OK;
    for (launch->step = IB_STEP_COUNT; status == IB_OK && launch->step <= IB_STEP_WRITE; launch->step++)
        status = ib_call_launch(call, launch->step == IB_STEP_SCAN ? 1 : blocks, err);
    ib_gpu_free(call->gpu, counts);
    return status;
}
