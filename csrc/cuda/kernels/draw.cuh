/* Random packs of the sampler IB_SAMPLER_NAME, by its scheme (math/samplers/schemes.h). A pack's elements are
 * neighbours, and its words fill whole Philox blocks. */
#define IB_OF_SAMPLER(prefix) IB_PASTE(prefix, IB_SAMPLER_NAME)

#if defined(IB_SCHEME_FORKED) || defined(IB_SCHEME_SINGLE)
/* A thread moves to its next element as soon as one is accepted. So a warp waits for the thread with the most
 * rejections in all, and not for the unluckiest at each element. */
template <class... Packs>
IB_INLINE void ib_draw_from(ib_drawn (&out)[IB_PACK], int count, uint64_t key, uint64_t position,
                            const Packs &...packs) {
    IB_EACH out[k] = 0;
    uint32_t attempt = 0;
    IB_NO_UNROLL
    for (int next = 0; next < count;) {
        /* Selecting, rather than indexing, keeps the packs in registers. */
        ib_parameter own[3] = {};
        IB_EACH {
            const ib_parameter theirs[3] = {packs[k]...};
#pragma unroll
            for (int p = 0; p < 3; p++) own[p] = k == next ? theirs[p] : own[p];
        }
        uint64_t numbers[IB_WORDS / 2];
#pragma unroll
        for (int b = 0; b < IB_WORDS / 4; b++) {
            uint32_t words[4];
            ib_philox_block(words, key, IB_FORKED_SUBSEQUENCE | attempt,
                            position / 4 + next * (IB_WORDS / 4) + b);
            numbers[2 * b] = ib_join_words(words);
            numbers[2 * b + 1] = ib_join_words(words + 2);
        }
        ib_drawn value;
#ifdef IB_SCHEME_SINGLE
        const bool accepted = IB_OF_SAMPLER(ib_try_)(&value, numbers, own);
#else
        const bool accepted = IB_OF_SAMPLER(ib_is_small_)(own)
                                  ? IB_OF_SAMPLER(ib_try_small_)(&value, numbers, own)
                                  : IB_OF_SAMPLER(ib_try_large_)(&value, numbers, own);
#endif
        IB_EACH out[k] = k == next ? value : out[k];
        attempt = accepted ? 0 : attempt + 1;
        next += accepted;
    }
}
#else
#ifdef IB_SCHEME_PAIRED
typedef ib_drawn ib_item;
#define IB_BLOCK_ITEMS (4 / IB_WORDS)
IB_INLINE void ib_block_items(ib_item *items, uint64_t key, uint64_t block) {
    uint32_t words[4];
    ib_philox_block(words, key, IB_PAIRED_SUBSEQUENCE(IB_WORDS), block);
#pragma unroll
    for (int k = 0; k < IB_BLOCK_ITEMS; k += 2) IB_OF_SAMPLER(ib_pair_)(items + k, words + k * IB_WORDS);
}
#else
typedef uint32_t ib_item;
#define IB_BLOCK_ITEMS 4
IB_INLINE void ib_block_items(ib_item *items, uint64_t key, uint64_t block) {
    ib_philox_block(items, key, 0, block);
}
#endif

/* The items from `first` on. A start in the middle of a block costs one block more. */
template <int count> IB_INLINE void ib_items(ib_item (&items)[count], uint64_t key, uint64_t first) {
    const int blocks = count / IB_BLOCK_ITEMS, skipped = first % IB_BLOCK_ITEMS;
    ib_item all[count + 4] = {};
#pragma unroll
    for (int b = 0; b < blocks; b++)
        ib_block_items(all + IB_BLOCK_ITEMS * b, key, first / IB_BLOCK_ITEMS + b);
    if (skipped) {
        ib_block_items(all + count, key, first / IB_BLOCK_ITEMS + blocks);
#pragma unroll
        for (int i = 0; i < count; i++)
            all[i] = skipped == 1 ? all[i + 1] : skipped == 2 ? all[i + 2] : all[i + 3];
    }
#pragma unroll
    for (int i = 0; i < count; i++) items[i] = all[i];
}

#ifdef IB_SCHEME_PAIRED
IB_INLINE void ib_draw_from(ib_drawn (&out)[IB_PACK], int, uint64_t key, uint64_t position) {
    ib_items(out, key, position / IB_WORDS);
}
#else
IB_DEFINE_RETRY(IB_SAMPLER_NAME, ib_drawn, IB_WORDS, ib_parameter)

template <class... Packs>
IB_INLINE void ib_draw_from(ib_drawn (&out)[IB_PACK], int, uint64_t key, uint64_t position,
                            const Packs &...packs) {
    uint32_t words[IB_PACK * IB_WORDS];
    ib_items(words, key, position);
    IB_EACH {
        const ib_parameter own[3] = {packs[k]...};
        if (!IB_OF_SAMPLER(ib_try_)(&out[k], words + k * IB_WORDS, own))
            out[k] = IB_OF_SAMPLER(ib_retry_)(key, position + k * IB_WORDS, own[0], own[1], own[2]);
    }
}
#endif
#endif

template <class... Packs>
IB_INLINE void ib_draw(ib_drawn (&out)[IB_PACK], const ib_args &args, const ib_place &at, int operand,
                       const Packs &...packs) {
    ib_draw_from(out, at.count, args.launch.key,
                 args.launch.position + ib_index(args, at, operand, 0) * IB_WORDS, packs...);
}
