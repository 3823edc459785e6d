/* Template: a pass of the reproducible FFT (math/fft/passes.h), in the float type of REAL_BITS bits.
 *
 * A tile is cut into bundles of as many lines as a vector has lanes. The scratch holds span + 1 vectors for
 * each bundle, and then as many for the twiddles of one. The last line fills any lanes that are left over. */
#include "cpu/simd/fft/vectors.h"
#include "cpu/simd/task_loops.h"

#define MOST_BUNDLES (256 / VECTOR_BYTES) /* a tile's lines are at most 512 bytes wide */
#define ELEMENTS_AT_ONCE 16               /* of each line, before the next bundle has its turn */
#define SPAN_IN_L1 256

/* Where a bundle's lines lie in one array. */
typedef struct {
    lane_offsets offsets, indices;
    lane_layout layout, index_layout;
    int64_t in_all, in_any; /* how many elements the array has room for, of every line and of the longest */
} bundle_place;

typedef struct {
    bundle_place in, out;
    lane_offsets frequencies;
    ib_fft_complex *values;
} bundle;

static void finish_place(bundle_place *place, int64_t length, int64_t index_step) {
    int64_t least = INT64_MAX, most = 0;
    EACH_LANE least = ib_min(least, place->indices.of[lane]), most = ib_max(most, place->indices.of[lane]);
    place->layout = layout_of(&place->offsets), place->index_layout = layout_of(&place->indices);
    place->in_all = ib_fft_quotient(ib_max(length - most, 0) + index_step - 1, index_step);
    place->in_any = ib_fft_quotient(ib_max(length - least, 0) + index_step - 1, index_step);
}

static void find_lines(bundle *b, const ib_fft_pass *pass, ib_fft_steps steps, int64_t first) {
    for (int lane = 0; lane < LANES; lane++) {
        const ib_fft_line line = ib_fft_line_at(pass, steps, ib_min(first + lane, pass->lines - 1));
        b->in.offsets.of[lane] = line.in.offset, b->in.indices.of[lane] = line.in.index;
        b->out.offsets.of[lane] = line.out.offset, b->out.indices.of[lane] = line.out.index;
        b->frequencies.of[lane] = line.frequency;
    }
    finish_place(&b->in, pass->in_length, steps.in.index);
    finish_place(&b->out, pass->out_length, steps.out.index);
}

/* The hardware does not foresee long strides. The offset may lie beyond the array. */
IB_INLINE void prefetch(const element *x, int64_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)x + (uintptr_t)offset * sizeof *x), 0, 2);
}

/* The callers' constants give each common case a loop of its own. */
IB_INLINE void load_elements(const ib_fft_pass *pass, const bundle *b, ib_fft_position step, int64_t t,
                             int64_t end, lane_layout layout, bool is_real, bool has_factors) {
    const ib_fft_scaling scaling = ib_fft_scaling_of(pass->scales);
    const bundle_place at = b->in;
    const element *in = pass->in, *factors = pass->in_factors;
    const int32_t *places = pass->places;
    for (ib_fft_complex *values = b->values; t < end; t++) {
        const int64_t offset = t * step.offset;
        if (layout == ADJACENT && !is_real)
            prefetch(in, offset + at.offsets.of[LANES - 1] + ELEMENTS_AT_ONCE * step.offset);
        ib_fft_complex value = is_real ? read_real_lanes((const real *)in + offset, &at.offsets)
                                       : read_lanes(in + offset, &at.offsets, layout);
        value = ib_fft_scaled_in(value, scaling);
        if (has_factors)
            value = ib_fft_times(value, read_lanes(factors + t * step.index, &at.indices, at.index_layout));
        values[places[t]] = value;
    }
}

/* The factors of element t, where only some of the lines have one. */
static ib_fft_complex ragged_factors(const element *factors, const bundle_place *at, int64_t shift,
                                     int64_t length) {
    lane_offsets indices;
    EACH_LANE indices.of[lane] = ib_min(at->indices.of[lane] + shift, length - 1);
    return read_lanes(factors, &indices, SCATTERED);
}

