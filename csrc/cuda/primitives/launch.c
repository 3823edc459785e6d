/* Runs a plan: chooses the kernel, lays out its argument and launches. */
#include "cuda/primitives/call.h"
#include "cuda/primitives/packs.h"

_Static_assert(IB_FAULT_TOO_FEW == IB_KERNEL_TOO_FEW, "kernels raise this fault by themselves");

#define USUAL_AXES 4                       /* one kernel serves every plan with up to this many */
#define DRAWING_BLOCKS_A_MULTIPROCESSOR 32 /* several waves, so that the last one matters little */

static bool has_lines(const ib_plan *plan) { return plan->kept < plan->ndim; }

static ib_kernel_shape choose_shape(const ib_plan *plan) {
    return (ib_kernel_shape){(int)plan->primitive,
                             ib_pack_length(plan->program, plan->primitive),
                             (int)ib_max(plan->ndim, USUAL_AXES),
                             plan->operand_count,
                             (int)ib_max(plan->scalar_count, 1),
                             plan->primitive == IB_LINES ? ib_padded_line(plan) : 0};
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

static char *append_axis(char *end, int64_t extent, const int64_t *strides, size_t bytes) {
    const ib_divider size = divider(extent);
    return append(append(end, &size, sizeof size, sizeof size), strides, bytes, bytes);
}

static char *append_row(char *end, const ib_plan *plan, const ib_packing *packing) {
    const ib_divider size = divider(packing->row_packs);
    end = append(end, &size, sizeof size, sizeof size);
    const int64_t pitches[] = {packing->pack_pitch, packing->element_pitch, packing->run_pitch};
    for (int p = 0; p < 3; p++) {
        for (int k = 0; k < plan->operand_count; k++) {
            const uint64_t bytes = (uint64_t)pitches[p] * (uint64_t)plan->axis[packing->row].stride[k];
            end = append(end, &bytes, sizeof bytes, sizeof bytes);
        }
    }
    return end;
}

static void describe_patches(ib_launch *launch, const ib_plan *plan, int64_t row_packs) {
    launch->warp_row_bits = (uint32_t)ib_bits_for(ib_max(IB_SECTOR_BYTES / plan->transposed_stride, 2));
    launch->patches_across = divider(ib_divide_up(row_packs, IB_PATCH_PACKS));
    launch->patches_down = divider(ib_divide_up(plan->axis[plan->ndim - 2].extent, IB_PATCH_ROWS));
}

static ib_status lay_out(ib_call *call, ib_kernel_shape shape, ib_error *err) {
    const ib_plan *plan = call->plan;
    const size_t per_operand = (size_t)shape.operands * sizeof(int64_t),
                 per_axis = sizeof(ib_divider) + per_operand;
    const size_t scalar_room = (size_t)shape.scalars * sizeof(ib_scalar);
    const bool takes_limits = plan->rule && plan->rule->limits && shape.line <= IB_LINE_IN_REGISTERS;
    const size_t limit_room = (size_t)(takes_limits ? shape.line : shape.line > 0) * sizeof(ib_search_limits);
    if (3 * per_operand + scalar_room + (size_t)shape.axes * per_axis + limit_room > sizeof call->rest)
        return ib_fail(err, IB_EVALUE,
                       "%d arrays with %d separate axes are too many for one kernel: copy some first",
                       plan->operand_count, plan->ndim);

    const ib_packing packing = ib_choose_packing(plan, shape.pack);
    const int64_t row_length = plan->axis[packing.row].extent;
    const int64_t rows = ib_plan_size(plan, has_lines(plan) ? plan->kept : 0, plan->ndim) / row_length;
    call->launch = (ib_launch){
        .row_length = row_length,
        .pack_pitch = packing.pack_pitch,
        .element_pitch = packing.element_pitch,
        .run_pitch = packing.run_pitch,
        .whole_packs = packing.whole_packs,
        .packs = packing.row_packs * rows,
        .ndim = plan->ndim,
        .kept = plan->kept,
        .interleaves = packing.interleaves,
        .vector_operands = packing.vector_operands,
        .key = plan->stream.key,
        .position = plan->stream.position,
        .outputs = ib_plan_size(plan, 0, plan->kept),
        .room = plan->room,
        .divisor = plan->divisor,
        .ddof = plan->ddof,
        .root = plan->root,
    };
    if (packing.in_patches) describe_patches(&call->launch, plan, packing.row_packs);
    if (plan->primitive == IB_SCATTER) call->launch.lines = divider(call->launch.outputs);
    char *end = append((char *)call->rest, plan->address, per_operand, per_operand);
    end = append(end, plan->scalars, (size_t)plan->scalar_count * sizeof(ib_scalar), scalar_room);
    end = append_row(end, plan, &packing);
    for (int a = 0; a < plan->ndim; a++)
        if (a != packing.row) end = append_axis(end, plan->axis[a].extent, plan->axis[a].stride, per_operand);
    end = append(end, "", 0, (size_t)(shape.axes - plan->ndim) * per_axis);
    if (takes_limits) append(end, plan->rule->limits, ib_limit_bytes(plan), limit_room);
    return IB_OK;
}

ib_status ib_gpu_launch(ib_gpu *gpu, CUfunction function, void *argument, int64_t blocks, ib_error *err) {
    if (blocks > INT32_MAX)
        return ib_fail(err, IB_EVALUE, "%s: too many elements for one launch", gpu->device.name);
    void *parameters[] = {argument};
    return IB_CUDA(gpu, err, cuLaunchKernel, function, (unsigned)blocks, 1, 1, IB_BLOCK, 1, 1, 0, gpu->stream,
                   parameters, NULL);
}

ib_status ib_gpu_read_flags(ib_gpu *gpu, unsigned *flags, CUdeviceptr word, ib_error *err) {
    static _Thread_local uint32_t copy; /* which may outlive a failed wait */
    IB_TRY(IB_CUDA(gpu, err, cuMemcpyDtoHAsync_v2, &copy, word, sizeof copy, gpu->stream));
    IB_TRY(IB_CUDA(gpu, err, cuStreamSynchronize, gpu->stream));
    *flags |= copy;
    return IB_OK;
}

static ib_status launch_map(ib_call *call, ib_error *err) {
    const ib_launch *launch = &call->launch;
    int64_t blocks = ib_divide_up(launch->packs, IB_BLOCK);
    if (ib_program_has(call->plan->program, IB_DRAW))
        blocks = ib_min(blocks, (int64_t)call->gpu->multiprocessors * DRAWING_BLOCKS_A_MULTIPROCESSOR);
    if (!launch->warp_row_bits) return ib_call_launch(call, blocks, err);
    const int64_t patches = (int64_t)(launch->patches_across.extent * launch->patches_down.extent);
    return ib_call_launch(call, ib_plan_size(call->plan, 0, call->plan->ndim - 2) * patches, err);
}

static ib_status launch_plan(ib_call *call, ib_error *err) {
    switch (call->plan->primitive) {
    case IB_MAP: return launch_map(call, err);
    case IB_REDUCE: return ib_call_reduce(call, err);
    case IB_SCAN: return ib_call_scan(call, err);
    case IB_SCATTER: return ib_call_scatter(call, err);
    case IB_LINES: return ib_call_lines(call, err);
    case IB_SELECT: return ib_call_select(call, err);
    default: return ib_call_compact(call, err);
    }
}

static ib_status launch_and_read_faults(ib_call *call, unsigned *faults, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    const CUdeviceptr word = (CUdeviceptr)(uintptr_t)call->launch.faults;
    IB_TRY(IB_CUDA(gpu, err, cuMemsetD8Async, word, 0, sizeof(uint32_t), gpu->stream));
    IB_TRY(launch_plan(call, err));
    return ib_gpu_read_flags(gpu, faults, word, err);
}

static ib_status run(ib_gpu *gpu, const ib_plan *plan, unsigned *faults, ib_error *err) {
    const ib_kernel_shape shape = choose_shape(plan);
    ib_call call;
    call.gpu = gpu;
    call.plan = plan;
    IB_TRY(lay_out(&call, shape, err));
    IB_TRY(ib_kernel_get(gpu, &call.function, plan->program, shape, err));
    if (!ib_program_can_fault(plan->program) && !(plan->rule && plan->rule->warns))
        return launch_plan(&call, err);

    CUdeviceptr word;
    IB_TRY(ib_gpu_allocate(gpu, &word, sizeof(uint32_t), err));
    call.launch.faults = (uint32_t *)(uintptr_t)word;
    const ib_status status = launch_and_read_faults(&call, faults, err);
    ib_gpu_free(gpu, word);
    return status;
}

ib_status ib_cuda_run(ib_device *device, const ib_plan *plan, unsigned *faults, ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    return ib_gpu_leave(run(gpu, plan, faults, err));
}
