"""`register`: phase correlation, first of whole frames and then of the sky that both of them show.

What sticks to the detector (hot pixels, holes, edges, gradients) would correlate at an offset of zero, so it
is taken out or faded out before the transform.
"""

import math
import operator
from typing import NamedTuple

import numpy as np

from . import _ufuncs as u
from . import fft
from ._assembly import array_on
from ._convolution import convolve_fft
from ._core import Array
from ._creation import arange
from ._extremes import argmax
from ._fuse import fuse
from ._lanes import working_dtype
from ._median_filter import median_filter
from ._padding import pad
from ._pixels import has_holes, require_image, unit_of
from ._quantiles import median, nanmedian
from ._shifting import shift

_NAME = "register"
_LEAST_SIDE = 16
_MOST_STEPS = 1000
_SPIKE_HEIGHT = 5  # in median absolute deviations from the local median
_STAR_SHOULDER = 0.12  # the least share of a star's peak that a neighbour has, along each axis
_KNEE = 20  # in median absolute deviations: where bright pixels start to be toned down
_LEAST_KNEE = 1e-3  # of the brightest pixel, for an image without noise
_WHITENED_ABOVE = 1000  # times the median cross power, which is that of the noise
_WHITENED_WITHIN = 0.01  # and this share of the largest, so that a peak stays wider than a pixel
# The widths of Gaussians, in pixels.
_SKY_BLUR = 16.0  # finds the sky
_EDGE_BLUR = 4.0  # fades holes and edges out
_PEAK_BLURS = (1.2, 2.4, 4.8, 9.6)  # smooth the correlation: for sharp stars, and on to faint, broad ones
_BROAD = 4.8  # from this blur on, a median does not move the stars' peak


class _Match(NamedTuple):
    significance: float  # the peak's height over the correlation's RMS
    offset: tuple[int, int]
    blur: float


def _gaussian(distance: Array, width: float) -> Array:
    return u.exp(distance * distance * (-0.5 / width**2))


def _blurred(image: Array, width: float, outside: float) -> Array:
    profile = _gaussian(arange(-3 * width, 3 * width + 1, device=image.device), width)
    return convolve_fft(image, profile[:, None] * profile, fill_value=outside)


def _neighbours(image: Array, *steps: int) -> list[Array]:
    """The image seen from each of these distances along y, and then along x. NaN lies beyond it."""
    reach, (height, width) = max(steps), image.shape
    padded = pad(image, reach, constant_values=math.nan)
    corners = [(reach + k, reach) for k in steps] + [(reach, reach + k) for k in steps]
    return [padded[y : y + height, x : x + width] for y, x in corners]


@fuse
def _without_spikes(pixel: Array, sky: Array, least: Array, *around: Array) -> Array:
    """NaN for a pixel that is too sharp to have come through optics, whether bright or dark."""
    excess = pixel - sky
    up, down, left, right = (u.sign(excess) * (neighbour - sky) for neighbour in around)
    shoulder = u.fmin(u.fmax(up, down), u.fmax(left, right))
    return u.where((abs(excess) > least) & ~(shoulder >= _STAR_SHOULDER * abs(excess)), math.nan, pixel)


@fuse
def _patched(pixel: Array, fallback: Array, *around: Array) -> Array:
    """A hole gets the cubic through its neighbours along the axes that have them."""
    y, x = ((4 * (b + c) - (a + d)) / 6 for a, b, c, d in (around[:4], around[4:]))
    guess = (u.fmax(y, x) + u.fmin(y, x)) / 2
    return u.where(u.isnan(pixel), u.where(u.isnan(guess), fallback, guess), pixel)


@fuse
def _finite(image: Array) -> Array:
    return u.where(u.isfinite(image), image, math.nan)


def _require_features(image: Array, problem: str) -> None:
    if not (u.fmax.reduce(image, None) > u.fmin.reduce(image, None)).item():
        raise ValueError(f"{_NAME}: {problem}, so there is nothing to match")


