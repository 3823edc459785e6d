/* The radix sort, for other primitives. */
#ifndef IB_CUDA_PRIMITIVES_SORT_H
#define IB_CUDA_PRIMITIVES_SORT_H

#include "cuda/primitives/call.h"
#include "math/order/sort_key.h"

/* A stable sort of each of several dense lines of unsigned keys, by bits [first_bit, last_bit) at least. */
typedef struct {
    int key_size, first_bit, last_bit;
    int64_t lines, length;
    const void *keys; /* left as they are */
    void *sorted_keys;
    int64_t *order;     /* where in its line each sorted key was; may be NULL */
    ib_key_rule rule;   /* by which each key is read; all zeros takes it as it is */
    const void *pivots; /* as in an ib_sort_job; they take one pass */
} ib_radix_sort;

ib_status ib_gpu_radix_sort(ib_gpu *gpu, const ib_radix_sort *sort, ib_error *err);

#endif
