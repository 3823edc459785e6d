#define _GNU_SOURCE
#include "core/interrupt.h"

#include <time.h>

#define POLLS_PER_CLOCK_READING 4

#ifdef CLOCK_MONOTONIC_COARSE
#define CHEAP_CLOCK CLOCK_MONOTONIC_COARSE
#else
#define CHEAP_CLOCK CLOCK_MONOTONIC
#endif

bool (*ib_interrupt_hook)(void);

static _Thread_local struct {
    ib_watch *watch;
    bool follows; /* the watch is another thread's */
} this_thread;

void ib_watch_begin(ib_watch *watch) {
    atomic_init(&watch->stopped, false);
    watch->outer = this_thread.watch;
    watch->polls = 0;
    watch->due = 0;
    this_thread.watch = watch;
}

ib_status ib_watch_end(ib_watch *watch, ib_status status) {
    this_thread.watch = watch->outer;
    return watch->stopped ? IB_EHOOK : status;
}

ib_watch *ib_watch_current(void) { return this_thread.watch; }

void ib_watch_follow(ib_watch *watch) {
    this_thread.watch = watch;
    this_thread.follows = true;
}

static bool call_hook_if_due(ib_watch *watch) {
    struct timespec clock;
    clock_gettime(CHEAP_CLOCK, &clock);
    const int64_t now = (int64_t)clock.tv_sec * 1000000000 + clock.tv_nsec;
    if (now < watch->due) return false;
    if (watch->due && ib_interrupt_hook) {
        this_thread.watch = NULL;
        if (ib_interrupt_hook()) watch->stopped = true;
        this_thread.watch = watch;
    }
    watch->due = now + IB_INTERRUPT_NANOSECONDS;
    return watch->stopped;
}

bool ib_interrupted(void) {
    ib_watch *watch = this_thread.watch;
    if (!watch) return false;
    if (watch->stopped) return true;
    return !this_thread.follows && !watch->outer && ++watch->polls % POLLS_PER_CLOCK_READING == 0 &&
           call_hook_if_due(watch);
}
