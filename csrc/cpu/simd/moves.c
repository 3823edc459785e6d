/* Gathers and scatters rectangles of elements. */
#include "cpu/simd/simd.h"

#define THIN 8 /* a rectangle with a side shorter than this is walked along its other side */

/* Inlined with constant steps where it can be, which lets the compiler vectorise. */
IB_INLINE void copy_line(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t n,
                         int size) {
    IB_INDEPENDENT
#pragma GCC unroll 4
    for (int64_t i = 0; i < n; i++) memcpy(to + i * to_step, from + i * from_step, (size_t)size);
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
            memmove(to.data, from.data, (size_t)(cols * size));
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
    switch (size) {
    case 1: copy_rows(to, from, rows, cols, 1); break;
    case 2: copy_rows(to, from, rows, cols, 2); break;
    case 4: copy_rows(to, from, rows, cols, 4); break;
    case 8: copy_rows(to, from, rows, cols, 8); break;
    default: copy_rows(to, from, rows, cols, 16); break;
    }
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

static void count(int64_t *out, int64_t first, int64_t step, int64_t n) {
    for (int64_t i = 0; i < n; i++) out[i] = first + i * step;
}

const ib_move_loops IB_FOR_THIS_ISA(ib_moves) = {copy, count};
