/* The passes of a radix sort. They alternate between the result and scratch, and end in the result. */
#include "cuda/primitives/call.h"

static ib_status run_passes(ib_gpu *gpu, const ib_sort *sort, int passes, char *scratch, ib_error *err) {
    const ib_program program = {1, {{.kind = IB_STORE, .type = sort->type}}};
    CUfunction function;
    IB_TRY(ib_kernel_get(gpu, &function, &program, (ib_kernel_shape){.file = IB_SORT_FILE}, err));
    ib_sort_pass pass = {.length = sort->length,
                         .chunks = ib_divide_up(sort->length, IB_SORT_CHUNK),
                         .keys = sort->keys,
                         .counts = (int64_t *)scratch,
                         .pivots = sort->pivots,
                         .rule = sort->rule};
    const int64_t scanners = pass.chunks <= IB_SORT_FEW_CHUNKS ? 1 : IB_BLOCK;
    int64_t *spare_order = pass.counts + sort->lines * IB_BLOCK * (pass.chunks + 1);
    void *spare_keys = spare_order + (sort->order ? sort->lines * sort->length : 0);
    for (int k = 0; k < passes; k++) {
        const bool to_result = (passes - k) % 2;
        pass.shift = sort->first_bit + k * IB_DIGIT_BITS;
        pass.sorted_keys = to_result ? sort->sorted_keys : spare_keys;
        pass.sorted_order = to_result || !sort->order ? sort->order : spare_order;
        for (pass.step = IB_STEP_COUNT; pass.step <= IB_STEP_WRITE; pass.step++)
            IB_TRY(ib_gpu_launch(gpu, function, &pass,
                                 sort->lines * (pass.step == IB_STEP_SCAN ? scanners : pass.chunks), err));
        pass.keys = pass.sorted_keys;
        pass.order = pass.sorted_order;
    }
    return IB_OK;
}

ib_status ib_gpu_sort(ib_gpu *gpu, const ib_sort *sort, ib_error *err) {
    const int passes = (int)ib_max(ib_divide_up(sort->last_bit - sort->first_bit, IB_DIGIT_BITS), 1);
    const int64_t counts = IB_BLOCK * (ib_divide_up(sort->length, IB_SORT_CHUNK) + 1);
    const int64_t spare = passes > 1 ? sort->length * (ib_size_of(sort->type) + (sort->order ? 8 : 0)) : 0;
    CUdeviceptr scratch;
    IB_TRY(ib_gpu_allocate(gpu, &scratch, (size_t)(sort->lines * (8 * counts + spare)), err));
    const ib_status status = run_passes(gpu, sort, passes, (char *)(uintptr_t)scratch, err);
    ib_gpu_free(gpu, scratch);
    return status;
}
