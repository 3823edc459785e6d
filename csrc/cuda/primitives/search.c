/* Launches the search and histogram primitives. Each has one kernel for each width of element. */
#include "cuda/kernels/search.h"

#include "cuda/primitives/call.h"
#include "math/order/even_bins.h"

#define MOST_A_BLOCK ((int64_t)1 << 31) /* elements, so that its 32-bit counts cannot overflow */
#define MOST_COPIES 32
#define COPIED_WORDS ((int64_t)1 << 18) /* the copies of a table stay in the L2 cache */

static const ib_kernel_file search_kernel = {.name = "search.cu", .block_bits = IB_SEARCH_BLOCK_BITS};
static const ib_kernel_file histogram_kernel = {.name = "histogram.cu", .block_bits = IB_SEARCH_BLOCK_BITS};

static int64_t blocks_for(const ib_search_job *job) {
    return ib_divide_up(job->count, IB_SEARCH_PACK << IB_SEARCH_BLOCK_BITS);
}

ib_status ib_cuda_search(ib_call *call, ib_error *err) {
    const ib_search_job *job = call->plan->job;
    IB_TRY(ib_call_prepare_keys(call, &search_kernel, job->size, err));
    return ib_call_launch(call, job, (ib_grid){.blocks = blocks_for(job)}, err);
}

static size_t table_bytes(const ib_histogram_args *own) {
    return (size_t)(own->copies * own->job.bins * own->job.format.words) * sizeof(int64_t);
}

static ib_status add_to_tables(ib_call *call, const ib_histogram_args *own, int64_t blocks, ib_error *err) {
    ib_gpu *gpu = call->gpu;
    IB_TRY(IB_CUDA(gpu, err, cuMemsetD8Async, (CUdeviceptr)(uintptr_t)own->tables, 0, table_bytes(own),
                   gpu->stream));
    return ib_call_launch(call, own, (ib_grid){.blocks = blocks}, err);
}

ib_status ib_cuda_histogram(ib_call *call, ib_error *err) {
    const ib_histogram_job *job = call->plan->job;
    ib_gpu *gpu = call->gpu;
    IB_TRY(ib_call_prepare_keys(call, &histogram_kernel, job->search.size, err));
    const int64_t words = job->bins * job->format.words;
    const int64_t blocks = ib_max(ib_min(blocks_for(&job->search), ib_blocks_to_fill(gpu)),
                                  ib_divide_up(job->search.count, MOST_A_BLOCK));
    ib_histogram_args own = {.job = *job,
                             .copies = 1,
                             .checks_edges = ib_may_have_even_bins(&job->search, job->search.count / blocks),
                             .tables = job->search.out};
    /* A block adds each count that it has gathered only once, so all can add to the result itself. */
    if (!job->weights && job->bins <= IB_SHARED_BINS) return add_to_tables(call, &own, blocks, err);

    own.copies = (int32_t)ib_max(ib_min(ib_min(blocks, MOST_COPIES), COPIED_WORDS / words), 1);
    CUdeviceptr tables;
    IB_TRY(ib_gpu_allocate(gpu, &tables, table_bytes(&own), err));
    own.tables = (int64_t *)(uintptr_t)tables;
    ib_status status = add_to_tables(call, &own, blocks, err);
    own.finishes = true;
    if (status == IB_OK)
        status = ib_call_launch(call, &own, (ib_grid){.blocks = ib_divide_up(job->bins, call->threads)}, err);
    ib_gpu_free(gpu, tables);
    return status;
}
