/* Template: the ib_key_loops (sorting.h) of elements that have BITS bits. SIZED(encode) defines encode_8,
 * encode_16, encode_32 and encode_64, and so on. */
#define T IB_PASTE(ib_u, BITS)
#define SIZED(name) IB_PASTE(name##_, BITS)
#define KEY(bits) IB_PASTE(ib_sort_key_u, BITS)(bits, rule)
#define SIGN ((T)((T)1 << (BITS - 1)))
#if BITS == 64
#define WORD uint64_t
#else
#define WORD uint32_t
#endif
#define WORD_SIGN ((WORD)1 << (8 * sizeof(WORD) - 1))

static bool SIZED(in_order)(const void *elements, int64_t n, ib_key_rule rule) {
    const T *x = elements;
    for (int64_t start = 1; start < n; start += 256) {
        const int64_t end = ib_min(start + 256, n);
        T falls = 0;
        for (int64_t i = start; i < end; i++) falls |= KEY(x[i]) < KEY(x[i - 1]);
        if (falls) return false;
    }
    return true;
}

IB_INLINE T SIZED(plain_nan)(ib_key_rule rule) { return (T)(rule.infinity | rule.infinity >> 1); }
IB_INLINE bool SIZED(is_nan)(T bits, ib_key_rule rule) { return (T)(bits & ~SIGN) > (T)rule.infinity; }
IB_INLINE bool SIZED(is_zero)(T bits) { return (T)(bits & ~SIGN) == 0; }

static bool SIZED(encode)(void *words, const void *elements, int64_t n, ib_key_rule rule) {
    const T *x = elements;
    T unusual = 0;
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        const T bits = x[i];
        ((WORD *)words)[i] = (WORD)KEY(bits) ^ WORD_SIGN;
        unusual |= SIZED(is_nan)(bits, rule) ? bits ^ SIZED(plain_nan)(rule) : bits == SIGN;
    }
    return rule.infinity && unusual;
}

static void SIZED(decode)(void *out, const void *words, int64_t n, ib_key_rule rule) {
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        const T key = (T)(((const WORD *)words)[i] ^ WORD_SIGN), ranked = key ^ (T)rule.flip;
        const T number = ranked & SIGN ? ranked ^ SIGN : (T)-ranked;
        ((T *)out)[i] = !rule.infinity ? ranked : key == (T)-1 ? SIZED(plain_nan)(rule) : number;
    }
}

static T *SIZED(first_with_key)(T *sorted, int64_t n, T key, ib_key_rule rule) {
    for (; n > 1; n -= n / 2) sorted += KEY(sorted[n / 2 - 1]) < key ? n / 2 : 0;
    return sorted + (KEY(*sorted) < key);
}

static void SIZED(restore_ties)(void *sorted, const void *elements, int64_t n, ib_key_rule rule) {
    const T *x = elements, *end = (T *)sorted + n;
    T *zero = SIZED(first_with_key)(sorted, n, KEY(0), rule),
      *nan = SIZED(first_with_key)(sorted, n, (T)-1, rule);
    for (int64_t start = 0; start < n; start += 64) {
        const int64_t count = ib_min(64, n - start);
        uint64_t ties = 0;
        for (int64_t k = 0; k < count; k++)
            ties |= ((uint64_t)SIZED(is_zero)(x[start + k]) | SIZED(is_nan)(x[start + k], rule)) << k;
        for (; ties; ties &= ties - 1) {
            const T bits = x[start + __builtin_ctzll(ties)];
            const bool is_zero = SIZED(is_zero)(bits);
            T *place = is_zero ? zero : nan;
            if (place >= end) return; /* another thread has changed the input */
            *place = bits;
            zero += is_zero;
            nan += !is_zero;
        }
    }
}

static void SIZED(span)(uint64_t *range, const void *x, int64_t n, ib_key_rule rule) {
    T low = (T)-1, high = 0;
    for (int64_t i = 0; i < n; i++) {
        const T key = KEY(((const T *)x)[i]);
        low = key < low ? key : low;
        high = key > high ? key : high;
    }
    if (low < range[0]) range[0] = low;
    if (high > range[1]) range[1] = high;
}

static void SIZED(tag)(int64_t *tags, const void *x, int64_t first, int64_t n, ib_key_rule rule,
                       ib_tagging tagging) {
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) tags[i] = ib_tag(KEY(((const T *)x)[first + i]), first + i, tagging);
}