static ib_fft_complex load_ragged(const ib_fft_pass *pass, const bundle *b, ib_fft_position step, int64_t t) {
    element lanes[LANES] = {0};
    for (int lane = 0; lane < LANES; lane++) {
        if (b->in.indices.of[lane] + t * step.index >= pass->in_length) continue;
        const int64_t offset = b->in.offsets.of[lane] + t * step.offset;
        lanes[lane] = pass->in_is_real ? (element){((const real *)pass->in)[offset], 0}
                                       : ((const element *)pass->in)[offset];
    }
    const ib_fft_complex value =
        ib_fft_scaled_in(read_lanes(lanes, &(lane_offsets){0}, ADJACENT), ib_fft_scaling_of(pass->scales));
    if (!pass->in_factors) return value;
    return ib_fft_times(value, ragged_factors(pass->in_factors, &b->in, t * step.index, pass->in_length));
}

static void load(const ib_fft_pass *pass, const bundle *b, ib_fft_position step, int64_t first, int64_t end) {
    const int64_t whole = ib_max(ib_min(end, b->in.in_all), first);
    if (pass->in_factors)
        load_elements(pass, b, step, first, whole, b->in.layout, pass->in_is_real, true);
    else if (pass->in_is_real)
        load_elements(pass, b, step, first, whole, SCATTERED, true, false);
    else if (b->in.layout == ADJACENT)
        load_elements(pass, b, step, first, whole, ADJACENT, false, false);
    else
        load_elements(pass, b, step, first, whole, SCATTERED, false, false);
    int64_t t = whole;
    for (; t < ib_min(end, b->in.in_any); t++) b->values[pass->places[t]] = load_ragged(pass, b, step, t);
    for (; t < end; t++) b->values[pass->places[t]] = ib_fft_complex_of(broadcast(0), broadcast(0));
}

IB_INLINE void store_elements(const ib_fft_pass *pass, const bundle *b, ib_fft_position step, int64_t t,
                              int64_t end, lane_layout layout, bool is_real, bool has_factors) {
    const ib_fft_scaling scaling = ib_fft_scaling_of(pass->scales);
    const bundle_place at = b->out;
    const element *factors = pass->out_factors;
    element *out = pass->out;
    for (const ib_fft_complex *values = b->values; t < end; t++) {
        const int64_t offset = t * step.offset;
        if (layout == ADJACENT && !is_real)
            prefetch(out, offset + at.offsets.of[LANES - 1] + ELEMENTS_AT_ONCE * step.offset);
        ib_fft_complex value = values[t];
        if (has_factors) {
            const ib_fft_complex factor = read_lanes(factors + t * step.index, &at.indices, at.index_layout);
            value = ib_fft_times(value, ib_fft_conjugate(factor));
        }
        value = ib_fft_scaled_out(value, scaling);
        if (is_real)
            write_real_lanes((real *)out + offset, &at.offsets, value);
        else
            write_lanes(out + offset, &at.offsets, layout, value);
    }
}

static void store_ragged(const ib_fft_pass *pass, const bundle *b, ib_fft_position step, int64_t t) {
    ib_fft_complex value = b->values[t];
    if (pass->out_factors) {
        const ib_fft_complex factor =
            ragged_factors(pass->out_factors, &b->out, t * step.index, pass->out_length);
        value = ib_fft_times(value, ib_fft_conjugate(factor));
    }
    element lanes[LANES];
    write_lanes(lanes, &(lane_offsets){0}, ADJACENT,
                ib_fft_scaled_out(value, ib_fft_scaling_of(pass->scales)));
    for (int lane = 0; lane < LANES; lane++) {
        if (b->out.indices.of[lane] + t * step.index >= pass->out_length) continue;
        const int64_t offset = b->out.offsets.of[lane] + t * step.offset;
        if (pass->out_is_real)
            ((real *)pass->out)[offset] = lanes[lane].re;
        else
            ((element *)pass->out)[offset] = lanes[lane];
    }
}

static void store(const ib_fft_pass *pass, const bundle *b, ib_fft_position step, int64_t first,
                  int64_t end) {
    const int64_t whole = ib_max(ib_min(end, b->out.in_all), first);
    if (pass->out_factors)
        store_elements(pass, b, step, first, whole, b->out.layout, pass->out_is_real, true);
    else if (pass->out_is_real)
        store_elements(pass, b, step, first, whole, SCATTERED, true, false);
    else if (b->out.layout == ADJACENT)
        store_elements(pass, b, step, first, whole, ADJACENT, false, false);
    else
        store_elements(pass, b, step, first, whole, SCATTERED, false, false);
    for (int64_t t = whole; t < ib_min(end, b->out.in_any); t++) store_ragged(pass, b, step, t);
}

