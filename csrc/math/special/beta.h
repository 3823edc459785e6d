/* The beta function, Γ(a) Γ(b) / Γ(a + b), and its logarithm. */

IB_INLINE bool ib_beta_has_parts(double a, double b) {
    return ib_is_between(a, IB_GAMMA_TINY, 1000) & ib_is_between(b, IB_GAMMA_TINY, 1000);
}

/* B(a, b) = factor exp(exponent), where ib_beta_has_parts. */
IB_INLINE ib_gamma_parts ib_beta_in_parts(double a, double b) {
    const ib_ext sum = ib_two_sum_f64(a, b);
    const ib_gamma_parts first = ib_gamma_in_parts(a), second = ib_gamma_in_parts(b),
                         both = ib_gamma_in_parts(sum.hi);
    const double slope = ib_log_f64(sum.hi + 0.5) - 1 / sum.hi; /* ψ(a + b), roughly */
    const ib_ext exponent = ib_ext_subtract(ib_ext_add(first.exponent, second.exponent), both.exponent);
    const ib_ext factor = ib_pair_divide_f64(ib_pair_multiply_f64(first.factor, second.factor), both.factor);
    const ib_gamma_parts parts = {ib_ext_plus(exponent, -slope * sum.lo), factor};
    return parts;
}

/* log Γ(a + b) - log Γ(a), where a and a + b are at least IB_EXT_STIRLING_FROM, and |b| <= a. */
IB_INLINE ib_ext ib_ext_log_rise(double a, double b) {
    const ib_ext sum = ib_two_sum_f64(a, b), leading = ib_ext_times(ib_ext_log(sum), b);
    if (ib_magnitude_f64(b) < 0x1p-200 * a && a > 0x1p200) return leading; /* b/a might underflow */
    const ib_ext growth =
        ib_ext_multiply(ib_two_sum_f64(a, -0.5), ib_ext_log1p(ib_ext_divide(ib_ext_of(b), ib_ext_of(a))));
    const ib_ext errors =
        ib_ext_subtract(ib_ext_stirling_series(sum, false), ib_ext_stirling_series(ib_ext_of(a), false));
    return ib_ext_add(ib_ext_add(leading, ib_ext_plus(growth, -b)), errors);
}

/* log |B(a, b)| in double-double, for any a and b, and the sign of B. */
IB_RARE ib_ext ib_ext_log_beta(double a, double b, double *sign) {
    const double inf = ib_inf_f64();
    *sign = 1;
    if (a != a || b != b) return ib_ext_of(ib_nan_f64());
    double low = a < b ? a : b, high = a < b ? b : a;
    if (ib_is_gamma_pole(low) || ib_is_gamma_pole(high)) {
        /* A pole of Γ(a + b) cancels it if the other argument is a positive whole number. */
        if (!(low > -inf && high > 0 && high == ib_raw_floor_f64(high) && high <= -low))
            return ib_ext_of(inf);
        if (low < -0x1p52) return ib_ext_of(ib_nan_f64());
        const double mirrored = 1 - low - high;
        *sign = 0.5 * high == ib_raw_floor_f64(0.5 * high) ? 1 : -1;
        low = mirrored < high ? mirrored : high, high = mirrored < high ? high : mirrored;
    }
    if (high == inf)
        return *sign = ib_gammasgn_quick(low), ib_ext_of(low == inf ? ib_nan_f64() : low > 0 ? -inf : inf);
    const ib_ext sum = ib_two_sum_f64(low, high);
    if (ib_is_gamma_pole(sum.hi) && sum.lo == 0) return ib_ext_of(-inf);
    if (low < -0x1p40) return ib_ext_of(ib_nan_f64()); /* the terms would cancel in too many digits */
    if (low == 1 || high == 1) {
        const double other = low == 1 ? high : low;
        *sign *= ib_copysign_f64(1, other);
        return ib_ext_subtract(ib_ext_of(0), ib_ext_log(ib_ext_of(ib_magnitude_f64(other))));
    }
    const ib_ext first = ib_ext_log_gamma(ib_ext_of(low), sign);
    if (high >= IB_EXT_STIRLING_FROM && sum.hi >= IB_EXT_STIRLING_FROM)
        return ib_ext_subtract(first, ib_ext_log_rise(high, low));
    const ib_ext second = ib_ext_log_gamma(ib_ext_of(high), sign);
    return ib_ext_subtract(ib_ext_add(first, second), ib_ext_log_gamma(sum, sign));
}

IB_INLINE double ib_beta_quick(double a, double b) {
    const ib_gamma_parts parts = ib_beta_in_parts(a, b);
    return ib_only_if(ib_beta_has_parts(a, b), ib_exp_times_pair(parts.exponent, parts.factor));
}

IB_RARE double ib_beta_careful(double a, double b) {
    if (a > 2000 && b > 2000 && (a < ib_inf_f64() || b < ib_inf_f64())) return 0;
    double sign;
    const ib_ext logarithm = ib_ext_log_beta(a, b, &sign);
    return ib_canonical_f64(ib_exp_times(logarithm, sign));
}

IB_INLINE double ib_betaln_quick(double a, double b) {
    const ib_gamma_parts parts = ib_beta_in_parts(a, b);
    const double y = ib_ext_add(parts.exponent, ib_ext_long_log(parts.factor)).hi;
    return ib_only_if(ib_beta_has_parts(a, b) & (ib_magnitude_f64(y) > 0.25), y);
}

/* The logarithm's absolute error is about 2^-98, so one below 2^-70 has lost over half of its digits. */
IB_RARE double ib_betaln_careful(double a, double b) {
    double sign;
    const double y = ib_ext_log_beta(a, b, &sign).hi;
    return ib_only_if(ib_magnitude_f64(y) > 0x1p-70 || (y == 0 && (a == 1 || b == 1)), y);
}
