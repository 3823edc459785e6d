/* The loop of `interp`. Real values at float coordinates go a batch at a time: the batch's binary searches
 * overlap, and its formulas fill vectors. */
#include "math/order/interp.h"

#include "cpu/simd/task_loops.h"

#define BATCH 32
#define TOGETHER 8 /* searches whose places stay in registers */

/* Sorted values seldom leave the segment of those before them, which is tried first. */
static void find_segments(int64_t *found, const double *x, const double *xp, int64_t points, int64_t guess) {
    int64_t inside = 0;
    for (int k = 0; k < TOGETHER; k++) inside += (xp[guess] <= x[k]) & (x[k] < xp[guess + 1]);
    int64_t first[TOGETHER];
    for (int k = 0; k < TOGETHER; k++) first[k] = inside == TOGETHER ? guess : 0;
    for (int64_t segments = inside == TOGETHER ? 1 : points - 1; segments > 1; segments -= segments / 2) {
#pragma GCC unroll 8
        for (int k = 0; k < TOGETHER; k++)
            first[k] += segments / 2 & -(int64_t)(xp[first[k] + segments / 2] <= x[k]);
    }
    memcpy(found, first, sizeof first);
}

/* Returns the last element's segment. `n` is a multiple of TOGETHER. */
static int64_t interpolate_batch(const ib_interp_args *args, int64_t start, int n, int64_t guess) {
    const double *x = (const double *)args->x + start, *xp = (const double *)args->xp, *fp = args->fp;
    double *out = args->out + start, x0[BATCH], x1[BATCH], y0[BATCH], y1[BATCH];
    for (int from = 0; from < n; from += TOGETHER) {
        int64_t first[TOGETHER];
        find_segments(first, x + from, xp, args->points, guess);
        for (int k = 0; k < TOGETHER; k++) {
            x0[from + k] = xp[first[k]], x1[from + k] = xp[first[k] + 1];
            y0[from + k] = fp[first[k]], y1[from + k] = fp[first[k] + 1];
        }
        guess = first[TOGETHER - 1];
    }
    IB_INDEPENDENT
    for (int k = 0; k < n; k++)
        out[k] = ib_along_segment((ib_segment_place){x[k], x1[k] - x0[k], x[k] - x0[k], x[k] - x1[k]}, y0[k],
                                  y1[k], false);
    for (int k = 0; args->left && k < n; k++) out[k] = x[k] < x0[k] ? *args->left : out[k];
    for (int k = 0; args->right && k < n; k++) out[k] = x[k] > x1[k] ? *args->right : out[k];
    return guess;
}

static void run(const void *given, int64_t first, int64_t end) {
    const ib_interp_args args = *(const ib_interp_args *)given;
    int64_t item = first;
    if (args.x_kind == IB_FLOAT_COORDINATES && args.xp_kind == IB_FLOAT_COORDINATES && args.parts == 1 &&
        args.points > 1) {
        int64_t guess = 0;
        for (int64_t n; (n = ib_min(BATCH, ib_min(end, args.count) - item) / TOGETHER * TOGETHER) > 0;
             item += n)
            guess = interpolate_batch(&args, item, (int)n, guess);
        for (int64_t point = first; point < ib_min(item, args.points); point++) ib_check_order(&args, point);
    }
    for (; item < end; item++) ib_interp(&args, item);
}

IB_TUNED_TASK_LOOP(interp, ib_interp_args, run);
