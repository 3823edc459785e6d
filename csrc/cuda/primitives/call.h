/* A plan on its way to the GPU. launch.c prepares it, and each primitive chooses its own launches. */
#ifndef IB_CUDA_PRIMITIVES_CALL_H
#define IB_CUDA_PRIMITIVES_CALL_H

#include "cuda/jit/kernel_table.h"
#include "cuda/kernels/launch.h"

#define IB_MAX_ARGUMENT_BYTES 4096

typedef struct {
    ib_gpu *gpu;
    const ib_plan *plan;
    CUfunction function;
    /* The kernel's argument. */
    ib_launch launch;
    uint64_t rest[(IB_MAX_ARGUMENT_BYTES - sizeof(ib_launch)) / sizeof(uint64_t)];
} ib_call;

ib_status ib_gpu_launch(ib_gpu *gpu, CUfunction function, void *argument, int64_t blocks, ib_error *err);

static inline ib_status ib_call_launch(ib_call *call, int64_t blocks, ib_error *err) {
    return ib_gpu_launch(call->gpu, call->function, &call->launch, blocks, err);
}

/* Waits for the stream, and ORs a 32-bit word on the device into *flags. */
ib_status ib_gpu_read_flags(ib_gpu *gpu, unsigned *flags, CUdeviceptr word, ib_error *err);

ib_status ib_call_reduce(ib_call *call, ib_error *err);
ib_status ib_call_scan(ib_call *call, ib_error *err);
ib_status ib_call_scatter(ib_call *call, ib_error *err);
ib_status ib_call_compact(ib_call *call, ib_error *err);
ib_status ib_call_lines(ib_call *call, ib_error *err);
ib_status ib_call_select(ib_call *call, ib_error *err);
/* Of a forward search's limits. */
size_t ib_limit_bytes(const ib_plan *plan);
/* One of a few lengths, each of which has its own kernel. */
int ib_padded_line(const ib_plan *plan);

/* A stable sort of each of several dense lines of unsigned keys, by bits [first_bit, last_bit) at least. */
typedef struct {
    ib_dtype type;
    int first_bit, last_bit;
    int64_t lines, length;
    const void *keys; /* left as they are */
    void *sorted_keys;
    int64_t *order;     /* where in its line each sorted key was; may be NULL */
    ib_key_rule rule;   /* by which each key is read; all zeros takes it as it is */
    const void *pivots; /* as in an ib_sort_job; they take one pass */
} ib_sort;

ib_status ib_gpu_sort(ib_gpu *gpu, const ib_sort *sort, ib_error *err);

#endif
