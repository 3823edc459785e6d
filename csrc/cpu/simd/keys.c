/* The ib_key_loops of sorting.h, for each width of element. keys_template.h defines most of them. */
#include "cpu/simd/sorting.h"
#include "math/order/even_bins.h"

#define CACHED_WORDS (1 << 17) /* a larger table is prefetched */

#define MOSTLY_RUNS 56 /* so many of 64 elements lie in a few long runs */

/* A bit for each of 64 bytes that are 0 or 1. The product gathers eight of them in its top byte. */
IB_INLINE uint64_t mask_of(const uint8_t *flags) {
    uint64_t mask = 0;
    for (int k = 0; k < 64; k += 8) {
        uint64_t eight;
        memcpy(&eight, flags + k, sizeof eight);
        mask |= eight * 0x0102040810204080 >> 56 << k;
    }
    return mask;
}

#define BITS 8
#include "cpu/simd/keys_template.h"
#define BITS 16
#include "cpu/simd/keys_template.h"
#define BITS 32
#include "cpu/simd/keys_template.h"
#define BITS 64
#include "cpu/simd/keys_template.h"

/* Values outside the bins go to the spare bin, since a branch on them could not be predicted. */
static void add_weights(int64_t *restrict table, const ib_histogram_job *job, const int64_t *bins,
                        int64_t first, int64_t n) {
    const uint64_t first_bin = (uint64_t)job->first_bin, spare = (uint64_t)job->bins;
    const ib_binned_format format = job->format;
    _Alignas(IB_CACHE_LINE) uint64_t word[IB_SEARCH_BATCH];
    for (int64_t i = 0; i < n; i++) {
        const uint64_t bin = (uint64_t)bins[i] - first_bin;
        word[i] = bin < spare ? bin : spare;
    }
    ib_prefetch_after(bins, 8 * n);
    if (!job->weights) {
        for (int64_t i = 0; i < n; i++) table[word[i]]++;
        return;
    }
    if (format.words == 1) {
        const uint64_t *weights = (const uint64_t *)job->weights + first;
        for (int64_t i = 0; i < n; i++) ((uint64_t *)table)[word[i]] += weights[i];
        return;
    }
    const double *weights = (const double *)job->weights + first;
    _Alignas(IB_CACHE_LINE) int64_t amount[3][IB_SEARCH_BATCH];
    for (int64_t i = 0; i < n; i++) {
        const ib_deposit deposit = ib_deposit_of(weights[i], format);
        word[i] = word[i] * (uint64_t)format.words + (uint64_t)deposit.word;
        for (int k = 0; k < 3; k++) amount[k][i] = deposit.amount[k];
    }
    ib_prefetch_after(weights, 8 * n);
    if (job->bins * format.words > CACHED_WORDS)
        for (int64_t i = 0; i < n; i++) __builtin_prefetch(table + word[i] + 1, 1);
    for (int64_t i = 0; i < n; i++)
        for (int k = 0; k < 3; k++) table[word[i] + k] += amount[k][i];
}

#define LOOPS(bits, ...)                                                                                     \
    {                                                                                                        \
        in_order_##bits, encode_##bits, decode_##bits, restore_ties_##bits, span_##bits, tag_##bits,         \
            retag_##bits, count_groups_##bits, write_groups_##bits, search_##bits, find_bins_##bits,         \
            __VA_ARGS__, add_weights                                                                         \
    }
static const ib_key_loops loops[] = {LOOPS(8, NULL, NULL), LOOPS(16, NULL, NULL),
                                     LOOPS(32, has_even_bins_32, find_even_bins_32),
                                     LOOPS(64, has_even_bins_64, find_even_bins_64)};
const ib_key_loops *const IB_FOR_THIS_ISA(ib_keys) = loops;
