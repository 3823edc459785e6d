"""`register`: phase correlation proposes offsets, and the frames' sources accept one or refuse them all.

So that every machine gives the same offset, the host computes it by + - * / alone. The host's libm serves
only the tests against thresholds.
"""

import functools
import itertools
import math
import operator
from collections.abc import Iterator
from typing import NamedTuple

from .._arguments.array_arguments import array_on
from .._core import Array
from .._runtime.error_modes import unchecked_integers
from .._runtime.ieee_mode import in_ieee_mode
from . import _frame_likeness as likeness
from . import _phase_correlation as correlation
from . import _source_matching as matching
from ._frame_cleaning import prepared
from ._phase_correlation import BLURS, Peak
from ._pixels import require_image
from ._real_transforms import choice_of_fft
from ._source_matching import Evidence, Motion, Sources

_NAME = "register"
_LEAST_SIDE = 16
_MOST_STEPS = 1000
_FAINTEST_PEAK = -2  # the least significance that is worth a look
_LEAST_OVERLAP = 1 / 8  # of each side
_CHANCE = 1e-3  # the largest accepted probability that unrelated frames have as many pairs
_CHANCE_IF_ALL_AGREE = 0.05  # the same, if no source contradicts the offset
_FEW_PAIRS = 5  # fewer may also pair up in a flipped frame
# The standard errors of the sources' offset, in pixels.
_MOST_ERROR = 1.0  # of a match
_MOST_ERROR_IF_CONFIRMED = 0.5  # of a result, if the correlation peaks there too
_MOST_ERROR_ALONE = 0.25
_MOST_CORNER_MOTION = 0.5  # how far a rotation or a change of scale may move the frame's corners, in pixels
# The share of one frame's clear sources that must be paired.
_PAIRED_IF_MOVING = 1 / 3
_PAIRED_IF_STATIONARY = 2 / 3
# Thresholds on the measures of the same names, here and in _frame_likeness.py and _source_matching.py.
_LEAST_PROMINENCE = 0.6
_MOST_DARKNESS = 0.45
_LEAST_WING_HEIGHT = 0.04
_LEAST_COHERENCE = 0.95
_LEAST_ISOTROPY = 0.3
_LEAST_ROUNDNESS = 0.24
_LEAST_MISFIT = 2e-5  # what interpolation alone may leave

_DARK_PATTERN = "dust shadows, a mask or dead pixels"


class _RotationOrScaleError(ValueError):
    """The sources pair up, but only under a rotation or a change of scale."""


class _Match(NamedTuple):
    motion: Motion
    blur: float
    evidence: Evidence
    agreement: float  # the share of the clear sources that are paired, in the frame where that is less
    is_of_stars: bool = False  # whether only the brightest peaks took part


class _Frames:
    """Two prepared frames, the peaks of their correlation, and their sources at each blur, on demand."""

    def __init__(self, reference: Array, moved: Array) -> None:
        self.reference, self.moved, self.peaks = reference, moved, correlation.peaks(reference, moved)
        self.sources = sources = functools.cache(
            lambda blur: (matching.find_sources(reference, blur), matching.find_sources(moved, blur))
        )
        self.moving = functools.cache(lambda blur: matching.without_fixed(*sources(blur)))


def _aliases(peak: Peak, frame: Array) -> Iterator[complex]:
    """The offsets that a peak of the circular correlation can stand for, the smallest first."""
    choices = [
        [d for d in (near, near - math.copysign(period, near)) if abs(d) <= (1 - _LEAST_OVERLAP) * length]
        for near, period, length in zip(peak.offset, correlation.period_of(frame), frame.shape, strict=True)
    ]
    return itertools.starmap(complex, itertools.product(*choices))


def _all_agree(frames: _Frames, a: Sources, b: Sources, offset: complex, found: Evidence) -> bool:
    """The test for a field of very few stars: the clear ones pair up, and none is in one frame only."""
    if found.sources > 2 * _FEW_PAIRS:
        return False
    stars = matching.census(a, b, offset, a.noise), matching.census(b, a, -offset, b.noise)
    if any(count.unseen or not count.paired for count in stars):
        return False
    if found.log_chance < math.log(_CHANCE_IF_ALL_AGREE):
        return True
    # Down to one star, if it is the brightest thing in both frames, and they show nothing else.
    if min(map(matching.prominence, (a, b))) < _LEAST_PROMINENCE:
        return False
    a, b = frames.sources(BLURS[0])
    if any(
        likeness.highest_beyond(s.image, d) > _LEAST_PROMINENCE * s.peak
        for s, d in ((a, offset), (b, -offset))
    ):
        return False  # a star on the edge is no source
    counts = *stars, matching.census(a, b, offset, a.noise), matching.census(b, a, -offset, b.noise)
    return all(count.paired > count.total / 2 for count in stars) and not any(
        count.unseen or count.overlapping < count.total for count in counts
    )


