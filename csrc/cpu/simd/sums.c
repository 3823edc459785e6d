/* Exact sums at the speed of memory. The loops add in whatever order suits the vectors: their results are
 * used only where the range of exponents proves that no addition rounded, or bounds the error. */
#include "cpu/simd/sums.h"

#include "cpu/simd/estimates.h"
#include "cpu/simd/sum_vectors.h"

/* Summands in each step of a loop: a vector of floats, or two of doubles. */
#define STEP (2 * LANES)

IB_INLINE void prefetch(const void *step, int64_t ahead, int size) {
    for (int byte = 0; byte < STEP * size; byte += IB_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)step + (uintptr_t)(ahead + byte)), 0, 3);
}

/* The last `count` elements of a row, padded with zeros to a whole step. */
IB_INLINE const void *padded(words *room, const void *x, int64_t count, int size) {
    room[0] = load_some(x, count * size / 4);
    if (size == 8) room[1] = load_some((const words *)x + 1, 2 * count - 2 * LANES);
    return room;
}

/* For each lane, the largest magnitude's bits, and the smallest less 1, which for a zero wraps around and so
 * leaves it out. Of a double only the upper word counts. */
typedef struct {
    words largest, smallest;
} extremes;

IB_INLINE extremes no_extremes(void) { return (extremes){{0}, ~(words){0}}; }

/* With one added to its exponent, an infinity or a NaN is negative, and so is never the largest. */
#define SKIP_NON_FINITE (1u << 23)

IB_INLINE void observe_f32(extremes *seen, const float *x, uint32_t offset) {
    const words magnitude = *(const words *)x & 0x7fffffffu;
    seen->largest = larger_signed(seen->largest, magnitude + offset);
    seen->smallest = smaller(seen->smallest, magnitude - 1);
}

IB_INLINE void observe_f64(extremes *seen, doubles x) {
    const longs magnitude = (longs)magnitudes(x);
    seen->largest = larger_signed(seen->largest, (words)magnitude);
    seen->smallest = smaller(seen->smallest, (words)(magnitude - 1));
}

#define ONLY_ZEROS ((ib_exponents){-1021, 1025, true})

IB_INLINE ib_exponents exponents_f32(extremes seen, uint32_t offset) {
    uint32_t largest = offset, smallest = UINT32_MAX;
    for (int k = 0; k < 2 * LANES; k++) {
        largest = ib_maximum_u32(largest, seen.largest[k]);
        smallest = ib_minimum_u32(smallest, seen.smallest[k]);
    }
    if (smallest == UINT32_MAX) return ONLY_ZEROS;
    const int highest = (int)((largest - offset) >> 23), lowest = (int)(smallest >> 23);
    return (ib_exponents){highest - 126, lowest - 150, highest < 255};
}

IB_INLINE ib_exponents exponents_f64(extremes seen) {
    uint32_t largest = 0, smallest = UINT32_MAX;
    for (int k = 0; k < LANES; k++) {
        largest = ib_maximum_u32(largest, (uint32_t)(((longs)seen.largest)[k] >> 32));
        smallest = ib_minimum_u32(smallest, (uint32_t)(((longs)seen.smallest)[k] >> 32));
    }
    if (smallest == UINT32_MAX) return ONLY_ZEROS;
    const int highest = (int)ib_max(largest >> 20, 1), lowest = (int)ib_max(smallest >> 20, 1);
    return (ib_exponents){highest - 1022, lowest - 1075, highest < 2047};
}

IB_INLINE ib_exponents exponents_of_products(ib_exponents a, ib_exponents b, bool rounded) {
    ib_exponents product = {a.top + b.top, a.bottom + b.bottom, a.all_finite && b.all_finite};
    if (a.bottom > 1024 || b.bottom > 1024)
        return (ib_exponents){ONLY_ZEROS.top, ONLY_ZEROS.bottom, product.all_finite};
    /* A rounded product of normal numbers ends at least 52 bits above its error. */
    const bool may_underflow = a.bottom == -1074 || b.bottom == -1074 || product.bottom < -1000;
    if (rounded) product.bottom = may_underflow ? -4096 : product.bottom + 52;
    return product;
}

IB_INLINE void add_step_plainly(doubles *sums, extremes *seen, const float *x) {
    observe_f32(seen, x, SKIP_NON_FINITE);
    sums[0] += widen(x);
    sums[1] += widen(x + LANES);
}

