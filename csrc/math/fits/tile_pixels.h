/* From the integers of decoded tiles to a box of the image's stored pixels. An item is a pixel of the box, so
 * a warp reads and writes neighbours. Floats are unquantized as in the FITS Standard 4.0, section 10.2, in
 * float64 and with CFITSIO's order of operations. */
#ifndef IB_MATH_FITS_TILE_PIXELS_H
#define IB_MATH_FITS_TILE_PIXELS_H

#include "math/atomics.h"
#include "math/intrinsics.h"

#define IB_DITHER_VALUES 10000

/* The box along one axis, counted from the start of its first tile. */
typedef struct {
    int64_t count, start, step;
    int64_t side, length; /* of a whole tile, and of the image */
    int64_t tiles;        /* that hold pixels of the box. Only those are numbered */
} ib_tile_axis;

typedef struct {
    double scale, zero;
    int64_t blank;  /* the code of a missing pixel, or a number that is no code */
    int64_t dither; /* the place of its first pixel in the endless sequence of dither values */
    int64_t plain;  /* where its pixels begin in `plain`, or -1 if it has codes */
} ib_tile_terms;

typedef struct {
    void *out;
    const void *codes, *plain;
    const ib_tile_axis *axes;
    const ib_tile_terms *terms;
    /* The sequence is made of rounds, each a tail of `noise`. Round k starts at rounds[k], and the last of
     * the IB_DITHER_VALUES + 1 entries is the period. */
    const float *noise;
    const int32_t *rounds;
    int64_t *damaged; /* is lowered to the number of any tile with a code that no stored pixel can hold */
    int64_t ndim, pitch, bits, bitpix;
    int64_t keeps_zeros; /* SUBTRACTIVE_DITHER_2 */
    int64_t blank;       /* the stored integer for a missing pixel, or a number that none can hold */
} ib_tile_pixels_args;

typedef struct {
    int64_t tile, index;
    int64_t run; /* pixels of the box from here on that are in this row of the tile */
} ib_tile_place;

IB_INLINE ib_tile_place ib_tile_locate(const ib_tile_pixels_args *args, int64_t item) {
    ib_tile_place place = {0, 0, 0};
    int64_t tiles = 1, pixels = 1;
    IB_NO_UNROLL
    for (int64_t k = args->ndim - 1; k >= 0; k--) {
        const ib_tile_axis axis = args->axes[k];
        const int64_t rest = item / axis.count, i = item - rest * axis.count, at = axis.start + i * axis.step;
        const int64_t tile = at / axis.side, offset = at - tile * axis.side;
        const int64_t to_edge = axis.length - tile * axis.side,
                      side = to_edge < axis.side ? to_edge : axis.side;
        if (k == args->ndim - 1) {
            const int64_t in_tile = (side - offset - 1) / axis.step + 1;
            place.run = in_tile < axis.count - i ? in_tile : axis.count - i;
        }
        place.tile += (axis.step >= axis.side ? i : tile) * tiles;
        place.index += offset * pixels;
        tiles *= axis.tiles;
        pixels *= side;
        item = rest;
    }
    return place;
}

/* The index in `noise` of a place in the sequence. Rounds differ little in length, so the guess is close. */
IB_INLINE int ib_dither_index(const int32_t *rounds, int64_t place) {
    const int32_t period = rounds[IB_DITHER_VALUES], at = (int32_t)(place % period);
    int k = at / (period / IB_DITHER_VALUES + 1);
    while (rounds[k] > at) k--;
    while (rounds[k + 1] <= at) k++;
    return IB_DITHER_VALUES - (rounds[k + 1] - at);
}

/* As everywhere in FITS, bytes are unsigned. */
IB_INLINE int32_t ib_tile_code(const void *codes, int64_t bits, int64_t at) {
    return bits == 8    ? ((const uint8_t *)codes)[at]
           : bits == 16 ? ((const int16_t *)codes)[at]
                        : ((const int32_t *)codes)[at];
}

