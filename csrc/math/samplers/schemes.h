/* How samplers get their words. A seed's stream is a promise to users (docs/reference/random-stream.md): no
 * change in this folder, or in the parts of libm that it calls, may alter a value.
 *
 * Every function is free of branches, so that loops over it vectorise. An ib_try_ function makes one attempt,
 * and returns whether it was accepted. A rejected element tries again at the same position of Philox's next
 * subsequence, so no element depends on another. math/samplers.def gives each sampler one of four schemes.
 * For an element that is at `position` and takes n words:
 *
 * PLAIN   One function, like ib_try_unit_f32(out, words, parameters), takes the n words from `position` on,
 *         starting in subsequence 0.
 * PAIRED  One function, like ib_pair_normal_f32(pair, words), turns each 2n words of IB_PAIRED_SUBSEQUENCE(n)
 *         into two values. The element is value position / n.
 * FORKED  There are two algorithms. ib_is_small_gamma(parameters), say, chooses between ib_try_small_gamma
 *         and ib_try_large_gamma(out, numbers, parameters). They take n / 4 blocks from position / 4 on, as
 *         64-bit numbers, starting in IB_FORKED_SUBSEQUENCE. Parameters must be in their domain.
 * SINGLE  As FORKED, with one algorithm, like ib_try_zipf(out, numbers, parameters).
 *
 * The last three round the position down, and so have subsequences of their own: no word is used twice. */
#ifndef IB_MATH_SAMPLERS_SCHEMES_H
#define IB_MATH_SAMPLERS_SCHEMES_H

#include "math/samplers/philox.h"
#include "math/scalar/scalar.h"

#define IB_PAIRED_SUBSEQUENCE(words) ((uint64_t)(words) << 32)
#define IB_FORKED_SUBSEQUENCE ((uint64_t)3 << 32)

/* For a loop of fixed length whose remaining steps would change nothing. A GPU thread leaves it early; the
 * CPU unrolls it whole, so that the loop around it vectorises. */
#ifdef __CUDACC_RTC__
#define IB_STEPS _Pragma("unroll")
#define IB_MAY_STOP_IF(condition)                                                                            \
    if (condition) break
#else
#define IB_STEPS _Pragma("GCC unroll 64")
#define IB_MAY_STOP_IF(condition)
#endif

IB_INLINE uint64_t ib_join_words(const uint32_t *words) { return (uint64_t)words[1] << 32 | words[0]; }

/* A selection that the compiler cannot turn into a branch. */
IB_INLINE uint64_t ib_pick_bits(bool first, uint64_t a, uint64_t b) {
    return b ^ ((a ^ b) & (0 - (uint64_t)first));
}
IB_INLINE double ib_pick(bool first, double a, double b) {
    return ib_from_bits_f64(ib_pick_bits(first, ib_bits_f64(a), ib_bits_f64(b)));
}
IB_INLINE double ib_pick_smaller(double a, double b) { return ib_pick(a < b, a, b); }
IB_INLINE double ib_pick_larger(double a, double b) { return ib_pick(a > b, a, b); }

/* An odd multiple of 2^-53 in (-1/2, 1/2), from the top 52 bits. */
IB_INLINE double ib_centred_unit(uint64_t number) {
    return (ib_from_bits_f64(ib_bits_f64(1) | number >> 12) - 1.5) + 0x1p-53;
}

/* The same in (0, 1). */
IB_INLINE double ib_open_unit(uint64_t number) {
    return ib_from_bits_f64(ib_bits_f64(1) | number >> 12) - (1 - 0x1p-53);
}

/* Defines ib_retry_unit_f32, say, which repeats a PLAIN sampler's attempt from subsequence 1 on until it
 * is accepted. Parameters go by value, so that the caller's stay in registers. */
#define IB_DEFINE_RETRY(name, result, word_count, parameter)                                                 \
    IB_RARE result IB_PASTE(ib_retry_, name)(uint64_t key, uint64_t position, parameter a, parameter b,      \
                                             parameter c) {                                                  \
        const parameter parameters[3] = {a, b, c};                                                           \
        uint32_t words[word_count], subsequence = 0;                                                         \
        result value;                                                                                        \
        do ib_philox_words(words, word_count, key, ++subsequence, position);                                 \
        while (!IB_PASTE(ib_try_, name)(&value, words, parameters));                                         \
        return value;                                                                                        \
    }

#endif
