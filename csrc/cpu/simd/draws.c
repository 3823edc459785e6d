/* One loop for each row of math/samplers.def: draw_gamma, and so on. The macros PLAIN, PAIRED, FORKED and
 * SINGLE define it, by the row's scheme (math/samplers/schemes.h). */
#include "cpu/simd/philox_batch.h"
#include "cpu/simd/simd.h"
#include "math/samplers/counts.h"
#include "math/samplers/gamma.h"
#include "math/samplers/hypergeometric.h"
#include "math/samplers/long_tails.h"
#include "math/samplers/uniform.h"
#include "math/samplers/von_mises.h"

/* No PLAIN or PAIRED sampler takes more than a word for each two bytes of a tile. */
#define MAX_WORDS (IB_TILE_BYTES / 2 + 4 * BATCH)

/* Fills `words` from the start of the Philox block that `position` is in, and prefetches the results'
 * memory. */
static void generate(uint32_t *words, uint64_t key, uint64_t subsequence, uint64_t position, int64_t count,
                     const void *results) {
    for (int64_t block = 0; 4 * block < (int64_t)(position % 4) + count; block += BATCH) {
        for (int byte = 0; byte < 16 * BATCH; byte += IB_CACHE_LINE)
            __builtin_prefetch((const void *)((uintptr_t)results + (uintptr_t)(16 * block + byte)), 1);
        philox_run(words + 4 * block, key, subsequence, position / 4 + (uint64_t)block);
    }
}

#define SIGNATURE(name)                                                                                      \
    static void draw_##name(void *result, const void *const *parameters, int64_t n, uint64_t key,            \
                            uint64_t position)
#define PARAMETERS_AT(i, count)                                                                              \
    { count > 0 ? a[i] : 0, count > 1 ? b[i] : 0, count > 2 ? c[i] : 0 }

/* One retry by itself costs about as much as this many elements of a vector loop. */
#define RETRY_COST 64

/* Makes every first attempt in a vector loop, repeats that for the whole tile while many are rejected, and
 * then retries the rest one by one. */
#define PLAIN(name, T, word_count, parameter_count, P, try_once)                                             \
    IB_DEFINE_RETRY(name, T, word_count, P)                                                                  \
    SIGNATURE(name) {                                                                                        \
        _Alignas(64) uint32_t buffer[MAX_WORDS];                                                             \
        uint8_t pending[MAX_WORDS];                                                                          \
        generate(buffer, key, 0, position, n *word_count, result);                                           \
        const uint32_t *words = buffer + position % 4;                                                       \
        const P *a = parameters[0], *b = parameters[1], *c = parameters[2];                                  \
        T *out = result;                                                                                     \
        uint32_t rejected = 0;                                                                               \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < n; i++) {                                                                    \
            const P own[3] = PARAMETERS_AT(i, parameter_count);                                              \
            rejected += pending[i] = !try_once(out + i, words + i * word_count, own);                        \
        }                                                                                                    \
        for (uint64_t subsequence = 1; rejected * RETRY_COST > n; subsequence++) {                           \
            generate(buffer, key, subsequence, position, n *word_count, result);                             \
            rejected = 0;                                                                                    \
            IB_INDEPENDENT                                                                                   \
            for (int64_t i = 0; i < n; i++) {                                                                \
                const P own[3] = PARAMETERS_AT(i, parameter_count);                                          \
                T value, before = out[i];                                                                    \
                const bool accepted = try_once(&value, words + i * word_count, own);                         \
                out[i] = pending[i] ? value : before;                                                        \
                rejected += pending[i] &= !accepted;                                                         \
            }                                                                                                \
        }                                                                                                    \
        for (int64_t i = 0; rejected > 0; rejected--, i++) {                                                 \
            i = (uint8_t *)memchr(pending + i, 1, (size_t)(n - i)) - pending;                                \
            const P own[3] = PARAMETERS_AT(i, parameter_count);                                              \
            out[i] = ib_retry_##name(key, position + (uint64_t)i * word_count, own[0], own[1], own[2]);      \
        }                                                                                                    \
    }

/* Whole pairs in a loop that vectorises, and half of one at either end. */
#define PAIRED(name, T, word_count, parameter_count, P, draw_pair)                                           \
    SIGNATURE(name) {                                                                                        \
        (void)parameters;                                                                                    \
        const int64_t odd = (int64_t)(position / word_count % 2), pairs = (n - odd) / 2;                     \
        _Alignas(64) uint32_t buffer[MAX_WORDS];                                                             \
        const uint64_t start = position - position % (2 * word_count);                                       \
        generate(buffer, key, IB_PAIRED_SUBSEQUENCE(word_count), start, (odd + n + 1) / 2 * 2 * word_count,  \
                 result);                                                                                    \
        const uint32_t *words = buffer + start % 4;                                                          \
        T *out = result, pair[2];                                                                            \
        if (odd) {                                                                                           \
            draw_pair(pair, words);                                                                          \
            *out++ = pair[1];                                                                                \
            words += 2 * word_count;                                                                         \
        }                                                                                                    \
        IB_INDEPENDENT                                                                                       \
        for (int64_t i = 0; i < pairs; i++) draw_pair(out + 2 * i, words + 2 * i * word_count);              \
        if ((n - odd) % 2) {                                                                                 \
            draw_pair(pair, words + 2 * pairs * word_count);                                                 \
            out[2 * pairs] = pair[0];                                                                        \
        }                                                                                                    \
    }

/* The elements of a FORKED sampler's tile that still need a value. Its types are all 8 bytes wide. */
#define MAX_FORKED (IB_TILE_BYTES / 8)
typedef struct {
    int count;
    uint16_t place[MAX_FORKED + BATCH];
} pending_list;

