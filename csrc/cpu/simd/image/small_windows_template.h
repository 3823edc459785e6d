/* small_windows.c for pixels of PIXEL_BITS bits. */
#define T IB_PASTE(ib_i, PIXEL_BITS)
#define KEYED(name) IB_PASTE(name##_i, PIXEL_BITS)
#define GREATEST IB_GREATEST_KEY(PIXEL_BITS)
#define LANES (IB_CACHE_LINE * 8 / PIXEL_BITS)

/* Returns the greatest key, or 0 if that is more. */
IB_INLINE T KEYED(keys_of)(T *restrict keys, const T *restrict pixels, int n, ib_key_rule rule) {
    T greatest = 0;
    for (int x = 0; x < n; x++) {
        keys[x] = KEYED(ib_key_of_pixel)(pixels[x], rule);
        greatest = KEYED(ib_greater_key)(greatest, keys[x]);
    }
    return greatest;
}

/* Puts the keys of one of the tile's rows, in whole cache lines, at the same place in its scratch. Returns
 * whether any is that of NaN. */
static bool KEYED(make_keys)(const ib_stencil_tile *tile, int y, ib_key_rule rule) {
    const int pitch = tile->window.pitch, cols = tile->cols + tile->window.cols - 1;
    const int first = tile->inner.first, end = tile->inner.end;
    const T *const copied = (const T *)tile->corner + y * pitch;
    T *const keys = (T *)tile->scratch + y * pitch;
    ib_prefetch_next_tile(tile, y);
    bool met_nan = KEYED(keys_of)(keys + first, tile->inner.rows[y], end - first, rule) == GREATEST;
    if (first) met_nan |= KEYED(keys_of)(keys, copied, first, rule) == GREATEST;
    if (end < cols) met_nan |= KEYED(keys_of)(keys + end, copied + end, cols - end, rule) == GREATEST;
    memset(keys + cols, 0, IB_CACHE_LINE);
    return rule.fold && met_nan;
}

static void KEYED(run_least)(const void *given, const ib_stencil_tile *tile) {
    const ib_footprint_args args = *(const ib_footprint_args *)given;
    const int pitch = tile->window.pitch, halo = tile->window.rows - 1;
    const int cols = tile->cols, whole_cols = (cols + LANES - 1) & -LANES;
    T *const least = (T *)tile->scratch + (tile->rows + halo) * pitch;
    int *const offsets = (int *)(least + pitch);
    int count = 0;
    for (int y = 0; y <= halo; y++)
        for (int x = 0; x < tile->window.cols; x++)
            if (ib_in_footprint(&args, (unsigned)(y * tile->window.cols + x)))
                offsets[count++] = y * pitch + x;
    for (int k = 0; k < 3; k++) offsets[count + k] = offsets[0]; /* to fill the last group of four */
    for (int y = 0; y < halo; y++) KEYED(make_keys)(tile, y, args.rule);
    for (int y = 0; y < tile->rows; y++) {
        KEYED(make_keys)(tile, y + halo, args.rule);
        const T *const keys = (const T *)tile->scratch + y * pitch, *so_far = keys + offsets[0];
        for (int k = 1; k < count; k += 4, so_far = least) {
            const T *a = keys + offsets[k], *b = keys + offsets[k + 1];
            const T *c = keys + offsets[k + 2], *d = keys + offsets[k + 3];
            IB_INDEPENDENT
            for (int x = 0; x < whole_cols; x++)
                least[x] = KEYED(ib_lesser)(KEYED(ib_lesser)(KEYED(ib_lesser)(a[x], b[x]), so_far[x]),
                                            KEYED(ib_lesser)(c[x], d[x]));
        }
        T *const out = (T *)args.out + tile->window.pixel + y * tile->width;
        IB_INDEPENDENT
        for (int x = 0; x < cols; x++) out[x] = KEYED(ib_pixel_of_key)(so_far[x], args.rule);
    }
}

/* Returns how many of the keys are those of NaN, if `holed`. */
IB_INLINE T KEYED(load_sorted_line)(T *line, const T *keys, int side, bool holed) {
    IB_UNROLL_FULLY
    for (int k = 0; k < side; k++) line[k] = keys[k];
    KEYED(ib_sort_line)(line, side);
    return holed ? KEYED(ib_count_missing)(line, side) : 0;
}

