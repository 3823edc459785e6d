/* The task primitive. Threads take runs of consecutive items, until none is left. */
#include "core/primitives/task.h"

#include <stdlib.h>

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
    char *scratch;
    size_t thread_bytes;
    atomic_llong next;
} shared_items;

static void take_runs(void *context, int thread) {
    shared_items *shared = context;
    const ib_task_job *job = shared->job;
    const int64_t items = job->args.items, run = shared->run;
    const uint64_t *args = job->args.words;
    uint64_t own[IB_TASK_WORDS];
    if (shared->scratch) {
        args = memcpy(own, args, ib_simd.tasks[job->task]->args_bytes);
        own[0] = (uintptr_t)(shared->scratch + (size_t)thread * shared->thread_bytes);
    }
    for (int64_t first; (first = atomic_fetch_add(&shared->next, run)) < items && !ib_interrupted();)
        ib_simd.tasks[job->task]->run(args, first, ib_min(first + run, items));
}

bool ib_cpu_task(const ib_plan *plan, unsigned *faults) {
    (void)faults;
    const ib_task_job *job = plan->job;
    const int64_t even = ib_divide_up(job->args.items, RUNS_A_THREAD * (int64_t)ib_thread_count());
    const int64_t run = ib_min(ib_max(even, SHORTEST_RUN / job->cost), LONGEST_RUN / job->cost);
    shared_items shared = {.job = job, .run = ib_max(run, 1)};
    const int threads = (int)ib_min(ib_divide_up(job->args.items, shared.run), ib_thread_count());
    if (job->scratch_bytes) {
        shared.thread_bytes = (size_t)ib_divide_up(job->scratch_bytes, IB_CACHE_LINE) * IB_CACHE_LINE;
        shared.scratch = ib_cpu_scratch((size_t)threads * shared.thread_bytes);
        if (!shared.scratch) return false;
    }
    ib_parallel(threads, take_runs, &shared);
    free(shared.scratch);
    return true;
}
