/* Exact sums at the speed of memory. Each `omp simd` reduction below lets the compiler reorder additions:
 * its result is used only where the tile's range of exponents proves that none of them rounded. */
#include "cpu/simd/sums.h"

/* Beyond this many passes, adding to the superaccumulator one value at a time is faster. */
#define MAX_SPLITS 24
/* A tile's largest value is guessed to be at most this many bits above that of its first few. */
#define SAMPLE 16
#define HEADROOM 6

/* The least k >= 2 with n <= 2^k. */
static int count_bits(int64_t n) { return ib_bits_for(ib_max(n, 4)); }

/* The least e with |x| < 2^e, counting a subnormal as the smallest normal number. */
static int exponent_above(double x) { return (int)ib_max((int64_t)(ib_bits_f64(x) >> 52), 1) - 1022; }

/* Rounds each x to a multiple of the last place of `pivot`. Returns the sums of those and of the rests,
 * and keeps the rests unless `rests` is NULL. */
IB_INLINE ib_double_double split(const double *x, int64_t n, double pivot, double *rests) {
    double hi = 0, lo = 0;
#pragma omp simd reduction(+ : hi, lo) simdlen(16)
    for (int64_t i = 0; i < n; i++) {
        const double part = (x[i] + pivot) - pivot, rest = x[i] - part;
        hi += part;
        lo += rest;
        if (rests) rests[i] = rest;
    }
    return (ib_double_double){hi, lo};
}

/* Adds values that are NaN or below 2^top, and are all multiples of 2^bottom. */
static void add_by_splitting(ib_double_double *dd, ib_superaccumulator *superaccumulator, const double *x,
                             int64_t n, int top, int bottom, double *scratch) {
    const int bits_a_pass = 53 - count_bits(n);
    for (;; x = scratch) {
        top = (int)ib_max(top - bits_a_pass, bottom);
        const double pivot = 1.5 * ib_power_of_two(top + 52);
        if (top - bits_a_pass <= bottom) {
            ib_exact_add_dd(dd, superaccumulator, split(x, n, pivot, NULL));
            return;
        }
        ib_exact_add(dd, superaccumulator, split(x, n, pivot, scratch).hi);
    }
}

static double sum_of_non_finite(const double *x, int64_t n) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < n; i++) sum += ib_isfinite_f64(x[i]) ? 0 : x[i];
    return sum;
}

static int guess_top(const double *x, int64_t n) {
    uint64_t largest = 0;
    for (int64_t i = 0; i < ib_min(n, SAMPLE); i++) {
        const uint64_t magnitude = ib_bits_f64(ib_magnitude_f64(x[i]));
        largest = magnitude > largest ? magnitude : largest;
    }
    return (int)ib_min(exponent_above(ib_from_bits_f64(largest)) + HEADROOM, exponent_above(IB_DD_LIMIT) - 1);
}

/* The pass that finds the range of exponents also splits by a guess at it, which is nearly always enough. */
static void add_tile_f64(ib_double_double *dd, ib_superaccumulator *superaccumulator, const void *tile,
                         int64_t n, double *scratch) {
    const double *x = tile;
    const int bits_a_pass = 53 - count_bits(n), guess = guess_top(x, n);
    const double pivot = 1.5 * ib_power_of_two(guess - bits_a_pass + 52);
    double hi = 0, lo = 0;
    /* The top halves of the magnitudes. One less than a zero wraps around, and so is never the smallest. */
    uint32_t largest = 0, smallest = UINT32_MAX;
#pragma omp simd reduction(max : largest) reduction(min : smallest) reduction(+ : hi, lo)
    for (int64_t i = 0; i < n; i++) {
        const double part = (x[i] + pivot) - pivot;
        hi += part;
        lo += x[i] - part;
        const uint64_t bits = ib_bits_f64(x[i]);
        const uint32_t upper = (uint32_t)(bits >> 32) & 0x7fffffffu, below = upper - ((uint32_t)bits == 0);
        largest = upper > largest ? upper : largest;
        smallest = below < smallest ? below : smallest;
    }
    if (smallest == UINT32_MAX) return;
    const double ceiling = ib_from_bits_f64((uint64_t)largest << 32);
    const int top = exponent_above(ceiling);
    const int bottom = exponent_above(ib_from_bits_f64((uint64_t)smallest << 32)) - 53;
    if (!ib_isfinite_f64(ceiling)) {
        ib_exact_add(dd, superaccumulator, sum_of_non_finite(x, n));
    } else if (top <= guess && guess - 2 * bits_a_pass <= bottom) {
        ib_exact_add_dd(dd, superaccumulator, (ib_double_double){hi, lo});
    } else if (ceiling < IB_DD_LIMIT && top - bottom <= MAX_SPLITS * bits_a_pass) {
        add_by_splitting(dd, superaccumulator, x, n, top, bottom, scratch);
    } else {
        for (int64_t i = 0; i < n; i++) ib_superaccumulator_add(superaccumulator, x[i]);
    }
}

