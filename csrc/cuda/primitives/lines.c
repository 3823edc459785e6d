/* Launches the lines primitive: kernels/lines.cu says where each line is sorted. */
#include "cuda/kernels/lines.h"

#include "cuda/primitives/statistics.h"

#define SHARED_BYTES 32768 /* for the keys of a block's lines */
#define SCRATCH_BYTES ((int64_t)64 << 20)
#define WEIGHTED_LINE_IN_REGISTERS 32 /* it is held sorted and as given; a longer one spills to the stack */
/* A call that comes again for this many elements is likely in a loop, and so waits for its own kernel. */
#define WORTH_WAITING_FOR ((int64_t)1 << 24)

static const ib_kernel_file kernel = {"lines.cu", IB_LINES_BLOCK_BITS, IB_PACK_OF_ONE, ib_write_request};

/* One of a few lengths, each of which has its own kernel. */
static int padded_length(const ib_plan *plan) {
    const int64_t length = ib_line_length(plan);
    const bool weighted = ib_program_request(plan->program) & IB_WEIGHTED;
    if (length <= (weighted ? WEIGHTED_LINE_IN_REGISTERS : IB_LINE_IN_REGISTERS) &&
        plan->ndim - plan->kept <= 2)
        return (int)ib_divide_up(length, IB_LINE_STEP) * IB_LINE_STEP;
    return length <= IB_LINE_IN_SHARED ? IB_LINE_IN_SHARED : IB_MAX_SORTED_LINE;
}

/* Of a forward search's limits. */
static size_t limit_bytes(const ib_plan *plan) {
    return (size_t)ib_line_length(plan) * sizeof(ib_search_limits);
}

/* The kernel's argument has room for one limit or, in a forward search in registers, for all. */
typedef struct {
    ib_lines_args head;
    ib_search_limits limits[IB_LINE_IN_REGISTERS];
} args_and_limits;

static ib_status launch_in_registers(ib_call *call, args_and_limits *own, ib_error *err) {
    const int64_t row_length = call->launch.row_length;
    for (int64_t k = row_length - 1; k < own->head.length; k += row_length)
        own->head.row_ends |= (uint64_t)1 << k;
    if (own->head.rule.limits) memcpy(own->limits, own->head.rule.limits, limit_bytes(call->plan));
    return ib_call_launch(call, own, (ib_grid){.blocks = ib_divide_up(call->launch.lines, call->threads)},
                          err);
}

static ib_status launch_in_memory(ib_call *call, args_and_limits *own, ib_error *err) {
    const int key_size = ib_key_size(call->plan->program);
    const int64_t lines = call->launch.lines,
                  pieces = ib_divide_up(own->head.length * key_size, IB_LINE_PIECE_BYTES),
                  line_bytes = pieces * IB_LINE_PIECE_BYTES;
    const bool shared = own->head.length <= IB_LINE_IN_SHARED, adjacent = ib_lines_are_compact(call);
    const int64_t room = shared ? SHARED_BYTES / line_bytes : adjacent ? 1 : IB_SECTOR_BYTES / key_size;
    const int line_bits =
        (int)ib_min(ib_min(ib_bits_for(room + 1) - 1, ib_bits_for(lines)), IB_LINES_BLOCK_BITS);
    own->head.team = (ib_team_shape){(uint32_t)(IB_LINES_BLOCK_BITS - line_bits), adjacent};
    const int64_t block_bytes = (line_bytes + (shared ? pieces * key_size : 0)) << line_bits;
    int64_t blocks = ib_divide_up(lines, (int64_t)1 << line_bits);
    if (shared) return ib_call_launch(call, own, (ib_grid){ib_min(blocks, INT32_MAX), block_bytes}, err);

    blocks = ib_min(ib_min(blocks, SCRATCH_BYTES / block_bytes), ib_blocks_to_fill(call->gpu));
    CUdeviceptr scratch;
    IB_TRY(ib_gpu_allocate(call->gpu, &scratch, (size_t)(blocks * block_bytes), err));
    own->head.scratch = (void *)(uintptr_t)scratch;
    const ib_status status = ib_call_launch(call, own, (ib_grid){.blocks = blocks}, err);
    ib_gpu_free(call->gpu, scratch);
    return status;
}

static ib_status stage_limits(void *plan, void *stage, ib_error *err) {
    (void)err;
    memcpy(stage, ib_rule_of(plan)->limits, limit_bytes(plan));
    return IB_OK;
}

static ib_status prepare(ib_call *call, int padded, ib_urgency urgency, ib_error *err) {
    const int limits = padded <= IB_LINE_IN_REGISTERS && ib_rule_of(call->plan)->limits ? padded : 2;
    const size_t own_bytes = sizeof(ib_lines_args) + (size_t)limits * sizeof(ib_search_limits);
    return ib_call_try_to_prepare(call, &kernel, padded, own_bytes, urgency, err);
}

static ib_status launch(ib_call *call, bool in_registers, ib_error *err) {
    const ib_plan *plan = call->plan;
    const ib_line_rule *rule = ib_rule_of(plan);
    args_and_limits own = {.head = {.rule = *rule, .length = ib_line_length(plan)}};
    if (in_registers) return launch_in_registers(call, &own, err);
    if (!rule->limits) return launch_in_memory(call, &own, err);

    CUdeviceptr limits;
    IB_TRY(ib_gpu_allocate(call->gpu, &limits, limit_bytes(plan), err));
    own.head.rule.limits = (const ib_search_limits *)(uintptr_t)limits;
    ib_status status = ib_cuda_upload(&call->gpu->device, (void *)(uintptr_t)limits, limit_bytes(plan),
                                      stage_limits, (void *)plan, err);
    if (status == IB_OK) status = launch_in_memory(call, &own, err);
    ib_gpu_free(call->gpu, limits);
    return status;
}

/* Each length in registers has a kernel of its own. While that is compiled, on another thread, the program's
 * one kernel for shared memory stands in. */
ib_status ib_cuda_lines(ib_call *call, ib_error *err) {
    const int padded = padded_length(call->plan);
    const ib_interpreter_use use = ib_cuda_interpreter_use;
    const bool in_registers = padded <= IB_LINE_IN_REGISTERS;
    call->can_fault |= ib_rule_of(call->plan)->warns;
    if (in_registers && use != IB_INTERPRET_NEVER) {
        IB_TRY(prepare(call, padded, IB_LOOK_ONLY, err));
        const bool would_wait =
            call->kernel.is_compiling && ib_plan_size(call->plan, 0, call->plan->ndim) >= WORTH_WAITING_FOR;
        if (use == IB_INTERPRET_ALWAYS || !(call->kernel.function || would_wait)) {
            IB_TRY(prepare(call, IB_LINE_IN_SHARED, IB_COMPILE_NOW, err));
            IB_TRY(launch(call, false, err));
            return use == IB_INTERPRET_ALWAYS ? IB_OK : prepare(call, padded, IB_COMPILE_LATER, err);
        }
        if (call->kernel.function) return launch(call, true, err);
    }
    IB_TRY(prepare(call, padded, IB_COMPILE_NOW, err));
    return launch(call, in_registers, err);
}
