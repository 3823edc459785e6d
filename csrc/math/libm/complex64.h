/* The functions of complex64 round those of complex128, and so are within 0.71 ULP by norm.
 * The exception is exp's common path, which stays in float32. */

IB_INLINE ib_c128 ib_widen(ib_c64 z) { return ib_c128_from_c64(z); }
IB_INLINE ib_c64 ib_narrow(ib_c128 z) { return ib_make_canonical_c64((float)z.re, (float)z.im); }

#define IB_THROUGH_C128(name)                                                                                \
    IB_INLINE ib_c64 ib_##name##_c64(ib_c64 z) { return ib_narrow(ib_##name##_c128(ib_widen(z))); }
IB_THROUGH_C128(exp_rare)
IB_THROUGH_C128(exp2)
IB_THROUGH_C128(expm1)
IB_THROUGH_C128(log)
IB_THROUGH_C128(log2)
IB_THROUGH_C128(log10)
IB_THROUGH_C128(log1p)
IB_THROUGH_C128(sin)
IB_THROUGH_C128(cos)
IB_THROUGH_C128(tan)
IB_THROUGH_C128(arcsin)
IB_THROUGH_C128(arccos)
IB_THROUGH_C128(arctan)
IB_THROUGH_C128(sinh)
IB_THROUGH_C128(cosh)
IB_THROUGH_C128(tanh)
IB_THROUGH_C128(arcsinh)
IB_THROUGH_C128(arccosh)
IB_THROUGH_C128(arctanh)
#undef IB_THROUGH_C128

/* 1.75 ULP at 0.6251109-0.7805359j. */
IB_JOIN_PATHS(exp, c64)

IB_INLINE ib_c64 ib_power_c64(ib_c64 z, ib_c64 w) {
    return ib_narrow(ib_power_c128(ib_widen(z), ib_widen(w)));
}
