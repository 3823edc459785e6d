/* The CPU's loop over a task's items. A file of this folder defines one for each row of core/tasks.def. */
#ifndef IB_CPU_SIMD_TASK_LOOPS_H
#define IB_CPU_SIMD_TASK_LOOPS_H

#include "cpu/simd/simd.h"

typedef struct ib_task_loop {
    void (*run)(const void *args, int64_t first, int64_t end);
    size_t args_bytes;
} ib_task_loop;

/* Names a function `void run(const void *args, int64_t first, int64_t end)` as the task's loop. It must give
 * the same bits as the task's own function. */
#define IB_TUNED_TASK_LOOP(name, type, run)                                                                  \
    const ib_task_loop IB_FOR_THIS_ISA(ib_task_##name) = {run, sizeof(type)}

/* Defines the plain loop. It copies the arguments, so that the compiler knows that no store changes them. */
#define IB_TASK_LOOP(name, type)                                                                             \
    static void run_##name(const void *args, int64_t first, int64_t end) {                                   \
        const type own = *(const type *)args;                                                                \
        for (int64_t item = first; item < end; item++) ib_##name(&own, item);                                \
    }                                                                                                        \
    IB_TUNED_TASK_LOOP(name, type, run_##name)

#endif
