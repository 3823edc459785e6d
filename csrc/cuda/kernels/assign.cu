/* Assigns to elements. Among equal offsets the last wins, and a hash table with linear probing finds it.
 * In the first launch a thread enters one offset. Slots depend on the order of the threads, but winners do
 * not. In the second a thread has one offset in one line, and neighbouring threads have neighbouring lines.
 */
#include "cuda/kernels/scatter.h"

typedef IB_PASTE(ib_, IB_RESULT_TAG) ib_target;

struct ib_state {
    ib_term term; /* the program's value, which the host has given its type */
};

/* Two rounds of multiplicative hashing, since with one some strides would crowd into a few slots. */
IB_INLINE uint64_t ib_first_slot(int64_t offset, int table_bits) {
    const uint64_t golden = 0x9e3779b97f4a7c15u, mixed = offset * golden;
    return (mixed ^ mixed >> 32) * golden >> (64 - table_bits);
}

/* Makes this place the entry of its offset, unless a later one is. Returns whether it was already. */
IB_INLINE bool ib_enter(const ib_assign_args &own, int64_t place) {
    const int64_t offset = own.offsets[place];
    const uint64_t entry = place + 1, last_slot = ~0ull >> (64 - own.table_bits);
    IB_NO_UNROLL
    for (uint64_t slot = ib_first_slot(offset, own.table_bits);; slot = (slot + 1) & last_slot) {
        uint64_t held = *(volatile uint64_t *)&own.table[slot];
        if (held == entry) return true;
        if (!held && !(held = atomicCAS(&own.table[slot], 0, entry))) return false;
        if (own.offsets[held - 1] != offset) continue;
        if (held < entry) atomicMax(&own.table[slot], entry);
        return false;
    }
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK)
    ib_kernel(const __grid_constant__ ib_args args, const __grid_constant__ ib_assign_args own) {
    uint64_t place = (uint64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    const int64_t line = own.writes ? ib_fast_divmod(place, own.lines) : 0;
    if (place >= args.launch.packs) return;
    /* Blocks tend to start in order, so from the end backwards most repeats need no atomic. */
    if (!own.writes) place = args.launch.packs - 1 - place;
    if (!ib_enter(own, place)) return;

    ib_place origin = ib_origin(args);
    ib_advance(origin, args, 0, args.launch.kept, line);
    ib_state state;
    ib_program(args, ib_pack_of_row(origin, args, place), state);
    *(ib_target *)(origin.address[IB_RESULT_OPERAND] + own.offsets[place]) = state.term;
}
