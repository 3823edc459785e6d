/* An exact sum written out as doubles, so that it can be kept, sent elsewhere and added to another.
 *
 * First come the two double-doubles, of values and of errors. Each double after those is an entry for one
 * limb of the superaccumulator, or 0. pkg/isobit/_reductions/partial_sums.py knows this layout too. */
#ifndef IB_MATH_EXACT_PARTIAL_SUM_H
#define IB_MATH_EXACT_PARTIAL_SUM_H

#include "math/exact/moments.h"

#define IB_DD_PLANES 4

/* An entry is ±(limb[k] * IB_ENTRY_PLACES + k), which a double holds exactly. */
#define IB_ENTRY_PLACES 256

/* Writes `planes` doubles, `stride` apart. Unless the last is 0, there may not have been room for every
 * entry. Overwrites the superaccumulator, which may be NULL. */
IB_INLINE void ib_sum_export(double *out, int64_t stride, int planes, ib_sum sum,
                             ib_superaccumulator *superaccumulator) {
    out[0] = sum.values.hi;
    out[stride] = ib_dd_low_part(sum.values);
    out[2 * stride] = sum.errors.hi;
    out[3 * stride] = sum.errors.lo;
    int plane = IB_DD_PLANES;
    if (superaccumulator && superaccumulator->load) {
        const int64_t sign = ib_superaccumulator_take_sign(superaccumulator) ? -1 : 1;
        IB_NO_UNROLL
        for (int k = 0; k < IB_LIMBS && plane < planes; k++)
            if (superaccumulator->limb[k])
                out[plane++ * stride] = (double)(sign * (superaccumulator->limb[k] * IB_ENTRY_PLACES + k));
    }
    IB_NO_UNROLL
    for (; plane < planes; plane++) out[plane * stride] = 0;
}

IB_RARE void ib_superaccumulator_add_entry(ib_superaccumulator *superaccumulator, double entry) {
    const uint64_t bits = (uint64_t)ib_magnitude_f64(entry);
    const int place = (int)(bits % IB_ENTRY_PLACES);
    /* No sum reaches the last limbs, and adding there would overrun. */
    if (place < IB_LIMBS - 2)
        ib_superaccumulator_add_bits(superaccumulator, bits / IB_ENTRY_PLACES, 32 * (place - IB_UNIT_LIMB),
                                     entry < 0);
}

#endif
