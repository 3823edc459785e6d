/* The loops of rows.h, named for their kind, op and type: run_add_i32, fold_maximum_f32, update_add_f64. */
#include "cpu/simd/rows.h"

/* Four rows are interleaved, since each step of a row must wait for the one before it. */
#define DEFINE_RUN(tag, part, name) DEFINE_RUN_BY(tag, name, ib_##name##_##tag)
#define DEFINE_RUN_BY(tag, name, combine)                                                                    \
    IB_INLINE void run_##name##_rows_##tag(ib_##tag *out, const ib_##tag *x, int64_t cols, int rows,         \
                                           bool ends_only) {                                                 \
        ib_##tag last[4];                                                                                    \
        for (int r = 0; r < rows; r++) last[r] = x[r * cols];                                                \
        for (int64_t c = 1; c < cols; c++) {                                                                 \
            for (int r = 0; r < rows; r++) {                                                                 \
                if (!ends_only) out[r * cols + c - 1] = last[r];                                             \
                last[r] = combine(last[r], x[r * cols + c]);                                                 \
            }                                                                                                \
        }                                                                                                    \
        for (int r = 0; r < rows; r++) out[ends_only ? r : r * cols + cols - 1] = last[r];                   \
    }                                                                                                        \
    static void run_##name##_##tag(void *results, const void *values, int64_t rows, int64_t cols,            \
                                   bool ends_only) {                                                         \
        ib_##tag *out = results;                                                                             \
        const ib_##tag *x = values;                                                                          \
        for (int count; rows > 0; rows -= count, x += count * cols, out += count * (ends_only ? 1 : cols)) { \
            count = rows < 4 ? 1 : 4;                                                                        \
            if (count == 1)                                                                                  \
                run_##name##_rows_##tag(out, x, cols, 1, ends_only);                                         \
            else if (ends_only)                                                                              \
                run_##name##_rows_##tag(out, x, cols, 4, true);                                              \
            else                                                                                             \
                run_##name##_rows_##tag(out, x, cols, 4, false);                                             \
        }                                                                                                    \
    }

#define DEFINE_UPDATE(tag, part, name)                                                                       \
    static void update_##name##_##tag(char *target, ib_rectangle offsets, const void *x, int64_t n) {        \
        for (int64_t i = 0; i < n; i++) {                                                                    \
            ib_##tag *element = (ib_##tag *)(target + *(const int64_t *)ib_element(offsets, i, 0));          \
            *element = ib_##name##_##tag(*element, ((const ib_##tag *)x)[i]);                                \
        }                                                                                                    \
    }

#define DEFINE_FOLD(tag, part, name)                                                                         \
    static void fold_##name##_##tag(void *results, const void *values, int64_t rows, int64_t cols) {         \
        const ib_##tag *x = values;                                                                          \
        for (ib_##tag *result = results; rows > 0; rows--, result++, x += cols) {                            \
            ib_##tag folded = *result;                                                                       \
            for (int64_t c = 0; c < cols; c++) folded = ib_##name##_##tag(folded, x[c]);                     \
            *result = folded;                                                                                \
        }                                                                                                    \
    }

/* Any byte but 0 is true, so an OR is the largest byte and an AND the smallest. */
#define DEFINE_BOOL_FOLD(name, of_bytes)                                                                     \
    static void fold_##name##_b8(void *results, const void *values, int64_t rows, int64_t cols) {            \
        fold_##of_bytes##_u8(results, values, rows, cols);                                                   \
        for (ib_b8 *result = results; rows > 0; rows--, result++) *result = *result != 0;                    \
    }

/* Floats are compared by integer keys that have the same order. A NaN gets the extreme key that wins
 * (minimum, maximum) or the one that loses (fmin, fmax). Both of those decode to a NaN. */
#define DEFINE_FLOAT_FOLD(bits, name, of_keys, start, nan_key)                                               \
    static void fold_##name##_f##bits(void *results, const void *values, int64_t rows, int64_t cols) {       \
        const ib_i##bits infinity = (ib_i##bits)ib_bits_f##bits(ib_inf_f##bits());                           \
        const ib_f##bits *x = values;                                                                        \
        for (ib_f##bits *result = results; rows > 0; rows--, result++, x += cols) {                          \
            ib_i##bits best = INT##bits##_##start;                                                           \
            for (int64_t c = 0; c < cols; c++) {                                                             \
                const ib_i##bits raw = (ib_i##bits)ib_bits_f##bits(x[c]);                                    \
                const ib_i##bits key = raw ^ (raw >> (bits - 1) & INT##bits##_MAX);                          \
                const ib_i##bits is_nan = (infinity - (raw & INT##bits##_MAX)) >> (bits - 1);                \
                best = ib_##of_keys##_i##bits(best, (key & ~is_nan) | (INT##bits##_##nan_key & is_nan));     \
            }                                                                                                \
            best ^= best >> (bits - 1) & INT##bits##_MAX;                                                    \
            *result = ib_##name##_f##bits(*result, ib_from_bits_f##bits((ib_u##bits)best));                  \
        }                                                                                                    \
    }

/* Faster for float32, where a vector minimum or maximum of integers is one instruction. As integers, the bits
 * of positive floats rise with their values and those of negative ones fall. So three integer extremes give
 * the minimum and the maximum, and show a NaN of either sign. */
