/* The reproducible FFT: where its data lie. butterflies.h has the arithmetic.
 *
 * It is Stockham's mixed-radix transform, by decimation in time. Once the radices of the first stages
 * multiply to `done`, element k * (length / done) + j holds frequency k of the samples j, j + length / done,
 * and so on.
 *
 * A pass runs a few consecutive stages, whose radices multiply to `span`. It falls into independent lines of
 * `span` elements. A back end copies a tile of lines to cache or shared memory, in digit-reversed order, and
 * runs the stages there in place. How stages are grouped into passes, and lines into tiles, changes no
 * operand of any operation, so each device may choose for itself. */
#ifndef IB_MATH_FFT_PASSES_H
#define IB_MATH_FFT_PASSES_H

#include "math/intrinsics.h"

#define IB_FFT_MOST_STAGES 12 /* of a pass */
#define IB_FFT_LARGEST_RADIX 13
#define IB_FFT_EACH_RADIX(X) X(2) X(3) X(4) X(5) X(7) X(8) X(11) X(13)

/* A real signal of 2n samples is transformed as n complex ones. One step, ib_fft_untangle, turns their n
 * frequencies into the signal's n + 1, or the other way. A pass that spans the whole length can include it.
 */
enum { IB_FFT_COMPLEX, IB_FFT_UNTANGLE_AFTER, IB_FFT_UNTANGLE_BEFORE };

/* What is done to each element as it is read and written. A negative factor conjugates. */
typedef struct {
    double in_imag, out_real, out_imag;
} ib_fft_scales;

/* The arrays are complex unless a flag says otherwise, and aligned to whole elements. An item is a tile. */
typedef struct {
    void *scratch;
    const void *in; /* (outer, in_length, inner). Elements beyond in_length count as 0 */
    void *out;      /* (outer, out_length, inner). It may be `in`, if `done` is 1 and the lengths are equal */
    const void *twiddles;    /* exp(-2πi pk / (d r)) at p d + k, for the stage of radix r that follows d. A
                              * transform of one stage has none */
    const int32_t *places;   /* in the tile, of each element of a line. places[span] is span */
    const void *in_factors;  /* or NULL: one for each element, applied after the scales */
    const void *out_factors; /* or NULL: their conjugates are applied before the scales */
    const void *half_roots;  /* exp(-πi k / length), to untangle */
    int64_t lines, length, inner, in_length, out_length, done, span, untangles;
    int64_t in_is_real, out_is_real;         /* whether that array holds the real parts alone */
    int64_t tile_bits;                       /* a tile has 2^tile_bits lines */
    int64_t radices[IB_FFT_MOST_STAGES + 1]; /* and then 0 */
    ib_fft_scales scales;
} ib_fft_pass;

/* An item is a pair of frequencies, k and length - k, of one row. */
typedef struct {
    const void *in;
    void *out;
    const void *half_roots;
    int64_t length, untangles;
    ib_fft_scales scales;
} ib_fft_untangling;

/* A line's elements in an array: their offsets, and their indices along the axis that is transformed. */
typedef struct {
    int64_t offset, index;
} ib_fft_position;

typedef struct {
    ib_fft_position in, out; /* of its first element */
    int64_t frequency;       /* k. The line's twiddle i is twiddles[k + i * done] */
} ib_fft_line;

/* From one element of a line to the next. */
typedef struct {
    ib_fft_position in, out;
} ib_fft_steps;

IB_INLINE ib_fft_steps ib_fft_steps_of(const ib_fft_pass *pass) {
    const int64_t rest = pass->length / (pass->done * pass->span);
    const ib_fft_steps steps = {{rest * pass->inner, rest},
                                {pass->done * rest * pass->inner, pass->done * rest}};
    return steps;
}

IB_INLINE int64_t ib_fft_quotient(int64_t a, int64_t b) { return b == 1 ? a : a < b ? 0 : a / b; }

/* Lines are numbered in the order of their first elements. */
IB_INLINE ib_fft_line ib_fft_line_at(const ib_fft_pass *pass, ib_fft_steps steps, int64_t number) {
    const int64_t group = ib_fft_quotient(number, steps.in.offset), column = number - group * steps.in.offset;
    const int64_t outer = ib_fft_quotient(group, pass->done), k = group - outer * pass->done;
    const int64_t j = ib_fft_quotient(column, pass->inner);
    const int64_t in = k * pass->span * steps.in.index, out = k * steps.in.index;
    const ib_fft_line line = {{(outer * pass->in_length + in) * pass->inner + column, in + j},
                              {(outer * pass->out_length + out) * pass->inner + column, out + j},
                              k};
    return line;
}

/* The offsets of a pair's elements. Frequency `length` of the complex samples is frequency 0 again. */
typedef struct {
    int64_t in, in_mirror, out, out_mirror;
} ib_fft_pair;

IB_INLINE ib_fft_pair ib_fft_pair_at(const ib_fft_untangling *args, int64_t row, int64_t k) {
    const bool is_after = args->untangles == IB_FFT_UNTANGLE_AFTER;
    const int64_t n = args->length, in = row * (n + !is_after), out = row * (n + is_after);
    const int64_t mirror = n - k, wrapped = k ? mirror : 0;
    const ib_fft_pair pair = {in + k, in + (is_after ? wrapped : mirror), out + k,
                              out + (is_after ? mirror : wrapped)};
    return pair;
}

#endif
