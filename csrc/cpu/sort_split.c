/* The sort of a job with pivots. Each thread counts the groups in one part of a lane, which tells it where
 * to put that part's elements. */
#include "cpu/cpu.h"
#include "cpu/simd/sorting.h"
#include "cpu/threads.h"

#define THREAD_SHARE 65536 /* fewer elements do not pay for a thread */

typedef struct {
    const ib_sort_job *job;
    int64_t lane;
    int parts;
    int64_t next[IB_MAX_THREADS][IB_GROUPS]; /* counts, and then places in the lane */
} split;

static int64_t part_start(const split *s, int part) {
    return ib_min(ib_divide_up(s->job->length, s->parts) * part, s->job->length);
}

static void count_part(void *context, int part) {
    split *s = context;
    ib_key_loops_for(s->job->size)
        ->count_groups(s->next[part], s->job, s->lane, part_start(s, part), part_start(s, part + 1));
}

static void write_part(void *context, int part) {
    const split *s = context;
    ib_key_loops_for(s->job->size)
        ->write_groups(s->next[part], s->job, s->lane, part_start(s, part), part_start(s, part + 1));
}

void ib_cpu_split(const ib_sort_job *job) {
    split s = {job, .parts = (int)ib_min(ib_divide_up(job->length, THREAD_SHARE), ib_thread_count())};
    for (; s.lane < job->lanes; s.lane++) {
        ib_parallel(s.parts, count_part, &s);
        int64_t place = 0;
        for (int group = 0; group < IB_GROUPS; group++) {
            for (int part = 0; part < s.parts; part++) {
                place += s.next[part][group];
                s.next[part][group] = place - s.next[part][group];
            }
        }
        ib_parallel(s.parts, write_part, &s);
    }
}
