/* Scans in the order of math/scan_order.h. A block of that order must be taken element by element, and is
 * called a chunk here, to tell it from a block of threads. One thread owns a chunk, and a warp moves its 32
 * chunks through a tile in shared memory, a few steps at a time: it loads them with neighbouring threads on
 * neighbouring packs, each thread runs along its own row, and the warp stores the rows as it loaded them.
 *
 * One launch finds the chunks' ends, one scans each level, and the last scans the chunks again and joins
 * their carries. So no block waits for another.
 *
 * The host defines ib_parts, the running value, with ib_join and ib_normalised. */
#include "cuda/kernels/block_scan.h"

#define IB_WARP 32
#define IB_UNROLL _Pragma("unroll")

/* A row of a tile has up to 128 bytes, and at most 8 packs. */
constexpr int ib_fitting_steps = sizeof(ib_parts) > 16   ? 8
                                 : sizeof(ib_parts) == 1 ? 64
                                                         : 128 / sizeof(ib_parts);
constexpr int ib_steps = ib_fitting_steps < 8 * IB_PACK ? ib_fitting_steps : 8 * IB_PACK;
constexpr int ib_row_packs = ib_steps / IB_PACK;
static_assert(ib_steps % IB_PACK == 0 && IB_WARP * ib_steps >= IB_SCAN_BLOCK);

struct ib_tile {
    union {
        ib_parts row[IB_WARP][ib_steps + 1]; /* the spare element puts the rows in different banks */
        ib_parts level[IB_SCAN_BLOCK];
    };
    int64_t offset[IB_OPERANDS][IB_WARP]; /* of each chunk's first element */
    int length[IB_WARP];
};

/* The program is inlined twice. It first hands over the terms, and what follows them is dropped. It is then
 * handed the running values, and stores the results. */
template <bool finishes> struct ib_state {
    static const bool stores = finishes;
    ib_parts parts[IB_PACK];

    template <class T>
    __device__ __forceinline__ void exchange(T ib_parts::*part, T (&running)[IB_PACK],
                                             const T (&terms)[IB_PACK]) {
        IB_EACH running[k] = finishes ? parts[k].*part : parts[k].*part = terms[k];
    }
};

/* The j-th of the packs that a thread moves, among a tile's steps from `first` on. */
struct ib_pack_in_tile {
    int row, column;
    ib_place at; /* its count is not positive if it does not exist */

    __device__ __forceinline__ ib_pack_in_tile(const ib_args &args, const ib_block_scan_args &own,
                                               const ib_tile &tile, int first, uint32_t j) {
        const uint32_t member = threadIdx.x % IB_WARP, number = j * IB_WARP + member;
        row = own.are_neighbours ? member : number / ib_row_packs;
        column = (own.are_neighbours ? j : number % ib_row_packs) * IB_PACK;
        const uint32_t pack = (uint32_t)(first + column) / IB_PACK;
        IB_EACH_OPERAND at.address[operand] =
            args.address[operand] + tile.offset[operand][row] + pack * args.row.stride[operand];
        at.count = min(tile.length[row] - first - column, IB_PACK);
    }
};

IB_INLINE void ib_load_terms(ib_tile &tile, const ib_args &args, const ib_block_scan_args &own, int first) {
    IB_NO_UNROLL
    for (int j = 0; j < ib_row_packs; j++) {
        const ib_pack_in_tile pack(args, own, tile, first, j);
        ib_state<false> terms = {};
        if (pack.at.count > 0) ib_program(args, pack.at, terms);
        IB_EACH tile.row[pack.row][pack.column + k] = terms.parts[k];
    }
}

/* The same where every pack is whole. Nothing branches, and so all of a thread's loads are in flight at once.
 */
IB_INLINE void ib_load_whole_terms(ib_tile &tile, const ib_args &args, const ib_block_scan_args &own,
                                   int first) {
    ib_state<false> terms[ib_row_packs] = {};
    IB_UNROLL for (int j = 0; j < ib_row_packs; j++) {
        ib_pack_in_tile pack(args, own, tile, first, j);
        pack.at.count = IB_PACK;
        ib_program(args, pack.at, terms[j]);
    }
    IB_UNROLL for (int j = 0; j < ib_row_packs; j++) {
        const ib_pack_in_tile pack(args, own, tile, first, j);
        IB_EACH tile.row[pack.row][pack.column + k] = terms[j].parts[k];
    }
}

IB_INLINE void ib_store_results(const ib_tile &tile, const ib_args &args, const ib_block_scan_args &own,
                                int first) {
    IB_NO_UNROLL
    for (int j = 0; j < ib_row_packs; j++) {
        const ib_pack_in_tile pack(args, own, tile, first, j);
        ib_state<true> running;
        IB_EACH running.parts[k] = tile.row[pack.row][pack.column + k];
        if (pack.at.count > 0) ib_program(args, pack.at, running);
    }
}

struct ib_chunk {
    ib_parts running, carry[IB_MAX_SCAN_LEVELS];
    uint32_t has_carry; /* a bit for each level */

