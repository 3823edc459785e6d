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

/* The same for three lobes, to the precision of float32 and with no division. Each weight is that of linear
 * interpolation plus t (1 - t) p(t - 1/2). Mirrored taps share the even and odd parts of the polynomial p,
 * and the even parts add up to 0. The terms are from tools/lanczos_weights.py. */
IB_INLINE void WEIGHTED(ib_lanczos3_weights)(W t, W *weights) {
    const float terms[3][10] = {
        {0.09782609f, -0.2556977f, 0.03881963f, 0.21721132f, -0.07273333f, -0.09967606f, 0.02785378f,
         0.06433037f, -0.011885232f, -0.03306003f}, /* within 2e-09 */
        {-0.54347825f, 0.7246375f, 0.10916651f, -0.46760163f, -0.020476367f, 0.23472111f, 0.04343496f,
         -0.15784083f, -0.02133542f, 0.07800286f}, /* within 3e-09 */
        {0.44565216f, -1.346686f, -0.14798614f, 0.7945772f, 0.09320969f, -0.4666343f, -0.07128874f,
         0.30504516f, 0.033220652f, -0.14535119f}, /* within 5e-09 */
    };
    const W zero = {0}, rest = (T)1 - t, bump = t * rest, u = t - (T)0.5, square = u * u;
    W evens = zero;
    for (int tap = 0; tap < 3; tap++) {
        W even = (T)terms[tap][8] - zero, odd = (T)terms[tap][9] - zero;
        for (int k = 6; k >= 0; k -= 2) {
            even = WEIGHTED(ib_fma)(even, square, (T)terms[tap][k] - zero);
            odd = WEIGHTED(ib_fma)(odd, square, (T)terms[tap][k + 1] - zero);
        }
        if (tap == 2) even = -evens;
        evens = tap ? evens + even : even;
        const W left = WEIGHTED(ib_fma)(u, odd, even), right = WEIGHTED(ib_fma)(-u, odd, even);
        weights[tap] = tap == 2 ? WEIGHTED(ib_fma)(bump, left, rest) : bump * left;
        weights[5 - tap] = tap == 2 ? WEIGHTED(ib_fma)(bump, right, t) : bump * right;
    }
}

IB_INLINE void WEIGHTED(ib_tap_weights)(W t, int count, bool is_lanczos, W *weights) {
    if (is_lanczos && count == 6 && sizeof(T) == 4)
        WEIGHTED(ib_lanczos3_weights)(t, weights);
    else if (is_lanczos && count >= 4)
        WEIGHTED(ib_lanczos_weights)(t, count, weights);
    else
        WEIGHTED(ib_spline_weights)(t, count, weights);
}
