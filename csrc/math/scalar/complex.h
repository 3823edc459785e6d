/* Template: the scalar functions of the complex type TAG, whose parts have the type PART_TAG. If TAG is
 * c64, then TYPED(ib_add) is ib_add_c64, OF_PART(ib_fma) is ib_fma_f32, and TO_PART(from_f64) is
 * ib_f32_from_f64.
 *
 * Products, quotients and roots are within 4 ULP by norm. Every multiply-add is an explicit fma, because
 * gcc 12 fuses those of a complex product even under -ffp-contract=off. */

#define R IB_PASTE(ib_, PART_TAG)
#define OF_PART(stem) IB_PASTE(stem##_, PART_TAG)
#define TO_PART(name) IB_PASTE(R, _##name)
#define NEAR_OVERFLOW ((R)(sizeof(R) == 4 ? 0x1p125 : 0x1p1021))
#define NEAR_UNDERFLOW ((R)(sizeof(R) == 4 ? 0x1p-100 : 0x1p-960))

IB_INLINE T TYPED(ib_make)(R re, R im) {
    const T z = {re, im};
    return z;
}

IB_INLINE T TYPED(ib_make_canonical)(R re, R im) {
    return TYPED(ib_make)(OF_PART(ib_canonical)(re), OF_PART(ib_canonical)(im));
}

IB_INLINE T CAST(carry)(T z) { return z; }
IB_INLINE T CAST(from_i32)(int32_t x) { return TYPED(ib_make)((R)x, 0); }
IB_INLINE T CAST(from_i64)(int64_t x) { return TYPED(ib_make)((R)x, 0); }
IB_INLINE T CAST(from_u64)(uint64_t x) { return TYPED(ib_make)((R)x, 0); }
IB_INLINE T CAST(from_f32)(float x) { return TYPED(ib_make)(TO_PART(from_f32)(x), 0); }
IB_INLINE T CAST(from_f64)(double x) { return TYPED(ib_make)(TO_PART(from_f64)(x), 0); }
IB_INLINE T CAST(from_c64)(ib_c64 z) {
    return TYPED(ib_make)(TO_PART(from_f32)(z.re), TO_PART(from_f32)(z.im));
}
IB_INLINE T CAST(from_c128)(ib_c128 z) {
    return TYPED(ib_make)(TO_PART(from_f64)(z.re), TO_PART(from_f64)(z.im));
}

IB_INLINE T OF_PART(ib_complex)(R re, R im) { return TYPED(ib_make)(re, im); }
IB_INLINE R TYPED(ib_real)(T z) { return z.re; }
IB_INLINE R TYPED(ib_imag)(T z) { return z.im; }
IB_INLINE T TYPED(ib_byteswap)(T z) {
    return TYPED(ib_make)(OF_PART(ib_byteswap)(z.re), OF_PART(ib_byteswap)(z.im));
}
IB_INLINE T TYPED(ib_where)(ib_b8 condition, T a, T b) {
    return TYPED(ib_make)(condition ? a.re : b.re, condition ? a.im : b.im);
}

IB_INLINE T TYPED(ib_add)(T a, T b) { return TYPED(ib_make_canonical)(a.re + b.re, a.im + b.im); }
IB_INLINE T TYPED(ib_subtract)(T a, T b) { return TYPED(ib_make_canonical)(a.re - b.re, a.im - b.im); }
IB_INLINE T TYPED(ib_negative)(T z) { return TYPED(ib_make_canonical)(-z.re, -z.im); }
IB_INLINE T TYPED(ib_positive)(T z) { return z; }
IB_INLINE T TYPED(ib_conjugate)(T z) { return TYPED(ib_make_canonical)(z.re, -z.im); }
IB_INLINE R TYPED(ib_absolute)(T z) { return OF_PART(ib_hypot)(z.re, z.im); }

IB_INLINE T TYPED(ib_multiply)(T a, T b) {
    return TYPED(ib_make_canonical)(OF_PART(ib_fma)(a.re, b.re, -(a.im * b.im)),
                                    OF_PART(ib_fma)(a.re, b.im, a.im * b.re));
}

