"""scipy.ndimage's linear filters in float64, with NaN as a missing pixel."""

import numpy as np
from scipy import ndimage

SMOOTHING = {"gaussian_filter", "gaussian_filter1d", "uniform_filter", "uniform_filter1d"}


def wide(image):
    return image.astype(np.result_type(image, np.float64))


def box_mean(image, size=3, origin=0, mode="reflect", cval=0.0, axes=None):
    """By direct sums, since SciPy's running sum drifts and spreads inf."""
    axes = range(image.ndim) if axes is None else axes
    for axis, n, shift, name in np.broadcast(axes, size, origin, mode):
        image = ndimage.correlate1d(image, np.ones(n) / n, axis, None, str(name), cval, shift)
    return image


def mean_of_valid(smooth, image, *args, cval=0.0, **options):
    """The normalised convolution that `smooth` gives."""
    valid, has_margin = ~np.isnan(image), not np.isnan(cval)
    sums = smooth(np.where(valid, wide(image), 0), *args, cval=cval if has_margin else 0, **options)
    with np.errstate(invalid="ignore"):
        return sums / smooth(valid.astype(float), *args, cval=float(has_margin), **options)


def touched(is_bad, weights, **options):
    """Where a weight that is not 0 lies on a bad pixel."""
    return ndimage.correlate(is_bad.astype(float), weights != 0, **options) > 0


def _rounding(image):
    """One rounding of the result, and one of this oracle's."""
    return (float(np.finfo(image.dtype).eps) + 2.0**-52) / 2


def bounded_correlation(image, weights, **options):
    """The result, and its error bound."""
    scale = ndimage.correlate(abs(wide(image)), abs(weights), **options)
    return ndimage.correlate(wide(image), weights, **options), (weights.size + 2) * _rounding(image) * scale


def bounded_gaussian(image, sigma):
    roundings = 2 * image.ndim * (2 * int(4 * sigma + 0.5) + 2) + 2
    mean, scale = (mean_of_valid(ndimage.gaussian_filter, x, sigma) for x in (image, abs(image)))
    return mean, roundings * _rounding(image) * scale
