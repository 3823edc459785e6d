/* Template: a pass of the reproducible FFT (math/fft/passes.h), in the float type of REAL_BITS bits.
 *
 * One block owns one tile, in shared memory. Its threads take the tile's elements in the order in which they
 * lie in the array, so that a warp's accesses coalesce, and then the butterflies of each stage. */
#include "cuda/kernels/launch.h"

#define FOR_REAL(name) IB_PASTE(name##_f, REAL_BITS)
typedef IB_PASTE(ib_f, REAL_BITS) ib_fft_real;

IB_INLINE ib_fft_real ib_fft_fma(ib_fft_real a, ib_fft_real b, ib_fft_real c) {
    return FOR_REAL(ib_fma)(a, b, c);
}
IB_INLINE ib_fft_real ib_fft_constant(double x) { return (ib_fft_real)x; }
IB_INLINE ib_fft_real ib_fft_canonical(ib_fft_real x) { return x != x ? FOR_REAL(ib_nan)() : x; }

#include "math/fft/butterflies.h"

#define IB_LOADS_IN_FLIGHT 4 /* of each thread, to hide the memory's latency */

/* Aligned, so that it moves in one access. */
struct alignas(2 * sizeof(ib_fft_real)) ib_fft_element {
    ib_fft_complex value;
};

IB_INLINE ib_fft_complex ib_fft_read(const void *array, int64_t offset) {
    const ib_fft_element element = ((const ib_fft_element *)array)[offset];
    return element.value;
}

IB_INLINE void ib_fft_write(void *array, int64_t offset, ib_fft_complex value) {
    ((ib_fft_element *)array)[offset] = {value};
}

/* Divides by multiplying, where the dividend times the divisor is below 2^31. */
struct ib_small_divider {
    unsigned magic;
    __device__ explicit ib_small_divider(int divisor) : magic(0x80000000u / (unsigned)divisor + 1) {}
    __device__ int operator()(int dividend) const { return (int)__umulhi(2 * (unsigned)dividend, magic); }
};

struct ib_fft_tile {
    ib_fft_element *elements; /* the lines are interleaved */
    ib_fft_line *lines;
    int bits, count; /* it has room for 2^bits lines, and holds `count` */

    /* The gaps spread elements that are a power of two apart over the banks. */
    __device__ static int spread(int k) { return k + (k >> 4) + (k >> 8); }
    __device__ ib_fft_complex get(int place, int line) const {
        return ib_fft_read(elements, spread((place << bits) + line));
    }
    __device__ void put(int place, int line, ib_fft_complex value) const {
        ib_fft_write(elements, spread((place << bits) + line), value);
    }
};

/* The order of a tile's elements in an array: line after line if each is contiguous, or else interleaved. */
struct ib_fft_order {
    int length, bits;
    bool is_by_line;
    ib_small_divider by_length;
    __device__ ib_fft_order(int length, int bits, int64_t step)
        : length(length), bits(bits), is_by_line(step == 1), by_length(length) {}
    __device__ int line(int k) const { return is_by_line ? by_length(k) : k & ((1 << bits) - 1); }
    __device__ int element(int k) const { return is_by_line ? k - by_length(k) * length : k >> bits; }
};

