/* The counter-based generator Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), with cuRAND's layout.
 * Word n of a subsequence is word n % 4 of its block n / 4, which is what
 * curand_init(key, subsequence, n) starts with. */
#ifndef IB_MATH_SAMPLERS_PHILOX_H
#define IB_MATH_SAMPLERS_PHILOX_H

#include "math/types.h"

#ifdef __CUDACC_RTC__
#include <curand_philox4x32_x.h>

IB_INLINE void ib_philox_block(uint32_t *words, uint64_t key, uint64_t subsequence, uint64_t block) {
    const uint4 counter = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)subsequence,
                           (uint32_t)(subsequence >> 32)};
    const uint2 halves = {(uint32_t)key, (uint32_t)(key >> 32)};
    const uint4 result = curand_Philox4x32_10(counter, halves);
    words[0] = result.x;
    words[1] = result.y;
    words[2] = result.z;
    words[3] = result.w;
}
#else
#define IB_PHILOX_ROUNDS 10
#define IB_PHILOX_MULTIPLIER_0 0xD2511F53u
#define IB_PHILOX_MULTIPLIER_1 0xCD9E8D57u
#define IB_PHILOX_KEY_STEP_0 0x9E3779B9u
#define IB_PHILOX_KEY_STEP_1 0xBB67AE85u

IB_INLINE void ib_philox_block(uint32_t *words, uint64_t key, uint64_t subsequence, uint64_t block) {
    uint32_t a = (uint32_t)block, b = (uint32_t)(block >> 32), c = (uint32_t)subsequence,
             d = (uint32_t)(subsequence >> 32);
    for (uint32_t round = 0; round < IB_PHILOX_ROUNDS; round++) {
        const uint64_t first = (uint64_t)a * IB_PHILOX_MULTIPLIER_0;
        const uint64_t second = (uint64_t)c * IB_PHILOX_MULTIPLIER_1;
        a = (uint32_t)(second >> 32) ^ b ^ ((uint32_t)key + round * IB_PHILOX_KEY_STEP_0);
        b = (uint32_t)second;
        c = (uint32_t)(first >> 32) ^ d ^ ((uint32_t)(key >> 32) + round * IB_PHILOX_KEY_STEP_1);
        d = (uint32_t)first;
    }
    words[0] = a;
    words[1] = b;
    words[2] = c;
    words[3] = d;
}
#endif

/* Words [position, position + count) of a subsequence, a block at a time. */
IB_RARE void ib_philox_words(uint32_t *words, int count, uint64_t key, uint32_t subsequence,
                             uint64_t position) {
    uint32_t block[4];
    IB_NO_UNROLL
    for (int k = 0; k < count; k++, position++) {
        if (k == 0 || position % 4 == 0) ib_philox_block(block, key, subsequence, position / 4);
        words[k] = block[position % 4];
    }
}

#endif
