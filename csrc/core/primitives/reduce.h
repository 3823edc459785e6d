/* Reduces an expression along some of its axes, into a new array. */
#ifndef IB_CORE_PRIMITIVES_REDUCE_H
#define IB_CORE_PRIMITIVES_REDUCE_H

#include "core/plan.h"
#include "math/exact/partial_sum.h"

typedef enum { IB_TOTAL, IB_MEAN, IB_VARIANCE } ib_moment;

/* Values that hold the parts of exported sums (math/exact/partial_sum.h), to be added up again. */
typedef struct {
    int sums; /* 0 if there are none; otherwise as in math/exact/moments.h */
    int errors, values[IB_MAX_SUMS], entries[IB_MAX_SUMS];
    int64_t count; /* of the elements that went into them */
} ib_partial_sums;

typedef struct ib_reduction {
    ib_op op;      /* see ib_op_can_reduce */
    ib_dtype type; /* of the result */
    ib_axis_set axes;
    bool keepdims;
    int factor; /* a value that multiplies each element of a sum with no rounding, or IB_NO_VALUE */
    /* The rest is for a sum whose result is inexact. */
    ib_moment moment;
    int counted; /* a bool value that says which elements count, or IB_NO_VALUE; the others must be 0 */
    double ddof; /* of a variance */
    bool root;   /* take the square root of a real result */
    ib_partial_sums partial; /* these take the place of the value, for a real result */
    int planes;              /* if not 0, a float64 total is exported along a new first axis of this length */
} ib_reduction;

/* For the back ends. Only a program that ends in IB_SUM reads it. */
typedef struct {
    int64_t divisor; /* the count, unless the program counts */
    double ddof;
    bool root;
    int planes; /* of an IB_EXPORT */
} ib_reduce_job;

/* Whether the op has an identity, and gives the same bits of this type in any order. */
bool ib_op_can_reduce(ib_op op, ib_dtype type);

/* A sum with an inexact result is the exact sum of the values as they are, rounded once.
 * An integer sum or product of integers is checked by its total alone.
 * Every other reduction casts the values to the result's type first. */
ib_status ib_expr_reduce(ib_expr *expr, int value, const ib_reduction *how, ib_array *result, ib_error *err);

#endif
