/* A task with scratch. One block owns one item, and its shared memory is the scratch: each of its threads
 * calls the task's function. primitives/task.c includes the task's header, and names its function and its
 * struct. */
#include "cuda/kernels/launch.h"

struct ib_task_args {
    int64_t items;
    IB_TASK_STRUCT own;
};

extern "C" __global__ void __launch_bounds__(IB_BLOCK) ib_kernel(const __grid_constant__ ib_task_args args) {
    extern __shared__ __align__(16) char scratch[];
    IB_TASK_FUNCTION(&args.own, blockIdx.x, scratch);
}
