/* Prefix sums of counts. The whole block must call each of these. */
#define IB_WARP 32
#define IB_WARPS (IB_BLOCK / IB_WARP)

/* The sum of the earlier threads' counts. */
template <class T> IB_INLINE T ib_block_prefix(T count, T &total) {
    __shared__ T of_warp[IB_WARPS];
    const int warp = threadIdx.x / IB_WARP, member = threadIdx.x % IB_WARP;
    T through = count;
    for (int distance = 1; distance < IB_WARP; distance *= 2) {
        const T earlier = __shfl_up_sync(~0u, through, distance);
        if (member >= distance) through += earlier;
    }
    __syncthreads(); /* an earlier call's reads are over */
    if (member == IB_WARP - 1) of_warp[warp] = through;
    __syncthreads();
    total = 0;
    for (int other = 0; other < IB_WARPS; other++) {
        if (other == warp) through += total;
        total += of_warp[other];
    }
    return through - count;
}

/* Replaces n counts by the sums of those before them, and appends the total. */
IB_INLINE void ib_scan_counts(int64_t *counts, int64_t n) {
    const int each = 8; /* a round waits for memory once, however many counts it takes */
    int64_t before = 0, total;
    IB_NO_UNROLL
    for (int64_t round = 0; round <= n; round += each * IB_BLOCK, before += total) {
        const int64_t first = round + each * threadIdx.x;
        int64_t own[each], sum = 0;
#pragma unroll
        for (int k = 0; k < each; k++) sum += own[k] = first + k < n ? counts[first + k] : 0;
        sum = before + ib_block_prefix(sum, total);
#pragma unroll
        for (int k = 0; k < each; sum += own[k++])
            if (first + k <= n) counts[first + k] = sum;
    }
}
