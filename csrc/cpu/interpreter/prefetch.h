/* Fetches the next tile's operands while this one is worked on. The processor does that by itself only
 * within one loop, so memory would stand idle during a program's other instructions. */
#ifndef IB_CPU_INTERPRETER_PREFETCH_H
#define IB_CPU_INTERPRETER_PREFETCH_H

#include "cpu/interpreter/tiling.h"

typedef struct {
    int slot;
    int64_t lines;          /* in each portion */
    uintptr_t origin, next; /* of the current tile, and of the next line to fetch */
    uintptr_t jump, step;   /* the last move from tile to tile, and the last that came twice in a row */
} ib_prefetched;

/* For one thread. */
typedef struct {
    int count;
    ib_prefetched operand[IB_MAX_OPERANDS];
} ib_prefetcher;

/* Whether the plan outgrows the cache, and takes more than one loop for each tile. */
bool ib_prefetch_pays(const ib_plan *plan);

/* Whether the plan is a map that had better write around the cache, by non-temporal stores. */
bool ib_streaming_pays(const ib_plan *plan);

/* Each tile will be fetched in this many portions, if at all. */
void ib_prefetch_start(ib_prefetcher *prefetcher, const ib_tiling *tiling, int portions);

/* Guesses that the next tile lies one usual step further. */
void ib_prefetch_aim(ib_prefetcher *prefetcher, const ib_tile *tile);

void ib_prefetch_portion(ib_prefetcher *prefetcher);

#endif
