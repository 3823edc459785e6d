/* power of real numbers, as exp(y log x). The error before the last rounding is so small that any result
 * which can be represented is exact. `long` in a name means good to 2^-68. */

/* w + w z/12 + w z²/80 + ... within 2^-68 of itself, for normalised w and z. That is 2 atanh(w/2) if z is w²,
 * and 2 atan(w/2) if z is -w². */
IB_INLINE ib_pair_f64 ib_long_series(ib_pair_f64 w, ib_pair_f64 z) {
    const ib_pair_f64 third = ib_fast_two_sum_f64(IB_EIGHTIETH_f64, z.hi * ib_log_long_polynomial_f64(z.hi));
    const ib_pair_f64 second =
        ib_pair_add_ordered_f64(ib_pair_of_f64(IB_TWELFTH_f64, IB_TWELFTH_LO_f64),
                                ib_pair_multiply_f64(ib_pair_add_low_f64(third, IB_EIGHTIETH_LO_f64), z));
    return ib_pair_add_ordered_f64(w, ib_pair_multiply_f64(ib_pair_multiply_f64(w, z), second));
}

/* log(x 2^exponent) within 2^-68 of itself, for positive finite x. Normalised. */
IB_INLINE ib_pair_f64 ib_long_log(double x, double exponent) {
    const ib_scaled_f64 parts = ib_split_f64(x);
    const ib_pair_f64 w = ib_log_series_argument_f64(parts.value.hi - 1);
    const ib_pair_f64 series = ib_long_series(w, ib_pair_multiply_f64(w, w));
    return ib_pair_normalise_f64(ib_add_multiple_of_ln2_f64(series, parts.exponent + exponent));
}

/* Defines ib_power_cases_f32 and ib_power_cases_f64: the sign and C99's special cases of x^y, given
 * `size`, the computed |x|^y. An infinite y counts as even. Every float from `whole_from` on is a whole
 * number, and up to twice that its last bit is its parity. x^2 has the bits of x * x. */
#define IB_POWER_CASES(tag, whole_from)                                                                      \
    IB_INLINE ib_##tag ib_power_cases_##tag(ib_##tag x, ib_##tag y, ib_##tag size) {                         \
        const ib_##tag base = ib_magnitude_##tag(x), exponent = ib_magnitude_##tag(y);                       \
        const ib_##tag offset = exponent < whole_from ? whole_from : 0, shifted = exponent + offset;         \
        const bool whole = shifted - offset == exponent;                                                     \
        const ib_##tag sign = (whole & (exponent < 2 * whole_from)) ? x : 0;                                 \
        const ib_##tag extreme = (base > 1) == (y > 0) ? ib_inf_##tag() : 0;                                 \
        const bool ordinary = ib_is_finite_above_##tag(base, 0);                                             \
        const ib_##tag unsigned_result = base == 1 ? 1 : ordinary ? size : extreme;                          \
        const ib_##tag result = ib_flip_sign_##tag(                                                          \
            unsigned_result, ib_bits_##tag(sign) & ib_bits_##tag(shifted) << (8 * sizeof x - 1));            \
        const bool undefined = (x != x) | (y != y) | (ordinary & (x < 0) & !whole);                          \
        return ((x == 1) | (y == 0)) ? 1 : undefined ? ib_nan_##tag() : y == 2 ? x * x : result;             \
    }
IB_POWER_CASES(f32, 0x1p23f)
IB_POWER_CASES(f64, 0x1p52)
#undef IB_POWER_CASES

/* 0.75 ULP at (1133926977.0326731, -34.0). */
IB_INLINE double ib_power_f64(double x, double y) {
    const ib_pair_f64 product = ib_pair_times_f64(ib_long_log(ib_magnitude_f64(x), 0), y);
    ib_scaled_f64 reduced = ib_exp_reduce_f64(ib_clamp_f64(product.hi, ib_exp_limit_f64()));
    reduced.value.lo += ib_magnitude_f64(product.hi) < ib_exp_limit_f64() ? product.lo : 0;
    return ib_power_cases_f64(x, y, ib_scaled_round_f64(ib_exp_reduced_accurately_f64(reduced)));
}

/* Plain float64 arithmetic has the bits to spare. 0.51 ULP at (-0.9999999, -5.687787e+08). */
IB_INLINE float ib_power_f32(float x, float y) {
    const ib_scaled_f32 parts = ib_split_f32(ib_magnitude_f32(x));
    const double f = parts.value.hi - 1, w = f / ib_fma_f64(f, 0.5, 1);
    const double logarithm = ib_fma_f64(w, ib_log2_short_polynomial_f64(w * w), parts.exponent);
    const double product = ib_clamp_f64(y * logarithm, 200), k = ib_nearest_whole_f64(product, 1);
    const double r = product - k, size = ib_fma_f64(r, ib_exp2_short_polynomial_f64(r), 1) * ib_two_to_f64(k);
    return ib_power_cases_f32(x, y, (float)size);
}