def _require_no_rotation_or_scale(a: Sources, b: Sources, motion: Motion) -> None:
    motion = matching.twisted(a, b, motion)
    at_corners = abs(motion.twist) * math.hypot(*a.image.shape) / 2
    if at_corners > _MOST_CORNER_MOTION and abs(motion.twist) > 5 * motion.twist_error:
        scale, angle = abs(motion.twist.real), abs(motion.twist.imag)
        change = f"scaled by {scale:.2%}" if scale > angle else f"turned by {math.degrees(angle):.2g}°"
        raise _RotationOrScaleError(
            f"{_NAME}: `moved` is {change} against `reference`, which moves its corners by "
            f"{at_corners:.1f} pixels, so no offset aligns them. Resample it first, or register a cutout"
        )


def _tested(frames: _Frames, a: Sources, b: Sources, offset: complex, least_paired: float) -> _Match | None:
    """The match near `offset`, if these sources of the two frames confirm it."""
    if not a.size or not b.size:
        return None
    motion = matching.fitted(a, b, Motion(offset), False)
    if motion.offset_error > _MOST_ERROR:
        return None
    offset = motion.offset
    found = matching.evidence(a, b, offset)
    if found.log_chance > math.log(_CHANCE) and not (found.pairs and _all_agree(frames, a, b, offset, found)):
        return None
    _require_no_rotation_or_scale(a.strongest(2 * found.sources), b.strongest(2 * found.sources), motion)
    counts = matching.census(a, b, offset, a.scatter), matching.census(b, a, -offset, b.scatter)
    shares = [count.paired / count.overlapping for count in counts if count.overlapping] or [1]
    return _Match(motion, a.blur, found, min(shares)) if max(shares) >= least_paired else None


def _moved_by(frames: _Frames, offset: complex, blur: float) -> _Match | None:
    """The match near `offset`, if it is not zero and holds without the sources that have not moved."""
    a, b = frames.moving(blur)
    match = _tested(frames, a, b, offset, _PAIRED_IF_MOVING)
    # Dropping the sources that seem fixed biases a small offset upwards. So refit with precise ones only.
    used = math.inf
    while match and (distance := abs(match.motion.offset)) < min(3 * blur, 0.9 * used):
        a, b, used = matching.precise(a, distance), matching.precise(b, distance), distance
        match = _tested(frames, a, b, match.motion.offset, _PAIRED_IF_MOVING)
    return match if match and abs(match.motion.offset) > 4 * match.motion.offset_error else None


def _moving_match(frames: _Frames) -> _Match | None:
    """The first peak that the sources confirm by having moved, which no detector defect can do."""
    peaks = frames.peaks
    candidates = [*sorted(peaks.broad + peaks.odd, reverse=True), peaks.sharp]
    clearest, spike = peaks.broad[0], peaks.sharp.offset
    if peaks.has_spike and clearest.significance > 0 and not clearest.is_near(spike):
        # If a frame has been shifted, its pattern of single pixels has moved too.
        candidates = [peak for peak in candidates if not peak.is_near(spike)]
    if math.hypot(*clearest.offset) < 2:  # which may be a fixed pattern's peak
        changes = correlation.peak_of_changes(frames.reference, frames.moved)
        candidates = [changes] * (changes.significance > 0) + candidates
    for peak in {(p.offset, p.blur): p for p in candidates if p.significance > _FAINTEST_PEAK}.values():
        for offset in _aliases(peak, frames.reference):
            match = _moved_by(frames, offset, peak.blur)
            # Beyond half the frame, two pairs are more likely the work of a half turn.
            if match and (offset == complex(*peak.offset) or match.evidence.pairs > 2):
                return match
    return None


def _stationary_match(frames: _Frames) -> _Match | None:
    """The match of all sources, at an offset too small for motion to tell the sky from the detector."""
    for peak in (*frames.peaks.broad, frames.peaks.sharp):
        if peak.significance > _FAINTEST_PEAK and peak.is_near((0, 0)):
            a, b = frames.sources(peak.blur)
            if match := _tested(frames, a, b, complex(*peak.offset), _PAIRED_IF_STATIONARY):
                return match
    return None


