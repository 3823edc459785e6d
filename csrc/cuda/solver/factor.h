/* cuSOLVER's dense factorizations, of float64 or complex128, for each matrix of a stack and in place.
 *
 * A stack is a dense array whose first axis is the batch. A matrix of m rows and n columns is stored by
 * columns, so its stack has the shape (batch, n, m). The caller answers for the other lengths, none of which
 * is 0.
 *
 *   routine  stacks           option        as in LAPACK
 *   getrf    a, pivots                      a is square, and the pivots are int64
 *   getrs    a, pivots, b     adjoint
 *   potrf    a                              the lower triangle
 *   geqrf    a, tau
 *   orgqr    a, tau                         or ungqr
 *   syevd    a, w             with vectors  or heevd; the lower triangle
 *   gesvd    a, s, u, vh      with vectors  m >= n, and u has n or m columns
 *   geev     a, w, v          with vectors  for a real a, w has n real parts and then n imaginary parts */
#ifndef IB_CUDA_SOLVER_FACTOR_H
#define IB_CUDA_SOLVER_FACTOR_H

#include "core/array.h"

#define IB_MOST_STACKS 4

typedef struct {
    const char *routine;
    bool option;
    const ib_array *info; /* gets each matrix's int32 status */
    const ib_array *stacks[IB_MOST_STACKS];
} ib_solver_job;

/* cuSOLVER must be loaded, and `info` be on a GPU. */
ib_status ib_cuda_factor(const ib_solver_job *job, ib_error *err);

#endif
