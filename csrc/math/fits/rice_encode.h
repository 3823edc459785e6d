/* Encoding the rows of an image as Rice tiles. An item is a block: one task measures the blocks, the caller
 * adds up their lengths, and another task writes each in its place. */
#ifndef IB_MATH_FITS_RICE_ENCODE_H
#define IB_MATH_FITS_RICE_ENCODE_H

#include "math/atomics.h"
#include "math/fits/rice.h"

#define IB_RICE_BLOCK 32

typedef struct {
    const void *pixels;
    int8_t *splits;
    int64_t *lengths;      /* in bits. For writing, their running sums along each row */
    const int64_t *starts; /* for writing: each row's first byte in the heap */
    int32_t *heap;         /* for writing: zeros */
    int64_t width, bits;
    int64_t flip; /* the bit by which a pixel differs from its stored number */
} ib_rice_encode_args;

typedef struct {
    int64_t row, first; /* `first` counts from the start of the image */
    int count;
    bool opens_row;
} ib_rice_block;

IB_INLINE ib_rice_block ib_rice_block_of(const ib_rice_encode_args *args, int64_t item) {
    const int64_t blocks = (args->width + IB_RICE_BLOCK - 1) / IB_RICE_BLOCK, row = item / blocks;
    const int64_t column = (item - row * blocks) * IB_RICE_BLOCK, left = args->width - column;
    const ib_rice_block block = {row, row * args->width + column,
                                 left < IB_RICE_BLOCK ? (int)left : IB_RICE_BLOCK, column == 0};
    return block;
}

IB_INLINE uint32_t ib_rice_pixel(const void *pixels, int bits, int64_t at) {
    return bits == 8    ? ((const uint8_t *)pixels)[at]
           : bits == 16 ? ((const uint16_t *)pixels)[at]
                        : ((const uint32_t *)pixels)[at];
}

/* The flip does not change a difference, since that wraps. */
IB_INLINE uint32_t ib_rice_folded_at(const void *pixels, int bits, int64_t at) {
    const uint32_t difference = ib_rice_pixel(pixels, bits, at) - ib_rice_pixel(pixels, bits, at - 1);
    return ib_rice_fold((int32_t)(difference << (32 - bits)) >> (32 - bits));
}

/* The split follows from the mean difference as in CFITSIO, which keeps the zeros to under 3 a pixel. */
IB_INLINE void ib_rice_measure_as(const ib_rice_encode_args *args, int64_t item, int bits) {
    const ib_rice_block block = ib_rice_block_of(args, item);
    int64_t sum = 0;
    for (int k = block.opens_row; k < block.count; k++)
        sum += ib_rice_folded_at(args->pixels, bits, block.first + k);
    const int64_t excess = sum - block.count / 2 - 1;
    const uint32_t half_mean = excess > 0 ? (uint32_t)(excess / block.count >> 1) : 0;
    int split = !sum ? -1 : half_mean ? 32 - ib_rice_leading_zeros(half_mean) : 0;
    uint32_t length = (uint32_t)(block.opens_row * bits + ib_rice_split_bits(bits));
    if (split >= ib_rice_raw_split(bits)) {
        split = ib_rice_raw_split(bits);
        length += (uint32_t)(block.count * bits);
    } else if (split >= 0) {
        length += (uint32_t)(block.count * (split + 1));
        for (int k = block.opens_row; k < block.count; k++)
            length += ib_rice_folded_at(args->pixels, bits, block.first + k) >> split;
    }
    args->splits[item] = (int8_t)split;
    args->lengths[item] = length;
}

IB_INLINE void ib_rice_measure(const ib_rice_encode_args *args, int64_t item) {
    if (args->bits == 8) ib_rice_measure_as(args, item, 8);
    if (args->bits == 16) ib_rice_measure_as(args, item, 16);
    if (args->bits == 32) ib_rice_measure_as(args, item, 32);
}

/* A block shares its first and last words with its neighbours. Their bits are apart, so adding joins them. */
typedef struct {
    int32_t *next;
    const int32_t *first;
    uint64_t window; /* its low `count` bits are still to be written */
    int count;
} ib_bit_writer;

/* Writes a value in up to 32 bits. */
IB_INLINE void ib_bits_put(ib_bit_writer *w, uint32_t value, int count) {
    w->window = w->window << count | value;
    w->count += count;
    if (w->count < 32) return;
    w->count -= 32;
    const int32_t word = (int32_t)ib_reverse_bytes_32((uint32_t)(w->window >> w->count));
    if (w->next == w->first)
        ib_atomic_add_i32(w->next, word);
    else
        *w->next = word;
    w->next++;
}

IB_INLINE void ib_rice_encode(const ib_rice_encode_args *args, int64_t item) {
    const ib_rice_block block = ib_rice_block_of(args, item);
    const int bits = (int)args->bits, split = args->splits[item];
    const int64_t position = args->starts[block.row] * 8 + (block.opens_row ? 0 : args->lengths[item - 1]);
    ib_bit_writer w = {args->heap + (position >> 5), args->heap + (position >> 5), 0, (int)(position & 31)};
    if (block.opens_row)
        ib_bits_put(&w, ib_rice_pixel(args->pixels, bits, block.first) ^ (uint32_t)args->flip, bits);
    ib_bits_put(&w, (uint32_t)(split + 1), ib_rice_split_bits(bits));
    for (int k = 0; k < block.count && split >= 0; k++) {
        const uint32_t folded =
            k < block.opens_row ? 0 : ib_rice_folded_at(args->pixels, bits, block.first + k);
        if (split == ib_rice_raw_split(bits)) {
            ib_bits_put(&w, folded, bits);
            continue;
        }
        int length = (int)(folded >> split) + 1 + split;
        for (; length > 32; length -= 7) ib_bits_put(&w, 0, 7); /* leaves room for the one and 24 low bits */
        ib_bits_put(&w, 1u << split | (folded & ((1u << split) - 1)), length);
    }
    if (w.count)
        ib_atomic_add_i32(w.next, (int32_t)ib_reverse_bytes_32((uint32_t)(w.window << (32 - w.count))));
}

#endif
