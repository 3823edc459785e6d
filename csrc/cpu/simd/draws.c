/* Philox on many blocks at once, and one loop for each sampler. */
#include "cpu/simd/simd.h"
#include "math/samplers.h"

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
typedef uint64_t lanes __attribute__((vector_size(8 * LANES)));

/* Independent vectors in flight, to hide the multiplier's latency. */
#define GROUPS 4
#define BATCH_BLOCKS (GROUPS * LANES)
#define MAX_WORDS (IB_TILE_BYTES / 2) /* no sampler takes more than a word for each two bytes of a tile */

IB_INLINE void generate_batch(uint32_t *words, uint64_t key, uint64_t first_block) {
    const lanes zero = {0}, multiplier_0 = zero + IB_PHILOX_MULTIPLIER_0,
                multiplier_1 = zero + IB_PHILOX_MULTIPLIER_1;
    lanes offsets = zero, a[GROUPS], b[GROUPS], c[GROUPS], d[GROUPS];
    for (int lane = 0; lane < LANES; lane++) offsets[lane] = (uint64_t)lane;
    for (int g = 0; g < GROUPS; g++) {
        a[g] = offsets + (first_block + (uint64_t)g * LANES);
        b[g] = a[g] >> 32;
        c[g] = d[g] = zero;
    }
#pragma GCC unroll 10
    for (uint64_t round = 0; round < IB_PHILOX_ROUNDS; round++) {
        for (int g = 0; g < GROUPS; g++) {
            const lanes first = MULTIPLY_LOWER_HALVES(a[g], multiplier_0);
            const lanes second = MULTIPLY_LOWER_HALVES(c[g], multiplier_1);
            a[g] = second >> 32 ^ b[g] ^ (key + round * IB_PHILOX_KEY_STEP_0);
            b[g] = second;
            c[g] = first >> 32 ^ d[g] ^ ((key >> 32) + round * IB_PHILOX_KEY_STEP_1);
            d[g] = first;
        }
    }
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a pair of words is stored as one integer");
    uint64_t front[BATCH_BLOCKS], back[BATCH_BLOCKS];
    for (int g = 0; g < GROUPS; g++) {
        const lanes ab = (a[g] & 0xffffffffu) | b[g] << 32, cd = (c[g] & 0xffffffffu) | d[g] << 32;
        memcpy(front + g * LANES, &ab, sizeof ab);
        memcpy(back + g * LANES, &cd, sizeof cd);
    }
#pragma omp simd
    for (int block = 0; block < BATCH_BLOCKS; block++) {
        memcpy(words + 4 * block, &front[block], 8);
        memcpy(words + 4 * block + 2, &back[block], 8);
    }
}

typedef struct {
    _Alignas(64) uint32_t words[MAX_WORDS + 4 * BATCH_BLOCKS];
} word_buffer;

/* Returns where the word at `position` is. */
static const uint32_t *generate(word_buffer *buffer, uint64_t key, uint64_t position, int64_t count) {
    const int64_t skipped = (int64_t)(position % 4);
    for (int64_t block = 0; 4 * block < skipped + count; block += BATCH_BLOCKS)
        generate_batch(buffer->words + 4 * block, key, position / 4 + (uint64_t)block);
    return buffer->words + skipped;
}

/* All first attempts in a loop that vectorises, then the rare retries. */
#define IB_SAMPLER(name, tag, word_count, parameter_count, parameter_tag)                                    \
    static void draw_##name(void *result, const void *const *parameters, int64_t n, uint64_t key,            \
                            uint64_t position) {                                                             \
        word_buffer buffer;                                                                                  \
        const uint32_t *words = generate(&buffer, key, position, n * word_count);                            \
        const ib_##parameter_tag *a = parameters[0], *b = parameters[1], *c = parameters[2];                 \
        ib_##tag *out = result;                                                                              \
        ib_##parameter_tag own[3];                                                                           \
        uint32_t rejected = 0;                                                                               \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < n; i++) {                                                                    \
            FETCH_PARAMETERS(parameter_count);                                                               \
            rejected += !ib_try_##name(out + i, words + i * word_count, own);                                \
        }                                                                                                    \
        for (int64_t i = 0; rejected > 0; i++) {                                                             \
            FETCH_PARAMETERS(parameter_count);                                                               \
            if (ib_try_##name(out + i, words + i * word_count, own)) continue;                               \
            out[i] = ib_retry_##name(key, position + (uint64_t)i * word_count, own[0], own[1], own[2]);      \
            rejected--;                                                                                      \
        }                                                                                                    \
    }
#define FETCH_PARAMETERS(count)                                                                              \
    own[0] = count > 0 ? a[i] : 0, own[1] = count > 1 ? b[i] : 0, own[2] = count > 2 ? c[i] : 0
#include "math/samplers.def"
#undef IB_SAMPLER

const ib_draw_loops IB_FOR_THIS_ISA(ib_draws) = {{
#define IB_SAMPLER(name, ...) draw_##name,
#include "math/samplers.def"
}};
