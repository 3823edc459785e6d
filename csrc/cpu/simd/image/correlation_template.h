/* Template: the loops of math/image/correlation.h for the float type of REAL_BITS bits. */
#include "math/image/correlation.h"

#include "cpu/simd/image/tap_sums.h"
#include "cpu/simd/stencil_loops.h"
#include "cpu/simd/task_loops.h"

_Static_assert(sizeof(tap) <= IB_SCRATCH_BYTES_A_TAP, "a tile's scratch holds its taps");

static void correlate(const void *own, const ib_stencil_tile *tile) {
    const FOR_REAL(ib_correlate_args) *args = own;
    const ib_window *window = &tile->window;
    const real *weights = args->many ? args->many : args->few;
    tap *taps = tile->scratch;
    int count = 0;
    for (int y = 0; y < window->rows; y++)
        count = list_taps(taps, count, weights + y * window->cols, window->cols,
                          (const real *)tile->corner + y * window->pitch, 1);
    const tap_sum sum = {.taps = taps, .count = count};
    const tap_rows rows = {window->cols, window->pitch, tile->width};
    real *out = args->out + window->pixel;
    int y = 0;
    for (; window->rows > 1 && count == window->rows * window->cols && y + 1 < tile->rows; y += 2) {
        ib_prefetch_next_tile(tile, y);
        ib_prefetch_next_tile(tile, y + 1);
        sum_two_rows(out + y * tile->width, sum, rows, y * window->pitch, tile->cols, FINISH);
    }
    for (; y < tile->rows; y++) {
        ib_prefetch_next_tile(tile, y);
        sum_row(out + y * tile->width, sum, y * window->pitch, tile->cols, FINISH);
    }
}

static void sum_intermediate(real *out, tap_sum sum, int64_t shift, int64_t n) {
    sum_row(out, sum, shift, n, KEEP);
}

/* For one row or two, which lie `pitch` apart in `out` too. */
static void sum_columns(real *out, tap_sum down, int64_t shift, int64_t n, int rows, int64_t pitch) {
    if (rows == 2)
        sum_two_rows(out, down, (tap_rows){1, pitch, pitch}, shift, n, KEEP);
    else
        sum_intermediate(out, down, shift, n);
}

/* Puts 0 in place of each NaN in `filled`, and 1 for each other pixel in `valid`. */
static void split_missing(real *restrict filled, real *restrict valid, const real *pixels, int64_t n) {
    for (int64_t k = 0; k < n; k++) {
        filled[k] = pixels[k] == pixels[k] ? pixels[k] : 0;
        valid[k] = pixels[k] == pixels[k] ? 1 : 0;
    }
}

/* Takes a row or two through both passes, so the sums of their columns stay in the L1 cache. */
static void separable(const void *own, const ib_stencil_tile *tile) {
    const FOR_REAL(ib_separable_args) *args = own;
    const ib_window *window = &tile->window;
    const int64_t pitch = window->pitch, padded = (tile->rows + window->rows - 1) * pitch;
    const int padded_cols = tile->cols + window->cols - 1;
    const bool leaves_out = args->total != 0 && window->may_hold_nan;
    const int64_t room = ib_min(tile->rows, 2) * pitch;
    real *columns = tile->scratch, *totals = columns + room, *filled = totals + room;
    tap *taps = (tap *)(filled + 2 * padded);
    if (leaves_out) split_missing(filled, filled + padded, tile->corner, padded);
    memset(columns, 0, (size_t)room * sizeof *columns);

    const real *pixels = leaves_out ? filled : tile->corner;
    const tap_sum down = {.taps = taps,
                          .count = list_taps(taps, 0, args->weights, window->rows, pixels, pitch)};
    tap_sum across = {
        .taps = taps + down.count,
        .count = list_taps(taps + down.count, 0, args->weights + window->rows, window->cols, columns, 1),
        .total = leaves_out ? FOR_REAL(ib_least_weight)() : (real)args->total};
    for (int y = 0, rows; y < tile->rows; y += rows) {
        rows = down.count == window->rows && y + 1 < tile->rows ? 2 : 1;
        if (leaves_out) {
            sum_columns(columns, down, padded + y * pitch, padded_cols, rows, pitch);
            for (int k = 0; k < rows; k++)
                sum_intermediate(totals + k * pitch, across, k * pitch, tile->cols);
        }
        sum_columns(columns, down, y * pitch, padded_cols, rows, pitch);
        for (int k = 0; k < rows; k++) {
            real *out = args->out + window->pixel + (y + k) * tile->width;
            across.totals = totals + k * pitch;
            ib_prefetch_next_tile(tile, y + k);
            if (leaves_out)
                sum_row(out, across, k * pitch, tile->cols, DIVIDE_EACH);
            else if (args->total != 0)
                sum_row(out, across, k * pitch, tile->cols, DIVIDE);
            else
                sum_row(out, across, k * pitch, tile->cols, FINISH);
        }
    }
}