    /* Past the chunk's end it runs on over terms that are never stored. */
    __device__ __forceinline__ void run_along(ib_parts *row, bool starts, bool writes) {
        const int together = 4;
        IB_NO_UNROLL
        for (int column = 0; column < ib_steps; column += together, starts = false) {
            ib_parts values[together];
            IB_UNROLL for (int k = 0; k < together; k++) values[k] = running =
                k == 0 && starts ? row[column] : ib_join(running, row[column + k]);
            if (!writes) continue;
            IB_UNROLL for (int level = 0; level < IB_MAX_SCAN_LEVELS && has_carry >> level; level++) {
                if (!(has_carry >> level & 1)) continue;
                IB_UNROLL for (int k = 0; k < together; k++) values[k] = ib_join(carry[level], values[k]);
            }
            IB_UNROLL for (int k = 0; k < together; k++) row[column + k] = values[k];
        }
    }
};

IB_INLINE void ib_scan_chunks(ib_tile &tile, const ib_args &args, const ib_block_scan_args &own) {
    const int member = threadIdx.x % IB_WARP;
    const bool writes = own.step == IB_STEP_WRITE;
    uint64_t slower = (uint64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    if (slower - member >= own.chunks) return; /* the whole warp */
    const bool exists = slower < own.chunks;
    if (!exists) slower = 0;
    const int64_t faster = ib_fast_divmod(slower, own.faster);
    const int64_t line = own.are_neighbours ? faster : slower, block = own.are_neighbours ? slower : faster;
    const int length =
        exists ? min(args.launch.row_length - block * IB_SCAN_BLOCK, (int64_t)IB_SCAN_BLOCK) : 0;

    ib_place start = {};
    ib_advance(start, args, 0, args.launch.kept, line);
    IB_EACH_OPERAND tile.offset[operand][member] =
        (int64_t)start.address[operand] + block * (IB_SCAN_BLOCK / IB_PACK) * args.row.stride[operand];
    tile.length[member] = length;

    ib_chunk chunk = {};
    ib_parts *const entries = (ib_parts *)own.entries + line * own.line_entries;
    int64_t level_start = 0;
    IB_UNROLL for (int level = 0; level < IB_MAX_SCAN_LEVELS; level++) {
        if (writes && ib_has_carry(block, level)) {
            chunk.carry[level] = entries[level_start + ib_scan_entry(block, level) - 1];
            chunk.has_carry |= 1 << level;
        }
        level_start += ib_scan_entry(own.blocks, level);
    }

    IB_NO_UNROLL
    for (int first = 0; __any_sync(~0u, first < length); first += ib_steps) {
        __syncwarp();
        if (!__all_sync(~0u, first + ib_steps <= length))
            ib_load_terms(tile, args, own, first);
        else if (args.launch.vector_operands & 1) /* each copy knows which way its loads go */
            ib_load_whole_terms(tile, args, own, first);
        else
            ib_load_whole_terms(tile, args, own, first);
        __syncwarp();
        chunk.run_along(tile.row[member], first == 0, writes);
        __syncwarp();
        if (writes) ib_store_results(tile, args, own, first);
    }
    if (!writes && exists) entries[block] = ib_normalised(chunk.running);
}

/* A warp takes one block of the level, which its first thread scans. Level 0 is scanned in place. */
IB_INLINE void ib_scan_level(ib_tile &tile, const ib_block_scan_args &own) {
    const int member = threadIdx.x % IB_WARP;
    uint64_t line = ((uint64_t)blockIdx.x * IB_BLOCK + threadIdx.x) / IB_WARP;
    if (line >= own.chunks) return;
    const int64_t first = ib_fast_divmod(line, own.faster) * IB_SCAN_BLOCK;
    const int count = min(ib_scan_entry(own.blocks, own.level) - first, (int64_t)IB_SCAN_BLOCK);
    ib_parts *below = nullptr, *entries = (ib_parts *)own.entries + line * own.line_entries;
    IB_NO_UNROLL
    for (int level = 0; level < own.level; level++)
        below = entries, entries += ib_scan_entry(own.blocks, level);
    IB_NO_UNROLL
    for (int k = member; k < count; k += IB_WARP)
        tile.level[k] = own.level ? below[(first + k + 1) * IB_SCAN_BLOCK - 1] : entries[first + k];
    __syncwarp();
    if (member == 0) {
        ib_parts running = tile.level[0];
        IB_NO_UNROLL
        for (int k = 1; k < count; k++) tile.level[k] = running = ib_join(running, tile.level[k]);
    }
    __syncwarp();
    IB_NO_UNROLL
    for (int k = member; k < count; k += IB_WARP) entries[first + k] = ib_normalised(tile.level[k]);
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_args args, const __grid_constant__ ib_block_scan_args own) {
    __shared__ ib_tile tiles[IB_BLOCK / IB_WARP];
    ib_tile &tile = tiles[threadIdx.x / IB_WARP];
    if (own.step == IB_STEP_SCAN)
        ib_scan_level(tile, own);
    else
        ib_scan_chunks(tile, args, own);
}
