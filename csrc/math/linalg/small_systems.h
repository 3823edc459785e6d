/* The arguments of the tasks of small_matrices.h. */
#ifndef IB_MATH_LINALG_SMALL_SYSTEMS_H
#define IB_MATH_LINALG_SMALL_SYSTEMS_H

#include "math/types.h"

/* The most rows of a matrix, and the most right-hand sides of one item. */
#define IB_SMALL_MATRIX 16

/* An item is one system a x = b, of n rows and k right-hand sides.
 *
 * On the CPU each matrix is dense, and `a` and `b` are only read. On a GPU the batch is the last axis, so
 * that a warp reads neighbours; `a` is overwritten, `x` holds b on entry, and `spare` has 2 n planes. */
typedef struct {
    double *a;
    const double *b;
    double *x, *spare;
    double *determinant; /* times 2^exponent. Both may be NULL */
    int64_t *exponent;
    ib_b8 *doubt; /* set where the other results must not be used */
    int64_t items, n, k;
    int64_t shares_b;    /* on the CPU, whether one b serves every item */
    int64_t drops_upper; /* whether to scale nothing, and go on as if U were the identity */
    double limit;        /* of the condition number */
    double reach;        /* a scale beyond this, either way, might overflow or underflow */
    double asymmetry;    /* for Cholesky, the most by which mirrored elements differ, if the diagonal is 1 */
} ib_small_systems;

#endif
