/* Launches a block scan: kernels/block_scan.cu describes its steps. */
#include "core/primitives/block_scan.h"

#include "cuda/jit/instructions.h"
#include "cuda/kernels/block_scan.h"
#include "cuda/primitives/call.h"

#define WARP 32

/* A NaN that plain arithmetic makes may have any bits, since the program makes each result canonical. */
static void write_join(FILE *out, const ib_program *program, int i) {
    const ib_instruction *part = &program->code[i];
    if (part->type == IB_f64 && (part->op == IB_OP_add || part->op == IB_OP_multiply))
        fprintf(out, "b.v%d = a.v%d %c b.v%d; ", i, i, part->op == IB_OP_add ? '+' : '*', i);
    else
        fprintf(out, "b.v%d = ib_%s_%s(a.v%d, b.v%d); ", i, ib_ops[part->op].name, ib_value_tag(program, i),
                i, i);
}

static void write_parts(FILE *out, const ib_program *program) {
    const ib_block_scan_job job = ib_find_scan_parts(program);
    const int first = job.first_part, end = first + job.parts;
    const ib_op op = program->code[first].op;
    const bool is_long = ib_uses_libm(program) || op == IB_OP_hypot || op == IB_OP_gcd || op == IB_OP_lcm;
    fputs("#include \"math/scan_order.h\"\nstruct ib_parts { ", out);
    for (int i = first; i < end; i++) fprintf(out, "ib_%s v%d; ", ib_value_tag(program, i), i);
    fprintf(out, "};\n%s ib_parts ib_join(ib_parts a, ib_parts b) { ", is_long ? "IB_RARE" : "IB_INLINE");
    for (int i = first; i < end; i++) write_join(out, program, i);
    fputs("return b; }\nIB_INLINE ib_parts ib_normalised(ib_parts a) { ", out);
    if (job.parts == 2)
        fprintf(out, "a.v%d += ib_normalise_%s(&a.v%d); ", first + 1, ib_value_tag(program, first), first);
    fputs("return a; }\n", out);
}

static const ib_kernel_file kernel = {.name = "block_scan.cu",
                                      .block_bits = IB_BLOCK_SCAN_BLOCK_BITS,
                                      .packs = IB_PACK_OF_A_VECTOR,
                                      .write_definitions = write_parts};

static ib_status scan_chunks(ib_call *call, ib_block_scan_args own, int step, ib_error *err) {
    own.step = step;
    own.chunks = call->launch.lines * own.blocks;
    own.faster = ib_divider_for(own.are_neighbours ? call->launch.lines : own.blocks);
    return ib_call_launch(call, &own, (ib_grid){.blocks = ib_divide_up(own.chunks, call->threads)}, err);
}

static ib_status run_steps(ib_call *call, ib_block_scan_args own, int levels, ib_error *err) {
    if (levels > 0) IB_TRY(scan_chunks(call, own, IB_STEP_COUNT, err));
    for (own.level = 0; own.level < levels; own.level++) {
        const int64_t blocks = ib_divide_up(ib_scan_entry(own.blocks, own.level), IB_SCAN_BLOCK);
        own.step = IB_STEP_SCAN;
        own.chunks = call->launch.lines * blocks;
        own.faster = ib_divider_for(blocks);
        IB_TRY(ib_call_launch(call, &own, (ib_grid){.blocks = ib_divide_up(own.chunks, call->threads / WARP)},
                              err));
    }
    return scan_chunks(call, own, IB_STEP_WRITE, err);
}

ib_status ib_cuda_block_scan(ib_call *call, ib_error *err) {
    const ib_block_scan_job *job = call->plan->job;
    IB_TRY(ib_call_prepare(call, &kernel, 0, sizeof(ib_block_scan_args), err));
    ib_block_scan_args own = {.are_neighbours = !ib_lines_are_compact(call),
                              .blocks = ib_divide_up(call->launch.row_length, IB_SCAN_BLOCK)};
    const int levels = ib_scan_levels(own.blocks);
    for (int level = 0; level < levels; level++) own.line_entries += ib_scan_entry(own.blocks, level);
    size_t entry_bytes = 0;
    for (int p = 0; p < job->parts; p++)
        entry_bytes += (size_t)ib_size_of(ib_value_type(call->plan->program, job->first_part + p));
    CUdeviceptr entries = 0;
    if (levels > 0)
        IB_TRY(ib_gpu_allocate(call->gpu, &entries,
                               (size_t)(call->launch.lines * own.line_entries) * entry_bytes, err));
    own.entries = (void *)(uintptr_t)entries;
    const ib_status status = run_steps(call, own, levels, err);
    ib_gpu_free(call->gpu, entries);
    return status;
}
