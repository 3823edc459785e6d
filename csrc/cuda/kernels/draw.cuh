/* Random packs. A pack's elements are neighbours, and IB_PACK is a multiple of 4, so its words fill whole
 * Philox blocks. A stream that stands in the middle of a block costs one block more. */
#include "math/samplers.h"

template <int count> IB_INLINE void ib_pack_words(uint32_t (&words)[count], uint64_t key, uint64_t position) {
    uint32_t blocks[count + 4] = {};
    const int skipped = position % 4;
#pragma unroll
    for (int b = 0; b <= count / 4; b++)
        if (b < count / 4 || skipped) ib_philox_block(blocks + 4 * b, key, 0, position / 4 + b);
#pragma unroll
    for (int w = 0; w < count; w++) {
        const uint32_t even = skipped & 2 ? blocks[w + 2] : blocks[w],
                       odd = skipped & 2 ? blocks[w + 3] : blocks[w + 1];
        words[w] = skipped & 1 ? odd : even;
    }
}

#define IB_SAMPLER(name, tag, word_count, parameter_count, parameter_tag)                                    \
    template <class... Packs>                                                                                \
    IB_INLINE void ib_draw_##name(ib_##tag(&out)[IB_PACK], const ib_args &args, const ib_place &at,          \
                                  int operand, const Packs &...packs) {                                      \
        const uint64_t key = args.launch.key;                                                                \
        const uint64_t position = args.launch.position + ib_index(at, operand, 0) * word_count;              \
        uint32_t words[IB_PACK * word_count];                                                                \
        ib_pack_words(words, key, position);                                                                 \
        IB_EACH {                                                                                            \
            const ib_##parameter_tag own[3] = {packs[k]...};                                                 \
            if (!ib_try_##name(&out[k], words + k * word_count, own))                                        \
                out[k] = ib_retry_##name(key, position + k * word_count, own[0], own[1], own[2]);            \
        }                                                                                                    \
    }
#include "math/samplers.def"
#undef IB_SAMPLER