IB_INLINE T TYPED(ib_square)(T z) { return TYPED(ib_multiply)(z, z); }

/* A power of 4 that scales z away from overflow and underflow. Its square root is exact. */
IB_INLINE R TYPED(ib_safe_scale)(T z) {
    const R re = OF_PART(ib_magnitude)(z.re), im = OF_PART(ib_magnitude)(z.im), larger = re > im ? re : im;
    return larger > NEAR_OVERFLOW ? (R)0.25 : larger < NEAR_UNDERFLOW ? (R)0x1p60 : 1;
}

/* Smith's method, with NumPy's results for a zero or infinite divisor. */
IB_INLINE T TYPED(ib_divide)(T a, T b) {
    const R a_scale = TYPED(ib_safe_scale)(a), b_scale = TYPED(ib_safe_scale)(b), unscale = b_scale / a_scale;
    /* Multiplying both by -i puts the divisor's larger part first. */
    const bool upright = OF_PART(ib_magnitude)(b.re) >= OF_PART(ib_magnitude)(b.im);
    const R x = (upright ? a.re : a.im) * a_scale, y = (upright ? a.im : -a.re) * a_scale;
    const R major = (upright ? b.re : b.im) * b_scale, minor = (upright ? b.im : -b.re) * b_scale;
    const R ratio = minor / major, norm = OF_PART(ib_fma)(minor, ratio, major);
    const bool by_zero = (b.re == 0) & (b.im == 0);
    const R re = OF_PART(ib_fma)(y, ratio, x) / norm * unscale,
            im = OF_PART(ib_fma)(-x, ratio, y) / norm * unscale;
    return TYPED(ib_make_canonical)(by_zero ? a.re * OF_PART(ib_inf)() : re,
                                    by_zero ? a.im * OF_PART(ib_inf)() : im);
}

IB_INLINE T TYPED(ib_reciprocal)(T z) { return TYPED(ib_divide)(TYPED(ib_make)(1, 0), z); }
IB_INLINE T TYPED(ib_rint)(T z) { return TYPED(ib_make)(OF_PART(ib_rint)(z.re), OF_PART(ib_rint)(z.im)); }

/* z / |z|, or 0. One infinite part gives its own direction; two give NaN. */
IB_INLINE T TYPED(ib_sign)(T z) {
    const R scale = TYPED(ib_safe_scale)(z), re = z.re * scale, im = z.im * scale,
            size = OF_PART(ib_hypot)(re, im);
    const bool re_leads = OF_PART(ib_isinf)(re) & OF_PART(ib_isfinite)(im),
               im_leads = OF_PART(ib_isinf)(im) & OF_PART(ib_isfinite)(re);
    const bool plain = (size > 0) & (size < OF_PART(ib_inf)());
    const R rest = (size == 0) | re_leads | im_leads ? 0 : OF_PART(ib_nan)();
    return TYPED(ib_make)(plain      ? re / size
                          : re_leads ? OF_PART(ib_sign)(re)
                                     : rest,
                          plain      ? im / size
                          : im_leads ? OF_PART(ib_sign)(im)
                                     : rest);
}

/* With the special cases of C99's csqrt. */
IB_INLINE T TYPED(ib_sqrt)(T z) {
    const R scale = TYPED(ib_safe_scale)(z), unscale = scale < 1 ? 2 : scale > 1 ? (R)0x1p-30 : 1;
    const R x = OF_PART(ib_magnitude)(z.re) * scale;
    const R major = OF_PART(ib_root)((x + OF_PART(ib_hypot)(x, z.im * scale)) * (R)0.5) * unscale;
    const R minor = major == 0 ? 0 : OF_PART(ib_magnitude)(z.im) / (2 * major);
    const R re = z.re >= 0 ? major : minor, im = OF_PART(ib_copysign)(z.re >= 0 ? minor : major, z.im);
    return TYPED(ib_make_canonical)(OF_PART(ib_isinf)(z.im) ? OF_PART(ib_inf)() : re,
                                    OF_PART(ib_isinf)(z.im) ? z.im : im);
}

