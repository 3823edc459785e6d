/* The reduce primitive. A tile spans one reduced axis and one kept one.
 * A group is the tiles that share results. Threads take whole groups if there are plenty, and otherwise
 * share each group's tiles. Every way of combining is exact, so the choice never shows in a result. */
#include <stdatomic.h>

#include "core/fp_mode.h"
#include "cpu/cpu.h"
#include "cpu/primitives/estimated_sums.h"
#include "cpu/primitives/exact_sums.h"
#include "cpu/runtime/threads.h"

#define SHORT_AXIS 32
#define SHORT_LINE 24         /* too short for vectors of its own */
#define LONG_LINE 128         /* pays for a tile of its own */
#define SMALL_GROUP 1024      /* elements */
#define ROW_BYTES 8192        /* of slots, which keeps them in the L1 cache */
#define REVISITED_BYTES 16384 /* of input that stays in the L1 cache from one row to the next */
#define MAX_RUN 256           /* tiles or groups that a thread takes at a time */

typedef struct {
    ib_tiling tiling;
    ib_accumulator *accumulators; /* one for each task */
    int64_t groups, tiles;        /* tiles in each group */
    ib_tile shared_group;
    bool is_first_attempt;
    int64_t run;
    atomic_llong next;
} reduce_job;

static bool others_run_along(const ib_plan *plan, const ib_axis *down, const ib_axis *across) {
    for (int k = 0; k < plan->operand_count - 1; k++)
        if (across->stride[k] != 0 && ib_abs(down->stride[k]) >= ib_abs(across->stride[k])) return false;
    return true;
}

static void choose_tiling(ib_tiling *tiling, const ib_plan *plan, int64_t capacity) {
    int row_axis = plan->ndim - 1, col_axis = plan->kept - 1;
    if (plan->axis[row_axis].extent < SHORT_AXIS) row_axis = ib_longest_axis(plan, plan->kept, plan->ndim);
    if (plan->axis[col_axis].extent * ib_plan_size(plan, plan->kept, plan->ndim) < SMALL_GROUP)
        col_axis = ib_longest_axis(plan, 0, plan->kept);
    const ib_axis *down = &plan->axis[row_axis], *across = &plan->axis[col_axis];
    const int slot_size = ib_size_of(ib_accumulator_type(plan->program));
    int64_t cols = ib_min(across->extent, ib_min(capacity, ROW_BYTES / slot_size));
    const int64_t col_stride = ib_abs(across->stride[plan->lead]);
    const bool lines_are_closer = ib_abs(down->stride[plan->lead]) < col_stride;
    /* In a matrix product the lead is the same for every result of a row. */
    const bool lines_are_dense =
        lines_are_closer || (col_stride == 0 && others_run_along(plan, down, across));
    if ((across->extent == 1 || (lines_are_dense && down->extent >= SHORT_LINE)) &&
        ib_accumulator_runs_along(plan->program)) {
        const int64_t length = ib_min(down->extent, capacity);
        *tiling = (ib_tiling){plan, col_axis, row_axis, ib_min(across->extent, capacity / length), length};
        return;
    }
    if (lines_are_closer)
        cols = down->extent >= LONG_LINE ? 1 : ib_min(cols, ib_max(REVISITED_BYTES / col_stride, SHORT_AXIS));
    /* Wide rows are used where they lie, one at a time. */
    const int64_t rows = cols >= LONG_LINE ? 1 : ib_min(down->extent, capacity / cols);
    *tiling = (ib_tiling){plan, row_axis, col_axis, rows, cols};
}

static void find_group(ib_tile *group, const ib_tiling *tiling, int64_t index) {
    ib_tile_first(group, tiling);
    ib_tile_advance(group, tiling, 0, tiling->plan->kept, index);
}

static void add_tiles(ib_accumulator *acc, const ib_tile *group, int64_t first, int64_t last) {
    const ib_tiling *tiling = acc->interpreter.tiling;
    if (acc->sink->kind == IB_SUM) first = ib_sums_add_in_place(acc, group, first, last);
    for (int64_t index = first; index < last && !acc->is_final && !ib_interrupted(); index++) {
        ib_tile tile = *group;
        ib_tile_advance(&tile, tiling, tiling->plan->kept, tiling->plan->ndim, index);
        ib_accumulator_add(acc, &tile);
    }
}

