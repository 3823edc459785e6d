/* Decoding Rice tiles, whose bytes may be anything. An item is a tile: where a code starts is known only
 * from the one before. One run takes a slice of each tile's pixels, so that a huge tile makes no long kernel.
 *
 * Whatever the bytes, an item reads only the heap's words that hold its tile, writes only its own codes, and
 * takes time in step with its bytes and its slice. A tile is either decoded in full or reported. */
#ifndef IB_MATH_FITS_RICE_DECODE_H
#define IB_MATH_FITS_RICE_DECODE_H

#include "math/atomics.h"
#include "math/fits/rice.h"

/* What is kept of a tile from one slice to the next. */
typedef struct {
    int64_t position, end;   /* in bits of the heap, with position < end at first */
    int64_t pixels;          /* 0 for a tile to pass over */
    int64_t previous, split; /* the last pixel, and its block's split */
} ib_rice_tile;

typedef struct {
    const uint32_t *heap; /* the file's bytes, as they are */
    int64_t heap_words;
    ib_rice_tile *tiles;
    uint64_t *codes;  /* the pixels, `bits` wide */
    int64_t *damaged; /* is lowered to the number of any damaged tile */
    int64_t pitch;    /* words of `codes` for each tile */
    int64_t bits, block;
    int64_t first, end; /* the slice, at multiples of 8 pixels */
} ib_rice_decode_args;

/* A reader that runs past its tile sees the last word again, and its position tells. */
typedef struct {
    const uint32_t *heap;
    int64_t next, last; /* words */
    uint64_t window;    /* `count` bits from the top, and then zeros */
    int count;
    uint32_t ahead; /* word `next`, which is loaded early to hide the latency */
} ib_bit_reader;

IB_INLINE int64_t ib_bits_position(const ib_bit_reader *r) { return r->next * 32 - r->count; }

/* The next 32 bits. */
IB_INLINE uint32_t ib_bits_peek(ib_bit_reader *r) {
    if (r->count < 32) {
        r->window |= (uint64_t)ib_reverse_bytes_32(r->ahead) << (32 - r->count);
        r->count += 32;
        r->next++;
        r->ahead = r->heap[r->next < r->last ? r->next : r->last];
    }
    return (uint32_t)(r->window >> 32);
}

/* Drops up to 32 bits, which have been peeked at. */
IB_INLINE void ib_bits_skip(ib_bit_reader *r, int count) {
    r->window <<= count;
    r->count -= count;
}

IB_INLINE uint32_t ib_bits_take(ib_bit_reader *r, int count) {
    const uint32_t value = (uint32_t)((uint64_t)ib_bits_peek(r) >> (32 - count));
    ib_bits_skip(r, count);
    return value;
}

IB_INLINE ib_bit_reader ib_bits_at(const uint32_t *heap, int64_t position, int64_t end) {
    const int64_t word = position >> 5, last = (end - 1) >> 5;
    ib_bit_reader r = {heap, word, last, 0, 0, heap[word < last ? word : last]};
    ib_bits_take(&r, (int)(position & 31));
    return r;
}

/* Reads one folded difference, or returns false. One bit more than a pixel has is no damage: an encoder
 * need not wrap its differences. */
IB_INLINE bool ib_rice_read(ib_bit_reader *r, int split, int bits, uint32_t *folded) {
    if (split < 0 || split == ib_rice_raw_split(bits)) {
        *folded = split < 0 ? 0 : ib_bits_take(r, bits);
        return true;
    }
    uint64_t high = 0;
    for (; !ib_bits_peek(r); high += 32) {
        if (r->next > r->last + 1) return false;
        ib_bits_skip(r, 32);
    }
    const int zeros = ib_rice_leading_zeros(ib_bits_peek(r));
    ib_bits_skip(r, zeros + 1);
    high += (uint64_t)zeros;
    *folded = (uint32_t)high << split | ib_bits_take(r, split);
    return !(high >> (bits + (bits < 32) - split));
}

/* Keeps the tile's state for the next slice, or reports it. After its last pixel only padding may be left. */
IB_INLINE void ib_rice_end_slice(const ib_rice_decode_args *args, int64_t item, ib_rice_tile tile,
                                 bool is_sound) {
    const int64_t left = tile.end - tile.position;
    is_sound &= left >= 0;
    if (is_sound && args->end >= tile.pixels) {
        ib_bit_reader r = ib_bits_at(args->heap, tile.position, tile.end);
        is_sound = left < 8 && !ib_bits_take(&r, (int)left);
    }
    if (!is_sound) {
        tile.pixels = 0;
        ib_atomic_min_i64(args->damaged, item);
    }
    args->tiles[item] = tile;
}

/* A warp's threads write far apart, so each gathers a whole word before it stores. */
IB_INLINE void ib_rice_decode(const ib_rice_decode_args *args, int64_t item) {
    ib_rice_tile tile = args->tiles[item];
    if (args->first >= tile.pixels) return;
    const int bits = (int)args->bits;
    const int64_t count = (args->end < tile.pixels ? args->end : tile.pixels) - args->first;
    uint64_t *out = args->codes + item * args->pitch + args->first * bits / 64, word = 0;
    ib_bit_reader r = ib_bits_at(args->heap, tile.position, tile.end);
    uint32_t pixel = args->first ? (uint32_t)tile.previous : ib_bits_take(&r, bits), folded = 0;
    int64_t left_in_block = (args->block - args->first % args->block) % args->block;
    int split = (int)tile.split, filled = 0;
    bool is_sound = true;
    for (int64_t k = 0; k < count && is_sound; k++, left_in_block--) {
        if (!left_in_block) {
            split = (int)ib_bits_take(&r, ib_rice_split_bits(bits)) - 1;
            left_in_block = args->block;
        }
        is_sound = split <= ib_rice_raw_split(bits) && ib_rice_read(&r, split, bits, &folded);
        pixel += ib_rice_unfold(folded);
        word |= (uint64_t)(pixel & ~0u >> (32 - bits)) << filled;
        filled = (filled + bits) & 63;
        if (!filled) {
            *out++ = word;
            word = 0;
        }
    }
    if (filled) *out = word;
    tile.position = ib_bits_position(&r);
    tile.previous = pixel;
    tile.split = split;
    ib_rice_end_slice(args, item, tile, is_sound);
}

#endif
