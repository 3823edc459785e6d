/* The elementary functions: the scalar function of every row of libm.def.
 *
 * Real results are within 1 ULP, and complex ones within 4 ULP by norm (docs/reference/accuracy.md has the
 * exceptions). The figure beside a function is the worst that tools/libm/accuracy.py found, with its input.
 *
 * Real functions use no tables and no branches, so that loops over them vectorise. Each reduces its argument,
 * evaluates a polynomial, carries the value as a pair of floats (double-double arithmetic, libm/arithmetic.h)
 * and rounds once at the end. Special inputs go through the same arithmetic, which is defined for any bits,
 * and a final selection replaces what they give. */
#ifndef IB_MATH_LIBM_H
#define IB_MATH_LIBM_H

#include "math/scalar/scalar.h"

#include "math/libm/coefficients.h"

/* A function that needs a slow path has three parts. Those of ib_sin_f32 are:
 *   ib_sin_is_rare_f32  whether an input needs the slow path;
 *   ib_sin_common_f32   the branch-free path, which is harmless but wrong for a rare input;
 *   ib_sin_rare_f32     the slow path, out of line.
 * IB_JOIN_PATHS(ib_sin, f32) defines ib_sin_f32 from them. cpu/simd/libm.c joins them for a vector loop. */
#define IB_JOIN_PATHS(stem, tag)                                                                             \
    IB_INLINE ib_##tag stem##_##tag(ib_##tag x) {                                                            \
        return stem##_is_rare_##tag(x) ? stem##_rare_##tag(x) : stem##_common_##tag(x);                      \
    }

#define TAG f32
#define BITS 32
#include "math/libm/real.h"
#define TAG f64
#define BITS 64
#include "math/libm/real.h"

#include "math/libm/trig_huge.h"
#include "math/libm/logaddexp.h"
#include "math/libm/power.h"

#ifndef IB_WITHOUT_COMPLEX
#include "math/libm/complex_exp.h"
#include "math/libm/complex_log.h"
#include "math/libm/complex_inverse.h"
#include "math/libm/complex_power.h"
#include "math/libm/complex64.h"
#endif

#define ib_float_power_f64 ib_power_f64
#define ib_float_power_c128 ib_power_c128

#endif
