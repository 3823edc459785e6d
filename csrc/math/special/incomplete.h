/* The regularised incomplete gamma and beta functions, which are the two tails of a distribution. Each method
 * finds a tail that is not near 1, and the other is its complement.
 *
 * - Large shapes, near the mean: Temme's uniform asymptotic expansion.
 * - A shape under 1/2, near 0: the power series, arranged to give both tails.
 * - Elsewhere: a series of positive terms or a continued fraction, times the density. The density's exponent
 *   is a deviance (Loader, 2000) in double-double, which does not cancel however large the shapes are. */

#define IB_TEMME_FROM 100   /* the least shape */
#define IB_TEMME_REACH 0.08 /* the largest deviance, as a part of the shape */
#define IB_TEMME_TERMS 18
#define IB_MOST_TERMS 2000 /* a sum that has not converged by then is NaN */
#define IB_NEGLIGIBLE 0x1p-58

typedef struct {
    double lower, upper;
} ib_tails;

IB_INLINE ib_tails ib_tails_of(double lower, double upper) {
    const ib_tails tails = {ib_canonical_f64(ib_at_most_f64(lower, 1)),
                            ib_canonical_f64(ib_at_most_f64(upper, 1))};
    return tails;
}

IB_INLINE ib_tails ib_tails_from(double tail, bool is_lower) {
    return is_lower ? ib_tails_of(tail, 1 - tail) : ib_tails_of(1 - tail, tail);
}

/* a log(a / mean) + mean - a, where mean = scale x, and gap = a - mean to full precision. A deviance whose
 * exp(-deviance) is 0 many times over is cut short. Near the mean, log(a / mean) is libm's series in w, whose
 * first term cancels against the gap algebraically. */
IB_RARE ib_ext ib_ext_deviance(double a, ib_ext gap, ib_ext scale, ib_ext x) {
    if (ib_magnitude_f64(gap.hi) < 0.29 * a) {
        const ib_ext half_gap = ib_pair_scale_f64(gap, 0.5);
        const ib_ext w = ib_ext_divide(half_gap, ib_ext_plus(ib_pair_scale_f64(gap, -0.25), 0.5 * a));
        const ib_ext square = ib_ext_multiply(w, w);
        const double rest =
            square.hi * ib_fma_f64(square.hi, ib_log_long_polynomial_f64(square.hi), IB_EIGHTIETH_f64);
        const ib_ext series = ib_ext_plus(ib_pair_of_f64(IB_TWELFTH_f64, IB_TWELFTH_LO_f64), rest);
        return ib_ext_multiply(w, ib_ext_add(half_gap, ib_ext_multiply(ib_ext_times(square, a), series)));
    }
    if (a > 1e6 || gap.hi < -1e8) return ib_ext_of(1e4);
    const ib_ext log_mean = ib_ext_add(ib_ext_long_log(scale), ib_ext_long_log(x));
    return ib_ext_subtract(ib_ext_times(ib_ext_subtract(ib_long_log(a, 0), log_mean), a), gap);
}

/* Temme's expansion for a beta distribution of mean p = 1 - q, whose shapes are n/q and n/p. With p = 0 it is
 * that of a gamma distribution of shape n.
 *
 * Write x = p (1 + q u), and the deviance as n ξ²/2. The density of ξ is then exp(-n ξ²/2) ξ/u, up to a
 * factor, and u u' = ξ (1 + q u)(1 - p u) gives the power series of u and of ξ/u. Integrating that by parts,
 * as in Gil, Segura and Temme (2012), leaves a normal tail and a series in ξ. */
