/* The exact sum, mean and std of a span of each line in a batch, with the same bits as math/exact/moments.h.
 * Each first tries plain doubles or double-doubles, and proves its result. The few lines that are then in
 * doubt go through a superaccumulator.
 *
 * Beside what order_statistics.h lists, the back end defines:
 *   ib_team_size(batch)                      how many threads run this code together on one line
 *   ib_of_member(batch, x, member)           another one's double
 *   IB_EACH_ADDEND(batch)                    loops k over this thread's share of a line, in any order
 *   ib_addend_in_row(batch, k, w, weighted)  for any k below the length; the weight is 1 if not `weighted`
 *   ib_ask_for_superaccumulators(batch)      two of them; or NULL, and then the back end drops the results
 *                                            and starts again with some */
#ifndef IB_MATH_ORDER_SUMS_H
#define IB_MATH_ORDER_SUMS_H

#include "math/order/measures.h"
#include "math/exact/moments.h"

/* Fused where that is quick. It is only for estimates, whose last bits never show. */
#if defined(FP_FAST_FMA) || defined(__CUDACC_RTC__)
#define IB_MULTIPLY_ADD ib_fma_f64
#else
#define IB_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

/* A double-double for each line. It is exact where the doubt, which sums what was lost, is 0. */
typedef struct {
    double hi[IB_WIDTH], lo[IB_WIDTH], doubt[IB_WIDTH];
} ib_dds;

IB_INLINE void ib_dds_clear(ib_dds *dds) { IB_EACH_LANE dds->hi[w] = dds->lo[w] = dds->doubt[w] = 0; }

IB_INLINE ib_double_double ib_dd_of(const ib_dds *dds, int w) {
    const ib_double_double dd = {dds->hi[w], dds->lo[w]};
    return dd;
}

/* An overflow, or a term that is not finite, makes the doubt NaN. */
IB_INLINE void ib_dds_add(ib_dds *dds, int w, double x) {
    ib_double_double dd = ib_dd_of(dds, w);
    dds->doubt[w] += ib_magnitude_f64(ib_dd_add_small(&dd, x));
    dds->hi[w] = dd.hi, dds->lo[w] = dd.lo;
}

IB_INLINE void ib_dds_add_product(ib_dds *values, ib_dds *errors, int w, double a, double b) {
    ib_dds_add(values, w, a * b);
    ib_dds_add(errors, w, ib_fma_f64(a, b, -(a * b)));
    const double x = ib_magnitude_f64(a), y = ib_magnitude_f64(b), smaller = x < y ? x : y;
    errors->doubt[w] += x * y < 0x1p-900 ? smaller : 0; /* the error may have underflowed */
}

/* Gives each member of a team the sum of all their shares. */
IB_INLINE void ib_dds_join(const ib_batch *batch, ib_dds *dds) {
    if (ib_team_size(batch) == 1) return;
    const double hi = dds->hi[0], lo = dds->lo[0], doubt = dds->doubt[0];
    ib_dds_clear(dds);
    IB_NO_UNROLL
    for (int member = 0; member < ib_team_size(batch); member++) {
        ib_dds_add(dds, 0, ib_of_member(batch, hi, member));
        ib_dds_add(dds, 0, ib_of_member(batch, lo, member));
        dds->doubt[0] += ib_of_member(batch, doubt, member);
    }
}

IB_INLINE double ib_doubt_of(const ib_dds *dds, int w) {
    return dds->doubt[w] + ib_doubt_of_size(dds->hi[w], 0x1p900);
}

IB_INLINE bool ib_any_doubt(const double *doubt) {
    uint64_t any = 0;
    for (int w = 0; w < IB_WIDTH; w++) any |= ib_bits_f64(doubt[w]);
    return any;
}

IB_INLINE double ib_kept_value(const ib_span *span, ib_key key, int w) {
    return ib_value_of_key(ib_either(ib_in_span(span, key, w), 0, key));
}

typedef enum { IB_SUM_VALUES, IB_SUM_WEIGHTS, IB_SUM_PRODUCTS, IB_SUM_SQUARES } ib_summand;

