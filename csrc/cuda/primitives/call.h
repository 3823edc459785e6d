/* A plan on its way to the GPU. Each primitive picks its kernel with ib_call_prepare, and then launches it.
 */
#ifndef IB_CUDA_PRIMITIVES_CALL_H
#define IB_CUDA_PRIMITIVES_CALL_H

#include "cuda/jit/kernel_table.h"
#include "cuda/kernels/launch.h"
#include "cuda/primitives/packs.h"

#define IB_MAX_ARGUMENT_BYTES 4096
#define IB_BLOCKS_TO_FILL_A_MULTIPROCESSOR 8

typedef struct {
    ib_gpu *gpu;
    const ib_plan *plan;
    bool can_fault; /* from the program. A primitive whose kernel raises faults itself sets it, before it
                       prepares */
    /* The rest is set by ib_call_prepare. */
    ib_found_kernel kernel;
    int threads; /* in a block */
    bool runs_program;
    ib_packing packing;
    /* The kernel's first argument, if it runs a program. */
    ib_launch launch;
    uint64_t rest[(IB_MAX_ARGUMENT_BYTES - sizeof(ib_launch)) / sizeof(uint64_t)];
} ib_call;

typedef ib_status ib_cuda_primitive(ib_call *call, ib_error *err);
#define IB_PRIMITIVE(name, job, on_cpu, on_cuda, ...) ib_cuda_primitive on_cuda;
#include "core/primitives.def"
#undef IB_PRIMITIVE

/* Finds the file's kernel for the plan's program, and lays out its first argument. `own_bytes` is the size of
 * its second. call->kernel says whether it is ready. */
ib_status ib_call_try_to_prepare(ib_call *call, const ib_kernel_file *file, int variant, size_t own_bytes,
                                 ib_urgency urgency, ib_error *err);

/* The same, for a primitive that cannot do without the kernel. */
static inline ib_status ib_call_prepare(ib_call *call, const ib_kernel_file *file, int variant,
                                        size_t own_bytes, ib_error *err) {
    return ib_call_try_to_prepare(call, file, variant, own_bytes, IB_COMPILE_NOW, err);
}

/* Finds a kernel that runs no program, and so has its own argument alone. `which` tells the file's kernels
 * apart: its type is IB_RESULT_TAG, and the file's write_definitions may read the rest. */
ib_status ib_call_try_fixed_kernel(ib_call *call, const ib_kernel_file *file, ib_instruction which,
                                   ib_urgency urgency, ib_error *err);

/* Waits for such a kernel, for the unsigned integers of `key_size` bytes. */
static inline ib_status ib_call_prepare_keys(ib_call *call, const ib_kernel_file *file, int key_size,
                                             ib_error *err) {
    const ib_dtype type = key_size == 1 ? IB_u8 : key_size == 2 ? IB_u16 : key_size == 4 ? IB_u32 : IB_u64;
    return ib_call_try_fixed_kernel(call, file, (ib_instruction){.kind = IB_STORE, .type = type},
                                    IB_COMPILE_NOW, err);
}

typedef struct {
    int64_t blocks;
    int64_t shared_bytes; /* of dynamic shared memory for each block; with the static, at most 48 KiB */
} ib_grid;

ib_status ib_call_launch(ib_call *call, const void *own, ib_grid grid, ib_error *err);

/* Enough blocks to keep every multiprocessor full. */
static inline int64_t ib_blocks_to_fill(const ib_gpu *gpu) {
    return (int64_t)gpu->multiprocessors * IB_BLOCKS_TO_FILL_A_MULTIPROCESSOR;
}

/* Whether neighbouring threads should share a line, since its elements lie closer together than the lines do.
 */
static inline bool ib_lines_are_compact(const ib_call *call) {
    const ib_plan *plan = call->plan;
    return call->launch.lines == 1 || ib_abs(plan->axis[plan->ndim - 1].stride[plan->lead]) <
                                          ib_abs(plan->axis[plan->kept - 1].stride[plan->lead]);
}

ib_divider ib_divider_for(int64_t extent);

/* Waits for the stream, and ORs a 32-bit word on the device into *flags. */
ib_status ib_gpu_read_flags(ib_gpu *gpu, unsigned *flags, CUdeviceptr word, ib_error *err);

#endif
