/* One queued cuFFT transform, as it was described when the program asked for it. */
#ifndef GPUSIM_EXECUTION_H
#define GPUSIM_EXECUTION_H

#include "driver/driver.h"

/* Where one side's elements lie. A plan of lower rank has leading extents of 1. Steps count elements. */
typedef struct {
    uint64_t address;
    size_t element_size;
    size_t extents[3], steps[3], distance;
} Layout;

typedef struct {
    Work work;
    const char *call;
    int device, sign;
    size_t n[3], batch;
    size_t complex_size;
    Layout input, output;
    uint64_t work_area, work_size;
} Execution;

/* The bytes from a layout's first element to the end of its last. */
uint64_t layout_span(const Layout *, size_t batch);

void run_execution(Work *);

#endif
