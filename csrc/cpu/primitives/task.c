/* The task primitive. Threads take runs of consecutive items, until none is left. */
#include "core/primitives/task.h"

#include "cpu/cpu.h"
#include "cpu/runtime/threads.h"
#include "cpu/simd/task_loops.h"

/* In the units of an item's cost. A shorter run does not pay for a thread, and a longer one delays Ctrl-C. */
#define SHORTEST_RUN ((int64_t)1 << 15)
#define LONGEST_RUN ((int64_t)1 << 20)
#define RUNS_A_THREAD 8

typedef struct {
    const ib_task_job *job;
    int64_t run;
    atomic_llong next;
} shared_items;

static void take_runs(void *context, int thread) {
    (void)thread;
    shared_items *shared = context;
    const ib_task_job *job = shared->job;
    const int64_t items = job->args.items, run = shared->run;
    for (int64_t first; (first = atomic_fetch_add(&shared->next, run)) < items && !ib_interrupted();)
        ib_simd.tasks[job->task]->run(job->args.words, first, ib_min(first + run, items));
}

bool ib_cpu_task(const ib_plan *plan, unsigned *faults) {
    (void)faults;
    const ib_task_job *job = plan->job;
    const int64_t even = ib_divide_up(job->args.items, RUNS_A_THREAD * (int64_t)ib_thread_count());
    const int64_t run = ib_min(ib_max(even, SHORTEST_RUN / job->cost), LONGEST_RUN / job->cost);
    shared_items shared = {.job = job, .run = ib_max(run, 1)};
    ib_parallel((int)ib_min(ib_divide_up(job->args.items, shared.run), ib_thread_count()), take_runs,
                &shared);
    return true;
}
