#define _GNU_SOURCE
#include "solver/routines.h"

#include <complex.h>
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "driver/driver.h"

/* Every argument of LAPACK's is a pointer, and spare ones are ignored. */
typedef void Routine(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *,
                     void *, void *, void *, void *);

enum { GETRF, GETRS, POTRF, GEQRF, ORGQR, SYEV, GESVD, GEEV, ROUTINES };

/* geqrfp gives R a positive diagonal, where geqrf often gives a negative one. */
static const char *const names[ROUTINES][2] = {
    {"dgetrf", "zgetrf"}, {"dgetrs", "zgetrs"}, {"dpotrf", "zpotrf"}, {"dgeqrfp", "zgeqrfp"},
    {"dorgqr", "zungqr"}, {"dsyev", "zheev"},   {"dgesvd", "zgesvd"}, {"dgeev", "zgeev"}};
static Routine *routines[ROUTINES][2];

/* A function of the Python that this process runs. */
#define PYTHON(name, result, ...) ((result(*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, #name))

bool load_lapack(void) {
    if (!dlsym(RTLD_DEFAULT, "PyGILState_Ensure")) return false;
    const int state = PYTHON(PyGILState_Ensure, int, void)();
    void *module = PYTHON(PyImport_ImportModule, void *, const char *)("scipy.linalg.cython_lapack");
    void *table =
        module ? PYTHON(PyObject_GetAttrString, void *, void *, const char *)(module, "__pyx_capi__") : NULL;
    for (int k = 0; table && k < 2 * ROUTINES; k++) {
        void *capsule =
            PYTHON(PyDict_GetItemString, void *, void *, const char *)(table, names[k / 2][k % 2]);
        const char *name = PYTHON(PyCapsule_GetName, const char *, void *)(capsule);
        routines[k / 2][k % 2] = PYTHON(PyCapsule_GetPointer, Routine *, void *, const char *)(capsule, name);
    }
    if (!table) PYTHON(PyErr_Print, void, void)();
    PYTHON(PyGILState_Release, void, int)(state);
    return table != NULL;
}

static void call(int routine, const Problem *p, const void *const arguments[15]) {
    void *const *x = (void *const *)arguments;
    routines[routine][p->is_complex](x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11],
                                     x[12], x[13], x[14]);
}
#define LAPACK(routine, p, ...) call(routine, p, (const void *const[15]){__VA_ARGS__})

typedef struct {
    int length;
    double *elements, *reals;
} Workspace;

static Workspace workspace(const Problem *p) {
    const int length = 8 * (p->m + p->n);
    double *block = zeroed(3 * sizeof(double) * length);
    return (Workspace){length, block, block + 2 * length};
}

static int64_t parts(const Problem *p) { return 1 + p->is_complex; }

static void destroy(const Problem *p, double *x, int64_t count) {
    for (int64_t e = 0; e < count * parts(p); e++) x[e] = NAN;
}

/* A factor of magnitude 1 for vector j, which for real numbers is a sign. */
static double complex phase(bool is_complex, int j) {
    return is_complex ? cexp(I * (j + 1.0)) : j % 3 == 1 ? 1 : -1;
}

static void turn(const Problem *p, double *x, int64_t first, int64_t step, int count, double complex factor) {
    for (int64_t e = first; count--; e += step)
        if (p->is_complex)
            ((double complex *)x)[e] *= factor;
        else
            x[e] *= creal(factor);
}

void compute_getrf(const Problem *p) {
    const int count = p->m < p->n ? p->m : p->n;
    int *pivots = zeroed(sizeof(int) * count);
    LAPACK(GETRF, p, &p->m, &p->n, p->a, &p->m, pivots, p->info);
    for (int i = 0; i < count; i++) ((int64_t *)p->b)[i] = pivots[i];
    free(pivots);
}

void compute_getrs(const Problem *p) {
    int *pivots = zeroed(sizeof(int) * p->n);
    for (int i = 0; i < p->n; i++) {
        const int64_t pivot = ((const int64_t *)p->b)[i];
        if (pivot < 1 || pivot > p->n)
            fault(CUDA_ERROR_ILLEGAL_ADDRESS, "cusolverDnXgetrs: a pivot is no row");
        pivots[i] = (int)pivot;
    }
    if (!sticky_error) LAPACK(GETRS, p, &p->mode, &p->n, &p->k, p->a, &p->n, pivots, p->c, &p->n, p->info);
    free(pivots);
}

