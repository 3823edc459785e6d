/* Launches a reduction: kernels/reduce.cu describes the teams that this chooses. */
#include "core/primitives/reduce.h"

#include "core/primitives/locate.h"
#include "cuda/jit/instructions.h"
#include "cuda/kernels/reduce.h"
#include "cuda/primitives/call.h"

#define PACKS_WORTH_A_THREAD 8
/* Each element may add a few times to the team's superaccumulator, which takes 2^31 additions. */
#define MOST_ELEMENTS_A_TEAM ((int64_t)1 << 28)

static void write_reducer(FILE *out, const ib_program *program) {
    const ib_instruction *sink = ib_program_sink(program);
    if (sink->kind == IB_SUM) {
        fprintf(out, "#define IB_SUMS %d\n#define IB_COUNTS %d\n#define IB_HAS_PRODUCTS %d\n", sink->op,
                ib_program_has(program, IB_COUNT), ib_program_has_products(program));
        fprintf(out, "#define IB_EXPORTS %d\n", ib_program_has(program, IB_EXPORT));
        fputs("#include \"cuda/kernels/sum.cuh\"\n", out);
        return;
    }
    fprintf(out, "#define IB_TERM_TAG %s\n", ib_value_tag(program, sink->arg[0]));
    if (sink->kind == IB_YIELD) {
        fputs("#include \"cuda/kernels/locate.cuh\"\n", out);
        return;
    }
    const char *tag = ib_value_tag(program, sink->arg[1]);
    fprintf(out, "#define IB_FOLD_TAG %s\n#define IB_FOLD_OP ib_%s_%s\n#define IB_FOLD_IDENTITY %d\n", tag,
            ib_ops[sink->op].name, tag, program->code[sink->arg[1]].slot);
    fputs("#include \"cuda/kernels/fold.cuh\"\n", out);
}

static const ib_kernel_file kernel = {"reduce.cu", IB_REDUCE_BLOCK_BITS, IB_PACK_ANY, write_reducer};

static int64_t blocks_for_lines(const ib_call *call, ib_team_shape team) {
    return ib_divide_up(call->launch.lines, call->threads >> team.bits);
}

static void choose_teams(ib_reduce_args *own, const ib_call *call) {
    const int64_t lines = call->launch.lines, packs = call->launch.packs,
                  full_card = ib_blocks_to_fill(call->gpu);
    const int to_fill_card = ib_bits_for(ib_divide_up(full_card * call->threads, lines));
    const int worthwhile = ib_bits_for(packs / PACKS_WORTH_A_THREAD);
    const bool adjacent = ib_lines_are_compact(call);
    /* Adjacent members read consecutive memory, so the more the better. Otherwise neighbouring teams do, and
     * a block keeps a warp of them. */
    const int64_t bits =
        adjacent
            ? ib_min(ib_max(worthwhile, ib_min(to_fill_card, ib_bits_for(packs))), IB_REDUCE_BLOCK_BITS)
            : ib_min(ib_min(to_fill_card, worthwhile), IB_REDUCE_BLOCK_BITS - ib_bits_for(ib_min(lines, 32)));
    own->team = (ib_team_shape){(uint32_t)bits, adjacent};
    const int64_t splits =
        ib_min(full_card / blocks_for_lines(call, own->team), (packs >> bits) / PACKS_WORTH_A_THREAD);
    const int64_t length = ib_plan_size(call->plan, call->plan->kept, call->plan->ndim);
    own->splits = (uint32_t)ib_max(splits, ib_divide_up(length, MOST_ELEMENTS_A_TEAM));
}

static ib_status launch(ib_call *call, ib_reduce_args own, ib_error *err) {
    IB_TRY(ib_call_prepare(call, &kernel, 0, sizeof own, err));
    choose_teams(&own, call);
    const ib_grid grid = {.blocks = blocks_for_lines(call, own.team) * own.splits};
    if (own.splits == 1) return ib_call_launch(call, &own, grid, err);

    const ib_instruction *sink = ib_program_sink(call->plan->program);
    const size_t record =
        sink->kind == IB_SUM ? sink->op * (size_t)IB_SUM_RECORD_BYTES : IB_FOLD_RECORD_BYTES;
    CUdeviceptr records;
    IB_TRY(ib_gpu_allocate(call->gpu, &records, (size_t)call->launch.lines * own.splits * record, err));
    own.records = (char *)(uintptr_t)records;
    ib_status status = ib_call_launch(call, &own, grid, err);
    own.reads_records = true;
    own.team = (ib_team_shape){(uint32_t)ib_min(ib_bits_for(own.splits), IB_REDUCE_BLOCK_BITS), true};
    if (status == IB_OK)
        status = ib_call_launch(call, &own, (ib_grid){.blocks = blocks_for_lines(call, own.team)}, err);
    ib_gpu_free(call->gpu, records);
    return status;
}

ib_status ib_cuda_reduce(ib_call *call, ib_error *err) {
    const ib_reduce_job *job = call->plan->job;
    const ib_reduce_args own = {
        .divisor = job->divisor, .ddof = job->ddof, .root = job->root, .planes = job->planes};
    return launch(call, own, err);
}

ib_status ib_cuda_locate_extremes(ib_call *call, ib_error *err) {
    call->can_fault = ib_ignores_nan(*(const ib_extreme_rule *)call->plan->job);
    return launch(call, (ib_reduce_args){0}, err);
}
