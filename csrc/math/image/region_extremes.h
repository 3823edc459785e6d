/* The least and the greatest element of each region. NaN is left out, -0 is below +0, and of equal elements
 * the first counts. */
#ifndef IB_MATH_IMAGE_REGION_EXTREMES_H
#define IB_MATH_IMAGE_REGION_EXTREMES_H

#include "math/image/region_folds.h"

/* Keys are ordered as their values are. A place is an index of `values`, or -1 if there is no value. */
typedef struct {
    int64_t least, greatest, least_place, greatest_place;
} ib_extremes;

typedef struct {
    ib_fold fold;
    const int64_t *values; /* the bits of int64, uint64 or float64 */
    int64_t is_unsigned, is_float;
} ib_region_extremes_args;

IB_INLINE void ib_extremes_merge(ib_extremes *found, ib_extremes later) {
    if (found->least_place < 0) *found = later;
    const bool is_less = later.least<found->least, is_greater = later.greatest> found->greatest;
    found->least = is_less ? later.least : found->least;
    found->least_place = is_less ? later.least_place : found->least_place;
    found->greatest = is_greater ? later.greatest : found->greatest;
    found->greatest_place = is_greater ? later.greatest_place : found->greatest_place;
}

IB_INLINE void ib_region_extremes(const ib_region_extremes_args *args, int64_t item) {
    const ib_piece piece = ib_piece_of(&args->fold, item);
    const ib_extremes *parts = (const ib_extremes *)args->fold.parts;
    const int64_t magnitude = 0x7fffffffffffffffll, infinity = 0x7ff0000000000000ll;
    const int64_t float_bits = args->is_float ? magnitude : 0, flip = args->is_unsigned ? ~magnitude : 0;
    ib_extremes found = {0, 0, -1, -1};
    for (int64_t k = piece.first; k < piece.end; k++) {
        if (parts) {
            if (parts[k].least_place >= 0) ib_extremes_merge(&found, parts[k]);
            continue;
        }
        const int64_t bits = args->values[k], key = bits ^ (bits >> 63 & float_bits) ^ flip;
        const ib_extremes one = {key, key, k, k};
        if ((bits & float_bits) <= infinity) ib_extremes_merge(&found, one);
    }
    ((ib_extremes *)args->fold.states)[item] = found;
}

#endif
