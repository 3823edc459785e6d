"""The first pass of a stack: reads each frame whole, and finds where it lies and how it is to be scaled."""

import contextvars
import dataclasses
import itertools
import math
import re
from concurrent import futures
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arrays.creation import zeros
from ..._core import Array, Trace
from ...astro import sum_circle
from ...astro._alignment.points import Values, middle
from ...astro._alignment.stars import Stars, find_stars, sky_and_noise
from ...image import uniform_filter
from ...image._resampling.sampling import Order
from ...image._resampling.warping import warp_with_variance
from ...stats import sigma_clipped_stats
from ...stats._rejection import quantisation_steps
from .._boxes import whole
from .._frames import Frame
from .._loading import Advance
from .alignment import by_stars, by_wcs, wcs_of
from .calibration import Reader
from .placements import Placement, offset_and_rotation
from .reports import FrameReport

_SAMPLES, _LONGEST_STRIDE = 160, 8  # along each axis, and the pixels between them
LEAST_STARS, _LEAST_FLUXES, _MOST_FLUXES = 4, 3, 100
_APERTURE, _ANNULUS = 2, (3, 4.5)  # radii, in widths of a star
_SAME_AREA = 0.002  # the noise of a fitted scale
_PER_AREA = re.compile(r"\b(sr|beam|arcsec|arcmin|deg|K)(\b|\d)", re.IGNORECASE)

Factors = str | list[float] | None


class Request(NamedTuple):
    """The checked arguments of `combine` that the survey acts on."""

    align: str | None = None
    order: Order = "lanczos3"
    tolerance: float | None = None
    skip_unaligned: bool = False
    scales: Factors = None
    offsets: Factors = None
    weights: Factors = None


@dataclasses.dataclass
class Member:
    """A frame of the stack. It counts as (calibrated - offset) × scale."""

    number: int  # among the files
    frame: Frame
    reader: Reader
    report: FrameReport
    placement: Placement | None = None  # None if it is not resampled
    misplacement: float = 0  # the placement's error, in pixels
    step: float = 0  # between its raw values, or 0 if they are not quantised
    offset: float = 0
    scale: float = 1
    weight: float = 1

    @property
    def area(self) -> float:
        return 1 if self.placement is None else self.placement.area


class Unaligned(Exception):
    """Says why a frame has no place in the stack."""


def _level(sample: Array) -> float:
    """The clipped mean. A median of counts would be up to half a count off."""
    level: float = sigma_clipped_stats(sample, maxiters=10)[0].item()
    return level


def _raw_step(reader: Reader, sample: Array) -> float:
    scaling = reader.image.scaling
    if reader.image.pixels.dtype.kind in "iu" and (scaling.scale != 1 or scaling.zero % 1):
        return float(abs(scaling.scale))
    trace = Trace("combine")
    raw = trace.value(sample, "frame")
    return float(trace.evaluate(quantisation_steps(raw, raw, None)).min().item())


def _fluxes(pixels: Array, points: Values, fwhm: float) -> Values:
    """The aperture follows the seeing, so that it holds the same share of a star in every frame."""
    if not (points.size and fwhm > 0):
        return np.full(points.shape[1], math.nan)
    annulus = _ANNULUS[0] * fwhm, _ANNULUS[1] * fwhm
    y, x = points.tolist()
    return sum_circle(pixels, x, y, _APERTURE * fwhm, bkgann=annulus)[0].get()


