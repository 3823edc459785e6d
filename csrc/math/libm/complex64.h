/* The functions of complex64 round those of complex128, and so are within 0.71 ULP by norm.
 * The exception is exp's common path, which stays in float32. */

IB_INLINE ib_c128 ib_widen(ib_c64 z) { return ib_c128_from_c64(z); }
IB_INLINE ib_c64 ib_narrow(ib_c128 z) { return ib_make_canonical_c64((float)z.re, (float)z.im); }

/* IB_THROUGH_C128(ib_log) defines ib_log_c64 from ib_log_c128. */
#define IB_THROUGH_C128(stem)                                                                                \
    IB_INLINE ib_c64 stem##_c64(ib_c64 z) { return ib_narrow(stem##_c128(ib_widen(z))); }
IB_THROUGH_C128(ib_exp_rare)
IB_THROUGH_C128(ib_exp2)
IB_THROUGH_C128(ib_expm1)
IB_THROUGH_C128(ib_log)
IB_THROUGH_C128(ib_log2)
IB_THROUGH_C128(ib_log10)
IB_THROUGH_C128(ib_log1p)
IB_THROUGH_C128(ib_sin)
IB_THROUGH_C128(ib_cos)
IB_THROUGH_C128(ib_tan)
IB_THROUGH_C128(ib_arcsin)
IB_THROUGH_C128(ib_arccos)
IB_THROUGH_C128(ib_arctan)
IB_THROUGH_C128(ib_sinh)
IB_THROUGH_C128(ib_cosh)
IB_THROUGH_C128(ib_tanh)
IB_THROUGH_C128(ib_arcsinh)
IB_THROUGH_C128(ib_arccosh)
IB_THROUGH_C128(ib_arctanh)
#undef IB_THROUGH_C128

/* 1.75 ULP at 0.6251109-0.7805359j. */
IB_JOIN_PATHS(ib_exp, c64)

IB_INLINE ib_c64 ib_power_c64(ib_c64 z, ib_c64 w) {
    return ib_narrow(ib_power_c128(ib_widen(z), ib_widen(w)));
}
