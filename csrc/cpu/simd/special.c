/* One loop for each row of math/special.def. ops.c enters them in the table. */
#include "cpu/simd/libm_loops.h"
#include "math/special.h"

#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#define ARGUMENTS_1 x[i]
#define ARGUMENTS_2 x[i], y[i]
#define ARGUMENTS_3 x[i], y[i], z[i]

/* Elements go through a function a stretch at a time. With one length for all stretches, the compiler makes
 * one copy of a quick path, and not a second and a third for the ends of its loop. */
#define STRETCH 32

typedef void stretch_function(double *restrict results, const double *x, const double *y, const double *z,
                              int64_t count);

/* The last stretch is padded. The results wait in a buffer, since they may overwrite the operands. */
static void by_stretches(stretch_function *function, double *out, const double *x, const double *y,
                         const double *z, int64_t n) {
    double results[STRETCH];
    int64_t done = 0;
    for (; done + STRETCH <= n; done += STRETCH) {
        function(results, x + done, y + done, z + done, STRETCH);
        memcpy(out + done, results, sizeof results);
    }
    if (done == n) return;
    const size_t bytes = (size_t)(n - done) * sizeof *out;
    double padded[3][STRETCH] = {{0}};
    function(results, memcpy(padded[0], x + done, bytes), memcpy(padded[1], y + done, bytes),
             memcpy(padded[2], z + done, bytes), n - done);
    memcpy(out + done, results, bytes);
}

/* A vector loop takes the quick path, and a second pass redoes the elements that came out NaN. */
#define IB_OP(name, arity, ...)                                                                              \
    static void name##_stretch(double *restrict results, const double *x, const double *y, const double *z,  \
                               int64_t count) {                                                              \
        (void)y, (void)z;                                                                                    \
        uint64_t any_nan = 0;                                                                                \
        for (int64_t i = 0; i < STRETCH; i++) results[i] = ib_##name##_quick(ARGUMENTS_##arity);             \
        for (int64_t i = 0; i < STRETCH; i++) any_nan |= ib_bits_f64(results[i] != results[i] ? 1 : 0);      \
        for (int64_t i = 0; any_nan && i < count; i++)                                                       \
            if (results[i] != results[i]) results[i] = ib_##name##_careful(ARGUMENTS_##arity);               \
    }                                                                                                        \
    void IB_LIBM_LOOP(name, f64)(void *out, const void *a, const void *b, const void *c, int64_t n) {        \
        by_stretches(name##_stretch, out, a, arity > 1 ? b : a, arity > 2 ? c : a, n);                       \
    }
#include "math/special.def"
