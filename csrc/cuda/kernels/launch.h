/* What the host and the kernels agree on. A kernel's one argument is an ib_launch, the operands'
 * addresses, the scalars, and for each axis an ib_divider and the operands' strides: see ib_args. */
#ifndef IB_CUDA_KERNELS_LAUNCH_H
#define IB_CUDA_KERNELS_LAUNCH_H

#include "math/order/request.h"
#include "math/order/sort_key.h"

#define IB_BLOCK_BITS 8
#define IB_BLOCK (1 << IB_BLOCK_BITS)

/* n / extent = (the high half of n * magic, plus n) >> shift, for every n below 2^63. */
typedef struct {
    uint64_t extent, magic, shift;
} ib_divider;

/* One axis, the row, is cut into packs, and each pack into runs. Element k of run r of pack p is at
 * p * pack_pitch + k * element_pitch + r * run_pitch, if that is below row_length. Either a run's elements
 * are neighbours, for vector accesses, or its neighbours' are, so that a warp's single accesses coalesce. */
typedef struct {
    int64_t row_length, pack_pitch, element_pitch, run_pitch;
    int64_t whole_packs; /* in a row; they come first */
    int64_t packs;       /* in all for a map; for each output of a reduction */
    int32_t ndim, kept;
    uint32_t interleaves;     /* the last of the other axes counts faster than the row */
    uint32_t vector_operands; /* bit k: a whole run of operand k is contiguous and aligned */
    uint32_t team_bits;       /* 2^team_bits threads of a block share an output */
    uint32_t zero;            /* which no compiler knows: see ib_optimisation_barrier */
    uint32_t *faults;
    uint64_t key, position;
    /* Reductions only. */
    int64_t outputs, divisor;
    double ddof;
    uint32_t root;
    uint32_t splits; /* blocks that share an output, each of which leaves a record */
    uint16_t
        team_is_adjacent;   /* neighbouring threads share an output, rather than having neighbouring ones */
    uint16_t reads_records; /* this launch joins the records of the one before */
    char *records;
    /* A map whose input is transposed. A block is then a patch of the last two axes: see map.cu. */
    uint32_t warp_row_bits;
    ib_divider patches_across, patches_down;
    /* Compaction and scatter. */
    int32_t step;
    int64_t room;
    ib_divider lines;
    int64_t *counts;        /* one for each block */
    const int64_t *order;   /* the places along the lines, stably sorted by their offsets */
    const int64_t *offsets; /* sorted */
    int64_t places;         /* threads for each line */
    uint32_t *unfinished;   /* set if a run has another whole piece */
    /* Scatter and scans, which keep their scratch in `records`: the piece, or the level of the tree. */
    int64_t stage;
    /* Lines and select, which also use the fields of reductions, and `step` for the bits that are known. */
    int64_t line_length;
    uint64_t row_ends; /* a line in registers: bit k is set if its element k is the last of a row */
    ib_line_rule rule;
} ib_launch;

#define IB_KERNEL_TOO_FEW 16
#define IB_KERNEL_ALL_NAN 32

/* The most elements that one thread takes in order in one launch. A display's watchdog ends a launch that
 * takes seconds, and the host hears Ctrl-C only between launches. */
#define IB_PIECE 8192
#define IB_RUNNING_BYTES 16 /* room for one value of a scan's state, between two pieces */

/* A scatter's segment tree. Level 0 is the terms themselves, and the levels above lie one after another. */
#define IB_BRANCH_BITS 6
#define IB_BRANCHES (1 << IB_BRANCH_BITS)
IB_INLINE int64_t ib_nodes_below(int64_t terms, int level) {
    int64_t nodes = 0;
    IB_NO_UNROLL
    while (--level > 0) nodes += terms >>= IB_BRANCH_BITS;
    return nodes;
}

/* Where a line is sorted. In registers it is padded to a multiple of the step. */
#define IB_LINE_STEP 8
#define IB_LINE_IN_REGISTERS 64
#define IB_LINE_IN_SHARED 4096
#define IB_SHARED_LINE_BYTES 32768

/* Radix selection of two keys. Each rank is among the keys that begin with its prefix. */
#define IB_SELECT_BITS 11
#define IB_SELECT_BINS (1 << IB_SELECT_BITS)
typedef struct {
    uint64_t prefix[2];
    int64_t rank[2], count;
} ib_search;

typedef struct {
    ib_search search;
    int64_t histograms[2][IB_SELECT_BINS];
} ib_select_record;

#define IB_PATCH_ROWS 32
#define IB_PATCH_PACKS (IB_BLOCK / IB_PATCH_ROWS)

/* A compaction, and each pass of a sort, is three launches of one kernel. */
enum { IB_STEP_COUNT, IB_STEP_SCAN, IB_STEP_WRITE };

/* One pass of a stable radix sort of each of several dense lines. */
#define IB_DIGIT_BITS IB_BLOCK_BITS
#define IB_SORT_KEYS_A_THREAD 8
#define IB_SORT_CHUNK (IB_BLOCK * IB_SORT_KEYS_A_THREAD)
#define IB_SORT_FEW_CHUNKS 64 /* up to here, one block scans all of a line's counts */
typedef struct {
    int32_t step, shift;
    int64_t length, chunks; /* of each line */
    const void *keys;
    void *sorted_keys;
    const int64_t *order;  /* where each key began; NULL on the first pass */
    int64_t *sorted_order; /* may be NULL */
    int64_t *counts;       /* [line][digit][chunks + 1] */
    const void *pivots;    /* as in an ib_sort_job */
    ib_key_rule rule;
} ib_sort_pass;

/* Room for a split's result. Each exact sum may need its superaccumulator as well as its double-doubles. */
#define IB_FOLD_RECORD_BYTES 16
#define IB_SUM_RECORD_BYTES 1160

#endif
