/* Template: a vectorised quicksort of words that have BITS bits. It partitions in place a vector at a
 * time, as in Bramas (2017) and vqsort, and sorts up to 16 vectors by a sorting network. SIZED(sort)
 * defines sort_32 and sort_64, and so on. */
#define T IB_PASTE(ib_i, BITS)
#define SIZED(name) IB_PASTE(name##_, BITS)
#define SIZE (BITS / 8)
#define WIDTH WIDTH_OF(SIZE)
#define LARGEST ((T)(UINT64_MAX >> (65 - BITS)))
#define SHORT (16 * WIDTH) /* words in the largest network */
#define LONG 16384         /* words between two checks for Ctrl-C */
#define READ 4             /* vectors that a partition takes from one end at a time */
#define UNROLLED _Pragma("GCC unroll 16")

/* The last steps of a bitonic merge: those between the words of one vector, from 2^(levels - 1) apart. */
IB_INLINE vector SIZED(merge_within)(vector v, int levels) {
    UNROLLED
    for (int level = levels - 1; level >= 0; level--) v = exchanged(v, 1 << level, 1 << level, SIZE);
    return v;
}

IB_INLINE void SIZED(compare_exchange)(vector *low, vector *high) {
    const vector a = *low, b = *high;
    *low = smaller(a, b, SIZE);
    *high = larger(a, b, SIZE);
}

/* Sorts each column, which is one lane of the 2^bits vectors, by Batcher's merge exchange. */
IB_INLINE void SIZED(sort_columns)(vector *v, int bits) {
    UNROLLED
    for (int major = 3; major >= 0; major--) {
        UNROLLED
        for (int minor = 4; minor > 0; minor--) {
            if (minor > bits || minor <= major) continue;
            const ib_stage stage = ib_network_stage(bits, major, minor);
            UNROLLED
            for (int j = 0; j < 8; j++) {
                const int row = ib_stage_row(stage, j);
                if (row + stage.reach < 1 << bits) SIZED(compare_exchange)(v + row, v + row + stage.reach);
            }
        }
    }
}

/* A bitonic merge of each pair of sorted runs of 2^level columns. */
IB_INLINE void SIZED(merge_columns)(vector *v, int bits, int level) {
    if (1 << level >= WIDTH) return;
    const int count = 1 << bits, mirror = (2 << level) - 1;
    UNROLLED
    for (int k = 0; k < count / 2; k++) {
        vector low = v[k], high = swapped(v[count - 1 - k], mirror, SIZE);
        SIZED(compare_exchange)(&low, &high);
        v[k] = SIZED(merge_within)(blended(low, high, 1 << level, SIZE), level);
        v[count - 1 - k] =
            SIZED(merge_within)(swapped(blended(high, low, 1 << level, SIZE), mirror, SIZE), level);
    }
    UNROLLED
    for (int step = bits - 1; step >= 0; step--) {
        UNROLLED
        for (int k = 0; k < count; k++)
            if (!(k >> step & 1)) SIZED(compare_exchange)(v + k, v + k + (1 << step));
    }
}

/* Lays the columns out one after another. */
IB_INLINE void SIZED(transpose)(vector *v, int bits) {
    const int count = 1 << bits;
    UNROLLED
    for (int round = 0; round < bits; round++) {
        vector old[16];
        UNROLLED
        for (int k = 0; k < count; k++) old[k] = v[k];
        UNROLLED
        for (int k = 0; k < count; k++) v[k] = zipped(old[k / 2], old[(k + count) / 2], k % 2, SIZE);
    }
}

/* A bitonic sort of one vector. */
IB_INLINE vector SIZED(sort_within)(vector v) {
    UNROLLED
    for (int level = 0; level < __builtin_ctz(WIDTH); level++)
        v = SIZED(merge_within)(exchanged(v, (2 << level) - 1, 1 << level, SIZE), level);
    return v;
}

/* Sorts up to 2^bits vectors in column-major order, so that the most frequent exchanges need no shuffle. */
IB_INLINE void SIZED(network)(T *x, int64_t n, int bits) {
    const int count = 1 << bits;
    vector v[16];
    UNROLLED
    for (int k = 0; k < count; k++)
        v[k] = k < count / 2 ? load(x + k * WIDTH, SIZE) : load_some(x + k * WIDTH, n - k * WIDTH, SIZE);
    SIZED(sort_columns)(v, bits);
    SIZED(merge_columns)(v, bits, 0);
    SIZED(merge_columns)(v, bits, 1);
    SIZED(merge_columns)(v, bits, 2);
    SIZED(merge_columns)(v, bits, 3);
    SIZED(transpose)(v, bits);
    UNROLLED
    for (int k = 0; k < count; k++)
        store_some(x + k * WIDTH, v[k], k < count / 2 ? WIDTH : n - k * WIDTH, SIZE);
}

