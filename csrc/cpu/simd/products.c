/* The products of many short lines, side by side. A power of two changes no rounding, so the running product
 * need only be brought back into range every few factors. */
#include "cpu/simd/rows.h"
#include "cpu/simd/sum_vectors.h"

#define SIGN 0x8000000000000000u
#define EXPONENT 0x7ff0000000000000u
#define ONE_HALF 0x3fe0000000000000u
#define RUN 6      /* factors, each within 2^±149, that a double can take */
#define TOGETHER 4 /* vectors, to hide a multiplication's latency */
#define MAX_LINES (IB_TILE_BYTES / 8)

typedef struct {
    doubles mantissa;
    longs exponent;
} product;

/* Returns x over a power of two, whose exponent it adds to *exponent. The quotient is within [2^-53, 1) in
 * magnitude, unless it is zero or not finite. Nothing here is slow for a subnormal. */
IB_INLINE doubles split(doubles x, longs *exponent) {
    const longs bits = (longs)x, field = bits & EXPONENT;
    const longs is_subnormal = (longs)(field == 0), is_not_finite = (longs)(field == EXPONENT);
    const doubles size =
        (doubles)((bits & ~(SIGN | EXPONENT)) | ONE_HALF) - (doubles)(is_subnormal & ONE_HALF);
    *exponent += (field >> 52) - is_subnormal - 1022;
    return (doubles)((longs)size | (bits & SIGN) | (is_not_finite & EXPONENT));
}

/* One element of each of `count` lines, and then zeros. */
IB_INLINE doubles read_factors(const char *x, int64_t stride, int64_t count, int size, bool dense) {
    if (dense) return size == 4 ? widen((const float *)x) : *(const doubles *)x;
    return load_strided(x, stride, count, size);
}

/* Multiplies `vectors` products by the elements in rows [from, to). */
IB_INLINE void multiply_some(product *products, int vectors, ib_rectangle x, int64_t from, int64_t to,
                             int64_t count, int size, bool dense) {
    product own[TOGETHER];
#pragma GCC unroll 4
    for (int k = 0; k < vectors; k++) own[k] = products[k];
    for (int64_t row = from; row < to; row++) {
        const char *next = x.data + row * x.row_stride;
#pragma GCC unroll 4
        for (int k = 0; k < vectors; k++) {
            const char *at = next + k * LANES * (dense ? size : x.col_stride);
            if (dense && k * LANES * size % IB_CACHE_LINE == 0) __builtin_prefetch(at + 512, 0, 3);
            const doubles factors = read_factors(at, x.col_stride, count, size, dense);
            own[k].mantissa *= size == 4 ? factors : split(factors, &own[k].exponent);
        }
    }
#pragma GCC unroll 4
    for (int k = 0; k < vectors; k++) {
        own[k].mantissa = split(own[k].mantissa, &own[k].exponent);
        products[k] = own[k];
    }
}

IB_INLINE ib_rectangle from_column(ib_rectangle x, int64_t col) {
    return (ib_rectangle){x.data + col * x.col_stride, x.row_stride, x.col_stride};
}

IB_INLINE void multiply_columns(double *mantissas, int64_t *exponents, ib_rectangle x, int64_t rows,
                                int64_t cols, int size) {
    product products[MAX_LINES / LANES];
    for (int64_t col = 0; col < cols; col += LANES) products[col / LANES] = (product){repeated(1), {0}};
    const int64_t dense_cols = x.col_stride == size ? cols - cols % (TOGETHER * LANES) : 0;
    for (int64_t from = 0; from < rows; from += RUN)
        for (int64_t col = 0; col < dense_cols; col += TOGETHER * LANES)
            multiply_some(products + col / LANES, TOGETHER, from_column(x, col), from,
                          ib_min(from + RUN, rows), LANES, size, true);
    int64_t col = dense_cols;
    for (; col + 2 * LANES <= cols; col += 2 * LANES)
        for (int64_t from = 0; from < rows; from += RUN)
            multiply_some(products + col / LANES, 2, from_column(x, col), from, ib_min(from + RUN, rows),
                          LANES, size, false);
    for (; col < cols; col += LANES)
        for (int64_t from = 0; from < rows; from += RUN)
            multiply_some(products + col / LANES, 1, from_column(x, col), from, ib_min(from + RUN, rows),
                          cols - col, size, false);
    for (col = 0; col + LANES <= cols; col += LANES) {
        *(doubles *)(mantissas + col) = products[col / LANES].mantissa;
        memcpy(exponents + col, &products[col / LANES].exponent, sizeof(longs));
    }
    for (; col < cols; col++) {
        mantissas[col] = products[col / LANES].mantissa[col % LANES];
        exponents[col] = (int64_t)products[col / LANES].exponent[col % LANES];
    }
}

void IB_FOR_THIS_ISA(ib_multiply_columns)(double *mantissas, int64_t *exponents, ib_rectangle x, int64_t rows,
                                          int64_t cols, ib_dtype type) {
    if (type == IB_f32)
        multiply_columns(mantissas, exponents, x, rows, cols, 4);
    else
        multiply_columns(mantissas, exponents, x, rows, cols, 8);
}
