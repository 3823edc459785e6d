/* One thread owns one lane, and walks it a pack at a time with its running values in registers.
 * Long lanes of an associative op are cut into short ones before they get here.
 * An output with one place for the whole lane is stored only from the last pack. */
extern "C" __global__ void __launch_bounds__(IB_BLOCK) ib_kernel(const __grid_constant__ ib_args args) {
    const int64_t number = (int64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    if (number >= args.launch.outputs) return;
    ib_place lane = ib_origin(args);
    ib_advance(lane, args, 0, args.launch.kept, number);
    ib_state state = {};
    IB_NO_UNROLL
    for (int64_t pack = 0; pack < args.launch.packs; pack++) {
        state.ends = pack + 1 == args.launch.packs;
        ib_program(args, ib_pack_of_row(lane, args, pack), state);
        state.started = true;
    }
}
