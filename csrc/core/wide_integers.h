/* Ops for which NumPy's promotion would round a 64-bit integer to float64, and so change the answer. */
#ifndef IB_CORE_WIDE_INTEGERS_H
#define IB_CORE_WIDE_INTEGERS_H

#include "core/promote.h"

/* Compares, adds or subtracts such an integer and a float, or a signed one and a uint64, with all their
 * digits. A remainder, and a quotient of integers, are checked for a rounded operand. Returns false, having
 * emitted at most that check, if the op is still to be applied in the usual way. */
bool ib_expr_apply_unrounded(ib_expr *expr, int *value, ib_op op, const ib_term *terms);

/* `value` is the term, converted for the op. It becomes NaN where that rounded an integer, if the op
 * magnifies such an error, as a periodic function does. */
int ib_expr_nan_if_rounded(ib_expr *expr, ib_op op, const ib_term *term, int value);

#endif