IB_INLINE void fold_extreme_f32(float *results, const uint32_t *x, int64_t rows, int64_t cols,
                                bool wants_maximum) {
    const uint32_t infinity = ib_bits_f32(ib_inf_f32()), sign = 1u << 31;
    for (int64_t row = 0; row < rows; row++, x += cols) {
        uint32_t lowest = UINT32_MAX, highest = 0;
        int32_t highest_positive = -1;
        for (int64_t c = 0; c < cols; c++) {
            lowest = ib_minimum_u32(lowest, x[c]);
            highest = ib_maximum_u32(highest, x[c]);
            highest_positive = ib_maximum_i32(highest_positive, (int32_t)x[c]);
        }
        const float maximum = ib_from_bits_f32(highest_positive >= 0 ? (uint32_t)highest_positive : lowest);
        const float minimum = ib_from_bits_f32(highest >= sign ? highest : lowest);
        const bool has_nan = highest_positive > (int32_t)infinity || highest > (sign | infinity);
        results[row] = has_nan         ? ib_nan_f32()
                       : wants_maximum ? ib_maximum_f32(results[row], maximum)
                                       : ib_minimum_f32(results[row], minimum);
    }
}

static void fold_maximum_f32(void *results, const void *x, int64_t rows, int64_t cols) {
    fold_extreme_f32(results, x, rows, cols, true);
}

static void fold_minimum_f32(void *results, const void *x, int64_t rows, int64_t cols) {
    fold_extreme_f32(results, x, rows, cols, false);
}

#define EACH_UPDATE(X) IB_EACH_NUMBER(X, add) IB_EACH_NUMBER(X, multiply) EACH_EXTREME(IB_EACH_ORDERED, X)
#define EACH_EXTREME(EACH_TYPE, X) EACH_TYPE(X, minimum) EACH_TYPE(X, maximum)

#define PLUS(a, b) ((a) + (b))
#define TIMES(a, b) ((a) * (b))
#define EACH_RUN(X)                                                                                          \
    IB_EACH_INTEGER(X, add)                                                                                  \
    IB_EACH_INTEGER(X, multiply) X(c128, f64, add) X(c128, f64, multiply) EACH_EXTREME(IB_EACH_ORDERED, X)

EACH_RUN(DEFINE_RUN)
DEFINE_RUN_BY(f64, add, PLUS)
DEFINE_RUN_BY(f64, multiply, TIMES)
EACH_UPDATE(DEFINE_UPDATE)
IB_EACH_INTEGER(DEFINE_FOLD, add)
EACH_EXTREME(IB_EACH_INTEGER, DEFINE_FOLD)
DEFINE_BOOL_FOLD(maximum, maximum)
DEFINE_BOOL_FOLD(minimum, minimum)
/* cppcheck-suppress shiftNegativeLHS ; the shift is to the right, and spreads the sign */
DEFINE_FLOAT_FOLD(32, fmax, maximum, MIN, MIN)
DEFINE_FLOAT_FOLD(32, fmin, minimum, MAX, MAX)
DEFINE_FLOAT_FOLD(64, fmax, maximum, MIN, MIN)
DEFINE_FLOAT_FOLD(64, fmin, minimum, MAX, MAX)
DEFINE_FLOAT_FOLD(64, maximum, maximum, MIN, MAX)
DEFINE_FLOAT_FOLD(64, minimum, minimum, MAX, MIN)

#define BITS 8
#include "cpu/simd/extremes_template.h"
#define BITS 16
#include "cpu/simd/extremes_template.h"
#define BITS 32
#include "cpu/simd/extremes_template.h"
#define BITS 64
#include "cpu/simd/extremes_template.h"

#define REAL_EXTREMES(bits) [IB_i##bits] = {along_##bits, across_##bits, collect_##bits, NULL}
#define RUN_ENTRY(tag, part, name) [IB_OP_##name][IB_##tag] = run_##name##_##tag,
#define UPDATE_ENTRY(tag, part, name) [IB_OP_##name][IB_##tag] = update_##name##_##tag,
#define FOLD_ENTRY(tag, part, name) FOLD_AS(tag, part, name, name)
#define FOLD_AS(tag, part, name, same) [IB_OP_##name][IB_##tag] = fold_##same##_##tag,

ib_product_loop IB_FOR_THIS_ISA(ib_multiply_columns); /* in products.c */

/* clang-format off */
const ib_row_loops IB_FOR_THIS_ISA(ib_rows) = {
    {EACH_RUN(RUN_ENTRY) RUN_ENTRY(f64, f64, add) RUN_ENTRY(f64, f64, multiply)},
    {IB_EACH_INTEGER(FOLD_ENTRY, add) EACH_EXTREME(IB_EACH_REAL, FOLD_ENTRY)
     IB_EACH_FLOAT(FOLD_ENTRY, fmin) IB_EACH_BITS(FOLD_AS, fmin, minimum)
     IB_EACH_FLOAT(FOLD_ENTRY, fmax) IB_EACH_BITS(FOLD_AS, fmax, maximum)
     IB_EACH_BOOL(FOLD_AS, logical_and, minimum) IB_EACH_BOOL(FOLD_AS, logical_or, maximum)
     IB_EACH_BOOL(FOLD_AS, add, maximum)},
    {EACH_UPDATE(UPDATE_ENTRY)},
    {REAL_EXTREMES(8), REAL_EXTREMES(16), REAL_EXTREMES(32), REAL_EXTREMES(64),
     [IB_c64] = {.along = along_complex_32, .each = each_complex_32},
     [IB_c128] = {.along = along_complex_64, .each = each_complex_64}},
    IB_FOR_THIS_ISA(ib_multiply_columns)};
/* clang-format on */
