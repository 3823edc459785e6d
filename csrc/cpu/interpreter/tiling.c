#include "cpu/interpreter/tiling.h"

#include "cpu/simd/simd.h"
#include "cpu/runtime/threads.h"

/* Less work than this does not pay for handing it to a thread. */
#define TILES_PER_THREAD 32

int64_t ib_tile_capacity(const ib_program *program) {
    int sizes = 1; /* powers of two, ORed */
    for (int i = 0; i < program->count; i++) {
        const ib_instruction *instruction = &program->code[i];
        /* Neither a reduction's result nor the start of a fold, just before it, is worked on by the tile. */
        const bool starts_fold = i == program->count - 2 && instruction[1].kind == IB_FOLD;
        if (instruction->kind < IB_STORE && !starts_fold) sizes |= ib_size_of(instruction->type);
    }
    return IB_TILE_BYTES >> (31 - __builtin_clz((unsigned)sizes));
}

bool ib_only_gathers_rows(const ib_plan *plan) {
    const ib_instruction *sink = ib_program_sink(plan->program), *first = plan->program->code;
    const ib_axis *row = &plan->axis[plan->ndim - 1];
    if (sink == first || sink[-1].kind != IB_GATHER || sink->kind != IB_STORE) return false;
    if (first + sink->arg[0] != sink - 1 || row->extent < (int64_t)sizeof(int64_t)) return false;
    for (const ib_instruction *step = first; step < sink - 1; step++) {
        const bool loads_once = step->kind == IB_LOAD && row->stride[step->slot] == 0;
        if (!ib_is_integer(step->type) || !(loads_once || step->kind == IB_OFFSET || step->kind == IB_APPLY))
            return false;
    }
    return true;
}

static int64_t tile_length(const ib_tiling *tiling, int axis) {
    return axis == tiling->col_axis ? tiling->cols : axis == tiling->row_axis ? tiling->rows : 1;
}

int64_t ib_tile_count(const ib_tiling *tiling, int first, int last) {
    int64_t count = 1;
    for (int a = first; a < last; a++)
        count *= ib_divide_up(tiling->plan->axis[a].extent, tile_length(tiling, a));
    return count;
}

void ib_tile_first(ib_tile *tile, const ib_tiling *tiling) {
    tile->rows = tiling->rows;
    tile->cols = tiling->cols;
    memcpy(tile->origin, tiling->plan->address, sizeof tile->origin);
}

void ib_tile_advance(ib_tile *tile, const ib_tiling *tiling, int first, int last, int64_t index) {
    const ib_plan *plan = tiling->plan;
    for (int a = last - 1; a >= first && index > 0; a--) {
        const ib_axis *axis = &plan->axis[a];
        const int64_t length = tile_length(tiling, a);
        int64_t start = index * length;
        if (a > first) {
            const int64_t places = ib_divide_up(axis->extent, length);
            start = index % places * length;
            index /= places;
        }
        for (int k = 0; k < plan->operand_count; k++) tile->origin[k] += (uintptr_t)(start * axis->stride[k]);
        if (a == tiling->col_axis) tile->cols = ib_min(length, axis->extent - start);
        if (a == tiling->row_axis) tile->rows = ib_min(length, axis->extent - start);
    }
}

int ib_longest_axis(const ib_plan *plan, int first, int last) {
    int longest = last - 1;
    for (int a = last - 2; a >= first; a--)
        if (plan->axis[a].extent > plan->axis[longest].extent) longest = a;
    return longest;
}

int ib_threads_for(const ib_plan *plan, int64_t capacity) {
    const int64_t size = ib_plan_size(plan, 0, plan->ndim), share = capacity * TILES_PER_THREAD;
    return size < 2 * share ? 1 : (int)ib_min(size / share, ib_thread_count());
}
