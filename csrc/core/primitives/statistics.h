/* Order statistics and sigma clipping of an expression's lines. */
#ifndef IB_CORE_PRIMITIVES_STATISTICS_H
#define IB_CORE_PRIMITIVES_STATISTICS_H

#include "core/plan.h"
#include "math/order/request.h"

/* Every array has one leading axis, along which the ranks lie (of length 1 if there are none), and then the
 * expression's axes, with length 1 for those of the lines. The ranks may be broadcast along the others. */
typedef struct ib_statistics {
    ib_axis_set axes;
    ib_line_rule rule;     /* but for its first three fields */
    const ib_array *ranks; /* int64; NULL unless IB_AT_RANK is asked for */
    int weight;            /* a float64 value, for IB_KEPT_SUM and IB_KEPT_MEAN; or -1 */
    /* For a forward search, or else -1 and 0. The step is what an element has been rounded to, or 0; it has
     * the value's type and no sign. The bytes are those of the rule's limits. */
    int step;
    int64_t limit_bytes;
    /* NULL for what is not asked for. They are new, and have equal strides along the leading axis. */
    const ib_array *outputs[IB_STATISTIC_COUNT];
} ib_statistics;

/* The value is float32 or float64, or for ranks also int64. Lines are not empty. */
ib_status ib_expr_statistics(ib_expr *expr, int value, const ib_statistics *how, ib_error *err);

/* For the back ends, of a program that ends in statistics. */

/* See math/order/request.h. */
unsigned ib_program_request(const ib_program *program);
int ib_first_statistic(const ib_program *program);

static inline const ib_line_rule *ib_rule_of(const ib_plan *plan) { return plan->job; }

static inline int ib_key_size(const ib_program *program) {
    return ib_size_of(ib_value_type(program, ib_program_sink(program)->arg[0]));
}

#endif
