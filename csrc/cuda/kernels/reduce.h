/* What the host and reduce.cu agree on. */
#ifndef IB_CUDA_KERNELS_REDUCE_H
#define IB_CUDA_KERNELS_REDUCE_H

#include "cuda/kernels/launch.h"

#define IB_REDUCE_BLOCK_BITS 8

/* Room for one block's part of a result. Each exact sum may need a superaccumulator beside its
 * double-doubles. */
#define IB_FOLD_RECORD_BYTES 24
#define IB_SUM_RECORD_BYTES 1160

typedef struct {
    ib_team_shape team;
    uint32_t splits;        /* blocks that share a line, each of which leaves a record */
    uint32_t reads_records; /* this launch joins the records of the one before */
    char *records;
    /* As in ib_reduce_job. */
    int64_t divisor;
    double ddof;
    int32_t root, planes;
} ib_reduce_args;

#endif
