/* Writes a program's instructions as CUDA, one line of source for each. */
#ifndef IB_CUDA_JIT_INSTRUCTIONS_H
#define IB_CUDA_JIT_INSTRUCTIONS_H

#include <stdio.h>

#include "cuda/jit/kernel_table.h"

/* The suffix that names a value's type in csrc/math, such as "f32". */
static inline const char *ib_value_tag(const ib_program *program, int value) {
    return ib_dtypes[ib_value_type(program, value)].tag;
}

bool ib_is_in_libm(ib_op op);
bool ib_uses_libm(const ib_program *program);
bool ib_uses_special(const ib_program *program);

/* Defines ib_program, which every primitive's kernel calls for each pack of elements. */
void ib_write_instructions(FILE *out, const ib_program *program, ib_kernel_shape shape);

#endif
