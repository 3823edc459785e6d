/* Gammas by the method of Marsaglia and Tsang (2000), and betas from two of them. A shape below 1 takes the
 * gamma of shape + 1, times exp(-exponential / shape). */
#ifndef IB_MATH_SAMPLERS_GAMMA_H
#define IB_MATH_SAMPLERS_GAMMA_H

#include "math/samplers/deviance.h"
#include "math/samplers/normal.h"

/* For shape >= 1. Proposes d v, with d = shape - 1/3 and v = (1 + normal / sqrt(9 d))³. */
IB_INLINE bool ib_try_marsaglia_tsang(double *out, double shape, double normal, uint64_t for_test) {
    const double d = shape - IB_THIRD_f64, t = normal / (3 * ib_root_f64(d)), root = 1 + t;
    const double v = root * root * root, less_one = t * ib_fma_f64(t, 3 + t, 3);
    *out = t > -0.25 ? ib_fma_f64(d, less_one, d) : d * v;
    const double shortfall = ib_fma_f64(d, ib_deviance(1, v, -less_one), -0.5 * normal * normal);
    const bool positive = root > 0, likely = ib_exponential_f64(for_test) > shortfall;
    return positive & likely;
}

/* Parameter: shape. The random numbers are for a normal (radius and angle), the acceptance test, and the
 * exponential of a small shape. */
IB_INLINE bool ib_is_small_gamma(const double *parameters) { return parameters[0] < 1; }

IB_INLINE bool ib_try_large_gamma(double *out, const uint64_t *numbers, const double *parameters) {
    double normals[2];
    ib_two_normals(normals, numbers[0], numbers[1]);
    return ib_try_marsaglia_tsang(out, parameters[0], normals[0], numbers[2]);
}

IB_INLINE bool ib_try_small_gamma(double *out, const uint64_t *numbers, const double *parameters) {
    const double shape = ib_magnitude_f64(parameters[0]), raised = shape + 1; /* -0 is in the domain */
    double gamma;
    const bool accepted = ib_try_large_gamma(&gamma, numbers, &raised);
    *out = gamma * ib_exp_f64(-ib_exponential_f64(numbers[3]) / shape);
    return accepted;
}

/* Parameters: a, b. The random numbers are for two normals (radius and angle), two acceptance tests, and
 * two exponentials for small shapes. */
IB_INLINE bool ib_is_small_beta(const double *parameters) {
    return (parameters[0] < 1) | (parameters[1] < 1);
}

/* Halves of two gammas, so that their sum is finite. */
IB_INLINE bool ib_try_half_gammas(double *x, double *y, const uint64_t *numbers, double a, double b) {
    double normals[2];
    ib_two_normals(normals, numbers[0], numbers[1]);
    const bool first = ib_try_marsaglia_tsang(x, a, normals[0], numbers[2]),
               second = ib_try_marsaglia_tsang(y, b, normals[1], numbers[3]);
    *x *= 0.5;
    *y *= 0.5;
    return first & second;
}

IB_INLINE bool ib_try_large_beta(double *out, const uint64_t *numbers, const double *parameters) {
    double x, y;
    const bool accepted = ib_try_half_gammas(&x, &y, numbers, parameters[0], parameters[1]);
    *out = x / (x + y);
    return accepted;
}

/* Each gamma's factor exp(-exponential / shape) may underflow, so only their ratio is formed. Dividing by
 * the smaller shape last keeps its exponent from being inf - inf. */
IB_INLINE bool ib_try_small_beta(double *out, const uint64_t *numbers, const double *parameters) {
    const double a = parameters[0], b = parameters[1], least = a < b ? a : b;
    double x, y;
    const bool accepted = ib_try_half_gammas(&x, &y, numbers, a < 1 ? a + 1 : a, b < 1 ? b + 1 : b);
    const double x_loss = ib_exponential_f64(numbers[4]) * ((a < 1 ? least : 0) / a);
    const double y_loss = ib_exponential_f64(numbers[5]) * ((b < 1 ? least : 0) / b);
    const double factor = ib_exp_f64(-ib_magnitude_f64(x_loss - y_loss) / least);
    x *= x_loss > y_loss ? factor : 1;
    y *= x_loss > y_loss ? 1 : factor;
    *out = x / (x + y);
    return accepted;
}

#endif
