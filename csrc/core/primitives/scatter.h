/* Stores to places that the data chooses. */
#ifndef IB_CORE_PRIMITIVES_SCATTER_H
#define IB_CORE_PRIMITIVES_SCATTER_H

#include "core/expr.h"

#define IB_REPLACE IB_OP_COUNT

typedef struct ib_scatter {
    const ib_array *target, *offsets; /* origins and byte offsets; no input is in the target's buffer */
    ib_op op;                         /* combines an element with its value, unless it is IB_REPLACE */
    /* 0 if no two offsets are equal. Otherwise more than the distance between any two; they then have one
     * axis, the last, and take effect in its order. */
    int64_t span;
    bool has_backup; /* the caller can undo it, so Ctrl-C may end it halfway */
} ib_scatter;

/* To combine, the value has one of the op's types, and the element is cast to that and back.
 * A fault of the value leaves the target whole. One of an integer update, checked at each step, does not. */
ib_status ib_expr_scatter(ib_expr *expr, int value, const ib_scatter *how, ib_error *err);

/* For the back ends. */
typedef struct {
    int64_t span; /* in bytes: more than the distance between any two offsets */
} ib_scatter_job;

#endif
