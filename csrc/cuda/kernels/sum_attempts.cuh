/* Gives superaccumulators to the teams of an exact sum that turn out to need them. A team shares one for each
 * sum. A team that leaves a record has them in that record, in scratch from the pool. The others take turns.
 */
#include "cuda/kernels/block_superaccumulators.cuh"
#include "math/exact/moments.h"

struct ib_sum_record {
    int64_t count;
    ib_sum sums[IB_SUMS];
    double spilled[IB_SUMS];
    ib_superaccumulator superaccumulators[IB_SUMS]; /* junk where nothing spilled */
};

struct ib_sum_attempt {
    ib_superaccumulator *superaccumulators; /* or NULL */
    bool is_on;
    bool failed; /* for want of superaccumulators; member 0 sets it */

    /* A whole block's share of an array is long enough to spill, and to make the clearing cheap. */
    __device__ ib_sum_attempt(const ib_team &team, bool has_output, char *record)
        : superaccumulators(nullptr), is_on(has_output), failed(false) {
        if (record && team.size == IB_BLOCK) start_with(((ib_sum_record *)record)->superaccumulators, team);
    }

    /* The whole block must call these two. */
    __device__ __forceinline__ void start_with(ib_superaccumulator *given, const ib_team &team) {
        const int words = sizeof(ib_superaccumulator) / sizeof(int64_t);
        superaccumulators = given;
        IB_NO_UNROLL
        for (int k = team.member; given && k < IB_SUMS * words; k += team.size)
            ((int64_t *)given)[k] = k % words == 0; /* a load of 1, and limbs of 0 */
        __syncthreads();
    }

    __device__ __forceinline__ bool repeats(const ib_team &team, char *record) {
        __shared__ short numbers[IB_BLOCK];
        if (!__syncthreads_or(failed)) return false;
        const int taken = ib_take_number(failed);
        if (team.member == 0) numbers[team.number] = (short)taken;
        __syncthreads();
        const int number = numbers[team.number];
        ib_superaccumulator *const own =
            record && number < IB_BLOCK ? ((ib_sum_record *)record)->superaccumulators : nullptr;
        start_with(record ? own : ib_block_superaccumulators(number, IB_SUMS), team);
        is_on = superaccumulators != nullptr;
        failed &= !is_on;
        return true;
    }
};
