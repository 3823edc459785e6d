/* The vector operations of a sort, which no compiler finds by itself. `size`, the bytes of a word, is a
 * constant 4 or 8. Without AVX2, a vector is one word.
 *
 * load_some    The first `count` words, which may be any number, and then the largest word.
 * swapped      Word k of the result is word k ^ pattern.
 * blended      The words of b in the lanes whose index has `bit` set, and those of a in the others.
 * exchanged    A compare-exchange with the word that `swapped` gives. The lane with `bit` takes the larger.
 * zipped       The first or the second half of a0 b0 a1 b1 and so on.
 * split        Writes the words below the pivot from `left` on, and the rest up to `right`. It may overwrite
 *              a whole vector at each. Returns how many went left. */
#ifndef IB_CPU_SIMD_WORD_VECTORS_H
#define IB_CPU_SIMD_WORD_VECTORS_H

#include "cpu/simd/simd.h"

#if defined(__AVX512F__)
#include <immintrin.h>

typedef __m512i vector;
#define WIDTH_OF(size) (64 / (size))

IB_INLINE vector repeated(int64_t word, int size) {
    return size == 4 ? _mm512_set1_epi32((int32_t)word) : _mm512_set1_epi64(word);
}
IB_INLINE __mmask16 first_words(int64_t count, int size) {
    return (__mmask16)((1u << ib_min(ib_max(count, 0) * (size / 4), 16)) - 1);
}
IB_INLINE vector load(const void *from, int size) { return (void)size, _mm512_loadu_si512(from); }
IB_INLINE vector load_some(const void *from, int64_t count, int size) {
    return _mm512_mask_loadu_epi32(repeated(size == 4 ? INT32_MAX : INT64_MAX, size),
                                   first_words(count, size), from);
}
IB_INLINE void store_some(void *to, vector v, int64_t count, int size) {
    _mm512_mask_storeu_epi32(to, first_words(count, size), v);
}
IB_INLINE vector smaller(vector a, vector b, int size) {
    return size == 4 ? _mm512_min_epi32(a, b) : _mm512_min_epi64(a, b);
}
IB_INLINE vector larger(vector a, vector b, int size) {
    return size == 4 ? _mm512_max_epi32(a, b) : _mm512_max_epi64(a, b);
}
IB_INLINE vector swapped(vector v, int pattern, int size) {
    const int p = pattern * (size / 4);
    if (p == 1) return _mm512_shuffle_epi32(v, _MM_PERM_CDAB);
    if (p == 2) return _mm512_shuffle_epi32(v, _MM_PERM_BADC);
    if (p == 3) return _mm512_shuffle_epi32(v, _MM_PERM_ABCD);
    const vector lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    return _mm512_permutexvar_epi32(lanes ^ repeated(p, 4), v);
}
IB_INLINE unsigned lanes_with(int bit) { return 0xffff / ((1u << bit) + 1) << bit; }
IB_INLINE vector blended(vector a, vector b, int bit, int size) {
    return size == 4 ? _mm512_mask_blend_epi32((__mmask16)lanes_with(bit), a, b)
                     : _mm512_mask_blend_epi64((__mmask8)lanes_with(bit), a, b);
}
IB_INLINE vector zipped(vector a, vector b, int half, int size) {
    const vector start = repeated(half * WIDTH_OF(size) / 2, size);
    if (size == 8) return _mm512_permutex2var_epi64(a, start | _mm512_set_epi64(11, 3, 10, 2, 9, 1, 8, 0), b);
    const vector lanes = _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
    return _mm512_permutex2var_epi32(a, start | lanes, b);
}
IB_INLINE vector exchanged(vector v, int pattern, int bit, int size) {
    const vector other = swapped(v, pattern, size), low = smaller(v, other, size);
    const unsigned upper = lanes_with(bit);
    return size == 4 ? _mm512_mask_max_epi32(low, (__mmask16)upper, v, other)
                     : _mm512_mask_max_epi64(low, (__mmask8)upper, v, other);
}
/* Compressing straight to memory is very slow on some processors. */
IB_INLINE int split(void *left, void *right, vector v, vector pivot, int size) {
    const unsigned below = size == 4 ? _mm512_cmplt_epi32_mask(v, pivot) : _mm512_cmplt_epi64_mask(v, pivot);
    const int count = __builtin_popcount(below), rest = WIDTH_OF(size) - count;
    const vector low = size == 4 ? _mm512_mask_compress_epi32(v, (__mmask16)below, v)
                                 : _mm512_mask_compress_epi64(v, (__mmask8)below, v);
    const vector high = size == 4 ? _mm512_mask_compress_epi32(v, (__mmask16)~below, v)
                                  : _mm512_mask_compress_epi64(v, (__mmask8)~below, v);
    _mm512_storeu_si512(left, low);
    _mm512_mask_storeu_epi32((char *)right - rest * size, (__mmask16)(0xffff >> count * (size / 4)), high);
    return count;
}

#elif defined(__AVX2__)
#include <immintrin.h>

typedef __m256i vector;
#define WIDTH_OF(size) (32 / (size))
#define LANE_INDICES _mm256_set_epi32(7, 6, 5, 4, 3, 2, 1, 0)