/* Starts a superaccumulator with one line's terms, and for squares a second with its values. Products are of
 * each value less `about`. Returns the sum of the terms whose weight is not finite. */
IB_INLINE double ib_fill_superaccumulators(const ib_batch *batch, const ib_span *span, int w, ib_summand what,
                                           double about, ib_superaccumulator *superaccumulators) {
    double beyond = 0;
    superaccumulators[0].load = 0;
    if (what == IB_SUM_SQUARES) superaccumulators[1].load = 0;
    IB_NO_UNROLL
    for (int k = 0; k < batch->length; k++) {
        const ib_addend addend =
            ib_addend_in_row(batch, k, w, what == IB_SUM_WEIGHTS || what == IB_SUM_PRODUCTS);
        if (!ib_in_span(span, addend.key, w)) continue;
        const double x = what == IB_SUM_WEIGHTS ? 1 : ib_value_of_key(addend.key);
        const double factor = what == IB_SUM_SQUARES ? x : addend.weight;
        if (!ib_isfinite_f64(factor)) {
            beyond += x * factor;
            continue;
        }
        ib_superaccumulator_add_product(superaccumulators, x, factor);
        if (what == IB_SUM_SQUARES) ib_superaccumulator_add(superaccumulators + 1, x);
        if (about != 0) ib_superaccumulator_add_product(superaccumulators, -about, factor);
    }
    return beyond;
}

/* Out of line, so that a GPU's threads keep sums in memory only when they come here. */
IB_RARE double ib_formula_of_superaccumulators(double beyond, ib_superaccumulator *superaccumulators,
                                               double n, ib_formula formula) {
    const ib_sum sums[2] = {{{beyond, 0}, {0, 0}}, {{0, 0}, {0, 0}}};
    return ib_formula_exactly(sums, superaccumulators, n, formula);
}

/* Replaces the results that are in doubt. */
IB_INLINE void ib_resolve_doubts(const ib_batch *batch, const ib_span *span, ib_summand what,
                                 ib_formula formula, const double *doubt, double *result) {
    if (!ib_any_doubt(doubt)) return;
    for (int w = 0; w < IB_WIDTH; w++) {
        if (doubt[w] == 0) continue;
        ib_superaccumulator *superaccumulators = ib_ask_for_superaccumulators(batch);
        if (!superaccumulators) return;
        const double beyond = ib_fill_superaccumulators(batch, span, w, what, 0, superaccumulators);
        result[w] = ib_formula_of_superaccumulators(beyond, superaccumulators,
                                                    formula.divides ? span->count[w] : 1, formula);
    }
}

/* The sum or mean of float32 values, and a std as good as ib_span_rough_std's, from one pass in double.
 * Returns whether the values were near enough in size for the sum to be exact. Their mean then narrows
 * rightly too: a quotient by so few cannot round onto a tie of a narrower float. */
IB_INLINE bool ib_span_plain_moments(const ib_batch *batch, const ib_span *span, bool mean, double *total,
                                     double *std) {
    double shift[IB_WIDTH], sum[IB_WIDTH], squares[IB_WIDTH];
    uint32_t largest[IB_WIDTH], smallest[IB_WIDTH];
    int half[IB_WIDTH];
    ib_key middle[IB_WIDTH];
    IB_EACH_LANE half[w] = span->count[w] >> 1;
    ib_lines_pick_after(batch, span->first, half, 0, middle);
    IB_EACH_LANE {
        middle[w] = ib_either(span->count[w] > 0, 0, middle[w]), shift[w] = ib_value_of_key(middle[w]);
        sum[w] = squares[w] = 0, largest[w] = 0, smallest[w] = ~0u;
    }
    IB_EACH_ROW(batch) {
        IB_EACH_LANE {
            const ib_key key = ib_key_in_row(batch, k, w);
            const float value = (float)ib_float_of_key(ib_either(ib_in_span(span, key, w), middle[w], key));
            const uint32_t size = ib_bits_f32(ib_magnitude_f32(value));
            largest[w] = IB_LARGER(size, largest[w]), smallest[w] = IB_SMALLER(size - 1, smallest[w]);
            const double difference = value - shift[w];
            sum[w] += difference, squares[w] = IB_MULTIPLY_ADD(difference, difference, squares[w]);
        }
    }
    IB_EACH_LANE {
        const double n = span->count[w], whole = sum[w] + n * shift[w];
        total[w] = whole / (mean ? n : 1);
        std[w] = ib_root_f64(n * squares[w] - sum[w] * sum[w]) / n;
    }
    int count_bits = 1, inexact = false; /* a difference may be twice as large as a value */
    IB_NO_UNROLL
    while (1 << (count_bits - 1) < batch->length) count_bits++;
    for (int w = 0; w < IB_WIDTH; w++)
        inexact |= !ib_double_holds_f32_sum(largest[w], smallest[w], count_bits);
    return !inexact;
}

