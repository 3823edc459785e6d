/* The running results of a reduction, one for each column of a tile. Rows are what is reduced. */
#ifndef IB_CPU_ACCUMULATOR_H
#define IB_CPU_ACCUMULATOR_H

#include "cpu/machine.h"

/* For one thread. To fill the vectors, narrow tiles keep several rows of slots, and join them at the end. */
typedef struct {
    ib_machine machine;
    const ib_instruction *sink;
    ib_dtype type; /* of the sink's arguments */
    int64_t cols, rows;
    char *folded;              /* IB_FOLD: a value for each slot */
    double *hi, *lo, *scratch; /* IB_SUM: a chain for each slot */
    ib_ledger *ledgers;        /* and a ledger for each column, valid once `spilled` is set */
    bool spilled;
    char *memory;
} ib_accumulator;

/* Returns false, holding nothing, if memory runs out. */
bool ib_accumulator_start(ib_accumulator *acc, const ib_tiling *tiling);
void ib_accumulator_stop(ib_accumulator *acc);

/* For each group of outputs: clear, add any number of tiles, collapse, merge any others, and write. */
void ib_accumulator_clear(ib_accumulator *acc, int64_t cols);
void ib_accumulator_add(ib_accumulator *acc, const ib_tile *tile);
void ib_accumulator_collapse(ib_accumulator *acc);
void ib_accumulator_merge(ib_accumulator *acc, const ib_accumulator *other);
void ib_accumulator_write(ib_accumulator *acc, const ib_tile *outputs);

#endif
