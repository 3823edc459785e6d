/* Template: the ib_extreme_loops for real elements of BITS bits, and for complex ones with such parts. */

#include <wchar.h>

#define KEY IB_PASTE(ib_i, BITS)
#define KEY_OF IB_PASTE(ib_extreme_key_i, BITS)
#define LEAST IB_PASTE(IB_PASTE(INT, BITS), _MIN)
#define SIZED(stem) IB_PASTE(stem##_, BITS)

/* Inlined once for floats and once for integers, so that neither loop tests the rule. */
IB_INLINE KEY SIZED(find_keys)(KEY *restrict keys, const KEY *x, int64_t n, ib_extreme_rule rule) {
    KEY greatest = LEAST;
    for (int64_t i = 0; i < n; i++) {
        keys[i] = KEY_OF(x[i], rule);
        greatest = keys[i] > greatest ? keys[i] : greatest;
    }
    return greatest;
}

/* The place of a key that is there. */
IB_INLINE int64_t SIZED(find_first)(const KEY *keys, int64_t n, KEY wanted) {
#if BITS == 8
    return (const KEY *)memchr(keys, wanted, (size_t)n) - keys;
#else
    int32_t from_end = 0;
    for (int32_t i = 0; i < (int32_t)n; i++) {
        const int32_t own = -(keys[i] == wanted) & ((int32_t)n - i);
        from_end = own > from_end ? own : from_end;
    }
    return n - from_end;
#endif
}

#if BITS == 32
IB_INLINE int32_t larger(int32_t a, int32_t b) { return a > b ? a : b; }
IB_INLINE int32_t smaller(int32_t a, int32_t b) { return a < b ? a : b; }
IB_INLINE uint32_t larger_unsigned(uint32_t a, uint32_t b) { return a > b ? a : b; }

/* Floats need no keys if none is NaN and the extreme is not a zero, which ties with the other zero. The
 * extreme is then one of the extremes of their bits as integers. Returns false in the other cases, and for
 * short rows. */
static bool along_plain_floats(ib_candidate *best, const int32_t *x, int64_t n, int64_t first, int64_t step,
                               ib_extreme_rule rule) {
    _Static_assert(sizeof(wchar_t) == sizeof *x, "wmemchr searches the elements");
    enum { PARTS = 4 }; /* are read side by side, so that one maximum need not wait for the one before */
    if (n < 16 * PARTS) return false;
    const int64_t part = ib_divide_up(n, 8 * PARTS) * 8; /* whole vectors, so the parts may overlap */
    const int32_t *a = x, *b = x + part, *c = x + n - 2 * part, *d = x + n - part;
    int32_t high = INT32_MIN, low = INT32_MAX;
    uint32_t unsigned_high = 0;
    for (int64_t i = 0; i < part; i++) {
        high = larger(high, larger(larger(a[i], b[i]), larger(c[i], d[i])));
        low = smaller(low, smaller(smaller(a[i], b[i]), smaller(c[i], d[i])));
        const uint32_t own = larger_unsigned(larger_unsigned((uint32_t)a[i], (uint32_t)b[i]),
                                             larger_unsigned((uint32_t)c[i], (uint32_t)d[i]));
        unsigned_high = larger_unsigned(unsigned_high, own);
    }
    if (ib_max(high & INT32_MAX, unsigned_high & INT32_MAX) > (int64_t)rule.infinity) return false;
    int32_t bits = high;
    if (KEY_OF(low, rule) > KEY_OF(bits, rule)) bits = low;
    if (KEY_OF((int32_t)unsigned_high, rule) > KEY_OF(bits, rule)) bits = (int32_t)unsigned_high;
    if ((bits & INT32_MAX) == 0) return false;
    ib_candidate found = {KEY_OF(bits, rule), 0, first};
    if (!ib_beats(found, *best)) return true;
    const int32_t *place = (const int32_t *)wmemchr((const wchar_t *)x, (wchar_t)bits, (size_t)n);
    if (!place) return false; /* another thread has changed the input */
    found.index += (place - x) * step;
    if (ib_beats(found, *best)) *best = found;
    return true;
}
#endif

