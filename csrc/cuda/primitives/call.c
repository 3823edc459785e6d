/* What every primitive's run shares: the kernel, its first argument, the launch and the fault word. */
#include "cuda/primitives/call.h"

#define USUAL_AXES 4 /* one kernel serves every plan with up to this many */

static bool has_lines(const ib_plan *plan) { return plan->kept < plan->ndim; }

ib_divider ib_divider_for(int64_t extent) {
    const uint64_t d = (uint64_t)extent, shift = (uint64_t)ib_bits_for(extent);
    return (ib_divider){d, (uint64_t)(((__uint128_t)(((uint64_t)1 << shift) - d) << 64) / d) + 1, shift};
}

static char *append(char *end, const void *data, size_t used, size_t room) {
    memcpy(end, data, used);
    memset(end + used, 0, room - used);
    return end + room;
}

static char *append_axis(char *end, int64_t extent, const int64_t *strides, size_t bytes) {
    const ib_divider size = ib_divider_for(extent);
    return append(append(end, &size, sizeof size, sizeof size), strides, bytes, bytes);
}

static char *append_row(char *end, const ib_plan *plan, const ib_packing *packing) {
    const ib_divider size = ib_divider_for(packing->row_packs);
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

static ib_status lay_out(ib_call *call, ib_kernel_shape shape, size_t own_bytes, ib_error *err) {
    const ib_plan *plan = call->plan;
    const size_t per_operand = (size_t)shape.operands * sizeof(int64_t),
                 per_axis = sizeof(ib_divider) + per_operand;
    const size_t scalar_room = (size_t)shape.scalars * sizeof(ib_scalar);
    if (3 * per_operand + scalar_room + (size_t)shape.axes * per_axis + own_bytes > sizeof call->rest)
        return ib_fail(err, IB_EVALUE,
                       "%d arrays with %d separate axes are too many for one kernel: copy some first",
                       plan->operand_count, plan->ndim);

    const ib_packing packing = call->packing = ib_choose_packing(plan, shape.file, shape.pack);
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
        .lines = ib_plan_size(plan, 0, plan->kept),
        .faults = call->launch.faults,
    };
    char *end = append((char *)call->rest, plan->address, per_operand, per_operand);
    end = append(end, plan->scalars, (size_t)plan->scalar_count * sizeof(ib_scalar), scalar_room);
    end = append_row(end, plan, &packing);
    for (int a = 0; a < plan->ndim; a++)
        if (a != packing.row) end = append_axis(end, plan->axis[a].extent, plan->axis[a].stride, per_operand);
    memset(end, 0, (size_t)(shape.axes - plan->ndim) * per_axis);
    return IB_OK;
}

/* A run's word is kept at 0 for the next, which then needs no allocation and no clearing. */
static ib_status take_fault_word(ib_call *call, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    CUdeviceptr word = atomic_exchange(&gpu->spare_fault_word, 0);
    const bool is_new = !word;
    if (is_new) IB_TRY(ib_gpu_allocate(gpu, &word, IB_FAULT_WORD_BYTES, err));
    call->launch.faults = (uint32_t *)(uintptr_t)word;
    return is_new ? IB_CUDA(gpu, err, cuMemsetD8Async, word, 0, sizeof(uint32_t), gpu->stream) : IB_OK;
}

static ib_status find_kernel(ib_call *call, const ib_program *program, ib_kernel_shape shape,
                             ib_urgency urgency, ib_error *err) {
    call->threads = 1 << shape.file->block_bits;
    return ib_kernel_get(call->gpu, &call->kernel, program, shape, urgency, err);
}

ib_status ib_call_try_to_prepare(ib_call *call, const ib_kernel_file *file, int variant, size_t own_bytes,
                                 ib_urgency urgency, ib_error *err) {
    const ib_plan *plan = call->plan;
    const ib_kernel_shape shape = {.file = file,
                                   .primitive = plan->primitive,
                                   .variant = variant,
                                   .pack = ib_pack_length(plan->program, file, plan->primitive),
                                   .axes = (int)ib_max(plan->ndim, USUAL_AXES),
                                   .operands = plan->operand_count,
                                   .scalars = (int)ib_max(plan->scalar_count, 1)};
    call->runs_program = true;
    IB_TRY(lay_out(call, shape, own_bytes, err));
    IB_TRY(find_kernel(call, plan->program, shape, urgency, err));
    if (!call->can_fault || call->launch.faults) return IB_OK;
    return take_fault_word(call, err);
}

ib_status ib_call_try_fixed_kernel(ib_call *call, const ib_kernel_file *file, ib_instruction which,
                                   ib_urgency urgency, ib_error *err) {
    const ib_program program = {1, {which}};
    call->runs_program = false;
    return find_kernel(call, &program, (ib_kernel_shape){.file = file}, urgency, err);
}

ib_status ib_call_launch(ib_call *call, const void *own, ib_grid grid, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    if (grid.blocks > INT32_MAX)
        return ib_fail(err, IB_EVALUE, "%s: too many elements for one launch", gpu->device.name);
    void *with_program[] = {&call->launch, (void *)own}, *alone[] = {(void *)own};
    return IB_CUDA(gpu, err, cuLaunchKernel, call->kernel.function, (unsigned)grid.blocks, 1, 1,
                   (unsigned)call->threads, 1, 1, (unsigned)grid.shared_bytes, gpu->stream,
                   call->runs_program ? with_program : alone, NULL);
}

ib_status ib_gpu_read_flags(ib_gpu *gpu, unsigned *flags, CUdeviceptr word, ib_error *err) {
    static _Thread_local uint32_t copy; /* which may outlive a failed wait */
    IB_TRY(IB_CUDA(gpu, err, cuMemcpyDtoHAsync_v2, &copy, word, sizeof copy, gpu->stream));
    IB_TRY(IB_CUDA(gpu, err, cuStreamSynchronize, gpu->stream));
    *flags |= copy;
    return IB_OK;
}

static ib_status run(ib_gpu *gpu, const ib_plan *plan, unsigned *faults, ib_error *err) {
    static ib_cuda_primitive *const primitives[] = {
#define IB_PRIMITIVE(name, job, on_cpu, on_cuda, ...) [name] = on_cuda,
#include "core/primitives.def"
#undef IB_PRIMITIVE
    };
    ib_call call;
    call.gpu = gpu;
    call.plan = plan;
    call.can_fault = plan->program && ib_program_can_fault(plan->program);
    call.launch.faults = NULL;
    ib_status status = primitives[plan->primitive](&call, err);
    const CUdeviceptr word = (CUdeviceptr)(uintptr_t)call.launch.faults;
    if (!word) return status;
    unsigned met = 0;
    if (status == IB_OK) status = ib_gpu_read_flags(gpu, &met, word, err);
    *faults |= met;
    if (status == IB_OK && met)
        status = IB_CUDA(gpu, err, cuMemsetD8Async, word, 0, sizeof(uint32_t), gpu->stream);
    ib_gpu_free(gpu, status == IB_OK ? atomic_exchange(&gpu->spare_fault_word, word) : word);
    return status;
}

ib_status ib_cuda_run(ib_device *device, const ib_plan *plan, unsigned *faults, ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    return ib_gpu_leave(run(gpu, plan, faults, err));
}
