/* sin, cos and tan of arguments too large for trig.h's reduction. */

/* The 64 bits that start `shift` bits into words[0], for shift < 64. */
IB_INLINE uint64_t ib_bit_window(const uint64_t *words, int shift) {
    return words[0] << shift | words[1] >> 1 >> (63 - shift);
}

/* Payne-Hanek reduction of a finite x >= 1, or of x ln 2. The bits of 2/π that would add whole turns are
 * skipped, and the next 192 give x 2/π modulo 4 to 126 binary places. For no double is that within 2^-62
 * of a whole number. */
IB_RARE ib_angle_f64 ib_reduce_huge_angle(double x, bool times_ln2) {
    static const uint64_t quadrants_per_unit[2][20] = {{IB_TWO_OVER_PI_WORDS}, {IB_TWO_LN2_OVER_PI_WORDS}};
    const uint64_t bits = ib_bits_f64(x), digits = (bits & 0xfffffffffffffull) | 1ull << 52;
    const int last_place = (int)(bits >> 52) - 1075, start = last_place + 62;
    const uint64_t *words = quadrants_per_unit[times_ln2] + start / 64;
    const uint64_t first = ib_bit_window(words, start % 64), second = ib_bit_window(words + 1, start % 64);
    const uint64_t carried = ib_multiply_high(digits, ib_bit_window(words + 2, start % 64));
    const uint64_t lower = digits * second + carried;
    const uint64_t upper = digits * first + ib_multiply_high(digits, second) + (lower < carried);

    /* The top two bits are the quadrant. The fraction below them is cut into pieces of 52, 52 and 22 bits. */
    const uint64_t rounds_up = upper >> 61 & 1;
    const double head = (double)(int64_t)(upper << 2 >> 12) * 0x1p-52 - (double)(int64_t)rounds_up;
    const double middle = (double)(int64_t)((upper & 0x3ff) << 42 | lower >> 22) * 0x1p-104;
    const double tail = (double)(int64_t)(lower & 0x3fffff) * 0x1p-126;
    const ib_pair_f64 fraction =
        ib_pair_normalise_f64(ib_pair_add_low_f64(ib_fast_two_sum_f64(head, middle), tail));
    const ib_pair_f64 rest =
        ib_pair_multiply_f64(fraction, ib_pair_of_f64(IB_HALF_PI_f64, IB_HALF_PI_LO_f64));
    const ib_angle_f64 angle = {ib_pair_normalise_f64(rest), (upper >> 62) + rounds_up};
    return angle;
}

/* Reduces |x|, whatever its size. */
IB_INLINE ib_angle_f64 ib_reduce_any_angle(double x) {
    const double size = ib_magnitude_f64(x);
    return ib_is_huge_angle_f64(size) ? ib_reduce_huge_angle(size, false) : ib_reduce_angle_f64(size);
}

/* These three are right for any finite x, so float32 can use them too. */
IB_RARE double ib_sin_rare_f64(double x) {
    return ib_flip_sign_f64(ib_sin_of_angle_f64(ib_reduce_any_angle(x), 0), ib_bits_f64(x));
}

IB_RARE double ib_cos_rare_f64(double x) { return ib_sin_of_angle_f64(ib_reduce_any_angle(x), 1); }

IB_RARE double ib_tan_rare_f64(double x) {
    return ib_flip_sign_f64(ib_tan_of_angle_f64(ib_reduce_any_angle(x)), ib_bits_f64(x));
}

IB_INLINE float ib_sin_rare_f32(float x) { return (float)ib_sin_rare_f64(x); }
IB_INLINE float ib_cos_rare_f32(float x) { return (float)ib_cos_rare_f64(x); }
IB_INLINE float ib_tan_rare_f32(float x) { return (float)ib_tan_rare_f64(x); }

IB_JOIN_PATHS(ib_sin, f32)
IB_JOIN_PATHS(ib_sin, f64)
IB_JOIN_PATHS(ib_cos, f32)
IB_JOIN_PATHS(ib_cos, f64)
IB_JOIN_PATHS(ib_tan, f32)
IB_JOIN_PATHS(ib_tan, f64)