static ib_exponents sum_rows_plainly(double *sums, const ib_summands *summands, int64_t rows,
                                     int64_t length) {
    const float *x = summands->a;
    const int64_t ahead = summands->a_ahead;
    extremes seen = no_extremes();
    for (int64_t row = 0; row < rows; row++, x += length) {
        doubles partial[4] = {{0}};
        words room[2];
        int64_t i = 0;
        for (; i + 2 * STEP <= length; i += 2 * STEP) {
            prefetch(x + i, ahead, 2 * sizeof *x);
            add_step_plainly(partial, &seen, x + i);
            add_step_plainly(partial + 2, &seen, x + i + STEP);
        }
        prefetch(x + i, ahead, sizeof *x);
        if (i + STEP <= length) add_step_plainly(partial, &seen, x + i), i += STEP;
        if (i < length) add_step_plainly(partial + 2, &seen, padded(room, x + i, length - i, sizeof *x));
        sums[row] = sum_of_lanes((partial[0] + partial[1]) + (partial[2] + partial[3]));
    }
    return exponents_f32(seen, SKIP_NON_FINITE);
}

/* Splitting is Rump, Ogita and Oishi's ExtractScalar: adding x to a large `pivot` rounds it to a multiple of
 * the pivot's last place, and the rest is exact. As in Demmel and Nguyen's reproducible sums, the upper parts
 * stay in the pivot, which saves an addition. It starts in the middle of its binade, and a lane gets at most
 * a quarter of the summands, so it never leaves that binade. */
typedef struct {
    doubles pivot, rests;
} split_sum;

IB_INLINE double pivot_for(int place) { return 1.5 * ib_power_of_two(place + 52); }

/* Returns the rest. */
IB_INLINE doubles extract_upper(doubles *pivot, doubles x) {
    const doubles before = *pivot;
    *pivot += x;
    return (before - *pivot) + x;
}

IB_INLINE void deposit(split_sum *sum, doubles x) { sum->rests += extract_upper(&sum->pivot, x); }

/* A double holds each product, so whether it is fused changes nothing. */
IB_INLINE void deposit_f32_products(split_sum *sum, doubles a, doubles b) {
#ifdef FP_FAST_FMA
    const doubles before = sum->pivot;
    sum->pivot = fused(a, b, before);
    sum->rests += fused(a, b, before - sum->pivot);
#else
    deposit(sum, a * b);
#endif
}

IB_INLINE void store_split_sum(ib_dd_columns sums, int64_t row, const split_sum *halves, double pivot) {
    sums.hi[row] = sum_of_lanes((halves[0].pivot - pivot) + (halves[1].pivot - pivot));
    sums.lo[row] = sum_of_lanes(halves[0].rests + halves[1].rests);
}

/* `seen` is for a, and then for b if that is another array. */
IB_INLINE void split_step(split_sum *values, split_sum *errors, extremes *seen, const void *a, const void *b,
                          ib_summand_kind kind, bool has_b) {
    if (ib_are_f32(kind)) observe_f32(seen, a, 0);
    if (ib_are_f32(kind) && has_b) observe_f32(seen + 1, b, 0);
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
        const doubles x =
            ib_are_f32(kind) ? widen((const float *)a + half * LANES) : ((const doubles *)a)[half];
        const doubles y = !has_b             ? x
                          : ib_are_f32(kind) ? widen((const float *)b + half * LANES)
                                             : ((const doubles *)b)[half];
        if (!ib_are_f32(kind)) observe_f64(seen, x);
        if (!ib_are_f32(kind) && has_b) observe_f64(seen + 1, y);
        if (kind == IB_F32_PRODUCTS) {
            deposit_f32_products(values + half, x, y);
        } else if (kind == IB_F64_PRODUCTS) {
            deposit(values + half, x * y);
            deposit(errors + half, fused(x, y, -(x * y)));
        } else {
            deposit(values + half, x);
        }
    }
}

IB_INLINE ib_exponents exponents_of_summands(const extremes *seen, ib_summand_kind kind, bool has_b) {
    const ib_exponents of_a = ib_are_f32(kind) ? exponents_f32(seen[0], 0) : exponents_f64(seen[0]);
    if (kind == IB_F32_VALUES || kind == IB_F64_VALUES) return of_a;
    const ib_exponents of_b = !has_b             ? of_a
                              : ib_are_f32(kind) ? exponents_f32(seen[1], 0)
                                                 : exponents_f64(seen[1]);
    return exponents_of_products(of_a, of_b, kind == IB_F64_PRODUCTS);
}