def _cleaned(image: Array, argument: str, despike: bool) -> Array:
    """In float32, about 0 and of size 1 or so, with no spikes, and NaN only inside wide holes."""
    image = _finite(image.astype(working_dtype(image.dtype), copy=False))
    _require_features(image, f"`{argument}` is blank")
    image /= unit_of(image)
    image -= nanmedian(image)
    image = image.astype(np.float32, copy=False)
    if despike:
        sky = median_filter(image, 5)
        least = _SPIKE_HEIGHT * nanmedian(abs(image - sky))
        image = _without_spikes(image, sky, least, *_neighbours(image, -1, 1))
        _require_features(image, f"`{argument}` is blank but for spikes, which despike=False would keep")
    if has_holes(image):
        image = _patched(image, median_filter(image, 3), *_neighbours(image, -2, -1, 1, 2))
    return image


def _toned_down(image: Array) -> Array:
    """Bright pixels on a log scale, so that one damaged star or cosmic ray cannot outweigh the field."""
    limit = _SPIKE_HEIGHT * nanmedian(abs(image))
    image = image - _blurred(image.clip(-limit, limit), _SKY_BLUR, math.nan)  # a slope would pass for noise
    sizes = abs(image)
    return u.arcsinh(image / (_KNEE * nanmedian(sizes) + _LEAST_KNEE * u.fmax.reduce(sizes, None)))


@fuse
def _faded(pixel: Array, sky: Array, coverage: Array) -> Array:
    """The coverage is about a half at the edge of the data."""
    return u.where(u.isnan(pixel), 0, (pixel - sky) * u.maximum(2 * coverage - 1, 0) ** 2)


def _spectrum(image: Array, shape: tuple[int, ...]) -> Array:
    coverage = _blurred(u.isfinite(image).astype(image.dtype), _EDGE_BLUR, 0)
    return fft.rfft2(_faded(image, _blurred(image, _SKY_BLUR, math.nan), coverage), shape)


def _cross_spectrum(reference: Array, moved: Array, shape: tuple[int, ...]) -> Array:
    cross = _spectrum(reference, shape) * u.conjugate(_spectrum(moved, shape))
    _require_features(abs(cross), "the images are blank where they overlap")
    return cross


def _phases(cross: Array) -> Array:
    """Where the cross spectrum stands far above the noise, only its phase is kept."""
    power = abs(cross)
    phases = cross / (power + (_WHITENED_ABOVE * median(power) + _WHITENED_WITHIN * power.max()))
    phases[0] = phases[:, 0] = 0  # where the banding of rows and columns lies
    return phases


def _fixed_pattern(cross: Array) -> Array:
    """The constant that pixels' own gains and biases add. It shows in both corners, where stars are weak."""
    height, width = cross.shape
    middle, side, fine = height // 2, height // 8, cross.real[:, 3 * width // 4 :]
    corners = fine[middle - side : middle].mean(), fine[middle + 1 : middle + 1 + side].mean()
    return u.maximum(u.minimum(*corners), 0)


def _broad_part(surface: Array) -> Array:
    """Without the peak of a fixed pattern, which is one pixel wide wherever it lies."""
    return median_filter(surface, 3, mode="wrap")


