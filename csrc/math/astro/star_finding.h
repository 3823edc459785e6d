/* Finds the stars by which frames are aligned, and fits a Gaussian to each. NaN is a missing pixel. */
#ifndef IB_MATH_ASTRO_STAR_FINDING_H
#define IB_MATH_ASTRO_STAR_FINDING_H

#include "math/libm.h"

IB_INLINE float ib_lesser(float a, float b) { return a < b ? a : b; }
IB_INLINE float ib_greater(float a, float b) { return a > b ? a : b; }
IB_INLINE float ib_between(float x, float low, float high) { return ib_lesser(ib_greater(x, low), high); }
IB_INLINE float ib_finite_or(float x, float other) { return ib_magnitude_f32(x) < ib_inf_f32() ? x : other; }

typedef struct {
    const float *frame;
    float *binned;
    int64_t frame_width, width;
} ib_spike_binning;

/* The second lowest of 2 by 2 pixels, which ignores a hot or dead pixel, and the thin track of a cosmic ray.
 * A missing pixel ranks as the highest. */
IB_INLINE float ib_second_of_four(const float *top, const float *bottom) {
    const float inf = ib_inf_f32();
    const float a = ib_finite_or(top[0], inf), b = ib_finite_or(top[1], inf);
    const float c = ib_finite_or(bottom[0], inf), d = ib_finite_or(bottom[1], inf);
    const float one = ib_greater(ib_lesser(a, b), ib_lesser(c, d));
    const float other = ib_lesser(ib_greater(a, b), ib_greater(c, d));
    return ib_finite_or(ib_lesser(one, other), ib_nan_f32());
}

/* An item is a pixel of the image of half the size. */
IB_INLINE void ib_bin_without_spikes(const ib_spike_binning *args, int64_t item) {
    const float *top = args->frame + item / args->width * 2 * args->frame_width + item % args->width * 2;
    args->binned[item] = ib_second_of_four(top, top + args->frame_width);
}

typedef struct {
    const float *narrow, *wide; /* an image, smoothed by two Gaussians */
    float *heights;             /* for each cell; 0 if it has no peak */
    int32_t *places;            /* within the cell */
    int64_t height, width, cell, cells_in_row;
    double threshold;
} ib_peak_search;

/* Whether a pixel of the difference of Gaussians is a local maximum, and not a point on a ridge, which has
 * one curvature much less than the other (Lowe 2004). Of equal pixels the first counts. */
IB_INLINE bool ib_is_round_peak(const ib_peak_search *args, int64_t at, float peak) {
    float drop[9];
    for (int k = 0; k < 9; k++) {
        const int64_t other = at + (k / 3 - 1) * args->width + k % 3 - 1;
        drop[k] = 1 - (args->narrow[other] - args->wide[other]) / peak;
        if (k < 4 ? !(drop[k] > 0) : !(drop[k] >= 0)) return false;
    }
    const float yy = drop[1] + drop[7], xx = drop[3] + drop[5],
                yx = (drop[0] + drop[8] - drop[2] - drop[6]) / 4;
    return yy * xx - yx * yx > 0.06f * (yy + xx) * (yy + xx);
}

/* An item is a square cell of the image without its outermost pixels. */
IB_INLINE void ib_strongest_peak(const ib_peak_search *args, int64_t item) {
    const int64_t top = 1 + item / args->cells_in_row * args->cell,
                  left = 1 + item % args->cells_in_row * args->cell;
    const int64_t rows = ib_minimum_i64(args->cell, args->height - 1 - top);
    const int64_t columns = ib_minimum_i64(args->cell, args->width - 1 - left);
    float best = (float)args->threshold;
    int64_t place = -1;
    for (int64_t y = 0; y < rows; y++)
        for (int64_t x = 0, at = (top + y) * args->width + left; x < columns; x++, at++) {
            const float value = args->narrow[at] - args->wide[at];
            if (value > best && ib_is_round_peak(args, at, value)) best = value, place = y * args->cell + x;
        }
    args->heights[item] = place < 0 ? 0 : best;
    args->places[item] = (int32_t)place;
}

typedef struct {
    const float *frame, *narrow, *wide; /* the last two have half the size */
    const int64_t *peaks;               /* the (y, x) of each star in those */
    float *results;                     /* IB_STAR_RESULTS for each star */
    int64_t height, width;
    double noise;
} ib_star_fitting;

/* y and x are from the peak's first pixel in the frame. The variance is NaN for what is not a star, and inf
 * for what is too wide to tell. */
enum { IB_STAR_Y, IB_STAR_X, IB_STAR_VARIANCE, IB_STAR_SIGMA, IB_STAR_FLUX, IB_STAR_RESULTS };

#define IB_STAR_LEAST_SIGMA 0.45f /* what is sharper is a defect of the detector */
#define IB_STAR_MOST_SIGMA 4.5f
#define IB_STAR_SHOULDER 0.1f /* the least share of a star's pixel that a neighbour has, along each axis */
#define IB_STAR_PLAIN_STEPS 2 /* before outliers lose weight */
#define IB_STAR_MOST_STEPS 12

