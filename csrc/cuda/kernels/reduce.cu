/* A team of threads owns one output. Its members take that output's packs in turn, then join their results.
 * Teams are laid out so that neighbouring threads read neighbouring memory. Where outputs are too few to
 * fill the card, several blocks share each one and leave records, which a second launch joins.
 * Every join is exact, so the geometry never shows in a result, and no block waits for another.
 *
 * Here an ib_state is a reducer: it can add a pack or a record, gather a team, and write a record or the
 * result. Its `attempt` says whether the team has work, and whether the block must go round again. */
#include "cuda/kernels/reduce.h"

#ifdef IB_SUMS
#define IB_BOUNDS __launch_bounds__(IB_BLOCK, 1) /* or ptxas spills a few registers to fit one block more */
#else
#define IB_BOUNDS __launch_bounds__(IB_BLOCK)
#endif

extern "C" __global__ void IB_BOUNDS ib_kernel(const __grid_constant__ ib_args args,
                                               const __grid_constant__ ib_reduce_args own) {
    const ib_launch &launch = args.launch;
    const ib_team team(own.team);
    const uint32_t sharing = own.reads_records ? 1 : own.splits, split = blockIdx.x % sharing;
    const int64_t output = ((int64_t)(blockIdx.x / sharing) << (IB_BLOCK_BITS - own.team.bits)) + team.number;
    char *const records = own.records + output * own.splits * ib_state::record_bytes;
    char *const own_record = sharing > 1 ? records + split * (int64_t)ib_state::record_bytes : nullptr;

    ib_state::attempt attempt(team, output < launch.lines, own_record);
    do {
        ib_state reducer(args, attempt);
        ib_place line = ib_origin(args);
        if (attempt.is_on) {
            ib_advance(line, args, 0, launch.kept, output);
            if (own.reads_records) {
                IB_NO_UNROLL
                for (uint32_t k = team.member; k < own.splits; k += team.size)
                    reducer.add_record(records + k * (int64_t)ib_state::record_bytes);
            } else {
                IB_NO_UNROLL
                for (int64_t pack = split * team.size + team.member; pack < launch.packs;
                     pack += sharing * team.size)
                    ib_program(args, ib_find_pack(line, args, launch.kept, pack), reducer);
            }
        }
        reducer.gather(team);
        if (!attempt.is_on || team.member != 0) continue;
        if (own_record)
            reducer.write_record(own_record);
        else
            reducer.write_result(line.address[IB_RESULT_OPERAND], launch, own);
    } while (attempt.repeats(team, own_record));
}