static void SIZED(retag)(int64_t *tags, const void *x, int64_t n, ib_key_rule rule, ib_tagging tagging) {
    for (int64_t i = 0; i < n; i++) {
        const int64_t index = tags[i] & ib_index_mask(tagging);
        tags[i] = ib_tag(KEY(((const T *)x)[index]), index, tagging);
    }
}

static void SIZED(count_groups)(int64_t *counts, const ib_sort_job *job, int64_t line, int64_t first,
                                int64_t end) {
    const ib_key_rule rule = job->rule;
    const T *x = (const T *)job->x + line * job->length, pivot = KEY(((const T *)job->pivots)[line]);
    for (; first < end; first += INT8_MAX + 1) { /* so few that counts as narrow as the elements hold them */
        const int64_t n = ib_min(INT8_MAX + 1, end - first);
        T below = 0, above = 0;
        for (int64_t k = 0; k < n; k++) {
            const T key = KEY(x[first + k]);
            below += key < pivot;
            above += key > pivot;
        }
        counts[0] += (int64_t)below, counts[2] += (int64_t)above;
        counts[1] += n - (int64_t)below - (int64_t)above;
    }
}

/* Copies the elements whose bits are set, a run of neighbours at a time. */
IB_INLINE void SIZED(copy_runs)(T *out, const T *x, uint64_t members) {
    while (members) {
        const int start = __builtin_ctzll(members);
        const uint64_t later = members & (members + (members & -members));
        const int length = __builtin_popcountll(members ^ later);
        memmove(out, x + start, (size_t)length * sizeof *x); /* memcpy becomes a slow string instruction */
        out += length;
        members = later;
    }
}

/* The members of each group are read from a bit mask, which saves a branch on every element. */
static void SIZED(write_groups)(int64_t *places, const ib_sort_job *job, int64_t line, int64_t first,
                                int64_t end) {
    const ib_key_rule rule = job->rule;
    const int64_t origin = line * job->length;
    const T *x = (const T *)job->x + origin, pivot = KEY(((const T *)job->pivots)[line]);
    int64_t next[IB_GROUPS] = {places[0], places[1], places[2]};
    for (; first < end; first += 64) {
        const int64_t n = ib_min(64, end - first);
        uint8_t is_below[64] = {0}, is_above[64] = {0};
        for (int64_t k = 0; k < n; k++) {
            const T key = KEY(x[first + k]);
            is_below[k] = key < pivot;
            is_above[k] = key > pivot;
        }
        const uint64_t below = mask_of(is_below), above = mask_of(is_above);
        const uint64_t members[IB_GROUPS] = {below, ~(below | above) << (64 - n) >> (64 - n), above};
        for (int group = 0; group < IB_GROUPS; group++) {
            uint64_t left = members[group];
            int64_t to = origin + next[group];
            next[group] += __builtin_popcountll(left);
            if (next[group] > job->length) return; /* another thread has changed the input */
            if (job->gives_order)
                for (int64_t *out = job->out; left; left &= left - 1)
                    out[to++] = first + __builtin_ctzll(left);
            else if (__builtin_popcountll(left) >= MOSTLY_RUNS)
                SIZED(copy_runs)((T *)job->out + to, x + first, left);
            else
                for (T *out = job->out; left; left &= left - 1) out[to++] = x[first + __builtin_ctzll(left)];
        }
    }
    memcpy(places, next, sizeof next);
}

IB_INLINE bool SIZED(precedes)(T ours, T key, bool after_ties) {
    return after_ties ? ours <= key : ours < key;
}

/* The steps of the binary search that the lowest and the highest key share are those of every key between,
 * so a batch takes them once. Advances `start` by them, and returns the length of the next step. */
IB_INLINE int64_t SIZED(shared_steps)(int64_t *start, const ib_search_job *job, T low, T high,
                                      bool after_ties) {
    const T *sorted = job->sorted;
    const ib_key_rule rule = job->rule;
    const int64_t gap = ib_search_gap(job->length);
    for (int64_t half = gap / 2; half > 0; half /= 2) {
        const int64_t end = ib_min(*start + half, job->length);
        const bool passed = SIZED(precedes)(KEY(sorted[end - 1]), low, after_ties);
        if (passed != SIZED(precedes)(KEY(sorted[end - 1]), high, after_ties)) return half;
        *start = passed ? end : *start;
    }
    return 0;
}

