/* Template: scalar functions of the complex type TAG, whose parts are PART_TAG.
 * Products, quotients and roots are within 4 ULP by norm. Every multiply-add is an explicit fma,
 * because gcc 12 fuses those of a complex product even under -ffp-contract=off. */

#define R IB_PASTE(ib_, PART_TAG)
#define PART(name) IB_PASTE(ib_##name##_, PART_TAG)
#define TO_PART(name) IB_PASTE(R, _##name)
#define NEAR_OVERFLOW ((R)(sizeof(R) == 4 ? 0x1p125 : 0x1p1021))
#define NEAR_UNDERFLOW ((R)(sizeof(R) == 4 ? 0x1p-100 : 0x1p-960))

IB_INLINE T OP(make)(R re, R im) {
    const T z = {re, im};
    return z;
}

IB_INLINE T OP(make_canonical)(R re, R im) { return OP(make)(PART(canonical)(re), PART(canonical)(im)); }

IB_INLINE T CAST(carry)(T z) { return z; }
IB_INLINE T CAST(from_i32)(int32_t x) { return OP(make)((R)x, 0); }
IB_INLINE T CAST(from_i64)(int64_t x) { return OP(make)((R)x, 0); }
IB_INLINE T CAST(from_u64)(uint64_t x) { return OP(make)((R)x, 0); }
IB_INLINE T CAST(from_f32)(float x) { return OP(make)(TO_PART(from_f32)(x), 0); }
IB_INLINE T CAST(from_f64)(double x) { return OP(make)(TO_PART(from_f64)(x), 0); }
IB_INLINE T CAST(from_c64)(ib_c64 z) { return OP(make)(TO_PART(from_f32)(z.re), TO_PART(from_f32)(z.im)); }
IB_INLINE T CAST(from_c128)(ib_c128 z) { return OP(make)(TO_PART(from_f64)(z.re), TO_PART(from_f64)(z.im)); }

IB_INLINE T PART(complex)(R re, R im) { return OP(make)(re, im); }
IB_INLINE R OP(real)(T z) { return z.re; }
IB_INLINE R OP(imag)(T z) { return z.im; }
IB_INLINE T OP(byteswap)(T z) { return OP(make)(PART(byteswap)(z.re), PART(byteswap)(z.im)); }
IB_INLINE T OP(where)(ib_b8 condition, T a, T b) {
    return OP(make)(condition ? a.re : b.re, condition ? a.im : b.im);
}

IB_INLINE T OP(add)(T a, T b) { return OP(make_canonical)(a.re + b.re, a.im + b.im); }
IB_INLINE T OP(subtract)(T a, T b) { return OP(make_canonical)(a.re - b.re, a.im - b.im); }
IB_INLINE T OP(negative)(T z) { return OP(make_canonical)(-z.re, -z.im); }
IB_INLINE T OP(positive)(T z) { return z; }
IB_INLINE T OP(conjugate)(T z) { return OP(make_canonical)(z.re, -z.im); }
IB_INLINE R OP(absolute)(T z) { return PART(hypot)(z.re, z.im); }

IB_INLINE T OP(multiply)(T a, T b) {
    return OP(make_canonical)(PART(fma)(a.re, b.re, -(a.im * b.im)), PART(fma)(a.re, b.im, a.im * b.re));
}

IB_INLINE T OP(square)(T z) { return OP(multiply)(z, z); }

/* An even power of two that takes z away from both ends of the exponent range. */
IB_INLINE R OP(safe_scale)(T z) {
    const R re = PART(magnitude)(z.re), im = PART(magnitude)(z.im), larger = re > im ? re : im;
    return larger > NEAR_OVERFLOW ? (R)0.25 : larger < NEAR_UNDERFLOW ? (R)0x1p60 : 1;
}

/* Smith's method, with NumPy's results for a zero or infinite divisor. */
IB_INLINE T OP(divide)(T a, T b) {
    const R a_scale = OP(safe_scale)(a), b_scale = OP(safe_scale)(b), unscale = b_scale / a_scale;
    /* Multiplying both by -i puts the divisor's larger part first. */
    const bool upright = PART(magnitude)(b.re) >= PART(magnitude)(b.im);
    const R x = (upright ? a.re : a.im) * a_scale, y = (upright ? a.im : -a.re) * a_scale;
    const R major = (upright ? b.re : b.im) * b_scale, minor = (upright ? b.im : -b.re) * b_scale;
    const R ratio = minor / major, norm = PART(fma)(minor, ratio, major);
    const bool by_zero = (b.re == 0) & (b.im == 0);
    const R re = PART(fma)(y, ratio, x) / norm * unscale, im = PART(fma)(-x, ratio, y) / norm * unscale;
    return OP(make_canonical)(by_zero ? a.re * PART(inf)() : re, by_zero ? a.im * PART(inf)() : im);
}

