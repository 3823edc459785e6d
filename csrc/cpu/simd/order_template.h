/* Template: the loops of order.h, for keys of IB_KEY_BITS bits. */
#include "cpu/simd/simd.h"
#include "math/network.h"
#include "math/order_keys.h"

#define IB_WIDTH IB_BUNDLE_WIDTH
#define IB_EACH_ROW(bundle) for (int k = 0; k < (bundle)->length; k++)
#ifdef __clang__
#define IB_EACH_LANE for (int w = 0; w < IB_WIDTH; w++)
#else /* gcc would unroll so short a loop before it tries to vectorise it */
#define IB_EACH_LANE _Pragma("omp simd") for (int w = 0; w < IB_WIDTH; w++)
#endif

typedef struct {
    ib_key key;
    double weight;
} ib_given;

IB_INLINE ib_key ib_key_in_row(const ib_bundle *bundle, int k, int w) {
    return ((const ib_key *)bundle->keys + (int64_t)k * IB_WIDTH)[w];
}

IB_INLINE ib_key ib_key_of_rank(const ib_bundle *bundle, int rank, int w) {
    return ((const ib_key *)bundle->keys)[rank * IB_WIDTH + w];
}

IB_INLINE ib_given ib_given_in_row(const ib_bundle *bundle, int k, int w) {
    const int64_t row = (int64_t)k * IB_WIDTH;
    return (ib_given){((const ib_key *)bundle->given + row)[w], (bundle->weights + row)[w]};
}

IB_INLINE ib_given ib_given_again(const ib_bundle *bundle, int k, int w) {
    return bundle->weights ? ib_given_in_row(bundle, k, w) : (ib_given){ib_key_in_row(bundle, k, w), 1};
}

#include "math/lane_clipping.h"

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

static void sort(const ib_bundle *bundle) {
    ib_key(*const rows)[IB_WIDTH] = bundle->keys;
    const int length = bundle->length, bits = ib_bits_for(length);
    if (bundle->weights) memcpy(bundle->given, rows, (size_t)length * sizeof *rows);
    for (int major = bits - 1; major >= 0; major--) {
        for (int minor = bits; minor > major; minor--) {
            const ib_stage stage = ib_network_stage(bits, major, minor);
            for (int j = 0, k; (k = ib_stage_row(stage, j)) + stage.reach < length; j++) {
                ib_key *restrict first = rows[k], *restrict second = rows[k + stage.reach];
                IB_EACH_LANE {
                    const ib_key a = first[w], b = second[w];
                    first[w] = a < b ? a : b;
                    second[w] = a < b ? b : a;
                }
            }
        }
    }
}

/* These two work on copies, which the compiler knows that no store changes. */
static bool order(const ib_bundle *given, const ib_lane_rule *given_rule, unsigned request,
                  const int64_t *ranks, ib_bundle_results results) {
    const ib_bundle bundle = *given;
    const ib_lane_rule rule = *given_rule;
    int count[IB_WIDTH], empty = false;
    ib_lanes_count(&bundle, request, count);
    if (ib_asks_for(request, IB_MEDIAN))
        ib_lanes_order(&bundle, &rule, 1 << IB_MEDIAN, count, ranks, results);
    else
        ib_lanes_order(&bundle, &rule, request & IB_OF_INTEGERS, count, ranks, results);
    for (int w = 0; w < IB_WIDTH; w++) empty |= count[w] == 0;
    return empty;
}

static void clip(const ib_bundle *given, const ib_lane_rule *given_rule, unsigned request,
                 ib_bundle_results results) {
    const ib_bundle bundle = *given;
    const ib_lane_rule rule = *given_rule;
    ib_lanes_clip(&bundle, &rule, request, results);
}

#define SIFTED_AT_ONCE 256

/* A bit for each of 64 bytes that are 0 or 1, in little-endian order. */
IB_INLINE uint64_t as_bits(const uint8_t *flags) {
    uint64_t bits = 0;
    for (int k = 0; k < 64; k += 8) {
        uint64_t bytes;
        memcpy(&bytes, flags + k, sizeof bytes);
        bits |= bytes * 0x0102040810204080u >> 56 << k;
    }
    return bits;
}

/* Few keys pass as a rule, so a vector loop marks them, and only those are visited. */
IB_INLINE int64_t sift_block(ib_key *out, const ib_key *x, int n, bool as_is, ib_key low, ib_key high,
                             ib_key_counts *counts) {
    uint8_t inside[SIFTED_AT_ONCE];
    ib_key below = 0, present = 0;
    for (int i = 0; i < n; i++) {
        const ib_key key = ib_key_of_bits(x[i], as_is);
        below += key < low;
        present += as_is | (key != IB_MISSING);
        inside[i] = (ib_key_bits)key - (ib_key_bits)low <= (ib_key_bits)high - (ib_key_bits)low;
    }
    if (n < SIFTED_AT_ONCE) memset(inside + n, 0, (size_t)(SIFTED_AT_ONCE - n));
    counts->below += below;
    counts->present += present;
    int64_t found = 0;
    for (int i = 0; i < n; i += 64)
        for (uint64_t bits = as_bits(inside + i); bits; bits &= bits - 1)
            out[found++] = ib_key_of_bits(x[i + __builtin_ctzll(bits)], as_is);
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

static ib_key_range extremes(const void *keys, int64_t n, ib_key_range range) {
    const ib_key low = (ib_key)range.low, high = (ib_key)range.high;
    /* As distances from each end, which wrap around for a key beyond that end. */
    ib_key_bits up = ~(ib_key_bits)0, down = ~(ib_key_bits)0;
    for (int64_t i = 0; i < n; i++) {
        const ib_key_bits key = ((const ib_key_bits *)keys)[i];
        const ib_key_bits above = key - (ib_key_bits)low, under = (ib_key_bits)high - key;
        up = above < up ? above : up;
        down = under < down ? under : down;
    }
    return (ib_key_range){(ib_key)((ib_key_bits)low + up), (ib_key)((ib_key_bits)high - down)};
}

static void tally(int64_t *bins, const void *keys, int64_t n, int64_t low, int shift) {
    for (int64_t i = 0; i < n; i++) bins[(((const ib_key_bits *)keys)[i] - (ib_key_bits)low) >> shift]++;
}

static void report(ib_key_range pair, unsigned request, ib_bundle_results results) {
    results[IB_MEDIAN][0] = ib_median_word((ib_key)pair.low, (ib_key)pair.high);
    results[IB_AT_RANK][0] = ib_word_of_key((ib_key)pair.low, request & IB_OF_INTEGERS);
    results[IB_AFTER_RANK][0] = ib_word_of_key((ib_key)pair.high, request & IB_OF_INTEGERS);
}

const ib_order_loops ORDER_LOOPS = {
    {~IB_MISSING, IB_MISSING}, deal, sort, order, clip, sift, extremes, tally, report};
