/* What the stand-in cuSOLVER computes. SciPy's LAPACK does the work, and the results are then made as awkward
 * as cuSOLVER's documentation allows. */
#ifndef GPUSIM_SOLVER_ROUTINES_H
#define GPUSIM_SOLVER_ROUTINES_H

#include <stdbool.h>
#include <stdint.h>

/* Matrices are stored by columns, with no gaps. An unused one is NULL. */
typedef struct {
    bool is_complex, is_upper;
    char mode, right_mode; /* LAPACK's TRANS, JOBZ, JOBU or JOBVR, and its JOBVT */
    int m, n, k, batch;
    double *a, *b, *c, *d; /* in the order of cuSOLVER's arguments */
    int *info;
} Problem;

/* Takes Python's GIL, so the simulator's lock must not be held. Returns whether LAPACK was found. */
bool load_lapack(void);

void compute_getrf(const Problem *p);
void compute_getrs(const Problem *p);
void compute_potrf(const Problem *p);
void compute_geqrf(const Problem *p);
void compute_orgqr(const Problem *p);
void compute_syevd(const Problem *p);
void compute_gesvd(const Problem *p);
void compute_geev(const Problem *p);

#endif
