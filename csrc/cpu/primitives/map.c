/* The map primitive: each tile is a piece of work. */
#include "cpu/cpu.h"
#include "cpu/interpreter/work_sharing.h"

#define LONG_ROW 256       /* pays for a tile's overhead by itself */
#define TRANSPOSED_COLS 64 /* leaves a tile enough rows to use up a cache line of each column */

static void choose_tiling(ib_tiling *tiling, const ib_plan *plan, int64_t capacity) {
    const int last = plan->ndim - 1;
    *tiling = (ib_tiling){plan, IB_NO_AXIS, last, 1, ib_min(plan->axis[last].extent, capacity)};
    if (last == 0) return;
    if (plan->transposed_stride) {
        tiling->row_axis = last - 1;
        const int64_t room = capacity / plan->axis[tiling->row_axis].extent;
        tiling->cols = ib_min(tiling->cols, ib_max(TRANSPOSED_COLS, room));
    } else if (tiling->cols < LONG_ROW) {
        const bool enough = plan->axis[last - 1].extent * tiling->cols >= LONG_ROW;
        tiling->row_axis = enough ? last - 1 : ib_longest_axis(plan, 0, last);
    } else {
        return;
    }
    tiling->rows = ib_min(plan->axis[tiling->row_axis].extent, capacity / tiling->cols);
}

/* Only so many cache misses can be in flight, so tiles that are fetched ahead are smaller. */
static int shrinkage(const ib_plan *plan) {
    return plan->transposed_stride || !ib_prefetch_pays(plan) ? 1 : plan->operand_count < 4 ? 2 : 4;
}

static void run_tile(ib_interpreter *interpreter, int64_t index, void *unused) {
    (void)unused;
    ib_tile tile;
    ib_tile_first(&tile, interpreter->tiling);
    ib_tile_advance(&tile, interpreter->tiling, 0, interpreter->tiling->plan->ndim, index);
    ib_interpreter_run(interpreter, &tile);
}

bool ib_cpu_map(const ib_plan *plan, unsigned *faults) {
    const int64_t capacity = ib_only_gathers_rows(plan)
                                 ? IB_TILE_BYTES / ib_size_of(ib_program_sink(plan->program)->type)
                                 : ib_tile_capacity(plan->program);
    ib_tiling tiling;
    choose_tiling(&tiling, plan, capacity / shrinkage(plan));
    return ib_share_work(&tiling, ib_threads_for(plan, capacity), ib_tile_count(&tiling, 0, plan->ndim),
                         run_tile, NULL, faults);
}
