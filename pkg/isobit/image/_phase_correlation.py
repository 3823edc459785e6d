"""Phase correlation (Kuglin and Hines, 1975) of prepared frames: candidate offsets, and subpixel ones."""

import math
from typing import NamedTuple

from .. import _ufuncs as u
from .. import fft
from .._arrays.axes import flip
from .._arrays.creation import arange
from .._arrays.joining import stack
from .._core import Array
from .._reductions.extremes import argmax
from .._statistics.quantiles import median
from .._tracing.fusion import fuse
from ._frame_cleaning import SKY_BLUR, blurred, require_features, smoothed
from ._morphology.ranks import median_filter
from ._real_transforms import irfft2, rfft2
from ._shifting import shift

_WHITENED_ABOVE = 1000  # times the median cross power, which is that of the noise
_WHITENED_WITHIN = 0.01  # and this share of the largest, so that a peak stays wider than a pixel
# The widths of Gaussians, in pixels.
_EDGE_BLUR = 4.0  # fades holes and edges out
BLURS = (1.2, 2.4, 4.8, 9.6)  # smooth the correlation: for sharp stars, and on to faint, broad ones
_BROAD = 4.8  # from this blur on, a median does not move the stars' peak


class Peak(NamedTuple):
    significance: float  # its height over the correlation's RMS, less what noise could reach
    offset: tuple[int, int]  # modulo the correlation's period
    blur: float
    height: float

    def is_near(self, offset: tuple[int, int]) -> bool:
        return math.dist(self.offset, offset) <= 2 * self.blur


@fuse
def _apodised(pixel: Array, sky: Array, coverage: Array) -> Array:
    """The coverage is about a half at the edge of the data."""
    return u.where(u.isnan(pixel), 0, (pixel - sky) * u.maximum(2 * coverage - 1, 0) ** 2)


def period_of(image: Array) -> tuple[int, ...]:
    return tuple(fft.next_fast_len(n, True) for n in image.shape)


def _tapered(image: Array) -> Array:
    """The image apodised at its edges and holes, which would correlate at an offset of zero."""
    return _apodised(image, blurred(image, SKY_BLUR)[0], blurred(image, _EDGE_BLUR)[1])


@fuse
def _times_conjugate(a: Array, b: Array) -> Array:
    return a * u.conjugate(b)


def _cross_spectrum(reference: Array, moved: Array) -> Array:
    cross = _times_conjugate(*(rfft2(_tapered(x), period_of(x)) for x in (reference, moved)))
    require_features(abs(cross), "the images are blank where they overlap")
    return cross


def _whitened(cross: Array) -> Array:
    """The regularised cross-power spectrum: where it is far above the noise, only its phase is kept."""
    power = abs(cross)
    phases = cross / (power + (_WHITENED_ABOVE * median(power) + _WHITENED_WITHIN * power.max()))
    phases[0] = phases[:, 0] = 0  # where the banding of rows and columns lies
    return phases


def _fixed_pattern(cross: Array) -> Array:
    """The constant that per-pixel gains and biases add, measured at high frequencies, beyond stars'."""
    height, width = cross.shape
    middle, side, fine = height // 2, height // 8, cross.real[:, 3 * width // 4 :]
    corners = fine[middle - side : middle].mean(), fine[middle + 1 : middle + 1 + side].mean()
    return u.maximum(u.minimum(*corners), 0)


def _broad_part(surface: Array) -> Array:
    """The correlation without a fixed pattern's peak, which is one pixel wide wherever it lies."""
    return median_filter(surface, 3, mode="wrap")