IB_RARE ib_tails ib_temme_tails(double n, double p, double q, ib_ext deviance, bool is_lower) {
    double u[IB_TEMME_TERMS + 2], ratio[IB_TEMME_TERMS + 1]; /* the coefficients of u/ξ and of ξ/u */
    double square = 0, next_square = 1;                      /* those of ξ^k and ξ^(k + 1) in u² */
    u[0] = ratio[0] = 1;
    IB_UNROLL_ALL
    for (int k = 1; k <= IB_TEMME_TERMS; k++) {
        const double newest = ((q - p) * u[k - 1] - p * q * square) * (2.0 / (k + 2));
        double cross = 0, quotient = 0;
        IB_UNROLL_ALL
        for (int i = 1; i < k; i++) {
            cross = ib_fma_f64(u[i], u[k - i], cross);
            quotient = ib_fma_f64(u[i], ratio[k - i], quotient);
        }
        u[k] = 0.5 * (newest - cross);
        ratio[k] = -(quotient + u[k]);
        square = next_square, next_square = newest;
    }
    const double root = ib_root_f64(deviance.hi), side = is_lower ? -1 : 1;
    const double xi = side * root * ib_root_f64(2 / n);
    double sum = 0, term = 0, later = 0;
    IB_UNROLL_ALL
    for (int k = IB_TEMME_TERMS; k > 0; k--) {
        const double earlier = ib_fma_f64((k + 1) / n, later, ratio[k]);
        later = term, term = earlier;
        sum = ib_fma_f64(sum, xi, term);
    }
    const double correction = side * sum / ((1 + later / n) * IB_SQRT_TWO_PI * ib_root_f64(n));
    return ib_tails_from(ib_exp_times(ib_ext_negate(deviance), 0.5 * ib_erfcx_of_positive(root) + correction),
                         is_lower);
}

/* log(1 + x) / x, for x >= 0. */
IB_INLINE double ib_log1p_ratio(double x) { return x < 0x1p-60 ? 1 : ib_log1p_f64(x) / x; }

/* log Γ(1 + a) / a, for a in (0, 1/2]. */
IB_INLINE double ib_log_factorial_ratio(double a) { return ib_log_gamma_polynomial(a) - ib_log1p_ratio(a); }

/* The tails whose lower one is exp(exponent) (1 + a Σ term(k) / (a + k)) over k >= 1, where term(0) = 1 and
 * term(k) = term(k - 1) (slope k - start) / k. Both the exponent and the sum vanish with a, so expm1 gives
 * the upper tail. */
IB_RARE ib_tails ib_small_shape_tails(double a, ib_ext exponent, double start, double slope) {
    ib_ext sum = ib_ext_of(0);
    double term = 1;
    for (int k = 1; ib_magnitude_f64(term) > IB_NEGLIGIBLE; k++) { /* each is under 3/4 of the last */
        term *= ib_fma_f64(slope, k, -start) / k;
        sum = ib_pair_plus_f64(sum, term / (a + k));
    }
    const double excess = a * ib_pair_round_f64(sum), power = ib_exp_times(exponent, 1);
    const double upper = 0 - ib_fma_f64(power, excess + exponent.lo, ib_expm1_f64(exponent.hi));
    return ib_tails_of(ib_exp_times_pair(exponent, ib_two_sum_f64(1, excess)), upper);
}

/* Steed's algorithm for 1 / (b0 + a1 / (b1 + a2 / (b2 + ...))), which adds up the changes of the convergents.
 */
typedef struct {
    ib_ext sum;
    double change, ratio;
} ib_fraction;

IB_INLINE ib_fraction ib_fraction_start(double b0) {
    const ib_fraction fraction = {ib_ext_of(1 / b0), 1 / b0, 1 / b0};
    return fraction;
}

/* Takes in the next a and b. Returns whether the fraction has converged. */
IB_INLINE bool ib_fraction_step(ib_fraction *fraction, double a, double b) {
    const double scaled = a * fraction->ratio;
    fraction->ratio = 1 / (b + scaled);
    fraction->change *= -scaled * fraction->ratio;
    fraction->sum = ib_pair_plus_f64(fraction->sum, fraction->change);
    return ib_magnitude_f64(fraction->change) <= IB_NEGLIGIBLE * fraction->sum.hi;
}

/* Γ(a, x) / (x^a exp(-x)) by Legendre's continued fraction, for x >= a. */
IB_INLINE double ib_upper_gamma_fraction(double a, double x) {
    ib_fraction fraction = ib_fraction_start(x - a + 1);
    for (int k = 1; k < IB_MOST_TERMS; k++)
        if (ib_fraction_step(&fraction, k * (a - k), x - a + (2 * k + 1)))
            return ib_pair_round_f64(fraction.sum);
    return ib_nan_f64();
}

