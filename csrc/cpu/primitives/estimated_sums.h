/* A first attempt at the sums that are slowest to take exactly: a matrix times a vector or a small matrix,
 * complex products, and values near the ends of their type's range. As in Ziv's strategy, it estimates each
 * result with a bound on the error, which nearly always proves the rounded result. */
#ifndef IB_CPU_PRIMITIVES_ESTIMATED_SUMS_H
#define IB_CPU_PRIMITIVES_ESTIMATED_SUMS_H

#include "core/program.h"

/* For a plan of the reduce primitive, in IEEE 754's default mode. Returns whether it has written every
 * result, or was interrupted. If not, the caller must compute them all. */
bool ib_sum_by_estimates(const ib_plan *plan, int threads);

#endif
