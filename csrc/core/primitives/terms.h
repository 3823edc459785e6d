/* Turns values of any type into the floats that an exact reduction adds. */
#ifndef IB_CORE_PRIMITIVES_TERMS_H
#define IB_CORE_PRIMITIVES_TERMS_H

#include "core/primitives/reduce.h"

/* Emits everything but the IB_SUM, for the real or the imaginary part of the result. Returns the number of
 * sums that the terms go to. */
int ib_expr_emit_terms(ib_expr *expr, int value, const ib_reduction *how, bool imaginary);

#endif
