/* Stream compaction: the elements that a mask selects, side by side. */
#ifndef IB_CORE_PRIMITIVES_COMPACT_H
#define IB_CORE_PRIMITIVES_COMPACT_H

#include "core/plan.h"

/* The program ends by yielding a value and the bool that says whether to keep it. */
typedef struct {
    int64_t room; /* elements in the output. Another thread may change the mask after it has been counted */
} ib_compact_job;

/* A new array of the value's elements in C order, where the bool `keep` is true. That is `count` of them.
 * The instructions that `keep` needs should come first: the rest are skipped where nothing is kept. */
static inline ib_status ib_expr_compact(ib_expr *expr, int value, int keep, int64_t count, ib_array *result,
                                        ib_error *err) {
    IB_TRY(ib_array_create(result, expr->device, ib_expr_type(expr, value), 1, &count, NULL, err));
    if (count == 0 || ib_expr_is_empty(expr)) return IB_OK;
    ib_array start = *result;
    start.ndim = 0;
    const ib_instruction sink = {.kind = IB_YIELD, .arg_count = 2, .arg = {(uint8_t)value, (uint8_t)keep}};
    ib_expr_emit_sink(expr, sink, &start);
    const ib_compact_job job = {count};
    return ib_expr_run(expr, IB_COMPACT, &job, 0, (const ib_array *[]){&start}, 1, err);
}

#endif
