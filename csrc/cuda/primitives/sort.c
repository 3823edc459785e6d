/* Launches a sort: a bitonic network for lines that fit a block, and otherwise an LSD radix sort. */
#include "cuda/primitives/sort.h"

#include "cuda/kernels/sort.h"

static const ib_kernel_file radix_kernel = {.name = "sort.cu", .block_bits = IB_SORT_BLOCK_BITS};
static const ib_kernel_file short_kernel = {.name = "short_sort.cu", .block_bits = IB_SORT_BLOCK_BITS};

/* The passes alternate between the result and scratch, and end in the result. */
static ib_status run_passes(ib_gpu *gpu, const ib_radix_sort *sort, int passes, char *scratch,
                            ib_error *err) {
    ib_call call;
    call.gpu = gpu;
    IB_TRY(ib_call_prepare_keys(&call, &radix_kernel, sort->key_size, err));
    ib_sort_pass pass = {.length = sort->length,
                         .chunks = ib_divide_up(sort->length, IB_SORT_CHUNK),
                         .keys = sort->keys,
                         .counts = (int64_t *)scratch,
                         .pivots = sort->pivots,
                         .rule = sort->rule};
    const int64_t scanners = pass.chunks <= IB_SORT_FEW_CHUNKS ? 1 : IB_DIGITS;
    int64_t *spare_order = pass.counts + sort->lines * IB_DIGITS * (pass.chunks + 1);
    void *spare_keys = spare_order + (sort->order ? sort->lines * sort->length : 0);
    for (int k = 0; k < passes; k++) {
        const bool to_result = (passes - k) % 2;
        pass.shift = sort->first_bit + k * IB_DIGIT_BITS;
        pass.sorted_keys = to_result ? sort->sorted_keys : spare_keys;
        pass.sorted_order = to_result || !sort->order ? sort->order : spare_order;
        for (pass.step = IB_STEP_COUNT; pass.step <= IB_STEP_WRITE; pass.step++)
            IB_TRY(ib_call_launch(
                &call, &pass,
                (ib_grid){.blocks = sort->lines * (pass.step == IB_STEP_SCAN ? scanners : pass.chunks)},
                err));
        pass.keys = pass.sorted_keys;
        pass.order = pass.sorted_order;
    }
    return IB_OK;
}

ib_status ib_gpu_radix_sort(ib_gpu *gpu, const ib_radix_sort *sort, ib_error *err) {
    const int passes = (int)ib_max(ib_divide_up(sort->last_bit - sort->first_bit, IB_DIGIT_BITS), 1);
    const int64_t counts = IB_DIGITS * (ib_divide_up(sort->length, IB_SORT_CHUNK) + 1);
    const int64_t spare = passes > 1 ? sort->length * (sort->key_size + (sort->order ? 8 : 0)) : 0;
    CUdeviceptr scratch;
    IB_TRY(ib_gpu_allocate(gpu, &scratch, (size_t)(sort->lines * (8 * counts + spare)), err));
    const ib_status status = run_passes(gpu, sort, passes, (char *)(uintptr_t)scratch, err);
    ib_gpu_free(gpu, scratch);
    return status;
}

ib_status ib_cuda_sort(ib_call *call, ib_error *err) {
    const ib_sort_job *job = call->plan->job;
    ib_gpu *gpu = call->gpu;
    if (job->length <= IB_SORT_CHUNK && !job->pivots) {
        const ib_short_sort own = {*job, ib_bits_for(job->length)};
        IB_TRY(ib_call_prepare_keys(call, &short_kernel, job->size, err));
        return ib_call_launch(
            call, &own, (ib_grid){.blocks = ib_divide_up(job->lines, IB_SORT_CHUNK >> own.length_bits)}, err);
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
