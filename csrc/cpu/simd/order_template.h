/* Template: the loops of order.h, for keys of IB_KEY_BITS bits. */
#include "cpu/simd/word_vectors.h"
#include "math/order/sorting_network.h"
#include "math/order/order_keys.h"

#define IB_WIDTH IB_BATCH_WIDTH
#define IB_EACH_ROW(batch) for (int k = 0; k < (batch)->length; k++)
#ifdef __clang__
#define IB_EACH_LANE for (int w = 0; w < IB_WIDTH; w++)
#else /* gcc would unroll so short a loop before it tries to vectorise it */
#define IB_EACH_LANE _Pragma("omp simd") for (int w = 0; w < IB_WIDTH; w++)
#endif
#define UNROLLED _Pragma("GCC unroll 16")

typedef ib_key key_row[IB_WIDTH];

IB_INLINE ib_key ib_key_in_row(const ib_batch *batch, int k, int w) {
    return ((const ib_key *)batch->keys + (int64_t)k * IB_WIDTH)[w];
}

#define FEW_ROWS 64 /* are quicker to look through than to gather from */

IB_INLINE ib_key one_of_four(const key_row *rows, int rank, int w) {
    return ib_either(rank & 2, ib_either(rank & 1, rows[0][w], rows[1][w]),
                     ib_either(rank & 1, rows[2][w], rows[3][w]));
}

/* The key in the block's row that the rank's last three bits number. */
IB_INLINE ib_key one_of_block(const key_row *rows, int rank, int w) {
    return ib_either(rank & 4, one_of_four(rows, rank, w), one_of_four(rows + 4, rank, w));
}

IB_INLINE void ib_keys_of_ranks(const ib_batch *batch, const int *rank, ib_key *key) {
    if (batch->length > FEW_ROWS) {
        IB_EACH_LANE key[w] = ((const ib_key *)batch->keys)[rank[w] * IB_WIDTH + w];
        return;
    }
    const key_row *rows = (const key_row *)batch->keys;
    IB_EACH_LANE key[w] = one_of_block(rows, rank[w], w);
    for (int k = IB_SORTED_BLOCK; k < batch->length; k += IB_SORTED_BLOCK) {
        /* A select here becomes masked loads and stores, which AVX2 does slowly. */
        IB_EACH_LANE key[w] ^= (key[w] ^ one_of_block(rows + k, rank[w], w)) & -(ib_key)(rank[w] >= k);
    }
}

#define IB_EACH_ADDEND IB_EACH_ROW
#define ib_any_addend ib_addend_in_row

IB_INLINE ib_addend ib_addend_in_row(const ib_batch *batch, int k, int w, bool weighted) {
    const int64_t row = (int64_t)k * IB_WIDTH;
    if (!weighted) return (ib_addend){ib_key_in_row(batch, k, w), 1};
    return (ib_addend){((const ib_key *)batch->given + row)[w], (batch->weights + row)[w]};
}

IB_INLINE ib_key_bits ib_step_of_line(const ib_batch *batch, int w) {
    return ((const ib_key_bits *)batch->steps)[w];
}

IB_INLINE ib_superaccumulator *ib_ask_for_superaccumulators(const ib_batch *batch) {
    return batch->superaccumulators;
}

#include "math/order/sigma_clipping.h"

IB_INLINE void deal_row(ib_key *out, int64_t pitch, const ib_key *x, int64_t cols, bool as_is) {
    for (; cols >= IB_WIDTH; cols -= IB_WIDTH, x += IB_WIDTH, out += pitch) {
        IB_EACH_LANE out[w] = ib_key_of_bits(x[w], as_is);
    }
    if (cols == 0) return;
    memset(out, 0, IB_WIDTH * sizeof *out);
    for (int w = 0; w < cols; w++) out[w] = ib_key_of_bits(x[w], as_is);
}

static void deal(void *rows_out, int64_t pitch, const void *tile, int64_t rows, int64_t cols, bool as_is) {
    for (int64_t row = 0; row < rows; row++) {
        ib_key *out = (ib_key *)rows_out + row * IB_WIDTH;
        const ib_key *x = (const ib_key *)tile + row * cols;
        as_is ? deal_row(out, pitch, x, cols, true) : deal_row(out, pitch, x, cols, false);
    }
}

