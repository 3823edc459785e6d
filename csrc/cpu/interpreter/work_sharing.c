#include "cpu/interpreter/work_sharing.h"

#include <stdatomic.h>

#include "cpu/runtime/threads.h"

/* In pieces. A run of at least 2 MiB of tiles keeps threads off each other's huge pages. */
#define MAX_RUN 1024

typedef struct {
    const ib_tiling *tiling;
    ib_piece_fn *work;
    void *context;
    int64_t pieces, run;
    atomic_llong next;
    atomic_uint faults;
    atomic_int idle; /* tasks that had no memory for an interpreter, and left their share to the others */
} shared_job;

/* Returns false if it was interrupted. */
static bool do_run(const shared_job *job, ib_interpreter *interpreter, int64_t first) {
    for (int64_t index = first; index < ib_min(first + job->run, job->pieces); index++) {
        if (index > 0 && ib_interrupted()) return false;
        job->work(interpreter, index, job->context);
    }
    return true;
}

static void take_runs(void *context, int task) {
    (void)task;
    shared_job *job = context;
    ib_interpreter interpreter;
    if (!ib_interpreter_start(&interpreter, job->tiling, job->tiling->plan->program->count)) {
        job->idle++;
        return;
    }
    if (job->run == job->pieces) /* small calls cannot afford the atomics */
        do_run(job, &interpreter, 0);
    else
        for (int64_t first; (first = atomic_fetch_add(&job->next, job->run)) < job->pieces;)
            if (!do_run(job, &interpreter, first)) break;
    if (interpreter.faults) job->faults |= interpreter.faults;
    ib_interpreter_stop(&interpreter);
}

bool ib_share_work(const ib_tiling *tiling, int threads, int64_t pieces, ib_piece_fn *work, void *context,
                   unsigned *faults) {
    threads = (int)ib_min(threads, pieces);
    shared_job job = {.tiling = tiling, .work = work, .context = context, .pieces = pieces};
    job.run = threads == 1 ? pieces : ib_min(ib_divide_up(pieces, 4 * (int64_t)threads), MAX_RUN);
    ib_parallel(threads, take_runs, &job);
    *faults |= job.faults;
    return threads == 0 || job.idle < threads;
}
