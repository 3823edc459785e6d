/* Blocks stride over the elements and add them to a table with integer atomics, whose order cannot show.
 * Plain counts of few enough bins gather in shared memory first. Other totals go to several copies of the
 * table, and in a second launch one thread joins each bin's. */
#include "cuda/kernels/search.cuh"
#include "math/order/even_bins.h"

/* Narrower elements never have their bins computed, so for them the type does not matter. */
#define IB_FLOAT_TAG_u8 f32
#define IB_FLOAT_TAG_u16 f32
#define IB_FLOAT_TAG_u32 f32
#define IB_FLOAT_TAG_u64 f64
#define IB_OF_FLOAT(name) IB_PASTE(name##_, IB_PASTE(IB_FLOAT_TAG_, IB_RESULT_TAG))
typedef IB_OF_FLOAT(ib_even_bins) ib_even_bins;

IB_INLINE void ib_add_word(int64_t *word, int64_t amount) {
    if (amount) atomicAdd((uint64_t *)word, (uint64_t)amount);
}

/* The whole block checks the edges. Unless they all fit, it leaves `even` with none. */
IB_INLINE void ib_check_edges(ib_even_bins &even, const ib_search_job &job) {
    even = IB_OF_FLOAT(ib_even_bins_of)(job.sorted, job.length - 1);
    bool fits = true;
    IB_NO_UNROLL
    for (int k = threadIdx.x; k < job.length; k += IB_BLOCK) fits &= IB_OF_FLOAT(ib_edge_fits)(even, k);
    if (!__syncthreads_and(fits)) even.edges = nullptr;
}

IB_INLINE void ib_find_bins(int64_t (&bins)[IB_SEARCH_PACK], const ib_search_job &job,
                            const ib_even_bins &even, int64_t first) {
    ib_key x[IB_SEARCH_PACK];
    ib_load_pack(x, job, first);
    if constexpr (sizeof(ib_key) >= 4) {
        if (even.edges) {
            IB_OF_FLOAT(ib) values[IB_SEARCH_PACK];
            memcpy(values, x, sizeof x);
            IB_EACH bins[k] = IB_OF_FLOAT(ib_even_bin)(even, values[k]);
            return;
        }
    }
    IB_EACH bins[k] = x[k];
    if (!job.sorted) return;
    const ib_key last_edge = ib_sorted_key(job, job.length - 1);
    ib_look_up(bins, x, job);
    IB_EACH bins[k] -= 1 + (ib_key_of(x[k], job) == last_edge);
}

IB_INLINE void ib_add_weight(int64_t *words, const ib_histogram_job &job, int64_t element) {
    if (job.format.words == 1) {
        ib_add_word(words, job.weights ? ((const int64_t *)job.weights)[element] : 1);
        return;
    }
    const ib_deposit deposit = ib_deposit_of(((const double *)job.weights)[element], job.format);
    for (int k = 0; k < 3; k++) ib_add_word(words + deposit.word + k, deposit.amount[k]);
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_histogram_args own) {
    const ib_histogram_job &job = own.job;
    const int64_t spacing = job.bins * job.format.words;
    if (own.finishes) {
        const int64_t bin = (int64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
        if (bin < job.bins)
            job.search.out[bin] =
                ib_binned_result(own.tables + bin * job.format.words, own.copies, spacing, job.format);
        return;
    }
    __shared__ uint32_t counts[IB_SHARED_BINS];
    const int shared_bins = !job.weights && job.bins <= IB_SHARED_BINS ? job.bins : 0;
    int64_t *const table = own.tables + blockIdx.x % own.copies * spacing;
    IB_NO_UNROLL
    for (int bin = threadIdx.x; bin < shared_bins; bin += IB_BLOCK) counts[bin] = 0;
    ib_even_bins even = {};
    if (sizeof(ib_key) >= 4 && own.checks_edges) ib_check_edges(even, job.search);
    __syncthreads();
    const int64_t stretch = IB_BLOCK * IB_SEARCH_PACK;
    for (int64_t first = blockIdx.x * stretch + threadIdx.x; first < job.search.count;
         first += gridDim.x * stretch) {
        int64_t bins[IB_SEARCH_PACK];
        ib_find_bins(bins, job.search, even, first);
        IB_EACH {
            const uint64_t bin = (uint64_t)bins[k] - job.first_bin;
            if (first + k * IB_BLOCK >= job.search.count || bin >= job.bins) continue;
            if (shared_bins)
                atomicAdd(counts + bin, 1u);
            else
                ib_add_weight(table + bin * job.format.words, job, first + k * IB_BLOCK);
        }
    }
    __syncthreads();
    IB_NO_UNROLL
    for (int bin = threadIdx.x; bin < shared_bins; bin += IB_BLOCK) ib_add_word(table + bin, counts[bin]);
}
