/* Sparse sets of pixels. A frame is cut into cells of 8 × 8, and a mask has a word for each cell: a byte for
 * each of its rows, and a bit for each pixel of that. One more ring of cells surrounds the frame, so that a
 * window needs no test for the edge. No mask has a bit there. */
#ifndef IB_MATH_ASTRO_CELL_MASKS_H
#define IB_MATH_ASTRO_CELL_MASKS_H

#include "math/types.h"

#define IB_CELL 8

typedef struct {
    uint64_t *grown;
    const uint64_t *mask;
    const uint64_t *within; /* or NULL */
    int64_t across;         /* cells, with the ring */
    int64_t reach;          /* from 1 to IB_CELL */
} ib_mask_growth;

/* The pixels of a cell that are within `reach` of a set one in their row. */
IB_INLINE uint64_t ib_grown_sideways(const uint64_t *cell, int reach) {
    if (!(cell[-1] | cell[0] | cell[1])) return 0;
    uint64_t grown = cell[0];
    for (int k = 1; k <= reach; k++) {
        const uint64_t first = 0x0101010101010101ull * ((1u << k) - 1), last = first << (IB_CELL - k);
        grown |= (cell[0] << k & ~first) | (cell[-1] >> (IB_CELL - k) & first);
        grown |= (cell[0] >> k & ~last) | (cell[1] << (IB_CELL - k) & last);
    }
    return grown;
}

/* Dilation by a square. An item is a cell, from the first inside the ring to the last. */
IB_INLINE void ib_grow_cell_mask(const ib_mask_growth *args, int64_t item) {
    const int64_t cell = item + args->across + 1;
    const uint64_t *centre = args->mask + cell;
    const int reach = (int)args->reach;
    uint64_t grown = 0;
    if (!args->within || args->within[cell]) {
        const uint64_t above = ib_grown_sideways(centre - args->across, reach);
        const uint64_t level = ib_grown_sideways(centre, reach);
        const uint64_t below = ib_grown_sideways(centre + args->across, reach);
        if (above | level | below) {
            uint64_t downward = level, upward = level;
            for (int k = 1; k <= reach; k++) {
                downward = downward << IB_CELL | (above >> (64 - IB_CELL * k) & 0xff);
                upward = upward >> IB_CELL | below >> IB_CELL * (k - 1) << (64 - IB_CELL);
                grown |= level | downward | upward;
            }
            if ((cell + 1) % args->across < 2) grown = 0; /* the ring */
            if (args->within) grown &= args->within[cell];
        }
    }
    args->grown[cell] = grown;
}

/* The index, in an image that includes the ring, of the first pixel of one byte of a mask. */
IB_INLINE int64_t ib_first_pixel_of_byte(int64_t byte, int64_t across) {
    const int64_t cell = byte / IB_CELL, band = cell / across;
    return ((band * IB_CELL + byte % IB_CELL) * across + cell - band * across) * IB_CELL;
}

/* Loops over the pixels x of a byte. The second may set bits in the variables that it names. A GPU's thread
 * takes the wanted ones in turn. The CPU takes all as one vector, so the results of the others are arbitrary.
 */
#ifdef __CUDACC_RTC__
#define IB_FOR_WANTED(x, wanted) IB_NO_UNROLL for (int x = 0; x < IB_CELL; x++) if (wanted >> x & 1)
#define IB_FOR_WANTED_BITS(x, wanted, ...) IB_FOR_WANTED(x, wanted)
#else
#define IB_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define IB_FOR_WANTED(x, wanted)                                                                             \
    (void)wanted;                                                                                            \
    IB_PRAGMA(omp simd) for (int x = 0; x < IB_CELL; x++)
#define IB_FOR_WANTED_BITS(x, wanted, ...)                                                                   \
    IB_PRAGMA(omp simd reduction(| : __VA_ARGS__)) for (int x = 0; x < IB_CELL; x++)
#endif

#endif
