/* The compact primitive. Tiles are cut into stretches. One pass counts what each stretch keeps, which
 * tells a second where to put it. */
#include "core/primitives/compact.h"

#include "cpu/cpu.h"
#include "cpu/simd/sums.h"
#include "cpu/interpreter/work_sharing.h"

#define MAX_STRETCHES 512

typedef struct {
    int64_t tiles, stretch;
    bool writes;
    int64_t start[MAX_STRETCHES + 1]; /* in the output */
} compact_job;

static void write_tile(ib_interpreter *interpreter, const ib_tile *tile, int64_t start, int64_t count) {
    const ib_plan *plan = interpreter->tiling->plan;
    const ib_instruction *sink = ib_program_sink(plan->program);
    const int size = ib_size_of(sink->type);
    const int64_t n = tile->rows * tile->cols;
    _Alignas(IB_CACHE_LINE) char packed[IB_TILE_BYTES + sizeof(ib_scalar)];
    ib_interpreter_run_part(interpreter, tile, sink->arg[1] + 1, interpreter->count);
    const void *kept = interpreter->value[sink->arg[0]];
    if (count < n) {
        ib_simd.moves->compact(packed, kept, interpreter->value[sink->arg[1]], n, size);
        kept = packed;
    }
    if (start + count <= ((const ib_compact_job *)plan->job)->room)
        memcpy((char *)plan->address[sink->slot] + start * size, kept, (size_t)(count * size));
}

static void run_stretch(ib_interpreter *interpreter, int64_t index, void *context) {
    compact_job *job = context;
    const ib_tiling *tiling = interpreter->tiling;
    const int keep = ib_program_sink(tiling->plan->program)->arg[1];
    int64_t total = 0;
    for (int64_t k = index * job->stretch; k < ib_min((index + 1) * job->stretch, job->tiles); k++) {
        if (ib_interrupted()) return;
        ib_tile tile;
        ib_tile_first(&tile, tiling);
        ib_tile_advance(&tile, tiling, 0, tiling->plan->ndim, k);
        ib_interpreter_run_part(interpreter, &tile, 0, keep + 1);
        const int64_t count =
            (int64_t)ib_simd.sums->total[IB_b8](interpreter->value[keep], tile.rows * tile.cols);
        if (job->writes && count > 0) write_tile(interpreter, &tile, job->start[index] + total, count);
        total += count;
    }
    if (!job->writes) job->start[index + 1] = total;
}

bool ib_cpu_compact(const ib_plan *plan, unsigned *faults) {
    const int64_t capacity = ib_tile_capacity(plan->program);
    const int last = plan->ndim - 1, threads = ib_threads_for(plan, capacity);
    ib_tiling tiling = {plan, last > 0 ? last - 1 : IB_NO_AXIS, last, 1,
                        ib_min(plan->axis[last].extent, capacity)};
    if (last > 0) tiling.rows = ib_min(plan->axis[last - 1].extent, capacity / tiling.cols);

    compact_job job;
    job.tiles = ib_tile_count(&tiling, 0, plan->ndim);
    job.stretch = ib_divide_up(job.tiles, threads == 1 ? 1 : ib_min(8 * (int64_t)threads, MAX_STRETCHES));
    const int64_t stretches = ib_divide_up(job.tiles, job.stretch);
    job.start[0] = 0;
    job.writes = false;
    /* Nothing follows the last stretch, so it need not be counted. */
    if (stretches > 1 && !ib_share_work(&tiling, threads, stretches - 1, run_stretch, &job, faults))
        return false;
    if (ib_interrupted()) return true;
    for (int64_t k = 1; k < stretches; k++) job.start[k] += job.start[k - 1];
    job.writes = true;
    return ib_share_work(&tiling, threads, stretches, run_stretch, &job, faults);
}
