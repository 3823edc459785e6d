/* The thread pool. It starts at first use, and starts again in a forked child. */
#ifndef IB_CPU_RUNTIME_THREADS_H
#define IB_CPU_RUNTIME_THREADS_H

#include "core/interrupt.h"

#define IB_MAX_THREADS 256

/* At most `cap` threads (0: no cap), and no more than the cores that the process may use. */
void ib_threads_configure(int cap);
int ib_thread_count(void);

/* Calls task(context, k) once for each k below `count`, in IEEE 754's default mode, and returns when all
 * have. The tasks may run one after another, so none may wait for another. A task that may run long
 * returns early once ib_interrupted. */
void ib_parallel(int count, void (*task)(void *context, int k), void *context);

#endif