static void SIZED(sort_short)(T *x, int64_t n) {
    switch (ib_bits_for((n + WIDTH - 1) / WIDTH)) {
    case 0: store_some(x, SIZED(sort_within)(load_some(x, n, SIZE)), n, SIZE); break;
    case 1: SIZED(network)(x, n, 1); break;
    case 2: SIZED(network)(x, n, 2); break;
    case 3: SIZED(network)(x, n, 3); break;
    default: SIZED(network)(x, n, 4);
    }
}

/* Lines that fit a vector. Eight are loaded before any is stored, since a load that overlaps a store
 * stalls. */
static void SIZED(sort_tiny_lines)(T *x, int64_t lines, int64_t length) {
    for (; lines >= 8; lines -= 8, x += 8 * length) {
        vector v[8];
        UNROLLED
        for (int k = 0; k < 8; k++) v[k] = SIZED(sort_within)(load_some(x + k * length, length, SIZE));
        UNROLLED
        for (int k = 0; k < 8; k++) store_some(x + k * length, v[k], length, SIZE);
    }
    for (; lines > 0; lines--, x += length) SIZED(sort_short)(x, length);
}

/* A block from each end is set aside first, which leaves a gap there to write into. Reading next from the
 * end with the smaller gap keeps both gaps large enough. */
static int64_t SIZED(partition)(void *words, int64_t n, int64_t pivot) {
    enum { BLOCK = READ * WIDTH };
    T *const x = words, *left = x, *right = x + n;
    _Alignas(IB_CACHE_LINE) T aside[3 * BLOCK];
    const vector pivots = repeated(pivot, SIZE);
    int64_t waiting = n;
    if (n < 3 * BLOCK) {
        memcpy(aside, x, (size_t)n * SIZE);
    } else {
        const T *low = x + BLOCK, *high = x + n - BLOCK;
        memcpy(aside, x, BLOCK * SIZE);
        memcpy(aside + BLOCK, high, BLOCK * SIZE);
        while (high - low >= BLOCK) {
            const bool from_left = low - left <= right - high;
            const T *from = from_left ? low : high - BLOCK;
            low += from_left ? BLOCK : 0;
            high -= from_left ? 0 : BLOCK;
            vector v[READ];
            UNROLLED
            for (int k = 0; k < READ; k++) v[k] = load(from + k * WIDTH, SIZE);
            UNROLLED
            for (int k = 0; k < READ; k++) {
                const int count = split(left, right, v[k], pivots, SIZE);
                left += count;
                right -= WIDTH - count;
            }
        }
        memcpy(aside + 2 * BLOCK, low, BLOCK * SIZE);
        waiting = 2 * BLOCK + (high - low);
    }
    while (waiting % WIDTH) {
        const T word = *left = right[-1] = aside[--waiting];
        left += word < pivot;
        right -= word >= pivot;
    }
    /* The gap is now whole vectors, so the two writes of a split are apart or in the very same place. */
    for (int64_t k = 0; k < waiting; k += WIDTH) {
        const int count = split(left, right, load(aside + k, SIZE), pivots, SIZE);
        left += count;
        right -= WIDTH - count;
    }
    return left - x;
}

static T SIZED(sampled_median)(const T *x, int64_t n) {
    enum { SAMPLES = 15 };
    T samples[SAMPLES + 1];
    const int64_t spacing = (n / SAMPLES - 1) | 1;
    for (int k = 0; k < SAMPLES; k++) samples[k] = x[ib_min(spacing / 2 + k * spacing, n - 1)];
    SIZED(sort_short)(samples, SAMPLES);
    return samples[SAMPLES / 2];
}

/* The words are in [low, high]. After `sampled_levels` levels the pivot is the middle of that range, which
 * bounds the depth whatever the input. */
static void SIZED(quicksort)(T *x, int64_t n, T low, T high, int sampled_levels) {
    while (n > SHORT && low < high) {
        if (n > LONG && ib_interrupted()) return;
        T pivot = sampled_levels-- > 0 ? SIZED(sampled_median)(x, n) : (T)((low >> 1) + (high >> 1) + 1);
        if (pivot <= low) pivot = low + 1;
        const int64_t below = SIZED(partition)(x, n, pivot);
        SIZED(quicksort)(x, below, low, pivot - 1, sampled_levels);
        x += below;
        n -= below;
        low = pivot;
    }
    if (n > 1 && low < high) SIZED(sort_short)(x, n);
}

static void SIZED(sort)(void *words, int64_t lines, int64_t length) {
    if (length <= WIDTH) {
        if (length > 1) SIZED(sort_tiny_lines)(words, lines, length);
        return;
    }
    for (int64_t line = 0; line < lines; line++)
        SIZED(quicksort)((T *)words + line * length, length, -LARGEST - 1, LARGEST, 2 * ib_bits_for(length));
}

#undef UNROLLED
#undef READ
#undef LONG
#undef SHORT
#undef LARGEST
#undef WIDTH
#undef SIZE
#undef SIZED
#undef T
#undef BITS