static void add_tile_f32(ib_double_double *dd, ib_superaccumulator *superaccumulator, const void *tile,
                         int64_t n, double *scratch) {
    const float *x = tile;
    uint32_t largest = 0, smallest = UINT32_MAX;
    double sum = 0;
#pragma omp simd reduction(max : largest) reduction(min : smallest) reduction(+ : sum)
    for (int64_t i = 0; i < n; i++) {
        const uint32_t magnitude = ib_bits_f32(x[i]) & 0x7fffffffu;
        largest = magnitude > largest ? magnitude : largest;
        smallest = magnitude - 1 < smallest ? magnitude - 1 : smallest;
        sum += x[i];
    }
    if (!ib_isfinite_f64(sum) || ib_double_holds_f32_sum(largest, smallest, count_bits(n))) {
        ib_exact_add(dd, superaccumulator, sum);
        return;
    }
    for (int64_t i = 0; i < n; i++) scratch[i] = x[i];
    add_by_splitting(dd, superaccumulator, scratch, n, (int)(largest >> 23) - 126,
                     (int)(smallest >> 23) - 150, scratch);
}

static bool add_plainly(double *sum, ib_addends *seen, const float *x, int64_t n, int64_t each) {
    /* Raised by one exponent, an infinity or a NaN is negative, and so is never the largest. */
    const uint32_t raise = 1u << 23;
    int32_t largest = (int32_t)(seen->largest + raise);
    uint32_t smallest = seen->smallest;
    for (int64_t i = 0; i < n * each; i++) {
        const uint32_t magnitude = ib_bits_f32(x[i]) & 0x7fffffffu;
        largest = (int32_t)(magnitude + raise) > largest ? (int32_t)(magnitude + raise) : largest;
        smallest = magnitude - 1 < smallest ? magnitude - 1 : smallest;
    }
    const ib_addends all = {seen->count + each, (uint32_t)largest - raise, smallest};
    if (!ib_double_holds_f32_sum(all.largest, smallest, count_bits(all.count))) return false;
    *seen = all;
    if (each == 1) {
        IB_INDEPENDENT
        for (int64_t k = 0; k < n; k++) sum[k] += x[k];
        return true;
    }
    for (int64_t k = 0; k < n; k++, x += each) {
        double row = 0;
#pragma omp simd reduction(+ : row)
        for (int64_t i = 0; i < each; i++) row += x[i];
        sum[k] += row;
    }
    return true;
}

/* Each value is below 2^top, and a multiple of 2^bottom. Returns whether all are finite. */
static bool find_range_f64(int *top, int *bottom, const double *x, int64_t n) {
    uint64_t largest = 0, smallest = UINT64_MAX;
    for (int64_t i = 0; i < n; i++) {
        const uint64_t magnitude = ib_bits_f64(ib_magnitude_f64(x[i]));
        largest = magnitude > largest ? magnitude : largest;
        smallest = magnitude - 1 < smallest ? magnitude - 1 : smallest;
    }
    *top = exponent_above(ib_from_bits_f64(largest));
    *bottom = exponent_above(ib_from_bits_f64(largest ? smallest : 0)) - 53;
    return ib_isfinite_f64(ib_from_bits_f64(largest));
}

static bool sum_rows(ib_dd_columns sums, const double *x, int64_t n, int64_t each) {
    const int bits_a_pass = 53 - count_bits(each);
    int top, bottom;
    if (!find_range_f64(&top, &bottom, x, n * each) || top >= exponent_above(IB_DD_LIMIT) ||
        top - 2 * bits_a_pass > bottom)
        return false;
    const double pivot = 1.5 * ib_power_of_two(top - bits_a_pass + 52);
    for (int64_t k = 0; k < n; k++) {
        const ib_double_double row = split(x + k * each, each, pivot, NULL);
        sums.hi[k] = row.hi;
        sums.lo[k] = row.lo;
    }
    return true;
}

/* Each value is below 2^top, and a multiple of 2^bottom. Returns whether all are finite. */
static bool find_range_f32(int *top, int *bottom, const float *x, int64_t n) {
    uint32_t largest = 0, smallest = UINT32_MAX;
    for (int64_t i = 0; i < n; i++) {
        const uint32_t magnitude = ib_bits_f32(x[i]) & 0x7fffffffu;
        largest = magnitude > largest ? magnitude : largest;
        smallest = magnitude - 1 < smallest ? magnitude - 1 : smallest;
    }
    *top = (int)(largest >> 23) - 126;
    *bottom = (int)((largest ? smallest : 0) >> 23) - 150;
    return largest >> 23 < 255;
}

/* As `split`. A double holds each product, so whether it is fused changes nothing. */
IB_INLINE ib_double_double split_narrow_products(const float *a, const float *b, int64_t n, double pivot) {
    double hi = 0, lo = 0;
#pragma omp simd reduction(+ : hi, lo)
    for (int64_t i = 0; i < n; i++) {
#ifdef FP_FAST_FMA
        const double part = ib_fma_f64(a[i], b[i], pivot) - pivot, rest = ib_fma_f64(a[i], b[i], -part);
#else
        const double product = (double)a[i] * b[i], part = (product + pivot) - pivot, rest = product - part;
#endif
        hi += part;
        lo += rest;
    }
    return (ib_double_double){hi, lo};
}

