/* What the host and lines.cu agree on. */
#ifndef IB_CUDA_KERNELS_LINES_H
#define IB_CUDA_KERNELS_LINES_H

#include "cuda/kernels/launch.h"
#include "math/order/request.h"

#define IB_LINES_BLOCK_BITS 8

/* Where a line is sorted. In registers it is padded to a multiple of the step. */
#define IB_LINE_STEP 8
#define IB_LINE_IN_REGISTERS 64
#define IB_LINE_IN_SHARED 4096

/* In memory it is padded to whole pieces. In shared memory each of those is followed by one spare key. */
#define IB_LINE_PIECE_BYTES 64

typedef struct {
    ib_line_rule rule;
    int64_t length;
    uint64_t row_ends;  /* a line in registers: bit k is set if its element k is the last of a row */
    ib_team_shape team; /* a line in memory: the threads that load it */
    void *scratch;      /* a line that is too long for shared memory */
} ib_lines_args;

#endif
