/* Template: the loops of order.h, for keys of IB_KEY_BITS bits. */

/* These passes turn loops over a row into calls of memset, chains of comparisons and spills. Before version
 * 12, this pragma would also drop the command line's options. */
#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC optimize("no-tree-loop-distribute-patterns", "no-loop-unroll-and-jam", "no-tree-pre",            \
                     "no-thread-jumps")
#endif

#include "cpu/simd/word_vectors.h"
#include "math/order/key_network.h"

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

IB_INLINE bool ib_is_short(const ib_batch *batch) { return batch->length <= FEW_ROWS; }

/* As many keys as one of the processor's vectors holds. */
#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
typedef ib_key key_vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(ib_key))));
#define VECTORS_IN_ROW (IB_WIDTH * IB_KEY_BITS / 8 / VECTOR_BYTES)

/* For each element, the first or the second as this bit of its rank says. */
IB_INLINE key_vector by_bit(key_vector rank, int bit, key_vector first, key_vector second) {
    typedef ib_key_bits bits_vector __attribute__((vector_size(VECTOR_BYTES)));
    const key_vector is_second = (key_vector)((bits_vector)rank << (IB_KEY_BITS - 1 - bit)) < 0;
    return (first & ~is_second) | (second & is_second);
}

IB_INLINE key_vector one_of_four(const key_vector *column, key_vector rank) {
    return by_bit(rank, 1, by_bit(rank, 0, column[0], column[VECTORS_IN_ROW]),
                  by_bit(rank, 0, column[2 * VECTORS_IN_ROW], column[3 * VECTORS_IN_ROW]));
}

/* The keys in the block's rows that the ranks' last three bits number. */
IB_INLINE key_vector one_of_block(const key_vector *column, key_vector rank) {
    return by_bit(rank, 2, one_of_four(column, rank), one_of_four(column + 4 * VECTORS_IN_ROW, rank));
}

IB_INLINE void ib_keys_of_ranks(const ib_batch *batch, const int *rank, ib_key *key) {
    const int length = batch->length;
    if (length > FEW_ROWS) {
        IB_EACH_LANE key[w] =
            ib_key_in_row(batch, (int)IB_SMALLER((unsigned)rank[w], (unsigned)length - 1), w);
        return;
    }
    key_row wide;
    IB_EACH_LANE wide[w] = rank[w];
    UNROLLED
    for (int v = 0; v < VECTORS_IN_ROW; v++) {
        const key_vector *column = (const key_vector *)batch->keys + v, ranks = ((const key_vector *)wide)[v];
        key_vector found = one_of_block(column, ranks);
        if (length > IB_SORTED_BLOCK)
            found = by_bit(ranks, 3, found, one_of_block(column + IB_SORTED_BLOCK * VECTORS_IN_ROW, ranks));
        for (int k = 2 * IB_SORTED_BLOCK; k < length; k += IB_SORTED_BLOCK) {
            const key_vector is_before = ranks < k;
            found = (found & is_before) | (one_of_block(column + k * VECTORS_IN_ROW, ranks) & ~is_before);
        }
        ((key_vector *)key)[v] = found;
    }
}

/* One thread does all of a batch. */
#define ib_team_size(batch) ((void)(batch), 1)
#define ib_of_member(batch, x, member) (x)
#define IB_EACH_ADDEND IB_EACH_ROW
#define IB_EACH_ADDEND_IN_ORDER IB_EACH_ROW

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

#include "math/order/sorted_clipping.h"

/* A pass in float64 is as quick as an estimate and its proof would be. */
IB_INLINE bool ib_estimate_std(const ib_batch *batch, const ib_span *span, const double *centre,
                               double *std) {
    return (void)batch, (void)span, (void)centre, (void)std, false;
}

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

IB_INLINE void sort_block(key_row *rows, int w) {
    ib_key keys[IB_SORTED_BLOCK];
    ib_sort_block(*rows + w, IB_WIDTH, BLOCK_BITS, keys);
}

IB_INLINE void merge_blocks(key_row *first, key_row *second, int w) {
    ib_key keys[2 * IB_SORTED_BLOCK];
    ib_merge_blocks(*first + w, *second + w, IB_WIDTH, BLOCK_BITS, keys);
}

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

/* As ib_lines_order, for the median of the values that are not missing. Each missing one moves a line's two
 * middle rows down, so few rows are read. Returns whether any line is empty. */
IB_INLINE bool take_median(const ib_batch *batch, ib_batch_results results) {
    const int length = batch->length;
    key_row lower, upper;
    int any_missing = true;
    IB_EACH_LANE lower[w] = ib_key_in_row(batch, (length - 1) >> 1, w),
                 upper[w] = ib_key_in_row(batch, length >> 1, w);
    for (int last = length - 1; last > 0 && any_missing; last -= 3) {
        UNROLLED
        for (int k = 0; k < 3; k++) { /* at once, since a branch for each would be mispredicted */
            const int count = IB_LARGER(last - k, 1);
            IB_EACH_LANE {
                const bool is_missing = ib_key_in_row(batch, count, w) == IB_MISSING;
                lower[w] = ib_either(is_missing, lower[w], ib_key_in_row(batch, (count - 1) >> 1, w));
                upper[w] = ib_either(is_missing, upper[w], ib_key_in_row(batch, count >> 1, w));
            }
        }
        any_missing = false;
        for (int w = 0; w < IB_WIDTH; w++)
            any_missing |= ib_key_in_row(batch, IB_LARGER(last - 3, 0), w) == IB_MISSING;
    }
    IB_EACH_LANE results[IB_MEDIAN][w] = ib_median_word(lower[w], upper[w]);
    int any_empty = false;
    for (int w = 0; any_missing && w < IB_WIDTH; w++) any_empty |= lower[w] == IB_MISSING;
    return any_empty;
}

