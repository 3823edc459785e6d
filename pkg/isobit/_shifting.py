"""`shift`: whole pixels by a copy, and what is left by a phase ramp, one axis at a time."""

import math
from collections.abc import Sequence
from typing import Literal

from . import _ufuncs as u
from . import fft
from ._axes import flip, moveaxis
from ._clipping import require_choice
from ._core import Array
from ._creation import arange, full_like
from ._fourier import precision_of
from ._fuse import fuse
from ._joining import concatenate
from ._operands import host_number
from ._pixels import has_holes, one_for_each_axis, require_image, unit_of
from ._selection import take_along_axis
from ._tiling import roll

_NAME = "shift"
_BRIDGE = 32  # the fewest pixels over which a row's end is led back to its start
_SAFE_UNIT = 2.0**32  # no transform of pixels below this overflows


@fuse
def _between(low: Array, high: Array, before: Array, after: Array, place: Array) -> Array:
    """On the line from `low` to `high`, or level with the one of them that is finite."""
    low, high = u.where(u.isfinite(low), low, high), u.where(u.isfinite(high), high, low)
    share = ((place - before) / u.maximum(after - before, 1)).astype(low.dtype)
    return u.where(u.isfinite(low), low + share * (high - low), 0)


def _without_holes(rows: Array) -> Array:
    """With a straight line across each hole, since a step would ring along the whole row."""
    length, finite = rows.shape[-1], u.isfinite(rows)
    place = arange(length, device=rows.device)
    before = u.maximum.accumulate(u.where(finite, place, 0), -1)
    after = flip(u.minimum.accumulate(flip(u.where(finite, place, length - 1), -1), -1), -1)
    return _between(take_along_axis(rows, before), take_along_axis(rows, after), before, after, place)


def _periodic(rows: Array) -> Array:
    """Lengthened so that the end meets the start without a step."""
    count = fft.next_fast_len(rows.shape[-1] + _BRIDGE, True) - rows.shape[-1]
    rise = (
        u.sin(arange(1, count + 1, dtype=rows.dtype, device=rows.device) * (math.pi / 2 / (count + 1))) ** 2
    )
    first, last = rows[..., :1], rows[..., -1:]
    return concatenate([rows, last + rise * (first - last)], axis=-1)


def _by_fraction(rows: Array, fraction: float, wraps: bool) -> Array:
    """Moved by less than a pixel along the last axis. A pixel next to a hole, on that side, is NaN."""
    holes = has_holes(rows)
    signal = _without_holes(rows) if holes else rows
    signal = signal if wraps else _periodic(signal)
    period, spectrum = signal.shape[-1], fft.rfft(signal)
    ramp = u.exp(fft.rfftfreq(period, device=rows.device) * (-2j * math.pi * fraction))
    spectrum *= ramp.astype(spectrum.dtype)
    moved = fft.irfft(spectrum, period)[..., : rows.shape[-1]]
    if not holes:
        return moved
    finite = u.isfinite(rows)
    return u.where(finite & roll(finite, 1 if fraction > 0 else -1, -1), moved, math.nan)


def _by_fractions(image: Array, fractions: list[float], wraps: bool) -> Array:
    if not image.size or not any(fractions):
        return image
    unit = unit_of(image)
    image = image / unit if unit > _SAFE_UNIT else image
    for axis, fraction in enumerate(fractions):
        if fraction:
            image = moveaxis(_by_fraction(moveaxis(image, axis, -1), fraction, wraps), -1, axis)
    return image * unit if unit > _SAFE_UNIT else image


def _by_pixels(image: Array, offsets: list[float], fill_value: float) -> Array:
    """Moved by the whole part of each offset, and filled where the full offset leads beyond an edge."""
    targets, sources = [], []
    for length, distance in zip(image.shape, offsets, strict=True):
        start = min(max(math.ceil(distance), 0), length)
        stop = max(length + min(math.floor(distance), 0), start)
        targets.append(slice(start, stop))
        sources.append(slice(start - math.trunc(distance), stop - math.trunc(distance)))
    result = full_like(image, fill_value, order="C")
    result[tuple(targets)] = image[tuple(sources)]
    return result


def shift(
    image: Array,
    offset: float | Sequence[float],
    *,
    boundary: Literal["fill", "wrap"] = "fill",
    fill_value: float = math.nan,
) -> Array:
    """Move an image by `offset`, such as the (dy, dx) from `register`, towards higher indices.

    Whole pixels are copied. Fractions are interpolated by the FFT, which does not blur. A pixel that comes
    from beyond an edge is `fill_value`, or with boundary="wrap" comes from the other side. One that falls
    between two pixels is NaN if either is not finite. Single precision stays single.
    """
    image = require_image(image, _NAME, "image")
    offsets = [
        host_number(d, _NAME, "offset") for d in one_for_each_axis(offset, image.ndim, _NAME, "offset")
    ]
    if not all(map(math.isfinite, offsets)):
        raise ValueError(f"{_NAME}: `offset` must be finite, but is {offset!r}")
    require_choice(_NAME, boundary, "boundary", "fill", "wrap")
    fill_value, wraps = host_number(fill_value, _NAME, "fill_value"), boundary == "wrap"
    image = image.astype(precision_of(image.dtype), copy=False)
    # Filling comes last, so that what is filled in does not ring.
    image = _by_fractions(image, [distance - math.trunc(distance) for distance in offsets], wraps)
    if wraps:
        return roll(image, [math.trunc(distance) for distance in offsets], range(image.ndim))
    return _by_pixels(image, offsets, fill_value)