def _among_the_brightest(frames: _Frames, match: _Match) -> _Match | None:
    """The match of the stars that outshine a dark pattern, if there are enough."""
    a, b = map(matching.brightest, frames.sources(match.blur))
    match_of_stars = _tested(frames, a, b, match.motion.offset, _PAIRED_IF_STATIONARY)
    if match_of_stars and match_of_stars.evidence.pairs >= _FEW_PAIRS - 1:
        return match_of_stars._replace(is_of_stars=True)
    return None


def _fixed_pattern(frames: _Frames, match: _Match, despike: bool) -> str | None:
    """What the frames share in one place, if it does not look like the sky."""
    a, b = frames.sources(match.blur)
    darkness = -1 if match.is_of_stars else likeness.darkness(a.image, b.image)
    # The more that only one frame shows, the more what they share must look like stars.
    if darkness > _MOST_DARKNESS - (1 - match.agreement):
        return _DARK_PATTERN
    if darkness > -_MOST_DARKNESS:
        # A texture that is as dark as it is bright. Vignetting makes a few shadows look like one.
        a, b, offset = *frames.sources(BLURS[0]), match.motion.offset
        counts = matching.census(a, b, offset, a.scatter), matching.census(b, a, -offset, b.scatter)
        if match.evidence.pairs < 2 * _FEW_PAIRS or any(c.unseen > c.overlapping / 4 for c in counts):
            return _DARK_PATTERN
        if likeness.roundness(a.image + b.image) < _LEAST_ROUNDNESS:
            return "fringes, or rings of dust"
    if despike and likeness.wing_height(frames.reference, frames.moved) < _LEAST_WING_HEIGHT:
        return "clumps of hot pixels"
    # A texture as fine as the pixels is the sky's only if it has moved.
    peaks, has_moved = frames.peaks, abs(match.motion.offset) > 0.2
    is_sky = (
        not peaks.has_spike
        or any(peak.significance > 0 and math.hypot(*peak.offset) < 3 * peak.blur for peak in peaks.broad)
        or (has_moved and any(peak.significance > 0 and math.hypot(*peak.offset) < 2 for peak in peaks.odd))
    )
    return None if is_sky else "hot pixels, or the pixels' gains"


def _highest_point(frames: _Frames, upsample: int) -> complex:
    peak = frames.peaks.sharp
    near = complex(*peak.offset)
    return correlation.fine_offset(frames.reference, frames.moved, near, peak.blur, False, upsample)


def _misfit(frames: _Frames, offset: complex) -> float:
    """How much of the frames' gradients is left when they are laid over each other, from 0 to about 1."""
    a, b = (sources.image for sources in frames.sources(BLURS[1]))
    return 1 - likeness.coherence(a, b, offset).coefficient


def _offset_of_a_shape(frames: _Frames, may_be_stationary: bool, upsample: int) -> complex | None:
    """For an object without sources, such as the Sun's disc, which must then match all but perfectly."""
    offset = _highest_point(frames, upsample)
    a, b = (sources.image for sources in frames.sources(BLURS[1]))
    there = likeness.coherence(a, b, offset)
    if there.coefficient < _LEAST_COHERENCE or there.isotropy < _LEAST_ISOTROPY:
        return None
    has_moved = 1 - there.coefficient < (1 - likeness.coherence(a, b, 0j).coefficient) / 2
    return offset if has_moved or (may_be_stationary and likeness.darkness(a, b) < -_MOST_DARKNESS) else None


def _require_no_turn(frames: _Frames, offset: complex | None) -> None:
    """Raises if a flip or a turn of the second frame matches, and better than `offset` does."""
    turn = correlation.best_turn(frames.reference, frames.moved)
    if not turn.is_close:
        return
    turned = _Frames(frames.reference, turn.frame)
    misfit = _misfit(turned, _highest_point(turned, 10))
    if offset is not None:
        plain = _misfit(frames, offset)
        is_swapped = misfit < 1.5 * plain and matching.are_swapped(*frames.sources(BLURS[1]), offset)
        is_turned = is_swapped or misfit + _LEAST_MISFIT < plain / 2
    else:
        try:
            rival = _moving_match(turned) or _stationary_match(turned)
        except _RotationOrScaleError:
            is_turned = turn.wins
        else:
            log_chance = rival.evidence.log_chance if rival else 0
            is_likely = log_chance < math.log(_CHANCE) or misfit < 1 - _LEAST_COHERENCE
            is_turned = log_chance < 2 * math.log(_CHANCE) or (turn.wins and is_likely)
    if is_turned:
        raise ValueError(
            f"{_NAME}: `moved` is {turn.name}, so no offset aligns it with `reference`. Undo that first"
        )


