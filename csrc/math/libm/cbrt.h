/* Template: cbrt. A polynomial gives half the digits, and a Newton step on an exact residual the rest. */

/* float32: 0.51 ULP at 1.0271794e-38. float64: 0.51 ULP at 7.623532431259411e-116. */
IB_INLINE T OP(cbrt)(T x) {
    const T size = OP(magnitude)(x);
    const SCALED parts = OP(split)(size);
    const T exponent = OP(nearest_whole)(parts.exponent, CONSTANT(THIRD));
    const T spare = FMA(exponent, -3, parts.exponent), cube = parts.value.hi * OP(two_to)(spare);
    const T spare_factor = spare > 0 ? CONSTANT(CBRT_HALF) : spare < 0 ? CONSTANT(CBRT_TWO) : 1;
    const T inverse = OP(inverse_cbrt_polynomial)(parts.value.hi - 1) * spare_factor;
    const T inverse_square = inverse * inverse, guess = cube * inverse_square;
    const PAIR square = OP(whole_product)(guess, guess);
    const T residual = FMA(-square.lo, guess, FMA(-square.hi, guess, cube));
    const T root = FMA(residual, inverse_square * CONSTANT(THIRD), guess) * OP(two_to)(exponent);
    return OP(is_finite_above)(size, 0) ? OP(copysign)(root, x) : OP(canonical)(x);
}
