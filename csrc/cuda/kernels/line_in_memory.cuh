/* A block owns a few lines at a time, side by side in shared memory or, if they are too long for that, in its
 * own part of the scratch. A team loads each line, laid out so that neighbouring threads read neighbouring
 * memory, and the whole block does each stage of the network. */
#include "cuda/kernels/team.cuh"

#define IB_EACH_ROW(batch) _Pragma("unroll 4") for (int k = 0; k < (batch)->length; k++)

struct ib_batch {
    const ib_args &args;
    const ib_lines_args &own;
    ib_place line;
    int length, line_bits;
    const ib_key *keys;
    mutable ib_attempt attempt;
};

IB_INLINE ib_key ib_key_in_row(const ib_batch *batch, int k, int) {
    return batch->keys[k << batch->line_bits];
}
IB_INLINE void ib_keys_of_ranks(const ib_batch *batch, const int *rank, ib_key *key) {
    *key = ib_key_in_row(batch, *rank, 0);
}

#define IB_EACH_ADDEND IB_EACH_ROW
#define ib_any_addend ib_addend_in_row

IB_INLINE ib_addend ib_addend_in_row(const ib_batch *batch, int k, int, bool weighted) {
    if (!weighted) return {ib_key_in_row(batch, k, 0), 1};
    const ib_state element = ib_read_element(batch->args, batch->line, k);
    return {element.key(0), element.weight[0]};
}

IB_INLINE ib_key_bits ib_step_of_line(const ib_batch *batch, int) {
    ib_key_bits least = ~(ib_key_bits)0;
    IB_NO_UNROLL
    for (int k = 0; k < batch->length && least; k++)
        least = min(least, ib_read_element(batch->args, batch->line, k).step[0]);
    return least;
}

/* Interleaved lines are sorted by the network for all their keys, without its runs of less than a row. */
IB_INLINE void ib_sort_together(ib_key *keys, int length, int line_bits, int lines) {
    const int bits = 32 - __clz(length - 1) + line_bits;
    const int end = (threadIdx.x & ((1 << line_bits) - 1)) < lines ? length << line_bits : 0;
    IB_NO_UNROLL
    for (int major = bits - 1; major >= line_bits; major--) {
        IB_NO_UNROLL
        for (int minor = bits; minor > major; minor--) {
            const ib_stage stage = ib_network_stage(bits, major, minor);
            IB_NO_UNROLL
            for (int j = threadIdx.x, k; (k = ib_stage_row(stage, j)) + stage.reach < end; j += IB_BLOCK)
                ib_exchange(keys[k], keys[k + stage.reach]);
            __syncthreads();
        }
    }
}

IB_INLINE void ib_sort_and_finish(const ib_args &args, const ib_lines_args &own) {
    const ib_launch &launch = args.launch;
    const int length = (int)own.length, line_bits = IB_BLOCK_BITS - own.team.bits;
#if IB_LENGTH == IB_LINE_IN_SHARED
    extern __shared__ ib_key keys[];
#else
    ib_key *const keys = (ib_key *)own.scratch + ((int64_t)blockIdx.x * length << line_bits);
#endif
    const ib_team team(own.team);
    IB_NO_UNROLL
    for (int64_t first = (int64_t)blockIdx.x << line_bits; first < launch.lines;
         first += (int64_t)gridDim.x << line_bits) {
        const int lines = (int)min(launch.lines - first, (int64_t)1 << line_bits);
        if (team.number < lines) {
            const ib_place line = ib_find_line(args, first + team.number);
            IB_NO_UNROLL
            for (int k = team.member; k < length; k += team.size)
                keys[(k << line_bits) + team.number] = ib_read_element(args, line, k).key(0);
        }
        __syncthreads();
        ib_sort_together(keys, length, line_bits, lines);
        ib_batch batch = {args,   own,       ib_find_line(args, first + threadIdx.x),
                          length, line_bits, keys + threadIdx.x};
        ib_finish(batch, threadIdx.x < lines);
        __syncthreads();
    }
}
