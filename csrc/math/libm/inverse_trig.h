/* Template: arcsin, arccos, arctan and arctan2. Each is a multiple of π/4 plus a short odd series. */

/* right_angles π/2 + small. `right_angles` is a multiple of 1/2 up to 2, and its term is 0 or the larger
 * one. */
IB_INLINE T TYPED(ib_add_right_angles)(PAIR small, T right_angles) {
    const PAIR offset =
        TYPED(ib_pair_times)(TYPED(ib_pair_of)(TYPED(IB_HALF_PI), TYPED(IB_HALF_PI_LO)), right_angles);
    return TYPED(ib_pair_round)(TYPED(ib_pair_add_ordered)(offset, small));
}

/* arcsin(size) up to size = 1/2. Above it, arccos(size) / 2, which is arcsin(sqrt((1 - size) / 2)). */
IB_INLINE PAIR TYPED(ib_arcsin_folded)(T size) {
    const bool folded = size > HALF;
    const T square = folded ? FMA(size, -HALF, HALF) : size * size;
    const PAIR r = TYPED(ib_pair_where)(folded, TYPED(ib_pair_sqrt)(TYPED(ib_pair_of)(square, 0)),
                                        TYPED(ib_pair_of)(size, 0));
    const T shift = FMA(HALF * square, r.lo, r.lo), cube = square * r.hi;
    return TYPED(ib_pair_of)(r.hi, FMA(cube, TYPED(ib_arcsin_polynomial)(square), shift));
}

/* float32: 0.64 ULP at 0.51846284. float64: 0.63 ULP at 0.500237415873572. */
IB_INLINE T TYPED(ib_arcsin)(T x) {
    const T size = TYPED(ib_magnitude)(x);
    const bool folded = size > HALF;
    const T y = TYPED(ib_add_right_angles)(
        TYPED(ib_pair_scale)(TYPED(ib_arcsin_folded)(size), folded ? -2 : 1), folded ? 1 : 0);
    return TYPED(ib_canonical)(TYPED(ib_copysign)(y, x));
}

/* float32: 0.62 ULP at 0.5464324. float64: 0.60 ULP at 0.57978175640853. */
IB_INLINE T TYPED(ib_arccos)(T x) {
    const T size = TYPED(ib_magnitude)(x), sign = TYPED(ib_copysign)(1, x);
    const bool folded = size > HALF;
    const PAIR small = TYPED(ib_pair_scale)(TYPED(ib_arcsin_folded)(size), folded ? 2 * sign : -sign);
    return TYPED(ib_canonical)(TYPED(ib_add_right_angles)(small, folded ? 1 - sign : 1));
}

/* right_angles π/2 + sign arctan(rise / run), for 0 <= rise <= run. `run` must be well clear of overflow, and
 * `rise` of underflow unless the ratio is as small. */
IB_INLINE T TYPED(ib_arctan_octant)(T rise, T run, T right_angles, T sign) {
    /* Past π/8, the angle is measured from the diagonal. */
    const T diagonal = rise > TYPED(IB_TAN_EIGHTH_PI) * run ? 1 : 0;
    const PAIR r = TYPED(ib_pair_divide)(TYPED(ib_fast_two_sum)(-diagonal * run, rise),
                                         TYPED(ib_fast_two_sum)(run, diagonal * rise));
    const T square = r.hi * r.hi;
    const T tail = FMA(square * r.hi, TYPED(ib_arctan_polynomial)(square), FMA(-square, r.lo, r.lo));
    return TYPED(ib_add_right_angles)(TYPED(ib_pair_scale)(TYPED(ib_pair_of)(r.hi, tail), sign),
                                      FMA(HALF * sign, diagonal, right_angles));
}

/* float32: 0.66 ULP at 0.43029514. float64: 0.64 ULP at 0.4142135623737685. */
IB_INLINE T TYPED(ib_arctan)(T x) {
    const T size = TYPED(ib_at_most)(TYPED(ib_magnitude)(x), (T)0x1p60);
    const bool steep = size > 1;
    const T y = TYPED(ib_arctan_octant)(steep ? 1 : size, steep ? size : 1, steep ? 1 : 0, steep ? -1 : 1);
    return TYPED(ib_canonical)(TYPED(ib_copysign)(y, x));
}

/* float32: 0.75 ULP at (2.9740707e-38, 1.1554545).
 * float64: 0.75 ULP at (5.2378675588979205e-294, 63441432804776.46). */
IB_INLINE T TYPED(ib_arctan2)(T y, T x) {
    const T height = TYPED(ib_magnitude)(y), width = TYPED(ib_magnitude)(x), side = TYPED(ib_copysign)(1, x);
    const bool steep = height > width;
    const T smaller = steep ? width : height, larger = steep ? height : width;
    const T factor = larger < (T)0x1p30 ? (T)0x1p60 : (T)0x1p-4;
    const bool infinite = larger == TYPED(ib_inf)();
    const T rise = infinite ? (smaller == larger ? 1 : 0) : smaller * factor;
    const T run = (infinite | (larger == 0)) ? 1 : larger * factor;
    const T angle = TYPED(ib_arctan_octant)(rise, run, steep ? 1 : 1 - side, steep ? -side : side);
    return ((x != x) | (y != y)) ? TYPED(ib_nan)() : TYPED(ib_copysign)(angle, y);
}