IB_INLINE ib_exponents split_rows(const ib_dd_columns *sums, ib_summands x, int64_t rows, int64_t length,
                                  int top, ib_summand_kind kind, bool has_b) {
    const int size = ib_are_f32(kind) ? 4 : 8;
    const double pivot = pivot_for(top - ib_spare_bits(length)), error_pivot = pivot * 0x1p-53;
    const char *a = x.a, *b = x.b;
    extremes seen[2] = {no_extremes(), no_extremes()};
    for (int64_t row = 0; row < rows; row++, a += length * size, b += length * size) {
        split_sum values[2] = {{repeated(pivot), {0}}, {repeated(pivot), {0}}};
        split_sum errors[2] = {{repeated(error_pivot), {0}}, {repeated(error_pivot), {0}}};
        words a_room[2], b_room[2];
        int64_t i = 0;
        for (; i + STEP <= length; i += STEP) {
            prefetch(a + i * size, x.a_ahead, size);
            if (has_b) prefetch(b + i * size, x.b_ahead, size);
            split_step(values, errors, seen, a + i * size, b + i * size, kind, has_b);
        }
        if (i < length)
            split_step(values, errors, seen, padded(a_room, a + i * size, length - i, size),
                       has_b ? padded(b_room, b + i * size, length - i, size) : b, kind, has_b);
        store_split_sum(sums[0], row, values, pivot);
        if (kind == IB_F64_PRODUCTS) store_split_sum(sums[1], row, errors, error_pivot);
    }
    return exponents_of_summands(seen, kind, has_b);
}

#define COLUMN_AHEAD 512 /* bytes */

/* Two steps at a time use up a cache line, which the other rows might evict. */
static ib_exponents sum_columns_plainly(double *sums, const ib_summands *summands, int64_t rows, int64_t n) {
    const int64_t row_stride = summands->a_ahead / (int64_t)sizeof(float);
    extremes seen = no_extremes();
    for (int64_t i = 0; i < n; i += 2 * STEP) {
        const float *x = (const float *)summands->a + i;
        doubles partial[4] = {{0}};
        words room[2];
        if (i + 2 * STEP <= n) {
            for (int64_t row = 0; row < rows; row++, x += row_stride) {
                prefetch(x, COLUMN_AHEAD, 2 * sizeof *x);
                add_step_plainly(partial, &seen, x);
                add_step_plainly(partial + 2, &seen, x + STEP);
            }
        } else {
            for (int64_t row = 0; row < rows; row++, x += row_stride) {
                add_step_plainly(partial, &seen, padded(room, x, n - i, sizeof *x));
                add_step_plainly(partial + 2, &seen, padded(room, x + STEP, n - i - STEP, sizeof *x));
            }
        }
        for (int k = 0; k < 4; k++) *(doubles *)(sums + i + k * LANES) = partial[k];
    }
    return exponents_f32(seen, SKIP_NON_FINITE);
}

IB_INLINE void store_split_columns(ib_dd_columns sums, int64_t first, const split_sum *halves, double pivot) {
    for (int half = 0; half < 2; half++) {
        *(doubles *)(sums.hi + first + half * LANES) = halves[half].pivot - pivot;
        *(doubles *)(sums.lo + first + half * LANES) = halves[half].rests;
    }
}

IB_INLINE ib_exponents split_columns(const ib_dd_columns *sums, ib_summands x, int64_t rows, int64_t n,
                                     int top, ib_summand_kind kind, bool has_b) {
    const int size = ib_are_f32(kind) ? 4 : 8;
    const double pivot = pivot_for(top - ib_spare_bits(4 * rows)), error_pivot = pivot * 0x1p-53;
    extremes seen[2] = {no_extremes(), no_extremes()};
    for (int64_t i = 0; i < n; i += STEP) {
        const char *a = (const char *)x.a + i * size, *b = (const char *)x.b + i * size;
        split_sum values[2] = {{repeated(pivot), {0}}, {repeated(pivot), {0}}};
        split_sum errors[2] = {{repeated(error_pivot), {0}}, {repeated(error_pivot), {0}}};
        words a_room[2], b_room[2];
        if (i + STEP <= n) {
            for (int64_t row = 0; row < rows; row++, a += x.a_ahead, b += x.b_ahead) {
                prefetch(a, COLUMN_AHEAD, size);
                if (has_b) prefetch(b, COLUMN_AHEAD, size);
                split_step(values, errors, seen, a, b, kind, has_b);
            }
        } else {
            for (int64_t row = 0; row < rows; row++, a += x.a_ahead, b += x.b_ahead)
                split_step(values, errors, seen, padded(a_room, a, n - i, size),
                           has_b ? padded(b_room, b, n - i, size) : b, kind, has_b);
        }
        store_split_columns(sums[0], i, values, pivot);
        if (kind == IB_F64_PRODUCTS) store_split_columns(sums[1], i, errors, error_pivot);
    }
    return exponents_of_summands(seen, kind, has_b);
}

