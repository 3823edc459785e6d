/* The exact sums of an accumulator (IB_SUM). sum_terms.c adds the terms, and exact_sums.c does the rest.
 *
 * Each sum of each slot is held in up to three places:
 *   a plain double     float32 values, for as long as their exponents prove that no addition rounds;
 *   a double-double    nearly everything else;
 *   a superaccumulator what the double-double cannot hold.
 *
 * Values of a very wide range would make a superaccumulator the rule, which is slow. So, as in Ziv's
 * strategy, a first attempt keeps only a bound on what it drops. That nearly always proves the rounded
 * results. If it does not, the caller adds the same tiles again, and this time nothing is dropped. */
#ifndef IB_CPU_PRIMITIVES_EXACT_SUMS_H
#define IB_CPU_PRIMITIVES_EXACT_SUMS_H

#include "cpu/primitives/accumulator.h"

/* The steps of accumulator.h. `memory` has this many regions, and then the superaccumulators. */
#define IB_SUM_REGIONS (2 + 6 * IB_MAX_SUMS)
void ib_sums_start(ib_accumulator *acc, char *memory, size_t region);
void ib_sums_clear(ib_accumulator *acc, bool is_first_attempt);
void ib_sums_add(ib_accumulator *acc, int64_t n);
/* A faster way for the commonest layouts, which needs no interpreter. Adds some of a group's tiles [first,
 * last), and returns the first that it has not added. */
int64_t ib_sums_add_in_place(ib_accumulator *acc, const ib_tile *group, int64_t first, int64_t last);
/* Adds n slots of `from`, from `first` on, to the first n. */
void ib_sums_join(ib_accumulator *acc, ib_accumulator *from, int64_t first, int64_t n);
/* Leaves a double for each column in `results`. Returns false if what was dropped could change one. */
bool ib_sums_finish(ib_accumulator *acc);
/* Instead of that, writes each sum to every plane (math/exact/partial_sum.h). `outputs` is in the first. */
void ib_sums_export(ib_accumulator *acc, ib_rectangle outputs);

/* The rest is for sum_terms.c. `dd` is an index into acc->dds, and belongs to sum dd / 2. */

/* Clears the double-doubles, unless they are in use. Short sums of float32 values never need them. */
void ib_sums_need_dds(ib_accumulator *acc);
/* Adds the kth summand to slot k, for k below n. Not for float64 products. */
void ib_sums_add_to_slots(ib_accumulator *acc, int dd, ib_summands x, int64_t n);
/* Prepares acc->plain[sum] for `count` more values in each slot. Returns false if they might round there. */
bool ib_sums_make_plain_room(ib_accumulator *acc, int sum, ib_exponents exponents, int64_t count);
/* Records that something of at most this magnitude was left out of a column's sum. Only if `may_drop`. */
void ib_sums_drop(ib_accumulator *acc, int64_t col, int sum, double bound);
ib_superaccumulator *ib_sums_superaccumulator(ib_accumulator *acc, int64_t col, int sum);

static inline ib_summands ib_f64_summands(const double *x) {
    return (ib_summands){IB_F64_VALUES, x, x, 0, 0};
}

#endif
