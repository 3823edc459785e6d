/* The CPU's loops for finding cosmic rays. The vectors are those of IB_FOR_WANTED. */
#include "cpu/simd/task_loops.h"
#include "math/astro/ray_cleaning.h"

IB_TASK_LOOP(grow_cell_mask, ib_mask_growth);
IB_TASK_LOOP(screen_for_rays, ib_ray_search);
IB_TASK_LOOP(measure_edges, ib_ray_search);
IB_TASK_LOOP(judge_rays, ib_ray_search);
IB_TASK_LOOP(flag_rays, ib_ray_cleaning);
IB_TASK_LOOP(clean_rays, ib_ray_cleaning);
