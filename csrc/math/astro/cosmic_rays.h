/* The steps of L.A.Cosmic: van Dokkum, "Cosmic-ray rejection by Laplacian edge detection" (2001).
 * pkg/isobit/astro/_cosmics/search.py puts them in order.
 *
 * Images and masks are laid out as cell_masks.h says. NaN is a missing pixel, as is all beyond the frame. An
 * item is a byte of the mask `wanted`, and a step works only on that mask's pixels. */
#ifndef IB_MATH_ASTRO_COSMIC_RAYS_H
#define IB_MATH_ASTRO_COSMIC_RAYS_H

#include "math/astro/cell_masks.h"
#include "math/image/small_windows.h"

enum { IB_PIXEL_GOOD, IB_PIXEL_MASKED, IB_PIXEL_RAY };

#define IB_LEAST_FINE_STRUCTURE 0.01f /* in units of the noise */
#define IB_ONE_SIDED_SHARE 0.25f

typedef struct {
    const uint8_t *wanted;
    uint8_t *seeds, *strong, *weak; /* masks that a step writes in full, or NULL */
    const uint8_t *states;          /* an IB_PIXEL_ value for each pixel */
    const float *signal;
    /* A pixel's variance is the 5 × 5 median of `rough_variance`, plus its `sky_variance` unless that is
     * NULL, plus `added_variance`. It is at least `least_variance`. */
    const float *rough_variance, *sky_variance;
    float *noise, *significance, *smoothed;
    int64_t across;
    double added_variance, least_variance, strong_limit, weak_limit, contrast_limit;
} ib_ray_search;

IB_INLINE float ib_present_or(float value, float other) { return value == value ? value : other; }
IB_INLINE float ib_at_least(float value, float least) { return value < least ? least : value; }

/* The neighbour one `step` away, or if that is missing the opposite one. With `follows_slope` that is raised
 * by the slope behind it, or to the pixel beyond the hole, so that a star's flank does not become a ridge. */
IB_INLINE float ib_neighbour(const float *at, int64_t step, bool follows_slope) {
    float stand_in = at[-step];
    if (follows_slope) {
        const float sloped = stand_in + 2 * (stand_in - at[-2 * step]);
        stand_in = ib_at_least(ib_at_least(stand_in, sloped), at[2 * step]);
    }
    return ib_present_or(at[step], stand_in);
}

/* The Laplacian of the image at twice its resolution, without its negative values, and binned again. An axis
 * with no neighbours takes those of the other. NaN if all four are missing. `follows_slope` never raises it.
 */
IB_INLINE float ib_positive_laplacian(const float *at, int64_t step_x, int64_t step_y, bool follows_slope) {
    const float west = ib_neighbour(at, -step_x, follows_slope),
                east = ib_neighbour(at, step_x, follows_slope);
    const float north = ib_neighbour(at, -step_y, follows_slope),
                south = ib_neighbour(at, step_y, follows_slope);
    const float left = *at - ib_present_or(west, north), right = *at - ib_present_or(east, south);
    const float up = *at - ib_present_or(north, west), down = *at - ib_present_or(south, east);
    return 0.25f * ((ib_at_least(left + up, 0) + ib_at_least(right + up, 0)) +
                    (ib_at_least(left + down, 0) + ib_at_least(right + down, 0)));
}

/* False only if no pixel is missing within 2 of those of a byte. The steps then leave out the work for holes,
 * which changes no result. A GPU always does it, so that the threads of a warp stay together. */
IB_INLINE bool ib_may_meet_hole(const float *first, int64_t pitch) {
#ifdef __CUDACC_RTC__
    return true;
#else
    int32_t missing = 0;
#pragma omp simd reduction(| : missing)
    for (int x = 0; x < IB_CELL; x++) {
        IB_UNROLL_FULLY
        for (int y = -2; y <= 2; y++)
            missing |= isunordered(first[y * pitch + x - 2], first[y * pitch + x + 2]);
    }
    return missing;
#endif
}

/* Of the pixels that are present in a square of a constant side, 3 or 5. NaN if they are fewer than three. */
IB_INLINE float ib_median_around(const float *at, int64_t pitch, int side, bool holed) {
    const ib_key_rule rule = {0x7fffffff, 0, holed ? 0x7f800000 : 0x7fffffff, 0x7fc00000};
    int32_t lines[IB_MOST_SIDE * IB_MOST_SIDE], core[IB_MOST_SIDE * (IB_MOST_SIDE - 1)], missing = 0;
    IB_UNROLL_FULLY
    for (int y = 0; y < side; y++) {
        IB_UNROLL_FULLY
        for (int x = 0; x < side; x++) {
            const float value = at[(y - side / 2) * pitch + x - side / 2];
            lines[y * side + x] = ib_key_of_pixel_i32((int32_t)ib_bits_f32(value), rule);
            missing += value != value;
        }
        ib_sort_line_i32(lines + y * side, side);
    }
    ib_merge_core_i32(core, lines, side);
    const int32_t *last = lines + side * (side - 1);
    if (!holed) return ib_from_bits_f32((uint32_t)ib_whole_median_i32(core, last, side, rule));
    const int32_t median = ib_holed_median_i32(core, last, side, missing, rule);
    return ib_from_bits_f32((uint32_t)(median | -(missing > side * side - 3)));
}

