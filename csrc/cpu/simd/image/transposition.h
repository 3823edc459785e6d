/* Transposes a matrix in cache, by squares whose rows are 16-byte vectors. */
#ifndef IB_CPU_SIMD_IMAGE_TRANSPOSITION_H
#define IB_CPU_SIMD_IMAGE_TRANSPOSITION_H

#include "cpu/simd/simd.h"

#define IB_SQUARE_BYTES 16

typedef uint8_t ib_u8x16 __attribute__((vector_size(IB_SQUARE_BYTES)));
typedef uint16_t ib_u16x8 __attribute__((vector_size(IB_SQUARE_BYTES)));
typedef uint32_t ib_u32x4 __attribute__((vector_size(IB_SQUARE_BYTES)));
typedef uint64_t ib_u64x2 __attribute__((vector_size(IB_SQUARE_BYTES)));

#ifdef __clang__
#define IB_SHUFFLE(type, a, b, ...) (ib_u8x16) __builtin_shufflevector((type)a, (type)b, __VA_ARGS__)
#else
#define IB_SHUFFLE(type, a, b, ...) (ib_u8x16) __builtin_shuffle((type)a, (type)b, (type){__VA_ARGS__})
#endif

/* Fills two vectors with the elements of a and b in turn. */
IB_INLINE void ib_interleave(ib_u8x16 *pair, ib_u8x16 a, ib_u8x16 b, int size) {
    if (size == 1) {
        pair[0] = IB_SHUFFLE(ib_u8x16, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        pair[1] = IB_SHUFFLE(ib_u8x16, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    } else if (size == 2) {
        pair[0] = IB_SHUFFLE(ib_u16x8, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
        pair[1] = IB_SHUFFLE(ib_u16x8, a, b, 4, 12, 5, 13, 6, 14, 7, 15);
    } else if (size == 4) {
        pair[0] = IB_SHUFFLE(ib_u32x4, a, b, 0, 4, 1, 5);
        pair[1] = IB_SHUFFLE(ib_u32x4, a, b, 2, 6, 3, 7);
    } else {
        pair[0] = IB_SHUFFLE(ib_u64x2, a, b, 0, 2);
        pair[1] = IB_SHUFFLE(ib_u64x2, a, b, 1, 3);
    }
}

/* A square of side n is transposed by log2(n) perfect shuffles of its elements. */
IB_INLINE void ib_transpose_square(char *to, int64_t to_step, const char *from, int64_t from_step, int size) {
    const int side = IB_SQUARE_BYTES / size;
    ib_u8x16 rows[IB_SQUARE_BYTES], next[IB_SQUARE_BYTES];
    _Pragma("GCC unroll 16") for (int k = 0; k < side; k++)
        memcpy(rows + k, from + k * from_step, sizeof *rows);
    _Pragma("GCC unroll 4") for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
        _Pragma("GCC unroll 8") for (int k = 0; k < side / 2; k++)
            ib_interleave(next + 2 * k, rows[k], rows[k + side / 2], size);
        _Pragma("GCC unroll 16") for (int k = 0; k < side; k++) rows[k] = next[k];
    }
    _Pragma("GCC unroll 16") for (int k = 0; k < side; k++) memcpy(to + k * to_step, rows + k, sizeof *rows);
}

/* `from` has rows × cols elements of `size` bytes, which must be a constant. Steps are bytes between rows. */
IB_INLINE void ib_transpose(char *to, int64_t to_step, const char *from, int64_t from_step, int rows,
                            int cols, int size) {
    const int side = IB_SQUARE_BYTES / size, whole_rows = rows & -side, whole_cols = cols & -side;
    for (int y = 0; y < whole_rows; y += side)
        for (int x = 0; x < whole_cols; x += side)
            ib_transpose_square(to + x * to_step + y * size, to_step, from + y * from_step + x * size,
                                from_step, size);
    for (int y = whole_cols < cols ? 0 : whole_rows; y < rows; y++)
        for (int x = y < whole_rows ? whole_cols : 0; x < cols; x++)
            memcpy(to + x * to_step + y * size, from + y * from_step + x * size, (size_t)size);
}

#endif