/* Twiddle i of a bundle is of_lanes[i] or, if all its lines have the same, shared[i * step]. */
typedef struct {
    const ib_fft_complex *of_lanes;
    const element *shared;
    int64_t step;
} twiddles;

typedef enum { NO_TWIDDLES, SHARED_TWIDDLES, LANE_TWIDDLES } twiddle_kind;

IB_INLINE void butterflies(ib_fft_complex *values, int64_t count, int64_t done, twiddles w, int radix,
                           twiddle_kind kind) {
    for (ib_fft_complex *group = values; group < values + count; group += done * radix) {
        for (int64_t k = 0; k < done; k++) {
            ib_fft_complex x[IB_FFT_LARGEST_RADIX];
            IB_FFT_UNROLL
            for (int p = 0; p < radix; p++) {
                const int64_t i = k + p * done;
                x[p] = group[i];
                if (p && kind == SHARED_TWIDDLES)
                    x[p] = ib_fft_times(x[p], shared_by_lanes(w.shared + i * w.step));
                if (p && kind == LANE_TWIDDLES) x[p] = ib_fft_times(x[p], w.of_lanes[i]);
            }
            ib_fft_butterfly(x, radix);
            IB_FFT_UNROLL
            for (int p = 0; p < radix; p++) group[k + p * done] = x[p];
        }
    }
}

#define DEFINE_STAGE(radix)                                                                                  \
    IB_RARE void stage_##radix(ib_fft_complex *values, int64_t count, int64_t done, twiddles w) {            \
        if (w.of_lanes)                                                                                      \
            butterflies(values, count, done, w, radix, LANE_TWIDDLES);                                       \
        else if (done > 1 || w.step > 1)                                                                     \
            butterflies(values, count, done, w, radix, SHARED_TWIDDLES);                                     \
        else                                                                                                 \
            butterflies(values, count, 1, w, radix, NO_TWIDDLES);                                            \
    }
IB_FFT_EACH_RADIX(DEFINE_STAGE)

/* Runs the first `stages` stages on the `count` values that they combine, depth first until those fit the L1
 * cache. */
static void run_stages(ib_fft_complex *values, int64_t count, const int64_t *radices, int stages,
                       twiddles w) {
    int stage = 0;
    int64_t done = 1;
    if (count > SPAN_IN_L1) {
        stage = stages - 1, done = count / radices[stage];
        for (int64_t first = 0; first < count; first += done)
            run_stages(values + first, done, radices, stage, w);
    }
    for (; stage < stages; done *= radices[stage++]) {
        switch (radices[stage]) {
#define STAGE_CASE(radix)                                                                                    \
    case radix: stage_##radix(values, count, done, w); break;
            IB_FFT_EACH_RADIX(STAGE_CASE)
        }
    }
}

static twiddles twiddles_of(const ib_fft_pass *pass, const bundle *b, ib_fft_complex *room) {
    const element *table = pass->twiddles;
    if (!table) return (twiddles){.step = 1};
    const lane_layout layout = layout_of(&b->frequencies);
    if (layout == SHARED) return (twiddles){.shared = table + b->frequencies.of[0], .step = pass->done};
    for (int64_t i = 1; i < pass->span; i++) {
        prefetch(table, b->frequencies.of[LANES - 1] + (i + ELEMENTS_AT_ONCE) * pass->done);
        room[i] = read_lanes(table + i * pass->done, &b->frequencies, layout);
    }
    return (twiddles){.of_lanes = room};
}

static void transform(const ib_fft_pass *pass, const bundle *b, ib_fft_complex *room) {
    ib_fft_complex *values = b->values;
    const element *half_roots = pass->half_roots;
    const int32_t *places = pass->places;
    const int64_t span = pass->span;
    if (pass->untangles == IB_FFT_UNTANGLE_BEFORE) {
        values[0].im = values[span].im = broadcast(0);
        for (int64_t k = 0; k <= span / 2; k++)
            ib_fft_untangle(values + places[k], values + places[span - k], shared_by_lanes(half_roots + k));
    }
    int stages = 0;
    while (pass->radices[stages]) stages++;
    run_stages(values, span, pass->radices, stages, twiddles_of(pass, b, room));
    if (pass->untangles == IB_FFT_UNTANGLE_AFTER) {
        values[span] = values[0];
        for (int64_t k = 0; k <= span / 2; k++)
            ib_fft_untangle(values + k, values + span - k, shared_by_lanes(half_roots + k));
    }
}

