/* A libFuzzer target for the Rice decoder, which `make fuzz` runs under ASan and UBSan.
 *
 * Every buffer has its exact size. The task's own function, which a GPU runs, and the CPU's loop must agree
 * on each tile, and what they accept must survive the encoder. The input's first bytes are the header's
 * claims. */
#include <assert.h>
#include <stdlib.h>

#include "cpu/simd/fits/rice_decode.c"
#include "math/fits/rice_encode.h"

#define CLAIMS 8

typedef void decoder(const void *args, int64_t first, int64_t end);

static void as_on_a_gpu(const void *args, int64_t first, int64_t end) {
    for (int64_t item = first; item < end; item++) ib_rice_decode(args, item);
}

/* Returns the pixels, or NULL for a damaged tile. Pixels left unwritten would show as `filler`. */
static uint64_t *decoded(decoder *decode, ib_rice_decode_args args, ib_rice_tile tile, int64_t slice,
                         int filler) {
    int64_t damaged = 1;
    args.pitch = ib_divide_up(tile.pixels * args.bits, 64);
    args.codes = malloc((size_t)args.pitch * 8);
    memset(args.codes, filler, (size_t)args.pitch * 8);
    args.tiles = &tile;
    args.damaged = &damaged;
    for (const int64_t pixels = tile.pixels; args.end < pixels;) {
        args.first = args.end;
        args.end += slice;
        decode(&args, 0, 1);
    }
    if (damaged) return args.codes;
    free(args.codes);
    return NULL;
}

static void check_round_trip(const void *pixels, int64_t count, int bits) {
    const int64_t blocks = ib_divide_up(count, IB_RICE_BLOCK), start = 0;
    ib_rice_encode_args args = {
        pixels, malloc((size_t)blocks), malloc((size_t)blocks * 8), &start, NULL, count, bits, 0};
    for (int64_t k = 0; k < blocks; k++) {
        ib_rice_measure(&args, k);
        args.lengths[k] += k ? args.lengths[k - 1] : 0;
    }
    const int64_t bytes = ib_divide_up(args.lengths[blocks - 1], 8), words = ib_divide_up(bytes, 4);
    args.heap = calloc((size_t)words, 4);
    for (int64_t k = blocks - 1; k >= 0; k--) ib_rice_encode(&args, k);
    const ib_rice_decode_args back = {
        .heap = (uint32_t *)args.heap, .heap_words = words, .bits = bits, .block = IB_RICE_BLOCK};
    uint64_t *again = decoded(run, back, (ib_rice_tile){.end = 8 * bytes, .pixels = count}, 4096, 0);
    assert(again && !memcmp(again, pixels, (size_t)(count * bits / 8)));
    free(again);
    free(args.heap);
    free(args.lengths);
    free(args.splits);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size <= CLAIMS) return 0;
    const int bits = 8 << data[0] % 3;
    /* Other tiles' bytes lie before and after this one's. */
    const int64_t bytes = (int64_t)size - CLAIMS, before = data[1] % 8, after = 4 * data[2];
    const int64_t words = ib_divide_up(before + bytes + after, 4);
    uint8_t *heap = malloc((size_t)words * 4);
    memset(heap, data[3], (size_t)words * 4);
    memcpy(heap + before, data + CLAIMS, (size_t)bytes);
    const ib_rice_decode_args args = {.heap = (uint32_t *)heap,
                                      .heap_words = words,
                                      .bits = bits,
                                      .block = 1 + data[4] * (1 + data[0] / 128)};
    const ib_rice_tile tile = {8 * before, 8 * (before + bytes), 1 + data[5] + 256 * (data[6] % 4), 0, 0};
    uint64_t *plain = decoded(as_on_a_gpu, args, tile, 8 + 8 * data[7], 0);
    uint64_t *tuned = decoded(run, args, tile, 8 + 8 * data[7], 255);
    assert(!plain == !tuned);
    if (plain && tuned) {
        assert(!memcmp(plain, tuned, (size_t)(tile.pixels * bits / 8)));
        check_round_trip(plain, tile.pixels, bits);
    }
    if (bytes >= 4) check_round_trip(heap, ib_min(words * 32 / bits, 100), bits);
    free(plain);
    free(tuned);
    free(heap);
    return 0;
}
