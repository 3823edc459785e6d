/* The network of sorting_network.h on keys in registers. Every size must be a constant.
 *
 * A longer line is sorted in blocks. Each block is sorted first. The network then runs over the blocks, with
 * a merge in place of each exchange (Baudet and Stevenson's merge-split), which loads each key far less
 * often. */
#ifndef IB_MATH_ORDER_KEY_NETWORK_H
#define IB_MATH_ORDER_KEY_NETWORK_H

#include "math/order/order_keys.h"
#include "math/order/sorting_network.h"

#ifdef __CUDACC_RTC__
#define IB_UNROLL_NETWORK _Pragma("unroll")
#else
#define IB_UNROLL_NETWORK _Pragma("GCC unroll 16")
#endif

/* The stages of one `major`, for a length of up to 2^bits. */
IB_INLINE void ib_run_stages(ib_key *keys, int length, int bits, int major) {
    IB_UNROLL_NETWORK
    for (int minor = bits; minor > 0; minor--) {
        const ib_stage stage = ib_network_stage(bits, major, minor);
        IB_UNROLL_NETWORK
        for (int j = 0; j < length / 2; j++) {
            const int k = ib_stage_row(stage, j);
            if (minor <= major || k + stage.reach >= length) continue;
            const ib_key a = keys[k], b = keys[k + stage.reach];
            keys[k] = a < b ? a : b;
            keys[k + stage.reach] = a < b ? b : a;
        }
    }
}

IB_INLINE void ib_sort_keys(ib_key *keys, int length, int bits) {
    IB_UNROLL_NETWORK
    for (int major = bits - 1; major >= 0; major--) ib_run_stages(keys, length, bits, major);
}

/* A block has 2^bits keys, which lie `pitch` apart. `keys` is room for them in registers. */
IB_INLINE void ib_sort_block(ib_key *block, int pitch, int bits, ib_key *keys) {
    IB_UNROLL_NETWORK
    for (int k = 0; k < 1 << bits; k++) keys[k] = block[k * pitch];
    ib_sort_keys(keys, 1 << bits, bits);
    IB_UNROLL_NETWORK
    for (int k = 0; k < 1 << bits; k++) block[k * pitch] = keys[k];
}

/* Leaves the lower half of two sorted blocks in the first. `keys` is room for both. The network's last stages
 * merge its even rows with its odd ones. */
IB_INLINE void ib_merge_blocks(ib_key *first, ib_key *second, int pitch, int bits, ib_key *keys) {
    const int size = 1 << bits;
    IB_UNROLL_NETWORK
    for (int k = 0; k < size; k++) keys[2 * k] = first[k * pitch], keys[2 * k + 1] = second[k * pitch];
    ib_run_stages(keys, 2 * size, bits + 1, 0);
    IB_UNROLL_NETWORK
    for (int k = 0; k < size; k++) first[k * pitch] = keys[k], second[k * pitch] = keys[size + k];
}

#endif