def _highest(phases: Array, period: tuple[int, ...], blur: float) -> list[Peak]:
    """The highest peak of each of these correlations."""
    (height, width), found = period, []
    surfaces = smoothed(phases, period, blur).reshape(len(phases), -1)
    by_chance = math.sqrt(2 * math.log(height * width)) + 1
    for place, top, rms in stack([argmax(surfaces, 1), surfaces.max(1), surfaces.std(1)], 1).tolist():
        y, x = divmod(int(place), width)
        offset = (y + height // 2) % height - height // 2, (x + width // 2) % width - width // 2
        found.append(Peak((top / rms if rms else 0) - by_chance, offset, blur, top))
    return found


class Peaks(NamedTuple):
    """The peaks of three forms of one correlation. A list has one for each blur, the clearest first."""

    broad: list[Peak]  # without the spike of a pattern of single pixels
    sharp: Peak
    odd: list[Peak]  # of C(d) - C(-d), in which every fixed pattern cancels, since its correlation is even

    @property
    def has_spike(self) -> bool:
        """Whether the sharp peak is only a pixel wide."""
        return min(self.broad, key=lambda peak: peak.blur).height <= self.sharp.height / 2


@fuse
def _odd_part(phases: Array) -> Array:
    return phases - u.conjugate(phases)


def peaks(reference: Array, moved: Array) -> Peaks:
    phases, period = _whitened(_cross_spectrum(reference, moved)), period_of(reference)
    broad = rfft2(_broad_part(irfft2(phases, period)))
    views = stack([broad, _odd_part(phases), phases])
    found = [_highest(views if blur == BLURS[0] else views[:2], period, blur) for blur in BLURS]
    broad_peaks, odd_peaks = (sorted((peaks[k] for peaks in found), reverse=True) for k in range(2))
    return Peaks(broad_peaks, found[0][2], odd_peaks)


@fuse
def _positive_difference(image: Array, other: Array) -> Array:
    return u.maximum(image - other, 0)


def peak_of_changes(reference: Array, moved: Array) -> Peak:
    """The peak between what only one frame shows and what only the other does. Fixed patterns cancel."""
    period = period_of(reference)
    gained, lost = (
        rfft2(_tapered(_positive_difference(*x)), period) for x in ((reference, moved), (moved, reference))
    )
    return _highest(_times_conjugate(gained, lost)[None], period, BLURS[0])[0]


def _turns(image: Array) -> dict[str, Array]:
    """The image under each flip and rotation, named for what it undoes. The first is the identity."""
    turns = {
        "": image,
        "turned by 180°, as after a meridian flip": flip(image),
        "flipped top to bottom": flip(image, 0),
        "flipped left to right": flip(image, 1),
        "turned by 90°": flip(image.T, 1),
        "turned by 270°": flip(image.T, 0),
        "transposed": image.T,
        "transposed and turned by 180°": flip(image.T),
    }
    return {name: turned for name, turned in turns.items() if turned.shape == image.shape}


class Turn(NamedTuple):
    name: str
    frame: Array
    is_close: bool  # whether it correlates about as well as the frame as it is, or better
    wins: bool  # whether it correlates better by more than noise could explain


@fuse
def _without_holes(image: Array) -> Array:
    return u.where(u.isnan(image), 0, image)


def best_turn(reference: Array, moved: Array) -> Turn:
    """The flip or turn of `moved` that correlates best."""
    # Stars at the edges are kept, since they may be all that tells one turn from another.
    period = period_of(reference)
    fixed, figures = rfft2(_without_holes(reference), period), []
    for name, turned in _turns(_without_holes(moved)).items():
        surface = smoothed(_times_conjugate(fixed, rfft2(turned, period)), period, 2 * BLURS[0])
        figures += [surface.max()] if name else [1.5 * median(abs(surface)), surface.max()]
    deviation, plain, *heights = stack(figures).tolist()
    turns = _turns(moved)
    height, name = max(zip(heights, list(turns)[1:], strict=True))
    return Turn(name, turns[name], height > 0.9 * plain, height > 1.01 * plain + 3 * deviation)


def _where_both_have_data(image: Array, other: Array, offset: tuple[int, ...]) -> Array:
    return u.where(u.isnan(shift(other, offset)), math.nan, image)


def _parabolic_peak(values: list[float], k: int) -> float:
    """Where the parabola through the highest value and its neighbours peaks."""
    if not 0 < k < len(values) - 1:
        return k
    before, top, after = values[k - 1 : k + 2]
    return k + (after - before) / (2 * (2 * top - before - after) or 1)


@fuse
def _gaussian(place: Array, centre: Array, width: float) -> Array:
    return u.exp(u.square(place - centre) * (-0.5 / width**2))


def _subpixel_peak(surface: Array, near: tuple[int, int], blur: float, upsample: int) -> complex:
    """The peak within two pixels of `near`. The Gaussian that smooths the surface also interpolates it."""
    reach = math.ceil(2 + 6 * blur)
    lags = arange(-reach, reach + 1, device=surface.device)
    rows, columns = ((lags + d) % n for d, n in zip(near, surface.shape, strict=True))
    grid = arange(-2 * upsample, 2 * upsample + 1, device=surface.device) / upsample
    weights = _gaussian(grid[:, None], lags, blur)
    fine = weights @ surface[rows[:, None], columns] @ weights.T
    y, x = divmod(argmax(fine).item(), len(grid))
    column, row = stack([fine[:, x], fine[y]]).tolist()
    return complex(*near) + complex(_parabolic_peak(column, y), _parabolic_peak(row, x)) / upsample - (2 + 2j)


def fine_offset(
    reference: Array, moved: Array, near: complex, blur: float, is_broad: bool, upsample: int
) -> complex:
    """The offset as dy + dx j, from the sky that both frames show."""
    whole, period = (round(near.real), round(near.imag)), period_of(reference)
    cross = _cross_spectrum(
        _where_both_have_data(reference, moved, whole),
        _where_both_have_data(moved, reference, (-whole[0], -whole[1])),
    )
    if is_broad:
        cross -= _fixed_pattern(cross)
    surface = irfft2(_whitened(cross), period)
    return _subpixel_peak(_broad_part(surface) if blur >= _BROAD else surface, whole, blur, upsample)
