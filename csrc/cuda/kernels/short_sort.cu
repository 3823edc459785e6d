/* Sorts lines that fit a block, with one read and one write. A bitonic network in shared memory orders each
 * line's keys, and ties go by place, which makes it stable. A thread makes one exchange at a time. */
#include "cuda/kernels/sort.h"

typedef IB_PASTE(ib_, IB_RESULT_TAG) ib_key;
#define IB_EACH_SLOT for (int slot = threadIdx.x; slot < IB_SORT_CHUNK; slot += IB_BLOCK)

extern "C" __global__ void __launch_bounds__(IB_BLOCK) ib_kernel(const __grid_constant__ ib_short_sort sort) {
    __shared__ ib_key keys[IB_SORT_CHUNK];
    __shared__ uint16_t places[IB_SORT_CHUNK];
    const ib_sort_job &job = sort.job;
    const ib_key *const x = (const ib_key *)job.x;
    const int padded = 1 << sort.length_bits;
    const int64_t first_line = (int64_t)blockIdx.x * (IB_SORT_CHUNK >> sort.length_bits);

    IB_EACH_SLOT {
        const int64_t line = first_line + (slot >> sort.length_bits);
        const int place = slot & (padded - 1);
        keys[slot] = line < job.lines && place < job.length
                         ? IB_PASTE(ib_sort_key_, IB_RESULT_TAG)(x[line * job.length + place], job.rule)
                         : (ib_key)~0ull;
        places[slot] = place;
    }
    __syncthreads();
    for (int run = 1; run < padded; run *= 2) {
        for (int distance = run; distance > 0; distance /= 2) {
            for (int pair = threadIdx.x; pair < IB_SORT_CHUNK / 2; pair += IB_BLOCK) {
                const int low = 2 * pair - (pair & (distance - 1));
                const int high = low ^ (distance == run ? 2 * run - 1 : distance);
                const ib_key a = keys[low], b = keys[high];
                const uint16_t a_place = places[low], b_place = places[high];
                if (a < b || (a == b && a_place < b_place)) continue;
                keys[low] = b, places[low] = b_place;
                keys[high] = a, places[high] = a_place;
            }
            __syncthreads();
        }
    }
    IB_EACH_SLOT {
        const int64_t line = first_line + (slot >> sort.length_bits), origin = line * job.length;
        const int place = slot & (padded - 1);
        if (line >= job.lines || place >= job.length) continue;
        if (job.gives_order)
            ((int64_t *)job.out)[origin + place] = places[slot];
        else /* from the cache, with the bits that a key does not keep */
            ((ib_key *)job.out)[origin + place] = x[origin + places[slot]];
    }
}
