/* How a plan's elements are dealt to threads: see ib_launch in kernels/launch.h. */
#ifndef IB_CUDA_PRIMITIVES_PACKS_H
#define IB_CUDA_PRIMITIVES_PACKS_H

#include "cuda/jit/kernel_table.h"

#define IB_SECTOR_BYTES 32

typedef struct {
    int row;          /* the axis that is cut into packs: the last, or the one before */
    bool interleaves; /* the other of those two counts faster than the row */
    bool in_patches;  /* see kernels/map.cu */
    int64_t row_packs, pack_pitch, element_pitch, run_pitch, whole_packs;
    uint32_t vector_operands;
} ib_packing;

int ib_pack_length(const ib_program *program, const ib_kernel_file *file, ib_primitive primitive);
int ib_run_length(const ib_program *program, const ib_kernel_file *file, ib_primitive primitive);
ib_packing ib_choose_packing(const ib_plan *plan, const ib_kernel_file *file, int pack);

#endif
