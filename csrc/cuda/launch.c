/* Runs a plan: chooses the kernel, lays out its argument and launches. */
#include "cuda/call.h"

_Static_assert(IB_FAULT_TOO_FEW == IB_KERNEL_TOO_FEW, "kernels raise this fault by themselves");

#define USUAL_AXES 4 /* one kernel serves every plan with up to this many */
#define VECTOR_BYTES 16
#define SECTOR_BYTES 32

static bool has_lanes(const ib_plan *plan) { return plan->kept < plan->ndim; }

/* Whether a pack's elements must be neighbours. */
static bool follows_order(const ib_plan *plan) {
    return (plan->primitive != IB_MAP && plan->primitive != IB_REDUCE && plan->primitive != IB_SELECT) ||
           ib_program_has(plan->program, IB_DRAW);
}

static bool accesses_pack(const ib_instruction *instruction) {
    return instruction->kind == IB_LOAD || instruction->kind == IB_STORE;
}

static ib_kernel_shape choose_shape(const ib_plan *plan) {
    const ib_program *program = plan->program;
    int widest = 1;
    for (int i = 0; i < program->count; i++) {
        const ib_instruction *instruction = &program->code[i];
        if (accesses_pack(instruction) || instruction->kind == IB_PUT || instruction->kind == IB_UPDATE)
            widest = (int)ib_max(widest, ib_size_of(instruction->type));
    }
    /* Threads that walk lanes hold more registers, so fewer run at once, and each must ask for more. */
    int64_t pack = ib_min((has_lanes(plan) ? 2 : 1) * VECTOR_BYTES / widest, VECTOR_BYTES);
    if (ib_program_has(program, IB_DRAW)) pack = ib_max(pack, 4);
    if (plan->primitive == IB_SCATTER || plan->primitive == IB_LANES) pack = 1;
    return (ib_kernel_shape){(int)plan->primitive,
                             (int)pack,
                             (int)ib_max(plan->ndim, USUAL_AXES),
                             plan->operand_count,
                             (int)ib_max(plan->scalar_count, 1),
                             plan->primitive == IB_LANES ? ib_padded_lane(plan) : 0};
}

static uint32_t find_vector_operands(const ib_plan *plan, int pack) {
    uint32_t operands = 0;
    for (int i = 0; i < plan->program->count; i++) {
        const ib_instruction *instruction = &plan->program->code[i];
        if (!accesses_pack(instruction)) continue;
        const int slot = instruction->slot, size = ib_size_of(instruction->type);
        uint64_t offsets = plan->address[slot];
        for (int a = 0; a < plan->ndim - 1; a++) offsets |= (uint64_t)plan->axis[a].stride[slot];
        const bool contiguous = plan->axis[plan->ndim - 1].stride[slot] == size || pack == 1;
        if (contiguous && offsets % (uint64_t)ib_min((int64_t)size * pack, VECTOR_BYTES) == 0)
            operands |= 1u << slot;
    }
    return operands;
}

static ib_divider divider(int64_t extent) {
    const uint64_t d = (uint64_t)extent, shift = (uint64_t)ib_bits_for(extent);
    return (ib_divider){d, (uint64_t)(((__uint128_t)(((uint64_t)1 << shift) - d) << 64) / d) + 1, shift};
}

static char *append(char *end, const void *data, size_t used, size_t room) {
    memcpy(end, data, used);
    memset(end + used, 0, room - used);
    return end + room;
}

static ib_status lay_out(ib_call *call, ib_kernel_shape shape, ib_error *err) {
    const ib_plan *plan = call->plan;
    const size_t per_operand = (size_t)shape.operands * sizeof(int64_t),
                 per_axis = sizeof(ib_divider) + per_operand;
    const size_t scalar_room = (size_t)shape.scalars * sizeof(ib_scalar);
    if (per_operand + scalar_room + (size_t)shape.axes * per_axis > sizeof call->rest)
        return ib_fail(err, IB_EVALUE,
                       "%d arrays with %d separate axes are too many for one kernel: copy some first",
                       plan->operand_count, plan->ndim);

    const int last = plan->ndim - 1;
    const int64_t row_length = plan->axis[last].extent, row_packs = ib_divide_up(row_length, shape.pack);
    const uint32_t vector_operands = find_vector_operands(plan, shape.pack);
    const bool neighbours = vector_operands >> plan->lead & 1 || follows_order(plan);
    call->launch = (ib_launch){
        .row_length = row_length,
        .pack_pitch = neighbours ? shape.pack : 1,
        .element_pitch = neighbours ? 1 : row_packs,
        .packs = row_packs * ib_plan_size(plan, has_lanes(plan) ? plan->kept : 0, last),
        .ndim = plan->ndim,
        .kept = plan->kept,
        .vector_operands = neighbours ? vector_operands : 0,
        .key = plan->stream.key,
        .position = plan->stream.position,
        .outputs = ib_plan_size(plan, 0, plan->kept),
        .room = plan->room,
        .divisor = plan->divisor,
        .ddof = plan->ddof,
        .root = plan->root,
    };
    char *end = append((char *)call->rest, plan->address, per_operand, per_operand);
    end = append(end, plan->scalars, (size_t)plan->scalar_count * sizeof(ib_scalar), scalar_room);
    for (int a = 0; a <= last; a++) {
        const ib_divider size = divider(a == last ? row_packs : plan->axis[a].extent);
        end = append(end, &size, sizeof size, sizeof size);
        end = append(end, plan->axis[a].stride, per_operand, per_operand);
    }
    memset(end, 0, (size_t)(shape.axes - plan->ndim) * per_axis);
    return IB_OK;
}