static bool sum_narrow_products(ib_dd_columns sums, const float *a, const float *b, int64_t n, int64_t each) {
    int top, bottom;
    if (!find_range_f32(&top, &bottom, a, n * each)) return false;
    int other_top = top, other_bottom = bottom;
    if (a != b && !find_range_f32(&other_top, &other_bottom, b, n * each)) return false;
    const int bits_a_pass = 53 - count_bits(each);
    if (top + other_top - 2 * bits_a_pass > bottom + other_bottom) return false;
    const double pivot = 1.5 * ib_power_of_two(top + other_top - bits_a_pass + 52);
    for (int64_t k = 0; k < n; k++, a += each, b += each) {
        const ib_double_double row =
            a == b ? split_narrow_products(a, a, each, pivot) : split_narrow_products(a, b, each, pivot);
        sums.hi[k] = row.hi;
        sums.lo[k] = row.lo;
    }
    return true;
}

static bool sum_products(ib_dd_columns sums, ib_dd_columns errors, const double *a, const double *b,
                         int64_t n, int64_t each) {
    const int bits_a_pass = 53 - count_bits(each), subnormal = -1074;
    int top, bottom;
    if (!find_range_f64(&top, &bottom, a, n * each) || bottom == subnormal) return false;
    int other_top = top, other_bottom = bottom;
    if (a != b && (!find_range_f64(&other_top, &other_bottom, b, n * each) || other_bottom == subnormal))
        return false;
    top += other_top;
    bottom += other_bottom; /* of the errors; a rounded product of normal numbers ends 52 bits higher */
    if (top >= exponent_above(IB_DD_LIMIT) || bottom < -1000 || top - 2 * bits_a_pass > bottom + 52)
        return false;
    const double pivot = 1.5 * ib_power_of_two(top - bits_a_pass + 52), error_pivot = pivot * 0x1p-53;
    for (int64_t k = 0; k < n; k++, a += each, b += each) {
        double hi = 0, lo = 0, error_hi = 0, error_lo = 0;
#pragma omp simd reduction(+ : hi, lo, error_hi, error_lo)
        for (int64_t i = 0; i < each; i++) {
            const double product = a[i] * b[i], error = ib_fma_f64(a[i], b[i], -product);
            const double part = (product + pivot) - pivot, error_part = (error + error_pivot) - error_pivot;
            hi += part;
            lo += product - part;
            error_hi += error_part;
            error_lo += error - error_part;
        }
        sums.hi[k] = hi, sums.lo[k] = lo;
        errors.hi[k] = error_hi, errors.lo[k] = error_lo;
    }
    return true;
}

static void multiply_exactly(double *products, const float *a, const float *b, int64_t n) {
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) products[i] = (double)a[i] * b[i];
}

/* Adds the carries in `remainder` to the low parts, and leaves there what those cannot hold. */
static bool add_carries(double *lo, double *remainder, int64_t n) {
    uint64_t spills = 0;
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        const double sum = lo[i] + remainder[i], left = ib_two_sum_error(lo[i], remainder[i], sum);
        lo[i] = sum;
        remainder[i] = left;
        spills |= ib_must_spill(left) ? ib_bits_f64(left) : 0;
    }
    return spills != 0;
}

/* A double nearly always holds a short sum of float32 values, so the low parts are seldom touched. */
static bool add_each_f32(double *hi, double *lo, double *remainder, const void *values, int64_t n) {
    const float *x = values;
    uint64_t carries = 0;
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        const double sum = hi[i] + x[i], carry = ib_two_sum_error(hi[i], x[i], sum);
        hi[i] = sum;
        remainder[i] = carry;
        carries |= ib_must_spill(carry) ? ib_bits_f64(carry) : 0;
    }
    return carries != 0 && add_carries(lo, remainder, n);
}

static bool add_each_f64(double *hi, double *lo, double *remainder, const void *values, int64_t n) {
    const double *x = values;
    uint64_t spills = 0;
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        ib_double_double dd = {hi[i], lo[i]};
        const double left = ib_dd_add(&dd, x[i]);
        hi[i] = dd.hi;
        lo[i] = dd.lo;
        remainder[i] = left;
        spills |= ib_must_spill(left) ? ib_bits_f64(left) : 0;
    }
    return spills != 0;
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

#define TOTAL_ENTRY(tag, ...) [IB_##tag] = total_##tag,
const ib_sum_loops IB_FOR_THIS_ISA(ib_sums) = {add_plainly,
                                               sum_rows,
                                               sum_narrow_products,
                                               sum_products,
                                               multiply_exactly,
                                               {add_tile_f32, add_tile_f64},
                                               {add_each_f32, add_each_f64},
                                               split_products,
                                               finish,
                                               {IB_EACH_BITS(TOTAL_ENTRY, )}};
