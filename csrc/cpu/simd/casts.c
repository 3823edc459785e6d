/* One loop for each pair of types: f32_from_u16, and so on. */
#include "cpu/simd/simd.h"

/* The sources are spelled out because a list cannot expand inside itself. */
/* clang-format off */
#define EACH_PAIR(X) \
    IB_EACH_DTYPE(X, b8) IB_EACH_DTYPE(X, i8) IB_EACH_DTYPE(X, u8) IB_EACH_DTYPE(X, i16) \
    IB_EACH_DTYPE(X, u16) IB_EACH_DTYPE(X, i32) IB_EACH_DTYPE(X, u32) IB_EACH_DTYPE(X, i64) \
    IB_EACH_DTYPE(X, u64) IB_EACH_DTYPE(X, f16) IB_EACH_DTYPE(X, f32) IB_EACH_DTYPE(X, f64) \
    IB_EACH_DTYPE(X, c64) IB_EACH_DTYPE(X, c128)
/* clang-format on */

/* The hardware's conversion is right for all but NaN, whose bits it leaves open. Returns how many elements it
 * converted before a block that has one. */
static int64_t widen_until_nan(double *restrict out, const float *x, int64_t n) {
    enum { BLOCK = 128 };
    for (int64_t start = 0; start < n; start += BLOCK) {
        int32_t has_nan = 0;
        for (int64_t i = start, end = ib_min(start + BLOCK, n); i < end; i++) {
            out[i] = (double)x[i];
            has_nan |= -(x[i] != x[i]);
        }
        if (has_nan) return start;
    }
    return n;
}

#define DEFINE_LOOP(to, part, from)                                                                          \
    static void to##_from_##from(void *out, const void *a, const void *b, const void *c, int64_t n) {        \
        (void)b, (void)c;                                                                                    \
        const int64_t done = IB_##from == IB_f32 && IB_##to == IB_f64 ? widen_until_nan(out, a, n) : 0;      \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = done; i < n; i++)                                                                   \
            ((ib_##to *)out)[i] = IB_CONVERT(from, to, ((const ib_##from *)a)[i]);                           \
    }
EACH_PAIR(DEFINE_LOOP)

#if defined(__x86_64__) && !defined(__AVX512DQ__)
/* These processors have no vector conversion of 64-bit or unsigned integers. Each half goes into the
 * significand of a power of two (the magic-number method). Taking the powers away is exact, so only the last
 * sum rounds. Adding `bias` makes an integer unsigned. */
IB_INLINE void convert_by_halves(double *out, const uint64_t *x, int64_t n, uint64_t bias) {
    const double excess = 0x1p84 + 0x1p52 + (double)bias;
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        const double high = ib_from_bits_f64(ib_bits_f64(0x1p84) | (x[i] ^ bias) >> 32);
        const double low = ib_from_bits_f64(ib_bits_f64(0x1p52) | (x[i] & 0xffffffff));
        out[i] = (high - excess) + low;
    }
}

static void f64_from_halves_of_i64(void *out, const void *a, const void *b, const void *c, int64_t n) {
    (void)b, (void)c;
    convert_by_halves(out, a, n, (uint64_t)1 << 63);
}

static void f64_from_halves_of_u64(void *out, const void *a, const void *b, const void *c, int64_t n) {
    (void)b, (void)c;
    convert_by_halves(out, a, n, 0);
}

static void f64_from_bits_of_u32(void *out, const void *a, const void *b, const void *c, int64_t n) {
    (void)b, (void)c;
    const uint32_t *x = a;
    IB_INDEPENDENT
    for (int64_t i = 0; i < n; i++)
        ((double *)out)[i] = ib_from_bits_f64(ib_bits_f64(0x1p52) | x[i]) - 0x1p52;
}
#define WIDE_ENTRIES                                                                                         \
    [IB_u32][IB_f64] = f64_from_bits_of_u32, [IB_i64][IB_f64] = f64_from_halves_of_i64,                      \
    [IB_u64][IB_f64] = f64_from_halves_of_u64,
#else
#define WIDE_ENTRIES
#endif

#ifdef __AVX2__
#include <immintrin.h>

/* ib_usable_isas asks for these along with AVX2. */
#define WITH_F16C __attribute__((target("f16c")))

/* The F16C instructions give the bits that the plain loops give, those of NaNs too. */
WITH_F16C static void f32_from_f16_by_f16c(void *out, const void *a, const void *b, const void *c,
                                           int64_t n) {
    float *to = out;
    const ib_f16 *from = a;
    for (; n >= 8; n -= 8, to += 8, from += 8)
        _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128((const void *)from)));
    f32_from_f16(to, from, b, c, n);
}

WITH_F16C static void f16_from_f32_by_f16c(void *out, const void *a, const void *b, const void *c,
                                           int64_t n) {
    ib_f16 *to = out;
    const float *from = a;
    for (; n >= 8; n -= 8, to += 8, from += 8)
        _mm_storeu_si128((void *)to, _mm256_cvtps_ph(_mm256_loadu_ps(from), _MM_FROUND_TO_NEAREST_INT));
    f16_from_f32(to, from, b, c, n);
}
#define HALF_ENTRIES [IB_f16][IB_f32] = f32_from_f16_by_f16c, [IB_f32][IB_f16] = f16_from_f32_by_f16c,
#else
#define HALF_ENTRIES
#endif

#pragma GCC diagnostic ignored "-Woverride-init"
#define LOOP_ENTRY(to, part, from) [IB_##from][IB_##to] = to##_from_##from,
const ib_cast_loops IB_FOR_THIS_ISA(ib_casts) = {{EACH_PAIR(LOOP_ENTRY) WIDE_ENTRIES HALF_ENTRIES}};
