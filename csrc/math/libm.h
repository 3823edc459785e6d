/* The elementary functions: the scalar function of every row of libm.def.
 *
 * Real results are within 1 ULP, and complex ones within 4 ULP by norm (docs/accuracy.md has the exceptions).
 * The figure beside a function is the worst that tools/libm/accuracy.py found, with its input.
 *
 * Real functions use no tables and no branches, so that loops over them vectorise. Each carries its value as
 * a pair of floats, good to a fraction of an ULP, and rounds once at the end. Special inputs go through the
 * same arithmetic, which is defined for any bits, and a final selection replaces what they give. */
#ifndef IB_MATH_LIBM_H
#define IB_MATH_LIBM_H

#include "math/scalar/scalar.h"

#include "math/libm/coefficients.h"

/* A function that cannot do without a slow path is split in three:
 *   ib_name_is_rare_t  whether an input needs the slow path;
 *   ib_name_common_t   the branch-free path, which is harmless but wrong for a rare input;
 *   ib_name_rare_t     the slow path, out of line.
 * This joins them for one element. cpu/simd/libm.c joins them for a vector loop. */
#define IB_JOIN_PATHS(name, tag)                                                                             \
    IB_INLINE ib_##tag ib_##name##_##tag(ib_##tag x) {                                                       \
        return ib_##name##_is_rare_##tag(x) ? ib_##name##_rare_##tag(x) : ib_##name##_common_##tag(x);       \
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

#include "math/libm/complex_exp.h"
#include "math/libm/complex_log.h"
#include "math/libm/complex_inverse.h"
#include "math/libm/complex_power.h"
#include "math/libm/complex64.h"

#define ib_float_power_f64 ib_power_f64
#define ib_float_power_c128 ib_power_c128

#endif
