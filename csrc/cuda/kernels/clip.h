/* What the host and clip.cu agree on. */
#ifndef IB_CUDA_KERNELS_CLIP_H
#define IB_CUDA_KERNELS_CLIP_H

#include "cuda/kernels/launch.h"
#include "math/order/long_clipping.h"

#define IB_CLIP_BLOCK_BITS 8
#define IB_CLIP_DIGIT_BITS 11
#define IB_CLIP_BINS (1 << IB_CLIP_DIGIT_BITS)

/* Where the clipping of one line stands between two passes. */
typedef struct {
    int64_t from, to;               /* the keys to keep */
    int64_t summed_from, summed_to; /* the keys that are in the sums */
    /* The radix selection of the two middle keys. Each rank is among the keys that begin with its prefix. */
    uint64_t prefix[2];
    int64_t rank[2];
    int32_t known_bits;
    bool of_distances; /* it is for the MAD, not for the median */
    bool is_over;
} ib_clip_progress;

typedef struct {
    ib_clip_progress progress;
    ib_clipping clipping;
    ib_kept kept;
} ib_clip_state;

typedef struct {
    ib_clip_state state;
    int64_t histograms[2][IB_CLIP_BINS];
} ib_clip_record;

/* What a launch does. */
enum { IB_CLIP_ALL, IB_CLIP_START, IB_CLIP_PASS, IB_CLIP_ADVANCE };

typedef struct {
    ib_line_rule rule;
    uint32_t step;
    uint32_t splits;         /* blocks that share a line's pass */
    ib_clip_record *records; /* one for each line; NULL with IB_CLIP_ALL */
    uint32_t *unfinished;    /* IB_CLIP_ADVANCE sets it if a line needs another pass */
} ib_clip_args;

#endif
