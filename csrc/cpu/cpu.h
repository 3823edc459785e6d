/* The CPU back end. Its device is ib_host. */
#ifndef IB_CPU_CPU_H
#define IB_CPU_CPU_H

#include "core/device.h"

/* Reads ISOBIT_ISA and ISOBIT_NUM_THREADS. Call it once, before anything else. */
ib_status ib_cpu_configure(ib_error *err);

ib_status ib_cpu_allocate(ib_device *device, void **memory, size_t bytes, ib_error *err);
void ib_cpu_release(ib_device *device, void *memory, size_t bytes);
ib_status ib_cpu_measure_memory(ib_device *device, ib_memory_info *info, ib_error *err);
ib_status ib_cpu_free_cached(ib_device *device, ib_error *err);
/* Fails with the size asked for and the size free. */
ib_status ib_cpu_lacks_memory(size_t bytes, ib_error *err);
/* Working memory on a cache line, to be given to free(), or NULL. */
void *ib_cpu_scratch(size_t bytes);
/* The same, from malloc, which is several times quicker than aligned_alloc. Only ib_cpu_quick_free frees it.
 */
void *ib_cpu_quick_scratch(size_t bytes);
void ib_cpu_quick_free(void *memory);
/* The same from the pool, for sizes that grow with an array's. Give it to ib_cpu_release. */
void *ib_cpu_pooled_scratch(size_t bytes);
/* The size for which any thread last got NULL. */
size_t ib_cpu_refused_scratch(void);

/* Returns false if memory runs out, and must then be safe to run again. */
typedef bool ib_cpu_primitive(const ib_plan *plan, unsigned *faults);
#define IB_PRIMITIVE(name, job, on_cpu, ...) ib_cpu_primitive on_cpu;
#include "core/primitives.def"
#undef IB_PRIMITIVE

#endif
