/* The weights of the taps, for a phase 0 <= t < 1. A tap that the kernel does not reach gets exactly 0.
 *
 * W is a float or a vector of floats, and T its element. WEIGHTED(name) names a function, and
 * WEIGHTED(ib_fma) must exist. */

/* The Cox-de Boor recurrence on whole knots, whose terms are all positive. */
IB_INLINE void WEIGHTED(ib_spline_weights)(W t, int count, W *weights) {
    weights[0] = (T)1 - t;
    weights[1] = t;
    T factorial = 1;
    for (int degree = 2; degree < count; degree++) {
        weights[degree] = t * weights[degree - 1];
        for (int k = degree - 1; k > 0; k--)
            weights[k] = WEIGHTED(ib_fma)(t + (T)(degree - k), weights[k - 1], ((T)(k + 1) - t) * weights[k]);
        weights[0] = ((T)1 - t) * weights[0];
        factorial *= (T)degree;
    }
    const T scale = 1 / factorial;
    for (int k = 0; k < count; k++) weights[k] *= scale;
}

/* sin(pi x) / (pi x (1 - u)) for u = x^2 <= 1, by its Taylor series. Coefficient n is the sum over k <= n of
 * (-pi^2)^k / (2k + 1)!. */
IB_INLINE W WEIGHTED(ib_sinc_quotient)(W u) {
    const W zero = {0};
    W sum = zero + (T)-2.459853886150415e-07;
#define IB_TERM(coefficient) sum = WEIGHTED(ib_fma)(sum, u, zero + (T)(coefficient))
    if (sizeof(T) == 8) {
        sum = zero + (T)7.649957522690188e-16;
        IB_TERM(-5.4309593369240636e-14);
        IB_TERM(3.2938239416748262e-12);
        IB_TERM(-1.683600235565395e-10);
        IB_TERM(7.136351798661235e-09);
        IB_TERM(-2.459853886150415e-07);
    }
    IB_TERM(6.729888273041339e-06);
    IB_TERM(-0.00014169890475802967);
    IB_TERM(0.002204382130697794);
    IB_TERM(-0.023943465686957006);
    IB_TERM(0.1668083584351272);
    IB_TERM(-0.6449340668482264);
    IB_TERM(1);
#undef IB_TERM
    return sum;
}

/* sinc(x) sinc(x / lobes), scaled to a sum of 1. At x = t - k the first factor is (-1)^k sinc(t) t / x, and
 * the scaling cancels sinc(t), so no sine is needed. */
IB_INLINE void WEIGHTED(ib_lanczos_weights)(W t, int count, W *weights) {
    const int lobes = count / 2;
    const T per_square = 1 / (T)(lobes * lobes);
    W total = {0};
    for (int tap = 0; tap < count; tap++) {
        const int k = tap - lobes + 1;
        const W x = t - (T)k;
        const W window =
            ((T)(lobes + k) - t) * ((T)(lobes - k) + t) * WEIGHTED(ib_sinc_quotient)(x * x * per_square);
        weights[tap] = k == 0 ? window : window * (k % 2 ? -t : t) / x;
        total += weights[tap];
    }
    for (int tap = 0; tap < count; tap++) weights[tap] /= total;
}

IB_INLINE void WEIGHTED(ib_tap_weights)(W t, int count, bool is_lanczos, W *weights) {
    if (is_lanczos && count >= 4)
        WEIGHTED(ib_lanczos_weights)(t, count, weights);
    else
        WEIGHTED(ib_spline_weights)(t, count, weights);
}
