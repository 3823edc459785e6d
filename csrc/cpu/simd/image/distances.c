/* The CPU's loop for the distance transform. */
#include "math/image/distances.h"

#include "cpu/simd/task_loops.h"

IB_TASK_LOOP(lower_envelopes, ib_envelopes);
