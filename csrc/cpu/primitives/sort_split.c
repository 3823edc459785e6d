/* The sort of a job with pivots. Each thread counts the groups in one part of a line, which tells it where
 * to put that part's elements. Threads that one line cannot keep busy take the next lines. */
#include "cpu/cpu.h"
#include "cpu/simd/sorting.h"
#include "cpu/runtime/threads.h"

#define THREAD_SHARE 65536 /* fewer elements do not pay for a thread */

typedef struct {
    const ib_sort_job *job;
    int64_t first_line;
    int parts; /* of each line */
    bool writes;
    int64_t next[IB_MAX_THREADS][IB_GROUPS]; /* counts, and then places in the line */
} split;

static void take_part(void *context, int thread) {
    split *s = context;
    const ib_key_loops *keys = ib_key_loops_for(s->job->size);
    const int64_t line = s->first_line + thread / s->parts, share = ib_divide_up(s->job->length, s->parts);
    const int64_t first = thread % s->parts * share, end = ib_min(first + share, s->job->length);
    if (!s->writes) memset(s->next[thread], 0, sizeof s->next[thread]);
    for (int64_t at = first; at < end && !ib_interrupted(); at += IB_SORT_STRETCH)
        (s->writes ? keys->write_groups : keys->count_groups)(s->next[thread], s->job, line, at,
                                                              ib_min(at + IB_SORT_STRETCH, end));
}

static void counts_to_places(int64_t (*next)[IB_GROUPS], int parts) {
    int64_t place = 0;
    for (int group = 0; group < IB_GROUPS; group++) {
        for (int part = 0; part < parts; part++) {
            place += next[part][group];
            next[part][group] = place - next[part][group];
        }
    }
}

void ib_cpu_split(const ib_sort_job *job) {
    const int threads = ib_thread_count();
    split s = {job, .parts = (int)ib_min(ib_divide_up(job->length, THREAD_SHARE), threads)};
    for (; s.first_line < job->lines && !ib_interrupted(); s.first_line += threads / s.parts) {
        const int busy = s.parts * (int)ib_min(threads / s.parts, job->lines - s.first_line);
        s.writes = false;
        ib_parallel(busy, take_part, &s);
        for (int thread = 0; thread < busy; thread += s.parts) counts_to_places(s.next + thread, s.parts);
        s.writes = true;
        ib_parallel(busy, take_part, &s);
    }
}
