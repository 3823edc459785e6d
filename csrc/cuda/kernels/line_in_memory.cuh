/* A block owns a few lines at a time, in shared memory or, if they are too long for that, in its own part of
 * the scratch. They are loaded so that neighbouring threads read neighbouring memory, and the whole block
 * sorts them, in pieces that a thread merges in its registers (see key_network.h). Then each line is finished
 * by one thread or, if there are warps enough, clipped by a warp. */
#include "cuda/kernels/team.cuh"

#define IB_PIECE_BITS (IB_KEY_BITS == 32 ? 4 : 3)
#define IB_PIECE_KEYS (1 << IB_PIECE_BITS)
static_assert(IB_PIECE_KEYS * sizeof(ib_key) == IB_LINE_PIECE_BYTES, "the host makes room for whole pieces");

#define IB_EACH_ROW(batch) _Pragma("unroll 4") for (int k = 0; k < (batch)->length; k++)
#define IB_EACH_OWN_ROW(batch)                                                                               \
    _Pragma("unroll 2") for (int k = (batch)->member; k < (batch)->length; k += ib_team_size(batch))

typedef double ib_estimate_float;

/* Piece p of line l has the number (p << line_bits) + l. Threads that work on neighbouring pieces use
 * different banks of shared memory, and neighbouring words of the scratch. */
struct ib_pieces {
    ib_key *keys;
    int count, line_bits;

    __device__ __forceinline__ int key_pitch() const { return IB_LENGTH == IB_LINE_IN_SHARED ? 1 : count; }
    __device__ __forceinline__ ib_key *piece(int number) const {
        return keys + number * (IB_LENGTH == IB_LINE_IN_SHARED ? IB_PIECE_KEYS + 1 : 1);
    }
    __device__ __forceinline__ ib_key &key(int line, int k) const {
        return piece((k >> IB_PIECE_BITS << line_bits) + line)[(k & (IB_PIECE_KEYS - 1)) * key_pitch()];
    }
};

struct ib_batch {
    const ib_args &args;
    const ib_lines_args &own;
    ib_place line;
    int length;
    ib_pieces pieces;
    int number; /* among the block's lines */
    int team_size, member;
    ib_key_bits step;
    mutable ib_attempt attempt;
};

/* A forward search is one long chain of steps, which a team could not share. */
#define IB_MAY_USE_TEAMS (ib_asks_to_clip(IB_REQUEST) && !(IB_REQUEST & IB_SEARCHES))

IB_INLINE int ib_team_size(const ib_batch *batch) { return IB_MAY_USE_TEAMS ? batch->team_size : 1; }

/* Leaves the line to the first member. Returns whether this is the one. */
IB_INLINE bool ib_disband_team(ib_batch &batch) { return batch.team_size = 1, batch.member == 0; }

IB_INLINE bool ib_is_short(const ib_batch *) { return false; }

IB_INLINE ib_key ib_key_in_row(const ib_batch *batch, int k, int) {
    return batch->pieces.key(batch->number, k);
}

IB_INLINE void ib_keys_of_ranks(const ib_batch *batch, const int *rank, ib_key *key) {
    *key = ib_key_in_row(batch, min((unsigned)*rank, (unsigned)batch->length - 1), 0);
}

#define IB_EACH_ADDEND IB_EACH_OWN_ROW
#define IB_EACH_ADDEND_IN_ORDER IB_EACH_ROW

IB_INLINE ib_addend ib_addend_in_row(const ib_batch *batch, int k, int, bool weighted) {
    if (!weighted) return {ib_key_in_row(batch, k, 0), 1};
    const ib_state element = ib_read_element(batch->args, batch->line, k);
    return {element.key(0), element.weight[0]};
}

IB_INLINE ib_key_bits ib_step_of_line(const ib_batch *batch, int) { return batch->step; }

/* The network for all the pieces, without its runs of less than one piece of each line, sorts each line. */
IB_INLINE void ib_sort_together(const ib_pieces &pieces, int lines) {
    const int line_bits = pieces.line_bits, bits = 32 - __clz(pieces.count - 1);
    const int end = (threadIdx.x & ((1 << line_bits) - 1)) < lines ? pieces.count : 0;
    ib_key keys[2 * IB_PIECE_KEYS];
    IB_NO_UNROLL
    for (int k = threadIdx.x; k < end; k += IB_BLOCK)
        ib_sort_block(pieces.piece(k), pieces.key_pitch(), IB_PIECE_BITS, keys);
    __syncthreads();
    IB_NO_UNROLL
    for (int major = bits - 1; major >= line_bits; major--) {
        IB_NO_UNROLL
        for (int minor = bits; minor > major; minor--) {
            const ib_stage stage = ib_network_stage(bits, major, minor);
            IB_NO_UNROLL
            for (int j = threadIdx.x, k; (k = ib_stage_row(stage, j)) + stage.reach < end; j += IB_BLOCK)
                ib_merge_blocks(pieces.piece(k), pieces.piece(k + stage.reach), pieces.key_pitch(),
                                IB_PIECE_BITS, keys);
            __syncthreads();
        }
    }
}

IB_INLINE void ib_sort_and_finish(const ib_args &args, const ib_lines_args &own) {
    const ib_launch &launch = args.launch;
    const int length = (int)own.length, padded = (length + IB_PIECE_KEYS - 1) & -IB_PIECE_KEYS;
    const int line_bits = IB_BLOCK_BITS - own.team.bits;
#if IB_LENGTH == IB_LINE_IN_SHARED
    extern __shared__ ib_key keys[];
#else
    ib_key *const keys = (ib_key *)own.scratch + ((int64_t)blockIdx.x * padded << line_bits);
#endif
    const ib_pieces pieces = {keys, padded >> IB_PIECE_BITS << line_bits, line_bits};
    constexpr bool searches = IB_REQUEST & IB_SEARCHES;
    __shared__ ib_key_bits steps[searches ? IB_BLOCK : 1];
    const ib_team loaders(own.team);
    const int team_bits = IB_MAY_USE_TEAMS && loaders.size >= 32 ? 5 : 0;
    const int number = threadIdx.x >> team_bits, member = threadIdx.x & ((1 << team_bits) - 1);
    IB_NO_UNROLL
    for (int64_t first = (int64_t)blockIdx.x << line_bits; first < launch.lines;
         first += (int64_t)gridDim.x << line_bits) {
        const int lines = (int)min(launch.lines - first, (int64_t)1 << line_bits);
        if (searches) steps[threadIdx.x] = ~(ib_key_bits)0, __syncthreads();
        if (loaders.number < lines) {
            const ib_place line = ib_find_line(args, first + loaders.number);
            ib_key_bits step = ~(ib_key_bits)0;
            IB_NO_UNROLL
            for (int k = loaders.member; k < padded; k += loaders.size) {
                const ib_state element =
                    k < length ? ib_read_element(args, line, k) : ib_state{{IB_MISSING}, {0}, {step}};
                pieces.key(loaders.number, k) = element.key(0);
                step = min(step, element.step[0]);
            }
            if (searches) atomicMin(steps + loaders.number, step);
        }
        __syncthreads();
        ib_sort_together(pieces, lines);
        ib_batch batch = {args,           own,    ib_find_line(args, first + number), length, pieces, number,
                          1 << team_bits, member, searches ? steps[number] : 0};
        ib_finish(batch, number < lines);
        __syncthreads();
    }
}
