/* The lines primitive. A tile's rows run along the lines, and a group is the tiles that share columns.
 * A thread deals a group out to batches in its scratch, sorts each, and runs a function of csrc/math on it.
 */
#include <stdatomic.h>
#include <stdlib.h>

#include "cpu/cpu.h"
#include "cpu/primitives/statistics.h"
#include "cpu/runtime/threads.h"

#define MAX_COLS 1024
#define GROUP_BYTES (256 << 10) /* of keys, to stay in the L2 cache, unless one batch takes more */
#define WIDE_ROW 128            /* is used where it lies, one at a time */
#define DISTANT_LINES 32        /* columns of a tile whose lines lie apart */
#define MAX_RUN 64

typedef struct {
    ib_tiling tiling;
    const ib_order_loops *loops;
    unsigned request;
    int first_sink, length, key_size;
    int64_t pitch; /* elements from one batch to the next */
    int64_t groups, run;
    atomic_llong next;
    atomic_uint faults;
    atomic_bool out_of_memory;
} lines_job;

typedef struct {
    const lines_job *job;
    ib_interpreter interpreter;
    char *keys, *given;
    double *weights;
    ib_superaccumulator superaccumulators[2];
    uint64_t steps[MAX_COLS];
    uint64_t words[IB_STATISTIC_COUNT][MAX_COLS];
} lines_worker;

static void choose_tiling(lines_job *job, const ib_plan *plan, int64_t capacity, int threads) {
    const int row_axis = plan->ndim - 1;
    const int col_axis = plan->axis[plan->kept - 1].extent >= IB_BATCH_WIDTH
                             ? plan->kept - 1
                             : ib_longest_axis(plan, 0, plan->kept);
    const ib_axis *down = &plan->axis[row_axis], *across = &plan->axis[col_axis];
    int64_t cols = ib_min(ib_min(MAX_COLS, capacity), GROUP_BYTES / job->key_size / job->length);
    cols = ib_min(cols, ib_plan_size(plan, 0, plan->kept) / threads);
    const bool distant = ib_abs(down->stride[plan->lead]) < ib_abs(across->stride[plan->lead]);
    if (distant) cols = ib_min(cols, ib_max(DISTANT_LINES, capacity / down->extent));
    cols = ib_min(ib_max(cols / IB_BATCH_WIDTH, 1) * IB_BATCH_WIDTH, across->extent);
    const int64_t rows = cols >= WIDE_ROW && !distant ? 1 : ib_min(down->extent, capacity / cols);
    job->tiling = (ib_tiling){plan, row_axis, col_axis, rows, cols};
}

static bool any_step_is_left(const lines_worker *worker, int64_t cols) {
    const size_t bytes = (size_t)(cols * worker->job->key_size);
    static const uint64_t zeros[MAX_COLS];
    return memcmp(worker->steps, zeros, bytes) != 0;
}

/* A line's step is the least of its elements' steps. Most float data soon takes every line's to 0, and from
 * then on the program stops short of the instructions that compute them. */
static void load_group(lines_worker *worker, const ib_tile *group) {
    const lines_job *job = worker->job;
    const ib_plan *plan = job->tiling.plan;
    const uint8_t *arg = ib_program_sink(plan->program)->arg;
    const void *const *value = worker->interpreter.value;
    const bool searches = job->request & IB_SEARCHES;
    const int without_steps =
        searches && !ib_program_can_fault(plan->program) ? (int)ib_max(arg[0], arg[1]) + 1 : job->first_sink;
    bool needs_steps = searches;
    if (searches)
        memset(worker->steps, 0xff,
               (size_t)(ib_divide_up(group->cols, IB_BATCH_WIDTH) * IB_BATCH_WIDTH * job->key_size));
    for (int64_t index = 0, row = 0; row < job->length; index++) {
        ib_tile tile = *group;
        ib_tile_advance(&tile, &job->tiling, plan->kept, plan->ndim, index);
        ib_interpreter_run_part(&worker->interpreter, &tile, 0,
                                needs_steps ? job->first_sink : without_steps);
        job->loops->deal(worker->keys + row * IB_BATCH_WIDTH * job->key_size, job->pitch, value[arg[0]],
                         tile.rows, tile.cols, job->request & IB_OF_INTEGERS);
        if (worker->weights)
            ib_order_loops_for(sizeof(double))
                ->deal(worker->weights + row * IB_BATCH_WIDTH, job->pitch, value[arg[1]], tile.rows,
                       tile.cols, true);
        if (needs_steps) {
            job->loops->lower(worker->steps, value[arg[2]], tile.rows, tile.cols);
            needs_steps = any_step_is_left(worker, tile.cols);
        }
        row += tile.rows;
    }
}

/* Prefetches one batch's share of the next group, in the order of its rows. Only a stack needs it: the
 * processor follows a few streams by itself. Even shares keep memory busy without stalling the core. */
static void fetch_ahead(const lines_job *job, const ib_tile *group, int64_t col) {
    const ib_plan *plan = job->tiling.plan;
    const int64_t across = plan->axis[job->tiling.col_axis].stride[plan->lead];
    if (job->tiling.rows > 1 || plan->ndim - plan->kept > 1 || across <= 0 ||
        across > (int64_t)sizeof(double))
        return;
    const int64_t down = plan->axis[plan->kept].stride[plan->lead], row_bytes = group->cols * across;
    const uint32_t before = (uint32_t)(col * job->length), cols = (uint32_t)group->cols; /* in elements */
    uintptr_t row = group->origin[plan->lead] + (uintptr_t)(row_bytes + before / cols * down);
    int64_t at = before % cols * across;
    for (int64_t left = IB_BATCH_WIDTH * job->length * across; left > 0; left -= IB_CACHE_LINE) {
        ib_fetch_soon(row + (uintptr_t)at);
        if ((at += IB_CACHE_LINE) >= row_bytes) at = 0, row += (uintptr_t)down;
    }
}