/* γ(a, x) / (x^a exp(-x)) by its power series. */
IB_INLINE double ib_lower_gamma_series(double a, double x) {
    ib_ext sum = ib_ext_of(1);
    double term = 1, drift = 0; /* the relative error of the term that comes from rounding a + k */
    for (int k = 1; k < IB_MOST_TERMS; k++) {
        const ib_ext divisor = ib_two_sum_f64(a, k);
        term *= x / divisor.hi;
        drift += divisor.lo / divisor.hi;
        sum = ib_pair_add_ordered_f64(sum, ib_pair_of_f64(term, -term * drift));
        if (term <= IB_NEGLIGIBLE * sum.hi) return ib_pair_round_f64(sum) / a;
    }
    return ib_nan_f64();
}

IB_RARE ib_tails ib_gamma_tails(double a, double x) {
    const double inf = ib_inf_f64();
    if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || a == inf))) return ib_tails_from(ib_nan_f64(), true);
    if (a == 0 || x == inf) return ib_tails_of(1, 0);
    if (x == 0 || a == inf) return ib_tails_of(0, 1);
    if (a < 0.5 && x < 0.75)
        return ib_small_shape_tails(
            a, ib_ext_times(ib_ext_plus(ib_long_log(x, 0), -ib_log_factorial_ratio(a)), a), x, 0);

    const bool is_lower = x < a || x < 0.75;
    const ib_ext deviance = ib_ext_deviance(a, ib_two_sum_f64(a, -x), ib_ext_of(1), ib_ext_of(x));
    if (deviance.hi > 800) return ib_tails_from(0, is_lower);
    if (a >= IB_TEMME_FROM && deviance.hi <= IB_TEMME_REACH * a)
        return ib_temme_tails(a, 0, 1, deviance, is_lower);
    const double sum = is_lower ? ib_lower_gamma_series(a, x) : ib_upper_gamma_fraction(a, x);
    const ib_ext exponent = ib_ext_negate(ib_ext_add(deviance, ib_ext_stirling_error(ib_ext_of(a))));
    return ib_tails_from(ib_exp_times(exponent, sum * ib_root_f64(a) / IB_SQRT_TWO_PI), is_lower);
}

/* log(x^a / (a B(a, b))) for a < 1/2, with an error in proportion to a, unless b is smaller still. Γ(b + a) /
 * Γ(b) comes from Stirling's series at z = b + 10, with the difference of the two series in closed form. */
IB_INLINE ib_ext ib_small_shape_exponent(double a, double b, double x) {
    static const ib_ext series[16] = {IB_STIRLING_SERIES};
    double growth = 0; /* the product of 1 + a / (b + k) over k in [1, 10) is 1 + a growth */
    for (int k = 9; k > 0; k--) growth += ib_fma_f64(a, growth, 1) / (b + k);
    const double z = b + 10, u = 1 / z, v = 1 / (z + a);
    double value = 0, slope = 0; /* of the series at v², and its divided difference between u² and v² */
    for (int k = 8; k >= 0; k--) {
        slope = ib_fma_f64(slope, u * u, value);
        value = ib_fma_f64(value, v * v, series[k].hi);
    }
    const double stirling =
        ib_fma_f64(1 - 0.5 * u, ib_log1p_ratio(a * u), -1) - u * v * ib_fma_f64(u * (u + v), slope, value);
    ib_ext rate = ib_ext_add(ib_long_log(x, 0), ib_ext_long_log(ib_ext_plus(ib_two_sum_f64(b, 10), a)));
    rate = ib_ext_plus(ib_ext_plus(rate, -growth * ib_log1p_ratio(a * growth)),
                       stirling - ib_log_factorial_ratio(a));
    const ib_ext first = a < b ? ib_ext_of(ib_log1p_f64(a / b))
                               : ib_ext_subtract(ib_ext_long_log(ib_two_sum_f64(a, b)), ib_long_log(b, 0));
    return ib_ext_subtract(ib_ext_times(rate, a), first);
}

/* The lower tail over x^a (1 - x)^b / B(a, b), where gap = a - (a + b) x >= 0. This is the continued fraction
 * of DiDonato and Morris (1992), whose terms do not cancel when x is near 1. */
