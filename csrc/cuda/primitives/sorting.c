/* Launches the sort, search and histogram primitives. Each has one kernel for each width of element. */
#include "cuda/kernels/sorting.h"

#include "cuda/primitives/call.h"

#define BLOCKS_A_MULTIPROCESSOR 8
#define MOST_A_BLOCK ((int64_t)1 << 31) /* elements, so that its 32-bit counts cannot overflow */
#define MOST_COPIES 32
#define COPIED_WORDS ((int64_t)1 << 18) /* the copies of a table stay in the L2 cache */

static ib_dtype unsigned_of(int size) {
    return size == 1 ? IB_u8 : size == 2 ? IB_u16 : size == 4 ? IB_u32 : IB_u64;
}

static ib_status launch(ib_gpu *gpu, int file, int size, const void *argument, int64_t blocks,
                        ib_error *err) {
    const ib_program program = {1, {{.kind = IB_STORE, .type = unsigned_of(size)}}};
    CUfunction function;
    IB_TRY(ib_kernel_get(gpu, &function, &program, (ib_kernel_shape){.file = file}, err));
    return ib_gpu_launch(gpu, function, (void *)argument, blocks, err);
}

static ib_status sort(ib_gpu *gpu, const ib_sort_job *job, ib_error *err) {
    if (job->length <= IB_SORT_CHUNK && !job->pivots) {
        const ib_short_sort argument = {*job, ib_bits_for(job->length)};
        return launch(gpu, IB_SHORT_SORT_FILE, job->size, &argument,
                      ib_divide_up(job->lines, IB_SORT_CHUNK >> argument.length_bits), err);
    }
    CUdeviceptr unwanted = 0;
    if (job->gives_order)
        IB_TRY(ib_gpu_allocate(gpu, &unwanted, (size_t)(job->lines * job->length * job->size), err));
    const ib_sort radix = {.type = unsigned_of(job->size),
                           .last_bit = job->pivots ? IB_DIGIT_BITS : 8 * job->size,
                           .lines = job->lines,
                           .length = job->length,
                           .keys = job->x,
                           .sorted_keys = job->gives_order ? (void *)(uintptr_t)unwanted : job->out,
                           .order = job->gives_order ? job->out : NULL,
                           .rule = job->rule,
                           .pivots = job->pivots};
    const ib_status status = ib_gpu_sort(gpu, &radix, err);
    ib_gpu_free(gpu, unwanted);
    return status;
}

static int64_t blocks_for(const ib_search_job *job) {
    return ib_divide_up(job->count, IB_BLOCK * IB_SEARCH_PACK);
}

static ib_status histogram(ib_gpu *gpu, const ib_histogram_job *job, ib_error *err) {
    const int size = job->search.size;
    const int64_t words = job->bins * job->format.words;
    const int64_t blocks =
        ib_max(ib_min(blocks_for(&job->search), BLOCKS_A_MULTIPROCESSOR * (int64_t)gpu->multiprocessors),
               ib_divide_up(job->search.count, MOST_A_BLOCK));
    const int64_t copies = ib_max(ib_min(ib_min(blocks, MOST_COPIES), COPIED_WORDS / words), 1);
    const size_t bytes = (size_t)(copies * words) * sizeof(int64_t);
    CUdeviceptr tables;
    IB_TRY(ib_gpu_allocate(gpu, &tables, bytes, err));
    ib_histogram_launch argument = {*job, false, (int32_t)copies, (int64_t *)(uintptr_t)tables};
    ib_status status = IB_CUDA(gpu, err, cuMemsetD8Async, tables, 0, bytes, gpu->stream);
    if (status == IB_OK) status = launch(gpu, IB_HISTOGRAM_FILE, size, &argument, blocks, err);
    argument.finishes = true;
    if (status == IB_OK)
        status = launch(gpu, IB_HISTOGRAM_FILE, size, &argument, ib_divide_up(job->bins, IB_BLOCK), err);
    ib_gpu_free(gpu, tables);
    return status;
}

ib_status ib_cuda_sort(ib_device *device, const ib_sort_job *job, ib_error *err) {
    IB_TRY(ib_gpu_enter(ib_gpu_of(device), err));
    return ib_gpu_leave(sort(ib_gpu_of(device), job, err));
}

ib_status ib_cuda_search(ib_device *device, const ib_search_job *job, ib_error *err) {
    IB_TRY(ib_gpu_enter(ib_gpu_of(device), err));
    return ib_gpu_leave(launch(ib_gpu_of(device), IB_SEARCH_FILE, job->size, job, blocks_for(job), err));
}

ib_status ib_cuda_histogram(ib_device *device, const ib_histogram_job *job, ib_error *err) {
    IB_TRY(ib_gpu_enter(ib_gpu_of(device), err));
    return ib_gpu_leave(histogram(ib_gpu_of(device), job, err));
}
