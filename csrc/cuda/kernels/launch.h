/* What the host and every kernel that runs a program agree on.
 *
 * Such a kernel's first argument (ib_args in pack.cuh) is an ib_launch, the operands' addresses, the scalars,
 * and for each axis an ib_divider and the operands' strides. Its second is the primitive's own, from the
 * header of its name. */
#ifndef IB_CUDA_KERNELS_LAUNCH_H
#define IB_CUDA_KERNELS_LAUNCH_H

#include "math/intrinsics.h"

#ifdef __CUDACC_RTC__
#define IB_BLOCK (1 << IB_BLOCK_BITS) /* threads; the ib_kernel_file sets it */
#endif

/* Division by multiplication (Granlund and Montgomery):
 * n / extent = (the high half of n * magic, plus n) >> shift, for every n below 2^63. */
typedef struct {
    uint64_t extent, magic, shift;
} ib_divider;

#ifdef __CUDACC_RTC__
/* Returns index % extent, and leaves index / extent. */
IB_INLINE uint64_t ib_fast_divmod(uint64_t &index, const ib_divider &size) {
    const uint64_t quotient = (ib_multiply_high(index, size.magic) + index) >> size.shift;
    const uint64_t remainder = index - quotient * size.extent;
    index = quotient;
    return remainder;
}
#endif

/* One axis, the row, is cut into packs, and each pack into runs. Element k of run r of pack p is at
 * p * pack_pitch + k * element_pitch + r * run_pitch, if that is below row_length. Either a run's elements
 * are neighbours, for vector accesses, or its neighbours' are, so that a warp's single accesses coalesce. */
typedef struct {
    int64_t row_length, pack_pitch, element_pitch, run_pitch;
    int64_t whole_packs; /* in a row; they come first */
    int64_t packs;       /* in a line, or in all if the primitive has no lines */
    int64_t lines;
    int32_t ndim, kept;
    uint32_t interleaves;     /* the last of the other axes counts faster than the row */
    uint32_t vector_operands; /* bit k: a whole run of operand k is contiguous and aligned */
    uint32_t zero;            /* 0, but no compiler knows it: see ib_optimisation_barrier */
    uint32_t *faults;
    uint64_t key, position; /* of the random stream */
} ib_launch;

/* How a block's threads are grouped, where several share a line: see team.cuh. */
typedef struct {
    uint32_t bits;        /* a team has 2^bits threads */
    uint32_t is_adjacent; /* neighbouring threads share a line, rather than having neighbouring ones */
} ib_team_shape;

/* The most elements that one thread takes in order in one launch. A display's watchdog ends a launch that
 * takes seconds, and the host hears Ctrl-C only between launches. */
#define IB_PIECE 8192

/* The three steps of reduce-then-scan, which a block scan and each pass of a sort are. */
enum { IB_STEP_COUNT, IB_STEP_SCAN, IB_STEP_WRITE };

#endif
