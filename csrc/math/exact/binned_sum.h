/* The exact sums of a weighted histogram: a small superaccumulator for each bin. Only integer additions
 * change one, so threads can share it, in any order.
 *
 * A bin is an array of 64-bit words. The first two count its +inf and its -inf (a NaN counts as both). The
 * rest are limbs: fixed-point digits, of which limb k has the weight 2^(26 (first_limb + k) - 1074). */
#ifndef IB_MATH_EXACT_BINNED_SUM_H
#define IB_MATH_EXACT_BINNED_SUM_H

#include "math/intrinsics.h"

#define IB_BINNED_LIMB_BITS 26
#define IB_BINNED_LIMB_MASK ((1 << IB_BINNED_LIMB_BITS) - 1)
#define IB_BINNED_MOST_TERMS (1ll << 36) /* cannot overflow a word */
#define IB_BINNED_INFINITIES 2
#define IB_BINNED_TOP_LIMBS 5 /* the three of the largest term, and two for carries */

typedef struct {
    int32_t words; /* of each bin; 1 for a sum of integers */
    int32_t first_limb;
    int32_t narrow; /* rounds to odd, so that a cast to a narrower float is correctly rounded */
} ib_binned_format;

/* What one double adds to its bin: amount[k] goes to word `word + k`. */
typedef struct {
    int word;
    int64_t amount[3];
} ib_deposit;

/* The position of the last bit of a double with this biased exponent, counted from 2^-1074. */
IB_INLINE uint32_t ib_binned_place(uint32_t exponent) { return exponent - (exponent != 0); }

/* Even for an x outside the format's range, the words are within the bin. There are no branches, so that a
 * loop over this vectorises. */
IB_INLINE ib_deposit ib_deposit_of(double x, ib_binned_format format) {
    const uint64_t bits = ib_bits_f64(x), fraction = bits & 0xfffffffffffffull, negative = bits >> 63;
    const uint32_t place = ib_binned_place((uint32_t)(bits >> 52) & 0x7ff);
    const uint64_t shift = place % IB_BINNED_LIMB_BITS, is_nan = fraction != 0;
    const uint64_t significand = fraction | (uint64_t)(bits << 1 >> 53 != 0) << 52;
    const int64_t whole = (int64_t)((significand ^ (0 - negative)) + negative);
    const int64_t lower = (int64_t)((uint64_t)whole << shift), upper = whole >> (IB_BINNED_LIMB_BITS - shift);
    const uint32_t limb = place / IB_BINNED_LIMB_BITS - (uint32_t)format.first_limb;
    const bool inside = limb <= (uint32_t)(format.words - IB_BINNED_INFINITIES - IB_BINNED_TOP_LIMBS);
    const bool finite = place != 2046;
    const ib_deposit deposit = {finite ? IB_BINNED_INFINITIES + (inside ? (int)limb : 0) : 0,
                                {finite ? lower & IB_BINNED_LIMB_MASK : (int64_t)(is_nan | (negative ^ 1)),
                                 finite ? upper & IB_BINNED_LIMB_MASK : (int64_t)(is_nan | negative),
                                 finite ? upper >> IB_BINNED_LIMB_BITS : 0}};
    return deposit;
}

/* Propagates the carries, and leaves the sum's magnitude in the limbs. Returns whether the sum is
 * negative. */
IB_INLINE bool ib_binned_carry(int64_t *limb, int count) {
    int64_t carry = 0;
    for (int k = 0; k < count; k++) carry = (limb[k] + carry) >> IB_BINNED_LIMB_BITS;
    const int64_t sign = carry >> 63;
    carry = 0;
    for (int k = 0; k < count; k++) {
        const int64_t total = (limb[k] ^ sign) - sign + carry;
        limb[k] = total & IB_BINNED_LIMB_MASK;
        carry = total >> IB_BINNED_LIMB_BITS;
    }
    return sign != 0;
}

/* The bits of a bin's sum, rounded once. An exact zero is +0. Overwrites the words. */
IB_INLINE uint64_t ib_binned_round(int64_t *words, ib_binned_format format) {
    const uint64_t infinity = ib_bits_f64(ib_inf_f64());
    if (words[0] && words[1]) return ib_bits_f64(ib_nan_f64());
    if (words[0] || words[1]) return infinity | (uint64_t)(words[1] != 0) << 63;
    int64_t *limb = words + IB_BINNED_INFINITIES;
    int top = format.words - IB_BINNED_INFINITIES - 1;
    const uint64_t sign = (uint64_t)ib_binned_carry(limb, top + 1) << 63;
    while (top >= 0 && limb[top] == 0) top--;
    if (top < 0) return 0;

    const int top_bits = (int)(ib_bits_f32((float)(limb[top] & ~(limb[top] >> 1))) >> 23) - 126;
    const int length = (format.first_limb + top) * IB_BINNED_LIMB_BITS + top_bits;
    const int last_place = length > 53 ? length - 53 : 0;
    uint64_t kept = 0, lost = 0; /* `kept` ends in the rounding bit */
    for (int k = top; k >= 0; k--) {
        const uint64_t digit = (uint64_t)limb[k];
        const int shift = (format.first_limb + k) * IB_BINNED_LIMB_BITS - (last_place - 1);
        kept |= shift >= 0 ? digit << shift : shift > -64 ? digit >> -shift : 0;
        lost |= shift >= 0 ? 0 : shift > -64 ? digit << (64 + shift) : digit;
    }
    const uint64_t half = kept & 1, sticky = lost != 0, significand = kept >> 1;
    const uint64_t rounded =
        format.narrow ? significand | half | sticky : significand + (half & (sticky | significand));
    /* The significand's leading bit adds the 1 that the exponent lacks. */
    return sign | (last_place >= 2046 ? infinity : ((uint64_t)last_place << 52) + rounded);
}

/* Adds up a bin's copies, which are `spacing` words apart. Returns the bits of its int64 or float64
 * result. */
IB_INLINE uint64_t ib_binned_result(int64_t *words, int copies, int64_t spacing, ib_binned_format format) {
    uint64_t *total = (uint64_t *)words;
    for (int copy = 1; copy < copies; copy++)
        for (int k = 0; k < format.words; k++) total[k] += total[copy * spacing + k];
    return format.words == 1 ? total[0] : ib_binned_round(words, format);
}

#endif
