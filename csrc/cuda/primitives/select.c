/* Launches a radix selection: kernels/select.cu describes the searches. */
#include "cuda/kernels/select.h"

#include "cuda/primitives/statistics.h"

#define PACKS_WORTH_A_BLOCK (8 << IB_SELECT_BLOCK_BITS)
#define MOST_LISTED 32768                   /* each takes an atomic on one word */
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

static ib_status select_lines(ib_call *call, bool gives_median, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    ib_select_args own = {
        .rule = *ib_rule_of(call->plan), .length = ib_line_length(call->plan), .gives_median = gives_median};
    call->can_fault |= own.rule.warns;
    IB_TRY(ib_call_prepare(call, &kernel, 0, sizeof own, err));
    const int64_t searches = call->launch.lines * own.rule.ranks;
    own.splits =
        (uint32_t)ib_max(ib_min(ib_blocks_to_fill(gpu) / searches, call->launch.packs / PACKS_WORTH_A_BLOCK),
                         ib_divide_up(own.length, MAX_KEYS_A_BLOCK));
    if (own.splits == 1) return ib_call_launch(call, &own, (ib_grid){.blocks = searches}, err);

    const size_t bytes = (size_t)searches * sizeof(ib_select_record);
    if (IB_SELECT_LISTS(ib_key_size(call->plan->program)))
        own.list_room = ib_min(own.length / 32, MOST_LISTED);
    CUdeviceptr records;
    IB_TRY(
        ib_gpu_allocate(gpu, &records, bytes + (size_t)(searches * own.list_room) * sizeof *own.lists, err));
    own.lists = (uint64_t *)(uintptr_t)(records + bytes);
    own.records = (ib_select_record *)(uintptr_t)records;
    ib_status status = IB_CUDA(gpu, err, cuMemsetD8Async, records, 0, bytes, gpu->stream);
    if (status == IB_OK) status = select_in_steps(call, &own, searches, err);
    ib_gpu_free(gpu, records);
    return status;
}

/* Restates a median as a selection by ranks, whose two outputs and ranks are all the median's output. */
static void restate_as_ranked(ib_plan *plan, ib_program *program) {
    ib_instruction *sink = &program->code[program->count - 1];
    const int output = sink->slot;
    sink[0].op = IB_AT_RANK;
    sink[1] = sink[0];
    sink[1].op = IB_AFTER_RANK;
    sink[1].slot++;
    program->count++;
    plan->program = program;
    for (; plan->operand_count < output + 3; plan->operand_count++) {
        plan->address[plan->operand_count] = plan->address[output];
        for (int a = 0; a < plan->ndim; a++)
            plan->axis[a].stride[plan->operand_count] = plan->axis[a].stride[output];
    }
}

/* The median and the percentiles of one value share a kernel, which saves compiling a second. */
ib_status ib_cuda_select(ib_call *call, ib_error *err) {
    const ib_plan *plan = call->plan;
    const ib_instruction *sink = ib_program_sink(plan->program);
    const bool is_median = sink->op == IB_MEDIAN;
    if (!is_median || sink->type != ib_value_type(plan->program, sink->arg[0]) ||
        plan->program->count == IB_MAX_INSTRUCTIONS || plan->operand_count + 2 > IB_MAX_OPERANDS)
        return select_lines(call, is_median, err);
    ib_plan ranked = *plan;
    ib_program program = *plan->program;
    restate_as_ranked(&ranked, &program);
    call->plan = &ranked;
    const ib_status status = select_lines(call, true, err);
    call->plan = plan;
    return status;
}
