/* Template: all arithmetic of the reproducible FFT, for both back ends.
 *
 * The includer defines the type ib_fft_real, which is a float on a GPU and a vector of floats on the CPU, and
 * for it ib_fft_fma, ib_fft_constant(double) and ib_fft_canonical, which gives a NaN np.nan's bits. */
#include "math/fft/passes.h"

#ifdef __CUDACC_RTC__
#define IB_FFT_UNROLL _Pragma("unroll")
#else
#define IB_FFT_UNROLL _Pragma("GCC unroll 13")
#endif

typedef struct {
    ib_fft_real re, im;
} ib_fft_complex;

IB_INLINE ib_fft_complex ib_fft_complex_of(ib_fft_real re, ib_fft_real im) {
    const ib_fft_complex z = {re, im};
    return z;
}

IB_INLINE ib_fft_complex ib_fft_plus(ib_fft_complex a, ib_fft_complex b) {
    return ib_fft_complex_of(a.re + b.re, a.im + b.im);
}
IB_INLINE ib_fft_complex ib_fft_minus(ib_fft_complex a, ib_fft_complex b) {
    return ib_fft_complex_of(a.re - b.re, a.im - b.im);
}
IB_INLINE ib_fft_complex ib_fft_plus_i(ib_fft_complex a, ib_fft_complex b) {
    return ib_fft_complex_of(a.re - b.im, a.im + b.re);
}
IB_INLINE ib_fft_complex ib_fft_minus_i(ib_fft_complex a, ib_fft_complex b) {
    return ib_fft_complex_of(a.re + b.im, a.im - b.re);
}
IB_INLINE ib_fft_complex ib_fft_conjugate(ib_fft_complex a) { return ib_fft_complex_of(a.re, -a.im); }

IB_INLINE ib_fft_complex ib_fft_times(ib_fft_complex a, ib_fft_complex w) {
    return ib_fft_complex_of(ib_fft_fma(a.re, w.re, -(a.im * w.im)), ib_fft_fma(a.im, w.re, a.re * w.im));
}

/* sum + factor * a. */
IB_INLINE ib_fft_complex ib_fft_add_multiple(ib_fft_complex sum, double factor, ib_fft_complex a) {
    const ib_fft_real f = ib_fft_constant(factor);
    return ib_fft_complex_of(ib_fft_fma(f, a.re, sum.re), ib_fft_fma(f, a.im, sum.im));
}

/* The scales as numbers of the transform's own precision. */
typedef struct {
    ib_fft_real in_imag, out_real, out_imag;
} ib_fft_scaling;

IB_INLINE ib_fft_scaling ib_fft_scaling_of(ib_fft_scales scales) {
    const ib_fft_scaling scaling = {ib_fft_constant(scales.in_imag), ib_fft_constant(scales.out_real),
                                    ib_fft_constant(scales.out_imag)};
    return scaling;
}

IB_INLINE ib_fft_complex ib_fft_scaled_in(ib_fft_complex a, ib_fft_scaling scaling) {
    return ib_fft_complex_of(a.re, a.im * scaling.in_imag);
}

/* Every exact zero becomes +0. So no result tells whether a value went through memory between two stages. */
IB_INLINE ib_fft_complex ib_fft_scaled_out(ib_fft_complex a, ib_fft_scaling scaling) {
    const ib_fft_real zero = ib_fft_constant(0);
    return ib_fft_complex_of(ib_fft_canonical(ib_fft_fma(a.re, scaling.out_real, zero)),
                             ib_fft_canonical(ib_fft_fma(a.im, scaling.out_imag, zero)));
}

IB_INLINE void ib_fft_radix_4(ib_fft_complex *x) {
    const ib_fft_complex a = ib_fft_plus(x[0], x[2]), b = ib_fft_minus(x[0], x[2]);
    const ib_fft_complex c = ib_fft_plus(x[1], x[3]), d = ib_fft_minus(x[1], x[3]);
    x[0] = ib_fft_plus(a, c), x[1] = ib_fft_minus_i(b, d);
    x[2] = ib_fft_minus(a, c), x[3] = ib_fft_plus_i(b, d);
}

IB_INLINE void ib_fft_radix_8(ib_fft_complex *x) {
    const double root_half = 0.7071067811865476;
    ib_fft_complex even[4] = {x[0], x[2], x[4], x[6]}, odd[4] = {x[1], x[3], x[5], x[7]};
    ib_fft_radix_4(even);
    ib_fft_radix_4(odd);
    const ib_fft_complex one = ib_fft_minus_i(odd[1], odd[1]), three = ib_fft_plus_i(odd[3], odd[3]);
    x[0] = ib_fft_plus(even[0], odd[0]), x[4] = ib_fft_minus(even[0], odd[0]);
    x[1] = ib_fft_add_multiple(even[1], root_half, one), x[5] = ib_fft_add_multiple(even[1], -root_half, one);
    x[2] = ib_fft_minus_i(even[2], odd[2]), x[6] = ib_fft_plus_i(even[2], odd[2]);
    x[3] = ib_fft_add_multiple(even[3], -root_half, three);
    x[7] = ib_fft_add_multiple(even[3], root_half, three);
}

