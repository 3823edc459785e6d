/* Launches the two primitives that write to places which the data chooses. */
#include "core/interrupt.h"
#include "cuda/primitives/call.h"

#define TERMS_WORTH_A_LEVEL 256 /* one thread takes fewer in the time of a launch */
#define THREADS_A_MULTIPROCESSOR 2048

ib_op ib_joining_op(const ib_program *program) {
    const ib_instruction *sink = ib_program_sink(program);
    if (sink->kind != IB_UPDATE || sink->checks) return IB_OP_COUNT;
    /* The element is cast to the terms' type and back at each update, which must not make order show. */
    const ib_dtype own = sink->type, working = ib_value_type(program, sink->arg[0]);
    const bool wraps = ib_is_integer(own) && ib_is_integer(working) && ib_size_of(own) <= ib_size_of(working);
    const bool is_truth = working == IB_b8;
    const bool keeps_order =
        own == working || (ib_kind_of(own) == IB_KIND_FLOAT && ib_kind_of(working) == IB_KIND_FLOAT &&
                           ib_size_of(own) < ib_size_of(working));
    bool joins = false;
    switch (sink->op) {
    case IB_OP_subtract: return wraps ? IB_OP_add : IB_OP_COUNT;
    case IB_OP_add:
    case IB_OP_multiply:
    case IB_OP_bitwise_and:
    case IB_OP_bitwise_or:
    case IB_OP_bitwise_xor: joins = wraps || is_truth; break;
    case IB_OP_minimum:
    case IB_OP_maximum:
    case IB_OP_fmin:
    case IB_OP_fmax:
    case IB_OP_gcd: joins = keeps_order; break;
    case IB_OP_logical_and:
    case IB_OP_logical_or:
    case IB_OP_logical_xor:
    case IB_OP_equal:
    case IB_OP_not_equal: joins = is_truth; break;
    default: break;
    }
    return joins ? sink->op : IB_OP_COUNT;
}

static ib_status launch_step(ib_call *call, int step, int64_t places, ib_error *err) {
    call->launch.step = step;
    call->launch.places = places;
    return ib_call_launch(call, ib_divide_up(places * call->launch.outputs, IB_BLOCK), err);
}

/* Room for this many values in each line, after `header` bytes. */
static ib_status take_scratch(ib_call *call, CUdeviceptr *scratch, size_t header, int64_t values,
                              ib_dtype type, ib_error *err) {
    const size_t bytes = header + (size_t)(values * call->launch.outputs) * (size_t)ib_size_of(type);
    IB_TRY(ib_gpu_allocate(call->gpu, scratch, bytes, err));
    call->launch.records = (char *)(uintptr_t)(*scratch + header);
    return IB_OK;
}

/* Leaves the tree's height as the stage. */
static ib_status build_tree(ib_call *call, CUdeviceptr *scratch, ib_error *err) {
    const ib_program *program = call->plan->program;
    const int64_t terms = call->launch.row_length;
    int height = 0;
    while (terms >> height * IB_BRANCH_BITS > TERMS_WORTH_A_LEVEL) height++;
    /* Lines that fill the card by themselves gain nothing from a tree, and each would need its own. */
    if (height == 0 || call->launch.outputs >= (int64_t)call->gpu->multiprocessors * THREADS_A_MULTIPROCESSOR)
        return IB_OK;
    IB_TRY(take_scratch(call, scratch, 0, ib_nodes_below(terms, height + 1),
                        ib_value_type(program, ib_program_sink(program)->arg[0]), err));
    for (int level = 1; level <= height; level++) {
        call->launch.stage = level;
        IB_TRY(launch_step(call, IB_STEP_SCAN, terms >> level * IB_BRANCH_BITS, err));
    }
    return IB_OK;
}

static ib_status run_whole_pieces(ib_call *call, CUdeviceptr *scratch, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    const int64_t pieces = ib_divide_up(call->launch.row_length, IB_PIECE);
    if (pieces == 1) return IB_OK;
    IB_TRY(take_scratch(call, scratch, sizeof(ib_scalar), pieces, ib_program_sink(call->plan->program)->type,
                        err));
    call->launch.unfinished = (uint32_t *)(uintptr_t)*scratch;
    for (unsigned unfinished = true; unfinished; call->launch.stage++) {
        unfinished = false;
        IB_TRY(IB_CUDA(gpu, err, cuMemsetD8Async, *scratch, 0, sizeof(uint32_t), gpu->stream));
        IB_TRY(launch_step(call, IB_STEP_SCAN, pieces, err));
        IB_TRY(ib_gpu_read_flags(gpu, &unfinished, *scratch, err));
        if (ib_interrupted()) return IB_EHOOK;
    }
    return IB_OK;
}

/* Only the last launch writes to the target, so an interrupted call leaves it as it was. */
static ib_status scatter_sorted(ib_call *call, ib_error *err) {
    const ib_program *program = call->plan->program;
    CUdeviceptr scratch = 0;
    ib_watch watch;
    ib_watch_begin(&watch);
    ib_status status = IB_OK;
    if (ib_program_has(program, IB_UPDATE))
        status = (ib_joining_op(program) == IB_OP_COUNT ? run_whole_pieces : build_tree)(call, &scratch, err);
    status = ib_watch_end(&watch, status);
    if (status == IB_OK) status = launch_step(call, IB_STEP_WRITE, call->launch.row_length, err);
    ib_gpu_free(call->gpu, scratch);
    return status;
}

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
    if (status == IB_OK) status = scatter_sorted(call, err);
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