/* A branchless binary search. The whole batch takes each step together, so that its cache misses overlap. */
IB_INLINE void SIZED(search_side)(int64_t *restrict out, const ib_search_job *job, int64_t first, int64_t n,
                                  bool after_ties) {
    const T *x = (const T *)job->x + first, *sorted = job->sorted;
    const ib_key_rule rule = job->rule;
    const int64_t length = job->length, gap = ib_search_gap(length);
    _Alignas(IB_CACHE_LINE) T keys[IB_SEARCH_BATCH], passed[IB_SEARCH_BATCH], probes[IB_SEARCH_BATCH];
    ib_prefetch_after(x, n * (int64_t)sizeof(T));
    T low = (T)-1, high = 0;
    for (int64_t i = 0; i < n; i++) {
        const T key = keys[i] = KEY(x[i]);
        low = key < low ? key : low;
        high = key > high ? key : high;
    }
    T pivots[IB_SEARCH_PIVOTS];
    int64_t start = 0, half = gap / 2;
    int open = 0; /* the pivots that some keys pass and some do not */
    for (int64_t end = gap; end <= length; end += gap) {
        const T pivot = KEY(sorted[end - 1]);
        if (SIZED(precedes)(pivot, low, after_ties))
            start += gap;
        else if (SIZED(precedes)(pivot, high, after_ties))
            pivots[open++] = pivot;
    }
    if (open == 0) half = SIZED(shared_steps)(&start, job, low, high, after_ties);
    for (int64_t i = 0; i < n; i++) passed[i] = 0;
    for (int k = 0; k < open; k++)
        for (int64_t i = 0; i < n; i++) passed[i] += SIZED(precedes)(pivots[k], keys[i], after_ties);
    for (int64_t i = 0; i < n; i++) out[i] = start + passed[i] * gap;
    for (; half > 0; half /= 2) {
        _Alignas(IB_CACHE_LINE) int64_t ends[IB_SEARCH_BATCH];
        for (int64_t i = 0; i < n; i++) ends[i] = ib_min(out[i] + half, length);
        for (int64_t i = 0; i < n; i++) probes[i] = sorted[ends[i] - 1];
        for (int64_t i = 0; i < n; i++) {
            const int64_t stay = out[i], move = ends[i];
            out[i] = SIZED(precedes)(KEY(probes[i]), keys[i], after_ties) ? move : stay;
        }
    }
}

static void SIZED(search)(int64_t *out, const ib_search_job *job, int64_t first, int64_t n) {
    if (job->after_ties)
        SIZED(search_side)(out, job, first, n, true);
    else
        SIZED(search_side)(out, job, first, n, false);
}

static void SIZED(find_bins)(int64_t *restrict out, const ib_search_job *job, int64_t first, int64_t n) {
    const T *x = (const T *)job->x + first;
    if (!job->sorted) {
        for (int64_t i = 0; i < n; i++) out[i] = (int64_t)x[i];
        return;
    }
    const ib_key_rule rule = job->rule;
    const T last_edge = KEY(((const T *)job->sorted)[job->length - 1]);
    SIZED(search)(out, job, first, n);
    for (int64_t i = 0; i < n; i++) out[i] -= 1 + (KEY(x[i]) == last_edge);
}

#if BITS >= 32
#define OF_FLOAT(name) IB_PASTE(name##_f, BITS)

static bool SIZED(has_even_bins)(const ib_search_job *job) {
    const OF_FLOAT(ib_even_bins) even = OF_FLOAT(ib_even_bins_of)(job->sorted, job->length - 1);
    int misfits = 0;
    for (int32_t k = 0; k < (int32_t)job->length; k++) misfits |= !OF_FLOAT(ib_edge_fits)(even, k);
    return !misfits;
}

static void SIZED(find_even_bins)(int64_t *restrict out, const ib_search_job *job, int64_t first, int64_t n) {
    const OF_FLOAT(ib_even_bins) even = OF_FLOAT(ib_even_bins_of)(job->sorted, job->length - 1);
    const OF_FLOAT(ib) *x = (const OF_FLOAT(ib) *)job->x + first;
    ib_prefetch_after(x, n * (int64_t)sizeof *x);
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) out[i] = OF_FLOAT(ib_even_bin)(even, x[i]);
}

#undef OF_FLOAT
#endif

#undef WORD_SIGN
#undef WORD
#undef SIGN
#undef KEY
#undef SIZED
#undef T
#undef BITS