#define SEGMENT 512      /* pixels of a line that are summed together */
#define TAPS_AT_ONCE 256 /* of one row of the window */
#define ROWS_AT_ONCE 8   /* no more than a cache has ways, since an image's rows may all fall in one set */

/* Taps that wait to be added to a segment's sums. */
typedef struct {
    real sums[SEGMENT];
    real copies[ROWS_AT_ONCE][SEGMENT + TAPS_AT_ONCE]; /* of the rows that reach past an edge */
    tap taps[ROWS_AT_ONCE * TAPS_AT_ONCE];
    int rows, count;
} tap_batch;

static void add_batch(tap_batch *batch, int64_t n) {
    sum_row(batch->sums, (tap_sum){.taps = batch->taps, .count = batch->count}, 0, n, CONTINUE);
    batch->rows = batch->count = 0;
}

/* The n pixels from `left` on of the line at `start`: in place if they all lie there, and otherwise in
 * `copy`. */
static const real *padded_pixels(real *copy, const FOR_REAL(ib_correlate_nd_args) * args, int64_t start,
                                 int64_t left, int64_t n) {
    const int64_t *last = args->axes + args->count * IB_AXIS_WORDS, width = last[IB_AXIS_LENGTH];
    if (start >= 0 && left >= 0 && left + n <= width) return args->pixels + start + left;
    for (int64_t k = 0; k < n;) {
        const int64_t col =
            start < 0 ? -1 : ib_index_within(left + k, width, (ib_boundary)last[IB_AXIS_BOUNDARY]);
        if (col >= 0 && col == left + k) {
            const int64_t inside = ib_min(n - k, width - col);
            memcpy(copy + k, args->pixels + start + col, (size_t)inside * sizeof *copy);
            k += inside;
        } else {
            copy[k++] = col < 0 ? (real)args->constant : args->pixels[start + col];
        }
    }
    return copy;
}

static void correlate_segment(const FOR_REAL(ib_correlate_nd_args) * args, int64_t line, int64_t x,
                              int64_t n) {
    const int64_t *last = args->axes + args->count * IB_AXIS_WORDS, cols = last[IB_AXIS_SIZE];
    const int64_t whole = ib_divide_up(n, LANES) * LANES;
    tap_batch batch;
    batch.rows = batch.count = 0;
    memset(batch.sums, 0, (size_t)whole * sizeof(real));
    for (int64_t row = 0; row < args->rows; row++) {
        const int64_t start = ib_line_of_window_row(args->axes, args->count, line, row);
        for (int64_t first = 0; first < cols; first += TAPS_AT_ONCE) {
            const int64_t taps = ib_min(cols - first, TAPS_AT_ONCE), left = x - last[IB_AXIS_BEFORE] + first;
            const real *pixels = padded_pixels(batch.copies[batch.rows], args, start, left, whole + taps - 1);
            batch.count =
                list_taps(batch.taps, batch.count, args->weights + row * cols + first, taps, pixels, 1);
            if (++batch.rows == ROWS_AT_ONCE) add_batch(&batch, whole);
        }
    }
    add_batch(&batch, whole);
    real *out = args->out + line * last[IB_AXIS_LENGTH] + x;
    for (int64_t k = 0; k < n; k++) out[k] = FOR_REAL(ib_filter_result)(batch.sums[k]);
}

static void correlate_nd(const void *own, int64_t first, int64_t end) {
    const FOR_REAL(ib_correlate_nd_args) *args = own;
    const int64_t width = args->axes[args->count * IB_AXIS_WORDS + IB_AXIS_LENGTH];
    for (first += args->first, end += args->first; first < end;) {
        const int64_t x = first % width, n = ib_min(ib_min(end - first, width - x), SEGMENT);
        correlate_segment(args, first / width, x, n);
        first += n;
    }
}

#if REAL_BITS == 32
IB_TUNED_STENCIL_LOOP(correlate_f32, ib_correlate_args_f32, correlate);
IB_TUNED_STENCIL_LOOP(separable_f32, ib_separable_args_f32, separable);
IB_TUNED_TASK_LOOP(correlate_nd_f32, ib_correlate_nd_args_f32, correlate_nd);
#else
IB_TUNED_STENCIL_LOOP(correlate_f64, ib_correlate_args_f64, correlate);
IB_TUNED_STENCIL_LOOP(separable_f64, ib_separable_args_f64, separable);
IB_TUNED_TASK_LOOP(correlate_nd_f64, ib_correlate_nd_args_f64, correlate_nd);
#endif