/* The other triangle serves as workspace. */
void compute_potrf(const Problem *p) {
    LAPACK(POTRF, p, p->is_upper ? "U" : "L", &p->n, p->a, &p->n, p->info);
    for (int64_t j = 0; j < p->n; j++)
        destroy(p, p->a + parts(p) * (j * p->n + (p->is_upper ? j + 1 : 0)), p->is_upper ? p->n - j - 1 : j);
}

void compute_geqrf(const Problem *p) {
    const Workspace w = workspace(p);
    LAPACK(GEQRF, p, &p->m, &p->n, p->a, &p->m, p->b, w.elements, &w.length, p->info);
    free(w.elements);
}

void compute_orgqr(const Problem *p) {
    const Workspace w = workspace(p);
    LAPACK(ORGQR, p, &p->m, &p->n, &p->k, p->a, &p->m, p->b, w.elements, &w.length, p->info);
    free(w.elements);
}

void compute_syevd(const Problem *p) {
    const Workspace w = workspace(p);
    const int64_t n = p->n;
    for (int item = 0; item < p->batch; item++) {
        double *a = p->a + item * n * n * parts(p);
        int *info = p->info + item;
        LAPACK(SYEV, p, &p->mode, p->is_upper ? "U" : "L", &p->n, a, &p->n, p->b + item * n, w.elements,
               &w.length, p->is_complex ? (void *)w.reals : info, info);
        for (int j = 0; j < n; j++) turn(p, a, j * n, 1, p->n, phase(p->is_complex, j + item));
        if (p->mode == 'N') destroy(p, a, n * n);
    }
    free(w.elements);
}

void compute_gesvd(const Problem *p) {
    const Workspace w = workspace(p);
    LAPACK(GESVD, p, &p->mode, &p->right_mode, &p->m, &p->n, p->a, &p->m, p->b, p->c, &p->m, p->d, &p->n,
           w.elements, &w.length, p->is_complex ? (void *)w.reals : p->info, p->info);
    for (int j = 0; p->c && j < (p->mode == 'A' ? p->m : p->n); j++)
        turn(p, p->c, (int64_t)j * p->m, 1, p->m, phase(p->is_complex, j));
    /* The two vectors of a singular value of 0 have nothing to do with each other. */
    for (int j = 0; p->d && j < p->n; j++)
        turn(p, p->d, j, p->n, p->n, conj(phase(p->is_complex, j + !p->b[j])));
    destroy(p, p->a, (int64_t)p->m * p->n);
    free(w.elements);
}

/* Moves the first `count` doubles to the end. */
static void rotate(double *x, int64_t length, int64_t count) {
    double *moved = memcpy(zeroed(sizeof *x * count), x, sizeof *x * count);
    memmove(x, x + count, sizeof *x * (length - count));
    memcpy(x + length - count, moved, sizeof *x * count);
    free(moved);
}

/* The first eigenvalue or conjugate pair goes last, and every vector changes sign. */
void compute_geev(const Problem *p) {
    const Workspace w = workspace(p);
    const int one = 1;
    const int64_t n = p->n;
    if (p->is_complex)
        LAPACK(GEEV, p, "N", &p->mode, &p->n, p->a, &p->n, p->b, NULL, &one, p->c, &p->n, w.elements,
               &w.length, w.reals, p->info);
    else
        LAPACK(GEEV, p, "N", &p->mode, &p->n, p->a, &p->n, p->b, p->b + n, NULL, &one, p->c, &p->n,
               w.elements, &w.length, p->info);
    const int64_t moved = p->is_complex || p->b[n] != 0 ? 2 : 1;
    rotate(p->b, n * parts(p), moved);
    if (!p->is_complex) rotate(p->b + n, n, moved);
    if (p->c) rotate(p->c, n * n * parts(p), n * moved);
    for (int j = 0; p->c && j < n; j++) turn(p, p->c, j * n, 1, p->n, -1);
    destroy(p, p->a, n * n);
    free(w.elements);
}