static void lower(void *row, const void *tile, int64_t rows, int64_t cols) {
    ib_key_bits *restrict least = row;
    for (const ib_key_bits *x = tile; rows > 0; rows--, x += cols)
        for (int64_t col = 0; col < cols; col++) least[col] = x[col] < least[col] ? x[col] : least[col];
}

#define BLOCK_BITS 3
_Static_assert(IB_SORTED_BLOCK == 1 << BLOCK_BITS, "the network is for a power of two");

/* The stages of one `major` of the network, in registers. */
IB_INLINE void run_stages(ib_key *keys, int bits, int major) {
    UNROLLED
    for (int minor = bits; minor > major; minor--) {
        const ib_stage stage = ib_network_stage(bits, major, minor);
        UNROLLED
        for (int j = 0; j < 1 << (bits - 1); j++) {
            const int k = ib_stage_row(stage, j);
            if (k + stage.reach >= 1 << bits) continue;
            const ib_key a = keys[k], b = keys[k + stage.reach];
            keys[k] = a < b ? a : b;
            keys[k + stage.reach] = a < b ? b : a;
        }
    }
}

IB_INLINE void sort_block(key_row *rows, int w) {
    ib_key keys[IB_SORTED_BLOCK];
    UNROLLED
    for (int k = 0; k < IB_SORTED_BLOCK; k++) keys[k] = rows[k][w];
    run_stages(keys, BLOCK_BITS, 2), run_stages(keys, BLOCK_BITS, 1), run_stages(keys, BLOCK_BITS, 0);
    UNROLLED
    for (int k = 0; k < IB_SORTED_BLOCK; k++) rows[k][w] = keys[k];
}

/* The network's last stages merge its even rows with its odd ones. */
IB_INLINE void merge_blocks(key_row *first, key_row *second, int w) {
    ib_key keys[2 * IB_SORTED_BLOCK];
    UNROLLED
    for (int k = 0; k < IB_SORTED_BLOCK; k++) keys[2 * k] = first[k][w], keys[2 * k + 1] = second[k][w];
    run_stages(keys, BLOCK_BITS + 1, 0);
    UNROLLED
    for (int k = 0; k < IB_SORTED_BLOCK; k++) first[k][w] = keys[k], second[k][w] = keys[IB_SORTED_BLOCK + k];
}

/* A network sorts sorted blocks too, with a merge for each exchange. That takes a third of the stores. */
static void sort(const ib_batch *batch) {
    key_row *const rows = batch->keys;
    const int length = batch->length, blocks = (int)ib_divide_up(length, IB_SORTED_BLOCK);
    if (batch->weights) memcpy(batch->given, rows, (size_t)length * sizeof *rows);
    for (int k = length; k < blocks * IB_SORTED_BLOCK; k++) IB_EACH_LANE rows[k][w] = IB_MISSING;
    for (int64_t k = 0; k < blocks; k++) IB_EACH_LANE sort_block(rows + k * IB_SORTED_BLOCK, w);
    const int bits = ib_bits_for(blocks);
    for (int major = bits - 1; major >= 0; major--) {
        for (int minor = bits; minor > major; minor--) {
            const ib_stage stage = ib_network_stage(bits, major, minor);
            for (int j = 0, k; (k = ib_stage_row(stage, j)) + stage.reach < blocks; j++) {
                key_row *first = rows + (int64_t)k * IB_SORTED_BLOCK;
                key_row *second = first + (int64_t)stage.reach * IB_SORTED_BLOCK;
                IB_EACH_LANE merge_blocks(first, second, w);
            }
        }
    }
}

/* As ib_lines_count. What is missing comes last, so the search ends at the first row with none. */
IB_INLINE void count_from_the_end(const ib_batch *batch, unsigned request, int *count) {
    IB_EACH_LANE count[w] = batch->length;
    int any_missing = !(request & IB_OF_INTEGERS);
    for (int k = batch->length - 1; k >= 0 && any_missing; k -= 4) {
        for (int row = k; row >= 0 && row > k - 4; row--)
            IB_EACH_LANE count[w] -= ib_key_in_row(batch, row, w) == IB_MISSING;
        any_missing = 0;
        for (int w = 0; w < IB_WIDTH; w++) any_missing |= count[w] <= k - 3;
    }
}

