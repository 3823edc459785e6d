/* The CPU's Rice decoder. It reads several codes from each 64-bit window with no branch, and checks
 * afterwards that they lay within it. Those that did not, and the heap's last bytes, go to the task's own
 * reader. */
#include "math/fits/rice_decode.h"

#include "cpu/simd/task_loops.h"

#define BATCH 256 /* differences that are read before they are summed */

IB_INLINE uint64_t big_endian_at(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return __builtin_bswap64(word);
}

/* Reads up to `count` codes, `group` to a window, and returns how many. The heap has 8 × count + 16 bytes
 * from the position on. A refill loads from an address that the group before fixed, so the load is off the
 * chain of dependent steps, which is two a code. */
IB_INLINE int64_t read_groups(const uint8_t *heap, int64_t *position, int split, int group, int64_t count,
                              uint32_t *folded) {
    const uint8_t *next = heap + (*position >> 3) + 7;
    uint64_t window = big_endian_at(next - 7) << (*position & 7), held = 56 - (uint64_t)(*position & 7);
    const uint64_t fixed = (uint64_t)(group * (split + 1));
    int64_t k = 0;
    for (; k + group <= count; k += group) {
        window |= big_endian_at(next) >> held;
        next += (63 - held) >> 3;
        held |= 56;
        uint64_t used = fixed;
        for (int64_t j = 0; j < group; j++) {
            const int zeros = window ? __builtin_clzll(window) : 64;
            /* The closing one comes along with the low bits, and stands for one of the zeros. */
            const uint64_t low = window << (zeros & 63) >> (63 - split);
            folded[k + j] = ((uint32_t)(zeros - 1) << split) + (uint32_t)low;
            window = window << (split + 1) << (zeros & 63);
            used += (uint64_t)zeros;
        }
        if (used > held) break;
        held -= used;
    }
    *position = (next - heap) * 8 - (int64_t)held;
    return k;
}

/* Reads `count` differences of one block. */
IB_INLINE bool read_run(const ib_rice_decode_args *args, ib_rice_tile *tile, int64_t count,
                        uint32_t *folded) {
    const int split = (int)tile->split, bits = (int)args->bits;
    const uint8_t *heap = (const uint8_t *)args->heap;
    if (split < 0) {
        memset(folded, 0, (size_t)count * sizeof *folded);
        return true;
    }
    for (int64_t k = 0; k < count; k++) {
        const bool has_room = (tile->position >> 3) + 8 * count + 16 <= 4 * args->heap_words;
        if (has_room && split == ib_rice_raw_split(bits))
            for (; k < count; k++, tile->position += bits)
                folded[k] = (uint32_t)(big_endian_at(heap + (tile->position >> 3)) << (tile->position & 7) >>
                                       (64 - bits));
        else if (has_room && split <= 9)
            k += read_groups(heap, &tile->position, split, 4, count - k, folded + k);
        else if (has_room)
            k += read_groups(heap, &tile->position, split, 2, count - k, folded + k);
        if (k == count) break;
        ib_bit_reader r = ib_bits_at(args->heap, tile->position, tile->end);
        if (!ib_rice_read(&r, split, bits, folded + k)) return false;
        tile->position = ib_bits_position(&r);
    }
    return true;
}

IB_INLINE uint32_t take(const ib_rice_decode_args *args, ib_rice_tile *tile, int count) {
    const int64_t at = tile->position;
    tile->position += count;
    if ((at >> 3) + 8 <= 4 * args->heap_words)
        return (uint32_t)(big_endian_at((const uint8_t *)args->heap + (at >> 3)) << (at & 7) >> (64 - count));
    ib_bit_reader r = ib_bits_at(args->heap, at, tile->end);
    return ib_bits_take(&r, count);
}

/* Turns differences into pixels. Returns false if one is too large. */
IB_INLINE bool sum_batch(ib_rice_tile *tile, uint32_t *folded, int64_t count, int bits, void *out) {
    uint32_t seen = 0, pixel = (uint32_t)tile->previous;
    for (int64_t k = 0; k < count; k++) {
        seen |= folded[k];
        folded[k] = ib_rice_unfold(folded[k]);
    }
#pragma GCC unroll 8
    for (int64_t k = 0; k < count; k++) {
        pixel += folded[k];
        if (bits == 8) ((uint8_t *)out)[k] = (uint8_t)pixel;
        if (bits == 16) ((uint16_t *)out)[k] = (uint16_t)pixel;
        if (bits == 32) ((uint32_t *)out)[k] = pixel;
    }
    tile->previous = pixel;
    return !((uint64_t)seen >> (bits + 1));
}

IB_INLINE bool decode_slice(const ib_rice_decode_args *args, ib_rice_tile *tile, uint8_t *codes) {
    const int bits = (int)args->bits;
    const int64_t end = ib_min(args->end, tile->pixels);
    int64_t left_in_block = (args->block - args->first % args->block) % args->block;
    if (!args->first) tile->previous = take(args, tile, bits);
    for (int64_t first = args->first; first < end; first += BATCH) {
        uint32_t folded[BATCH];
        const int64_t count = ib_min(end - first, BATCH);
        for (int64_t k = 0, run; k < count; k += run, left_in_block -= run) {
            if (!left_in_block) {
                tile->split = (int64_t)take(args, tile, ib_rice_split_bits(bits)) - 1;
                left_in_block = args->block;
            }
            run = ib_min(left_in_block, count - k);
            if (tile->split > ib_rice_raw_split(bits) || !read_run(args, tile, run, folded + k)) return false;
        }
        void *out = codes + first * (bits / 8);
        const bool fits = bits == 8    ? sum_batch(tile, folded, count, 8, out)
                          : bits == 16 ? sum_batch(tile, folded, count, 16, out)
                                       : sum_batch(tile, folded, count, 32, out);
        if (!fits || tile->position > tile->end) return false;
    }
    return true;
}

IB_INLINE void decode_tiles(const void *given, int64_t first, int64_t end) {
    const ib_rice_decode_args args = *(const ib_rice_decode_args *)given;
    for (int64_t item = first; item < end; item++) {
        ib_rice_tile tile = args.tiles[item];
        if (args.first >= tile.pixels) continue;
        const bool is_sound = decode_slice(&args, &tile, (uint8_t *)(args.codes + item * args.pitch));
        ib_rice_end_slice(&args, item, tile, is_sound);
    }
}

#ifdef __AVX2__
/* x86's older shifts and bit scan are several times slower. A CPU that has BMI2 has LZCNT too. */
__attribute__((target("bmi2,lzcnt"))) static void run_with_bmi2(const void *args, int64_t first,
                                                                int64_t end) {
    decode_tiles(args, first, end);
}
#endif

static void run(const void *args, int64_t first, int64_t end) {
#ifdef __AVX2__
    if (__builtin_cpu_supports("bmi2")) {
        run_with_bmi2(args, first, end);
        return;
    }
#endif
    decode_tiles(args, first, end);
}

IB_TUNED_TASK_LOOP(rice_decode, ib_rice_decode_args, run);
