/* The CPU's loops for a catalogue's outlines and moments. */
#include "math/astro/source_moments.h"

#include "cpu/simd/task_loops.h"

/* Python allocates the states, in words. */
_Static_assert(sizeof(ib_source_outline) == 8 * 12, "see astro/_source_catalog.py");
_Static_assert(sizeof(ib_source_sums) == 8 * 6, "see astro/_source_catalog.py");

IB_TASK_LOOP(outline_source, ib_source_args);
IB_TASK_LOOP(weigh_source, ib_source_args);