def _match(phases: Array, shape: tuple[int, ...], blur: float) -> _Match:
    (height, width), band = shape, 1 / (math.tau * blur)
    fy = fft.fftfreq(height, device=phases.device, dtype=np.float32)[:, None]
    fx = fft.rfftfreq(width, device=phases.device, dtype=np.float32)
    surface = fft.irfft2(phases * (_gaussian(fy, band) * _gaussian(fx, band)), shape)
    y, x = divmod(argmax(surface).item(), width)
    offset = (y + height // 2) % height - height // 2, (x + width // 2) % width - width // 2
    return _Match((surface[y, x] / surface.std()).item(), offset, blur)


def _match_of_stars(phases: Array, shape: tuple[int, ...]) -> _Match | None:
    """The clearest broad peak, unless noise could have made it."""
    broad = fft.rfft2(_broad_part(fft.irfft2(phases, shape)))
    best = max(_match(broad, shape, blur) for blur in _PEAK_BLURS)
    by_chance = math.sqrt(2 * math.log(math.prod(shape))) + 1
    return best if best.significance > by_chance else None


def _where_both_have_data(image: Array, other: Array, offset: tuple[int, ...]) -> Array:
    return u.where(u.isnan(shift(other, offset)), math.nan, image)


def _vertex(values: list[float], k: int) -> float:
    """Where the parabola through the highest value and its neighbours peaks."""
    if not 0 < k < len(values) - 1:
        return k
    before, top, after = values[k - 1 : k + 2]
    return k + (after - before) / (2 * (2 * top - before - after) or 1)


def _fine_offset(surface: Array, match: _Match, upsample: int) -> tuple[float, float]:
    """The peak within two pixels of the match. The Gaussian that smooths the surface also interpolates it."""
    reach = math.ceil(2 + 6 * match.blur)
    lags = arange(-reach, reach + 1, device=surface.device)
    rows, columns = ((lags + d) % n for d, n in zip(match.offset, surface.shape, strict=True))
    grid = arange(-2 * upsample, 2 * upsample + 1, device=surface.device) / upsample
    smoothing = _gaussian(grid[:, None] - lags, match.blur)
    fine = smoothing @ surface[rows[:, None], columns] @ smoothing.T
    y, x = divmod(argmax(fine).item(), len(grid))
    steps = _vertex(fine[:, x].tolist(), y), _vertex(fine[y].tolist(), x)
    dy, dx = (
        round((whole - 2 + k / upsample) * upsample**2) / upsample**2
        for whole, k in zip(match.offset, steps, strict=True)
    )
    return dy, dx


def register(
    reference: Array, moved: Array, upsample: int = 20, *, despike: bool = True
) -> tuple[float, float]:
    """The (dy, dx) for which `shift(moved, (dy, dx))` lies on `reference`, by phase correlation.

    The images have one shape, and are less than half of it apart. Pixels that are not finite are left out,
    and so are hot and dead pixels, unless `despike` is false: set that if stars are only one pixel wide.
    The peak is sought in steps of 1 / `upsample` pixel, and placed between those to 1 / `upsample`**2.
    """
    reference = require_image(reference, _NAME, "reference")
    moved = array_on(reference.device, require_image(moved, _NAME, "moved"), _NAME, "moved")
    if reference.shape != moved.shape or reference.ndim != 2 or min(reference.shape) < _LEAST_SIDE:
        raise ValueError(
            f"{_NAME}: the images must have one shape, with two axes of at least {_LEAST_SIDE} pixels, "
            f"but have {reference.shape} and {moved.shape}"
        )
    if not hasattr(upsample, "__index__") or not 1 <= (upsample := operator.index(upsample)) <= _MOST_STEPS:
        raise ValueError(f"{_NAME}: `upsample` must be an integer from 1 to {_MOST_STEPS}, not {upsample!r}")
    reference = _toned_down(_cleaned(reference, "reference", despike))
    moved = _toned_down(_cleaned(moved, "moved", despike))
    shape = tuple(fft.next_fast_len(n, True) for n in reference.shape)
    phases = _phases(_cross_spectrum(reference, moved, shape))
    stars = _match_of_stars(phases, shape)
    match = stars or _match(phases, shape, _PEAK_BLURS[0])
    cross = _cross_spectrum(
        _where_both_have_data(reference, moved, match.offset),
        _where_both_have_data(moved, reference, tuple(-d for d in match.offset)),
        shape,
    )
    if stars:
        cross -= _fixed_pattern(cross)
    surface = fft.irfft2(_phases(cross), shape)
    return _fine_offset(_broad_part(surface) if match.blur >= _BROAD else surface, match, upsample)
