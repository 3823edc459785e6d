"""Finds the stars of one frame, in a few passes and with no model of its sky.

The frame is binned 2 by 2 in a way that drops spikes. Peaks of a difference of Gaussians of that are the
candidates, and a Gaussian is fitted to each in the frame itself. See csrc/math/astro/star_finding.h.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arguments.operands import host_array, require_array, require_real
from ..._arrays.conversion import asarray, ascontiguousarray
from ..._core import Array
from ..._tracing.fusion import fuse
from ...image import correlate1d, gaussian_filter, median_filter
from ...image._frame_cleaning import data_median
from ...stats import sigma_clipped_stats
from .points import Values, close_pairs, middle, squared_length

_FWHM = 2.3548200450309493  # in sigmas
_NARROW, _WIDE = 0.8, 2.2  # the sigmas of the Gaussians, in binned pixels
_THRESHOLD = 4 * 1.4826  # in median magnitudes of their difference
_SAMPLES = 128  # along each axis, for the sky and its noise
_SKY_RANGE = 2.2  # in median absolute deviations, which is all of an even slope
_LEAST_SIDE = 16
_LEAST_CELL, _MOST_CELLS = 4, 128  # a cell gives one peak: its side, and the cells along an axis
_BRIGHTEST, _MOST_FITS = 250, 700
_TILES = 12  # along each axis. They share evenly the fits that the brightest leave
_MOST_BINNING = 8
_MEDIAN_NOISE = 1.2  # what a median filter does to the noise on large scales
_CLEANING_BLUR = 5.0  # what cleaning and binning add to the square of a FWHM
_ROUNDING_SIGMA = 1.5  # in binned pixels
_WIDE_STARS = 6.0  # the FWHM above which a binned frame serves better
_SAMPLED_WIDTH = 2.5  # in binned pixels
_SPECK_WIDTH = 1.9  # the same, for what cleaning leaves of a clump of hot pixels
_FEW_STARS = 20
_LEAST_PURITY = 0.55  # the share of stars among the strongest peaks
_FEW_FRAGMENTS = 10
_FRAGMENT_SHARE = 0.8  # of the brighter stars. Fewer have so bright a neighbour, even in a cluster
_LEAST_VARIANCE = 2.5e-5  # of a position, in square pixels
_LEAST_WIDTH = 0.55  # of the median star's
_MOST_POINTS = 3000
_FARTHEST = 1e12


class Stars(NamedTuple):
    """A frame's stars on the host, the brightest first."""

    points: Values
    variances: Values  # of each coordinate. 0 where that is not known
    widths: Values  # the FWHM of each. 0 where that is not known
    box: Values  # the frame's least and greatest corner, as columns
    found: int = 0  # how many stars the frame shows, of which only some hundreds are listed
    fwhm: float = math.nan  # the median, in pixels
    sky: float = math.nan  # the median pixel, from a sample
    noise: float = math.nan  # the standard deviation of a pixel of sky, from a sample
    is_cluttered: bool = False  # whether most of its strongest peaks are not stars

    @property
    def size(self) -> int:
        return self.variances.size

    def chosen(self, places: Values) -> "Stars":
        return self._replace(
            points=self.points[:, places], variances=self.variances[places], widths=self.widths[places]
        )


