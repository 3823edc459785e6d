/* This instruction set's loops, in the order of core/tasks.def. */
#include "cpu/simd/task_loops.h"

#define IB_TASK(name, ...) extern const ib_task_loop IB_FOR_THIS_ISA(ib_task_##name);
#include "core/tasks.def"
#undef IB_TASK

const ib_task_loop *const IB_FOR_THIS_ISA(ib_task_loops)[] = {
#define IB_TASK(name, ...) &IB_FOR_THIS_ISA(ib_task_##name),
#include "core/tasks.def"
#undef IB_TASK
    NULL};
