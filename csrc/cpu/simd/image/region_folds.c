/* The CPU's loops for measuring labelled regions. */
#include "cpu/simd/task_loops.h"
#include "math/image/region_extremes.h"
#include "math/image/region_sums.h"

/* Python allocates the states, in words. */
_Static_assert(sizeof(ib_extremes) == 8 * 4, "see _measurement/extremes.py");
_Static_assert(sizeof(ib_short_sums) == 8 * 13, "see _measurement/sums.py");
_Static_assert(sizeof(ib_long_sums) == 8 * (4 + 2 * IB_LIMBS), "see _measurement/sums.py");

/* Searches once, and then walks the runs. */
static void list_pixels(const void *args, int64_t first, int64_t end) {
    const ib_run_list list = *(const ib_run_list *)args;
    for (int64_t run = ib_owner_of(list.offsets, list.runs, first); first < end; run++) {
        const int64_t stop = ib_min(list.offsets[run + 1], end);
        int64_t number = list.origins[run] + (first - list.offsets[run]) * list.step;
        for (; first < stop; first++, number += list.step) list.pixels[first] = number;
    }
}

IB_TUNED_TASK_LOOP(list_pixels, ib_run_list, list_pixels);
IB_TASK_LOOP(region_extremes, ib_region_extremes_args);
IB_TASK_LOOP(region_sums, ib_region_sums_args);
IB_TASK_LOOP(region_long_sums, ib_region_sums_args);
