/* The CPU's loop for sums by overlap. The four edges of a pixel share a vector. */
#include "math/astro/pixel_overlap.h"

#include "cpu/simd/task_loops.h"

IB_TASK_LOOP(sum_by_overlap, ib_overlap_sum);
