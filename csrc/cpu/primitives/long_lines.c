#include "cpu/primitives/long_lines.h"

#include <stdlib.h>

#include "core/fp_mode.h"
#include "cpu/cpu.h"
#include "cpu/runtime/threads.h"

#define COLLECTED_PART 16 /* a team has room for one key in this many, beyond IB_LINE_HELD_WHOLE */
#define SAMPLE_RUN 4      /* neighbours that are sampled together */
#define SAMPLE_SPACING 1024
#define MAX_SAMPLE_RUNS 4096
#define WIDE_ROW 128
#define MOST_TILES_AT_ONCE 64

typedef struct {
    const ib_team *team;
    ib_tile_visitor *visit;
    void *context;
    atomic_llong next_tile;
} pass;

static void visit_tile(const pass *p, int member, const ib_tile *tile) {
    ib_interpreter *interpreter = &p->team->interpreters[member];
    ib_interpreter_run(interpreter, tile);
    const int value = ib_program_sink(p->team->job->plan->program)->arg[0];
    p->visit(p->context, member, interpreter->value[value], tile->rows * tile->cols);
}

static void take_tiles(void *context, int member) {
    pass *p = context;
    const ib_long_lines *job = p->team->job;
    const int64_t run = ib_min(ib_divide_up(job->tiles, 4 * (int64_t)job->team_size), MOST_TILES_AT_ONCE);
    for (int64_t first; (first = atomic_fetch_add(&p->next_tile, run)) < job->tiles;) {
        for (int64_t index = first; index < ib_min(first + run, job->tiles); index++) {
            if (ib_interrupted()) return;
            ib_tile tile = p->team->line;
            ib_tile_advance(&tile, &job->tiling, job->plan->kept, job->plan->ndim, index);
            visit_tile(p, member, &tile);
        }
    }
}

void ib_team_pass(const ib_team *team, ib_tile_visitor *visit, void *context) {
    pass p = {team, visit, context, 0};
    team->job->team_size == 1 ? take_tiles(&p, 0) : ib_parallel(team->job->team_size, take_tiles, &p);
}

int64_t ib_team_sample(const ib_team *team, ib_tile_visitor *visit, void *context) {
    const ib_plan *plan = team->job->plan;
    const pass p = {team, visit, context, 0};
    ib_tiling fine = team->job->tiling;
    fine.rows = 1;
    fine.cols = ib_min(fine.cols, SAMPLE_RUN);
    const int64_t runs = ib_min(team->job->length / SAMPLE_SPACING, MAX_SAMPLE_RUNS);
    const int64_t spacing = ib_tile_count(&fine, plan->kept, plan->ndim) / runs;
    for (int64_t k = 0; k < runs; k++) {
        /* Steps by the golden ratio, so as not to stay in one column of an image. */
        const uint64_t jitter = ib_multiply_high((uint64_t)k * 0x9e3779b97f4a7c15u, (uint64_t)spacing);
        ib_tile tile = team->line;
        tile.rows = 1;
        tile.cols = fine.cols;
        ib_tile_advance(&tile, &fine, plan->kept, plan->ndim, k * spacing + (int64_t)jitter);
        visit_tile(&p, 0, &tile);
    }
    return runs;
}

bool ib_team_take_line(ib_team *team) {
    ib_long_lines *job = team->job;
    const int64_t index = atomic_fetch_add(&job->next_line, 1);
    if (index >= job->lines || ib_interrupted()) return false;
    ib_tile_first(&team->line, &job->tiling);
    ib_tile_advance(&team->line, &job->tiling, 0, job->plan->kept, index);
    return true;
}

typedef struct {
    ib_long_lines job;
    bool (*work)(ib_team *team);
    atomic_uint faults;
    atomic_bool out_of_memory;
} teams;

static void run_team(void *context, int task) {
    (void)task;
    teams *all = context;
    ib_long_lines *job = &all->job;
    ib_team team = {.job = job,
                    .interpreters = ib_cpu_scratch((size_t)job->team_size * sizeof(ib_interpreter))};
    int started = 0;
    while (team.interpreters && started < job->team_size &&
           ib_interpreter_start(&team.interpreters[started], &job->tiling, job->first_sink))
        started++;
    if (started < job->team_size || !all->work(&team)) all->out_of_memory = true;
    for (int k = 0; k < started; k++) {
        all->faults |= team.interpreters[k].faults;
        ib_interpreter_stop(&team.interpreters[k]);
    }
    free(team.interpreters);
}

static ib_tiling choose_tiling(const ib_plan *plan, int64_t capacity) {
    const int last = plan->ndim - 1;
    const int64_t cols = ib_min(plan->axis[last].extent, capacity);
    if (last == plan->kept || cols >= WIDE_ROW) return (ib_tiling){plan, IB_NO_AXIS, last, 1, cols};
    return (ib_tiling){plan, last - 1, last, ib_min(plan->axis[last - 1].extent, capacity / cols), cols};
}

bool ib_run_teams(const ib_plan *plan, unsigned *faults, bool (*work)(ib_team *team)) {
    const ib_program *program = plan->program;
    const int64_t capacity = ib_tile_capacity(program);
    const int threads = ib_threads_for(plan, capacity);
    teams all = {.job = {.plan = plan,
                         .tiling = choose_tiling(plan, capacity),
                         .request = ib_program_request(program),
                         .first_sink = ib_first_statistic(program),
                         .key_size = ib_key_size(program),
                         .lines = ib_plan_size(plan, 0, plan->kept),
                         .length = ib_plan_size(plan, plan->kept, plan->ndim)},
                 .work = work};
    ib_long_lines *job = &all.job;
    job->tiles = ib_tile_count(&job->tiling, plan->kept, plan->ndim);
    job->room = ib_min(job->length, IB_LINE_HELD_WHOLE + job->length / COLLECTED_PART);
    job->team_size = job->lines >= 2 * (int64_t)threads || job->length <= IB_LINE_HELD_WHOLE ? 1 : threads;
    if (job->team_size == 1) {
        ib_parallel((int)ib_min(threads, job->lines), run_team, &all);
    } else {
        const ib_fp_mode mode = ib_fp_mode_enter();
        run_team(&all, 0);
        ib_fp_mode_leave(mode);
    }
    *faults |= all.faults;
    return !all.out_of_memory;
}
