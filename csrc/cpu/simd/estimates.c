/* Float32 terms are added in plain doubles, which hold each product. Float64 terms are added by Ogita, Rump
 * and Oishi's Sum2 and Dot2. */
#include "cpu/simd/estimates.h"

#include "cpu/simd/sum_vectors.h"

#define SIDE_BY_SIDE 8 /* rows: a core fetches several streams from memory much faster than one */
#define AHEAD 1024     /* bytes */

/* `size` is that of an element or of a complex one's part. All three are constant in each loop. */
typedef struct {
    int size;
    ib_term_form form;
    ib_pairing pairing;
} term_kind;

typedef struct {
    doubles hi, lo, drift;
} running;

/* x + y. Many cores have separate units for multiplying, which these loops would leave idle. */
IB_INLINE doubles add_on_multiplier(doubles x, doubles y) {
#ifdef FP_FAST_FMA
    return fused(x, repeated(1), y);
#else
    return x + y;
#endif
}

IB_INLINE void add_terms(running *sum, doubles x, doubles y, term_kind kind) {
    if (kind.size == 4) {
#ifdef FP_FAST_FMA
        sum->hi = kind.form == IB_ALONE ? sum->hi + x : fused(x, y, sum->hi);
#else
        sum->hi += kind.form == IB_ALONE ? x : x * y;
#endif
        sum->drift += magnitudes(sum->hi);
        return;
    }
    if (kind.form == IB_ALONE)
        sum->lo += two_sum(&sum->hi, x);
    else
        sum->lo += add_on_multiplier(two_sum(&sum->hi, x * y), fused(x, y, -(x * y)));
    sum->drift = add_on_multiplier(magnitudes(sum->lo), sum->drift);
}

IB_INLINE doubles read_dense(const char *x, double scale, int size) {
    return size == 4 ? widen((const float *)x) : *(const doubles *)x * scale;
}

IB_INLINE double read_one(const char *x, double scale, int size) {
    return size == 4 ? *(const float *)x : *(const double *)x * scale;
}

/* `count` elements, and then zeros. */
IB_INLINE doubles read_strided(const char *x, int64_t stride, int64_t count, double scale, int size) {
    const doubles values = load_strided(x, stride, count, size);
    return size == 4 ? values : values * scale;
}

IB_INLINE void prefetch(const char *x) { __builtin_prefetch((const void *)((uintptr_t)x + AHEAD), 0, 3); }

IB_INLINE void join_lanes(ib_estimates sums, int64_t line, running sum, int size) {
    if (size == 4) {
        sums.hi[line] += sum_of_lanes(sum.hi);
        sums.drift[line] += sum_of_lanes(sum.drift) + ib_magnitude_f64(sums.hi[line]);
        return;
    }
    for (int k = 0; k < LANES; k++) ib_estimates_join(sums, line, sum.hi[k], sum.lo[k], sum.drift[k]);
}

/* What each element of a is multiplied by, given those of b in the same places. */
IB_INLINE doubles partners(doubles y, ib_factor b, ib_pairing pairing) {
    if (pairing == IB_REAL) return y;
    doubles moved = y, signs = y;
#pragma GCC unroll 8
    for (int k = 0; k < LANES; k++) {
        moved[k] = y[k ^ (pairing == IB_CROSSED)];
        signs[k] = b.signs[k & 1];
    }
    return moved * signs;
}

/* Adds the kth of `together` lines to the estimate first + k * pitch. */
IB_INLINE void add_lines_together(ib_estimates sums, int64_t first, int pitch, ib_factor a, ib_factor b,
                                  int together, int64_t n, term_kind kind) {
    const int size = kind.size, per_cache_line = IB_CACHE_LINE / size;
    running sum[4];
    const char *x[4], *y[4];
#pragma GCC unroll 4
    for (int k = 0; k < together; k++) {
        x[k] = a.data + k * a.line_stride;
        y[k] = b.data + (kind.form == IB_PAIRED ? k * b.line_stride : 0);
        sum[k] = (running){{0}, {0}, {0}};
    }
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) {
#pragma GCC unroll 4
        for (int k = 0; k < together; k++) {
            if (size == 8 || i % per_cache_line == 0) prefetch(x[k] + i * size);
            add_terms(sum + k, read_dense(x[k] + i * size, a.scale, size),
                      partners(read_dense(y[k] + i * size, b.scale, size), b, kind.pairing), kind);
        }
    }
#pragma GCC unroll 4
    for (int k = 0; k < together; k++) {
        if (i < n)
            add_terms(sum + k, read_strided(x[k] + i * size, size, n - i, a.scale, size),
                      partners(read_strided(y[k] + i * size, size, n - i, b.scale, size), b, kind.pairing),
                      kind);
        join_lanes(sums, first + k * pitch, sum[k], size);
    }
}