/* The part of a byte's variances that takes no median. */
typedef struct {
    const float *sky; /* any image if `kept` is 0, which spares the loops a branch */
    uint32_t kept;
    float added, least;
} ib_noise_model;

IB_INLINE ib_noise_model ib_noise_model_at(const ib_ray_search *args, int64_t first) {
    const ib_noise_model model = {(args->sky_variance ? args->sky_variance : args->signal) + first,
                                  args->sky_variance ? ~0u : 0, (float)args->added_variance,
                                  (float)args->least_variance};
    return model;
}

IB_INLINE float ib_noise_of(ib_noise_model model, int x, float rough_variance) {
    const float own = model.added + ib_from_bits_f32(ib_bits_f32(model.sky[x]) & model.kept);
    return ib_root_f32(ib_at_least(rough_variance + own, model.least));
}

/* The pixels of a byte that have this state. */
IB_INLINE int ib_pixels_with(const uint8_t *states, int state) {
    int pixels = 0;
    IB_UNROLL_FULLY
    for (int x = 0; x < IB_CELL; x++) pixels |= (states[x] == state) << x;
    return pixels;
}

/* Writes to `seeds` a superset of the pixels at which ib_judge_rays finds one, with no median. The least of a
 * window is at most its median, the significances' median is not negative, and rounding keeps order. */
IB_INLINE void ib_screen_for_rays(const ib_ray_search *args, int64_t item) {
    const int wanted = args->wanted[item];
    args->seeds[item] = 0;
    if (!wanted) return;
    const int64_t first = ib_first_pixel_of_byte(item, args->across), pitch = args->across * IB_CELL;
    const ib_noise_model model = ib_noise_model_at(args, first);
    const float limit = (float)args->strong_limit;
    const float *signal = args->signal + first, *rough = args->rough_variance + first;
    int passed = 0;
    IB_FOR_WANTED_BITS(x, wanted, passed) {
        float least = ib_inf_f32();
        IB_UNROLL_FULLY
        for (int k = 0; k < 25; k++) {
            const float value = rough[(k / 5 - 2) * pitch + k % 5 - 2 + x];
            least = value < least ? value : least;
        }
        const float noise = ib_noise_of(model, x, least);
        const float bound = ib_positive_laplacian(signal + x, 1, pitch, false) / (2 * noise);
        passed |= (!(bound <= limit) & (signal[x] == signal[x])) << x;
    }
    if (passed)
        args->seeds[item] =
            (uint8_t)(passed & wanted & ~ib_pixels_with(args->states + first, IB_PIXEL_MASKED));
}

IB_INLINE void ib_measure_byte(const ib_ray_search *args, int64_t first, int wanted, bool holed) {
    const int64_t pitch = args->across * IB_CELL;
    const ib_noise_model model = ib_noise_model_at(args, first);
    const float *signal = args->signal + first, *rough = args->rough_variance + first;
    float *noise = args->noise + first, *significance = args->significance + first;
    float *smoothed = args->smoothed + first;
    IB_FOR_WANTED(x, wanted) {
        noise[x] = ib_noise_of(model, x, ib_median_around(rough + x, pitch, 5, holed));
        float laplacian = ib_positive_laplacian(signal + x, 1, pitch, holed);
        if (holed)
            laplacian = ib_present_or(laplacian, ib_positive_laplacian(signal + x, 2, 2 * pitch, false));
        significance[x] = laplacian / (2 * noise[x]);
        smoothed[x] = ib_median_around(signal + x, pitch, 3, holed);
    }
}

/* Writes the noise, the significance of the Laplacian (the paper's S), and the signal's 3 × 3 median. */
IB_INLINE void ib_measure_edges(const ib_ray_search *args, int64_t item) {
    const int wanted = args->wanted[item];
    if (!wanted) return;
    const int64_t first = ib_first_pixel_of_byte(item, args->across), pitch = args->across * IB_CELL;
    if (ib_may_meet_hole(args->signal + first, pitch) ||
        ib_may_meet_hole(args->rough_variance + first, pitch))
        ib_measure_byte(args, first, wanted, true);
    else
        ib_measure_byte(args, first, wanted, false);
}