IB_INLINE ib_b8 TYPED(ib_isfinite)(T z) { return OF_PART(ib_isfinite)(z.re) & OF_PART(ib_isfinite)(z.im); }
IB_INLINE ib_b8 TYPED(ib_isinf)(T z) { return OF_PART(ib_isinf)(z.re) | OF_PART(ib_isinf)(z.im); }
IB_INLINE ib_b8 TYPED(ib_isnan)(T z) { return OF_PART(ib_isnan)(z.re) | OF_PART(ib_isnan)(z.im); }

/* NumPy's order: by real part, then by imaginary part. A NaN in either part is unordered. */
IB_INLINE ib_b8 TYPED(ib_equal)(T a, T b) { return (a.re == b.re) & (a.im == b.im); }
IB_INLINE ib_b8 TYPED(ib_not_equal)(T a, T b) { return (a.re != b.re) | (a.im != b.im); }
IB_INLINE ib_b8 TYPED(ib_less)(T a, T b) {
    return ((a.re < b.re) & (a.im == a.im) & (b.im == b.im)) | ((a.re == b.re) & (a.im < b.im));
}
IB_INLINE ib_b8 TYPED(ib_less_equal)(T a, T b) { return TYPED(ib_less)(a, b) | TYPED(ib_equal)(a, b); }
IB_INLINE ib_b8 TYPED(ib_greater)(T a, T b) { return TYPED(ib_less)(b, a); }
IB_INLINE ib_b8 TYPED(ib_greater_equal)(T a, T b) { return TYPED(ib_less_equal)(b, a); }

/* a if `first`, else b, and `tie` if they are equal. Any NaN gives nan+nanj, so that minimum and maximum
 * are commutative in every bit. */
IB_INLINE T TYPED(ib_choose)(T a, T b, ib_b8 first, T tie) {
    const T chosen = TYPED(ib_where)(TYPED(ib_equal)(a, b), tie, TYPED(ib_where)(first, a, b));
    return TYPED(ib_where)(TYPED(ib_isnan)(a) | TYPED(ib_isnan)(b),
                           TYPED(ib_make)(OF_PART(ib_nan)(), OF_PART(ib_nan)()), chosen);
}

/* Orders equal numbers by the signs of their zeros, the real part's first. */
IB_INLINE ib_b8 TYPED(ib_zeros_rank_lower)(T a, T b) {
    return 2 * OF_PART(ib_signbit)(a.re) + OF_PART(ib_signbit)(a.im) >
           2 * OF_PART(ib_signbit)(b.re) + OF_PART(ib_signbit)(b.im);
}

IB_INLINE T TYPED(ib_minimum)(T a, T b) {
    return TYPED(ib_choose)(a, b, TYPED(ib_less)(a, b),
                            TYPED(ib_where)(TYPED(ib_zeros_rank_lower)(a, b), a, b));
}

IB_INLINE T TYPED(ib_maximum)(T a, T b) {
    return TYPED(ib_choose)(a, b, TYPED(ib_less)(b, a),
                            TYPED(ib_where)(TYPED(ib_zeros_rank_lower)(b, a), a, b));
}

IB_INLINE T TYPED(ib_unless_nan)(T z, T other) { return TYPED(ib_where)(TYPED(ib_isnan)(z), other, z); }
IB_INLINE T TYPED(ib_fmin)(T a, T b) {
    return TYPED(ib_minimum)(TYPED(ib_unless_nan)(a, b), TYPED(ib_unless_nan)(b, a));
}
IB_INLINE T TYPED(ib_fmax)(T a, T b) {
    return TYPED(ib_maximum)(TYPED(ib_unless_nan)(a, b), TYPED(ib_unless_nan)(b, a));
}

#undef NEAR_UNDERFLOW
#undef NEAR_OVERFLOW
#undef TO_PART
#undef OF_PART
#undef R
#undef PART_TAG
#undef TAG