/* This and reduce_shared_group return false if a second attempt is needed. */
static bool reduce_group(const reduce_job *job, ib_accumulator *acc, const ib_tile *group,
                         bool is_first_attempt) {
    ib_accumulator_clear(acc, group, is_first_attempt);
    add_tiles(acc, group, 0, job->tiles);
    if (ib_interrupted()) return true;
    ib_accumulator_collapse(acc);
    return ib_accumulator_write(acc, group);
}

static void take_groups(void *context, int task) {
    reduce_job *job = context;
    ib_accumulator *acc = &job->accumulators[task];
    for (int64_t first; (first = atomic_fetch_add(&job->next, job->run)) < job->groups;) {
        for (int64_t index = first; index < ib_min(first + job->run, job->groups); index++) {
            ib_tile group;
            find_group(&group, &job->tiling, index);
            if (!reduce_group(job, acc, &group, true)) reduce_group(job, acc, &group, false);
            if (ib_interrupted()) return;
        }
    }
}

static void take_tiles(void *context, int task) {
    reduce_job *job = context;
    ib_accumulator *acc = &job->accumulators[task];
    ib_accumulator_clear(acc, &job->shared_group, job->is_first_attempt);
    for (int64_t first; (first = atomic_fetch_add(&job->next, job->run)) < job->tiles && !ib_interrupted();)
        add_tiles(acc, &job->shared_group, first, ib_min(first + job->run, job->tiles));
    ib_accumulator_collapse(acc);
}

static bool reduce_shared_group(reduce_job *job, int threads, bool is_first_attempt) {
    job->is_first_attempt = is_first_attempt;
    job->next = 0;
    ib_parallel(threads, take_tiles, job);
    if (ib_interrupted()) return true;
    for (int k = 1; k < threads; k++) ib_accumulator_merge(job->accumulators, &job->accumulators[k]);
    return ib_accumulator_write(job->accumulators, &job->shared_group);
}

static void run_job(reduce_job *job, int threads) {
    const bool whole_groups = threads == 1 || job->groups >= ib_min(4 * (int64_t)threads, job->tiles);
    job->run = ib_min(ib_divide_up(whole_groups ? job->groups : job->tiles, 4 * (int64_t)threads), MAX_RUN);
    if (whole_groups) {
        ib_parallel(threads, take_groups, job);
        return;
    }
    for (int64_t index = 0; index < job->groups; index++) {
        find_group(&job->shared_group, &job->tiling, index);
        if (!reduce_shared_group(job, threads, true)) reduce_shared_group(job, threads, false);
        if (ib_interrupted()) return;
    }
}

static bool reduce_tiles(const ib_plan *plan, int64_t capacity, int threads, unsigned *faults) {
    reduce_job job = {0};
    choose_tiling(&job.tiling, plan, capacity);
    job.groups = ib_tile_count(&job.tiling, 0, plan->kept);
    job.tiles = ib_tile_count(&job.tiling, plan->kept, plan->ndim);
    job.accumulators = ib_cpu_quick_scratch((size_t)threads * sizeof(ib_accumulator));

    int started = 0;
    while (job.accumulators && started < threads &&
           ib_accumulator_start(&job.accumulators[started], &job.tiling))
        started++;
    if (started > 0) run_job(&job, started);

    for (int k = 0; k < started; k++) {
        *faults |= job.accumulators[k].interpreter.faults;
        ib_accumulator_stop(&job.accumulators[k]);
    }
    ib_cpu_quick_free(job.accumulators);
    return started > 0;
}

bool ib_cpu_reduce(const ib_plan *plan, unsigned *faults) {
    const int64_t capacity = ib_tile_capacity(plan->program);
    const int threads = ib_threads_for(plan, capacity);
    const ib_fp_mode mode = ib_fp_mode_enter();
    const bool ran = ib_sum_by_estimates(plan, threads) || reduce_tiles(plan, capacity, threads, faults);
    ib_fp_mode_leave(mode);
    return ran;
}
