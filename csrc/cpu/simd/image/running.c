/* Running windows, with one line in each lane. */
#include "math/image/running.h"

#include "cpu/simd/task_loops.h"

static void run_windows(const void *args, int64_t first, int64_t end) {
    const ib_running r = *(const ib_running *)args;
    if (r.inner == 1) {
        for (int64_t item = first; item < end; item++) ib_running_window(&r, item);
        return;
    }
    for (int64_t item = first, lanes; item < end; item += lanes) {
        lanes = ib_min(ib_min(end - item, r.inner - item % r.inner), IB_RUNNING_LANES);
        ib_run_windows(&r, item, (int)lanes);
    }
}

IB_TUNED_TASK_LOOP(running_window, ib_running, run_windows);
