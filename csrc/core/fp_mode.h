/* The thread's floating-point mode belongs to the application, and may flush subnormals or round another
 * way. Code that computes brackets itself with these two. They are not inline, so that the compiler cannot
 * move a computation that reads and writes memory across them. */
#ifndef IB_CORE_FP_MODE_H
#define IB_CORE_FP_MODE_H

#include <stdint.h>

typedef uint64_t ib_fp_mode;

/* Selects IEEE 754's defaults, and returns the mode to hand to ib_fp_mode_leave. */
ib_fp_mode ib_fp_mode_enter(void);
void ib_fp_mode_leave(ib_fp_mode saved);

#endif