def _refusal(match: _Match | None, pattern: str | None) -> ValueError:
    if pattern:
        return ValueError(
            f"{_NAME}: the frames match only in a fixed pattern of the detector ({pattern}), and not in "
            "the sky. Unless one is clouded, calibrate them and set bad pixels to NaN first"
        )
    if match:
        return ValueError(
            f"{_NAME}: the sources are too faint, against the noise or a fixed pattern of the detector, to "
            "give the offset to a pixel. Calibrate the frames, or register a larger part of them"
        )
    return ValueError(
        f"{_NAME}: the frames have too few sources in common at any offset. One may be clouded, or they "
        "show different fields, are turned against each other, or overlap too little"
    )


def _refined(frames: _Frames, match: _Match, is_moving: bool, upsample: int) -> complex | None:
    """The final offset, or None if neither estimate can be trusted.

    The correlation's is the more precise, unless a fixed pattern pulls it away from the sources'.
    """
    motion, clearest = match.motion, frames.peaks.broad[0]
    distance, is_broad = abs(complex(*clearest.offset) - motion.offset), clearest.significance > 0
    blur = clearest.blur if distance < 2 else match.blur
    fine = correlation.fine_offset(frames.reference, frames.moved, motion.offset, blur, is_broad, upsample)
    if not is_moving and not match.is_of_stars:
        # The sources include those of any pattern, which may hide that a faint sky has moved.
        if is_broad and distance > 1.3:
            return None
        if frames.peaks.has_spike:
            return fine if abs(fine - motion.offset) < 0.7 else None
    finer = (_moved_by(frames, motion.offset, width) for width in BLURS if width < match.blur)
    best = min((found.motion for found in (match, *finer) if found), key=lambda fit: fit.offset_error)
    if abs(fine - best.offset) <= 0.03 + 2.5 * best.offset_error:
        return fine if best.offset_error < _MOST_ERROR_IF_CONFIRMED else None
    return best.offset if best.offset_error < _MOST_ERROR_ALONE else None


@unchecked_integers()  # the only integers are indices and counts
def _offset(reference: Array, moved: Array, upsample: int, despike: bool) -> complex:
    if likeness.are_identical(reference, moved):
        return 0j
    frames = _Frames(reference, moved)
    moving = _moving_match(frames)
    match = moving or _stationary_match(frames)
    pattern = _fixed_pattern(frames, match, despike) if match and not moving else None
    if match and pattern and (stars := _among_the_brightest(frames, match)):
        match, pattern = stars, _fixed_pattern(frames, stars, despike)
    if match and not pattern:
        offset = _refined(frames, match, match is moving, upsample)
    else:
        offset = _offset_of_a_shape(frames, not pattern, upsample)
    if offset is None or not match or match.evidence.pairs < _FEW_PAIRS:
        _require_no_turn(frames, offset)
    if offset is None:
        raise _refusal(match, pattern)
    return offset


@in_ieee_mode
def register(
    reference: Array, moved: Array, upsample: int = 20, *, despike: bool = True, reproducible: bool = True
) -> tuple[float, float]:
    """The (dy, dx) for which `shift(moved, (dy, dx))` lies on `reference`.

    Phase correlation finds the offset, and the sources that both frames show must confirm it.

    Parameters
    ----------
    reference, moved : Array
        Real images of one shape, at least 16 pixels a side. Pixels that are not finite are left out.
    upsample : int
        The peak is sought in steps of 1 / `upsample` pixel, and placed between those to `1 / upsample**2`.
    despike : bool
        Whether to leave out hot and dead pixels. Pass False if stars are only one pixel wide.
    reproducible : bool
        Whether to use isobit's own FFT, so that every device gives the same offset, or SciPy's and cuFFT.

    Returns
    -------
    dy, dx : float
        In pixels.

    Raises
    ------
    ValueError
        If no offset aligns the frames: one is blank, clouded, flipped, turned or scaled, they show different
        fields, or they match only in a fixed pattern of the detector.

    Examples
    --------
    >>> sky = ib.random.default_rng(0).normal(size=(80, 80))
    >>> [round(d, 1) for d in ib.image.register(sky[:64, :64], sky[3:67, 5:69])]
    [3.0, 5.0]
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
    with choice_of_fft(reproducible):
        reference, moved = prepared(reference, "reference", despike), prepared(moved, "moved", despike)
        offset, steps = _offset(reference, moved, upsample, despike), upsample**2
    return round(offset.real * steps) / steps, round(offset.imag * steps) / steps