/* Squares get a loop of their own, which reads each value once. */
#define DEFINE_SPLIT(function, loop, kind, multiplies)                                                       \
    static ib_exponents function(const ib_dd_columns *sums, const ib_summands *x, int64_t rows, int64_t n,   \
                                 int top) {                                                                  \
        return multiplies && (x->a != x->b || x->a_ahead != x->b_ahead)                                      \
                   ? loop(sums, *x, rows, n, top, kind, true)                                                \
                   : loop(sums, *x, rows, n, top, kind, false);                                              \
    }
DEFINE_SPLIT(split_rows_f32, split_rows, IB_F32_VALUES, false)
DEFINE_SPLIT(split_rows_f64, split_rows, IB_F64_VALUES, false)
DEFINE_SPLIT(split_product_rows_f32, split_rows, IB_F32_PRODUCTS, true)
DEFINE_SPLIT(split_product_rows_f64, split_rows, IB_F64_PRODUCTS, true)
DEFINE_SPLIT(split_columns_f32, split_columns, IB_F32_VALUES, false)
DEFINE_SPLIT(split_columns_f64, split_columns, IB_F64_VALUES, false)
DEFINE_SPLIT(split_product_columns_f32, split_columns, IB_F32_PRODUCTS, true)
DEFINE_SPLIT(split_product_columns_f64, split_columns, IB_F64_PRODUCTS, true)

#define RUN_AHEAD 1024 /* bytes */

static ib_exponents sum_two_runs_plainly(double *sum, const float *a, const float *b, int64_t n) {
    extremes seen = no_extremes();
    doubles partial[4] = {{0}};
    for (int64_t i = 0; i < n; i += 2 * STEP) {
        prefetch(a + i, RUN_AHEAD, 2 * sizeof *a);
        prefetch(b + i, RUN_AHEAD, 2 * sizeof *b);
        for (int k = 0; k < 2 * STEP; k += STEP) {
            add_step_plainly(partial, &seen, a + i + k);
            add_step_plainly(partial + 2, &seen, b + i + k);
        }
    }
    *sum = sum_of_lanes((partial[0] + partial[1]) + (partial[2] + partial[3]));
    return exponents_f32(seen, SKIP_NON_FINITE);
}

static ib_exponents split_two_runs(ib_dd_columns sum, const double *a, const double *b, int64_t n, int top) {
    const double pivot = pivot_for(top - ib_spare_bits(2 * n));
    split_sum values[2] = {{repeated(pivot), {0}}, {repeated(pivot), {0}}};
    extremes seen = no_extremes();
    for (int64_t i = 0; i < n; i += STEP) {
        prefetch(a + i, RUN_AHEAD, sizeof *a);
        prefetch(b + i, RUN_AHEAD, sizeof *b);
        split_step(values, NULL, &seen, a + i, a + i, IB_F64_VALUES, false);
        split_step(values, NULL, &seen, b + i, b + i, IB_F64_VALUES, false);
    }
    store_split_sum(sum, 0, values, pivot);
    return exponents_f64(seen);
}

static double extract(double *rests, const double *x, int64_t n, int place) {
    const double pivot = pivot_for(place);
    doubles even = repeated(pivot), odd = even;
    int64_t i = 0;
    for (; i + STEP <= n; i += STEP) {
        *(doubles *)(rests + i) = extract_upper(&even, *(const doubles *)(x + i));
        *(doubles *)(rests + i + LANES) = extract_upper(&odd, *(const doubles *)(x + i + LANES));
    }
    double sum = sum_of_lanes((even - pivot) + (odd - pivot));
    for (; i < n; i++) {
        const double upper = (x[i] + pivot) - pivot;
        sum += upper;
        rests[i] = x[i] - upper;
    }
    return sum;
}

static double sum_non_finite(const double *x, int64_t n) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < n; i++) sum += ib_isfinite_f64(x[i]) ? 0 : x[i];
    return sum;
}

