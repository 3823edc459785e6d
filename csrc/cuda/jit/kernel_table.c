/* Each device's table of loaded kernels. */
#include "cuda/jit/kernel_table.h"

#include <stdlib.h>

ib_status (*ib_cuda_find_cubin)(void **cubin, const char *source, int architecture, ib_urgency urgency,
                                ib_error *err);

typedef struct ib_kernel {
    struct ib_kernel *next;
    CUfunction function; /* NULL while another thread compiles it */
    ib_kernel_shape shape;
    int count;
    ib_instruction code[];
} ib_kernel;

_Static_assert(sizeof(ib_kernel_shape) == sizeof(void *) + 6 * sizeof(int), "it has no padding");

static size_t code_bytes(const ib_program *program) {
    return (size_t)program->count * sizeof(ib_instruction);
}

static ib_kernel **bucket_of(ib_gpu *gpu, const ib_program *program) {
    _Static_assert(sizeof(ib_instruction) == sizeof(uint64_t) + sizeof(uint16_t),
                   "it is one word, and its checks");
    uint64_t hash = 0;
    for (int i = 0; i < program->count; i++) {
        uint64_t word;
        memcpy(&word, &program->code[i], sizeof word);
        hash = (hash ^ hash >> 29 ^ word ^ program->code[i].checks) * 0x9e3779b97f4a7c15u;
    }
    return &gpu->kernels[(hash >> 48) % IB_KERNEL_BUCKETS];
}

static ib_kernel *look_up(ib_kernel *kernel, const ib_program *program, ib_kernel_shape shape) {
    for (; kernel; kernel = kernel->next)
        if (kernel->count == program->count && memcmp(&kernel->shape, &shape, sizeof shape) == 0 &&
            memcmp(kernel->code, program->code, code_bytes(program)) == 0)
            break;
    return kernel;
}

/* Makes the kernel's entry if there is none, and loads the cubin unless that is NULL. */
static ib_status record(ib_gpu *gpu, CUfunction *function, const void *cubin, const ib_program *program,
                        ib_kernel_shape shape, ib_error *err) {
    ib_kernel **bucket = bucket_of(gpu, program), *kernel = look_up(*bucket, program, shape);
    if (!kernel) {
        if (!(kernel = malloc(sizeof *kernel + code_bytes(program))))
            return ib_fail(err, IB_EMEMORY, "out of host memory");
        *kernel = (ib_kernel){*bucket, NULL, shape, program->count};
        memcpy(kernel->code, program->code, code_bytes(program));
        *bucket = kernel;
    }
    *function = kernel->function; /* another thread may have got there first */
    if (*function || !cubin) return IB_OK;
    CUmodule module;
    IB_TRY(IB_CUDA(gpu, err, cuModuleLoadData, &module, cubin));
    const ib_status status = IB_CUDA(gpu, err, cuModuleGetFunction, function, module, "ib_kernel");
    if (status == IB_OK)
        kernel->function = *function;
    else
        ib_driver.cuModuleUnload(module);
    return status;
}

ib_status ib_kernel_get(ib_gpu *gpu, ib_found_kernel *found, const ib_program *program, ib_kernel_shape shape,
                        ib_urgency urgency, ib_error *err) {
    pthread_mutex_lock(&gpu->kernel_lock);
    const ib_kernel *kernel = look_up(*bucket_of(gpu, program), program, shape);
    *found = (ib_found_kernel){kernel ? kernel->function : NULL, kernel && !kernel->function};
    pthread_mutex_unlock(&gpu->kernel_lock);
    if (found->function) return IB_OK;

    char *source = ib_kernel_source(program, shape);
    if (!source) return ib_fail(err, IB_EMEMORY, "out of host memory");
    void *cubin;
    ib_status status = ib_cuda_find_cubin(&cubin, source, gpu->architecture, urgency, err);
    free(source);
    if (status != IB_OK || (!cubin && urgency == IB_LOOK_ONLY)) return status;
    pthread_mutex_lock(&gpu->kernel_lock);
    status = record(gpu, &found->function, cubin, program, shape, err);
    pthread_mutex_unlock(&gpu->kernel_lock);
    free(cubin);
    return status;
}
