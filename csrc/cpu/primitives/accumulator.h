/* The running results of a reduction: one for each column of a tile or, if the tile runs along lines, for
 * each of its rows. */
#ifndef IB_CPU_PRIMITIVES_ACCUMULATOR_H
#define IB_CPU_PRIMITIVES_ACCUMULATOR_H

#include "cpu/interpreter/interpreter.h"
#include "cpu/simd/sums.h"

/* What plain sums hold: at most `count` values each, with these exponents. */
typedef struct {
    int64_t count;
    int top, bottom;
} ib_plain_terms;

/* For one thread. A slot holds one partial result. Each result has a column of slots: usually one, but a
 * narrow tile gets several rows of them to fill the vectors, and those are joined at the end. */
typedef struct {
    ib_interpreter interpreter;
    const ib_instruction *sink;
    int64_t cols, rows;        /* of slots; each column is one result */
    double *scratch, *results; /* each has room for a tile of any type */
    char *memory;
    /* IB_FOLD: `results` has a value for each slot. */
    ib_dtype type;
    /* IB_SUM: see exact_sums.h. Each array of doubles has an entry for each slot. */
    ib_formula formula;
    int64_t slots;
    double *plain[IB_MAX_SUMS];
    ib_plain_terms in_plain[IB_MAX_SUMS];
    ib_dd_columns dds[2 * IB_MAX_SUMS];
    double *leftovers[IB_MAX_SUMS]; /* a bound on what was dropped; zeros between calls unless `may_drop` */
    double *counts, *errors;        /* `errors` is more scratch */
    ib_superaccumulator *superaccumulators; /* one for each column and sum, valid once `spilled` is set */
    int top_guess[IB_MAX_INSTRUCTIONS];     /* for each term, the exponent at which it was last split */
    bool counts_elements, exports, imports;
    bool dds_are_cleared, spilled, may_drop, has_dropped;
    bool is_final; /* no further element can change the results */
} ib_accumulator;

/* The type in which the program's reduction keeps its slots. */
ib_dtype ib_accumulator_type(const ib_program *program);

/* Whether the program's reduction has loops that run along lines. */
bool ib_accumulator_runs_along(const ib_program *program);

/* Returns false, holding nothing, if memory runs out. */
bool ib_accumulator_start(ib_accumulator *acc, const ib_tiling *tiling);
void ib_accumulator_stop(ib_accumulator *acc);

/* For each group of outputs: clear, add any number of tiles, collapse, merge any others, and write. After a
 * first attempt, `write` may instead return false, and then all of that must be done once more. */
void ib_accumulator_clear(ib_accumulator *acc, const ib_tile *group, bool is_first_attempt);
void ib_accumulator_add(ib_accumulator *acc, const ib_tile *tile);
void ib_accumulator_collapse(ib_accumulator *acc);
void ib_accumulator_merge(ib_accumulator *acc, ib_accumulator *other);
bool ib_accumulator_write(ib_accumulator *acc, const ib_tile *outputs);

#endif
