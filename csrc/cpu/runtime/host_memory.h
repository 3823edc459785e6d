/* How much memory this process may have: the least that the machine, its control groups (a container or a
 * batch job) and `ulimit -v` allow. */
#ifndef IB_CPU_RUNTIME_HOST_MEMORY_H
#define IB_CPU_RUNTIME_HOST_MEMORY_H

#include <stddef.h>

typedef struct {
    size_t free, total; /* cached files count as free */
} ib_host_memory;

ib_host_memory ib_measure_host_memory(void);

#endif
