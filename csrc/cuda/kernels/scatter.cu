/* The offsets have been sorted, so that equal ones form a run, in their first order. For each lane, the
 * thread at the end of a run owns that run's element, and no atomics are needed. Packs have one element, and
 * neighbouring threads have neighbouring lanes. */
extern "C" __global__ void __launch_bounds__(IB_BLOCK) ib_kernel(const __grid_constant__ ib_args args) {
    const ib_launch &launch = args.launch;
    const int64_t thread = (int64_t)blockIdx.x * IB_BLOCK + threadIdx.x, last = thread / launch.outputs;
    if (last >= launch.packs) return;
    const int64_t offset = launch.offsets[last];
    if (last + 1 < launch.packs && launch.offsets[last + 1] == offset) return;
    int64_t first = last;
    IB_NO_UNROLL
    while (IB_NEEDS_EVERY_VALUE && first > 0 && launch.offsets[first - 1] == offset) first--;

    ib_place lane = ib_origin(args);
    ib_advance(lane, args, 0, launch.kept, thread - last * launch.outputs);
    ib_state none;
    IB_NO_UNROLL
    for (; first <= last; first++)
        ib_program(args, ib_find_pack(lane, args, launch.kept, launch.order[first]), none);
}