static void run_tiles(const void *args, int64_t first_tile, int64_t end_tile) {
    const ib_fft_pass *pass = args;
    const ib_fft_steps steps = ib_fft_steps_of(pass);
    const int64_t loaded = pass->span + (pass->untangles == IB_FFT_UNTANGLE_BEFORE);
    const int64_t stored = pass->span + (pass->untangles == IB_FFT_UNTANGLE_AFTER);
    for (int64_t tile = first_tile; tile < end_tile; tile++) {
        const int64_t first = tile << pass->tile_bits,
                      end = ib_min((tile + 1) << pass->tile_bits, pass->lines);
        bundle bundles[MOST_BUNDLES], *last = bundles;
        ib_fft_complex *room = pass->scratch;
        for (int64_t line = first; line < end; line += LANES, last++, room += pass->span + 1) {
            find_lines(last, pass, steps, line);
            last->values = room;
        }
        const int64_t at_once = last == bundles + 1 ? pass->span + 1 : ELEMENTS_AT_ONCE;
        for (int64_t t = 0; t < loaded; t += at_once)
            for (const bundle *b = bundles; b < last; b++)
                load(pass, b, steps.in, t, ib_min(t + at_once, loaded));
        for (const bundle *b = bundles; b < last; b++) transform(pass, b, room);
        for (int64_t t = 0; t < stored; t += at_once)
            for (const bundle *b = bundles; b < last; b++)
                store(pass, b, steps.out, t, ib_min(t + at_once, stored));
    }
}

/* `count` pairs of one row, from k on. Pair 0 comes alone, since its mirror lies apart from the others'. */
IB_INLINE void untangle_pairs(const ib_fft_untangling *args, int64_t row, int64_t k, int64_t count,
                              lane_layout layout) {
    const ib_fft_scaling scaling = ib_fft_scaling_of(args->scales);
    const ib_fft_pair at = ib_fft_pair_at(args, row, k);
    const element *in = args->in, *half_roots = args->half_roots;
    element *out = args->out;
    lane_offsets up, down;
    EACH_LANE up.of[lane] = ib_min(lane, count - 1), down.of[lane] = -up.of[lane];
    ib_fft_complex own = ib_fft_scaled_in(read_lanes(in + at.in, &up, layout), scaling);
    ib_fft_complex mirror = ib_fft_scaled_in(read_lanes(in + at.in_mirror, &down, SCATTERED), scaling);
    if (args->untangles == IB_FFT_UNTANGLE_BEFORE && k == 0) own.im = mirror.im = broadcast(0);
    ib_fft_untangle(&own, &mirror, read_lanes(half_roots + k, &up, layout));
    write_lanes(out + at.out_mirror, &down, SCATTERED, ib_fft_scaled_out(mirror, scaling));
    write_lanes(out + at.out, &up, layout, ib_fft_scaled_out(own, scaling));
}

static void run_untangling(const void *args, int64_t item, int64_t end) {
    const ib_fft_untangling own = *(const ib_fft_untangling *)args;
    const int64_t pairs = own.length / 2 + 1;
    for (int64_t row = item / pairs, k = item % pairs; item < end;) {
        const int64_t count = k ? ib_min(ib_min(pairs - k, end - item), LANES) : 1;
        if (count == LANES)
            untangle_pairs(&own, row, k, LANES, ADJACENT);
        else
            untangle_pairs(&own, row, k, count, SCATTERED);
        item += count, k += count;
        if (k == pairs) row++, k = 0;
    }
}

#define NAME_LOOP(name, type, run) IB_TUNED_TASK_LOOP(name, type, run)
NAME_LOOP(FOR_REAL(fft_pass), ib_fft_pass, run_tiles);
NAME_LOOP(FOR_REAL(fft_untangle), ib_fft_untangling, run_untangling);
