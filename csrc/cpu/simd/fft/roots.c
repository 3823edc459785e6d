#include "math/fft/roots.h"

#include "cpu/simd/task_loops.h"

IB_TASK_LOOP(fft_roots, ib_fft_roots_args);
