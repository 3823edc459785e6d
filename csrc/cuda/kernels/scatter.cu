/* Updates elements. The offsets have been sorted, so that equal ones form a run, in their first order. In the
 * last launch, and for each line, the thread at the end of a run owns that run's element, so no atomics are
 * needed. Packs have one element, and neighbouring threads have neighbouring lines.
 *
 * Earlier launches shorten the long runs, and write only to scratch:
 * - Where order cannot show, IB_JOIN is defined and they build a segment tree, a level each. A thread joins
 *   the terms under one node, if they all belong to one run.
 * - Otherwise each launch takes every long run through one more piece. A run's thread, and the place of its
 *   value so far, are those of the first multiple of IB_PIECE in the run. */
#include "cuda/kernels/scatter.h"

typedef IB_PASTE(ib_, IB_RESULT_TAG) ib_target;

struct ib_state {
    ib_term term; /* the program's value, which the host has given its type */
};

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

struct ib_line {
    const ib_args &args;
    const ib_scatter_args &own;
    int64_t number;
    ib_place origin;

    __device__ __forceinline__ ib_line(const ib_args &args, const ib_scatter_args &own, int64_t number)
        : args(args), own(own), number(number), origin(ib_origin(args)) {
        ib_advance(origin, args, 0, args.launch.kept, number);
    }

    __device__ __forceinline__ bool same_run(int64_t place, int64_t later) const {
        return later < args.launch.packs && own.offsets[later] == own.offsets[place];
    }

    /* Runs the program for this place in the sorted order. */
    __device__ __forceinline__ ib_term term(int64_t place) const {
        ib_state state;
        ib_program(args, ib_pack_of_row(origin, args, own.order[place]), state);
        return state.term;
    }

    __device__ __forceinline__ ib_target &target(int64_t place) const {
        return *(ib_target *)(origin.address[IB_RESULT_OPERAND] + own.offsets[place]);
    }

    template <class T> __device__ __forceinline__ T &scratch(int64_t index) const {
        return ((T *)own.scratch)[index * args.launch.lines + number];
    }
};

#ifdef IB_JOIN

IB_INLINE void ib_join_node(const ib_scatter_args &own, const ib_line &line, int64_t node) {
    const int level = own.stage, bits = level * IB_BRANCH_BITS;
    if (!line.same_run(node << bits, ((node + 1) << bits) - 1)) return;
    const int64_t first = node * IB_BRANCHES, below = ib_nodes_below(line.args.launch.packs, level - 1);
    const auto child = [&](int64_t k) {
        return level == 1 ? line.term(k) : line.scratch<ib_term>(below + k);
    };
    ib_term joined = child(first);
    IB_NO_UNROLL
    for (int k = 1; k < IB_BRANCHES; k++) joined = IB_JOIN(joined, child(first + k));
    line.scratch<ib_term>(ib_nodes_below(line.args.launch.packs, level) + node) = joined;
}

/* Takes the items at both ends of [first, end) that make up no whole node, or all of them at the tree's top.
 * Leaves the range of the nodes above that stand for the rest. */
template <class Item>
IB_INLINE void ib_climb(ib_target &x, int64_t &first, int64_t &end, bool at_top, Item item) {
    const int64_t first_node = (first + IB_BRANCHES - 1) >> IB_BRANCH_BITS;
    const int64_t nodes = at_top ? 0 : max((end >> IB_BRANCH_BITS) - first_node, (int64_t)0);
    const int64_t skipped = nodes * IB_BRANCHES;
#pragma unroll 4
    for (int64_t k = first; k < end - skipped; k++)
        x = ib_updated(x, item(k < first_node * IB_BRANCHES ? k : k + skipped));
    first = first_node;
    end = first_node + nodes;
}

IB_INLINE void ib_scatter(const ib_scatter_args &own, const ib_line &line, int64_t place) {
    if (!own.writes) return ib_join_node(own, line, place);
    if (line.same_run(place, place + 1)) return;
    ib_target x = line.target(place);
    int64_t first = ib_start_of_run(own.offsets, place), end = place + 1;
    ib_climb(x, first, end, own.stage == 0, [&](int64_t k) { return line.term(k); });
    IB_NO_UNROLL
    for (int level = 1; first < end; level++) {
        const int64_t below = ib_nodes_below(line.args.launch.packs, level);
        ib_climb(x, first, end, level == own.stage,
                 [&](int64_t k) { return line.scratch<ib_term>(below + k); });
    }
    line.target(place) = x;
}

#else

IB_INLINE void ib_scatter(const ib_scatter_args &own, const ib_line &line, int64_t place) {
    const bool finishes = own.writes;
    if (!finishes) place *= IB_PIECE;
    if (finishes && line.same_run(place, place + 1)) return;
    const int64_t start = ib_start_of_run(own.offsets, place);
    const int64_t first = start + (finishes ? (place - start) & -IB_PIECE : own.stage * IB_PIECE);
    const int64_t end = finishes ? place + 1 : first + IB_PIECE;
    if (!finishes && (place - start >= IB_PIECE || !line.same_run(place, end))) return;

    ib_target &so_far = line.scratch<ib_target>((uint64_t)(start + IB_PIECE - 1) / IB_PIECE);
    ib_target x = first == start ? line.target(place) : so_far;
    /* Nothing is stored meanwhile, so the loads of several updates are in flight at once. */
#pragma unroll(IB_USES_LIBM ? 1 : 8)
    for (int64_t k = first; k < end; k++) x = ib_checked_update(line.args, x, line.term(k));
    (finishes ? line.target(place) : so_far) = x;
    if (!finishes && line.same_run(place, end + IB_PIECE)) atomicOr(own.unfinished, 1u);
}

#endif

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_args args, const __grid_constant__ ib_scatter_args own) {
    uint64_t place = (uint64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    const int64_t number = ib_fast_divmod(place, own.lines);
    if (place < own.places) ib_scatter(own, ib_line(args, own, number), place);
}
