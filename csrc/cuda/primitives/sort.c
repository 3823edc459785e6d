/* Launches a sort: a bitonic network for lines that fit a block, and otherwise an LSD radix sort. */
#include "cuda/primitives/sort.h"

#include "cuda/kernels/sort.h"

#define MOST_CHUNKS_A_BLOCK 16 /* enough to make the table of counts small beside the keys */

static void define_pivots(FILE *out, const ib_program *program) {
    (void)program;
    fputs("#define IB_HAS_PIVOTS 1\n", out);
}

static const ib_kernel_file partition_kernel = {
    .name = "sort.cu", .block_bits = IB_SORT_BLOCK_BITS, .write_definitions = define_pivots};
static const ib_kernel_file radix_kernel = {.name = "sort.cu", .block_bits = IB_SORT_BLOCK_BITS};
static const ib_kernel_file short_kernel = {.name = "short_sort.cu", .block_bits = IB_SORT_BLOCK_BITS};

static ib_status run_pass(ib_call *call, ib_sort_pass *pass, const ib_radix_sort *sort, ib_error *err) {
    const int64_t widest = sort->order ? (int64_t)sizeof(int64_t) : sort->key_size;
    const ib_grid shares = {sort->lines * pass->blocks,
                            ib_max(IB_SORT_CHUNK(sort->key_size) * widest, IB_SORT_BUFFER_BYTES)};
    pass->step = IB_STEP_COUNT;
    if (pass->counts) IB_TRY(ib_call_launch(call, pass, (ib_grid){.blocks = shares.blocks}, err));
    pass->step = IB_STEP_SCAN;
    if (pass->blocks > IB_SORT_FEW_BLOCKS)
        IB_TRY(ib_call_launch(call, pass, (ib_grid){.blocks = sort->lines * IB_DIGITS}, err));
    pass->step = IB_STEP_WRITE;
    return ib_call_launch(call, pass, shares, err);
}

/* The passes alternate between the result and the spare arrays, and end in the result. */
static ib_status run_passes(ib_gpu *gpu, const ib_radix_sort *sort, ib_sort_pass pass, int passes,
                            int64_t *spare_order, ib_error *err) {
    ib_call call;
    call.gpu = gpu;
    IB_TRY(
        ib_call_prepare_keys(&call, sort->pivots ? &partition_kernel : &radix_kernel, sort->key_size, err));
    for (int k = 0; k < passes; k++) {
        const bool to_result = (passes - k) % 2;
        pass.shift = sort->first_bit + k * IB_DIGIT_BITS;
        pass.sorted_keys =
            to_result ? sort->sorted_keys : spare_order + (sort->order ? sort->lines * sort->length : 0);
        pass.sorted_order = to_result || !sort->order ? sort->order : spare_order;
        IB_TRY(run_pass(&call, &pass, sort, err));
        pass.keys = pass.sorted_keys;
        pass.order = pass.sorted_order;
    }
    return IB_OK;
}

ib_status ib_gpu_radix_sort(ib_gpu *gpu, const ib_radix_sort *sort, ib_error *err) {
    const int passes = (int)ib_max(ib_divide_up(sort->last_bit - sort->first_bit, IB_DIGIT_BITS), 1);
    const int64_t chunk = IB_SORT_CHUNK(sort->key_size), chunks = ib_divide_up(sort->length, chunk);
    const int64_t share =
        chunk * ib_min(ib_divide_up(sort->lines * chunks, ib_blocks_to_fill(gpu)), MOST_CHUNKS_A_BLOCK);
    const int64_t blocks = ib_divide_up(sort->length, share);
    const int64_t counts = sort->lines * (blocks + 1) * IB_DIGITS;
    const int64_t spare = passes > 1 ? sort->length * (sort->key_size + (sort->order ? 8 : 0)) : 0;
    CUdeviceptr address;
    IB_TRY(ib_gpu_allocate(gpu, &address, (size_t)(8 * counts + sort->lines * spare), err));
    int64_t *scratch = (int64_t *)(uintptr_t)address;
    const ib_sort_pass pass = {.length = sort->length,
                               .blocks = (uint32_t)blocks,
                               .share = (uint32_t)share,
                               .keys = sort->keys,
                               .counts = chunks > 1 ? scratch : NULL,
                               .pivots = sort->pivots,
                               .rule = sort->rule};
    const ib_status status = run_passes(gpu, sort, pass, passes, scratch + counts, err);
    ib_gpu_free(gpu, address);
    return status;
}

ib_status ib_cuda_sort(ib_call *call, ib_error *err) {
    const ib_sort_job *job = call->plan->job;
    ib_gpu *gpu = call->gpu;
    if (job->length <= IB_SHORT_SORT_PLACES && !job->pivots) {
        const ib_short_sort own = {*job, ib_bits_for(job->length)};
        IB_TRY(ib_call_prepare_keys(call, &short_kernel, job->size, err));
        return ib_call_launch(
            call, &own,
            (ib_grid){.blocks = ib_divide_up(job->lines, IB_SHORT_SORT_PLACES >> own.length_bits)}, err);
    }
    CUdeviceptr unwanted = 0;
    if (job->gives_order)
        IB_TRY(ib_gpu_allocate(gpu, &unwanted, (size_t)(job->lines * job->length * job->size), err));
    const ib_radix_sort radix = {.key_size = job->size,
                                 .last_bit = job->pivots ? IB_DIGIT_BITS : 8 * job->size,
                                 .lines = job->lines,
                                 .length = job->length,
                                 .keys = job->x,
                                 .sorted_keys = job->gives_order ? (void *)(uintptr_t)unwanted : job->out,
                                 .order = job->gives_order ? job->out : NULL,
                                 .rule = job->rule,
                                 .pivots = job->pivots};
    const ib_status status = ib_gpu_radix_sort(gpu, &radix, err);
    ib_gpu_free(gpu, unwanted);
    return status;
}