/* These two work on copies, which the compiler knows that no store changes. */
static bool order(const ib_batch *given, const ib_line_rule *given_rule, unsigned request,
                  const int64_t *ranks, ib_batch_results results) {
    const ib_batch batch = *given;
    const ib_line_rule rule = *given_rule;
    int count[IB_WIDTH], empty = false;
    count_from_the_end(&batch, request, count);
    if (ib_asks_for(request, IB_MEDIAN))
        ib_lines_order(&batch, &rule, 1 << IB_MEDIAN, count, ranks, results);
    else
        ib_lines_order(&batch, &rule, request & IB_OF_INTEGERS, count, ranks, results);
    for (int w = 0; w < IB_WIDTH; w++) empty |= count[w] == 0;
    return empty;
}

static void clip(const ib_batch *given, const ib_line_rule *given_rule, unsigned request,
                 ib_batch_results results) {
    const ib_batch batch = *given;
    const ib_line_rule rule = *given_rule;
    ib_lines_clip(&batch, &rule, rule.limits, request, results);
}

#define SIFTED_AT_ONCE 256
#define SIFT_AHEAD 4096 /* bytes; memory would otherwise stand idle while keys are packed */
#define VECTOR WIDTH_OF((int)sizeof(ib_key))

IB_INLINE int64_t sift_block(ib_key *out, const ib_key *x, int n, bool as_is, ib_key low, ib_key high,
                             ib_key_counts *counts) {
    _Alignas(IB_CACHE_LINE) ib_key marked[SIFTED_AT_ONCE + VECTOR], dropped[VECTOR];
    ib_key below = 0, through_low = 0, through_high = 0, present = 0;
    for (int i = 0; i < n; i++) {
        const ib_key key = ib_key_of_bits(x[i], as_is);
        below += key < low;
        through_low += key <= low;
        through_high += key <= high;
        present += as_is | (key != IB_MISSING);
        marked[i] = key <= low ? IB_MISSING : key;
    }
    for (int i = 0; i < VECTOR; i++) marked[n + i] = IB_MISSING;
    ib_add_key_counts(counts, (ib_key_counts){below, through_low, through_high, present});
    int64_t found = 0;
    const vector pivot = repeated(high, sizeof *x);
    for (int i = 0; i < n; i += VECTOR) {
        if (i % (IB_CACHE_LINE / sizeof *x) == 0) ib_fetch_soon((uintptr_t)(x + i) + SIFT_AHEAD);
        found += split(out + found, dropped + VECTOR, load(marked + i, sizeof *x), pivot, sizeof *x);
    }
    return found;
}

static int64_t sift(void *out, const void *x, int64_t n, bool as_is, ib_key_range range,
                    ib_key_counts *counts) {
    const ib_key low = (ib_key)range.low, high = (ib_key)range.high;
    int64_t found = 0;
    for (int64_t done = 0; done < n; done += SIFTED_AT_ONCE) {
        ib_key *to = (ib_key *)out + found;
        const ib_key *from = (const ib_key *)x + done;
        const int size = (int)ib_min(n - done, SIFTED_AT_ONCE);
        found += as_is ? sift_block(to, from, size, true, low, high, counts)
                       : sift_block(to, from, size, false, low, high, counts);
    }
    return found;
}

static ib_key_range extremes(const void *keys, int64_t n) {
    ib_key low = IB_MISSING, high = ~IB_MISSING;
    for (int64_t i = 0; i < n; i++) {
        const ib_key key = ((const ib_key *)keys)[i];
        low = key < low ? key : low;
        high = key > high ? key : high;
    }
    return (ib_key_range){low, high};
}

static void histogram(int64_t *bins, const void *keys, int64_t n, int64_t low, int shift) {
    for (int64_t i = 0; i < n; i++) bins[(((const ib_key_bits *)keys)[i] - (ib_key_bits)low) >> shift]++;
}

static void report(ib_key_range pair, unsigned request, ib_batch_results results) {
    results[IB_MEDIAN][0] = ib_median_word((ib_key)pair.low, (ib_key)pair.high);
    results[IB_AT_RANK][0] = ib_word_of_key((ib_key)pair.low, request & IB_OF_INTEGERS);
    results[IB_AFTER_RANK][0] = ib_word_of_key((ib_key)pair.high, request & IB_OF_INTEGERS);
}

const ib_order_loops ORDER_LOOPS = {
    {~IB_MISSING, IB_MISSING}, deal, lower, sort, order, clip, sift, extremes, histogram, report};
