/* The offsets have been sorted, so that equal ones form a run, in their first order. For each lane, the
 * thread at the end of a run owns that run's element, and no atomics are needed. Packs have one element, and
 * neighbouring threads have neighbouring lanes. */

/* The start of the run that has `last`, found in steps that double and then halve. */
IB_INLINE int64_t ib_start_of_run(const int64_t *offsets, int64_t last) {
    int64_t first = last, step = 1;
    IB_NO_UNROLL
    for (; step <= first && offsets[first - step] == offsets[last]; step *= 2) first -= step;
    IB_NO_UNROLL
    while (step /= 2)
        if (step <= first && offsets[first - step] == offsets[last]) first -= step;
    return first;
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK) ib_kernel(const __grid_constant__ ib_args args) {
    const ib_launch &launch = args.launch;
    uint64_t place = (uint64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    const int64_t number = ib_peel(place, launch.lanes), last = place;
    if (last >= launch.packs) return;
    if (last + 1 < launch.packs && launch.offsets[last + 1] == launch.offsets[last]) return;

    ib_place lane = ib_origin(args);
    ib_advance(lane, args, 0, launch.kept, number);
    ib_state state;
    auto *const target = (decltype(state.target) *)(lane.address[IB_RESULT_OPERAND] + launch.offsets[last]);
    if (IB_UPDATES) state.target = *target;
        /* Nothing is stored meanwhile, so the loads of several updates are in flight at once. */
#pragma unroll(IB_USES_LIBM ? 1 : 8)
    for (int64_t k = IB_UPDATES || IB_CHECKS ? ib_start_of_run(launch.offsets, last) : last; k <= last; k++)
        ib_program(args, ib_pack_of_row(lane, args, launch.order[k]), state);
    *target = state.target;
}