/* Does the batch that starts at column `col`, for the rank with this number. */
static void run_batch(lines_worker *worker, const ib_tile *group, int64_t col, int64_t number) {
    const lines_job *job = worker->job;
    const ib_plan *plan = job->tiling.plan;
    const int64_t start = col / IB_BATCH_WIDTH * job->pitch;
    const ib_batch batch = {job->length,
                            worker->keys + start * job->key_size,
                            worker->weights ? worker->weights + start : NULL,
                            worker->given,
                            (char *)worker->steps + col * job->key_size,
                            worker->superaccumulators};
    if (number == 0) {
        fetch_ahead(job, group, col);
        job->loops->sort(&batch);
    }
    int64_t ranks[IB_BATCH_WIDTH];
    if (ib_asks_for(job->request, IB_AT_RANK)) {
        const int64_t stride = plan->axis[job->tiling.col_axis].stride[plan->operand_count - 1];
        for (int w = 0; w < IB_BATCH_WIDTH; w++)
            ranks[w] = *(const int64_t *)(ib_rank_address(plan, group, number) +
                                          ib_min(col + w, group->cols - 1) * stride);
    }
    _Alignas(IB_CACHE_LINE) ib_batch_results results;
    if (ib_asks_to_clip(job->request))
        job->loops->clip(&batch, ib_rule_of(plan), job->request, results);
    else if (job->loops->order(&batch, ib_rule_of(plan), job->request, ranks, results) &&
             ib_rule_of(plan)->warns)
        worker->interpreter.faults |= IB_FAULT_ALL_NAN;
    for (int i = job->first_sink; i < plan->program->count; i++) {
        const int statistic = plan->program->code[i].op;
        memcpy(&worker->words[statistic][col], results[statistic], sizeof results[statistic]);
    }
}

static void run_group(lines_worker *worker, int64_t index) {
    const lines_job *job = worker->job;
    const ib_plan *plan = job->tiling.plan;
    ib_tile group;
    ib_tile_first(&group, &job->tiling);
    ib_tile_advance(&group, &job->tiling, 0, plan->kept, index);
    load_group(worker, &group);
    for (int64_t number = 0; number < ib_rule_of(plan)->ranks && !ib_interrupted(); number++) {
        for (int64_t col = 0; col < group.cols; col += IB_BATCH_WIDTH) run_batch(worker, &group, col, number);
        for (int i = job->first_sink; i < plan->program->count; i++) {
            const ib_instruction *sink = &plan->program->code[i];
            ib_store_words(plan, sink, &group, plan->axis[job->tiling.col_axis].stride[sink->slot], number,
                           worker->words[sink->op], group.cols);
        }
    }
}

static void take_groups(void *context, int task) {
    (void)task;
    lines_job *job = context;
    const bool weighted = job->request & IB_WEIGHTED;
    const int64_t elements = ib_divide_up(job->tiling.cols, IB_BATCH_WIDTH) * job->pitch;
    const int64_t key_bytes = elements * job->key_size, given_bytes = weighted * job->pitch * job->key_size;
    const int64_t scratch = key_bytes + given_bytes + weighted * elements * (int64_t)sizeof(double);
    lines_worker *worker = ib_cpu_scratch(sizeof *worker + (size_t)scratch);
    if (!worker || !ib_interpreter_start(&worker->interpreter, &job->tiling, job->first_sink)) {
        job->out_of_memory = true;
        free(worker);
        return;
    }
    worker->job = job;
    worker->keys = (char *)(worker + 1);
    worker->given = worker->keys + key_bytes;
    worker->weights = weighted ? (double *)(worker->given + given_bytes) : NULL;
    for (int64_t first; (first = atomic_fetch_add(&job->next, job->run)) < job->groups && !ib_interrupted();)
        for (int64_t index = first; index < ib_min(first + job->run, job->groups) && !ib_interrupted();
             index++)
            run_group(worker, index);
    job->faults |= worker->interpreter.faults;
    ib_interpreter_stop(&worker->interpreter);
    free(worker);
}

bool ib_cpu_lines(const ib_plan *plan, unsigned *faults) {
    const ib_program *program = plan->program;
    lines_job job = {.request = ib_program_request(program),
                     .first_sink = ib_first_statistic(program),
                     .length = (int)ib_plan_size(plan, plan->kept, plan->ndim),
                     .key_size = ib_key_size(program)};
    job.loops = ib_order_loops_for(job.key_size);
    /* An odd number of rows, so that a tile's parts spread over the cache. */
    job.pitch = (ib_divide_up(job.length, IB_SORTED_BLOCK) * IB_SORTED_BLOCK + 1) * IB_BATCH_WIDTH;
    const int64_t capacity = ib_tile_capacity(program);
    int threads = ib_threads_for(plan, capacity / 4); /* a tile is more work than most */
    choose_tiling(&job, plan, capacity, threads);
    job.groups = ib_tile_count(&job.tiling, 0, plan->kept);
    threads = (int)ib_min(threads, job.groups);
    job.run = ib_min(ib_divide_up(job.groups, 8 * (int64_t)threads), MAX_RUN);
    ib_parallel(threads, take_groups, &job);
    *faults |= job.faults;
    return !job.out_of_memory;
}