/* ib_formula_quickly of one line. `errors` is NULL without products, and `values` without a variance. */
IB_INLINE void ib_finish_dds(const ib_dds *first, const ib_dds *errors, const ib_dds *values, double n,
                             ib_formula formula, int w, double *doubt, double *result) {
    const ib_double_double none = {0, 0};
    const ib_sum sums[IB_MAX_SUMS] = {{ib_dd_of(first, w), errors ? ib_dd_of(errors, w) : none},
                                      {values ? ib_dd_of(values, w) : none, none}};
    double quick;
    const double unsure = ib_formula_quickly(&quick, sums, n, formula) + ib_doubt_of(first, w) +
                          (errors ? errors->doubt[w] : 0) + (values ? values->doubt[w] : 0);
    const bool lacks = (n < 1) | (n <= formula.ddof);
    result[w] = lacks ? ib_nan_f64() : quick;
    doubt[w] = lacks ? 0 : unsure;
}

/* A total or a mean. Each way of rounding has a loop of its own, or neither would be vectorised. */
IB_INLINE void ib_finish_totals(const ib_dds *first, const ib_dds *errors, const ib_span *span,
                                ib_formula formula, double *doubt, double *result) {
    const ib_formula wide = {1, errors != 0, true, false, false, 0},
                     narrow = {1, errors != 0, true, true, false, 0};
    double n[IB_WIDTH];
    IB_EACH_LANE n[w] = 1;
    if (formula.divides) IB_EACH_LANE n[w] = span->count[w];
    if (formula.narrow) {
        IB_EACH_LANE ib_finish_dds(first, errors, 0, n[w], narrow, w, doubt, result);
    } else {
        IB_EACH_LANE ib_finish_dds(first, errors, 0, n[w], wide, w, doubt, result);
    }
}

/* The sum or the mean. With `narrow`, it is fit to be cast to a narrower float. */
IB_INLINE void ib_span_exact_sum(const ib_batch *batch, const ib_span *span, bool mean, bool narrow,
                                 double *result) {
    ib_dds values;
    ib_dds_clear(&values);
    IB_EACH_ADDEND(batch) {
        IB_EACH_LANE ib_dds_add(&values, w, ib_kept_value(span, ib_addend_in_row(batch, k, w, false).key, w));
    }
    ib_dds_join(batch, &values);
    const ib_formula formula = {1, false, mean, narrow, false, 0};
    double doubt[IB_WIDTH];
    ib_finish_totals(&values, 0, span, formula, doubt, result);
    ib_resolve_doubts(batch, span, IB_SUM_VALUES, formula, doubt, result);
}

IB_INLINE void ib_span_mean(const ib_batch *batch, const ib_span *span, double *mean) {
    double unused[IB_WIDTH];
    if (IB_KEY_BITS == 32 && ib_team_size(batch) == 1 &&
        ib_span_plain_moments(batch, span, true, mean, unused))
        return;
    ib_span_exact_sum(batch, span, true, false, mean);
}

/* The sum of the weights, or of their unrounded products with each value less `about`, if that is given.
 * Adds to the doubts, and leaves it to the caller to resolve them. */
