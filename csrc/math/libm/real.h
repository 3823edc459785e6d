/* Template: the real functions that have one algorithm for both widths, for the float type TAG of BITS
 * bits. In the files below, TYPED(ib_exp) stands for ib_exp_f32 or ib_exp_f64, and TYPED(IB_LN2) for
 * IB_LN2_f32 or IB_LN2_f64 in coefficients.h. */

#define T IB_PASTE(ib_, TAG)
#define UNSIGNED IB_PASTE(ib_u, BITS)
#define PAIR IB_PASTE(ib_pair_, TAG)
#define SCALED IB_PASTE(ib_scaled_, TAG)
#define ANGLE IB_PASTE(ib_angle_, TAG)
#define TYPED(stem) IB_PASTE(stem##_, TAG)
#define FMA TYPED(ib_fma)
#define HALF ((T)0.5)

#if BITS == 32
#define BY_WIDTH(narrow, wide) ((T)(narrow))
#define FRACTION_BITS 23
#define BIAS 127
#else
#define BY_WIDTH(narrow, wide) (wide)
#define FRACTION_BITS 52
#define BIAS 1023
#endif

#include "math/libm/arithmetic.h"
#include "math/libm/exp.h"
#include "math/libm/log.h"
#include "math/libm/cbrt.h"
#include "math/libm/trig.h"
#include "math/libm/inverse_trig.h"
#include "math/libm/hyperbolic.h"

#undef BIAS
#undef FRACTION_BITS
#undef BY_WIDTH
#undef HALF
#undef FMA
#undef TYPED
#undef ANGLE
#undef SCALED
#undef PAIR
#undef UNSIGNED
#undef T
#undef BITS
#undef TAG
