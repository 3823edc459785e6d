/* One thread owns one pack of the elements that are searched for. */
#include "cuda/kernels/search.cuh"

extern "C" __global__ void __launch_bounds__(IB_BLOCK) ib_kernel(const __grid_constant__ ib_search_job job) {
    const int64_t first = (int64_t)blockIdx.x * IB_BLOCK * IB_SEARCH_PACK + threadIdx.x;
    if (first >= job.count) return;
    ib_key x[IB_SEARCH_PACK];
    int64_t places[IB_SEARCH_PACK];
    ib_load_pack(x, job, first);
    ib_look_up(places, x, job);
    IB_EACH if (first + k * IB_BLOCK < job.count) job.out[first + k * IB_BLOCK] = places[k];
}
