/* Runs a plan: chooses the geometry, lays out the kernel's argument and launches. */
#include "cuda/kernels/launch.h"

#include "cuda/kernel.h"

#define MAX_ARGUMENT_BYTES 4096
#define USUAL_AXES 4 /* one kernel serves every plan with up to this many */
#define VECTOR_BYTES 16
#define BLOCKS_TO_FILL_A_MULTIPROCESSOR 8
#define PACKS_WORTH_A_THREAD 8

typedef struct {
    ib_launch launch;
    uint64_t rest[(MAX_ARGUMENT_BYTES - sizeof(ib_launch)) / sizeof(uint64_t)];
} kernel_argument;

static bool reduces(const ib_plan *plan) { return plan->kept < plan->ndim; }

static bool accesses_pack(const ib_instruction *instruction) {
    return instruction->kind == IB_LOAD || instruction->kind == IB_STORE;
}

static ib_kernel_shape choose_shape(const ib_plan *plan) {
    const ib_program *program = plan->program;
    int widest = 1;
    for (int i = 0; i < program->count; i++)
        if (accesses_pack(&program->code[i])) widest = (int)ib_max(widest, ib_size_of(program->code[i].type));
    /* A reduction's threads hold more registers, so fewer run at once, and each must ask for more. */
    int64_t pack = ib_min((reduces(plan) ? 2 : 1) * VECTOR_BYTES / widest, VECTOR_BYTES);
    if (ib_program_has(program, IB_DRAW)) pack = ib_max(pack, 4);
    return (ib_kernel_shape){(int)pack, (int)ib_max(plan->ndim, USUAL_AXES), plan->operand_count,
                             (int)ib_max(plan->scalar_count, 1)};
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

/* The least k with n <= 2^k. */
static int bits_for(int64_t n) { return n <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)n - 1); }

static ib_divider divider(int64_t extent) {
    const uint64_t d = (uint64_t)extent, shift = (uint64_t)bits_for(extent);
    return (ib_divider){d, (uint64_t)(((__uint128_t)(((uint64_t)1 << shift) - d) << 64) / d) + 1, shift};
}

static char *append(char *end, const void *data, size_t used, size_t room) {
    memcpy(end, data, used);
    memset(end + used, 0, room - used);
    return end + room;
}

static ib_status lay_out(kernel_argument *argument, const ib_plan *plan, ib_kernel_shape shape,
                         ib_error *err) {
    const size_t per_operand = (size_t)shape.operands * sizeof(int64_t),
                 per_axis = sizeof(ib_divider) + per_operand;
    const size_t scalar_room = (size_t)shape.scalars * sizeof(ib_scalar);
    if (per_operand + scalar_room + (size_t)shape.axes * per_axis > sizeof argument->rest)
        return ib_fail(err, IB_EVALUE,
                       "%d arrays with %d separate axes are too many for one kernel: copy some first",
                       plan->operand_count, plan->ndim);

    const int last = plan->ndim - 1;
    const int64_t row_length = plan->axis[last].extent, row_packs = ib_divide_up(row_length, shape.pack);
    const uint32_t vector_operands = find_vector_operands(plan, shape.pack);
    const bool neighbours = vector_operands >> plan->lead & 1 || ib_program_has(plan->program, IB_DRAW);
    argument->launch = (ib_launch){
        .row_length = row_length,
        .pack_pitch = neighbours ? shape.pack : 1,
        .element_pitch = neighbours ? 1 : row_packs,
        .packs = row_packs * ib_plan_size(plan, reduces(plan) ? plan->kept : 0, last),
        .ndim = plan->ndim,
        .kept = plan->kept,
        .vector_operands = neighbours ? vector_operands : 0,
        .key = plan->stream.key,
        .position = plan->stream.position,
        .divisor = plan->divisor,
    };
    char *end = append((char *)argument->rest, plan->address, per_operand, per_operand);
    end = append(end, plan->scalars, (size_t)plan->scalar_count * sizeof(ib_scalar), scalar_room);
    for (int a = 0; a <= last; a++) {
        const ib_divider size = divider(a == last ? row_packs : plan->axis[a].extent);
        end = append(end, &size, sizeof size, sizeof size);
        end = append(end, plan->axis[a].stride, per_operand, per_operand);
    }
    memset(end, 0, (size_t)(shape.axes - plan->ndim) * per_axis);
    return IB_OK;
}

static ib_status launch(ib_gpu *gpu, CUfunction function, kernel_argument *argument, int64_t blocks,
                        ib_error *err) {
    if (blocks > INT32_MAX)
        return ib_fail(err, IB_EVALUE, "%s: too many elements for one launch", gpu->device.name);
    void *parameters[] = {argument};
    return IB_CUDA(gpu, err, cuLaunchKernel, function, (unsigned)blocks, 1, 1, IB_BLOCK, 1, 1, 0, gpu->stream,
                   parameters, NULL);
}

static int64_t blocks_for_outputs(const ib_launch *launch) {
    return ib_divide_up(launch->outputs, IB_BLOCK >> launch->team_bits);
}