/* The model is sky + amplitude exp(-r^2 / (2 sigma^2)), for (pixel - level - slope . position) / unit. */
typedef struct {
    int64_t top, left;
    float level, per_unit, slope_y, slope_x, noise;
    float y, x, sigma, amplitude, sky;
} ib_star;

/* Weighted sums over a star's pixels. g is the Gaussian, h is r^2 g, e is the residual, and y and x are from
 * the centre. */
typedef struct {
    float n, g, h, gg, gh, hh, e, eg, eh, egy, egx, ehy, ehx, ggyy, ggee;
} ib_star_sums;

/* The sky's slope along y or x around a peak, for a pixel of the frame: the median of five differences. */
IB_INLINE float ib_sky_slope(const ib_star_fitting *args, const int64_t *peak, int axis) {
    const int64_t width = args->width / 2, height = args->height / 2;
    const int64_t step = axis ? 1 : width, side_step = axis ? width : 1;
    const int64_t first = ib_maximum_i64(peak[axis] - 9, 0);
    const int64_t last = ib_minimum_i64(peak[axis] + 9, (axis ? width : height) - 1);
    if (peak[axis] - first < 5 || last - peak[axis] < 5) return 0;
    float least = ib_inf_f32(), second = least, third = least;
    for (int k = -2; k <= 2; k++) {
        const int64_t side =
            ib_minimum_i64(ib_maximum_i64(peak[1 - axis] + 4 * k, 0), (axis ? height : width) - 1);
        const float *line = args->narrow + side * side_step;
        const float rise = ib_finite_or(line[last * step] - line[first * step], 0);
        third = ib_between(rise, second, third);
        second = ib_between(rise, least, second);
        least = ib_lesser(rise, least);
    }
    return third / (float)(2 * (last - first));
}

/* Whether a pixel is too sharp to have come through the optics. */
IB_INLINE bool ib_is_spike(const float *pixel, int64_t width, float sky) {
    const float excess = *pixel - sky;
    const float up = (pixel[-width] - sky) / excess, down = (pixel[width] - sky) / excess;
    const float left = (pixel[-1] - sky) / excess, right = (pixel[1] - sky) / excess;
    return ib_lesser(ib_greater(up, down), ib_greater(left, right)) < IB_STAR_SHOULDER;
}

/* Sums over 3.5 sigma each way, without the frame's outermost pixels. */
IB_INLINE ib_star_sums ib_sum_star(const ib_star_fitting *args, const ib_star *star, bool is_robust) {
    const int64_t reach = (int64_t)(3.5f * ib_greater(star->sigma, 0.8f) + 0.5f);
    const int64_t row = (int64_t)ib_raw_rint_f32(star->y), column = (int64_t)ib_raw_rint_f32(star->x);
    const int64_t top = ib_maximum_i64(row - reach, 1 - star->top);
    const int64_t bottom = ib_minimum_i64(row + reach, args->height - 2 - star->top);
    const int64_t left = ib_maximum_i64(column - reach, 1 - star->left);
    const int64_t right = ib_minimum_i64(column + reach, args->width - 2 - star->left);
    const float k = -0.5f / (star->sigma * star->sigma), first_x = (float)left - star->x;
    const float outlier = 4 * star->noise + 0.15f * star->amplitude,
                per_outlier = is_robust ? 1 / outlier : 0;
    /* Along a row, each value of the Gaussian is the last times a ratio, which itself changes by a factor. */
    const float first_g = ib_exp_f32(k * first_x * first_x), first_ratio = ib_exp_f32(k * (2 * first_x + 1));
    const float factor = ib_exp_f32(2 * k);
    ib_star_sums s = {0};
    for (int64_t i = top; i <= bottom; i++) {
        const float y = (float)i - star->y, across = ib_exp_f32(k * y * y);
        const float *pixel = args->frame + (star->top + i) * args->width + star->left + left;
        float x = first_x, along = first_g, ratio = first_ratio;
        for (int64_t j = left; j <= right; j++, pixel++, x += 1, along *= ratio, ratio *= factor) {
            const float sky = star->sky + star->slope_y * y + star->slope_x * x;
            const float g = ib_greater(across * along, 1e-6f), h = (y * y + x * x) * g;
            const float e = (*pixel - star->level) * star->per_unit - sky - star->amplitude * g;
            if (!(ib_magnitude_f32(e) < outlier) &&
                (!(ib_magnitude_f32(e) < 1e4f) ||
                 ib_is_spike(pixel, args->width, star->level + sky / star->per_unit)))
                continue;
            const float far = e * per_outlier * (e * per_outlier), w = 1 / (1 + far * far);
            const float wg = w * g, wh = w * h, weg = wg * e, weh = wh * e;
            s.n += w, s.g += wg, s.h += wh, s.gg += wg * g, s.gh += wg * h, s.hh += wh * h;
            s.e += w * e, s.eg += weg, s.eh += weh, s.egy += weg * y, s.egx += weg * x;
            s.ehy += weh * y, s.ehx += weh * x;
            s.ggyy += wg * g * y * y, s.ggee += weg * g * e;
        }
    }
    return s;
}

