/* Batches of small matrices, with one matrix in each lane of a vector. */
#include "cpu/simd/sum_vectors.h"
#include "cpu/simd/task_loops.h"

typedef doubles ib_reals;
typedef longs ib_real_bits;
typedef __typeof__((doubles){0} < (doubles){0}) ib_truths;

IB_INLINE ib_reals ib_reals_of(double x) { return x - (doubles){0}; }
IB_INLINE ib_real_bits ib_bits_of_reals(ib_reals x) { return (longs)x; }
IB_INLINE ib_reals ib_reals_of_bits(ib_real_bits bits) { return (doubles)bits; }
IB_INLINE ib_reals ib_fused(ib_reals a, ib_reals b, ib_reals c) { return fused(a, b, c); }
IB_INLINE ib_reals ib_size_reals(ib_reals x) { return (doubles)((longs)x & INT64_MAX); }
IB_INLINE ib_reals ib_roots(ib_reals x) {
    for (int lane = 0; lane < LANES; lane++) x[lane] = sqrt(x[lane]);
    return x;
}
IB_INLINE ib_reals ib_choose_reals(ib_truths first, ib_reals a, ib_reals b) {
    return (doubles)(((longs)first & (longs)a) | (~(longs)first & (longs)b));
}

#include "math/linalg/small_matrices.h"

/* The doubles of a complex matrix. */
#define ROOM (2 * IB_SMALL_MATRIX * IB_SMALL_MATRIX)

/* Reads `count` items of `length` doubles that lie `step` apart. Spare lanes repeat the last. */
IB_INLINE void load_lanes(doubles *to, const double *from, int length, int64_t step, int count) {
    const double *items[LANES];
    for (int lane = 0; lane < LANES; lane++) items[lane] = from + ib_min(lane, count - 1) * step;
    for (int e = 0; e < length; e++) {
        doubles element = {0};
        for (int lane = 0; lane < LANES; lane++) element[lane] = items[lane][e];
        to[e] = element;
    }
}

IB_INLINE void store_lanes(double *to, const doubles *from, int length, int count) {
    for (int lane = 0; lane < count; lane++)
        for (int e = 0; e < length; e++) to[lane * length + e] = ((const double *)from)[e * LANES + lane];
}

/* An element has `parts` doubles: 1, or 2 if it is complex. */
IB_INLINE void solve(const ib_small_systems *args, int64_t first, int64_t end, int parts, int n, int k) {
    const int a_length = parts * n * n, b_length = parts * n * k;
    const int64_t b_step = args->shares_b ? 0 : b_length;
    for (int64_t item = first; item < end; item += LANES) {
        const int count = (int)ib_min(LANES, end - item);
        doubles a[ROOM], b[ROOM], spare[4 * IB_SMALL_MATRIX], determinant[2];
        longs exponent = {0};
        ib_truths doubt;
        load_lanes(a, args->a + item * a_length, a_length, a_length, count);
        if (k) load_lanes(b, args->b + item * b_step, b_length, b_step, count);
        if (parts == 1) {
            const ib_system_reals s = {a, b, spare, 1, 1, n, k};
            doubt = ib_solve_system_reals(s, args, determinant, &exponent);
        } else {
            const ib_system_complexes s = {(void *)a, (void *)b, (void *)spare, 1, 1, n, k};
            doubt = ib_solve_system_complexes(s, args, (void *)determinant, &exponent);
        }
        if (k) store_lanes(args->x + item * b_length, b, b_length, count);
        for (int lane = 0; lane < count; lane++) args->doubt[item + lane] = doubt[lane] != 0;
        if (!args->determinant) continue;
        store_lanes(args->determinant + item * parts, determinant, parts, count);
        for (int lane = 0; lane < count; lane++) args->exponent[item + lane] = (int64_t)exponent[lane];
    }
}

IB_INLINE void cholesky(const ib_small_systems *args, int64_t first, int64_t end, int parts, int n) {
    const int length = parts * n * n;
    for (int64_t item = first; item < end; item += LANES) {
        const int count = (int)ib_min(LANES, end - item);
        doubles a[ROOM], spare[4 * IB_SMALL_MATRIX];
        load_lanes(a, args->a + item * length, length, length, count);
        const ib_system_reals reals = {a, NULL, spare, 1, 0, n, 0};
        const ib_system_complexes complexes = {(void *)a, NULL, (void *)spare, 1, 0, n, 0};
        const ib_truths doubt =
            parts == 1 ? ib_cholesky_reals(reals, args) : ib_cholesky_complexes(complexes, args);
        store_lanes(args->x + item * length, a, length, count);
        for (int lane = 0; lane < count; lane++) args->doubt[item + lane] = doubt[lane] != 0;
    }
}

/* Constant sizes let the loops unroll. */
IB_INLINE void solve_of_size(const ib_small_systems *args, int64_t first, int64_t end, int n) {
    if (args->k == 1)
        solve(args, first, end, 1, n, 1);
    else
        solve(args, first, end, 1, n, (int)args->k);
}

static void solve_tiny(const void *args, int64_t first, int64_t end) {
    const ib_small_systems own = *(const ib_small_systems *)args;
    switch (own.n) {
    case 2: solve_of_size(&own, first, end, 2); break;
    case 3: solve_of_size(&own, first, end, 3); break;
    default: solve_of_size(&own, first, end, 4);
    }
}

static void solve_reals(const void *args, int64_t first, int64_t end) {
    const ib_small_systems own = *(const ib_small_systems *)args;
    solve(&own, first, end, 1, (int)own.n, (int)own.k);
}

static void solve_complexes(const void *args, int64_t first, int64_t end) {
    const ib_small_systems own = *(const ib_small_systems *)args;
    solve(&own, first, end, 2, (int)own.n, (int)own.k);
}

static void cholesky_reals(const void *args, int64_t first, int64_t end) {
    const ib_small_systems own = *(const ib_small_systems *)args;
    switch (own.n) {
    case 2: cholesky(&own, first, end, 1, 2); break;
    case 3: cholesky(&own, first, end, 1, 3); break;
    case 4: cholesky(&own, first, end, 1, 4); break;
    default: cholesky(&own, first, end, 1, (int)own.n);
    }
}

static void cholesky_complexes(const void *args, int64_t first, int64_t end) {
    const ib_small_systems own = *(const ib_small_systems *)args;
    cholesky(&own, first, end, 2, (int)own.n);
}

IB_TUNED_TASK_LOOP(solve_tiny_reals, ib_small_systems, solve_tiny);
IB_TUNED_TASK_LOOP(solve_small_reals, ib_small_systems, solve_reals);
IB_TUNED_TASK_LOOP(solve_small_complexes, ib_small_systems, solve_complexes);
IB_TUNED_TASK_LOOP(cholesky_small_reals, ib_small_systems, cholesky_reals);
IB_TUNED_TASK_LOOP(cholesky_small_complexes, ib_small_systems, cholesky_complexes);