IB_INLINE void ib_span_weigh(const ib_batch *batch, const ib_span *span, ib_summand what, const double *about,
                             bool narrow, double *doubt, double *result) {
    ib_dds terms, errors;
    ib_dds_clear(&terms), ib_dds_clear(&errors);
    IB_EACH_ADDEND(batch) {
        IB_EACH_LANE {
            const ib_key key = ib_addend_in_row(batch, k, w, true).key;
            const double given = ib_addend_in_row(batch, k, w, true).weight;
            const double weight = ib_in_span(span, key, w) ? given : 0;
            if (what == IB_SUM_WEIGHTS)
                ib_dds_add(&terms, w, weight);
            else
                ib_dds_add_product(&terms, &errors, w, ib_kept_value(span, key, w), weight);
            if (about) ib_dds_add_product(&terms, &errors, w, -about[w], weight);
        }
    }
    ib_dds_join(batch, &terms), ib_dds_join(batch, &errors);
    /* After terms cancel, the low part may be the larger, and too coarse to take the errors. */
    if (about) {
        IB_EACH_LANE {
            const double sum = terms.hi[w] + terms.lo[w];
            terms.lo[w] = ib_two_sum_error(terms.hi[w], terms.lo[w], sum), terms.hi[w] = sum;
        }
    }
    const ib_formula formula = {1, true, false, narrow, false, 0};
    double unsure[IB_WIDTH];
    ib_finish_totals(&terms, what == IB_SUM_WEIGHTS ? 0 : &errors, span, formula, unsure, result);
    IB_EACH_LANE doubt[w] += unsure[w];
}

/* Of two sums rounded to 53 bits, whatever their exponents. */
IB_RARE double ib_leading_quotient(ib_leading top, ib_leading bottom) {
    const int exponent = top.exponent - bottom.exponent;
    top.exponent = bottom.exponent = 0;
    const double quotient = ib_leading_round(top, false) / ib_leading_round(bottom, false);
    return top.bits && bottom.bits ? ib_ldexp_f64(quotient, exponent) : quotient;
}

/* The steps of ib_span_weighted_sum for one line's mean, with sums that cannot leave the range. */
IB_INLINE double ib_weighted_mean_exactly(const ib_batch *batch, const ib_span *span, int w, bool narrow) {
    const double largest = 0x1.fffffffffffffp1023;
    ib_superaccumulator *superaccumulator = ib_ask_for_superaccumulators(batch);
    if (!superaccumulator ||
        ib_fill_superaccumulators(batch, span, w, IB_SUM_WEIGHTS, 0, superaccumulator) != 0)
        return ib_nan_f64();
    const ib_leading total = ib_superaccumulator_divide(superaccumulator, 1, 1);
    double mean = 0;
    IB_NO_UNROLL
    for (int steps = narrow || !total.bits ? 1 : 2; steps > 0; steps--) {
        const double about = mean > largest ? largest : mean < -largest ? -largest : mean;
        ib_fill_superaccumulators(batch, span, w, IB_SUM_PRODUCTS, about, superaccumulator);
        const double missed = ib_leading_quotient(ib_superaccumulator_divide(superaccumulator, 1, 1), total);
        mean = about == 0 ? missed : about + missed;
    }
    return mean;
}

/* The mean is that of isobit.average: the quotient of two float64 sums and, unless it is to be narrowed, a
 * correction by the exact sum of what that has missed. */