static void partition(pending_list *small, pending_list *large, const uint8_t *is_small, int n) {
    uint16_t count = 0;
    for (int i = 0; i < n; i++) count += is_small[i];
    small->count = count;
    large->count = n - count;
    if (count == 0 || count == n) {
        pending_list *all = count ? small : large;
        for (int i = 0; i < n; i++) all->place[i] = (uint16_t)i;
        return;
    }
    for (int i = 0, smalls = 0; i < n; smalls += is_small[i++])
        small->place[smalls] = large->place[i - smalls] = (uint16_t)i;
}

#define MAX_BLOCKS 3

typedef struct {
    block_batch blocks[MAX_BLOCKS];
    double parameters[3][BATCH];
    uint64_t values[BATCH];
    uint16_t
        accepted[BATCH]; /* narrow, so that the compiler interleaves four vectors and hides their latency */
} attempt_batch;

/* Makes attempts for the listed elements, a dense batch at a time, and lists the rejected ones again until
 * none is left. A short batch is filled with copies of its last element. */
IB_INLINE void draw_listed(pending_list *list, void (*attempt)(attempt_batch *), uint64_t *out,
                           const void *const *parameters, int parameter_count, uint64_t key,
                           uint64_t first_block, int block_count) {
    for (uint64_t subsequence = IB_FORKED_SUBSEQUENCE; list->count > 0; subsequence++) {
        const int count = list->count;
        int kept = 0;
        for (int i = 0; i < BATCH; i++) list->place[count + i] = list->place[count - 1];
        for (int start = 0; start < count; start += BATCH) {
            const uint16_t *place = list->place + start;
            attempt_batch batch;
            uint64_t offsets[BATCH];
            for (int i = 0; i < BATCH; i++) offsets[i] = (uint32_t)(place[i] * block_count);
            for (int p = 0; p < parameter_count; p++)
                for (int i = 0; i < BATCH; i++)
                    batch.parameters[p][i] = ((const double *)parameters[p])[place[i]];
            for (int b = 0; b < block_count; b++)
                philox_batch(&batch.blocks[b], key, subsequence, first_block + (uint64_t)b, offsets);
            attempt(&batch);
            for (int i = 0; i < ib_min(BATCH, count - start); i++) {
                const uint16_t at = place[i];
                out[at] = batch.values[i];
                list->place[kept] = at;
                kept += !batch.accepted[i];
            }
        }
        list->count = kept;
    }
}

#define ATTEMPT(name, T, word_count, parameter_count, try_once)                                              \
    static void attempt_##name(attempt_batch *batch) {                                                       \
        const double *a = batch->parameters[0], *b = batch->parameters[1], *c = batch->parameters[2];        \
        IB_INDEPENDENT                                                                                       \
        for (int i = 0; i < BATCH; i++) {                                                                    \
            const double own[3] = PARAMETERS_AT(i, parameter_count);                                         \
            uint64_t numbers[word_count / 2];                                                                \
            for (int k = 0; k < word_count / 4; k++)                                                         \
                numbers[2 * k] = batch->blocks[k].front[i], numbers[2 * k + 1] = batch->blocks[k].back[i];   \
            batch->accepted[i] = try_once((T *)batch->values + i, numbers, own) ? 1 : 0;                     \
        }                                                                                                    \
    }

#define FORKED(name, T, word_count, parameter_count, P, test_small, try_small, try_large)                    \
    _Static_assert(sizeof(T) == 8 && sizeof(P) == 8 && word_count <= 4 * MAX_BLOCKS, "see attempt_batch");   \
    ATTEMPT(small_##name, T, word_count, parameter_count, try_small)                                         \
    ATTEMPT(large_##name, T, word_count, parameter_count, try_large)                                         \
    SIGNATURE(name) {                                                                                        \
        const P *a = parameters[0], *b = parameters[1], *c = parameters[2];                                  \
        pending_list small, large;                                                                           \
        uint8_t is_small[MAX_FORKED];                                                                        \
        for (int i = 0; i < n; i++) {                                                                        \
            const P own[3] = PARAMETERS_AT(i, parameter_count);                                              \
            is_small[i] = test_small(own);                                                                   \
        }                                                                                                    \
        partition(&small, &large, is_small, (int)n);                                                         \
        draw_listed(&small, attempt_small_##name, result, parameters, parameter_count, key, position / 4,    \
                    word_count / 4);                                                                         \
        draw_listed(&large, attempt_large_##name, result, parameters, parameter_count, key, position / 4,    \
                    word_count / 4);                                                                         \
    }

#define SINGLE(name, T, word_count, parameter_count, P, try_once)                                            \
    _Static_assert(sizeof(T) == 8 && sizeof(P) == 8 && word_count <= 4 * MAX_BLOCKS, "see attempt_batch");   \
    ATTEMPT(name, T, word_count, parameter_count, try_once)                                                  \
    SIGNATURE(name) {                                                                                        \
        pending_list all;                                                                                    \
        all.count = (int)n;                                                                                  \
        for (int i = 0; i < n; i++) all.place[i] = (uint16_t)i;                                              \
        draw_listed(&all, attempt_##name, result, parameters, parameter_count, key, position / 4,            \
                    word_count / 4);                                                                         \
    }

#define IB_SAMPLER(name, tag, word_count, parameter_count, parameter_tag, scheme, file, ...)                 \
    scheme(name, ib_##tag, word_count, parameter_count, ib_##parameter_tag, __VA_ARGS__)
#include "math/samplers.def"
#undef IB_SAMPLER

const ib_draw_loops IB_FOR_THIS_ISA(ib_draws) = {{
#define IB_SAMPLER(name, ...) draw_##name,
#include "math/samplers.def"
}};
