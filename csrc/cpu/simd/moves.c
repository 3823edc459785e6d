/* Moves elements without looking at them, and finds where indices lead. */
#include "cpu/simd/simd.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define THIN 8 /* a rectangle with a side shorter than this is walked along its other side */

#define WITH_CONSTANT_SIZE(function, size, ...)                                                              \
    ((size) == 1   ? function(__VA_ARGS__, 1)                                                                \
     : (size) == 2 ? function(__VA_ARGS__, 2)                                                                \
     : (size) == 4 ? function(__VA_ARGS__, 4)                                                                \
     : (size) == 8 ? function(__VA_ARGS__, 8)                                                                \
                   : function(__VA_ARGS__, 16))

/* Inlined with constant steps where it can be, which lets the compiler vectorise. */
IB_INLINE void copy_line(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t n,
                         int size) {
    IB_INDEPENDENT
#pragma GCC unroll 4
    for (int64_t i = 0; i < n; i++) memcpy(to + i * to_step, from + i * from_step, (size_t)size);
}

/* In halves: GCC moves a vector that is wider than the registers in pieces of only 16 bytes. */
IB_INLINE void copy_cache_line(char *to, const char *from) {
    typedef char half __attribute__((vector_size(IB_CACHE_LINE / 2), aligned(1), may_alias));
    const half low = ((const half *)from)[0], high = ((const half *)from)[1];
    ((half *)to)[0] = low;
    ((half *)to)[1] = high;
}

/* For a tile's worth, memmove picks a string instruction, which on AMD's cores can take three times as long.
 */
IB_INLINE void copy_bytes(char *to, const char *from, int64_t n) {
    if (n < IB_CACHE_LINE || n > IB_TILE_BYTES) {
        memmove(to, from, (size_t)n);
        return;
    }
    copy_cache_line(to, from);
    for (int64_t at = (int64_t)(-(uintptr_t)to % IB_CACHE_LINE); at < n - IB_CACHE_LINE; at += IB_CACHE_LINE)
        copy_cache_line(to + at, from + at);
    copy_cache_line(to + n - IB_CACHE_LINE, from + n - IB_CACHE_LINE);
}

IB_INLINE void fill_line(char *to, const char *from, int64_t n, int size) {
    char element[sizeof(ib_scalar)];
    memcpy(element, from, (size_t)size);
    copy_line(to, size, element, 0, n, size);
}

IB_INLINE void copy_rows(ib_rectangle to, ib_rectangle from, int64_t rows, int64_t cols, int size) {
    const bool dense = to.col_stride == size;
    for (int64_t row = 0; row < rows; row++, to.data += to.row_stride, from.data += from.row_stride) {
        if (dense && from.col_stride == size)
            copy_bytes(to.data, from.data, cols * size);
        else if (dense && from.col_stride == 0)
            fill_line(to.data, from.data, cols, size);
        else if (dense && from.col_stride == -size)
            copy_line(to.data, size, from.data, -size, cols, size);
        else if (dense && from.col_stride == 2 * (int64_t)size)
            copy_line(to.data, size, from.data, 2 * (int64_t)size, cols, size);
        else
            copy_line(to.data, to.col_stride, from.data, from.col_stride, cols, size);
    }
}

static ib_rectangle transposed(ib_rectangle r) { return (ib_rectangle){r.data, r.col_stride, r.row_stride}; }

static void copy_by_rows(ib_rectangle to, ib_rectangle from, int64_t rows, int64_t cols, int size) {
    WITH_CONSTANT_SIZE(copy_rows, size, to, from, rows, cols);
}

static void copy(ib_rectangle to, ib_rectangle from, int64_t rows, int64_t cols, int size) {
    const bool source_runs_down = from.row_stride != 0 && ib_abs(from.row_stride) < ib_abs(from.col_stride);
    if (rows >= THIN && cols < THIN) {
        copy_by_rows(transposed(to), transposed(from), cols, rows, size);
    } else if (rows >= THIN && source_runs_down) {
        /* Whole columns are fetched first, so that many cache misses are in flight at once. */
        _Alignas(IB_CACHE_LINE) char columns[IB_TILE_BYTES];
        const ib_rectangle fetched = {columns, size, rows * size};
        copy_by_rows(transposed(fetched), transposed(from), cols, rows, size);
        copy_by_rows(to, fetched, rows, cols, size);
    } else {
        copy_by_rows(to, from, rows, cols, size);
    }
}

