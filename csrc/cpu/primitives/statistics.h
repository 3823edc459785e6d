/* What the lines, select and clip primitives share. */
#ifndef IB_CPU_PRIMITIVES_STATISTICS_H
#define IB_CPU_PRIMITIVES_STATISTICS_H

#include "core/primitives/statistics.h"
#include "cpu/interpreter/interpreter.h"

static inline const ib_order_loops *ib_order_loops_for(int key_size) {
    return key_size == 4 ? ib_simd.order32 : ib_simd.order64;
}

/* Stores `count` words (math/order/order_keys.h) as a sink's results for the rank with this number. */
static inline void ib_store_words(const ib_plan *plan, const ib_instruction *sink, const ib_tile *lines,
                                  int64_t line_stride, int64_t number, const uint64_t *words, int64_t count) {
    const int size = ib_size_of(sink->type);
    char *const to = (char *)lines->origin[sink->slot] + number * ib_rule_of(plan)->result_stride;
    ib_loop *const cast = ib_simd.casts->cast[IB_f64][sink->type];
    if (size < 8 && line_stride == size) {
        cast(to, words, NULL, NULL, count);
        return;
    }
    uint64_t narrowed[IB_TILE_BYTES / sizeof(uint64_t)];
    if (size < 8) cast(narrowed, words, NULL, NULL, count);
    ib_simd.moves->copy((ib_rectangle){to, 0, line_stride},
                        ib_dense_rectangle(size < 8 ? narrowed : words, count, size), 1, count, size);
}

/* Where the first of these lines has the rank with this number. */
static inline const char *ib_rank_address(const ib_plan *plan, const ib_tile *lines, int64_t number) {
    return (const char *)lines->origin[plan->operand_count - 1] + number * ib_rule_of(plan)->rank_stride;
}

#endif
