/* The Voigt profile is Re w(x + iy) / (σ sqrt(2π)), where w is Faddeeva's function, and x and y are the
 * position and the Lorentzian's width in units of σ sqrt(2). That real part is the integral of
 * (y/π) exp(-t²) / ((x - t)² + y²). The trapezoid rule gives it within exp(-π²/step²), once a term is added
 * for the poles at x ± iy (Matta and Reichel, 1971). The nodes are placed with x midway between two, so no
 * term is large, and the sum is of positive terms: it keeps its digits in the far wings, however small y is.
 */

#define IB_VOIGT_STEP (15.0 / 32) /* that of IB_GAUSSIAN_HEIGHTS */

/* The sum of exp(-t²) / ((x - t)² + y²) over the nodes t. */
IB_INLINE double ib_voigt_sum(double x, double y) {
    const double heights[15] = {IB_GAUSSIAN_HEIGHTS};
    const double gap =
        (ib_nearest_whole_f64(x - 0.5 * IB_VOIGT_STEP, 1 / IB_VOIGT_STEP) + 0.5) * IB_VOIGT_STEP;
    const double middle = x - gap, square = y * y;
    const double rise = ib_exp_f64(2 * IB_VOIGT_STEP * middle), fall = 1 / rise;
    double left = 0, right = 0;
    IB_UNROLL_ALL
    for (int k = 14; k > 0; k--) {
        const double further = gap + k * IB_VOIGT_STEP, nearer = gap - k * IB_VOIGT_STEP;
        const double to_left = ib_fma_f64(further, further, square),
                     to_right = ib_fma_f64(nearer, nearer, square);
        const double shared = heights[k] / (to_left * to_right);
        left = ib_fma_f64(shared, to_right, left) * rise;
        right = ib_fma_f64(shared, to_left, right) * fall;
    }
    return (left + right + 1 / ib_fma_f64(gap, gap, square)) * ib_exp_f64(-middle * middle);
}

/* The profile times 2^scale, for a moderate σ and x and γ under 2^32 σ. γ is given as width 2^width_scale
 * too, since it may be so small that only the scaled result is in range. */
IB_INLINE double ib_voigt_core(double at, double sigma, double gamma, double width, double width_scale,
                               double scale) {
    const ib_ext deviations = ib_ext_divide(ib_ext_of(at), ib_ext_of(sigma));
    const double x = deviations.hi * IB_SQRT_HALF_f64, y = gamma / sigma * IB_SQRT_HALF_f64;
    const double wings =
        ib_voigt_sum(x, y) * (width / (sigma * sigma)) * (IB_VOIGT_STEP / (2 * IB_SQRT_PI * IB_EXT_PI.hi));

    const ib_ext gaussian = ib_pair_multiply_f64(deviations, ib_pair_scale_f64(deviations, -0.5));
    const ib_ext exponent =
        ib_ext_add(ib_pair_plus_f64(gaussian, y * y), ib_pair_times_f64(IB_EXT_LN2, scale));
    const double damping = 1 + ib_exp_f64(y * (2 * IB_EXT_PI.hi / IB_VOIGT_STEP));
    const double poles =
        ib_exp_times(exponent, ib_cos_common_f64(2 * x * y) / (0.5 * IB_SQRT_TWO_PI * sigma * damping));
    return ib_times_two_to_f64(wings, ib_clamp_f64(width_scale + scale, 2000)) +
           (y < IB_EXT_PI.hi / IB_VOIGT_STEP ? poles : 0);
}

IB_INLINE double ib_voigt_profile_quick(double x, double sigma, double gamma) {
    const double at = ib_magnitude_f64(x), reach = 0x1p32 * sigma;
    const bool serves = ib_is_between(sigma, 0x1p-200, 0x1p200) & (at < reach) &
                        ((gamma == 0) | ib_is_between(gamma, 0x1p-400, reach));
    return ib_only_if(serves, ib_voigt_core(at, sigma, gamma, gamma, 0, 0));
}

/* It scales the arguments by a power of two. Beyond the core's reach, the profile is the Lorentzian. */
IB_RARE double ib_voigt_profile_careful(double x, double sigma, double gamma) {
    if (!(x == x && sigma >= 0 && gamma >= 0)) return ib_nan_f64();
    const double at = ib_magnitude_f64(x), size = at > gamma ? at : gamma;
    if (size == ib_inf_f64() || sigma == ib_inf_f64()) return 0;
    if (sigma == 0 && size == 0) return ib_inf_f64();
    const bool is_lorentzian = size / 0x1p32 >= sigma && size > 0;
    const double scale = -ib_split_f64(is_lorentzian ? size : sigma).exponent;
    const ib_scaled_f64 parts = gamma > 0 ? ib_split_f64(gamma) : ib_scaled_of_f64(ib_ext_of(0), 0);
    const double u = ib_times_two_to_f64(at, scale), v = ib_times_two_to_f64(gamma, scale);
    if (!is_lorentzian)
        return ib_voigt_core(u, ib_times_two_to_f64(sigma, scale), v, parts.value.hi, parts.exponent + scale,
                             scale);
    return ib_times_two_to_f64(parts.value.hi / (IB_EXT_PI.hi * ib_fma_f64(u, u, v * v)),
                               ib_clamp_f64(parts.exponent + 2 * scale, 2000));
}
