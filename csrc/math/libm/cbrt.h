/* Template: cbrt. A polynomial gives half the digits, and a Newton step on an exact residual the rest. */

/* float32: 0.51 ULP at 1.0271794e-38. float64: 0.51 ULP at 7.623532431259411e-116. */
IB_INLINE T TYPED(ib_cbrt)(T x) {
    const T size = TYPED(ib_magnitude)(x);
    const SCALED parts = TYPED(ib_split)(size);
    const T exponent = TYPED(ib_nearest_whole)(parts.exponent, TYPED(IB_THIRD));
    const T spare = FMA(exponent, -3, parts.exponent), cube = parts.value.hi * TYPED(ib_two_to)(spare);
    const T spare_factor = spare > 0 ? TYPED(IB_CBRT_HALF) : spare < 0 ? TYPED(IB_CBRT_TWO) : 1;
    const T inverse = TYPED(ib_inverse_cbrt_polynomial)(parts.value.hi - 1) * spare_factor;
    const T inverse_square = inverse * inverse, guess = cube * inverse_square;
    const PAIR square = TYPED(ib_two_product)(guess, guess);
    const T residual = FMA(-square.lo, guess, FMA(-square.hi, guess, cube));
    const T root = FMA(residual, inverse_square * TYPED(IB_THIRD), guess) * TYPED(ib_two_to)(exponent);
    return TYPED(ib_is_finite_above)(size, 0) ? TYPED(ib_copysign)(root, x) : TYPED(ib_canonical)(x);
}