IB_INLINE T OP(reciprocal)(T z) { return OP(divide)(OP(make)(1, 0), z); }
IB_INLINE T OP(rint)(T z) { return OP(make)(PART(rint)(z.re), PART(rint)(z.im)); }

/* z / |z|, or 0. One infinite part gives its own direction; two give NaN. */
IB_INLINE T OP(sign)(T z) {
    const R scale = OP(safe_scale)(z), re = z.re * scale, im = z.im * scale, size = PART(hypot)(re, im);
    const bool re_leads = PART(isinf)(re) & PART(isfinite)(im),
               im_leads = PART(isinf)(im) & PART(isfinite)(re);
    const bool plain = (size > 0) & (size < PART(inf)());
    const R rest = (size == 0) | re_leads | im_leads ? 0 : PART(nan)();
    return OP(make)(plain      ? re / size
                    : re_leads ? PART(sign)(re)
                               : rest,
                    plain      ? im / size
                    : im_leads ? PART(sign)(im)
                               : rest);
}

/* With the special cases of C99's csqrt. */
IB_INLINE T OP(sqrt)(T z) {
    const R scale = OP(safe_scale)(z), unscale = scale < 1 ? 2 : scale > 1 ? (R)0x1p-30 : 1;
    const R x = PART(magnitude)(z.re) * scale;
    const R major = PART(root)((x + PART(hypot)(x, z.im * scale)) * (R)0.5) * unscale;
    const R minor = major == 0 ? 0 : PART(magnitude)(z.im) / (2 * major);
    const R re = z.re >= 0 ? major : minor, im = PART(copysign)(z.re >= 0 ? minor : major, z.im);
    return OP(make_canonical)(PART(isinf)(z.im) ? PART(inf)() : re, PART(isinf)(z.im) ? z.im : im);
}

IB_INLINE ib_b8 OP(isfinite)(T z) { return PART(isfinite)(z.re) & PART(isfinite)(z.im); }
IB_INLINE ib_b8 OP(isinf)(T z) { return PART(isinf)(z.re) | PART(isinf)(z.im); }
IB_INLINE ib_b8 OP(isnan)(T z) { return PART(isnan)(z.re) | PART(isnan)(z.im); }

/* NumPy's order: by real part, then by imaginary part. A NaN in either part is unordered. */
IB_INLINE ib_b8 OP(equal)(T a, T b) { return (a.re == b.re) & (a.im == b.im); }
IB_INLINE ib_b8 OP(not_equal)(T a, T b) { return (a.re != b.re) | (a.im != b.im); }
IB_INLINE ib_b8 OP(less)(T a, T b) {
    return ((a.re < b.re) & (a.im == a.im) & (b.im == b.im)) | ((a.re == b.re) & (a.im < b.im));
}
IB_INLINE ib_b8 OP(less_equal)(T a, T b) { return OP(less)(a, b) | OP(equal)(a, b); }
IB_INLINE ib_b8 OP(greater)(T a, T b) { return OP(less)(b, a); }
IB_INLINE ib_b8 OP(greater_equal)(T a, T b) { return OP(less_equal)(b, a); }

/* `tie` settles the signs of zeros, and any NaN gives nan+nanj, so that order never shows. */
IB_INLINE T OP(choose)(T a, T b, ib_b8 first, T tie) {
    const T chosen = OP(where)(OP(equal)(a, b), tie, OP(where)(first, a, b));
    return OP(where)(OP(isnan)(a) | OP(isnan)(b), OP(make)(PART(nan)(), PART(nan)()), chosen);
}

IB_INLINE ib_b8 OP(zeros_rank_lower)(T a, T b) {
    return 2 * PART(signbit)(a.re) + PART(signbit)(a.im) > 2 * PART(signbit)(b.re) + PART(signbit)(b.im);
}

IB_INLINE T OP(minimum)(T a, T b) {
    return OP(choose)(a, b, OP(less)(a, b), OP(where)(OP(zeros_rank_lower)(a, b), a, b));
}

IB_INLINE T OP(maximum)(T a, T b) {
    return OP(choose)(a, b, OP(less)(b, a), OP(where)(OP(zeros_rank_lower)(b, a), a, b));
}

IB_INLINE T OP(unless_nan)(T z, T other) { return OP(where)(OP(isnan)(z), other, z); }
IB_INLINE T OP(fmin)(T a, T b) { return OP(minimum)(OP(unless_nan)(a, b), OP(unless_nan)(b, a)); }
IB_INLINE T OP(fmax)(T a, T b) { return OP(maximum)(OP(unless_nan)(a, b), OP(unless_nan)(b, a)); }

#undef NEAR_UNDERFLOW
#undef NEAR_OVERFLOW
#undef TO_PART
#undef PART
#undef R
#undef PART_TAG
#undef TAG