static void SIZED(along)(ib_candidate *best, const void *x, int64_t n, int64_t first, int64_t step,
                         const ib_extreme_rule *given) {
    _Alignas(IB_CACHE_LINE) KEY keys[IB_TILE_BYTES / sizeof(KEY)];
    const ib_extreme_rule rule = *given, of_integers = {.flip = rule.flip};
#if BITS == 32
    if (rule.infinity && along_plain_floats(best, x, n, first, step, rule)) return;
#endif
    const KEY greatest =
        rule.infinity ? SIZED(find_keys)(keys, x, n, rule) : SIZED(find_keys)(keys, x, n, of_integers);
    ib_candidate found = {greatest, 0, first};
    if (!ib_beats(found, *best)) return;
    found.index += SIZED(find_first)(keys, n, greatest) * step;
    if (ib_beats(found, *best)) *best = found;
}

IB_INLINE void SIZED(add_row)(KEY *restrict keys, KEY *restrict rows, const KEY *x, int64_t cols, KEY row,
                              ib_extreme_rule rule) {
    for (int64_t c = 0; c < cols; c++) {
        const KEY key = KEY_OF(x[c], rule), best = keys[c];
        const KEY own_row = key > best ? row : 0; /* rows only rise, so a maximum can choose */
        rows[c] = own_row > rows[c] ? own_row : rows[c];
        keys[c] = key > best ? key : best;
    }
}

static void SIZED(across)(ib_columns *columns, const void *values, int64_t count, int64_t cols,
                          const ib_extreme_rule *given) {
    const ib_extreme_rule rule = *given, of_integers = {.flip = rule.flip};
    KEY *keys = (KEY *)columns->keys, *rows = (KEY *)columns->rows;
    if (columns->row_count == 0)
        for (int64_t c = 0; c < columns->lines * columns->depth; c++) keys[c] = LEAST, rows[c] = 0;
    for (const KEY *x = values; count > 0; count--, x += cols) {
        const KEY row = (KEY)columns->row_count++;
        if (rule.infinity)
            SIZED(add_row)(keys, rows, x, cols, row, rule);
        else
            SIZED(add_row)(keys, rows, x, cols, row, of_integers);
    }
}

/* A column that no row reached has the least key and a later index than some element, and so never wins. */
static void SIZED(collect)(ib_candidate *best, ib_columns *columns, int64_t first) {
    const KEY *keys = (const KEY *)columns->keys, *rows = (const KEY *)columns->rows;
    const int64_t lines = columns->lines, depth = columns->depth;
    for (int64_t layer = 0; layer < depth; layer++, keys += lines, rows += lines) {
        for (int64_t line = 0; line < lines; line++) {
            const ib_candidate found = {keys[line], 0, first + rows[line] * depth + layer};
            if (ib_beats(found, best[line])) best[line] = found;
        }
    }
    columns->row_count = 0;
}

#if BITS >= 32
#define PART_KEY_OF IB_PASTE(ib_part_key_i, BITS)

/* Element i competes with best[i * pitch]. Most lose by their real part, whose keys a vector loop finds. */
IB_INLINE void SIZED(take_complex)(ib_candidate *best, int pitch, const KEY *x, int64_t n, int64_t first,
                                   int64_t step, ib_extreme_rule rule) {
    _Alignas(IB_CACHE_LINE) KEY keys[IB_TILE_BYTES / sizeof(KEY) / 2];
    KEY greatest = LEAST;
    for (int64_t i = 0; i < n; i++) {
        keys[i] = PART_KEY_OF(x[2 * i], x[2 * i + 1], rule);
        greatest = keys[i] > greatest ? keys[i] : greatest;
    }
    if (!pitch && greatest < best->key) return;
    for (int64_t i = 0; i < n; i++, best += pitch) {
        if (keys[i] < (pitch ? best->key : greatest)) continue;
        const ib_candidate found = {keys[i], PART_KEY_OF(x[2 * i + 1], x[2 * i], rule), first + i * step};
        if (ib_beats(found, *best)) *best = found;
    }
}

static void SIZED(along_complex)(ib_candidate *best, const void *x, int64_t n, int64_t first, int64_t step,
                                 const ib_extreme_rule *rule) {
    SIZED(take_complex)(best, 0, x, n, first, step, *rule);
}

static void SIZED(each_complex)(ib_candidate *best, const void *x, int64_t n, int64_t index,
                                const ib_extreme_rule *rule) {
    SIZED(take_complex)(best, 1, x, n, index, 0, *rule);
}

#undef PART_KEY_OF
#endif

#undef SIZED
#undef LEAST
#undef KEY_OF
#undef KEY
#undef BITS