IB_INLINE void ib_fft_load(const ib_fft_pass *pass, ib_fft_tile tile, ib_fft_position step) {
    const bool is_half_spectrum = pass->untangles == IB_FFT_UNTANGLE_BEFORE;
    const ib_fft_order order((int)pass->span + is_half_spectrum, tile.bits, step.offset);
    const ib_fft_scaling scaling = ib_fft_scaling_of(pass->scales);
    const int end = order.length << tile.bits;
    IB_NO_UNROLL
    for (int first = threadIdx.x; first < end; first += IB_LOADS_IN_FLIGHT * IB_BLOCK) {
        ib_fft_complex values[IB_LOADS_IN_FLIGHT] = {};
        int64_t indices[IB_LOADS_IN_FLIGHT];
        IB_FFT_UNROLL
        for (int n = 0; n < IB_LOADS_IN_FLIGHT; n++) {
            const int k = first + n * IB_BLOCK, line = order.line(k), t = order.element(k);
            indices[n] = pass->in_length;
            if (k >= end || line >= tile.count) continue;
            const ib_fft_position start = tile.lines[line].in;
            indices[n] = start.index + t * step.index;
            if (indices[n] >= pass->in_length) continue;
            const int64_t offset = start.offset + t * step.offset;
            if (pass->in_is_real)
                values[n].re = ((const ib_fft_real *)pass->in)[offset];
            else
                values[n] = ib_fft_read(pass->in, offset);
        }
        IB_FFT_UNROLL
        for (int n = 0; n < IB_LOADS_IN_FLIGHT; n++) {
            const int k = first + n * IB_BLOCK;
            if (k >= end) break;
            ib_fft_complex value = ib_fft_scaled_in(values[n], scaling);
            if (pass->in_factors && indices[n] < pass->in_length)
                value = ib_fft_times(value, ib_fft_read(pass->in_factors, indices[n]));
            tile.put(pass->places[order.element(k)], order.line(k), value);
        }
    }
}

IB_INLINE void ib_fft_store(const ib_fft_pass *pass, ib_fft_tile tile, ib_fft_position step) {
    const bool is_half_spectrum = pass->untangles == IB_FFT_UNTANGLE_AFTER;
    const ib_fft_order order((int)pass->span + is_half_spectrum, tile.bits, step.offset);
    const ib_fft_scaling scaling = ib_fft_scaling_of(pass->scales);
    IB_NO_UNROLL
    for (int k = threadIdx.x; k < order.length << tile.bits; k += IB_BLOCK) {
        const int line = order.line(k), t = order.element(k);
        if (line >= tile.count) continue;
        const ib_fft_position start = tile.lines[line].out;
        const int64_t index = start.index + t * step.index;
        if (index >= pass->out_length) continue;
        ib_fft_complex value = tile.get(t, line);
        if (pass->out_factors)
            value = ib_fft_times(value, ib_fft_conjugate(ib_fft_read(pass->out_factors, index)));
        value = ib_fft_scaled_out(value, scaling);
        const int64_t offset = start.offset + t * step.offset;
        if (pass->out_is_real)
            ((ib_fft_real *)pass->out)[offset] = value.re;
        else
            ib_fft_write(pass->out, offset, value);
    }
}

/* The stage that follows those of this pass whose radices multiply to `done`. */
template <int RADIX> IB_INLINE void ib_fft_stage(const ib_fft_pass *pass, ib_fft_tile tile, int done) {
    const ib_small_divider by_done(done);
    IB_NO_UNROLL
    for (int k = threadIdx.x; k < (int)pass->span / RADIX << tile.bits; k += IB_BLOCK) {
        const int line = k & ((1 << tile.bits) - 1), butterfly = k >> tile.bits;
        if (line >= tile.count) continue;
        const int group = by_done(butterfly), frequency = butterfly - group * done;
        const int first = group * done * RADIX + frequency;
        ib_fft_complex x[RADIX];
        IB_FFT_UNROLL
        for (int p = 0; p < RADIX; p++) x[p] = tile.get(first + p * done, line);
        if (done > 1 || pass->done > 1) {
            const int64_t twiddle = tile.lines[line].frequency + frequency * pass->done,
                          step = done * pass->done;
            IB_FFT_UNROLL
            for (int p = 1; p < RADIX; p++)
                x[p] = ib_fft_times(x[p], ib_fft_read(pass->twiddles, twiddle + p * step));
        }
        ib_fft_butterfly(x, RADIX);
        IB_FFT_UNROLL
        for (int p = 0; p < RADIX; p++) tile.put(first + p * done, line, x[p]);
    }
}