class Survey:
    """Takes the frames in order. The first is the reference, of which it keeps a sample and the stars."""

    def __init__(self, request: Request, shape: tuple[int, ...], device: str) -> None:
        self.request, self.shape = request, shape
        self.members: list[Member] = []
        self.stride = min(1 << max(min(shape) // _SAMPLES, 1).bit_length() - 1, _LONGEST_STRIDE)
        self._sparse_shape = tuple(-(-length // self.stride) for length in shape)
        # The variance of the sky in a sum of many pixels of the stack, and that in one, at each sample.
        self._variances = zeros((2, *self._sparse_shape), device=device)
        self._stars: Any = None
        self._wcs: Any = None
        self._sample: Any = None
        self._fluxes: Any = None

    def take(self, everyone: list[Member], advance: Advance) -> None:
        """Matching is work for the host, so another thread measures the next frame meanwhile."""
        with futures.ThreadPoolExecutor(1, "isobit.fits") as helper:

            def start(member: Member) -> futures.Future[tuple[Array, Stars | None]]:
                context = contextvars.copy_context()
                return helper.submit(context.run, lambda: _core.call_in_ieee_mode(self._measure, member))

            coming = start(everyone[0])
            for member, following in itertools.zip_longest(everyone, everyone[1:]):
                measured = coming.result()
                coming = start(following) if following else coming
                self._admit(member, *measured)
                advance(1)

    def _measure(self, member: Member) -> tuple[Array, Stars | None]:
        """The calibrated frame and, if they are needed, its stars."""
        request, reader, box = self.request, member.reader, whole(member.reader.shape)
        pixels = reader.raw(box)
        spaced = tuple(slice(None, None, length // _SAMPLES | 1) for length in pixels.shape)
        member.step = _raw_step(reader, pixels[spaced])
        reader.calibrate(pixels, box)
        stars = find_stars(pixels) if request.align or request.scales == "stars" else None
        found: dict[str, Any] = {"sky": _level(pixels[spaced])}
        found["noise"] = sky_and_noise(pixels)[1] if stars is None else stars.noise
        if stars is not None:
            found |= {"stars": stars.found, "fwhm": stars.fwhm if stars.size else None}
        member.report = dataclasses.replace(member.report, **found)
        return pixels, stars

    def _admit(self, member: Member, pixels: Array, stars: Stars | None) -> None:
        request = self.request
        try:
            self._place(member, stars)
            sample, variance = self._sample_of(member, pixels)
        except Unaligned as reason:
            if not (self.members and request.skip_unaligned):
                advice = (
                    "To leave such frames out, pass skip_unaligned=True"
                    if self.members
                    else "The others are aligned to it, so put another frame first"
                )
                message = f"combine: {member.report.path} cannot be aligned: {reason}. {advice}"
                raise ValueError(message) from None
            member.report = dataclasses.replace(member.report, skipped=str(reason))
            return
        if not self.members:
            self._stars, self._sample = stars, sample.copy()
        member.scale = self._scale(member, pixels, stars)
        member.offset = self._offset(member, sample)
        member.weight = self._weight(member)
        self.members.append(member)
        if request.align:
            self._add_variance(member, sample, variance)

    def _place(self, member: Member, stars: Stars | None) -> None:
        align = self.request.align
        if align is None or stars is None:
            return
        try:
            if align == "wcs" and not self.members:
                self._wcs = wcs_of(member.frame)
            elif align == "wcs":
                wcs = wcs_of(member.frame)
                member.placement = by_wcs(self._wcs, wcs, member.reader.shape, self.shape)
            elif self.members:
                member.placement, member.misplacement = by_stars(
                    self._stars, stars, align, self.request.tolerance
                )
            elif stars.size < LEAST_STARS:
                raise ValueError(f"it has {stars.size} stars, and a match needs {LEAST_STARS}")
        except ValueError as error:
            raise Unaligned(error) from None
        offset, rotation = (0.0, 0.0), 0.0
        if member.placement is not None:
            offset, rotation = offset_and_rotation(member.placement, self.shape)
        member.report = dataclasses.replace(member.report, offset=offset, rotation=rotation)

    def _sample_of(self, member: Member, pixels: Array) -> tuple[Array, Array | float]:
        """The frame at the reference's samples, and the share of its variance that resampling leaves."""
        if member.placement is None:
            return pixels[:: self.stride, :: self.stride], 1.0
        mapping = member.placement.sparse_mapping(self._sparse_shape, self.stride, pixels.device)
        sample, variance = warp_with_variance("combine", pixels, mapping, self.request.order, rim=True)
        if not u.isfinite(sample).any().item():
            raise Unaligned("it does not overlap the first frame")
        return sample, variance

    def _scale(self, member: Member, pixels: Array, stars: Stars | None) -> float:
        scales, name = self.request.scales, member.report.path
        first = self.members[0] if self.members else member
        if stars is not None and scales == "stars":
            return self._flux_ratio(member, pixels, stars) * member.area
        if scales == "sky":
            if not (member.report.sky or 0) > 0:
                raise ValueError(
                    f'combine: scales="sky" needs a sky above 0, but {name} has {member.report.sky}'
                )
            return (first.report.sky or 0) / (member.report.sky or 1)
        scale = scales[member.number] if isinstance(scales, list) else 1.0
        if scales == "exposure":
            if not member.frame.exposure:
                raise ValueError(f'combine: scales="exposure" needs an EXPTIME above 0, which {name} lacks')
            scale = (first.frame.exposure or 0) / member.frame.exposure
        is_brightness = _PER_AREA.search(str(first.frame.card("BUNIT")))
        return scale if is_brightness or abs(member.area - 1) < _SAME_AREA else scale * member.area

    def _flux_ratio(self, member: Member, pixels: Array, stars: Stars) -> float:
        points = self._stars.points
        fluxes = _fluxes(
            pixels, member.placement.positions(points) if member.placement else points, stars.fwhm
        )
        if not self.members:
            self._fluxes = fluxes
        usable = np.flatnonzero((fluxes > 0) & (self._fluxes > 0))
        if usable.size < _LEAST_FLUXES:
            raise ValueError(
                f'combine: scales="stars" needs {_LEAST_FLUXES} of the first frame\'s stars, but '
                f"{member.report.path} shows {usable.size} that can be measured"
            )
        brightest = usable[: min(max(usable.size // 2, _LEAST_FLUXES), _MOST_FLUXES)]
        return middle(self._fluxes[brightest] / fluxes[brightest])

    def _offset(self, member: Member, sample: Array) -> float:
        """Skies are compared where the frames overlap, so that a gradient or a nebula does not count."""
        offsets = self.request.offsets
        if offsets != "sky" or not self.members or not member.scale:
            return offsets[member.number] if isinstance(offsets, list) else 0.0
        offset = _level(sample - self._sample * (self.members[0].scale / member.scale))
        if not math.isfinite(offset):
            raise ValueError(
                f'combine: offsets="sky" needs pixels that {member.report.path} shares with the first frame'
            )
        return offset

    def _weight(self, member: Member) -> float:
        weights = self.request.weights
        if weights != "noise":
            return weights[member.number] if isinstance(weights, list) else 1.0
        noise = abs((member.report.noise or 0) * member.scale)
        if not 1e-150 < noise < 1e150:
            raise ValueError(
                f'combine: weights="noise" cannot weigh {member.report.path}, whose noise is {noise:g}'
            )
        return 1 / (noise * noise)

    def _add_variance(self, member: Member, sample: Array, variance: Array | float) -> None:
        """Interpolation keeps the noise of a large sum, and lowers that of a pixel."""
        noise = (member.report.noise or 1) * member.scale * member.weight
        share = u.where(u.isfinite(sample), variance, 0).astype(np.float64)
        self._variances[0] += u.where(share > 0, u.maximum(share, 1 / member.area), 0) * (noise * noise)
        self._variances[1] += share * (noise * noise)

    def correlation(self) -> Array:
        """At each sample, the variance of a large sum of the mean's pixels over the sum of theirs."""
        of_sums, of_pixels = (uniform_filter(plane, 3, mode="nearest") for plane in self._variances)
        overall = of_sums.sum() / of_pixels.sum()
        return u.where(of_pixels > 0, of_sums / of_pixels, u.where(u.isfinite(overall), overall, 1))
