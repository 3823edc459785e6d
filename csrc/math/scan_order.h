/* The fixed order of a scan by an associative op.
 *
 * A line is cut into blocks of IB_SCAN_BLOCK elements, and each block is scanned by itself. The blocks' ends
 * form level 0, which is cut and scanned in the same way. The ends of its whole blocks form level 1, and so
 * on. An element's result is its running result in its block, combined with one carry from each level in
 * turn: the running result there just before the entry that covers the element, unless that entry starts a
 * block. So the order depends on the element's index alone, and a sum of non-negative values never falls. */
#ifndef IB_MATH_SCAN_ORDER_H
#define IB_MATH_SCAN_ORDER_H

#include "math/scalar/scalar.h"

#define IB_SCAN_BLOCK_LOG2 8
#define IB_SCAN_BLOCK (1 << IB_SCAN_BLOCK_LOG2)
#define IB_MAX_SCAN_LEVELS 4 /* enough for lines of 2^40 elements */

/* The entry of a level that covers a block. For the number of blocks, it is the level's length. */
IB_INLINE int64_t ib_scan_entry(int64_t block, int level) { return block >> level * IB_SCAN_BLOCK_LOG2; }

IB_INLINE bool ib_has_carry(int64_t block, int level) {
    return (ib_scan_entry(block, level) & (IB_SCAN_BLOCK - 1)) != 0;
}

IB_INLINE int ib_scan_levels(int64_t blocks) {
    int levels = 0;
    while (ib_scan_entry(blocks - 1, levels) > 0) levels++;
    return levels;
}

/* A float product is a mantissa and an exponent. Each end and carry is normalised, so that no block can
 * overflow or underflow. These scale the mantissa, and return what to add to the exponent. */
IB_INLINE int32_t ib_normalise_f64(double *mantissa) {
    const int32_t exponent = ib_exponent_f64(*mantissa);
    *mantissa = ib_mantissa_f64(*mantissa);
    return exponent;
}

#ifndef IB_WITHOUT_COMPLEX
IB_INLINE int32_t ib_normalise_c128(ib_c128 *z) {
    const int32_t exponent = ib_exponent_f64(ib_fmax_f64(ib_absolute_f64(z->re), ib_absolute_f64(z->im)));
    *z = ib_make_c128(ib_ldexp_f64(z->re, -exponent), ib_ldexp_f64(z->im, -exponent));
    return exponent;
}
#endif

#endif
