/* Extremes under a footprint, with one pixel in each lane. */
#include "math/image/taps.h"

#include "cpu/simd/task_loops.h"

static void run_taps(const void *args, int64_t first, int64_t end) {
    const ib_taps taps = *(const ib_taps *)args;
    for (int64_t item = first; item < end; item += IB_TAP_LANES)
        ib_extremes_of_taps(&taps, item, (int)ib_min(end - item, IB_TAP_LANES));
}

IB_TUNED_TASK_LOOP(extreme_of_taps, ib_taps, run_taps);
