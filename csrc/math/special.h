/* The special functions: the scalar function of every row of special.def. All work in float64.
 * docs/guide/special.md has their error bounds, and tools/special/accuracy.py measures them.
 *
 * Each function has two paths. ib_NAME_quick has no branches, so that loops over it vectorise, and gives NaN
 * for an input that it does not serve. ib_NAME_careful then takes that input. It may loop and branch, and its
 * NaN, which has np.nan's bits, is final. */
#ifndef IB_MATH_SPECIAL_H
#define IB_MATH_SPECIAL_H

#include "math/libm.h"

#define IB_PARAMETERS_1 double a
#define IB_PARAMETERS_2 double a, double b
#define IB_PARAMETERS_3 double a, double b, double c
#define IB_ARGUMENTS_1 a
#define IB_ARGUMENTS_2 a, b
#define IB_ARGUMENTS_3 a, b, c

/* Defines the path that a function has no use for. */
#define IB_NO_PATH(function, arity)                                                                          \
    IB_INLINE double function(IB_PARAMETERS_##arity) {                                                       \
        const double ignored[] = {IB_ARGUMENTS_##arity};                                                     \
        (void)ignored;                                                                                       \
        return ib_nan_f64();                                                                                 \
    }

#include "math/special/coefficients.h"
#include "math/special/arithmetic.h"
#include "math/special/logistic.h"
#include "math/special/erf.h"
#include "math/special/voigt.h"
#include "math/special/gamma.h"
#include "math/special/beta.h"
#include "math/special/incomplete.h"
#include "math/special/bessel.h"

#define IB_OP(name, arity, ...)                                                                              \
    IB_INLINE double ib_##name##_f64(IB_PARAMETERS_##arity) {                                                \
        const double quick = ib_##name##_quick(IB_ARGUMENTS_##arity);                                        \
        return quick == quick ? quick : ib_##name##_careful(IB_ARGUMENTS_##arity);                           \
    }
#include "math/special.def"
#undef IB_OP

#endif