/* An exact zero is -2147483647 in the standard, and -2147483646 in CFITSIO. Neither writes the other as data.
 */
IB_INLINE bool ib_tile_is_zero(int32_t code, bool keeps_zeros) {
    return (uint32_t)code - 0x80000001u < 2u * keeps_zeros;
}

IB_INLINE bool ib_tile_is_blank(int32_t code, const ib_tile_terms *terms) {
    const int32_t has_blank = terms->blank == (int32_t)terms->blank ? -1 : 0;
    return ((code ^ (int32_t)terms->blank) | ~has_blank) == 0;
}

/* Stores one pixel, and returns whether it fits. `bitpix` is the arguments', which a loop passes as a
 * constant. */
IB_INLINE bool ib_tile_store(const ib_tile_pixels_args *args, int64_t bitpix, const ib_tile_terms *terms,
                             int32_t code, float noise, int64_t item) {
    const bool is_blank = ib_tile_is_blank(code, terms);
    if (bitpix < 0) {
        const double value = ((double)code - (double)noise + 0.5) * terms->scale + terms->zero;
        /* Masks, since gcc does not vectorise the same choices as branches. */
        const int32_t kept = ib_tile_is_zero(code, args->keeps_zeros) - 1, blank = -(int32_t)is_blank;
        const float single = ib_from_bits_f32((ib_bits_f32((float)value) & (uint32_t)kept) | (uint32_t)blank);
        const double wide = ib_from_bits_f64((ib_bits_f64(value) & (uint64_t)kept) | (uint64_t)blank);
        if (bitpix == -32) ((float *)args->out)[item] = single != single ? ib_nan_f32() : single;
        if (bitpix == -64) ((double *)args->out)[item] = wide != wide ? ib_nan_f64() : wide;
        return true;
    }
    if (bitpix == 64) {
        ((int64_t *)args->out)[item] = is_blank ? args->blank : code;
        return true;
    }
    const int32_t value = is_blank ? (int32_t)args->blank : code;
    if (bitpix == 8) ((uint8_t *)args->out)[item] = (uint8_t)value;
    if (bitpix == 16) ((int16_t *)args->out)[item] = (int16_t)value;
    if (bitpix == 32) ((int32_t *)args->out)[item] = value;
    const int32_t kept = bitpix == 8 ? (uint8_t)value : bitpix == 16 ? (int16_t)value : value;
    return (kept == value) & (!is_blank | (args->blank == (int32_t)args->blank));
}

IB_INLINE void ib_tile_copy_plain(const ib_tile_pixels_args *args, int64_t from, int64_t item) {
    const int64_t width = args->bitpix < 0 ? -args->bitpix : args->bitpix;
    if (width == 8) ((uint8_t *)args->out)[item] = ((const uint8_t *)args->plain)[from];
    if (width == 16) ((uint16_t *)args->out)[item] = ((const uint16_t *)args->plain)[from];
    if (width == 32) ((uint32_t *)args->out)[item] = ((const uint32_t *)args->plain)[from];
    if (width == 64) ((uint64_t *)args->out)[item] = ((const uint64_t *)args->plain)[from];
}

IB_INLINE void ib_tile_pixels(const ib_tile_pixels_args *args, int64_t item) {
    const ib_tile_place place = ib_tile_locate(args, item);
    const ib_tile_terms terms = args->terms[place.tile];
    if (terms.plain >= 0) {
        ib_tile_copy_plain(args, terms.plain + place.index, item);
        return;
    }
    const int32_t code = ib_tile_code(args->codes, args->bits, place.tile * args->pitch + place.index);
    const float noise =
        args->bitpix < 0 ? args->noise[ib_dither_index(args->rounds, terms.dither + place.index)] : 0;
    if (!ib_tile_store(args, args->bitpix, &terms, code, noise, item))
        ib_atomic_min_i64(args->damaged, place.tile);
}

#endif
