/* Cuts an expression down to what some of its values need. */
#ifndef IB_CORE_EXTRACT_H
#define IB_CORE_EXTRACT_H

#include "core/expr.h"

/* Makes `part` the expression of the values alone, with the shape of their own inputs, and renumbers them.
 * It keeps every check on nothing but those inputs. `whole` has only loads, lookups, scalars, casts, ops
 * and checks. It need not be able to run itself: it may load tables, whose shapes then first meet here. */
ib_status ib_expr_extract(ib_expr *part, const ib_expr *whole, int count, int *values, ib_error *err);

#endif
