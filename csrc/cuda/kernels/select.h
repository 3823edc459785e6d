/* What the host and select.cu agree on. */
#ifndef IB_CUDA_KERNELS_SELECT_H
#define IB_CUDA_KERNELS_SELECT_H

#include "cuda/kernels/launch.h"
#include "math/order/request.h"

#define IB_SELECT_BLOCK_BITS 8

/* Radix selection of two keys. Each rank is among the keys that begin with its prefix. */
#define IB_SELECT_BITS 11
#define IB_SELECT_BINS (1 << IB_SELECT_BITS)
typedef struct {
    uint64_t prefix[2];
    int64_t rank[2], count;
    int64_t candidates[2]; /* the keys that have each prefix */
    int64_t listed;        /* 0, or how many elements are in the search's list: then no other need be read */
} ib_search;

/* Whether a search lists its candidates once they are few. With 32 bits, too few digits are left by then. */
#define IB_SELECT_LISTS(key_size) ((key_size) == 8)

typedef struct {
    ib_search search;
    uint64_t list_length;
    int64_t histograms[2][IB_SELECT_BINS];
} ib_select_record;

typedef struct {
    ib_line_rule rule;
    int64_t length;
    int32_t known_bits;     /* of the prefixes */
    uint32_t splits;        /* blocks that share a search */
    uint32_t reads_records; /* this launch narrows the searches by the histograms of the one before */
    uint32_t gives_median;  /* as each of its results, and reads no ranks */
    ib_select_record *records;
    int64_t list_room; /* for each search */
    uint64_t *lists;
} ib_select_args;

#endif