ib_status ib_gpu_launch(ib_gpu *gpu, CUfunction function, void *argument, int64_t blocks, ib_error *err) {
    if (blocks > INT32_MAX)
        return ib_fail(err, IB_EVALUE, "%s: too many elements for one launch", gpu->device.name);
    void *parameters[] = {argument};
    return IB_CUDA(gpu, err, cuLaunchKernel, function, (unsigned)blocks, 1, 1, IB_BLOCK, 1, 1, 0, gpu->stream,
                   parameters, NULL);
}

static ib_status launch_map(ib_call *call, ib_kernel_shape shape, ib_error *err) {
    const ib_plan *plan = call->plan;
    ib_launch *launch = &call->launch;
    const int64_t row_packs = ib_divide_up(launch->row_length, shape.pack);
    if (!plan->transposed_stride || row_packs < IB_PATCH_PACKS ||
        plan->axis[plan->ndim - 2].extent < IB_PATCH_ROWS)
        return ib_call_launch(call, ib_divide_up(launch->packs, IB_BLOCK), err);
    const int64_t across = ib_divide_up(row_packs, IB_PATCH_PACKS);
    const int64_t down = ib_divide_up(plan->axis[plan->ndim - 2].extent, IB_PATCH_ROWS);
    launch->warp_row_bits = (uint32_t)ib_bits_for(ib_max(SECTOR_BYTES / plan->transposed_stride, 2));
    launch->patches_across = divider(across);
    launch->patches_down = divider(down);
    return ib_call_launch(call, ib_plan_size(plan, 0, plan->ndim - 2) * down * across, err);
}

static ib_status launch_plan(ib_call *call, ib_kernel_shape shape, ib_error *err) {
    switch (call->plan->primitive) {
    case IB_MAP: return launch_map(call, shape, err);
    case IB_REDUCE: return ib_call_reduce(call, err);
    case IB_SCAN: return ib_call_launch(call, ib_divide_up(call->launch.outputs, IB_BLOCK), err);
    case IB_SCATTER: return ib_call_scatter(call, err);
    case IB_LANES: return ib_call_lanes(call, err);
    case IB_SELECT: return ib_call_select(call, err);
    default: return ib_call_compact(call, err);
    }
}

static ib_status launch_and_read_faults(ib_call *call, ib_kernel_shape shape, unsigned *faults,
                                        ib_error *err) {
    ib_gpu *gpu = call->gpu;
    const CUdeviceptr word = (CUdeviceptr)(uintptr_t)call->launch.faults;
    IB_TRY(IB_CUDA(gpu, err, cuMemsetD8Async, word, 0, sizeof(uint32_t), gpu->stream));
    IB_TRY(launch_plan(call, shape, err));
    uint32_t met = 0;
    IB_TRY(IB_CUDA(gpu, err, cuMemcpyDtoHAsync_v2, &met, word, sizeof met, gpu->stream));
    IB_TRY(IB_CUDA(gpu, err, cuStreamSynchronize, gpu->stream));
    *faults |= met;
    return IB_OK;
}

static ib_status run(ib_gpu *gpu, const ib_plan *plan, unsigned *faults, ib_error *err) {
    const ib_kernel_shape shape = choose_shape(plan);
    ib_call call;
    call.gpu = gpu;
    call.plan = plan;
    IB_TRY(lay_out(&call, shape, err));
    IB_TRY(ib_kernel_get(gpu, &call.function, plan->program, shape, err));
    if (!ib_program_can_fault(plan->program) && !(plan->rule && plan->rule->warns))
        return launch_plan(&call, shape, err);

    CUdeviceptr word;
    IB_TRY(ib_gpu_allocate(gpu, &word, sizeof(uint32_t), err));
    call.launch.faults = (uint32_t *)(uintptr_t)word;
    const ib_status status = launch_and_read_faults(&call, shape, faults, err);
    ib_gpu_free(gpu, word);
    return status;
}

ib_status ib_cuda_run(ib_device *device, const ib_plan *plan, unsigned *faults, ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    return ib_gpu_leave(run(gpu, plan, faults, err));
}
