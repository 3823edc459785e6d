/* Runs a program on one tile after another: each instruction is one inner loop over the whole tile.
 * A value is the tile's rows one after another, in a scratch buffer or where it lies in an array. */
#ifndef IB_CPU_INTERPRETER_INTERPRETER_H
#define IB_CPU_INTERPRETER_INTERPRETER_H

#include "cpu/interpreter/prefetch.h"
#include "cpu/simd/simd.h"
#include "cpu/interpreter/tiling.h"

/* For one thread. */
typedef struct {
    const ib_tiling *tiling;
    int count; /* of the instructions that it runs */
    int tail;  /* in a scan that stores only the ends of lines, the first that need see no more; else `count`
                */
    unsigned faults;
    bool streams;      /* see ib_streaming_pays */
    bool starts_lines; /* in a scan, set for the first tile of each group */
    const void *value[IB_MAX_INSTRUCTIONS];
    char *buffer[IB_MAX_INSTRUCTIONS];
    bool uniform[IB_MAX_INSTRUCTIONS]; /* the same for every tile, so computed once */
    bool per_row[IB_MAX_INSTRUCTIONS]; /* it has one element for each row of the tile: see gather.c */
    ib_prefetcher prefetcher;
    char *heap;
    _Alignas(64) char small[2048];
} ib_interpreter;

/* Prepares to run the first `count` instructions. Later ones may read their values after each run.
 * Returns false, holding nothing, if memory runs out. */
bool ib_interpreter_start(ib_interpreter *interpreter, const ib_tiling *tiling, int count);
void ib_interpreter_stop(ib_interpreter *interpreter);

/* Runs instructions [first, last). */
void ib_interpreter_run_part(ib_interpreter *interpreter, const ib_tile *tile, int first, int last);
static inline void ib_interpreter_run(ib_interpreter *interpreter, const ib_tile *tile) {
    ib_interpreter_run_part(interpreter, tile, 0, interpreter->tail);
}

/* Runs the tail on the ends of the lines, after their last tile. */
void ib_interpreter_run_tail(ib_interpreter *interpreter, ib_tile tile);

/* Sets `per_row`, once `uniform` is known. */
void ib_interpreter_find_per_row(ib_interpreter *interpreter);

/* The step of IB_GATHER. */
void ib_interpreter_gather(const ib_interpreter *interpreter, const ib_instruction *step, const ib_tile *tile,
                           char *out);

/* The step of IB_PUT and IB_UPDATE, row by row. Returns the faults that it met. */
unsigned ib_interpreter_scatter(const ib_interpreter *interpreter, const ib_instruction *sink,
                                const ib_tile *tile);

/* Where a tile lies in an operand. */
static inline ib_rectangle ib_operand_rectangle(const ib_tiling *tiling, const ib_tile *tile, int slot) {
    const ib_axis *axis = tiling->plan->axis;
    const int64_t row_stride = tiling->row_axis == IB_NO_AXIS ? 0 : axis[tiling->row_axis].stride[slot];
    return (ib_rectangle){(char *)tile->origin[slot], row_stride, axis[tiling->col_axis].stride[slot]};
}

static inline ib_rectangle ib_dense_rectangle(const void *data, int64_t cols, int size) {
    return (ib_rectangle){(char *)data, cols * size, size};
}

static inline void ib_fill(void *out, const void *element, int64_t n, int size) {
    ib_simd.moves->copy(ib_dense_rectangle(out, n, size), (ib_rectangle){(char *)element, 0, 0}, 1, n, size);
}

#endif
