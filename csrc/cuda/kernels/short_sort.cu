/* Sorts lines that fit a block, with one read and one write. Batcher's bitonic network orders each line's
 * keys, and ties go by place, which makes it stable. In each round a thread takes eight items from shared
 * memory through three stages of the network, in registers. */
#include "cuda/kernels/sort.h"

typedef IB_PASTE(ib_, IB_RESULT_TAG) ib_key;
#define IB_EACH_ITEM _Pragma("unroll") for (int k = 0; k < 8; k++)

/* A key and its place in the line. They share one word if they can. */
template <class Key> struct ib_placed {
    uint64_t word;
    static __device__ ib_placed of(Key key, uint32_t place) { return {(uint64_t)key << 32 | place}; }
    __device__ uint32_t place() const { return (uint32_t)word; }
    __device__ bool operator<(ib_placed other) const { return word < other.word; }
};
template <> struct __align__(16) ib_placed<uint64_t> {
    uint64_t key, low;
    static __device__ ib_placed of(uint64_t key, uint32_t place) { return {key, place}; }
    __device__ uint32_t place() const { return (uint32_t)low; }
    __device__ bool operator<(ib_placed other) const {
        return (key < other.key) | ((key == other.key) & (place() < other.place()));
    }
};
typedef ib_placed<ib_key> ib_item;

/* One stage: orders items k and k ^ `partner`. */
template <int partner> IB_INLINE void ib_exchange(ib_item (&items)[8]) {
    IB_EACH_ITEM if (k < (k ^ partner)) {
        const ib_item a = items[k], b = items[k ^ partner];
        const bool swaps = b < a;
        items[k] = swaps ? b : a;
        items[k ^ partner] = swaps ? a : b;
    }
}

/* A slot's byte offset in shared memory. The swizzle keeps every round free of bank conflicts, and
 * the offset of a ^ b is the XOR of theirs. */
IB_INLINE uint32_t ib_offset(uint32_t slot) { return (slot ^ (slot >> 3 & 15)) * (uint32_t)sizeof(ib_item); }

IB_INLINE uint32_t ib_offset_of_item(uint32_t first, int low_bit, int k) {
    for (int bit = 0; bit < 3; bit++) first ^= k >> bit & 1 ? ib_offset(1u << bit << low_bit) : 0;
    return first;
}

extern "C" __global__ void __launch_bounds__(IB_BLOCK) ib_kernel(const __grid_constant__ ib_short_sort sort) {
    __shared__ ib_item slots[IB_SHORT_SORT_PLACES];
    const auto at = [&](uint32_t offset) -> ib_item & { return *(ib_item *)((char *)slots + offset); };
    const ib_sort_job &job = sort.job;
    const int bits = sort.length_bits;
    const int64_t first_line = (int64_t)blockIdx.x * (IB_SHORT_SORT_PLACES >> bits);
    const int64_t origin = first_line * job.length;
    const uint32_t lines = (uint32_t)min(job.lines - first_line, (int64_t)IB_SHORT_SORT_PLACES);
    const uint32_t length = (uint32_t)job.length;
    const ib_key *const x = (const ib_key *)job.x + origin;

#pragma unroll 4
    for (int k = 0; k < 8; k++) {
        const uint32_t slot = k * IB_BLOCK + threadIdx.x, line = slot >> bits, place = slot - (line << bits);
        const bool is_there = line < lines && place < length;
        const ib_key element = is_there ? x[line * length + place] : 0;
        const ib_key key = IB_PASTE(ib_sort_key_, IB_RESULT_TAG)(element, job.rule);
        at(ib_offset(slot)) = ib_item::of(is_there ? key : (ib_key)~0ull, place);
    }
    __syncthreads();

    ib_item items[8];
    IB_EACH_ITEM items[k] = at(ib_offset_of_item(ib_offset(8 * threadIdx.x), 0, k));
    if (bits > 0) ib_exchange<1>(items);
    if (bits > 1) ib_exchange<3>(items), ib_exchange<1>(items);
    if (bits > 2) ib_exchange<7>(items), ib_exchange<2>(items), ib_exchange<1>(items);
    IB_EACH_ITEM at(ib_offset_of_item(ib_offset(8 * threadIdx.x), 0, k)) = items[k];
    __syncthreads();

    /* Each merge joins pairs of sorted runs. Its first round reads the second run backwards, which makes the
     * pair bitonic. Its last may repeat stages, which then move nothing. */
    IB_NO_UNROLL
    for (int run_bits = 3; run_bits < bits; run_bits++) {
        uint32_t mirror = ib_offset((1u << run_bits) - 1);
        IB_NO_UNROLL
        for (int top_bit = run_bits; top_bit >= 0; top_bit -= 3, mirror = 0) {
            const int low_bit = max(top_bit - 2, 0);
            const uint32_t first = ib_offset(threadIdx.x + 7 * (threadIdx.x & -1u << low_bit));
            IB_EACH_ITEM items[k] = at(ib_offset_of_item(first, low_bit, k) ^ (k < 4 ? 0 : mirror));
            if (mirror) __syncthreads();
            ib_exchange<4>(items), ib_exchange<2>(items), ib_exchange<1>(items);
            IB_EACH_ITEM at(ib_offset_of_item(first, low_bit, k)) = items[k];
            __syncthreads();
        }
    }

#pragma unroll 2
    for (int k = 0; k < 8; k++) {
        const uint32_t slot = k * IB_BLOCK + threadIdx.x, line = slot >> bits, place = slot - (line << bits);
        if (line >= lines || place >= length) continue;
        const uint32_t from = at(ib_offset(slot)).place();
        if (job.gives_order)
            ((int64_t *)job.out + origin)[line * length + place] = from;
        else /* from the cache, with the bits that a key does not keep */
            ((ib_key *)job.out + origin)[line * length + place] = x[line * length + from];
    }
}
