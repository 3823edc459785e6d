/* The extreme of the pixels at given offsets from each item, in a flat padded image. It serves footprints
 * that are too large for a stencil, span more than two axes, or have heights. */
#ifndef IB_MATH_IMAGE_TAPS_H
#define IB_MATH_IMAGE_TAPS_H

#include "math/image/pixel_keys.h"
#include "math/intrinsics.h"

typedef struct {
    void *out;
    const void *pixels;
    const int64_t *offsets;
    /* NULL, or of the pixels' type, which is then float64 or int64. They are added for a maximum and
     * subtracted for a minimum. The caller has made sure that no integer overflows. */
    const void *heights;
    int64_t count, itemsize;
    int64_t continues; /* whether `out` already holds an extreme, which then takes part. Not with heights */
    ib_key_rule rule;
} ib_taps;

/* The most items that one call takes. */
#ifdef __CUDACC_RTC__
#define IB_TAP_LANES 1
#else
#define IB_TAP_LANES 512
#endif

#define IB_DEFINE_LEAST_OF_TAPS(bits)                                                                        \
    IB_INLINE void ib_least_of_taps_i##bits(const ib_taps *t, int64_t item, int lanes) {                     \
        ib_i##bits least[IB_TAP_LANES], *out = (ib_i##bits *)t->out + item;                                  \
        for (int w = 0; w < lanes; w++) least[w] = IB_GREATEST_KEY(bits);                                    \
        for (int64_t k = -t->continues; k < t->count; k++) {                                                 \
            const ib_i##bits *tap = k < 0 ? out : (const ib_i##bits *)t->pixels + item + t->offsets[k];      \
            for (int w = 0; w < lanes; w++) {                                                                \
                const ib_i##bits key = ib_key_of_pixel_i##bits(tap[w], t->rule);                             \
                least[w] = key < least[w] ? key : least[w];                                                  \
            }                                                                                                \
        }                                                                                                    \
        for (int w = 0; w < lanes; w++) out[w] = ib_pixel_of_key_i##bits(least[w], t->rule);                 \
    }
IB_DEFINE_LEAST_OF_TAPS(8)
IB_DEFINE_LEAST_OF_TAPS(16)
IB_DEFINE_LEAST_OF_TAPS(32)
IB_DEFINE_LEAST_OF_TAPS(64)
#undef IB_DEFINE_LEAST_OF_TAPS

/* A maximum is the minimum of the complements. */
IB_INLINE void ib_least_under_heights_i64(const ib_taps *t, int64_t item, int lanes) {
    int64_t least[IB_TAP_LANES];
    for (int w = 0; w < lanes; w++) least[w] = IB_GREATEST_KEY(64);
    for (int64_t k = 0; k < t->count; k++) {
        const int64_t *tap = (const int64_t *)t->pixels + item + t->offsets[k];
        const int64_t height = ((const int64_t *)t->heights)[k];
        for (int w = 0; w < lanes; w++) {
            const int64_t value = (tap[w] ^ t->rule.flip) - height;
            least[w] = value < least[w] ? value : least[w];
        }
    }
    for (int w = 0; w < lanes; w++) ((int64_t *)t->out)[item + w] = least[w] ^ t->rule.flip;
}

/* A NaN fails both comparisons, so the two extremes stay crossed if there is nothing else. A zero is +0. */
IB_INLINE void ib_least_under_heights_f64(const ib_taps *t, int64_t item, int lanes) {
    const double sign = t->rule.flip ? -1 : 1;
    double least[IB_TAP_LANES], greatest[IB_TAP_LANES];
    for (int w = 0; w < lanes; w++) least[w] = ib_inf_f64(), greatest[w] = -ib_inf_f64();
    for (int64_t k = 0; k < t->count; k++) {
        const double *tap = (const double *)t->pixels + item + t->offsets[k];
        const double height = ((const double *)t->heights)[k];
        for (int w = 0; w < lanes; w++) {
            const double value = ib_fma_f64(sign, tap[w], -height);
            least[w] = value < least[w] ? value : least[w];
            greatest[w] = value > greatest[w] ? value : greatest[w];
        }
    }
    for (int w = 0; w < lanes; w++)
        ((double *)t->out)[item + w] = least[w] <= greatest[w] ? sign * least[w] + 0.0 : ib_nan_f64();
}

IB_INLINE void ib_extremes_of_taps(const ib_taps *t, int64_t item, int lanes) {
    if (t->heights && t->rule.fold)
        ib_least_under_heights_f64(t, item, lanes);
    else if (t->heights)
        ib_least_under_heights_i64(t, item, lanes);
    else if (t->itemsize == 1)
        ib_least_of_taps_i8(t, item, lanes);
    else if (t->itemsize == 2)
        ib_least_of_taps_i16(t, item, lanes);
    else if (t->itemsize == 4)
        ib_least_of_taps_i32(t, item, lanes);
    else
        ib_least_of_taps_i64(t, item, lanes);
}

IB_INLINE void ib_extreme_of_taps(const ib_taps *t, int64_t item) { ib_extremes_of_taps(t, item, 1); }

#endif
