/* The CPU's loops over the blocks of the Rice encoder. */
#include "math/fits/rice_encode.h"

#include "cpu/simd/task_loops.h"

IB_TASK_LOOP(rice_measure, ib_rice_encode_args);
IB_TASK_LOOP(rice_encode, ib_rice_encode_args);
