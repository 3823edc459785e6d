/* One thread owns one line, and walks it a pack at a time with its running values in registers.
 * Long lines of an associative op are cut into short ones before they get here. Others take a launch for each
 * piece, and the running values wait in memory between those.
 * An output with one place for the whole line is stored only from the last pack. */
#include "cuda/kernels/scan.h"

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_args args, const __grid_constant__ ib_scan_args own) {
    const ib_launch &launch = args.launch;
    const int64_t number = (int64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    if (number >= launch.lines) return;
    ib_place line = ib_origin(args);
    ib_advance(line, args, 0, launch.kept, number);
    const int64_t first = own.piece * (IB_PIECE / IB_PACK),
                  end = min(first + IB_PIECE / IB_PACK, launch.packs);
    ib_state state = {}, *const saved = (ib_state *)own.states + number;
    if (first) state = *saved;
    IB_NO_UNROLL
    for (int64_t pack = first; pack < end; pack++) {
        state.ends = pack + 1 == launch.packs;
        ib_program(args, ib_pack_of_row(line, args, pack), state);
        state.started = true;
    }
    if (end < launch.packs) *saved = state;
}
