/* The gamma function, its logarithm and the digamma function. From 8 on they follow Stirling's series. Below
 * that, Γ(x + 1) = x Γ(x) leads to a polynomial. A negative argument is reflected: Γ(x) Γ(-x) = -π / (x sin
 * πx).
 *
 * δ(x), the Stirling error, is log Γ(x) - ((x - 1/2) log x - x + log(2π)/2). */

#define IB_STIRLING_FROM 8
#define IB_EXT_STIRLING_FROM 20 /* where 16 terms give 104 bits */
#define IB_GAMMA_TINY 0x1p-300  /* below it, Γ(x) is 1/x */

/* Γ(x) = factor exp(exponent), or for x < 3/2, exp(exponent) / factor. */
typedef struct {
    ib_ext exponent, factor;
} ib_gamma_parts;

/* Those of a positive x below IB_STIRLING_FROM. The exponent is log Γ(2 + t), with |t| <= 1/2. */
IB_INLINE ib_gamma_parts ib_shifted_gamma(double x) {
    const double whole = x < 0.5 ? 0 : x < 1.5 ? 1 : ib_nearest_whole_f64(x, 1), t = x - whole;
    ib_ext product = ib_pair_times_f64(ib_pair_where_f64(x < 0.5, ib_fast_two_sum_f64(1, x), ib_ext_of(1)),
                                       x < 1.5 ? x : 1);
    IB_UNROLL_ALL
    for (int k = 2; k < IB_STIRLING_FROM; k++) product = ib_pair_times_f64(product, whole > k ? t + k : 1);
    const ib_gamma_parts parts = {ib_two_product_f64(t, ib_log_gamma_polynomial(t)), product};
    return parts;
}

IB_INLINE double ib_far_stirling_error(double x) {
    const double v = 1 / x;
    return v * ib_stirling_error_polynomial(v * v);
}

/* log Γ(x) - δ(x), given log x. Written so, it overflows only where log Γ(x) does. */
IB_INLINE ib_ext ib_stirling_formula(ib_ext x, ib_ext logarithm) {
    const ib_ext product = ib_ext_multiply(ib_ext_plus(x, -0.5), ib_ext_plus(logarithm, -1));
    return ib_ext_add(product, ib_ext_plus(IB_EXT_LOG_SQRT_TWO_PI, -0.5));
}

/* Γ(x) = factor exp(exponent), for x between IB_GAMMA_TINY and 2000. */
IB_INLINE ib_gamma_parts ib_gamma_in_parts(double x) {
    const ib_gamma_parts near = ib_shifted_gamma(x);
    const ib_ext factor =
        ib_pair_where_f64(x < 1.5, ib_pair_divide_f64(ib_ext_of(1), near.factor), near.factor);
    const ib_ext far =
        ib_ext_plus(ib_stirling_formula(ib_ext_of(x), ib_long_log(x, 0)), ib_far_stirling_error(x));
    const bool is_near = x < IB_STIRLING_FROM;
    const ib_gamma_parts parts = {ib_pair_where_f64(is_near, near.exponent, far),
                                  ib_pair_where_f64(is_near, factor, ib_ext_of(1))};
    return parts;
}

/* δ(x) within 2^-54, for positive finite x. */
IB_RARE ib_ext ib_ext_stirling_error(ib_ext x) {
    if (x.hi >= IB_STIRLING_FROM) return ib_ext_of(ib_far_stirling_error(x.hi));
    const ib_gamma_parts parts = ib_shifted_gamma(x.hi);
    const ib_ext shift = ib_pair_scale_f64(ib_ext_long_log(parts.factor), x.hi < 1.5 ? -1 : 1);
    const ib_ext formula = ib_stirling_formula(ib_ext_of(x.hi), ib_long_log(x.hi, 0));
    const double correction = -x.lo / x.hi / (2 + 12 * x.hi); /* x.lo times a rough δ'(x) */
    return ib_ext_plus(ib_ext_subtract(ib_ext_add(parts.exponent, shift), formula), correction);
}

