/* The CPU's loop over the pixels of decoded tiles. It finds its place once for each row of a tile. */
#include "math/fits/tile_pixels.h"

#include "cpu/simd/task_loops.h"

/* A run of pixels that are evenly spaced in one tile, and in one round of the dither. */
typedef struct {
    ib_tile_terms terms;
    int64_t code, noise, item; /* where the first is */
    int64_t count;
} pixel_run;

IB_INLINE bool store_run(const ib_tile_pixels_args *args, pixel_run run, int64_t bitpix, int64_t bits,
                         int64_t step) {
    int misfits = 0;
    for (int64_t k = 0; k < run.count; k++) {
        const int32_t code = ib_tile_code(args->codes, bits, run.code + k * step);
        const float noise = bitpix < 0 ? args->noise[run.noise + k * step] : 0;
        misfits |= !ib_tile_store(args, bitpix, &run.terms, code, noise, run.item + k);
    }
    return !misfits;
}

/* The usual pairs of widths get vector loops. */
IB_INLINE bool store_any_run(const ib_tile_pixels_args *args, pixel_run run, int64_t step) {
    const int64_t bitpix = args->bitpix, bits = args->bits;
    if (step == 1 && bits == 32) {
        if (bitpix == -32) return store_run(args, run, -32, 32, 1);
        if (bitpix == -64) return store_run(args, run, -64, 32, 1);
        if (bitpix == 32) return store_run(args, run, 32, 32, 1);
        if (bitpix == 16) return store_run(args, run, 16, 32, 1);
    }
    if (step == 1 && bits == 16 && bitpix == 16) return store_run(args, run, 16, 16, 1);
    if (step == 1 && bits == 8 && bitpix == 8) return store_run(args, run, 8, 8, 1);
    return store_run(args, run, bitpix, bits, step);
}

static void run_rows(const void *given, int64_t item, int64_t end) {
    const ib_tile_pixels_args args = *(const ib_tile_pixels_args *)given;
    const int64_t step = args.axes[args.ndim - 1].step;
    while (item < end) {
        const ib_tile_place place = ib_tile_locate(&args, item);
        pixel_run run = {.terms = args.terms[place.tile],
                         .code = place.tile * args.pitch + place.index,
                         .item = item,
                         .count = ib_min(place.run, end - item)};
        if (run.terms.plain >= 0) {
            for (int64_t k = 0; k < run.count; k++)
                ib_tile_copy_plain(&args, run.terms.plain + place.index + k * step, item + k);
        } else {
            if (args.bitpix < 0) {
                run.noise = ib_dither_index(args.rounds, run.terms.dither + place.index);
                run.count = ib_min(run.count, ib_divide_up(IB_DITHER_VALUES - run.noise, step));
            }
            if (!store_any_run(&args, run, step)) ib_atomic_min_i64(args.damaged, place.tile);
        }
        item += run.count;
    }
}

IB_TUNED_TASK_LOOP(tile_pixels, ib_tile_pixels_args, run_rows);
