/* running.h for one type, IB_RUNNING_TAG: sums of floats, or the least keys of pixels of one width. */
#define T IB_PASTE(ib_, IB_RUNNING_TAG)
#define RUNNING(name) IB_PASTE(name##_, IB_RUNNING_TAG)

#if IB_RUNNING_ADDS
IB_INLINE T RUNNING(ib_no_terms)(void) { return (T)-0.0; }
IB_INLINE T RUNNING(ib_term)(const ib_running *r, T pixel) { return (void)r, pixel; }
IB_INLINE T RUNNING(ib_cval_term)(const ib_running *r) { return RUNNING(ib_from_bits)(r->cval); }
IB_INLINE T RUNNING(ib_joined)(T a, T b) { return a + b; }
IB_INLINE T RUNNING(ib_finished)(const ib_running *r, T sum) {
    const T mean = sum / (T)r->divisor;
    return mean == mean ? mean : RUNNING(ib_nan)();
}
#else
IB_INLINE T RUNNING(ib_no_terms)(void) { return (T)(~0ull >> (65 - 8 * sizeof(T))); }
IB_INLINE T RUNNING(ib_term)(const ib_running *r, T pixel) {
    return RUNNING(ib_key_of_pixel)(pixel, r->rule);
}
IB_INLINE T RUNNING(ib_cval_term)(const ib_running *r) { return RUNNING(ib_term)(r, (T)r->cval); }
IB_INLINE T RUNNING(ib_joined)(T a, T b) { return a < b ? a : b; }
IB_INLINE T RUNNING(ib_finished)(const ib_running *r, T key) {
    return RUNNING(ib_pixel_of_key)(key, r->rule);
}
#endif

/* Joins the pixel at `index`, which may lie outside the line, to each lane's `partial`. */
IB_INLINE void RUNNING(ib_take_pixel)(const ib_running *r, const T *line, int64_t index, T *partial,
                                      int lanes) {
    const int64_t within = ib_index_within(index, r->length, (ib_boundary)r->boundary);
    if (within < 0) {
        for (int w = 0; w < lanes; w++) partial[w] = RUNNING(ib_joined)(partial[w], RUNNING(ib_cval_term)(r));
    } else {
        const T *row = line + within * r->inner;
        for (int w = 0; w < lanes; w++)
            partial[w] = RUNNING(ib_joined)(partial[w], RUNNING(ib_term)(r, row[w]));
    }
}

IB_INLINE void RUNNING(ib_run_windows)(const ib_running *r, int64_t item, int lanes) {
    const int64_t inner = r->inner, column = item % inner, block = item / inner % r->blocks;
    const int64_t outer = item / inner / r->blocks, first = block * r->block, start = first + r->start;
    const T *line = (const T *)r->pixels + outer * r->length * inner + column;
    T partial[IB_RUNNING_LANES];
    for (int w = 0; w < lanes; w++) partial[w] = RUNNING(ib_no_terms)();

    if (r->only_totals) { /* of the block after this one, since no window needs the total of the first */
        for (int64_t k = 0; k < r->block; k++)
            RUNNING(ib_take_pixel)(r, line, start + r->block + k, partial, lanes);
        for (int w = 0; w < lanes; w++) ((T *)r->out)[item + w] = partial[w];
        return;
    }

    /* The suffixes wait in the results' places. */
    T *out = (T *)r->out + (outer * r->length + first) * inner + column;
    const int64_t results = r->length - first < r->block ? r->length - first : r->block;
    for (int64_t k = r->block - 1; k >= 0; k--) {
        RUNNING(ib_take_pixel)(r, line, start + k, partial, lanes);
        if (k < results)
            for (int w = 0; w < lanes; w++) out[k * inner + w] = partial[w];
    }

    for (int w = 0; w < lanes; w++) partial[w] = RUNNING(ib_no_terms)();
    const int64_t between = r->totals ? r->size / r->block - 1 : 0;
    for (int64_t k = 0; k < between; k++) {
        const T *total =
            (const T *)r->totals + (outer * (r->blocks + between - 1) + block + k) * inner + column;
        for (int w = 0; w < lanes; w++) partial[w] = RUNNING(ib_joined)(partial[w], total[w]);
    }
    for (int64_t k = (between + 1) * r->block; k < r->size; k++)
        RUNNING(ib_take_pixel)(r, line, start + k, partial, lanes);

    for (int64_t k = 0; k < results; k++, out += inner) {
        if (k) RUNNING(ib_take_pixel)(r, line, start + r->size + k - 1, partial, lanes);
        for (int w = 0; w < lanes; w++)
            out[w] = RUNNING(ib_finished)(r, RUNNING(ib_joined)(out[w], partial[w]));
    }
}

#undef T
#undef RUNNING
#undef IB_RUNNING_TAG
