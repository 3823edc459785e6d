/* Runs an expression's checks by themselves, so that a call which fails has written nothing. */
#ifndef IB_CORE_VERIFY_H
#define IB_CORE_VERIFY_H

#include "core/expr.h"

/* Runs the checks for each element, in one pass if there are any, and takes them out of the program.
 * Any sinks are left, with what they need. It fails as ib_expr_explain_faults does. */
ib_status ib_expr_verify(ib_expr *expr, ib_error *err);

#endif
