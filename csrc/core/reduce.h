/* Reduces an expression along some of its axes, into a new array. */
#ifndef IB_CORE_REDUCE_H
#define IB_CORE_REDUCE_H

#include "core/plan.h"

#define IB_NO_VALUE (-1)

typedef enum { IB_TOTAL, IB_MEAN, IB_VARIANCE } ib_moment;

typedef struct ib_reduction {
    ib_op op;      /* see ib_op_can_reduce */
    ib_dtype type; /* of the result */
    ib_axis_set axes;
    bool keepdims;
    /* The rest is for a sum whose result is inexact. */
    ib_moment moment;
    int factor;  /* a value that multiplies each element with no rounding, or IB_NO_VALUE */
    int counted; /* a bool value that says which elements count, or IB_NO_VALUE; the others must be 0 */
    double ddof; /* of a variance */
    bool root;   /* take the square root of a real result */
} ib_reduction;

/* Whether the op has an identity, and gives the same bits of this type in any order. */
bool ib_op_can_reduce(ib_op op, ib_dtype type);

/* A sum with an inexact result is the exact sum of the values as they are, rounded once.
 * Every other reduction casts the values to the result's type first. */
ib_status ib_expr_reduce(ib_expr *expr, int value, const ib_reduction *how, ib_array *result, ib_error *err);

#endif
