#define _GNU_SOURCE
#include "cpu/runtime/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#include "core/fp_mode.h"

/* Array calls come in bursts, and waking a sleeping thread costs as much as a small call. So a thread
 * spins before it sleeps, and yields its core at each turn. */
#define SPINS_BEFORE_SLEEP 200
#define POLL_NANOSECONDS (IB_INTERRUPT_NANOSECONDS / 4)

static int thread_count = 1;

static struct {
    pthread_mutex_t lock; /* guards all of this; the atomics may also be read without it */
    pthread_cond_t work_posted, work_done;
    bool busy;
    int started, count;
    atomic_int unclaimed, unfinished;
    void (*task)(void *, int);
    void *context;
    ib_watch *watch;
} pool;

static void reset_pool(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.work_posted, NULL);
    pthread_cond_init(&pool.work_done, NULL);
    pool.busy = false;
    pool.started = 0;
    pool.unclaimed = 0;
    pool.unfinished = 0;
}

static void set_up_pool(void) {
    reset_pool();
    pthread_atfork(NULL, NULL, reset_pool);
}

static int usable_cores(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

void ib_threads_configure(int cap) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_pool);
    const int cores = usable_cores();
    thread_count = cap > 0 && cap < cores ? cap : cores;
    if (thread_count > IB_MAX_THREADS) thread_count = IB_MAX_THREADS;
}

int ib_thread_count(void) { return thread_count; }

/* These four are called with the lock held, and return with it held. */

static void run_unclaimed_tasks(bool as_worker) {
    while (pool.unclaimed > 0) {
        if (as_worker) ib_watch_follow(pool.watch);
        const int k = pool.count - pool.unclaimed--;
        pthread_mutex_unlock(&pool.lock);
        pool.task(pool.context, k);
        pthread_mutex_lock(&pool.lock);
        if (--pool.unfinished == 0) pthread_cond_signal(&pool.work_done);
    }
}

static void spin_until(const atomic_int *counter, bool positive) {
    pthread_mutex_unlock(&pool.lock);
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP && (*counter > 0) != positive; spin++) sched_yield();
    pthread_mutex_lock(&pool.lock);
}

static void wait_for_tasks(void) {
    spin_until(&pool.unclaimed, true);
    while (pool.unclaimed == 0) pthread_cond_wait(&pool.work_posted, &pool.lock);
}

/* Only the calling thread can learn of an interrupt, so it wakes now and then to poll for the workers. */
static void wait_for_workers(void) {
    spin_until(&pool.unfinished, false);
    while (pool.unfinished > 0) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + POLL_NANOSECONDS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + POLL_NANOSECONDS) % 1000000000;
        if (pthread_cond_timedwait(&pool.work_done, &pool.lock, &until) == 0) continue;
        pthread_mutex_unlock(&pool.lock);
        ib_interrupted();
        pthread_mutex_lock(&pool.lock);
    }
}

static void *work(void *unused) {
    ib_fp_mode_enter();
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        wait_for_tasks();
        run_unclaimed_tasks(true);
    }
    return unused;
}

/* Workers block every signal, which leaves them to the application's threads. If a worker cannot start,
 * the others take its share. */
static void start_workers(int wanted) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    for (; pool.started < wanted && pthread_create(&thread, NULL, work, NULL) == 0; pool.started++)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Returns false, having done nothing, if another caller has the pool. */
static bool run_on_pool(int count, void (*task)(void *, int), void *context) {
    pthread_mutex_lock(&pool.lock);
    const bool available = !pool.busy;
    if (available) {
        pool.busy = true;
        if (pool.started < count - 1) start_workers(count - 1);
        pool.task = task;
        pool.context = context;
        pool.watch = ib_watch_current();
        pool.count = count;
        pool.unfinished = count;
        pool.unclaimed = count;
        pthread_cond_broadcast(&pool.work_posted);
        run_unclaimed_tasks(false);
        wait_for_workers();
        pool.busy = false;
    }
    pthread_mutex_unlock(&pool.lock);
    return available;
}

void ib_parallel(int count, void (*task)(void *context, int k), void *context) {
    const ib_fp_mode mode = ib_fp_mode_enter();
    if (count == 1 || !run_on_pool(count, task, context))
        for (int k = 0; k < count; k++) task(context, k);
    ib_fp_mode_leave(mode);
}
