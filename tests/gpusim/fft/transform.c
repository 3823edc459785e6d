#include "fft/transform.h"

#include "common.h"

#include <math.h>
#include <string.h>

/* A length with a larger prime factor uses Bluestein's algorithm, at a power-of-two length. */
enum { LARGEST_RADIX = 31 };

static size_t next_radix(size_t n) {
    if (n % 4 == 0) return 4;
    for (size_t radix = 2; radix <= LARGEST_RADIX; radix++)
        if (n % radix == 0) return radix;
    return 0;
}

static size_t rough_part(size_t n) {
    while (n > 1 && next_radix(n)) n /= next_radix(n);
    return n;
}

/* exp(sign * 2 pi i k / n). Whole quarter turns are taken out first, so those are exact. */
static void unit_root(size_t k, size_t n, int sign, double *re, double *im) {
    const size_t quarters = (4 * k + n / 2) / n;
    const double angle = M_PI_2 * ((double)(4 * k) - (double)(quarters * n)) / (double)n;
    const double turn[] = {cos(angle), -sin(angle), -cos(angle), sin(angle)};
    *re = turn[quarters % 4];
    *im = sign * turn[(quarters + 3) % 4];
}

#define REAL float
#define NAME(name) name##_float
#include "fft/transform_template.h"

#define REAL double
#define NAME(name) name##_double
#include "fft/transform_template.h"