IB_INLINE double ib_beta_fraction(double a, double b, double x, double gap) {
    ib_fraction fraction = ib_fraction_start(a / (a + 1) * (gap + 1));
    for (int k = 1; k < IB_MOST_TERMS; k++) {
        const double before = a + (2 * k - 1), shared = k * ((b - k) * x / before);
        const double numerator = (a + (k - 1)) / before * ((a + b + (k - 1)) * x) * shared;
        const double denominator = k + shared + (a + k) / (a + (2 * k + 1)) * (gap + 1 + k * (2 - x));
        if (ib_fraction_step(&fraction, numerator, denominator)) return ib_pair_round_f64(fraction.sum);
    }
    return ib_nan_f64();
}

/* For positive finite shapes, and x in (0, 1/2]. */
IB_INLINE ib_tails ib_beta_tails_of_left_half(double a, double b, double x) {
    const ib_ext sum = ib_two_sum_f64(a, b), y = ib_fast_two_sum_f64(1, -x);
    if (!(sum.hi < ib_inf_f64())) return ib_tails_from(ib_nan_f64(), true);
    if (a < 0.5 && sum.hi * x < 0.75)
        return ib_small_shape_tails(a, ib_small_shape_exponent(a, b, x), b * x, x);

    const ib_ext most = ib_two_product_f64(sum.hi, -x), rest = ib_two_product_f64(sum.lo, -x);
    const ib_ext gap =
        ib_ext_plus(ib_ext_plus(ib_ext_plus(ib_two_sum_f64(a, most.hi), most.lo), rest.hi), rest.lo);
    const bool is_lower = gap.hi >= 0;
    const ib_ext deviance = ib_ext_add(ib_ext_deviance(a, gap, sum, ib_ext_of(x)),
                                       ib_ext_deviance(b, ib_ext_negate(gap), sum, y));
    if (deviance.hi > 800) return ib_tails_from(0, is_lower);
    const double smaller = a < b ? a : b, share = (a < b ? b : a) / sum.hi, n = smaller * share;
    if (n >= IB_TEMME_FROM && deviance.hi <= IB_TEMME_REACH * n)
        return ib_temme_tails(n, a / sum.hi, b / sum.hi, deviance, is_lower);
    const double fraction =
        ib_beta_fraction(is_lower ? a : b, is_lower ? b : a, is_lower ? x : y.hi, ib_magnitude_f64(gap.hi));
    const ib_ext errors =
        ib_ext_add(ib_ext_stirling_error(ib_ext_of(a)), ib_ext_stirling_error(ib_ext_of(b)));
    const ib_ext exponent = ib_ext_subtract(ib_ext_stirling_error(sum), ib_ext_add(errors, deviance));
    const double factor = fraction * ib_root_f64(smaller) * ib_root_f64(share / (2 * IB_EXT_PI.hi));
    return ib_tails_from(ib_exp_times(exponent, factor), is_lower);
}

IB_RARE ib_tails ib_beta_tails(double a, double b, double x) {
    const double inf = ib_inf_f64();
    if (!(a >= 0 && b >= 0 && x >= 0 && x <= 1) || (a == b && (a == 0 || a == inf)))
        return ib_tails_from(ib_nan_f64(), true);
    if (x == 0 || x == 1) return ib_tails_of(x + 0.0, 1 - x);
    if (a == 0 || b == inf) return ib_tails_of(1, 0);
    if (b == 0 || a == inf) return ib_tails_of(0, 1);
    const bool mirrors = x > 0.5;
    const ib_tails tails = ib_beta_tails_of_left_half(mirrors ? b : a, mirrors ? a : b, mirrors ? 1 - x : x);
    return mirrors ? ib_tails_of(tails.upper, tails.lower) : tails;
}

IB_NO_PATH(ib_gammainc_quick, 2)
IB_NO_PATH(ib_gammaincc_quick, 2)
IB_NO_PATH(ib_betainc_quick, 3)
IB_NO_PATH(ib_betaincc_quick, 3)
IB_INLINE double ib_gammainc_careful(double a, double x) { return ib_gamma_tails(a, x).lower; }
IB_INLINE double ib_gammaincc_careful(double a, double x) { return ib_gamma_tails(a, x).upper; }
IB_INLINE double ib_betainc_careful(double a, double b, double x) { return ib_beta_tails(a, b, x).lower; }
IB_INLINE double ib_betaincc_careful(double a, double b, double x) { return ib_beta_tails(a, b, x).upper; }
