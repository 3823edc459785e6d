/* What block_scan.c takes from scan.c. */
#ifndef IB_CPU_PRIMITIVES_SCAN_H
#define IB_CPU_PRIMITIVES_SCAN_H

#include "cpu/interpreter/interpreter.h"

typedef void ib_scan_tile_fn(ib_interpreter *interpreter, const ib_tile *tile, void *context);

/* As ib_cpu_scan, but `run_tile` runs the program on each tile. */
bool ib_cpu_scan_tiles(const ib_plan *plan, ib_scan_tile_fn *run_tile, void *context, unsigned *faults);

#endif
