/* The RICE_1 code of FITS (the FITS Standard 4.0, section 10.4.1; Rice, Yeh and Miller 1993).
 *
 * A tile is a stream of bits, most significant first: its first pixel in full, and then blocks of pixels.
 * A pixel is coded as its difference from the one before, which wraps, and is folded so that 0, -1, 1, -2
 * become 0, 1, 2, 3. A block begins with its `split` plus 1, and the split says how its differences follow:
 *   -1              not at all, since they are 0
 *   the raw split   in full
 *   any between     the difference >> split as that many zeros and a one, and then its low `split` bits
 * Zeros fill the last byte. */
#ifndef IB_MATH_FITS_RICE_H
#define IB_MATH_FITS_RICE_H

#include "math/intrinsics.h"

/* `bits` is the width of a pixel: 8, 16 or 32. */
IB_INLINE int ib_rice_split_bits(int bits) { return bits == 8 ? 3 : bits == 16 ? 4 : 5; }
IB_INLINE int ib_rice_raw_split(int bits) { return bits == 8 ? 6 : bits == 16 ? 14 : 25; }

IB_INLINE uint32_t ib_rice_fold(int32_t difference) {
    return (uint32_t)difference << 1 ^ (uint32_t)(difference >> 31);
}
IB_INLINE uint32_t ib_rice_unfold(uint32_t folded) { return folded >> 1 ^ (0u - (folded & 1)); }

/* Of a word that is not 0. */
IB_INLINE int ib_rice_leading_zeros(uint32_t x) {
#ifdef __CUDACC_RTC__
    return __clz((int)x);
#else
    return __builtin_clz(x);
#endif
}

#endif