static ib_exponents find_exponents(const float *x, int64_t n) {
    extremes seen = no_extremes();
    words room[2];
    int64_t i = 0;
#pragma GCC unroll 2
    for (; i + STEP <= n; i += STEP) observe_f32(&seen, x + i, SKIP_NON_FINITE);
    if (i < n) observe_f32(&seen, padded(room, x + i, n - i, sizeof *x), SKIP_NON_FINITE);
    return exponents_f32(seen, SKIP_NON_FINITE);
}

static void add_each_plainly(double *sums, const ib_summands *summands, int64_t n) {
    const float *x = summands->a;
    const int64_t ahead = summands->a_ahead;
    int64_t i = 0;
    for (; i + 2 * STEP <= n; i += 2 * STEP) {
        prefetch(x + i, ahead, 2 * sizeof *x);
        for (int k = 0; k < 2 * STEP; k += LANES) *(doubles *)(sums + i + k) += widen(x + i + k);
    }
    for (; i < n; i++) sums[i] += x[i];
}

static bool add_one(double *hi, double *lo, double *leftover, double x, bool as_bound) {
    ib_double_double dd = {*hi, *lo};
    const double left = ib_dd_add(&dd, x);
    *hi = dd.hi;
    *lo = dd.lo;
    if (ib_must_spill(left)) *leftover += as_bound ? ib_magnitude_f64(left) : left;
    return ib_must_spill(left);
}

/* ib_dd_add, a vector at a time. */
IB_INLINE bool add_each(ib_dd_columns sums, double *leftovers, ib_summands x, int64_t n, bool as_bound,
                        ib_summand_kind kind) {
    const float *a = x.a, *b = x.b;
    const double *wide = x.a;
    bool spilled = false;
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        prefetch(kind == IB_F64_VALUES ? (const void *)(wide + i) : a + i, x.a_ahead, 1);
        if (kind == IB_F32_PRODUCTS) prefetch(b + i, x.b_ahead, 1);
        const doubles value = kind == IB_F64_VALUES   ? *(const doubles *)(wide + i)
                              : kind == IB_F32_VALUES ? widen(a + i)
                                                      : widen(a + i) * widen(b + i);
        if (kind == IB_F64_VALUES && __builtin_expect(any((longs)(magnitudes(value) >= IB_DD_LIMIT)), 0)) {
            for (int64_t k = i; k < i + LANES; k++)
                spilled |= add_one(sums.hi + k, sums.lo + k, leftovers + k, wide[k], as_bound);
            continue;
        }
        const doubles left = two_sum((doubles *)(sums.lo + i), two_sum((doubles *)(sums.hi + i), value));
        const longs must_spill = (longs)(magnitudes(left) > 0);
        if (__builtin_expect(any(must_spill), 0)) {
            *(doubles *)(leftovers + i) +=
                (doubles)(must_spill & (longs)(as_bound ? magnitudes(left) : left));
            spilled = true;
        }
    }
    for (; i < n; i++) {
        const double value = kind == IB_F64_VALUES   ? wide[i]
                             : kind == IB_F32_VALUES ? a[i]
                                                     : (double)a[i] * b[i];
        spilled |= add_one(sums.hi + i, sums.lo + i, leftovers + i, value, as_bound);
    }
    return spilled;
}

#define DEFINE_ADD_EACH(function, kind)                                                                      \
    static bool function(ib_dd_columns sums, double *leftovers, const ib_summands *x, int64_t n,             \
                         bool as_bound) {                                                                    \
        return add_each(sums, leftovers, *x, n, as_bound, kind);                                             \
    }
DEFINE_ADD_EACH(add_each_f32, IB_F32_VALUES)
DEFINE_ADD_EACH(add_each_f64, IB_F64_VALUES)
DEFINE_ADD_EACH(add_each_product_f32, IB_F32_PRODUCTS)

static void multiply_exactly(double *products, const float *a, const float *b, int64_t n) {
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) products[i] = (double)a[i] * b[i];
}

static bool split_products(double *rounded, double *errors, const double *a, const double *b, int64_t n) {
    uint64_t extremes = 0;
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        const ib_double_double product = ib_split_product(a[i], b[i]);
        rounded[i] = product.hi;
        errors[i] = product.lo;
        extremes |= ib_bits_f64(ib_product_is_extreme(a[i], b[i]) ? 1.0 : 0.0);
    }
    return extremes != 0;
}

