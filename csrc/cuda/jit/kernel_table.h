/* From a program to a kernel that is ready to launch. */
#ifndef IB_CUDA_JIT_KERNEL_TABLE_H
#define IB_CUDA_JIT_KERNEL_TABLE_H

#include <stdio.h>

#include "cuda/runtime/gpu.h"

/* Which elements a thread may take through the program together. A vector is of neighbours too. */
typedef enum { IB_PACK_ANY, IB_PACK_NEIGHBOURS, IB_PACK_OF_A_VECTOR, IB_PACK_OF_ONE } ib_pack_rule;

/* A hand-written kernel, as its primitive describes it. */
typedef struct {
    const char *name; /* in kernels/ */
    int block_bits;   /* a block has 2^block_bits threads */
    ib_pack_rule packs;
    /* Writes what the file needs to know of the program, ahead of it. May be NULL. */
    void (*write_definitions)(FILE *out, const ib_program *program);
} ib_kernel_file;

/* All that a kernel's source depends on, beside its program. Layout is no part of it, so one kernel serves
 * every layout. Shapes are compared as bytes. */
typedef struct {
    const ib_kernel_file *file;
    ib_primitive primitive;
    int variant;                 /* IB_VARIANT in the source: a constant of the primitive's choosing */
    int pack;                    /* elements that a thread handles at once; 0 if the kernel runs no program */
    int axes, operands, scalars; /* room in its first argument; at least 1 of each */
} ib_kernel_shape;

/* The text to compile, from malloc, or NULL if memory runs out. */
char *ib_kernel_source(const ib_program *program, ib_kernel_shape shape);

/* For a program that ends in IB_UPDATE: an op that joins two terms into one whose update has the same bits as
 * both of theirs, in either order. IB_OP_COUNT if there is none. */
ib_op ib_joining_op(const ib_program *program);

typedef struct {
    CUfunction function; /* NULL if it is not ready */
    bool is_compiling;   /* an earlier call asked for it with IB_COMPILE_LATER */
} ib_found_kernel;

/* Loads the kernel at first use, and keeps it. */
ib_status ib_kernel_get(ib_gpu *gpu, ib_found_kernel *found, const ib_program *program, ib_kernel_shape shape,
                        ib_urgency urgency, ib_error *err);

#endif