IB_INLINE vector repeated(int64_t word, int size) {
    return size == 4 ? _mm256_set1_epi32((int32_t)word) : _mm256_set1_epi64x(word);
}
IB_INLINE vector exceeds(vector a, vector b, int size) {
    return size == 4 ? _mm256_cmpgt_epi32(a, b) : _mm256_cmpgt_epi64(a, b);
}
IB_INLINE vector first_words(int64_t count, int size) {
    return exceeds(repeated(count * (size / 4), 4), LANE_INDICES, 4);
}
IB_INLINE vector load(const void *from, int size) { return (void)size, _mm256_loadu_si256(from); }
IB_INLINE vector load_some(const void *from, int64_t count, int size) {
    const vector wanted = first_words(count, size);
    return _mm256_maskload_epi32(from, wanted) |
           (~wanted & repeated(size == 4 ? INT32_MAX : INT64_MAX, size));
}
IB_INLINE void store_some(void *to, vector v, int64_t count, int size) {
    if (count >= WIDTH_OF(size))
        _mm256_storeu_si256(to, v);
    else if (count > 0)
        _mm256_maskstore_epi32(to, first_words(count, size), v);
}
IB_INLINE vector smaller(vector a, vector b, int size) {
    if (size == 4) return _mm256_min_epi32(a, b);
    return a ^ ((a ^ b) & exceeds(a, b, size));
}
IB_INLINE vector larger(vector a, vector b, int size) {
    if (size == 4) return _mm256_max_epi32(a, b);
    return b ^ ((a ^ b) & exceeds(a, b, size));
}
IB_INLINE vector swapped(vector v, int pattern, int size) {
    return _mm256_permutevar8x32_epi32(v, LANE_INDICES ^ repeated(pattern * (size / 4), 4));
}
IB_INLINE vector lanes_with(int bit, int size) {
    return exceeds(LANE_INDICES & repeated(bit * (size / 4), 4), repeated(0, 4), 4);
}
IB_INLINE vector blended(vector a, vector b, int bit, int size) {
    return a ^ ((a ^ b) & lanes_with(bit, size));
}
IB_INLINE vector zipped(vector a, vector b, int half, int size) {
    const vector low = size == 4 ? _mm256_unpacklo_epi32(a, b) : _mm256_unpacklo_epi64(a, b);
    const vector high = size == 4 ? _mm256_unpackhi_epi32(a, b) : _mm256_unpackhi_epi64(a, b);
    return half ? _mm256_permute2x128_si256(low, high, 0x31) : _mm256_permute2x128_si256(low, high, 0x20);
}
IB_INLINE vector exchanged(vector v, int pattern, int bit, int size) {
    const vector other = swapped(v, pattern, size);
    return v ^ ((v ^ other) & (exceeds(v, other, size) ^ lanes_with(bit, size)));
}

/* The permutation that partitions a vector, for each 8-bit mask: the lanes whose bit is set, and then the
 * others, in four bits each. */
#define COUNT(mask) __builtin_popcount(mask)
#define MOVED(m, k) (k##u << 4 * ((m) >> k & 1 ? COUNT((m) % (1 << k)) : k + COUNT((m) >> k)))
#define ROW(m)                                                                                               \
    (MOVED(m, 1) | MOVED(m, 2) | MOVED(m, 3) | MOVED(m, 4) | MOVED(m, 5) | MOVED(m, 6) | MOVED(m, 7))
#define ROWS_4(m) ROW(m), ROW(m + 1), ROW(m + 2), ROW(m + 3)
#define ROWS_16(m) ROWS_4(m), ROWS_4(m + 4), ROWS_4(m + 8), ROWS_4(m + 12)
#define ROWS_64(m) ROWS_16(m), ROWS_16(m + 16), ROWS_16(m + 32), ROWS_16(m + 48)
static const uint32_t split_orders[256] = {ROWS_64(0), ROWS_64(64), ROWS_64(128), ROWS_64(192)};

IB_INLINE int split(void *left, void *right, vector v, vector pivot, int size) {
    const unsigned below = (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(exceeds(pivot, v, size)));
    const vector order =
        _mm256_srlv_epi32(repeated(split_orders[below], 4), _mm256_slli_epi32(LANE_INDICES, 2));
    v = _mm256_permutevar8x32_epi32(v, order);
    _mm256_storeu_si256(left, v);
    _mm256_storeu_si256((vector *)right - 1, v);
    return COUNT(below) / (size / 4);
}

#else

typedef int64_t vector;
#define WIDTH_OF(size) 1

IB_INLINE vector repeated(int64_t word, int size) { return (void)size, word; }
IB_INLINE vector load(const void *from, int size) {
    return size == 4 ? *(const int32_t *)from : *(const int64_t *)from;
}
IB_INLINE vector load_some(const void *from, int64_t count, int size) {
    return count > 0 ? load(from, size) : INT64_MAX;
}
IB_INLINE void store_some(void *to, vector v, int64_t count, int size) {
    if (count > 0 && size == 4) *(int32_t *)to = (int32_t)v;
    if (count > 0 && size == 8) *(int64_t *)to = v;
}
IB_INLINE vector smaller(vector a, vector b, int size) { return (void)size, ib_min(a, b); }
IB_INLINE vector larger(vector a, vector b, int size) { return (void)size, ib_max(a, b); }
IB_INLINE vector swapped(vector v, int pattern, int size) { return (void)pattern, (void)size, v; }
IB_INLINE vector blended(vector a, vector b, int bit, int size) { return (void)b, swapped(a, bit, size); }
IB_INLINE vector zipped(vector a, vector b, int half, int size) { return (void)size, half ? b : a; }
IB_INLINE vector exchanged(vector v, int pattern, int bit, int size) {
    return (void)bit, swapped(v, pattern, size);
}
IB_INLINE int split(void *left, void *right, vector v, vector pivot, int size) {
    store_some(left, v, 1, size);
    store_some((char *)right - size, v, 1, size);
    return v < pivot;
}

#endif
#endif