#define DEFINE_OFFSETS(tag, ...)                                                                             \
    static bool offsets_##tag(int64_t *out, const void *indices, ib_table_axis axis, int64_t n) {            \
        uint64_t outside = 0;                                                                                \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < n; i++) {                                                                    \
            const uint64_t position =                                                                        \
                ib_position((uint64_t)((const ib_##tag *)indices)[i], (ib_##tag)(-1) < 1, axis);             \
            outside |= ib_is_on_axis(position, axis) ? 0 : UINT64_MAX;                                       \
            out[i] = ib_offset_of(position, axis);                                                           \
        }                                                                                                    \
        return outside != 0;                                                                                 \
    }
IB_EACH_INTEGER(DEFINE_OFFSETS, )

#define MOST_OFFSETS 3
#define SHORT_ROW_BYTES 128

/* Scalar loads: AVX2's gather instructions are no faster on AMD's cores, and far slower on those of Intel's
 * that have the microcode against Downfall. */
IB_INLINE void gather_line(char *out, const char *from, int64_t step, const int64_t *const *offsets,
                           int count, int64_t n, int size) {
    const int64_t *a = offsets[0], *b = offsets[count > 1], *c = offsets[count - 1];
#pragma GCC unroll 4
    for (int64_t i = 0; i < n; i++, from += step)
        memcpy(out + i * size, from + (a[i] + (count > 1 ? b[i] : 0) + (count > 2 ? c[i] : 0)), (size_t)size);
}

IB_INLINE void gather_rows(char *out, ib_rectangle from, const ib_rectangle *offsets, int count, int64_t rows,
                           int64_t cols, int size) {
    for (int64_t row = 0; row < rows; row++, out += cols * size) {
        char *start = ib_element(from, row, 0);
        const int64_t *varying[MOST_OFFSETS];
        int varies = 0;
        for (int k = 0; k < count; k++) {
            const int64_t *first = (const int64_t *)ib_element(offsets[k], row, 0);
            if (offsets[k].col_stride)
                varying[varies++] = first;
            else
                start += *first;
        }
        if (varies == 1)
            gather_line(out, start, from.col_stride, varying, 1, cols, size);
        else if (varies == 2)
            gather_line(out, start, from.col_stride, varying, 2, cols, size);
        else if (varies == 3)
            gather_line(out, start, from.col_stride, varying, 3, cols, size);
        else if (cols < THIN)
            for (int64_t col = 0; col < cols; col++)
                memcpy(out + col * size, start + col * from.col_stride, (size_t)size);
        else
            copy_by_rows((ib_rectangle){out, 0, size}, (ib_rectangle){start, 0, from.col_stride}, 1, cols,
                         size);
    }
}

/* Copies each dense row of `bytes`, from `width` to twice that, as two pieces that may overlap. The loop is
 * so short that the cache misses of many rows are in flight at once. */
IB_INLINE void gather_in_two_pieces(char *out, ib_rectangle from, ib_rectangle offsets, int64_t rows,
                                    int64_t bytes, size_t width) {
    const size_t rest = (size_t)bytes - width;
    for (int64_t row = 0; row < rows; row++, out += bytes) {
        const char *source = ib_element(from, row, 0) + *(const int64_t *)ib_element(offsets, row, 0);
        memcpy(out, source, width);
        memcpy(out + rest, source + rest, width);
    }
}

static void gather_short_rows(char *out, ib_rectangle from, ib_rectangle offsets, int64_t rows,
                              int64_t bytes) {
    if (bytes <= 4)
        gather_in_two_pieces(out, from, offsets, rows, bytes, 2);
    else if (bytes <= 8)
        gather_in_two_pieces(out, from, offsets, rows, bytes, 4);
    else if (bytes <= 16)
        gather_in_two_pieces(out, from, offsets, rows, bytes, 8);
    else if (bytes <= 32)
        gather_in_two_pieces(out, from, offsets, rows, bytes, 16);
    else if (bytes <= 64)
        gather_in_two_pieces(out, from, offsets, rows, bytes, 32);
    else
        gather_in_two_pieces(out, from, offsets, rows, bytes, SHORT_ROW_BYTES / 2);
}

/* Makes a rectangle one long row, if its elements are evenly spaced in C order. */
static bool join_rows(ib_rectangle *r, int64_t cols) {
    if (cols == 1) r->col_stride = r->row_stride;
    return r->row_stride == cols * r->col_stride;
}

static void gather(char *out, ib_rectangle from, const ib_rectangle *offsets, int count, int64_t rows,
                   int64_t cols, int size) {
    if (count == 1 && offsets->col_stride == 0 && from.col_stride == size && cols > 1 &&
        cols * size <= SHORT_ROW_BYTES) {
        gather_short_rows(out, from, *offsets, rows, cols * size);
        return;
    }
    ib_rectangle line = from, joined[MOST_OFFSETS];
    bool joins = rows > 1 && join_rows(&line, cols);
    for (int k = 0; joins && k < count; k++) {
        joined[k] = offsets[k];
        joins = join_rows(&joined[k], cols);
    }
    if (joins) from = line, offsets = joined, cols *= rows, rows = 1;
    WITH_CONSTANT_SIZE(gather_rows, size, out, from, offsets, count, rows, cols);
}

IB_INLINE void scatter_rows(ib_rectangle to, ib_rectangle from, ib_rectangle offsets, int64_t rows,
                            int64_t cols, int size) {
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t col = 0; col < cols; col++) {
            const int64_t offset = *(const int64_t *)ib_element(offsets, row, col);
            memcpy(ib_element(to, row, col) + offset, ib_element(from, row, col), (size_t)size);
        }
    }
}

