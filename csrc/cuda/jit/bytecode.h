/* Translates a map's program for kernels/interpreter.cu. */
#ifndef IB_CUDA_JIT_BYTECODE_H
#define IB_CUDA_JIT_BYTECODE_H

#include "cuda/jit/kernel_table.h"
#include "cuda/kernels/interpreter.h"

extern const ib_kernel_file ib_interpreter_kernel;

/* Fills in the steps and the scalars. Returns false for a program that is too long, or that needs what the
 * interpreter leaves out so as to compile quickly: complex numbers, libm, draws, float checks and a few rare
 * ops. */
bool ib_write_bytecode(ib_interpreter_args *own, const ib_plan *plan);

#endif
