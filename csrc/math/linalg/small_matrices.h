/* LU and Cholesky factorizations of a batch of small matrices, of float64 or complex128.
 *
 * The code has no branch on a value, so an `ib_reals` can hold the same element of several matrices. On a GPU
 * it is one double. The CPU's loop defines it as a vector, with the few functions below, before it includes
 * this file. */
#ifndef IB_MATH_LINALG_SMALL_MATRICES_H
#define IB_MATH_LINALG_SMALL_MATRICES_H

#include "math/intrinsics.h"
#include "math/linalg/small_systems.h"

#ifdef __CUDACC_RTC__
typedef double ib_reals;
typedef uint64_t ib_real_bits;
typedef bool ib_truths;
IB_INLINE ib_reals ib_reals_of(double x) { return x; }
IB_INLINE ib_real_bits ib_bits_of_reals(ib_reals x) { return ib_bits_f64(x); }
IB_INLINE ib_reals ib_reals_of_bits(ib_real_bits bits) { return ib_from_bits_f64(bits); }
IB_INLINE ib_reals ib_fused(ib_reals a, ib_reals b, ib_reals c) { return ib_fma_f64(a, b, c); }
IB_INLINE ib_reals ib_roots(ib_reals x) { return ib_root_f64(x); }
IB_INLINE ib_reals ib_size_reals(ib_reals x) { return ib_magnitude_f64(x); }
IB_INLINE ib_reals ib_choose_reals(ib_truths first, ib_reals a, ib_reals b) { return first ? a : b; }
#endif

typedef struct {
#ifdef __CUDACC_RTC__
    alignas(16) /* so that both parts move at once */
#endif
        ib_reals re;
    ib_reals im;
} ib_complexes;

IB_INLINE ib_reals ib_larger_reals(ib_reals a, ib_reals b) { return ib_choose_reals(b > a, b, a); }
/* Unlike x >= limit, this holds for NaN. */
IB_INLINE ib_truths ib_not_below(ib_reals x, double limit) { return (x < limit) == 0; }

/* The power of two that takes `size` into [1, 2). Adds the exponent of `size` to a sum. */
IB_INLINE ib_reals ib_unit_scale(ib_reals size, ib_real_bits *exponents) {
    const ib_real_bits biased = ib_bits_of_reals(size) >> 52;
    *exponents += biased - 1023;
    return ib_reals_of_bits((2046 - biased) << 52);
}

/* The arithmetic of an element. `less_product` is c - a b, and `size` is within sqrt(2) of the magnitude. */
IB_INLINE ib_reals ib_from_real_reals(ib_reals x) { return x; }
IB_INLINE ib_reals ib_real_part_reals(ib_reals x) { return x; }
IB_INLINE ib_reals ib_conjugated_reals(ib_reals x) { return x; }
IB_INLINE ib_reals ib_squared_reals(ib_reals x) { return x * x; }
IB_INLINE ib_reals ib_times_reals(ib_reals x, ib_reals factor) { return x * factor; }
IB_INLINE ib_reals ib_over_reals(ib_reals x, ib_reals divisor) { return x / divisor; }
IB_INLINE ib_reals ib_product_reals(ib_reals a, ib_reals b) { return a * b; }
IB_INLINE ib_reals ib_quotient_reals(ib_reals a, ib_reals b) { return a / b; }
IB_INLINE ib_reals ib_less_product_reals(ib_reals c, ib_reals a, ib_reals b) { return ib_fused(-a, b, c); }
IB_INLINE ib_reals ib_tidied_reals(ib_reals x) {
    return ib_choose_reals(x == x, x, ib_reals_of(ib_nan_f64()));
}

IB_INLINE ib_complexes ib_complexes_of(ib_reals re, ib_reals im) {
    const ib_complexes z = {re, im};
    return z;
}
IB_INLINE ib_complexes ib_from_real_complexes(ib_reals x) { return ib_complexes_of(x, ib_reals_of(0)); }
IB_INLINE ib_reals ib_real_part_complexes(ib_complexes z) { return z.re; }
IB_INLINE ib_complexes ib_conjugated_complexes(ib_complexes z) { return ib_complexes_of(z.re, -z.im); }
IB_INLINE ib_reals ib_squared_complexes(ib_complexes z) { return ib_fused(z.re, z.re, z.im * z.im); }
IB_INLINE ib_reals ib_size_complexes(ib_complexes z) { return ib_size_reals(z.re) + ib_size_reals(z.im); }
IB_INLINE ib_complexes ib_choose_complexes(ib_truths first, ib_complexes a, ib_complexes b) {
    return ib_complexes_of(ib_choose_reals(first, a.re, b.re), ib_choose_reals(first, a.im, b.im));
}
IB_INLINE ib_complexes ib_times_complexes(ib_complexes z, ib_reals factor) {
    return ib_complexes_of(z.re * factor, z.im * factor);
}
IB_INLINE ib_complexes ib_over_complexes(ib_complexes z, ib_reals divisor) {
    return ib_complexes_of(z.re / divisor, z.im / divisor);
}
IB_INLINE ib_complexes ib_product_complexes(ib_complexes a, ib_complexes b) {
    return ib_complexes_of(ib_fused(a.re, b.re, -(a.im * b.im)), ib_fused(a.re, b.im, a.im * b.re));
}
/* The divisor is a pivot of an equilibrated matrix, so its square is in range unless that is singular. */
IB_INLINE ib_complexes ib_quotient_complexes(ib_complexes a, ib_complexes b) {
    return ib_over_complexes(ib_product_complexes(a, ib_conjugated_complexes(b)), ib_squared_complexes(b));
}
IB_INLINE ib_complexes ib_less_product_complexes(ib_complexes c, ib_complexes a, ib_complexes b) {
    return ib_complexes_of(ib_fused(a.im, b.im, ib_fused(-a.re, b.re, c.re)),
                           ib_fused(-a.im, b.re, ib_fused(-a.re, b.im, c.im)));
}
IB_INLINE ib_complexes ib_tidied_complexes(ib_complexes z) {
    return ib_complexes_of(ib_tidied_reals(z.re), ib_tidied_reals(z.im));
}

#define TYPED(stem) IB_PASTE(stem##_, TAG)

#define TAG reals
#define T ib_reals
#include "math/linalg/small_matrices_template.h"

#define TAG complexes
#define T ib_complexes
#include "math/linalg/small_matrices_template.h"

#undef TYPED

#ifdef __CUDACC_RTC__
/* With a constant n the loops unroll, and the matrix stays in registers. */
IB_INLINE void ib_solve_in_registers(const ib_small_systems *args, int64_t item, const int n) {
    double a[16], spare[8];
#pragma unroll
    for (int e = 0; e < n * n; e++) a[e] = args->a[e * args->items + item];
    ib_solve_item_reals(args, item, a, spare, 1, n);
}

/* For n from 2 to 4. */
IB_INLINE void ib_solve_tiny_reals(const ib_small_systems *args, int64_t item) {
    switch (args->n) {
    case 2: ib_solve_in_registers(args, item, 2); break;
    case 3: ib_solve_in_registers(args, item, 3); break;
    default: ib_solve_in_registers(args, item, 4);
    }
}
#endif

#endif
