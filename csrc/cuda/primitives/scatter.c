/* Launches a scatter. kernels/assign.cu describes an assignment, and kernels/scatter.cu the stages of an
 * update, whose offsets are sorted first. */
#include "core/primitives/scatter.h"

#include "core/interrupt.h"
#include "cuda/jit/instructions.h"
#include "cuda/kernels/scatter.h"
#include "cuda/primitives/sort.h"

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

static void write_term_type(FILE *out, const ib_program *program) {
    fprintf(out, "typedef ib_%s ib_term;\n", ib_value_tag(program, ib_program_sink(program)->arg[0]));
}

static const ib_kernel_file kernel = {"scatter.cu", IB_SCATTER_BLOCK_BITS, IB_PACK_OF_ONE, write_term_type};
static const ib_kernel_file assign_kernel = {"assign.cu", IB_SCATTER_BLOCK_BITS, IB_PACK_OF_ONE,
                                             write_term_type};

static ib_status launch(ib_call *call, ib_scatter_args *own, int64_t places, ib_error *err) {
    own->places = places;
    return ib_call_launch(call, own,
                          (ib_grid){.blocks = ib_divide_up(places * call->launch.lines, call->threads)}, err);
}

/* Room for this many values in each line, after `header` bytes. */
static ib_status take_scratch(ib_call *call, ib_scatter_args *own, CUdeviceptr *scratch, size_t header,
                              int64_t values, ib_dtype type, ib_error *err) {
    const size_t bytes = header + (size_t)(values * call->launch.lines) * (size_t)ib_size_of(type);
    IB_TRY(ib_gpu_allocate(call->gpu, scratch, bytes, err));
    own->scratch = (char *)(uintptr_t)(*scratch + header);
    return IB_OK;
}

/* Leaves the tree's height as the stage. */
static ib_status build_tree(ib_call *call, ib_scatter_args *own, CUdeviceptr *scratch, ib_error *err) {
    const ib_program *program = call->plan->program;
    const int64_t terms = call->launch.row_length;
    int height = 0;
    while (terms >> height * IB_BRANCH_BITS > TERMS_WORTH_A_LEVEL) height++;
    /* Lines that fill the card by themselves gain nothing from a tree, and each would need its own. */
    if (height == 0 || call->launch.lines >= (int64_t)call->gpu->multiprocessors * THREADS_A_MULTIPROCESSOR)
        return IB_OK;
    IB_TRY(take_scratch(call, own, scratch, 0, ib_nodes_below(terms, height + 1),
                        ib_value_type(program, ib_program_sink(program)->arg[0]), err));
    for (int level = 1; level <= height; level++) {
        own->stage = level;
        IB_TRY(launch(call, own, terms >> level * IB_BRANCH_BITS, err));
    }
    return IB_OK;
}

static ib_status run_whole_pieces(ib_call *call, ib_scatter_args *own, CUdeviceptr *scratch, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    const int64_t pieces = ib_divide_up(call->launch.row_length, IB_PIECE);
    if (pieces == 1) return IB_OK;
    IB_TRY(take_scratch(call, own, scratch, sizeof(ib_scalar), pieces,
                        ib_program_sink(call->plan->program)->type, err));
    own->unfinished = (uint32_t *)(uintptr_t)*scratch;
    for (unsigned unfinished = true; unfinished; own->stage++) {
        unfinished = false;
        IB_TRY(IB_CUDA(gpu, err, cuMemsetD8Async, *scratch, 0, sizeof(uint32_t), gpu->stream));
        IB_TRY(launch(call, own, pieces, err));
        IB_TRY(ib_gpu_read_flags(gpu, &unfinished, *scratch, err));
        if (ib_interrupted()) return IB_EHOOK;
    }
    return IB_OK;
}

/* Only the last launch writes to the target, so an interrupted call leaves it as it was. */
static ib_status scatter_sorted(ib_call *call, ib_scatter_args *own, ib_error *err) {
    const ib_program *program = call->plan->program;
    CUdeviceptr scratch = 0;
    ib_watch watch;
    ib_watch_begin(&watch);
    ib_status status =
        (ib_joining_op(program) == IB_OP_COUNT ? run_whole_pieces : build_tree)(call, own, &scratch, err);
    status = ib_watch_end(&watch, status);
    own->writes = true;
    if (status == IB_OK) status = launch(call, own, call->launch.row_length, err);
    ib_gpu_free(call->gpu, scratch);
    return status;
}

static ib_status assign(ib_call *call, const int64_t *offsets, int64_t most_distinct, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    IB_TRY(ib_call_prepare(call, &assign_kernel, 0, sizeof(ib_assign_args), err));
    const int64_t length = call->launch.row_length, lines = call->launch.lines;
    ib_assign_args own = {.table_bits = ib_bits_for(ib_min(length, most_distinct)) + 1,
                          .lines = ib_divider_for(lines),
                          .offsets = offsets};
    const size_t bytes = sizeof(uint64_t) << own.table_bits;
    CUdeviceptr table;
    IB_TRY(ib_gpu_allocate(gpu, &table, bytes, err));
    own.table = (uint64_t *)(uintptr_t)table;
    ib_status status = IB_CUDA(gpu, err, cuMemsetD8Async, table, 0, bytes, gpu->stream);
    if (status == IB_OK)
        status = ib_call_launch(call, &own, (ib_grid){.blocks = ib_divide_up(length, call->threads)}, err);
    own.writes = true;
    if (status == IB_OK)
        status =
            ib_call_launch(call, &own, (ib_grid){.blocks = ib_divide_up(length * lines, call->threads)}, err);
    ib_gpu_free(gpu, table);
    return status;
}

ib_status ib_cuda_scatter(ib_call *call, ib_error *err) {
    const ib_plan *plan = call->plan;
    const ib_scatter_job *job = plan->job;
    const ib_instruction *sink = ib_program_sink(plan->program);
    const int64_t *given = (const int64_t *)plan->address[sink->slot - 1];
    const int alignment = ib_size_of(ib_dtypes[sink->type].part);
    if (sink->kind == IB_PUT) return assign(call, given, ib_divide_up(job->span, alignment), err);
    IB_TRY(ib_call_prepare(call, &kernel, 0, sizeof(ib_scatter_args), err));
    const int64_t length = call->launch.row_length;
    CUdeviceptr scratch;
    IB_TRY(ib_gpu_allocate(call->gpu, &scratch, 2 * (size_t)length * sizeof(int64_t), err));
    int64_t *offsets = (int64_t *)(uintptr_t)scratch, *order = offsets + length;
    /* Offsets are aligned, and those within one span differ in their low bits, whatever their signs. */
    const ib_radix_sort sort = {.key_size = sizeof(int64_t),
                                .first_bit = ib_bits_for(alignment),
                                .last_bit = ib_bits_for(job->span),
                                .lines = 1,
                                .length = length,
                                .keys = given,
                                .sorted_keys = offsets,
                                .order = order};
    ib_scatter_args own = {.lines = ib_divider_for(call->launch.lines), .offsets = offsets, .order = order};
    ib_status status = ib_gpu_radix_sort(call->gpu, &sort, err);
    if (status == IB_OK) status = scatter_sorted(call, &own, err);
    ib_gpu_free(call->gpu, scratch);
    return status;
}