IB_INLINE void ib_span_weighted_sum(const ib_batch *batch, const ib_span *span, bool mean, bool narrow,
                                    double *result) {
    double doubt[IB_WIDTH], total[IB_WIDTH], rough[IB_WIDTH], missed[IB_WIDTH];
    IB_EACH_LANE doubt[w] = 0;
    ib_span_weigh(batch, span, IB_SUM_PRODUCTS, 0, narrow && !mean, doubt, result);
    if (!mean) {
        const ib_formula formula = {1, true, false, narrow, false, 0};
        ib_resolve_doubts(batch, span, IB_SUM_PRODUCTS, formula, doubt, result);
        return;
    }
    ib_span_weigh(batch, span, IB_SUM_WEIGHTS, 0, false, doubt, total);
    IB_EACH_LANE result[w] /= total[w];
    if (!narrow) {
        IB_EACH_LANE rough[w] = ib_isfinite_f64(result[w]) ? result[w] : 0;
        ib_span_weigh(batch, span, IB_SUM_PRODUCTS, rough, false, doubt, missed);
        IB_EACH_LANE {
            const double better = result[w] + missed[w] / total[w];
            doubt[w] += ib_magnitude_f64(result[w]) == ib_inf_f64(); /* perhaps only by rounding */
            result[w] = ib_isfinite_f64(better) ? better : result[w];
        }
    }
    if (!ib_any_doubt(doubt)) return;
    for (int w = 0; w < IB_WIDTH; w++)
        if (doubt[w] != 0) result[w] = ib_weighted_mean_exactly(batch, span, w, narrow);
}

/* The sum of the weights, or without any the count. */
IB_INLINE void ib_span_weight(const ib_batch *batch, const ib_span *span, bool weighted, double *weight) {
    IB_EACH_LANE weight[w] = span->count[w];
    if (!weighted) return;
    const ib_formula formula = {1, true, false, false, false, 0};
    double doubt[IB_WIDTH];
    IB_EACH_LANE doubt[w] = 0;
    ib_span_weigh(batch, span, IB_SUM_WEIGHTS, 0, false, doubt, weight);
    ib_resolve_doubts(batch, span, IB_SUM_WEIGHTS, formula, doubt, weight);
}

/* Takes a span's sum to that of the whole line, as if each value outside it were the span's mean. */
IB_INLINE void ib_rescale_sum(const ib_batch *batch, const ib_span *span, bool weighted, double *sum) {
    int lacks = false;
    for (int w = 0; w < IB_WIDTH; w++) lacks |= span->count[w] < batch->length;
    if (!lacks) return;
    ib_span line;
    IB_EACH_LANE line.from[w] = ~IB_MISSING, line.to[w] = IB_MISSING, line.count[w] = batch->length;
    double kept[IB_WIDTH], all[IB_WIDTH];
    ib_span_weight(batch, span, weighted, kept);
    ib_span_weight(batch, &line, weighted, all);
    IB_EACH_LANE {
        const bool is_whole = (span->count[w] == batch->length) | ((kept[w] == all[w]) & (all[w] > 0));
        sum[w] = is_whole ? sum[w] : sum[w] / kept[w] * all[w];
    }
}

/* Whether each of ib_span_rough_std's results gives the same float32 as the exact one. */
IB_INLINE bool ib_rough_std_suffices(const ib_batch *batch, const double *std) {
    const double error = (batch->length + 8) * 0x1p-50;
    int differs = false;
    for (int w = 0; w < IB_WIDTH; w++)
        differs |= (float)(std[w] * (1 - error)) < (float)(std[w] * (1 + error));
    return !differs;
}

IB_INLINE void ib_span_std(const ib_batch *batch, const ib_span *span, double ddof, double *std) {
    ib_dds values, squares, errors;
    ib_dds_clear(&values), ib_dds_clear(&squares), ib_dds_clear(&errors);
    IB_EACH_ADDEND(batch) {
        IB_EACH_LANE {
            const double x = ib_kept_value(span, ib_addend_in_row(batch, k, w, false).key, w);
            ib_dds_add(&values, w, x);
            if (IB_KEY_BITS == 32)
                ib_dds_add(&squares, w, x * x);
            else
                ib_dds_add_product(&squares, &errors, w, x, x);
        }
    }
    ib_dds_join(batch, &values), ib_dds_join(batch, &squares);
    if (IB_KEY_BITS == 64) ib_dds_join(batch, &errors);
    const ib_formula formula = {2, true, true, false, true, ddof};
    double doubt[IB_WIDTH];
    IB_EACH_LANE ib_finish_dds(&squares, &errors, &values, span->count[w], formula, w, doubt, std);
    ib_resolve_doubts(batch, span, IB_SUM_SQUARES, formula, doubt, std);
}

#endif
