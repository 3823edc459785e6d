/* Philox on many blocks at once. */
#ifndef IB_CPU_SIMD_PHILOX_BATCH_H
#define IB_CPU_SIMD_PHILOX_BATCH_H

#include "math/samplers/philox.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Each 64-bit lane holds one word of one block in its lower half. The upper half is ignored. */
#if defined(__AVX512F__)
#define LANES 8
#define MULTIPLY_LOWER_HALVES(a, b) ((lanes)_mm512_mul_epu32((__m512i)(a), (__m512i)(b)))
#elif defined(__AVX2__)
#define LANES 4
#define MULTIPLY_LOWER_HALVES(a, b) ((lanes)_mm256_mul_epu32((__m256i)(a), (__m256i)(b)))
#elif defined(__x86_64__)
#define LANES 2
#define MULTIPLY_LOWER_HALVES(a, b) ((lanes)_mm_mul_epu32((__m128i)(a), (__m128i)(b)))
#else
#define LANES 2
#define MULTIPLY_LOWER_HALVES(a, b) (((a)&0xffffffffu) * (b))
#endif
typedef uint64_t lanes __attribute__((vector_size(8 * LANES), aligned(8), may_alias));

/* Independent vectors in flight, to hide the multiplier's latency. */
#define GROUPS 4
#define EACH_GROUP _Pragma("GCC unroll 4") for (int g = 0; g < GROUPS; g++)
#define BATCH (GROUPS * LANES)

/* The two halves of each block, as 64-bit numbers. */
typedef struct {
    _Alignas(64) uint64_t front[BATCH], back[BATCH];
} block_batch;

/* Blocks first + offsets[i] of a subsequence. */
IB_INLINE void philox_batch(block_batch *out, uint64_t key, uint64_t subsequence, uint64_t first,
                            const uint64_t *offsets) {
    const lanes zero = {0}, multiplier_0 = zero + IB_PHILOX_MULTIPLIER_0,
                multiplier_1 = zero + IB_PHILOX_MULTIPLIER_1;
    lanes a[GROUPS], b[GROUPS], c[GROUPS], d[GROUPS];
    EACH_GROUP {
        a[g] = ((const lanes *)offsets)[g] + first;
        b[g] = a[g] >> 32;
        c[g] = zero + subsequence;
        d[g] = c[g] >> 32;
    }
#pragma GCC unroll 10
    for (uint64_t round = 0; round < IB_PHILOX_ROUNDS; round++) {
        EACH_GROUP {
            const lanes first = MULTIPLY_LOWER_HALVES(a[g], multiplier_0);
            const lanes second = MULTIPLY_LOWER_HALVES(c[g], multiplier_1);
            a[g] = second >> 32 ^ b[g] ^ (key + round * IB_PHILOX_KEY_STEP_0);
            b[g] = second;
            c[g] = first >> 32 ^ d[g] ^ ((key >> 32) + round * IB_PHILOX_KEY_STEP_1);
            d[g] = first;
        }
    }
    EACH_GROUP {
        ((lanes *)out->front)[g] = (a[g] & 0xffffffffu) | b[g] << 32;
        ((lanes *)out->back)[g] = (c[g] & 0xffffffffu) | d[g] << 32;
    }
}

/* The words of BATCH blocks in a row. */
IB_INLINE void philox_run(uint32_t *words, uint64_t key, uint64_t subsequence, uint64_t first) {
    uint64_t offsets[BATCH];
    for (int i = 0; i < BATCH; i++) offsets[i] = (uint64_t)i;
    block_batch blocks;
    philox_batch(&blocks, key, subsequence, first, offsets);
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a pair of words is stored as one integer");
#pragma omp simd
    for (int i = 0; i < BATCH; i++) {
        memcpy(words + 4 * i, &blocks.front[i], 8);
        memcpy(words + 4 * i + 2, &blocks.back[i], 8);
    }
}

#endif
