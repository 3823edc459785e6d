/* A plain discrete Fourier transform of any length in O(n log n), in float or double. */
#ifndef GPUSIM_TRANSFORM_H
#define GPUSIM_TRANSFORM_H

#include <stddef.h>

/* Transforms the middle axis of a packed complex array of shape (outer, n, inner) in place, with
 * exp(sign * 2 pi i j k / n) and no normalisation. */
void transform_float(void *data, size_t outer, size_t n, size_t inner, int sign);
void transform_double(void *data, size_t outer, size_t n, size_t inner, int sign);

#endif