/* Stirling's series for δ(x), or for x δ'(x), in double-double. x >= IB_EXT_STIRLING_FROM. */
IB_RARE ib_ext ib_ext_stirling_series(ib_ext x, bool derivative) {
    static const ib_ext series[16] = {IB_STIRLING_SERIES};
    const ib_ext v = ib_ext_divide(ib_ext_of(1), x), square = ib_ext_multiply(v, v);
    ib_ext sum = ib_ext_of(0);
    IB_NO_UNROLL
    for (int k = x.hi < 1000 ? 15 : 4; k >= 0; k--)
        sum = ib_pair_add_f64(ib_pair_multiply_f64(sum, square),
                              ib_pair_times_f64(series[k], derivative ? -2 * k - 1 : 1));
    return ib_ext_multiply(sum, v);
}

/* log Γ(x) in double-double, for x > 0. */
IB_RARE ib_ext ib_ext_log_gamma_of_positive(ib_ext x) {
    ib_ext shift = ib_ext_of(0);
    if (x.hi < IB_EXT_STIRLING_FROM) {
        ib_ext product = ib_ext_of(1);
        if (x.hi < IB_GAMMA_TINY) return ib_ext_negate(ib_ext_log(x));
        for (; x.hi < IB_EXT_STIRLING_FROM; x = ib_ext_plus(x, 1)) product = ib_pair_multiply_f64(product, x);
        shift = ib_ext_log(ib_pair_normalise_f64(product));
    }
    return ib_ext_subtract(
        ib_ext_add(ib_stirling_formula(x, ib_ext_log(x)), ib_ext_stirling_series(x, false)), shift);
}

/* log |Γ(x)| in double-double, where x > -2^52 is no pole. It multiplies *sign by the sign of Γ(x). */
IB_RARE ib_ext ib_ext_log_gamma(ib_ext x, double *sign) {
    if (x.hi > 0) return ib_ext_log_gamma_of_positive(x);
    if (x.hi > -IB_GAMMA_TINY) return *sign = -*sign, ib_ext_log_gamma_of_positive(ib_ext_negate(x));
    const ib_angle_f64 angle = ib_angle_of_half_turns(x);
    const ib_ext sine = ib_ext_divide(ib_ext_sin(angle.rest, angle.quadrant), IB_EXT_PI);
    const double own = sine.hi < 0 ? -1 : 1;
    *sign *= own;
    return ib_ext_negate(ib_ext_add(ib_ext_log(ib_pair_scale_f64(sine, own)),
                                    ib_ext_log_gamma_of_positive(ib_ext_plus(ib_ext_negate(x), 1))));
}

/* ψ(x) in double-double, for x >= 1. */
IB_RARE ib_ext ib_ext_digamma(ib_ext x) {
    ib_ext shift = ib_ext_of(0);
    for (; x.hi < IB_EXT_STIRLING_FROM; x = ib_ext_plus(x, 1))
        shift = ib_ext_add(shift, ib_ext_divide(ib_ext_of(1), x));
    const ib_ext series = ib_ext_divide(ib_ext_plus(ib_ext_stirling_series(x, true), -0.5), x);
    return ib_ext_subtract(ib_ext_add(ib_ext_log(x), series), shift);
}

/* Whether x is 0, a negative whole number or -inf. */
IB_INLINE bool ib_is_gamma_pole(double x) { return (x <= 0) & (x == ib_raw_floor_f64(x)); }

/* Γ(x) Γ(-x), for a negative x that is no pole. */
IB_INLINE double ib_gamma_reflection(double x) {
    return -IB_EXT_PI.hi / (x * ib_sin_of_angle_f64(ib_angle_of_half_turns(ib_ext_of(x)), 0));
}

IB_INLINE double ib_gamma_quick(double x) {
    const ib_gamma_parts parts = ib_gamma_in_parts(ib_at_most_f64(x, 200));
    return ib_only_if(x >= IB_GAMMA_TINY, ib_exp_times_pair(parts.exponent, parts.factor));
}

IB_RARE double ib_gamma_careful(double x) {
    if (ib_magnitude_f64(x) < IB_GAMMA_TINY) return 1 / x;
    if (x != x || ib_is_gamma_pole(x)) return ib_nan_f64();
    const ib_gamma_parts parts = ib_gamma_in_parts(ib_at_most_f64(-x, 250));
    return ib_exp_times_pair(ib_ext_negate(parts.exponent),
                             ib_ext_divide(ib_ext_of(ib_gamma_reflection(x)), parts.factor));
}

IB_INLINE double ib_gammasgn_quick(double x) {
    const double half = 0.5 * ib_raw_floor_f64(x), negative = half == ib_raw_floor_f64(half) ? 1 : -1;
    return x >= 0 ? ib_copysign_f64(1, x) : ib_only_if(x > ib_raw_floor_f64(x), negative);
}
IB_NO_PATH(ib_gammasgn_careful, 1)

