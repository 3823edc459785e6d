/* The map primitive: threads take runs of tiles until none are left. */
#include <stdatomic.h>

#include "cpu/cpu.h"
#include "cpu/machine.h"
#include "cpu/threads.h"

#define LONG_ROW 256       /* pays for a tile's overhead by itself */
#define TRANSPOSED_COLS 64 /* leaves a tile enough rows to use up a cache line of each column */
#define MAX_RUN 256        /* tiles; a run of 2 MiB keeps threads off each other's huge pages */

typedef struct {
    ib_tiling tiling;
    int64_t tiles, run;
    atomic_llong next;
    atomic_uint faults;
    atomic_bool out_of_memory;
} map_job;

/* The axis along which some input is contiguous, if that input jumps a cache line or more on the last one. */
static int transposed_axis(const ib_plan *plan) {
    const int last = plan->ndim - 1;
    for (int k = 0; k < plan->lead; k++) {
        if (ib_abs(plan->axis[last].stride[k]) < 64) continue;
        for (int a = 0; a < last; a++) {
            const int64_t stride = ib_abs(plan->axis[a].stride[k]);
            if (stride != 0 && stride < 64) return a;
        }
    }
    return IB_NO_AXIS;
}

static void choose_tiling(ib_tiling *tiling, const ib_plan *plan, int64_t capacity) {
    const int last = plan->ndim - 1;
    *tiling = (ib_tiling){plan, IB_NO_AXIS, last, 1, ib_min(plan->axis[last].extent, capacity)};
    if (last == 0) return;
    tiling->row_axis = transposed_axis(plan);
    if (tiling->row_axis != IB_NO_AXIS) {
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

static void run_tiles(ib_machine *machine, int64_t first, int64_t last) {
    const ib_tiling *tiling = machine->tiling;
    for (int64_t index = first; index < last; index++) {
        ib_tile tile;
        ib_tile_first(&tile, tiling);
        ib_tile_advance(&tile, tiling, 0, tiling->plan->ndim, index);
        ib_machine_run(machine, &tile);
    }
}

static void map_task(void *context, int task) {
    (void)task;
    map_job *job = context;
    ib_machine machine;
    if (!ib_machine_start(&machine, &job->tiling, job->tiling.plan->program->count)) {
        job->out_of_memory = true;
        return;
    }
    if (job->run == job->tiles)
        run_tiles(&machine, 0, job->tiles);
    else
        for (int64_t first; (first = atomic_fetch_add(&job->next, job->run)) < job->tiles;)
            run_tiles(&machine, first, ib_min(first + job->run, job->tiles));
    if (machine.faults) job->faults |= machine.faults;
    ib_machine_stop(&machine);
}

ib_status ib_cpu_map(ib_device *device, const ib_plan *plan, unsigned *faults, ib_error *err) {
    const int64_t capacity = ib_tile_capacity(plan->program);
    const int threads = ib_threads_for(plan, capacity);
    map_job job = {0};
    choose_tiling(&job.tiling, plan, capacity);
    job.tiles = ib_tile_count(&job.tiling, 0, plan->ndim);
    job.run = threads == 1 ? job.tiles : ib_min(ib_divide_up(job.tiles, 4 * (int64_t)threads), MAX_RUN);
    ib_parallel(threads, map_task, &job);
    *faults |= job.faults;
    return job.out_of_memory ? ib_fail(err, IB_EMEMORY, "out of memory for scratch on %s", device->name)
                             : IB_OK;
}
