/* The running results of a reduction: one for each column of a tile or, if it runs along lines, for each row.
 */
#ifndef IB_CPU_PRIMITIVES_ACCUMULATOR_H
#define IB_CPU_PRIMITIVES_ACCUMULATOR_H

#include "cpu/interpreter/interpreter.h"
#include "cpu/simd/sums.h"

/* For one thread. To fill the vectors, narrow tiles keep several rows of slots, and join them at the end. */
typedef struct {
    ib_interpreter interpreter;
    const ib_instruction *sink;
    int64_t cols, rows;        /* of slots; each column is one result */
    double *scratch, *results; /* each has room for a tile of any type */
    char *memory;
    /* IB_FOLD: `results` has a value for each slot. */
    ib_dtype type;
    /* IB_SUM: double-doubles and a count for each slot, and each column's superaccumulators, valid once
     * `spilled` is set. */
    ib_formula formula;
    ib_dd_columns dds[2 * IB_MAX_SUMS];
    bool dds_are_cleared;
    /* Each sum's float32 terms gather in plain doubles for as long as their range proves that exact. */
    double *plain[IB_MAX_SUMS];
    ib_addends addends[IB_MAX_SUMS];
    int64_t slots;
    double *counts, *errors;
    ib_superaccumulator *superaccumulators;
    bool counts_elements, exports, spilled;
    bool is_final; /* no further element can change the results */
} ib_accumulator;

/* The type in which the program's reduction keeps its slots. */
ib_dtype ib_accumulator_type(const ib_program *program);

/* Whether the program's reduction has loops that run along lines. */
bool ib_accumulator_runs_along(const ib_program *program);

/* Returns false, holding nothing, if memory runs out. */
bool ib_accumulator_start(ib_accumulator *acc, const ib_tiling *tiling);
void ib_accumulator_stop(ib_accumulator *acc);

/* For each group of outputs: clear, add any number of tiles, collapse, merge any others, and write. */
void ib_accumulator_clear(ib_accumulator *acc, const ib_tile *group);
void ib_accumulator_add(ib_accumulator *acc, const ib_tile *tile);
void ib_accumulator_collapse(ib_accumulator *acc);
void ib_accumulator_merge(ib_accumulator *acc, ib_accumulator *other);
void ib_accumulator_write(ib_accumulator *acc, const ib_tile *outputs);

/* The same steps for IB_SUM, in exact_sums.c. `join` adds n slots of `from`, from `first` on, to the first n.
 */
#define IB_SUM_REGIONS (2 + 5 * IB_MAX_SUMS)
void ib_sums_start(ib_accumulator *acc, char *memory, size_t region);
void ib_sums_clear(ib_accumulator *acc);
void ib_sums_add(ib_accumulator *acc, int64_t n);
void ib_sums_join(ib_accumulator *acc, ib_accumulator *from, int64_t first, int64_t n);
/* Leaves a double for each column in `results`. */
void ib_sums_finish(ib_accumulator *acc);
/* Instead of that, writes each sum to every plane. `outputs` is in the first. */
void ib_sums_export(ib_accumulator *acc, ib_rectangle outputs);

#endif