IB_INLINE double ib_gammaln_quick(double x) {
    const ib_gamma_parts parts = ib_shifted_gamma(x);
    const bool is_near = x < IB_STIRLING_FROM;
    const ib_ext argument = ib_pair_where_f64(is_near, parts.factor, ib_ext_of(x));
    const ib_ext logarithm = ib_pair_add_low_f64(ib_log_pair_f64(argument.hi), argument.lo / argument.hi);
    const ib_ext near = ib_pair_add_f64(parts.exponent, ib_pair_scale_f64(logarithm, x < 1.5 ? -1 : 1));
    const double far = ib_fma_f64(x - 0.5, (logarithm.hi - 1) + logarithm.lo,
                                  ib_far_stirling_error(x) + (IB_EXT_LOG_SQRT_TWO_PI.hi - 0.5));
    return ib_only_if(ib_is_finite_above_f64(x, 0), is_near ? ib_pair_round_f64(near) : far);
}

IB_RARE double ib_gammaln_careful(double x) {
    if (!(ib_magnitude_f64(x) < ib_inf_f64())) return ib_canonical_f64(x);
    if (ib_is_gamma_pole(x)) return ib_inf_f64();
    if (x > -IB_GAMMA_TINY) return -ib_log_f64(-x);
    const double mirrored = ib_gammaln_quick(-x),
                 y = ib_log_f64(ib_magnitude_f64(ib_gamma_reflection(x))) - mirrored;
    double sign = 1;
    return ib_magnitude_f64(y) > 0.5 + 0.5 * mirrored ? y : ib_ext_log_gamma(ib_ext_of(x), &sign).hi;
}

/* Below IB_STIRLING_FROM, x moves into [1, 2]. The polynomial there has the function's zero factored out. */
IB_INLINE double ib_digamma_quick(double x) {
    const double steps = ib_nearest_whole_f64(x - 1.5, 1), start = x - steps;
    double numerator = x < 1 ? -1 : 0, denominator = x < 1 ? x : 1; /* of the sum of 1 / (start + k) */
    IB_UNROLL_ALL
    for (int k = 0; k < IB_STIRLING_FROM - 2; k++) {
        const double factor = steps > k ? start + k : 1;
        numerator = ib_fma_f64(numerator, factor, steps > k ? denominator : 0);
        denominator *= factor;
    }
    const bool is_near = x < IB_STIRLING_FROM;
    const double quotient = (is_near ? numerator : 1) / (is_near ? denominator : x);
    const double from_root =
        (x - (IB_EXT_DIGAMMA_ROOT.hi + (x < 1 ? -1 : 0)) - (x < 1 ? 0 : steps)) - IB_EXT_DIGAMMA_ROOT.lo;
    const double near = ib_fma_f64(from_root, ib_digamma_polynomial(x < 1 ? x + 1 : start), quotient);
    const double far =
        ib_log_f64(x) - quotient * ib_fma_f64(quotient, ib_digamma_far_polynomial(quotient * quotient), 0.5);
    return ib_only_if(x >= 0, is_near ? near : far);
}

/* ψ(x) = ψ(1 - x) - π cot πx. */
IB_RARE double ib_digamma_careful(double x) {
    if (x != x || ib_is_gamma_pole(x)) return ib_nan_f64();
    if (x > -IB_GAMMA_TINY) return -1 / x;
    const ib_angle_f64 angle = ib_angle_of_half_turns(ib_ext_of(x)),
                       turned = {angle.rest, angle.quadrant + 1};
    const double mirrored = ib_digamma_quick(1 - x);
    const double y = ib_fma_f64(IB_EXT_PI.hi, angle.rest.hi == 0 ? 0 : ib_tan_of_angle_f64(turned), mirrored);
    if (ib_magnitude_f64(y) > 0.25 + 0.5 * ib_magnitude_f64(mirrored)) return y;
    const ib_ext cotangent =
        ib_ext_divide(ib_ext_sin(angle.rest, turned.quadrant), ib_ext_sin(angle.rest, angle.quadrant));
    return ib_ext_subtract(ib_ext_digamma(ib_two_sum_f64(1, -x)), ib_ext_multiply(IB_EXT_PI, cotangent)).hi;
}
