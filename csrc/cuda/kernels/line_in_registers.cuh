/* One thread owns one line, so a warp reads 32 neighbouring pixels of each frame, once.
 * Every loop over rows is unrolled and no row is indexed by a variable, which keeps the line in registers. */
#define IB_EACH_ROW(batch) _Pragma("unroll") for (int k = 0; k < IB_LENGTH; k++)
#define IB_EACH_OWN_ROW IB_EACH_ROW

typedef float ib_estimate_float;

struct ib_batch {
    const ib_args &args;
    const ib_lines_args &own;
    ib_place line;
    int length;
    ib_key keys[IB_LENGTH], given[IB_LENGTH];
    ib_key_bits step;
    mutable ib_attempt attempt;
};

IB_INLINE int ib_team_size(const ib_batch *) { return 1; }
IB_INLINE bool ib_disband_team(ib_batch &) { return true; }
IB_INLINE bool ib_is_short(const ib_batch *) { return true; }

/* Runs the program on element k, if the line has one. What the caller ignores is not loaded. */
IB_INLINE ib_state ib_read_at(const ib_batch &batch, ib_place at, int k) {
    at.count = 1;
    ib_state state = {{IB_MISSING}, {0}, {~(ib_key_bits)0}};
    if (k <= IB_LENGTH - IB_LINE_STEP || k < batch.length) ib_program(batch.args, at, state);
    return state;
}

/* A line has one or two axes. */
IB_INLINE ib_state ib_read_row(const ib_batch &batch, int k) {
    const ib_args &args = batch.args;
    const int row_length = (int)args.launch.row_length;
    const int outer = k * (65536 / row_length + 1) >> 16, inner = k - outer * row_length;
    ib_place at = batch.line;
    IB_EACH_OPERAND at.address[operand] +=
        outer * args.axis[args.launch.ndim - 2].stride[operand] + inner * args.row.stride[operand];
    return ib_read_at(batch, at, k);
}

IB_INLINE void ib_read_keys(ib_batch &batch) {
    const ib_args &args = batch.args;
    const ib_launch &launch = args.launch;
    ib_place at = batch.line;
    IB_EACH_ROW(batch) {
        const ib_state element = ib_read_at(batch, at, k);
        batch.keys[k] = batch.given[k] = element.key(0);
        batch.step = k ? min(batch.step, element.step[0]) : element.step[0];
        const bool ends_row = (uint32_t)(batch.own.row_ends >> (k & 32)) >> k % 32 & 1;
        IB_EACH_OPERAND {
            const int64_t along = args.row.stride[operand];
            const int64_t back = args.axis[launch.ndim - 2].stride[operand] - (launch.row_length - 1) * along;
            at.address[operand] += ends_row ? back : along;
        }
    }
}

/* Hides from the compiler where a key came from. */
IB_INLINE ib_key ib_opaque(ib_key key) {
#if IB_KEY_BITS == 32
    asm volatile("" : "+r"(key));
#else
    asm volatile("" : "+l"(key));
#endif
    return key;
}

/* The compiler would keep what one pass computes from a key for the next pass, and only a light kernel has
 * the registers for that. */
IB_INLINE ib_key ib_key_in_row(const ib_batch *batch, int k, int) {
    return IB_IS_LIGHT ? batch->keys[k] : ib_opaque(batch->keys[k]);
}

IB_INLINE ib_key_bits ib_step_of_line(const ib_batch *batch, int) { return batch->step; }

/* keys[row], by a tree of selects on the bits of `row`. Those bits that are constants cost nothing. */
template <int first = 0, int size = IB_LINE_IN_REGISTERS>
IB_INLINE ib_key ib_choose(const ib_key (&keys)[IB_LENGTH], int row) {
    if constexpr (size == 1)
        return keys[first];
    else if constexpr (first + size / 2 >= IB_LENGTH)
        return ib_choose<first, size / 2>(keys, row);
    else
        return ib_either(row & size / 2, ib_choose<first, size / 2>(keys, row),
                         ib_choose<first + size / 2, size / 2>(keys, row));
}

IB_INLINE void ib_keys_of_ranks(const ib_batch *batch, const int *rank, ib_key *key) {
    *key = ib_choose(batch->keys, *rank);
}

/* An exact sum takes many instructions a row, so its loop is unrolled only by a step. */
#define IB_ADDEND_STEP 4
#define IB_EACH_ADDEND(batch)                                                                                \
    IB_NO_UNROLL for (int steps = 0; steps < IB_LENGTH / IB_ADDEND_STEP; steps++)                            \
        _Pragma("unroll") for (int i = 0, k; k = steps * IB_ADDEND_STEP | i, i < IB_ADDEND_STEP; i++)
#define IB_EACH_ADDEND_IN_ORDER IB_EACH_ADDEND

IB_INLINE ib_addend ib_addend_in_row(const ib_batch *batch, int k, int, bool weighted) {
    if (!weighted) return {ib_choose(batch->keys, k), 1};
    return {ib_choose(batch->given, k), ib_read_row(*batch, k).weight[0]};
}

IB_INLINE void ib_sort_and_finish(const ib_args &args, const ib_lines_args &own) {
    const int64_t number = (int64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    const bool has_line = number < args.launch.lines;
    ib_batch batch = {args, own, ib_find_line(args, number), (int)own.length};
    constexpr int bits = IB_LENGTH <= 8 ? 3 : IB_LENGTH <= 16 ? 4 : IB_LENGTH <= 32 ? 5 : 6;
    if (has_line) ib_read_keys(batch), ib_sort_keys(batch.keys, IB_LENGTH, bits);
    /* Otherwise each later use of a key is analysed back through the network, which takes seconds. */
    IB_EACH_ROW(batch) batch.keys[k] = ib_opaque(batch.keys[k]);
    ib_finish(batch, has_line);
}