IB_INLINE T KEYED(finish_median)(const T *core, T missing, const T *keys, int side, bool holed,
                                 ib_key_rule rule) {
    T line[IB_MOST_SIDE];
    missing += KEYED(load_sorted_line)(line, keys, side, holed);
#if PIXEL_BITS >= 32
    if (holed) return KEYED(ib_holed_median)(core, line, side, missing, rule);
#else
    (void)missing;
#endif
    return KEYED(ib_whole_median)(core, line, side, rule);
}

/* The medians of two rows of windows, which share all lines but their first and last. Here the lines run
 * along the rows, so that neighbouring lanes never need each other's work. Each is loaded only when it is
 * needed, which spares registers. */
IB_INLINE void KEYED(find_medians)(T *restrict upper, T *restrict lower, const T *restrict keys,
                                   int64_t pitch, int side, bool holed, int cols, ib_key_rule rule) {
    IB_INDEPENDENT
    for (int64_t x = 0; x < (cols & -LANES); x++, keys++) {
        T lines[IB_MOST_SIDE * (IB_MOST_SIDE - 1)], core[IB_MOST_SIDE * (IB_MOST_SIDE - 1)], missing = 0;
        IB_UNROLL_FULLY
        for (int k = 1; k < side; k++)
            missing += KEYED(load_sorted_line)(lines + (k - 1) * side, keys + k * pitch, side, holed);
        KEYED(ib_merge_core)(core, lines, side);
        upper[x] = KEYED(finish_median)(core, missing, keys, side, holed, rule);
        lower[x] = KEYED(finish_median)(core, missing, keys + side * pitch, side, holed, rule);
    }
}

static void KEYED(run_medians)(const void *given, const ib_stencil_tile *tile) {
    const ib_median_args args = *(const ib_median_args *)given;
    const int pitch = tile->window.pitch, side = tile->window.rows, rows = tile->rows + side - 1;
    T *const keys = tile->scratch, *const spare = keys + (rows + 1) * pitch;
    memset(keys + rows * pitch, 0, (size_t)pitch * sizeof(T)); /* for the second half of an odd row's pair */
    const int cols = (tile->cols + LANES - 1) & -LANES;
    for (int y = 0, made = 0, last_holed = -1; y < tile->rows; y += 2) {
        for (; made <= y + side && made < rows; made++)
            if (KEYED(make_keys)(tile, made, args.rule)) last_holed = made;
        T *const out = (T *)args.out + tile->window.pixel + y * tile->width;
        const int count = (int)ib_min(tile->rows - y, 2);
        const bool is_whole = cols == tile->cols && count == 2, holed = PIXEL_BITS >= 32 && last_holed >= y;
        T *const upper = is_whole ? out : spare, *const lower = is_whole ? out + tile->width : spare + pitch;
        const T *const from = keys + y * pitch;
        if (side == 3 && holed)
            KEYED(find_medians)(upper, lower, from, pitch, 3, true, cols, args.rule);
        else if (side == 3)
            KEYED(find_medians)(upper, lower, from, pitch, 3, false, cols, args.rule);
        else if (holed)
            KEYED(find_medians)(upper, lower, from, pitch, 5, true, cols, args.rule);
        else
            KEYED(find_medians)(upper, lower, from, pitch, 5, false, cols, args.rule);
        for (int k = 0; k < count && !is_whole; k++)
            memcpy(out + k * tile->width, spare + k * pitch, (size_t)tile->cols * sizeof(T));
    }
}

/* The names are expanded before IB_TUNED_STENCIL_LOOP pastes them. */
#define DEFINE_LOOP(name, type, run) IB_TUNED_STENCIL_LOOP(name, type, run, .reads_the_image = true)
DEFINE_LOOP(KEYED(least), ib_footprint_args, KEYED(run_least));
DEFINE_LOOP(KEYED(median3), ib_median_args, KEYED(run_medians));
DEFINE_LOOP(KEYED(median5), ib_median_args, KEYED(run_medians));

#undef DEFINE_LOOP
#undef LANES
#undef GREATEST
#undef KEYED
#undef T
#undef PIXEL_BITS
