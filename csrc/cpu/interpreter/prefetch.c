#include "cpu/interpreter/prefetch.h"

#include "cpu/simd/simd.h"

#define CACHED_ELEMENTS (1 << 18)
#define LAST_CACHE_BYTES (32 << 20) /* that a core of AMD's usually reaches */

static bool fits_cache(const ib_plan *plan) { return ib_plan_size(plan, 0, plan->ndim) <= CACHED_ELEMENTS; }

bool ib_prefetch_pays(const ib_plan *plan) {
    if (fits_cache(plan) || ib_only_gathers_rows(plan)) return false;
    int loops = 0;
    for (int i = 0; i < plan->program->count; i++) {
        const ib_instruction_kind kind = plan->program->code[i].kind;
        loops += kind != IB_LOAD && kind != IB_SCALAR && kind != IB_STORE && kind != IB_SUM;
    }
    return loops > 1;
}

/* A result that is written in place is in the cache already. The gain has been measured only on AMD's cores.
 */
bool ib_streaming_pays(const ib_plan *plan) {
#ifdef __x86_64__
    const ib_instruction *sink = ib_program_sink(plan->program);
    if (plan->primitive != IB_MAP || sink->kind != IB_STORE || plan->transposed_stride ||
        ib_plan_size(plan, 0, plan->ndim) <= LAST_CACHE_BYTES / ib_size_of(sink->type))
        return false;
    for (int k = 0; k < plan->operand_count; k++)
        if (k != sink->slot && plan->address[k] == plan->address[sink->slot]) return false;
    return __builtin_cpu_is("amd");
#else
    return (void)plan, false;
#endif
}

static bool tile_is_dense(const ib_tiling *tiling, int slot, int size) {
    const ib_axis *axis = tiling->plan->axis;
    return (tiling->cols == 1 || axis[tiling->col_axis].stride[slot] == size) &&
           (tiling->rows == 1 || axis[tiling->row_axis].stride[slot] == tiling->cols * size);
}

void ib_prefetch_start(ib_prefetcher *prefetcher, const ib_tiling *tiling, int portions) {
    const ib_plan *plan = tiling->plan;
    const bool jumps_down_a_stack = plan->primitive == IB_REDUCE && tiling->cols > 1;
    prefetcher->count = 0;
    /* With nothing to compute first, the loops of a sum prefetch as they go, which overlaps better. */
    if (portions == 1 && ib_program_sink(plan->program)->kind == IB_SUM) return;
    if (portions == 0 || (jumps_down_a_stack ? fits_cache(plan) : !ib_prefetch_pays(plan))) return;
    const bool fetches_stores = !ib_streaming_pays(plan);
    for (int i = 0; i < plan->program->count && prefetcher->count < IB_MAX_OPERANDS; i++) {
        const ib_instruction *move = &plan->program->code[i];
        if (move->kind != IB_LOAD && !(move->kind == IB_STORE && fetches_stores)) continue;
        const int size = ib_size_of(move->type);
        if (!tile_is_dense(tiling, move->slot, size)) continue;
        prefetcher->operand[prefetcher->count++] = (ib_prefetched){
            .slot = move->slot,
            .lines = ib_divide_up(tiling->rows * tiling->cols * size, (int64_t)IB_CACHE_LINE * portions),
            .origin = plan->address[move->slot]};
    }
}

void ib_prefetch_aim(ib_prefetcher *prefetcher, const ib_tile *tile) {
    for (int k = 0; k < prefetcher->count; k++) {
        ib_prefetched *operand = &prefetcher->operand[k];
        const uintptr_t jump = tile->origin[operand->slot] - operand->origin;
        if (jump == operand->jump) operand->step = jump;
        operand->jump = jump;
        operand->origin += jump;
        operand->next = operand->origin + operand->step;
    }
}

/* Into the L2 cache. A wrong guess cannot fault. */
void ib_prefetch_portion(ib_prefetcher *prefetcher) {
    for (int k = 0; k < prefetcher->count; k++) {
        ib_prefetched *operand = &prefetcher->operand[k];
        for (int64_t line = 0; line < operand->lines; line++)
            __builtin_prefetch((const void *)(operand->next + (uintptr_t)line * IB_CACHE_LINE), 0, 2);
        operand->next += (uintptr_t)operand->lines * IB_CACHE_LINE;
    }
}
