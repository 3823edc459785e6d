/* The CPU's loops for finding stars. */
#include "math/astro/star_finding.h"

#include "cpu/simd/task_loops.h"

IB_TASK_LOOP(strongest_peak, ib_peak_search);
IB_TASK_LOOP(fit_star, ib_star_fitting);

static void bin_rows(const void *own, int64_t first, int64_t end) {
    const ib_spike_binning args = *(const ib_spike_binning *)own;
    while (first < end) {
        const int64_t left = first % args.width, count = ib_minimum_i64(args.width - left, end - first);
        const float *top = args.frame + first / args.width * 2 * args.frame_width + 2 * left;
        float *restrict binned = args.binned + first;
        for (int64_t x = 0; x < count; x++)
            binned[x] = ib_second_of_four(top + 2 * x, top + args.frame_width + 2 * x);
        first += count;
    }
}
IB_TUNED_TASK_LOOP(bin_without_spikes, ib_spike_binning, bin_rows);
