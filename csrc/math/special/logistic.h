/* The logistic function and its relatives, and the terms of entropies. */

IB_INLINE double ib_expit_quick(double x) {
    const double small = ib_exp_f64(-ib_magnitude_f64(x));
    return (x < 0 ? small : 1) / (1 + small);
}
IB_NO_PATH(ib_expit_careful, 1)

IB_INLINE double ib_log_expit_quick(double x) {
    return (x < 0 ? x : -0.0) - ib_log1p_f64(ib_exp_f64(-ib_magnitude_f64(x)));
}
IB_NO_PATH(ib_log_expit_careful, 1)

/* The odds are a pair, so that their logarithm keeps its digits near 1. */
IB_INLINE double ib_logit_quick(double p) {
    const double y = ib_log_of_pair(ib_ext_divide(ib_ext_of(p), ib_two_sum_f64(1, -p)));
    return p == 1 ? ib_inf_f64() : y;
}
IB_NO_PATH(ib_logit_careful, 1)

IB_INLINE double ib_xlogy_quick(double x, double y) {
    const double product = x * ib_log_f64(y);
    return ((x == 0) & (y == y)) ? 0 : product;
}
IB_NO_PATH(ib_xlogy_careful, 2)

IB_INLINE double ib_xlog1py_quick(double x, double y) {
    const double product = x * ib_log1p_f64(y);
    return ((x == 0) & (y == y)) ? 0 : product;
}
IB_NO_PATH(ib_xlog1py_careful, 2)

IB_INLINE double ib_entr_quick(double x) {
    const double y = ib_xlogy_quick(-x, x);
    return x < 0 ? -ib_inf_f64() : y;
}
IB_NO_PATH(ib_entr_careful, 1)

IB_INLINE double ib_rel_entr_quick(double x, double y) {
    const ib_ext ratio = ib_ext_divide(ib_ext_of(x), ib_ext_of(y));
    const double product = ib_only_if((x > 0x1p-900) & (ratio.hi > 0x1p-900), x * ib_log_of_pair(ratio));
    return ((x == 0) & (y >= 0)) ? 0 : product;
}

IB_RARE double ib_rel_entr_careful(double x, double y) {
    if (x != x || y != y) return ib_nan_f64();
    if (x <= 0 || y <= 0) return ib_inf_f64();
    if (x == ib_inf_f64() || y == ib_inf_f64()) return ib_canonical_f64(x - y);
    if (x < 0x1p-600 && y < 0x1p-600) /* the quotient's remainder would underflow */
        return x * ib_log_of_pair(ib_ext_divide(ib_ext_of(x * 0x1p600), ib_ext_of(y * 0x1p600)));
    return x * ib_ext_subtract(ib_ext_log(ib_ext_of(x)), ib_ext_log(ib_ext_of(y))).hi;
}
