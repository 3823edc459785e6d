/* Template: arcsin, arccos, arctan and arctan2. Each is a multiple of π/4 plus a short odd series. */

/* quarters π/2 + small. `quarters` is a multiple of 1/2 up to 2, and its term is 0 or the larger. */
IB_INLINE T OP(add_quarters)(PAIR small, T quarters) {
    const PAIR offset = OP(pair_times)(OP(pair_of)(CONSTANT(HALF_PI), CONSTANT(HALF_PI_LO)), quarters);
    return OP(pair_round)(OP(pair_add_ordered)(offset, small));
}

/* arcsin(size) up to size = 1/2. Above it, arccos(size) / 2, which is arcsin(sqrt((1 - size) / 2)). */
IB_INLINE PAIR OP(arcsin_folded)(T size) {
    const bool folded = size > HALF;
    const T square = folded ? FMA(size, -HALF, HALF) : size * size;
    const PAIR r = OP(pair_where)(folded, OP(pair_root)(OP(pair_of)(square, 0)), OP(pair_of)(size, 0));
    const T shift = FMA(HALF * square, r.lo, r.lo), cube = square * r.hi;
    return OP(pair_of)(r.hi, FMA(cube, OP(arcsin_polynomial)(square), shift));
}

/* float32: 0.64 ULP at 0.51846284. float64: 0.63 ULP at 0.500237415873572. */
IB_INLINE T OP(arcsin)(T x) {
    const T size = OP(magnitude)(x);
    const bool folded = size > HALF;
    const T y = OP(add_quarters)(OP(pair_scale)(OP(arcsin_folded)(size), folded ? -2 : 1), folded ? 1 : 0);
    return OP(canonical)(OP(copysign)(y, x));
}

/* float32: 0.62 ULP at 0.5464324. float64: 0.60 ULP at 0.57978175640853. */
IB_INLINE T OP(arccos)(T x) {
    const T size = OP(magnitude)(x), sign = OP(copysign)(1, x);
    const bool folded = size > HALF;
    const PAIR small = OP(pair_scale)(OP(arcsin_folded)(size), folded ? 2 * sign : -sign);
    return OP(canonical)(OP(add_quarters)(small, folded ? 1 - sign : 1));
}

/* quarters π/2 + sign arctan(rise / run), for 0 <= rise <= run. `run` must be well clear of overflow, and
 * `rise` of underflow unless the ratio is as small. */
IB_INLINE T OP(arctan_octant)(T rise, T run, T quarters, T sign) {
    /* Past π/8, the angle is measured from the diagonal. */
    const T diagonal = rise > CONSTANT(TAN_EIGHTH_PI) * run ? 1 : 0;
    const PAIR r =
        OP(pair_divide)(OP(ordered_sum)(-diagonal * run, rise), OP(ordered_sum)(run, diagonal * rise));
    const T square = r.hi * r.hi;
    const T tail = FMA(square * r.hi, OP(arctan_polynomial)(square), FMA(-square, r.lo, r.lo));
    return OP(add_quarters)(OP(pair_scale)(OP(pair_of)(r.hi, tail), sign),
                            FMA(HALF * sign, diagonal, quarters));
}

/* float32: 0.66 ULP at 0.43029514. float64: 0.64 ULP at 0.4142135623737685. */
IB_INLINE T OP(arctan)(T x) {
    const T size = OP(at_most)(OP(magnitude)(x), (T)0x1p60);
    const bool steep = size > 1;
    const T y = OP(arctan_octant)(steep ? 1 : size, steep ? size : 1, steep ? 1 : 0, steep ? -1 : 1);
    return OP(canonical)(OP(copysign)(y, x));
}

/* float32: 0.75 ULP at (2.9740707e-38, 1.1554545).
 * float64: 0.75 ULP at (5.2378675588979205e-294, 63441432804776.46). */
IB_INLINE T OP(arctan2)(T y, T x) {
    const T height = OP(magnitude)(y), width = OP(magnitude)(x), side = OP(copysign)(1, x);
    const bool steep = height > width;
    const T smaller = steep ? width : height, larger = steep ? height : width;
    const T factor = larger < (T)0x1p30 ? (T)0x1p60 : (T)0x1p-4;
    const bool infinite = larger == OP(inf)();
    const T rise = infinite ? (smaller == larger ? 1 : 0) : smaller * factor;
    const T run = (infinite | (larger == 0)) ? 1 : larger * factor;
    const T angle = OP(arctan_octant)(rise, run, steep ? 1 : 1 - side, steep ? -side : side);
    return ((x != x) | (y != y)) ? OP(nan)() : OP(copysign)(angle, y);
}
