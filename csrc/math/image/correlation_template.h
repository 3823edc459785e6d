/* Template: correlation in the float type T. A mean whose weights add up to less than LEAST_WEIGHT is NaN,
 * since its terms may have underflowed. */

/* x, or np.nan for any NaN. NVRTC may optimise away a choice between two NaNs, so this chooses between
 * integers. */
IB_INLINE T TYPED(ib_filter_result)(T x) {
    const bool is_nan = TYPED(ib_bits)(x) << 1 > TYPED(ib_bits)(TYPED(ib_inf)()) << 1;
    return TYPED(ib_from_bits)(is_nan ? TYPED(ib_bits)(TYPED(ib_nan)()) : TYPED(ib_bits)(x));
}

/* With no branch around a load, a GPU overlaps the loads, and neighbouring windows can share them. */
IB_INLINE T TYPED(ib_add_taps)(T sum, const T *weights, int count, const T *pixels, int step) {
    for (int k = 0; k < count; k++) {
        const T with_tap = TYPED(ib_fma)(weights[k], pixels[k * step], sum);
        sum = weights[k] != 0 ? with_tap : sum;
    }
    return sum;
}

/* A stencil with a weight for each pixel of its window. */
typedef struct {
    T *out;
    const T *many; /* the weights, if there are more than IB_FEW_WEIGHTS */
    T few[IB_FEW_WEIGHTS];
} TYPED(ib_correlate_args);

IB_INLINE T TYPED(ib_add_window)(const T *weights, const T *corner, const ib_window *window) {
    T sum = 0;
    for (int y = 0; y < window->rows; y++)
        sum =
            TYPED(ib_add_taps)(sum, weights + y * window->cols, window->cols, corner + y * window->pitch, 1);
    return sum;
}

IB_INLINE void TYPED(ib_correlate)(const TYPED(ib_correlate_args) * args, const T *corner,
                                   const ib_window *window) {
    const T sum = window->rows * window->cols > IB_FEW_WEIGHTS
                      ? TYPED(ib_add_window)(args->many, corner, window)
                      : TYPED(ib_add_window)(args->few, corner, window);
    args->out[window->pixel] = TYPED(ib_filter_result)(sum);
}

/* A stencil that sums down each column, and then across those sums.
 *
 * With a `total` it is a weighted mean that leaves NaN out (Knutsson and Westin's normalised convolution):
 * the sum with 0 for each NaN, over the same sum with 1 for each other pixel. `total` must have the bits of
 * that divisor for a window without NaN, so that a tile without NaN need not compute it. */
typedef struct {
    T *out;
    double total;              /* 0 for a plain sum */
    T weights[IB_FEW_WEIGHTS]; /* one for each row, and then one for each column */
} TYPED(ib_separable_args);

IB_INLINE void IB_PASTE(TYPED(ib_separable), _column)(const TYPED(ib_separable_args) * args, const T *top,
                                                      const ib_window *window, T *values) {
    if (!window->may_hold_nan || args->total == 0) {
        values[0] = TYPED(ib_add_taps)(0, args->weights, window->rows, top, window->pitch);
        return;
    }
    T sum = 0, total = 0;
    for (int y = 0; y < window->rows; y++) {
        const T weight = args->weights[y], pixel = top[y * window->pitch];
        if (weight == 0) continue;
        sum = TYPED(ib_fma)(weight, pixel == pixel ? pixel : 0, sum);
        total = TYPED(ib_fma)(weight, pixel == pixel ? 1 : 0, total);
    }
    values[0] = sum;
    values[window->plane] = total;
}

IB_INLINE void TYPED(ib_separable)(const TYPED(ib_separable_args) * args, const T *corner,
                                   const ib_window *window) {
    (void)corner;
    const T *weights = args->weights + window->rows, *columns = (const T *)window->columns;
    T result = TYPED(ib_add_taps)(0, weights, window->cols, columns, 1), total = (T)args->total;
    if (total != 0) {
        if (window->may_hold_nan)
            total = TYPED(ib_add_taps)(0, weights, window->cols, columns + window->plane, 1);
        result = total < LEAST_WEIGHT ? TYPED(ib_nan)() : result / total;
    }
    args->out[window->pixel] = TYPED(ib_filter_result)(result);
}

IB_INLINE T TYPED(ib_least_weight)(void) { return LEAST_WEIGHT; }

/* A task with the bits of ib_correlate, for a window of any size and any number of axes. An item is a pixel.
 */
typedef struct {
    T *out;
    const T *pixels, *weights;
    double constant;
    int64_t first; /* the pixel of item 0 */
    int64_t rows;  /* of the window: the product of its sizes but the last */
    int64_t count; /* of the axes ahead of the last */
    int64_t axes[32 * IB_AXIS_WORDS];
} TYPED(ib_correlate_nd_args);

IB_INLINE void TYPED(ib_correlate_nd)(const TYPED(ib_correlate_nd_args) * args, int64_t item) {
    const int64_t pixel = args->first + item;
    const int64_t *last = args->axes + args->count * IB_AXIS_WORDS;
    const int64_t width = last[IB_AXIS_LENGTH], cols = last[IB_AXIS_SIZE];
    const int64_t line = pixel / width, left = pixel - line * width - last[IB_AXIS_BEFORE];
    const T *weight = args->weights, constant = (T)args->constant;
    T sum = 0;
    for (int64_t row = 0; row < args->rows; row++) {
        const int64_t start = ib_line_of_window_row(args->axes, args->count, line, row);
        for (int64_t x = left; x < left + cols; x++, weight++) {
            if (*weight == 0) continue;
            const int64_t col = ib_index_within(x, width, (ib_boundary)last[IB_AXIS_BOUNDARY]);
            sum = TYPED(ib_fma)(*weight, start < 0 || col < 0 ? constant : args->pixels[start + col], sum);
        }
    }
    args->out[pixel] = TYPED(ib_filter_result)(sum);
}

#undef TAG
#undef T
#undef LEAST_WEIGHT
