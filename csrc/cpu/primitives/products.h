/* A faster way to run the scans behind `prod`: those that keep only each line's last product of real floats,
 * as a running mantissa and a running exponent (core/primitives/block_scan.h). The product is the same, but
 * another power of two may be in its mantissa. */
#ifndef IB_CPU_PRIMITIVES_PRODUCTS_H
#define IB_CPU_PRIMITIVES_PRODUCTS_H

#include "core/program.h"

typedef struct {
    const ib_instruction *load; /* of the factors */
    int mantissa;               /* its IB_RUNNING instruction; the exponent's is the next */
} ib_product;

/* Whether the plan is such a scan. */
bool ib_find_product(ib_product *product, const ib_plan *plan);

/* Returns false if memory runs out. */
bool ib_run_product(ib_product product, const ib_plan *plan, unsigned *faults);

#endif