static void scatter(ib_rectangle to, ib_rectangle from, ib_rectangle offsets, int64_t rows, int64_t cols,
                    int size) {
    if (cols == 1) {
        WITH_CONSTANT_SIZE(scatter_rows, size, transposed(to), transposed(from), transposed(offsets), 1,
                           rows);
    } else if (offsets.col_stride != 0 || cols < THIN) {
        WITH_CONSTANT_SIZE(scatter_rows, size, to, from, offsets, rows, cols);
    } else {
        for (int64_t row = 0; row < rows; row++) {
            const int64_t offset = *(const int64_t *)ib_element(offsets, row, 0);
            copy_by_rows((ib_rectangle){ib_element(to, row, 0) + offset, 0, to.col_stride},
                         (ib_rectangle){ib_element(from, row, 0), 0, from.col_stride}, 1, cols, size);
        }
    }
}

IB_INLINE char *keep_each(char *out, const char *x, const ib_b8 *keep, int64_t n, int size) {
    for (int64_t i = 0; i < n; i++) {
        memcpy(out, x + i * size, (size_t)size);
        out += keep[i] ? size : 0;
    }
    return out;
}

/* Masks come in runs, so eight elements are first looked at together. */
IB_INLINE void keep_by_eights(char *out, const char *x, const ib_b8 *keep, int64_t n, int size) {
    for (; n >= 8; n -= 8, keep += 8, x += 8 * size) {
        uint64_t eight;
        memcpy(&eight, keep, sizeof eight);
        if (eight == UINT64_MAX / 255)
            out = (char *)memcpy(out, x, 8 * (size_t)size) + 8 * size;
        else if (eight != 0)
            out = keep_each(out, x, keep, 8, size);
    }
    keep_each(out, x, keep, n, size);
}

static void compact(void *out, const void *x, const ib_b8 *keep, int64_t n, int size) {
    WITH_CONSTANT_SIZE(keep_by_eights, size, out, x, keep, n);
}

static void count(int64_t *out, int64_t first, int64_t step, int64_t n) {
    for (int64_t i = 0; i < n; i++, first += step) out[i] = first;
}

static void stream(char *to, const char *from, int64_t bytes) {
#ifdef __AVX2__
    const int64_t head = ib_min((int64_t)(-(uintptr_t)to % IB_CACHE_LINE), bytes);
    const int64_t end = head + (bytes - head) / IB_CACHE_LINE * IB_CACHE_LINE;
    if (head > 0) memmove(to, from, (size_t)head);
    for (int64_t at = head; at < end; at += sizeof(__m256i))
        _mm256_stream_si256((__m256i *)(to + at), _mm256_loadu_si256((const __m256i *)(from + at)));
    if (end < bytes) memmove(to + end, from + end, (size_t)(bytes - end));
#else
    copy_bytes(to, from, bytes);
#endif
}

static void end_streams(void) {
#ifdef __AVX2__
    _mm_sfence();
#endif
}

#define OFFSETS_ENTRY(tag, ...) [IB_##tag] = offsets_##tag,

const ib_move_loops IB_FOR_THIS_ISA(ib_moves) = {
    copy, {IB_EACH_INTEGER(OFFSETS_ENTRY, )}, gather, scatter, compact, count, stream, end_streams};
