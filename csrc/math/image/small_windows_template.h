/* small_windows.h for pixels of IB_PIXEL_BITS bits. Every `side`, count and rank must be a constant. */
#define T IB_PASTE(ib_i, IB_PIXEL_BITS)
#define KEYED(name) IB_PASTE(name##_i, IB_PIXEL_BITS)
#define GREATEST IB_GREATEST_KEY(IB_PIXEL_BITS)

IB_INLINE T KEYED(ib_lesser)(T a, T b) { return a < b ? a : b; }
IB_INLINE T KEYED(ib_greater_key)(T a, T b) { return a < b ? b : a; }

IB_INLINE void KEYED(ib_least)(const ib_footprint_args *args, const T *corner, const ib_window *window) {
    T least = GREATEST;
    for (int y = 0; y < window->rows; y++)
        for (int x = 0; x < window->cols; x++) {
            const T key = KEYED(ib_key_of_pixel)(corner[y * window->pitch + x], args->rule);
            if (ib_in_footprint(args, (unsigned)(y * window->cols + x))) least = KEYED(ib_lesser)(least, key);
        }
    ((T *)args->out)[window->pixel] = KEYED(ib_pixel_of_key)(least, args->rule);
}

/* The stages of one `major` of Batcher's network, on up to 32 keys. */
IB_INLINE void KEYED(ib_exchange_stages)(T *keys, int count, int major) {
    IB_UNROLL_FULLY
    for (int minor = 5; minor > major; minor--) {
        const ib_stage stage = ib_network_stage(5, major, minor);
        IB_UNROLL_FULLY
        for (int j = 0; j < (count + 1) / 2; j++) {
            const int k = ib_stage_row(stage, j);
            if (k + stage.reach >= count) continue;
            const T a = keys[k], b = keys[k + stage.reach];
            keys[k] = KEYED(ib_lesser)(a, b), keys[k + stage.reach] = KEYED(ib_greater_key)(a, b);
        }
    }
}

IB_INLINE void KEYED(ib_sort_line)(T *line, int side) {
    KEYED(ib_exchange_stages)(line, side, 2);
    KEYED(ib_exchange_stages)(line, side, 1);
    KEYED(ib_exchange_stages)(line, side, 0);
}

/* Merges `count` sorted keys with `fewer`, which are no more, into 2 * count places. */
IB_INLINE void KEYED(ib_merge)(T *merged, const T *a, int count, const T *b, int fewer) {
    IB_UNROLL_FULLY
    for (int k = 0; k < count; k++) merged[2 * k] = a[k], merged[2 * k + 1] = k < fewer ? b[k] : GREATEST;
    KEYED(ib_exchange_stages)(merged, 2 * count, 0);
}

/* Merges side - 1 sorted lines: all that a window has in common with its neighbour. */
IB_INLINE void KEYED(ib_merge_core)(T *core, const T *lines, int side) {
    if (side == 3) {
        KEYED(ib_merge)(core, lines, 3, lines + 3, 3);
    } else {
        T first[10], second[10];
        KEYED(ib_merge)(first, lines, 5, lines + 5, 5);
        KEYED(ib_merge)(second, lines + 10, 5, lines + 15, 5);
        KEYED(ib_merge)(core, first, 10, second, 10);
    }
}

/* The median of a window with no NaN, from its core and its last sorted line. Of all ways to take just over
 * half of the keys from the low ends of the two, it is the greatest key of the best. */
IB_INLINE T KEYED(ib_whole_median)(const T *core, const T *line, int side, ib_key_rule rule) {
    const int middle = side * side / 2;
    T median = core[middle];
    IB_UNROLL_FULLY
    for (int k = 0; k < side; k++)
        median = KEYED(ib_lesser)(median, KEYED(ib_greater_key)(core[middle - 1 - k], line[k]));
    return KEYED(ib_number_of_key)(median, rule);
}

IB_INLINE T KEYED(ib_count_missing)(const T *keys, int count) {
    T missing = 0;
    IB_UNROLL_FULLY
    for (int k = 0; k < count; k++) missing += keys[k] == GREATEST;
    return missing;
}

#if IB_PIXEL_BITS >= 32
/* The same for floats of which some are `missing`. Those rank last, so only the lower half matters. */
IB_INLINE T KEYED(ib_holed_median)(const T *core, const T *line, int side, T missing, ib_key_rule rule) {
    const int middle = side * side / 2;
    T keys[IB_MOST_SIDE * IB_MOST_SIDE + 1];
    KEYED(ib_merge)(keys, core, middle + 1, line, side);
    const T upper_rank = (side * side - missing) >> 1, lower_rank = (side * side - missing - 1) >> 1;
    T lower = keys[0], upper = keys[0];
    IB_UNROLL_FULLY
    for (int k = 1; k <= middle; k++) {
        lower ^= (lower ^ keys[k]) & -(T)(lower_rank == k);
        upper ^= (upper ^ keys[k]) & -(T)(upper_rank == k);
    }
    return KEYED(ib_mean_of_bits)(KEYED(ib_number_of_key)(lower, rule), KEYED(ib_number_of_key)(upper, rule));
}
#endif

IB_INLINE void KEYED(ib_sort_column)(const ib_median_args *args, const T *top, const ib_window *window,
                                     T *sorted, int side) {
    T line[IB_MOST_SIDE];
    IB_UNROLL_FULLY
    for (int k = 0; k < side; k++) line[k] = KEYED(ib_key_of_pixel)(top[k * window->pitch], args->rule);
    KEYED(ib_sort_line)(line, side);
    IB_UNROLL_FULLY
    for (int k = 0; k < side; k++) sorted[k * window->plane] = line[k];
}

IB_INLINE T KEYED(ib_median_of_columns)(const ib_window *window, int side, ib_key_rule rule) {
    T lines[IB_MOST_SIDE * IB_MOST_SIDE], core[IB_MOST_SIDE * (IB_MOST_SIDE - 1)];
    IB_UNROLL_FULLY
    for (int k = 0; k < side * side; k++)
        lines[k] = ((const T *)window->columns)[k / side + k % side * window->plane];
    const T *last = lines + side * (side - 1);
    KEYED(ib_merge_core)(core, lines, side);
#if IB_PIXEL_BITS >= 32
    T greatest = last[side - 1];
    IB_UNROLL_FULLY
    for (int k = 1; k < side; k++) greatest = KEYED(ib_greater_key)(greatest, lines[k * side - 1]);
    if (rule.fold && greatest == GREATEST)
        return KEYED(ib_holed_median)(core, last, side, KEYED(ib_count_missing)(lines, side * side), rule);
#endif
    return KEYED(ib_whole_median)(core, last, side, rule);
}

#define DEFINE_MEDIAN(name, side)                                                                            \
    IB_INLINE void IB_PASTE(name, _column)(const ib_median_args *args, const T *top,                         \
                                           const ib_window *window, T *sorted) {                             \
        KEYED(ib_sort_column)(args, top, window, sorted, side);                                              \
    }                                                                                                        \
    IB_INLINE void name(const ib_median_args *args, const T *corner, const ib_window *window) {              \
        (void)corner;                                                                                        \
        ((T *)args->out)[window->pixel] = KEYED(ib_median_of_columns)(window, side, args->rule);             \
    }
DEFINE_MEDIAN(KEYED(ib_median3), 3)
DEFINE_MEDIAN(KEYED(ib_median5), 5)

#undef DEFINE_MEDIAN
#undef GREATEST
#undef KEYED
#undef T
#undef IB_PIXEL_BITS
