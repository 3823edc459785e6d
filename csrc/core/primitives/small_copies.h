/* Small copies and fills on the host, which take less time than planning a pass would. */
#ifndef IB_CORE_PRIMITIVES_SMALL_COPIES_H
#define IB_CORE_PRIMITIVES_SMALL_COPIES_H

#include "core/expr.h"

/* Stores an expression that is one dense array or one scalar in a small, dense, writeable output of its type
 * and shape. Returns false, having done nothing, for any other expression or output. */
bool ib_store_small_copy(const ib_expr *expr, const ib_array *output);

#endif