IB_INLINE ib_factor from_line(ib_factor x, int64_t line) {
    x.data += line * x.line_stride;
    return x;
}

/* Takes as many lines at a time as the registers hold. Each line that is left over is cut into that many. */
IB_INLINE void add_dense_lines(ib_estimates sums, ib_factor a, ib_factor b, int64_t lines, int64_t n,
                               term_kind kind) {
    const int together = 16 / kind.size;
    int64_t line = 0;
    for (; line + together <= lines; line += together)
        add_lines_together(sums, line, 1, from_line(a, line), from_line(b, line), together, n, kind);
    const int64_t piece = n / (together * LANES) * LANES, done = together * piece;
    const term_kind cut = {kind.size, kind.form == IB_ALONE ? IB_ALONE : IB_PAIRED, kind.pairing};
    for (; line < lines; line++) {
        ib_factor x = from_line(a, line), y = from_line(b, line);
        x.line_stride = y.line_stride = piece * kind.size;
        add_lines_together(sums, line, 0, x, y, together, piece, cut);
        if (done < n)
            add_lines_together(sums, line, 0, from_line(x, together), from_line(y, together), 1, n - done,
                               cut);
    }
}

IB_INLINE running load_running(ib_estimates sums, int64_t line) {
    return (running){*(doubles *)(sums.hi + line), *(doubles *)(sums.lo + line),
                     *(doubles *)(sums.drift + line)};
}

IB_INLINE void store_running(ib_estimates sums, int64_t line, running sum, int size) {
    *(doubles *)(sums.hi + line) = sum.hi;
    if (size == 8) *(doubles *)(sums.lo + line) = sum.lo;
    *(doubles *)(sums.drift + line) = sum.drift;
}

/* Adds terms [from, to) of `count` lines, at most a vector of them. */
IB_INLINE void add_some_lines(ib_estimates sums, ib_factor a, ib_factor b, int64_t line, int64_t count,
                              int64_t from, int64_t to, term_kind kind) {
    running sum = load_running(sums, line);
    for (int64_t i = from; i < to; i++) {
        const char *x = a.data + line * a.line_stride + i * a.step, *y = b.data + i * b.step;
        add_terms(&sum, read_strided(x, a.line_stride, count, a.scale, kind.size),
                  kind.form == IB_PAIRED
                      ? read_strided(y + line * b.line_stride, b.line_stride, count, b.scale, kind.size)
                      : repeated(read_one(y, b.scale, kind.size)),
                  kind);
    }
    store_running(sums, line, sum, kind.size);
}

IB_INLINE void add_strided_from(ib_estimates sums, ib_factor a, ib_factor b, int64_t line, int64_t lines,
                                int64_t from, int64_t to, term_kind kind) {
    for (; line + LANES <= lines; line += LANES) add_some_lines(sums, a, b, line, LANES, from, to, kind);
    if (line < lines) add_some_lines(sums, a, b, line, lines - line, from, to, kind);
}

IB_INLINE void add_strided(ib_estimates sums, ib_factor a, ib_factor b, int64_t lines, int64_t n,
                           term_kind kind) {
    add_strided_from(sums, a, b, 0, lines, 0, n, kind);
}

IB_INLINE void add_dense_rows(ib_estimates sums, ib_factor a, ib_factor b, int64_t lines, int64_t n,
                              term_kind kind) {
    const int size = kind.size, vectors = 16 / size;
    for (int64_t from = 0; from < n; from += SIDE_BY_SIDE) {
        const int64_t to = ib_min(from + SIDE_BY_SIDE, n);
        int64_t line = 0;
        for (; line + vectors * LANES <= lines; line += vectors * LANES) {
            running sum[4];
#pragma GCC unroll 4
            for (int k = 0; k < vectors; k++) sum[k] = load_running(sums, line + k * LANES);
            for (int64_t i = from; i < to; i++) {
                const char *x = a.data + i * a.step + line * size, *y = b.data + i * b.step;
                const doubles shared = repeated(read_one(y, b.scale, size));
                prefetch(x);
#pragma GCC unroll 4
                for (int k = 0; k < vectors; k++)
                    add_terms(sum + k, read_dense(x + k * LANES * size, a.scale, size),
                              kind.form == IB_PAIRED
                                  ? read_dense(y + (line + k * LANES) * size, b.scale, size)
                                  : shared,
                              kind);
            }
#pragma GCC unroll 4
            for (int k = 0; k < vectors; k++) store_running(sums, line + k * LANES, sum[k], size);
        }
        add_strided_from(sums, a, b, line, lines, from, to, kind);
    }
}