/* The cosine (part 0) or the sine (part 1) of 2π j / radix, for an odd radix and 0 < j < radix. */
IB_INLINE double ib_fft_odd_root(int radix, int j, int part) {
    const double roots[][2] = {/* 3 */ {-0.5, 0.8660254037844386},
                               /* 5 */ {0.30901699437494745, 0.9510565162951535},
                               {-0.8090169943749475, 0.5877852522924731},
                               /* 7 */ {0.6234898018587335, 0.7818314824680298},
                               {-0.2225209339563144, 0.9749279121818236},
                               {-0.9009688679024191, 0.4338837391175581},
                               /* 11 */ {0.8412535328311812, 0.5406408174555976},
                               {0.41541501300188644, 0.9096319953545183},
                               {-0.14231483827328514, 0.9898214418809327},
                               {-0.6548607339452851, 0.7557495743542583},
                               {-0.9594929736144974, 0.28173255684142967},
                               /* 13 */ {0.8854560256532099, 0.46472317204376856},
                               {0.5680647467311558, 0.8229838658936564},
                               {0.12053668025532305, 0.992708874098054},
                               {-0.3546048870425356, 0.9350162426854148},
                               {-0.7485107481711011, 0.6631226582407952},
                               {-0.970941817426052, 0.23931566428755777}};
    const int first = radix == 3 ? 0 : radix == 5 ? 1 : radix == 7 ? 3 : radix == 11 ? 6 : 11;
    const bool is_mirrored = 2 * j > radix;
    const double value = roots[first + (is_mirrored ? radix - j : j) - 1][part];
    return is_mirrored && part ? -value : value;
}

/* By the definition, with samples j and radix - j taken together. */
IB_INLINE void ib_fft_odd_radix(ib_fft_complex *x, int radix) {
    ib_fft_complex sums[IB_FFT_LARGEST_RADIX / 2 + 1], differences[IB_FFT_LARGEST_RADIX / 2 + 1];
    const ib_fft_complex first = x[0];
    IB_FFT_UNROLL
    for (int j = 1; j <= radix / 2; j++) {
        sums[j] = ib_fft_plus(x[j], x[radix - j]), differences[j] = ib_fft_minus(x[j], x[radix - j]);
        x[0] = ib_fft_plus(x[0], sums[j]);
    }
    IB_FFT_UNROLL
    for (int k = 1; k <= radix / 2; k++) {
        const ib_fft_real sine = ib_fft_constant(ib_fft_odd_root(radix, k, 1));
        ib_fft_complex even = ib_fft_add_multiple(first, ib_fft_odd_root(radix, k, 0), sums[1]);
        ib_fft_complex odd = ib_fft_complex_of(sine * differences[1].re, sine * differences[1].im);
        IB_FFT_UNROLL
        for (int j = 2; j <= radix / 2; j++) {
            even = ib_fft_add_multiple(even, ib_fft_odd_root(radix, j * k % radix, 0), sums[j]);
            odd = ib_fft_add_multiple(odd, ib_fft_odd_root(radix, j * k % radix, 1), differences[j]);
        }
        x[k] = ib_fft_minus_i(even, odd), x[radix - k] = ib_fft_plus_i(even, odd);
    }
}

/* Transforms x[0..radix) in place. The radix is a constant. In every stage of a transform but the first, the
 * caller has multiplied x[1..radix) by their twiddles, even those that are 1. */
IB_INLINE void ib_fft_butterfly(ib_fft_complex *x, int radix) {
    if (radix == 2) {
        const ib_fft_complex first = x[0];
        x[0] = ib_fft_plus(first, x[1]), x[1] = ib_fft_minus(first, x[1]);
    } else if (radix == 4) {
        ib_fft_radix_4(x);
    } else if (radix == 8) {
        ib_fft_radix_8(x);
    } else {
        ib_fft_odd_radix(x, radix);
    }
}

/* From frequencies k and n - k of the n complex samples, to twice those of the real signal. On conjugates,
 * the same step goes back. Where the two results have one place, `own` is the one that stays. */
IB_INLINE void ib_fft_untangle(ib_fft_complex *own, ib_fft_complex *mirror, ib_fft_complex half_root) {
    const ib_fft_complex other = ib_fft_conjugate(*mirror), even = ib_fft_plus(*own, other);
    const ib_fft_complex odd = ib_fft_times(ib_fft_minus(*own, other), half_root);
    *mirror = ib_fft_conjugate(ib_fft_plus_i(even, odd));
    *own = ib_fft_minus_i(even, odd);
}
