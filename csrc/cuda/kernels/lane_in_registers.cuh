/* One thread owns one lane, so a warp reads 32 neighbouring pixels of each frame, once.
 * Every loop over rows is unrolled and no row is indexed by a variable, which keeps the lane in registers. */
#define IB_EACH_ROW(bundle) _Pragma("unroll") for (int k = 0; k < IB_LENGTH; k++)

struct ib_bundle {
    const ib_args &args;
    ib_place lane;
    int length;
    ib_key keys[IB_LENGTH], given[IB_LENGTH];
};

/* Runs the program on element k of a lane that has one or two axes. What the caller ignores is not loaded. */
IB_INLINE ib_state ib_read_row(const ib_bundle &bundle, int k) {
    const ib_args &args = bundle.args;
    const int last = args.launch.ndim - 1, row_length = (int)args.launch.row_length;
    const int outer = k * (65536 / row_length + 1) >> 16, inner = k - outer * row_length;
    ib_place at = bundle.lane;
    at.count = 1;
    IB_EACH_OPERAND at.address[operand] +=
        outer * args.axis[last - 1].stride[operand] + inner * args.axis[last].stride[operand];
    ib_state state = {{IB_MISSING}, {0}};
    if (k <= IB_LENGTH - IB_LANE_STEP || k < bundle.length) ib_program(args, at, state);
    return state;
}

IB_INLINE ib_key ib_key_in_row(const ib_bundle *bundle, int k, int) { return bundle->keys[k]; }

IB_INLINE ib_key ib_key_of_rank(const ib_bundle *bundle, int rank, int) {
    ib_key key = 0;
    IB_EACH_ROW(bundle) key |= k == rank ? bundle->keys[k] : 0;
    return key;
}

IB_INLINE ib_given ib_given_in_row(const ib_bundle *bundle, int k, int) {
    return {bundle->given[k], ib_read_row(*bundle, k).weight[0]};
}

IB_INLINE void ib_sort_and_finish(const ib_args &args) {
    const int64_t number = (int64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    if (number >= args.launch.outputs) return;
    ib_bundle bundle = {args, ib_find_lane(args, number), (int)args.launch.lane_length};
    IB_EACH_ROW(bundle) bundle.keys[k] = bundle.given[k] = ib_read_row(bundle, k).key(0);
    constexpr int bits = IB_LENGTH <= 8 ? 3 : IB_LENGTH <= 16 ? 4 : IB_LENGTH <= 32 ? 5 : 6;
#pragma unroll
    for (int major = bits - 1; major >= 0; major--) {
#pragma unroll
        for (int minor = bits; minor > 0; minor--) {
            const ib_stage stage = ib_network_stage(bits, major, minor);
#pragma unroll
            for (int j = 0; j < IB_LENGTH / 2; j++) {
                const int k = ib_stage_row(stage, j);
                if (minor > major && k + stage.reach < IB_LENGTH)
                    ib_exchange(bundle.keys[k], bundle.keys[k + stage.reach]);
            }
        }
    }
    ib_finish(bundle);
}
