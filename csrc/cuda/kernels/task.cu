/* One thread owns one item, so a warp takes 32 consecutive ones. primitives/task.c includes the task's
 * header, and names its function and its struct. */
#include "cuda/kernels/launch.h"

struct ib_task_args {
    int64_t items;
    IB_TASK_STRUCT own;
};

extern "C" __global__ void __launch_bounds__(IB_BLOCK) ib_kernel(const __grid_constant__ ib_task_args args) {
    const int64_t item = (int64_t)blockIdx.x * IB_BLOCK + threadIdx.x;
    if (item < args.items) IB_TASK_FUNCTION(&args.own, item);
}