/* Whether the 7 × 7 median exceeds `level`, which counting tells. True if `level` is NaN. */
IB_INLINE bool ib_median7_exceeds(const float *at, int64_t pitch, float level) {
    int32_t lead = 0;
    IB_UNROLL_FULLY
    for (int y = -3; y <= 3; y++) {
        IB_UNROLL_FULLY
        for (int x = -3; x <= 3; x++) lead += (at[y * pitch + x] > level) - (at[y * pitch + x] <= level);
    }
    return lead >= 0;
}

/* The lower median of the pixels that are present in a 3 × 3: the least that half of them do not exceed. */
IB_INLINE float ib_lower_median3(const float *at, int64_t pitch) {
    float values[9], median = ib_inf_f32();
    int32_t count = 0;
    IB_UNROLL_FULLY
    for (int k = 0; k < 9; k++) {
        values[k] = at[(k / 3 - 1) * pitch + k % 3 - 1];
        count += values[k] == values[k];
    }
    IB_UNROLL_FULLY
    for (int k = 0; k < 9; k++) {
        int32_t rank = 0;
        IB_UNROLL_FULLY
        for (int j = 0; j < 9; j++) rank += values[j] <= values[k];
        median = ((2 * rank >= count) & (values[k] < median)) ? values[k] : median;
    }
    return median;
}

/* The level that the 7 × 7 median must exceed for the fine structure to be less than `most`. A track along a
 * hole or an edge fills half of what is left of a 3 × 3, and passes for structure. So the lower median may
 * stand in, under a stricter limit, which spares the wing of a star in the hole. In a whole window both
 * medians are the same. */
IB_INLINE float ib_least_surroundings(float median, float lower_median, float most) {
    const float strict = lower_median - IB_ONE_SIDED_SHARE * most, usual = median - most;
    return strict < usual ? strict : usual;
}

IB_INLINE void ib_judge_byte(const ib_ray_search *args, int64_t item, int64_t first, int wanted, bool holed) {
    const int64_t pitch = args->across * IB_CELL;
    const float strong_limit = (float)args->strong_limit, weak_limit = (float)args->weak_limit;
    const float contrast_limit = (float)args->contrast_limit;
    const float *significance = args->significance + first;
    const float *noise = args->noise + first;
    float *most_structure = args->noise + first; /* in its place, since nothing reads the noise again */
    int strong = 0, weak = 0, may_be_sharp = 0, sharp = 0;
    IB_FOR_WANTED_BITS(x, wanted, strong, weak, may_be_sharp) {
        const float excess = significance[x] - ib_median_around(significance + x, pitch, 5, holed);
        const float most = excess / contrast_limit;
        strong |= (excess > strong_limit) << x;
        weak |= (excess > weak_limit) << x;
        may_be_sharp |= (most > IB_LEAST_FINE_STRUCTURE) << x;
        most_structure[x] = most * noise[x];
    }
    strong &= wanted & ~ib_pixels_with(args->states + first, IB_PIXEL_MASKED);
    args->strong[item] = (uint8_t)strong;
    args->weak[item] = (uint8_t)(weak & wanted & ib_pixels_with(args->states + first, IB_PIXEL_GOOD));
    const int candidates = args->seeds[item] & strong & may_be_sharp;
    const float *signal = args->signal + first, *smoothed = args->smoothed + first;
    if (candidates) {
        IB_FOR_WANTED_BITS(x, candidates, sharp) {
            const float lower_median = holed ? ib_lower_median3(signal + x, pitch) : smoothed[x];
            const float level = ib_least_surroundings(smoothed[x], lower_median, most_structure[x]);
            sharp |= ib_median7_exceeds(smoothed + x, pitch, level) << x;
        }
    }
    args->seeds[item] = (uint8_t)(sharp & candidates);
}

/* Takes large structures out of the significance (the paper's S'). Writes the pixels that are not masked and
 * pass the `strong` limit, the good ones that pass the `weak` limit, and the `seeds`: those of the
 * candidates, which that mask holds at first, that are strong and stand out from the fine structure. */
IB_INLINE void ib_judge_rays(const ib_ray_search *args, int64_t item) {
    const int wanted = args->wanted[item];
    args->strong[item] = args->weak[item] = 0;
    if (!wanted) return;
    const int64_t first = ib_first_pixel_of_byte(item, args->across);
    if (ib_may_meet_hole(args->significance + first, args->across * IB_CELL))
        ib_judge_byte(args, item, first, wanted, true);
    else
        ib_judge_byte(args, item, first, wanted, false);
}

#endif
