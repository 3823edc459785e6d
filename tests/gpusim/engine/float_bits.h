/* Moves between floats and their bits. */
#ifndef GPUSIM_FLOAT_BITS_H
#define GPUSIM_FLOAT_BITS_H

#include "engine/operations.h"

#include <string.h>

/* The bits of a float32 result: PTX does not say which NaN comes out. */
static inline uint32_t result_bits32(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return x != x ? AWKWARD_NAN32 : bits;
}

static inline uint64_t bits64(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline float from_bits32(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline double from_bits64(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

#endif