static void choose_teams(ib_launch *launch, const ib_gpu *gpu, const ib_plan *plan) {
    const int64_t full_card = (int64_t)gpu->multiprocessors * BLOCKS_TO_FILL_A_MULTIPROCESSOR;
    launch->outputs = ib_plan_size(plan, 0, plan->kept);
    launch->team_is_adjacent =
        launch->outputs == 1 || ib_abs(plan->axis[plan->ndim - 1].stride[plan->lead]) <
                                    ib_abs(plan->axis[plan->kept - 1].stride[plan->lead]);
    const int to_fill_card = bits_for(ib_divide_up(full_card * IB_BLOCK, launch->outputs));
    const int worthwhile = bits_for(launch->packs / PACKS_WORTH_A_THREAD);
    /* Adjacent members read on from each other, so more of them is better. Otherwise a warp of teams does. */
    const int64_t bits =
        launch->team_is_adjacent
            ? ib_min(ib_max(worthwhile, ib_min(to_fill_card, bits_for(launch->packs))), IB_BLOCK_BITS)
            : ib_min(ib_min(to_fill_card, worthwhile), IB_BLOCK_BITS - bits_for(ib_min(launch->outputs, 32)));
    launch->team_bits = (uint32_t)bits;
    const int64_t splits =
        ib_min(full_card / blocks_for_outputs(launch), (launch->packs >> bits) / PACKS_WORTH_A_THREAD);
    launch->splits = (uint32_t)ib_max(splits, 1);
}

static ib_status launch_reduction(ib_gpu *gpu, CUfunction function, kernel_argument *argument,
                                  const ib_plan *plan, ib_error *err) {
    ib_launch *geometry = &argument->launch;
    choose_teams(geometry, gpu, plan);
    if (geometry->splits == 1) return launch(gpu, function, argument, blocks_for_outputs(geometry), err);

    const size_t record =
        ib_program_sink(plan->program)->kind == IB_SUM ? IB_SUM_RECORD_BYTES : IB_FOLD_RECORD_BYTES;
    CUdeviceptr records;
    IB_TRY(ib_gpu_allocate(gpu, &records, (size_t)geometry->outputs * geometry->splits * record, err));
    geometry->records = (char *)(uintptr_t)records;
    ib_status status = launch(gpu, function, argument, blocks_for_outputs(geometry) * geometry->splits, err);
    geometry->reads_records = geometry->team_is_adjacent = true;
    geometry->team_bits = (uint32_t)ib_min(bits_for(geometry->splits), IB_BLOCK_BITS);
    if (status == IB_OK) status = launch(gpu, function, argument, blocks_for_outputs(geometry), err);
    ib_gpu_free(gpu, records);
    return status;
}

static ib_status launch_plan(ib_gpu *gpu, CUfunction function, kernel_argument *argument, const ib_plan *plan,
                             ib_error *err) {
    return reduces(plan)
               ? launch_reduction(gpu, function, argument, plan, err)
               : launch(gpu, function, argument, ib_divide_up(argument->launch.packs, IB_BLOCK), err);
}

static ib_status launch_and_read_faults(ib_gpu *gpu, CUfunction function, kernel_argument *argument,
                                        const ib_plan *plan, unsigned *faults, ib_error *err) {
    const CUdeviceptr word = (CUdeviceptr)(uintptr_t)argument->launch.faults;
    IB_TRY(IB_CUDA(gpu, err, cuMemsetD8Async, word, 0, sizeof(uint32_t), gpu->stream));
    IB_TRY(launch_plan(gpu, function, argument, plan, err));
    uint32_t met = 0;
    IB_TRY(IB_CUDA(gpu, err, cuMemcpyDtoHAsync_v2, &met, word, sizeof met, gpu->stream));
    IB_TRY(IB_CUDA(gpu, err, cuStreamSynchronize, gpu->stream));
    *faults |= met;
    return IB_OK;
}

static ib_status run(ib_gpu *gpu, const ib_plan *plan, unsigned *faults, ib_error *err) {
    const ib_kernel_shape shape = choose_shape(plan);
    kernel_argument argument;
    CUfunction function;
    IB_TRY(lay_out(&argument, plan, shape, err));
    IB_TRY(ib_kernel_get(gpu, &function, plan->program, shape, err));
    if (!ib_program_has(plan->program, IB_CHECK)) return launch_plan(gpu, function, &argument, plan, err);

    CUdeviceptr word;
    IB_TRY(ib_gpu_allocate(gpu, &word, sizeof(uint32_t), err));
    argument.launch.faults = (uint32_t *)(uintptr_t)word;
    const ib_status status = launch_and_read_faults(gpu, function, &argument, plan, faults, err);
    ib_gpu_free(gpu, word);
    return status;
}

ib_status ib_cuda_run(ib_device *device, const ib_plan *plan, unsigned *faults, ib_error *err) {
    ib_gpu *gpu = ib_gpu_of(device);
    IB_TRY(ib_gpu_enter(gpu, err));
    return ib_gpu_leave(run(gpu, plan, faults, err));
}
