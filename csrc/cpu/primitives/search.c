/* The search and histogram primitives. Each thread takes one stretch of the elements, a batch at a time, and
 * counts into a table of its own. */
#include "cpu/cpu.h"
#include "cpu/simd/sorting.h"
#include "cpu/runtime/threads.h"
#include "math/order/even_bins.h"

#define SEARCH_SHARE 4096 /* fewer elements do not pay for a thread */
#define HISTOGRAM_SHARE 32768

static int threads_for(int64_t count, int64_t share) {
    return (int)ib_min(ib_max(count / share, 1), ib_thread_count());
}

static int64_t stretch_start(int64_t count, int threads, int thread) {
    return ib_min(ib_divide_up(count, threads) * thread, count);
}

static void search_stretch(void *context, int thread) {
    const ib_search_job *job = context;
    const int threads = threads_for(job->count, SEARCH_SHARE);
    const int64_t end = stretch_start(job->count, threads, thread + 1);
    for (int64_t at = stretch_start(job->count, threads, thread); at < end && !ib_interrupted();
         at += IB_SEARCH_BATCH)
        ib_key_loops_for(job->size)->search(job->out + at, job, at, ib_min(IB_SEARCH_BATCH, end - at));
}

bool ib_cpu_search(const ib_plan *plan, unsigned *faults) {
    (void)faults;
    const ib_search_job *job = plan->job;
    ib_parallel(threads_for(job->count, SEARCH_SHARE), search_stretch, (void *)job);
    return true;
}

typedef struct {
    const ib_histogram_job *job;
    int copies, finishers;
    int64_t spacing; /* words from one thread's table to the next */
    int64_t *tables;
    bool has_even_bins;
} histogram;

static void histogram_stretch(void *context, int thread) {
    const histogram *t = context;
    const ib_search_job *search = &t->job->search;
    const ib_key_loops *keys = ib_key_loops_for(search->size);
    int64_t *table = memset(t->tables + thread * t->spacing, 0, (size_t)t->spacing * sizeof(int64_t));
    _Alignas(IB_CACHE_LINE) int64_t found[IB_SEARCH_BATCH];
    const int64_t end = stretch_start(search->count, t->copies, thread + 1);
    for (int64_t at = stretch_start(search->count, t->copies, thread); at < end && !ib_interrupted();
         at += IB_SEARCH_BATCH) {
        const int64_t n = ib_min(IB_SEARCH_BATCH, end - at);
        const bool ready = !search->sorted && search->size == sizeof(int64_t);
        if (!ready) (t->has_even_bins ? keys->find_even_bins : keys->find_bins)(found, search, at, n);
        keys->add_weights(table, t->job, ready ? (const int64_t *)search->x + at : found, at, n);
    }
}

static void finish_stretch(void *context, int thread) {
    const histogram t = *(const histogram *)context;
    const ib_histogram_job job = *t.job;
    const int64_t end = stretch_start(job.bins, t.finishers, thread + 1);
    for (int64_t bin = stretch_start(job.bins, t.finishers, thread); bin < end; bin++)
        job.search.out[bin] =
            (int64_t)ib_binned_result(t.tables + bin * job.format.words, t.copies, t.spacing, job.format);
}

bool ib_cpu_histogram(const ib_plan *plan, unsigned *faults) {
    (void)faults;
    const ib_histogram_job *job = plan->job;
    histogram t = {job, .spacing = (job->bins + 1) * job->format.words + 2 * IB_CACHE_LINE / 8};
    t.copies = threads_for(job->search.count, ib_max(t.spacing, HISTOGRAM_SHARE));
    t.has_even_bins = ib_may_have_even_bins(&job->search, job->search.count / t.copies) &&
                      ib_key_loops_for(job->search.size)->has_even_bins(&job->search);
    t.finishers = threads_for(t.spacing, HISTOGRAM_SHARE);
    const size_t bytes = (size_t)(t.copies * t.spacing) * sizeof(int64_t);
    if (!(t.tables = ib_cpu_pooled_scratch(bytes))) return false;
    ib_parallel(t.copies, histogram_stretch, &t);
    if (!ib_interrupted()) ib_parallel(t.finishers, finish_stretch, &t);
    ib_cpu_release(&ib_host, t.tables, bytes);
    return true;
}
