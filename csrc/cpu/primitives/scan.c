/* The scan and scatter primitives. A piece of work is the tiles that share lines, in order. Mostly each
 * column of a tile is a line, so that its rows fill the vectors. */
#include "cpu/primitives/scan.h"

#include "cpu/cpu.h"
#include "cpu/interpreter/work_sharing.h"
#include "cpu/primitives/products.h"
#include "cpu/simd/rows.h"

/* Columns of a tile whose lines lie apart. It keeps rows enough for a cache line. */
#define DISTANT_LINES 32
#define MIN_SHARE 64       /* columns that are worth a thread */
#define MIN_PUT_BYTES 4096 /* threads that only copy narrower parts of a row get in each other's way */

static bool has_row_loops(const ib_program *program) {
    for (const ib_instruction *i = program->code; i < program->code + program->count; i++)
        if (i->kind == IB_RUNNING && !ib_simd.rows->run[i->op][i->type]) return false;
    return true;
}

static void choose_tiling(ib_tiling *tiling, const ib_plan *plan, int64_t capacity, int threads) {
    const int row_axis = plan->ndim - 1;
    const int col_axis = plan->axis[plan->kept - 1].extent >= DISTANT_LINES
                             ? plan->kept - 1
                             : ib_longest_axis(plan, 0, plan->kept);
    const ib_axis *down = &plan->axis[row_axis], *across = &plan->axis[col_axis];
    const int64_t apart = ib_abs(across->stride[plan->lead]);
    const bool distant =
        plan->primitive != IB_SCATTER && (apart == 0 || ib_abs(down->stride[plan->lead]) < apart);
    if (distant && down->extent <= capacity && has_row_loops(plan->program)) {
        *tiling = (ib_tiling){plan, col_axis, row_axis, ib_min(across->extent, capacity / down->extent),
                              down->extent};
        return;
    }
    const ib_instruction *sink = ib_program_sink(plan->program);
    const int64_t share = sink->kind == IB_PUT ? MIN_PUT_BYTES / ib_size_of(sink->type) : MIN_SHARE;
    const int64_t wanted = distant ? ib_max(DISTANT_LINES, capacity / down->extent)
                                   : ib_max(share, ib_divide_up(across->extent, threads));
    const int64_t cols = ib_min(ib_min(wanted, across->extent), capacity);
    *tiling = (ib_tiling){plan, row_axis, col_axis, ib_min(down->extent, capacity / cols), cols};
}

typedef struct {
    ib_scan_tile_fn *run_tile;
    void *context;
} tile_runner;

static void run_lines(ib_interpreter *interpreter, int64_t index, void *context) {
    const tile_runner *runner = context;
    const ib_tiling *tiling = interpreter->tiling;
    const int kept = tiling->plan->kept;
    ib_tile group;
    ib_tile_first(&group, tiling);
    ib_tile_advance(&group, tiling, 0, kept, index);
    for (int64_t k = 0, count = ib_tile_count(tiling, kept, kept + 1); k < count; k++) {
        if (ib_interrupted()) return;
        ib_tile tile = group;
        ib_tile_advance(&tile, tiling, kept, kept + 1, k);
        interpreter->starts_lines = k == 0;
        runner->run_tile(interpreter, &tile, runner->context);
        if (k == count - 1 && interpreter->tail < interpreter->count)
            ib_interpreter_run_tail(interpreter, tile);
    }
}

bool ib_cpu_scan_tiles(const ib_plan *plan, ib_scan_tile_fn *run_tile, void *context, unsigned *faults) {
    const int64_t capacity = ib_tile_capacity(plan->program);
    const int threads = ib_threads_for(plan, capacity);
    ib_tiling tiling;
    choose_tiling(&tiling, plan, capacity, threads);
    return ib_share_work(&tiling, threads, ib_tile_count(&tiling, 0, plan->kept), run_lines,
                         &(tile_runner){run_tile, context}, faults);
}

static void run_program(ib_interpreter *interpreter, const ib_tile *tile, void *unused) {
    (void)unused;
    ib_interpreter_run(interpreter, tile);
}

bool ib_cpu_scan(const ib_plan *plan, unsigned *faults) {
    ib_product product;
    if (ib_find_product(&product, plan)) return ib_run_product(product, plan, faults);
    return ib_cpu_scan_tiles(plan, run_program, NULL, faults);
}
