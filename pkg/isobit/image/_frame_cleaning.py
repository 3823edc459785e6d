"""Prepares a frame for `register`: removes the sky, and the detector's defects that one frame shows."""

import math

import numpy as np

from .. import _ufuncs as u
from .. import fft
from .._arrays.creation import arange, zeros
from .._arrays.padding import pad
from .._core import Array, Trace
from .._sorting.order_statistics import working_dtype
from .._statistics.quantiles import median_of
from .._tracing.fusion import fuse
from ._morphology.ranks import median_filter
from ._pixels import has_holes, unit_of
from ._real_transforms import irfft2, rfft2

_SPIKE_HEIGHT = 5  # in median absolute deviations from the local median
_STAR_SHOULDER = 0.12  # the least share of a star's peak that a neighbour has, along each axis
_MASK_GAP = 2  # in median absolute deviations
_KNEE = 20  # in median absolute deviations: where the asinh stretch turns logarithmic
_LEAST_KNEE = 1e-3  # of the brightest pixel, for an image without noise
SKY_BLUR = 16.0  # the width in pixels of the Gaussian that finds the sky


def data_median(image: Array) -> Array:
    """`nanmedian`, without its warning and so without a wait for the device."""
    value = Trace("register").value(image, "image")
    return median_of(value, tuple(range(image.ndim)), image.dtype).reshape(())


@fuse
def _times_gaussian(
    spectra: Array, row: Array, column: Array, rows: float, columns: float, width: float
) -> Array:
    fy, fx = u.minimum(row, rows - row) / rows, column / columns
    return spectra * u.exp((fy * fy + fx * fx) * (-2 * (math.pi * width) ** 2))


def smoothed(spectra: Array, shape: tuple[int, ...], width: float) -> Array:
    """The images of `shape` that have these spectra, convolved with a Gaussian."""
    (rows, columns), index = shape, arange(max(shape), dtype=np.float32, device=spectra.device)
    damped = _times_gaussian(
        spectra, index[:rows, None], index[: spectra.shape[-1]], float(rows), float(columns), width
    )
    return irfft2(damped, shape)


@fuse
def _mean_of_data(total: Array, coverage: Array) -> Array:
    return total / u.maximum(coverage, 1e-6)


def blurred(image: Array, width: float) -> tuple[Array, Array]:
    """Normalised convolution with a Gaussian: the local mean of the data, and the weight that met data.

    Pixel values must be of order 1. Far inside a hole the mean is only rounding noise.
    """
    shape = tuple(fft.next_fast_len(n + math.ceil(4 * width), True) for n in image.shape)
    parts, (height, length) = zeros((2, *shape), np.float32, device=image.device), image.shape
    trace = Trace("register")
    value = trace.value(image, "image")
    has_data = ~u.isnan(value)
    trace.store_all(
        (u.where(has_data, value, 0), trace.value(has_data, "image", np.float32)),
        tuple(parts[:, :height, :length]),
    )
    total, coverage = smoothed(rfft2(parts), shape, width)[:, :height, :length]
    return _mean_of_data(total, coverage), coverage


def neighbours(image: Array, *steps: int) -> list[Array]:
    """The image shifted by each of these steps along y, and then along x, with NaN beyond its edges."""
    reach, (height, width) = max(steps), image.shape
    padded = pad(image, reach, constant_values=math.nan)
    corners = [(reach + k, reach) for k in steps] + [(reach, reach + k) for k in steps]
    return [padded[y : y + height, x : x + width] for y, x in corners]


def boxes_of(image: Array) -> list[Array]:
    """Nine views, row by row, that hold the 3 by 3 neighbourhood of each interior pixel."""
    height, width = image.shape
    return [image[y : y + height - 2, x : x + width - 2] for y in range(3) for x in range(3)]


@fuse
def _without_spikes(pixel: Array, sky: Array, least: Array, *around: Array) -> Array:
    """NaN for a pixel that is too sharp to have come through optics, whether bright or dark."""
    excess = pixel - sky
    up, down, left, right = (u.sign(excess) * (neighbour - sky) for neighbour in around)
    shoulder = u.fmin(u.fmax(up, down), u.fmax(left, right))
    return u.where((abs(excess) > least) & ~(shoulder >= _STAR_SHOULDER * abs(excess)), math.nan, pixel)


@fuse
def _with_holes_filled(pixel: Array, fallback: Array, *around: Array) -> Array:
    """A hole gets the cubic through its neighbours along the axes that have them."""
    y, x = ((4 * (b + c) - (a + d)) / 6 for a, b, c, d in (around[:4], around[4:]))
    guess = (u.fmax(y, x) + u.fmin(y, x)) / 2
    return u.where(u.isnan(pixel), u.where(u.isnan(guess), fallback, guess), pixel)


@fuse
def _finite(image: Array) -> Array:
    return u.where(u.isfinite(image), image, math.nan)


def require_features(image: Array, problem: str) -> None:
    if not (u.fmax.reduce(image, None) > u.fmin.reduce(image, None)).item():
        raise ValueError(f"register: {problem}, so there is nothing to match")


def _without_mask(image: Array) -> Array:
    """NaN for the least value, such as 0, if it marks a mask: it is common, and far below all the data."""
    least = u.fmin.reduce(image, None)
    if not 4 < (image == least).sum().item() < image.size / 2:
        return image
    rest = u.where(image > least, image, math.nan)
    deviation, gap = data_median(abs(rest - data_median(rest))), u.fmin.reduce(rest, None) - least
    return u.where((deviation > 0) & (gap > _MASK_GAP * deviation), rest, image)


def _subtract_bayer_medians(image: Array) -> None:
    """Subtracts the median from each colour of a Bayer matrix, if there is one."""
    for colour in (image[y::2, x::2] for y in range(2) for x in range(2)):
        colour -= data_median(colour)


def _cleaned(image: Array, argument: str, despike: bool) -> Array:
    """In float32, with median 0 and values of order 1, no spikes, and NaN only inside wide holes."""
    image = _finite(image.astype(working_dtype(image.dtype), copy=False))
    require_features(image, f"`{argument}` is blank")
    image /= unit_of(image)
    image = _without_mask(image)
    _subtract_bayer_medians(image)
    image = image.astype(np.float32, copy=False)
    if despike:
        sky = median_filter(image, 5)
        least = _SPIKE_HEIGHT * data_median(abs(image - sky))
        image = _without_spikes(image, sky, least, *neighbours(image, -1, 1))
        require_features(image, f"`{argument}` is blank but for spikes, which despike=False would keep")
    if has_holes(image):
        image = _with_holes_filled(image, median_filter(image, 3), *neighbours(image, -2, -1, 1, 2))
    return image


def _asinh_stretched(image: Array) -> Array:
    """An asinh stretch, so that one saturated star or cosmic ray cannot outweigh the field."""
    limit = _SPIKE_HEIGHT * data_median(abs(image))
    image = image - blurred(image.clip(-limit, limit), SKY_BLUR)[0]  # a slope would pass for noise
    sizes = abs(image)
    return u.arcsinh(image / (_KNEE * data_median(sizes) + _LEAST_KNEE * u.fmax.reduce(sizes, None)))


def prepared(image: Array, argument: str, despike: bool) -> Array:
    """In float32, without sky or spikes, with values of order 1, and NaN only inside wide holes."""
    return _asinh_stretched(_cleaned(image, argument, despike))