def _sampled(image: Array) -> Array:
    """Odd steps visit every colour of a Bayer matrix."""
    return image[:: image.shape[0] // _SAMPLES | 1, :: image.shape[1] // _SAMPLES | 1]


@fuse
def _finite(pixel: Array) -> Array:
    return u.where(u.isfinite(pixel), pixel, math.nan).astype(np.float64)


@fuse
def _roughness(ceiling: Array, *corners: Array) -> Array:
    """Has the noise of one pixel, and nothing of a slope. NaN on a source, and on flat padding."""
    nw, ne, sw, se = (corner.astype(np.float64) for corner in corners)
    difference, mean = (nw - ne + (se - sw)) / 2, (nw + ne + sw + se) / 4
    is_sky = u.isfinite(difference) & ~(mean > ceiling) & ((nw != ne) | (nw != sw) | (nw != se))
    return u.where(is_sky, difference, math.nan)


def sky_and_noise(frame: Array) -> tuple[float, float]:
    """The median of a sample, and the clipped scatter between its near pixels, or 0 if they are all alike."""
    sample = _finite(_sampled(frame))
    sky = data_median(sample)
    deviation = data_median(abs(sample - sky))
    ceiling = u.where(deviation > 0, sky + _SKY_RANGE * deviation, math.inf)
    corners = frame[:-2, :-2], frame[:-2, 2:], frame[2:, :-2], frame[2:, 2:]
    noise = sigma_clipped_stats(_roughness(ceiling, *map(_sampled, corners)), sigma=3.5, maxiters=20)[
        2
    ].item()
    return sky.item(), 0.0 if math.isnan(noise) else noise


def _binned(frame: Array) -> Array:
    binned = _core.allocate((frame.shape[0] // 2, frame.shape[1] // 2), np.float32, frame.device)
    _core.run_task("bin_without_spikes", binned.size, frame, binned, frame.shape[1], binned.shape[1], cost=2)
    return binned


@fuse
def _mean_of_data(*pixels: Array) -> Any:
    count = sum((~u.isnan(pixel)).astype(np.float32) for pixel in pixels)
    return sum(u.where(u.isnan(pixel), 0, pixel / 4) for pixel in pixels) / (count / 4)


def _halved(frame: Array) -> Array:
    """Binned by the mean, which is less noisy, for a frame that has lost its spikes."""
    rows, columns = (n - n % 2 for n in frame.shape)
    return ascontiguousarray(_mean_of_data(*(frame[y:rows:2, x:columns:2] for y in (0, 1) for x in (0, 1))))


def _cleaned(frame: Array) -> Array:
    """Without spikes, and without the pattern of a Bayer matrix, by which binning would move every star."""
    cleaned = median_filter(frame, 3, mode="mirror")
    for axis in 0, 1:
        cleaned = correlate1d(cleaned, [0.25, 0.5, 0.25], axis, mode="mirror")
    return cleaned


@fuse
def _contrast(narrow: Array, wide: Array) -> Array:
    return abs(narrow - wide)


def _peaks(narrow: Array, wide: Array, noise: float) -> Values:
    """The (y, x) of the peaks that stand clear of the noise, the strongest first."""
    typical = data_median(_contrast(_sampled(narrow), _sampled(wide))).item()
    threshold = max(0.4 * noise, _THRESHOLD * typical)
    cell = max(_LEAST_CELL, math.isqrt(narrow.size) // _MOST_CELLS)
    shape = [-(-(n - 2) // cell) for n in narrow.shape]
    heights, places = (
        _core.allocate(math.prod(shape), kind, narrow.device) for kind in (np.float32, np.int32)
    )
    fields = narrow, wide, heights, places, *narrow.shape, cell, shape[1], threshold
    _core.run_task("strongest_peak", heights.size, *fields, cost=2 * cell * cell)
    strengths, within = heights.get(), places.get()
    cells = np.flatnonzero(within >= 0)
    cells = cells[np.argsort(-strengths[cells], kind="stable")]
    peaks: Values = 1 + np.array(np.divmod(cells, shape[1])) * cell + np.divmod(within[cells], cell)
    return peaks


def _spread_out(peaks: Values, shape: tuple[int, ...]) -> Values:
    """The brightest, and then the best of each tile, so that a cluster does not leave the corners bare."""
    tiles = peaks[0] * _TILES // shape[0] * _TILES + peaks[1] * _TILES // shape[1]
    order = np.argsort(tiles, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(order.size) - np.searchsorted(tiles[order], tiles[order])
    ranks[:_BRIGHTEST] = 0
    return peaks[:, np.sort(np.argsort(ranks, kind="stable")[:_MOST_FITS])]


def _are_fragments(stars: Stars, narrow: Array, fwhm: float) -> bool:
    """Whether these are only bright spots on wider shapes: the rings of defocused stars, or long trails.

    Such a spot is nearly as bright somewhere on a circle around it, where a star has faded all round.
    """
    radius = max(round(0.75 * fwhm), 3)  # in binned pixels
    square = np.indices((2 * radius + 1,) * 2).reshape(2, -1) - radius
    offsets = np.column_stack([[0, 0], square[:, abs(squared_length(square) - radius * radius) <= radius]])
    brighter = np.rint(stars.points[:, : (stars.size + 1) // 2, None] / 2 - 0.25).astype(np.int64)
    places = (brighter + offsets[:, None]).clip(0, np.array(narrow.shape)[:, None, None] - 1)
    values = narrow[tuple(asarray(places, device=narrow.device))].get()
    circles = np.sort(values[:, 1:])
    ground = circles[:, circles.shape[1] // 2]
    return bool((circles[:, -1] - ground > (values[:, 0] - ground) / 2).mean() > _FRAGMENT_SHARE)


def _fitted_stars(frame: Array, binned: Array, noise: float, box: Values) -> tuple[Stars | None, int]:
    """The stars of a dense float32 frame in its own pixels, and the number of sources that were too wide.

    The stars are None if only fragments of them were found.
    """
    narrow, wide = (
        gaussian_filter(binned, sigma, mode="nearest", truncate=2.7) for sigma in (_NARROW, _WIDE)
    )
    candidates = _peaks(narrow, wide, noise)
    peaks = _spread_out(candidates, binned.shape)
    places = asarray(np.ascontiguousarray(peaks.T), np.int64, device=frame.device)
    results = _core.allocate((len(places), 5), np.float32, frame.device)
    _core.run_task(
        "fit_star", len(places), frame, narrow, wide, places, results, *frame.shape, noise, cost=10_000
    )
    y, x, variances, sigmas, fluxes = results.get().T.astype(np.float64)
    stars = Stars(2 * peaks + np.array([y, x]), variances + _LEAST_VARIANCE, _FWHM * sigmas, box)
    order = np.argsort(-fluxes, kind="stable")
    stars, too_wide = stars.chosen(order[np.isfinite(variances[order])]), int(np.isinf(variances).sum())
    if not stars.size:
        return stars, too_wide
    fwhm, is_cluttered = (
        middle(stars.widths),
        bool(np.isfinite(variances[: stars.size]).mean() < _LEAST_PURITY),
    )
    if stars.size >= _FEW_FRAGMENTS and _are_fragments(stars, narrow, fwhm):
        return None, too_wide
    is_star = stars.widths > _LEAST_WIDTH * fwhm
    brighter, fainter, _ = close_pairs(stars.points, stars.points, max(fwhm / 2, 1))
    is_star[fainter[brighter < fainter]] = False  # two peaks of one saturated star
    stars = stars.chosen(np.flatnonzero(is_star))
    return stars._replace(
        found=stars.size * candidates.shape[1] // len(places), fwhm=fwhm, is_cluttered=is_cluttered
    ), too_wide


@fuse
def _rescaled(frame: Array, sky: float, unit: float) -> Array:
    return ((frame.astype(np.float64) - sky) / unit).astype(np.float32)


def _find_stars(image: Array) -> Stars:
    box = np.array([[-0.5, n - 0.5] for n in image.shape])
    best = nothing = Stars(np.empty((2, 0)), np.empty(0), np.empty(0), box)
    if not image.size:
        return best
    sky, noise = sky_and_noise(image)
    if np.can_cast(image.dtype, np.float32):
        frame, unit = ascontiguousarray(image, np.float32), 1.0
    else:  # float32 might not hold the values, or their differences
        unit = max(noise, 1e-12 * u.fmax.reduce(abs(_finite(_sampled(image))), None).item()) or 1.0
        frame = ascontiguousarray(_rescaled(image, sky, unit))
    binning, blur = 1, 0.0  # the square of the FWHM that has been added
    while min(frame.shape) >= _LEAST_SIDE:
        level_noise = noise / unit * (1 if binning == 1 else _MEDIAN_NOISE / binning)
        binned = _binned(frame) if binning == 1 else _halved(frame)
        found, too_wide = _fitted_stars(frame, binned, level_noise, box)
        stars = nothing if found is None else found
        # Binning suits wide stars, and a Bayer matrix. Narrow ones are better measured without it.
        is_resolved = binning == 1 or stars.fwhm > _SPECK_WIDTH
        if is_resolved and stars.size > (0.8 if stars.fwhm > _SAMPLED_WIDTH else 1.5) * best.size:
            points, variances = (stars.points + 0.5) * binning - 0.5, stars.variances * (binning * binning)
            widths = np.append(stars.widths, stars.fwhm) * binning
            widths = np.sqrt(np.maximum(widths * widths - blur, 1))
            best = stars._replace(
                points=points, variances=variances, widths=widths[:-1], fwhm=float(widths[-1])
            )
        is_sharp = stars.size >= max(_FEW_STARS, too_wide) and stars.fwhm <= _WIDE_STARS
        if (is_sharp and not stars.is_cluttered) or binning == _MOST_BINNING:
            break
        frame, binning = _halved(_cleaned(frame)) if binning == 1 else binned, 2 * binning
        blur = blur or _CLEANING_BLUR
        if found is None:  # a blur makes any shape more nearly a Gaussian, and keeps its centre
            frame = gaussian_filter(frame, _ROUNDING_SIGMA, mode="nearest")
            blur += (_FWHM * _ROUNDING_SIGMA * binning) * (_FWHM * _ROUNDING_SIGMA * binning)
    return best._replace(sky=sky, noise=noise)


def find_stars(image: Array) -> Stars:
    """The stars of a real 2-D image, with its sky and noise. A frame without stars gives an empty list."""
    with np.errstate(all="ignore"):
        return _core.call_in_ieee_mode(_find_stars, image)


def _listed(rows: Values, argument: str) -> Stars:
    if rows.dtype.kind not in "iuf":
        raise TypeError(f"find_transform: `{argument}` must hold real numbers, not {rows.dtype}")
    rows = rows.astype(np.float64)
    points = rows[np.isfinite(rows).all(1)][:_MOST_POINTS].T
    if abs(points).max(initial=0) > _FARTHEST:
        raise ValueError(f"find_transform: `{argument}` has a position beyond {_FARTHEST:g} pixels")
    points = points[
        :, np.sort(np.unique(points, axis=1, return_index=True)[1])
    ]  # a repeat is no more evidence
    box = np.array([points.min(1) - 0.5, points.max(1) + 0.5]).T if points.size else np.zeros((2, 2))
    return Stars(points, np.zeros(points.shape[1]), np.zeros(points.shape[1]), box, points.shape[1])


def stars_of(value: Any, argument: str) -> Stars:
    """An argument of `find_transform`: an image, or rows of (y, x)."""
    rows = host_array(value, "find_transform", argument) if isinstance(value, list | tuple) else value
    if getattr(rows, "shape", ())[1:] == (2,):
        return _core.call_in_ieee_mode(_listed, host_array(rows, "find_transform", argument), argument)
    image = require_real(require_array(value, "find_transform", argument), "find_transform", argument)
    if image.ndim != 2:
        raise ValueError(
            f"find_transform: `{argument}` must be a 2-D image or rows of (y, x), but has shape {image.shape}"
        )
    return find_stars(image)