IB_INLINE void ib_fft_untangle_tile(const ib_fft_pass *pass, ib_fft_tile tile) {
    const int span = (int)pass->span;
    const bool is_before = pass->untangles == IB_FFT_UNTANGLE_BEFORE;
    IB_NO_UNROLL
    for (int n = threadIdx.x; n < (span / 2 + 1) << tile.bits; n += IB_BLOCK) {
        const int line = n & ((1 << tile.bits) - 1), k = n >> tile.bits;
        const int place = is_before ? pass->places[k] : k,
                  other = is_before ? pass->places[span - k] : span - k;
        ib_fft_complex own = tile.get(place, line), mirror = k || is_before ? tile.get(other, line) : own;
        if (is_before && k == 0) own.im = mirror.im = 0;
        ib_fft_untangle(&own, &mirror, ib_fft_read(pass->half_roots, k));
        tile.put(other, line, mirror);
        tile.put(place, line, own);
    }
    __syncthreads();
}

/* `scratch` holds the elements, with their gaps, and then the lines. */
IB_INLINE void FOR_REAL(ib_fft_pass)(const ib_fft_pass *pass, int64_t item, void *scratch) {
    ib_fft_tile tile;
    tile.bits = (int)pass->tile_bits;
    tile.elements = (ib_fft_element *)scratch;
    tile.lines = (ib_fft_line *)(tile.elements + tile.spread(((int)pass->span + 1) << tile.bits));
    const int64_t first = item << tile.bits;
    tile.count = (int)min(pass->lines - first, (int64_t)1 << tile.bits);
    const ib_fft_steps steps = ib_fft_steps_of(pass);
    IB_NO_UNROLL
    for (int line = threadIdx.x; line < tile.count; line += IB_BLOCK)
        tile.lines[line] = ib_fft_line_at(pass, steps, first + line);
    __syncthreads();
    ib_fft_load(pass, tile, steps.in);
    __syncthreads();
    if (pass->untangles == IB_FFT_UNTANGLE_BEFORE) ib_fft_untangle_tile(pass, tile);
    IB_NO_UNROLL
    for (int stage = 0, done = 1; pass->radices[stage]; done *= (int)pass->radices[stage++]) {
        switch ((int)pass->radices[stage]) {
#define IB_CASE(radix)                                                                                       \
    case radix: ib_fft_stage<radix>(pass, tile, done); break;
            IB_FFT_EACH_RADIX(IB_CASE)
#undef IB_CASE
        }
        __syncthreads();
    }
    if (pass->untangles == IB_FFT_UNTANGLE_AFTER) ib_fft_untangle_tile(pass, tile);
    ib_fft_store(pass, tile, steps.out);
}

/* For rows that are too long for a tile. One thread owns one pair. */
IB_INLINE void FOR_REAL(ib_fft_untangle)(const ib_fft_untangling *args, int64_t item) {
    const int64_t pairs = args->length / 2 + 1, row = ib_fft_quotient(item, pairs), k = item - row * pairs;
    const ib_fft_pair at = ib_fft_pair_at(args, row, k);
    const ib_fft_scaling scaling = ib_fft_scaling_of(args->scales);
    ib_fft_complex own = ib_fft_scaled_in(ib_fft_read(args->in, at.in), scaling);
    ib_fft_complex mirror = ib_fft_scaled_in(ib_fft_read(args->in, at.in_mirror), scaling);
    if (args->untangles == IB_FFT_UNTANGLE_BEFORE && k == 0) own.im = mirror.im = 0;
    ib_fft_untangle(&own, &mirror, ib_fft_read(args->half_roots, k));
    ib_fft_write(args->out, at.out_mirror, ib_fft_scaled_out(mirror, scaling));
    ib_fft_write(args->out, at.out, ib_fft_scaled_out(own, scaling));
}