IB_INLINE ib_sum sum_at(const ib_dd_columns *dds, bool has_products, int64_t i) {
    return (ib_sum){{dds[0].hi[i], dds[0].lo[i]},
                    {has_products ? dds[1].hi[i] : 0, has_products ? dds[1].lo[i] : 0}};
}

IB_INLINE bool finish_each(double *out, double *unsure, const ib_dd_columns *given, const double *counts,
                           int64_t n, ib_formula formula) {
    ib_dd_columns dds[2 * IB_MAX_SUMS];
    memcpy(dds, given, sizeof dds);
    uint64_t any = 0;
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        ib_sum sums[IB_MAX_SUMS] = {sum_at(dds, formula.has_products, i)};
        if (formula.sums > 1) sums[1] = sum_at(dds + 2, false, i);
        if (formula.sums > 2) sums[2] = sum_at(dds + 4, false, i);
        double result;
        const double doubt = ib_formula_quickly(&result, sums, counts[i], formula);
        out[i] = result;
        unsure[i] = doubt;
        any |= ib_bits_f64(doubt);
    }
    return any != 0;
}

IB_INLINE bool finish_as(double *out, double *unsure, const ib_dd_columns *dds, const double *counts,
                         int64_t n, ib_formula formula, int sums, bool has_products, bool divides) {
    const ib_formula plain = {sums, has_products, divides, .ddof = formula.ddof};
    ib_formula root = plain, narrow = plain;
    root.root = narrow.narrow = true;
    if (formula.root) return finish_each(out, unsure, dds, counts, n, root);
    if (formula.narrow) return finish_each(out, unsure, dds, counts, n, narrow);
    return finish_each(out, unsure, dds, counts, n, plain);
}

/* Each form of the formula gets a loop of its own, in which it is constant. */
static bool finish(double *out, double *unsure, const ib_dd_columns *dds, const double *counts, int64_t n,
                   ib_formula formula) {
    if (formula.sums == 3) return finish_as(out, unsure, dds, counts, n, formula, 3, true, true);
    if (formula.sums == 2) return finish_as(out, unsure, dds, counts, n, formula, 2, true, true);
    if (formula.has_products) return finish_as(out, unsure, dds, counts, n, formula, 1, true, true);
    if (formula.divides) return finish_as(out, unsure, dds, counts, n, formula, 1, false, true);
    return finish_as(out, unsure, dds, counts, n, formula, 1, false, false);
}

/* The narrowest accumulator that a tile cannot overflow is the fastest. */
#define DEFINE_TOTAL(tag, accumulator)                                                                       \
    static uint64_t total_##tag(const void *x, int64_t n) {                                                  \
        accumulator sum = 0;                                                                                 \
        for (int64_t i = 0; i < n; i++) sum += (accumulator)ib_##tag##_carry(((const ib_##tag *)x)[i]);      \
        return (uint64_t)sum;                                                                                \
    }
DEFINE_TOTAL(b8, uint16_t)
DEFINE_TOTAL(i8, int32_t)
DEFINE_TOTAL(u8, int32_t)
DEFINE_TOTAL(i16, int32_t)
DEFINE_TOTAL(u16, int32_t)
DEFINE_TOTAL(i32, uint64_t)
DEFINE_TOTAL(u32, uint64_t)
DEFINE_TOTAL(i64, uint64_t)
DEFINE_TOTAL(u64, uint64_t)

extern const ib_estimate_loops IB_FOR_THIS_ISA(ib_estimates);

#define TOTAL_ENTRY(tag, ...) [IB_##tag] = total_##tag,
const ib_sum_loops IB_FOR_THIS_ISA(ib_sums) = {
    .sum_rows_plainly = sum_rows_plainly,
    .split_rows = {split_rows_f32, split_rows_f64, split_product_rows_f32, split_product_rows_f64},
    .sum_two_runs_plainly = sum_two_runs_plainly,
    .split_two_runs = split_two_runs,
    .extract = extract,
    .sum_non_finite = sum_non_finite,
    .sum_columns_plainly = sum_columns_plainly,
    .split_columns = {split_columns_f32, split_columns_f64, split_product_columns_f32,
                      split_product_columns_f64},
    .find_exponents = find_exponents,
    .add_each_plainly = add_each_plainly,
    .add_each = {add_each_f32, add_each_f64, add_each_product_f32},
    .multiply_exactly = multiply_exactly,
    .split_products = split_products,
    .finish = finish,
    .total = {IB_EACH_BITS(TOTAL_ENTRY, )},
    .estimates = &IB_FOR_THIS_ISA(ib_estimates),
};