/* With a constant 1, the commonest float64 loops have no multiplications by it. */
IB_INLINE ib_factor unscaled(ib_factor x) {
    x.scale = 1;
    return x;
}

#define DEFINE_LOOP(name, loop, size, form, pairing)                                                         \
    static void name##_##size##_##form(const ib_estimates *sums, const ib_factor *a, const ib_factor *b,     \
                                       int64_t lines, int64_t n) {                                           \
        if (size == 8 && form == IB_BY_VECTOR && a->scale == 1 && b->scale == 1)                             \
            loop(*sums, unscaled(*a), unscaled(*b), lines, n, (term_kind){size, form, pairing});             \
        else                                                                                                 \
            loop(*sums, *a, *b, lines, n, (term_kind){size, form, pairing});                                 \
    }
#define DEFINE_PRODUCTS(name, loop, size, pairing)                                                           \
    DEFINE_LOOP(name, loop, size, IB_BY_VECTOR, pairing) DEFINE_LOOP(name, loop, size, IB_PAIRED, pairing)
#define DEFINE_FORMS(loop, size)                                                                             \
    DEFINE_LOOP(loop, loop, size, IB_ALONE, IB_REAL) DEFINE_PRODUCTS(loop, loop, size, IB_REAL)
DEFINE_FORMS(add_dense_lines, 4)
DEFINE_FORMS(add_dense_lines, 8)
DEFINE_FORMS(add_dense_rows, 4)
DEFINE_FORMS(add_dense_rows, 8)
DEFINE_FORMS(add_strided, 4)
DEFINE_FORMS(add_strided, 8)
DEFINE_PRODUCTS(add_straight, add_dense_lines, 4, IB_STRAIGHT)
DEFINE_PRODUCTS(add_straight, add_dense_lines, 8, IB_STRAIGHT)
DEFINE_PRODUCTS(add_crossed, add_dense_lines, 4, IB_CROSSED)
DEFINE_PRODUCTS(add_crossed, add_dense_lines, 8, IB_CROSSED)

/* Rounding is monotonic, so a result is certain if both ends of its interval give it. Here the drift is at
 * least about |hi|, so the margin also covers the roundings in double. */
IB_INLINE bool round_quotients(float *out, ib_estimates sums, int64_t lines, double divisor) {
    uint32_t any_nan = 0;
    IB_INDEPENDENT
    for (int64_t i = 0; i < lines; i++) {
        const double sum = sums.hi[i] + sums.lo[i], margin = IB_MARGIN_PER_DRIFT * sums.drift[i];
        const float least = (float)((sum - margin) / divisor), most = (float)((sum + margin) / divisor);
        const float result = ib_bits_f32(least) == ib_bits_f32(most) ? least : ib_nan_f32();
        out[i] = result;
        any_nan |= ib_isnan_f32(result) ? 1u : 0u;
    }
    return any_nan != 0;
}

static bool round_f32(float *out, const ib_estimates *sums, int64_t lines, double divisor) {
    return divisor == 1 ? round_quotients(out, *sums, lines, 1) : round_quotients(out, *sums, lines, divisor);
}

/* An infinite hi comes with a NaN for lo. */
static bool round_f64(double *out, const ib_estimates *given, int64_t lines, double slack) {
    const ib_estimates sums = *given;
    uint64_t any_nan = 0;
    IB_INDEPENDENT
    for (int64_t i = 0; i < lines; i++) {
        const double margin = IB_MARGIN_PER_DRIFT * sums.drift[i] + slack;
        const double least = sums.hi[i] + (sums.lo[i] - margin), most = sums.hi[i] + (sums.lo[i] + margin);
        out[i] = most - least == 0 ? least : ib_nan_f64();
        any_nan |= ib_bits_f64(most - least);
    }
    return any_nan != 0;
}

#define FORMS(loop, size)                                                                                    \
    { loop##_##size##_IB_ALONE, loop##_##size##_IB_BY_VECTOR, loop##_##size##_IB_PAIRED }
#define PRODUCTS(name, size)                                                                                 \
    { NULL, name##_##size##_IB_BY_VECTOR, name##_##size##_IB_PAIRED }
const ib_estimate_loops IB_FOR_THIS_ISA(ib_estimates) = {
    .add = {{FORMS(add_dense_lines, 4), FORMS(add_dense_rows, 4), FORMS(add_strided, 4)},
            {FORMS(add_dense_lines, 8), FORMS(add_dense_rows, 8), FORMS(add_strided, 8)}},
    .add_complex = {{PRODUCTS(add_straight, 4), PRODUCTS(add_crossed, 4)},
                    {PRODUCTS(add_straight, 8), PRODUCTS(add_crossed, 8)}},
    .round_f32 = round_f32,
    .round_f64 = round_f64,
};
