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
/* The size for which any thread last got NULL. */
size_t ib_cpu_refused_scratch(void);
ib_status ib_cpu_sort(ib_device *device, const struct ib_sort_job *job, ib_error *err);
ib_status ib_cpu_search(ib_device *device, const struct ib_search_job *job, ib_error *err);
ib_status ib_cpu_histogram(ib_device *device, const struct ib_histogram_job *job, ib_error *err);

/* Returns false if memory runs out, and must then be safe to run again. */
typedef bool ib_cpu_primitive(const ib_plan *plan, unsigned *faults);
ib_cpu_primitive ib_cpu_map, ib_cpu_reduce, ib_cpu_scan, ib_cpu_compact, ib_cpu_lines, ib_cpu_select;

#endif