/* One step of Gauss and Newton's method. By symmetry the place is nearly independent of the sky, the
 * amplitude and the width. Returns the square of the step in place and width, which is NaN if the fit has
 * failed. */
IB_INLINE float ib_improve_star(ib_star *star, const ib_star_sums *s) {
    const float gg = s->gg - s->g * s->g / s->n, gh = s->gh - s->g * s->h / s->n,
                hh = s->hh - s->h * s->h / s->n;
    const float eg = s->eg - s->g * s->e / s->n, eh = s->eh - s->h * s->e / s->n;
    const float determinant = gg * hh - gh * gh;
    const float of_g = (eg * hh - eh * gh) / determinant, of_h = (eh * gg - eg * gh) / determinant;
    star->sky += (s->e - of_g * s->g - of_h * s->h) / s->n;
    star->amplitude += of_g;
    const float sigma = star->sigma, per_amplitude = sigma * sigma / star->amplitude;
    const float dy = s->egy / s->ggyy * per_amplitude, dx = s->egx / (s->gh - s->ggyy) * per_amplitude;
    const float widening = of_h * per_amplitude * sigma, step = dy * dy + dx * dx + widening * widening / 16;
    if (!(star->amplitude > 0 && step < ib_inf_f32())) return ib_nan_f32();
    star->y += ib_between(dy, -sigma / 2, sigma / 2);
    star->x += ib_between(dx, -sigma / 2, sigma / 2);
    star->sigma = ib_between(sigma + ib_between(widening, -sigma / 3, sigma / 2), IB_STAR_LEAST_SIGMA,
                             IB_STAR_MOST_SIGMA);
    return step;
}

/* An item is a peak. */
IB_INLINE void ib_fit_star(const ib_star_fitting *args, int64_t item) {
    const int64_t *peak = args->peaks + 2 * item, at = peak[0] * (args->width / 2) + peak[1];
    ib_star star = {0};
    star.top = 2 * peak[0], star.left = 2 * peak[1];
    star.level = args->wide[at], star.per_unit = 1 / (args->narrow[at] - args->wide[at]);
    star.slope_y = ib_sky_slope(args, peak, 0) * star.per_unit;
    star.slope_x = ib_sky_slope(args, peak, 1) * star.per_unit;
    star.noise = (float)args->noise * star.per_unit;
    star.y = star.x = 0.5f, star.sigma = 1.5f, star.amplitude = 3;
    ib_star_sums s;
    float step;
    int steps = 0;
    do {
        s = ib_sum_star(args, &star, steps >= IB_STAR_PLAIN_STEPS);
        step = ib_improve_star(&star, &s);
    } while (++steps < IB_STAR_MOST_STEPS && (step > 2e-5f || (steps <= IB_STAR_PLAIN_STEPS && step >= 0)));

    const float square = star.sigma * star.sigma, power = star.amplitude * star.amplitude;
    const float noise = star.noise * star.noise,
                scatter = ib_greater(s.ggee / s.gg, noise); /* near the centre */
    const float gain =
        square * square / (power * ib_lesser(s.ggyy, s.gh - s.ggyy)); /* from a pixel to the place */
    const float moved = (star.y - 0.5f) * (star.y - 0.5f) + (star.x - 0.5f) * (star.x - 0.5f);
    const bool is_whole = s.gg > 0.6f * 3.14159f * square, is_clear = power * s.gg > 20 * scatter;
    const bool is_round = scatter < 0.04f * power + 3 * noise && star.sigma > IB_STAR_LEAST_SIGMA;
    const bool is_placed = moved < 4 + square && gain * scatter + step < square / 6;
    const bool is_star = is_whole && is_clear && is_round && is_placed;
    /* Most of a bright star's scatter is its symmetric difference from a Gaussian, which does not move it. A
     * blend moves with the seeing, by about as much as it would under the wider weight h. */
    const float lopsided = (s.ehy * s.ehy + s.ehx * s.ehx) / (power * s.gh * s.gh);
    const float variance = gain * (noise + 0.25f * (scatter - noise)) + 2 * lopsided + step;
    float *results = args->results + item * IB_STAR_RESULTS;
    results[IB_STAR_Y] = star.y, results[IB_STAR_X] = star.x, results[IB_STAR_SIGMA] = star.sigma;
    results[IB_STAR_VARIANCE] = star.sigma == IB_STAR_MOST_SIGMA ? ib_inf_f32()
                                : is_star                        ? variance
                                                                 : ib_nan_f32();
    results[IB_STAR_FLUX] = is_star ? star.amplitude * square / star.per_unit : 0;
}

#endif
