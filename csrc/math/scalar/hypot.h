/* sqrt(a² + b²) within 1 ULP, with no overflow or underflow on the way. An infinity beats a NaN. */

IB_INLINE float ib_hypot_f32(float a, float b) {
    const float length = (float)ib_root_f64(ib_fma_f64(a, a, (double)b * b));
    return ib_isinf_f32(a) | ib_isinf_f32(b) ? ib_inf_f32() : ib_canonical_f32(length);
}

IB_INLINE double ib_hypot_f64(double a, double b) {
    a = ib_magnitude_f64(a);
    b = ib_magnitude_f64(b);
    const double larger = a > b ? a : b, smaller = a > b ? b : a;
    const double scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-400 ? 0x1p600 : 1;
    const double unscale = larger > 0x1p500 ? 0x1p600 : larger < 0x1p-400 ? 0x1p-600 : 1;
    const double x = larger * scale, y = smaller * scale;
    const double guess = ib_root_f64(ib_fma_f64(x, x, y * y));
    /* One Newton step on the residual guess² - x² - y², whose rounding errors fma recovers (Borges, 2019). */
    const double guess2 = guess * guess, x2 = x * x;
    const double excess =
        ib_fma_f64(-y, y, guess2 - x2) + ib_fma_f64(guess, guess, -guess2) - ib_fma_f64(x, x, -x2);
    const double length = guess == 0 ? 0 : (guess - excess / (2 * guess)) * unscale;
    return ib_isinf_f64(a) | ib_isinf_f64(b) ? ib_inf_f64() : ib_canonical_f64(length);
}
