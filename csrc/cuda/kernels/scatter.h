/* What the host, assign.cu and scatter.cu agree on. */
#ifndef IB_CUDA_KERNELS_SCATTER_H
#define IB_CUDA_KERNELS_SCATTER_H

#include "cuda/kernels/launch.h"

#define IB_SCATTER_BLOCK_BITS 8

/* The segment tree. Level 0 is the terms themselves, and the levels above lie one after another. */
#define IB_BRANCH_BITS 6
#define IB_BRANCHES (1 << IB_BRANCH_BITS)
IB_INLINE int64_t ib_nodes_below(int64_t terms, int level) {
    int64_t nodes = 0;
    IB_NO_UNROLL
    while (--level > 0) nodes += terms >>= IB_BRANCH_BITS;
    return nodes;
}

/* For assign.cu. */
typedef struct {
    int32_t writes;     /* this is the second launch */
    int32_t table_bits; /* it has 2^table_bits slots, at least twice as many as there are distinct offsets */
    ib_divider lines;
    const int64_t *offsets;
    uint64_t *table; /* a slot holds 0, or one more than the place of the last offset with some value */
} ib_assign_args;

typedef struct {
    int32_t writes; /* this is the last launch */
    int64_t stage;  /* the piece, or the level of the tree; in the last launch, the tree's height */
    ib_divider lines;
    int64_t places;         /* threads for each line */
    const int64_t *offsets; /* sorted */
    const int64_t *order;   /* where along the lines each of those was */
    char *scratch;
    uint32_t *unfinished; /* set if a run has another whole piece */
} ib_scatter_args;

#endif
