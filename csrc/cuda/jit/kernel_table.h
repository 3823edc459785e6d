/* From a program to a kernel that is ready to launch. */
#ifndef IB_CUDA_JIT_KERNEL_TABLE_H
#define IB_CUDA_JIT_KERNEL_TABLE_H

#include "cuda/runtime/gpu.h"

/* The program of each is one instruction, which gives the type of the keys. */
enum { IB_SORT_FILE = IB_COMPACT + 1, IB_SHORT_SORT_FILE, IB_SEARCH_FILE, IB_HISTOGRAM_FILE };

/* Everything that a kernel's source depends on. Layout is no part of it, so one kernel serves them all. */
typedef struct {
    int file; /* in kernels/: that of an ib_primitive, or one of those above */
    int pack; /* elements that a thread handles at once */
    int axes; /* room in its arguments */
    int operands;
    int scalars; /* at least 1 */
    int line;    /* IB_LINES: the padded length */
} ib_kernel_shape;

/* The text to compile, from malloc, or NULL if memory runs out. */
char *ib_kernel_source(const ib_program *program, ib_kernel_shape shape);

/* For a program that ends in IB_UPDATE: an op that joins two terms into one whose update has the same bits as
 * both of theirs, in either order. IB_OP_COUNT if there is none. */
ib_op ib_joining_op(const ib_program *program);

/* Loads the kernel at first use, and keeps it. */
ib_status ib_kernel_get(ib_gpu *gpu, CUfunction *function, const ib_program *program, ib_kernel_shape shape,
                        ib_error *err);

#endif