/* These two work on copies, which the compiler knows that no store changes. */
static bool order(const ib_batch *given, const ib_line_rule *given_rule, unsigned request,
                  const int64_t *ranks, ib_batch_results results) {
    const ib_batch batch = *given;
    const ib_line_rule rule = *given_rule;
    if (ib_asks_for(request, IB_MEDIAN) && rule.skips_nan) return take_median(&batch, results);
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

/* Packs the keys below a limit. `marked` has room for a vector after its n, which were made from x. */
IB_INLINE int64_t pack_below(ib_key *out, ib_key *marked, int n, ib_key limit, const ib_key *x) {
    _Alignas(IB_CACHE_LINE) ib_key dropped[VECTOR];
    for (int i = 0; i < VECTOR; i++) marked[n + i] = IB_MISSING;
    int64_t found = 0;
    const vector pivot = repeated(limit, sizeof *x);
    for (int i = 0; i < n; i += VECTOR) {
        if (i % (IB_CACHE_LINE / sizeof *x) == 0) ib_fetch_soon((uintptr_t)(x + i) + SIFT_AHEAD);
        found += split(out + found, dropped + VECTOR, load(marked + i, sizeof *x), pivot, sizeof *x);
    }
    return found;
}

IB_INLINE int64_t sift_block(ib_key *out, const ib_key *x, int n, bool as_is, ib_key low, ib_key high,
                             ib_key_counts *counts) {
    _Alignas(IB_CACHE_LINE) ib_key marked[SIFTED_AT_ONCE + VECTOR];
    ib_key below = 0, through_low = 0, through_high = 0, present = 0;
    for (int i = 0; i < n; i++) {
        const ib_key key = ib_key_of_bits(x[i], as_is);
        below += key < low;
        through_low += key <= low;
        through_high += key <= high;
        present += as_is | (key != IB_MISSING);
        marked[i] = key <= low ? IB_MISSING : key;
    }
    ib_add_key_counts(counts, (ib_key_counts){below, through_low, through_high, present});
    return pack_below(out, marked, n, high, x);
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

static ib_key_range keys_between(double least, double greatest) {
    return (ib_key_range){ib_key_at_least(least), ib_key_at_most(greatest)};
}

IB_INLINE int64_t trim_block(ib_key *restrict values, ib_key *tails, const ib_key *x, int n, bool as_is,
                             ib_key_range whole, ib_key_range core, ib_range_counts *counts) {
    _Alignas(IB_CACHE_LINE) ib_key marked[SIFTED_AT_ONCE + VECTOR];
    const ib_key low = (ib_key)whole.low, core_low = (ib_key)core.low, core_high = (ib_key)core.high;
    ib_key below = 0, within = 0;
    for (int i = 0; i < n; i++) {
        const ib_key key = ib_key_of_bits(x[i], as_is);
        const bool is_below = key < low, is_core = (key >= core_low) & (key <= core_high);
        below += is_below, within += is_core;
        values[i] = ib_either(is_core, 0, as_is ? ib_flip_negative(key) : x[i]);
        marked[i] = ib_either(is_below | is_core, key, IB_MISSING);
    }
    counts->below += below, counts->within += within;
    return tails ? pack_below(tails, marked, n, (ib_key)whole.high + 1, x) : 0;
}

static int64_t trim(void *values, void *tails, const void *x, int64_t n, bool as_is, ib_key_range whole,
                    ib_key_range core, ib_range_counts *counts) {
    int64_t found = 0;
    for (int64_t done = 0; done < n; done += SIFTED_AT_ONCE) {
        ib_key *kept = (ib_key *)values + done, *to = tails ? (ib_key *)tails + found : NULL;
        const ib_key *from = (const ib_key *)x + done;
        const int size = (int)ib_min(n - done, SIFTED_AT_ONCE);
        found += as_is ? trim_block(kept, to, from, size, true, whole, core, counts)
                       : trim_block(kept, to, from, size, false, whole, core, counts);
    }
    return found;
}

static void distances(double *out, const void *x, int64_t n, ib_key_range range, double centre) {
    const ib_key low = (ib_key)range.low, high = (ib_key)range.high;
    for (int64_t i = 0; i < n; i++) {
        const ib_key key = ib_flip_negative(((const ib_key *)x)[i]);
        const ib_key kept = ib_either((key >= low) & (key <= high), IB_MISSING, key);
        out[i] = ib_magnitude_f64(ib_value_of_key(kept) - centre);
    }
}

const ib_order_loops ORDER_LOOPS = {{~IB_MISSING, IB_MISSING},
                                    deal,
                                    lower,
                                    sort,
                                    order,
                                    clip,
                                    sift,
                                    extremes,
                                    histogram,
                                    report,
                                    keys_between,
                                    trim,
                                    distances};
