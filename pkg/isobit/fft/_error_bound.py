"""How far a transform may be from the true one. docs/guide/fft.md derives and measures the terms."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arguments.operands import require_array
from .._core import Array, Trace, call_in_ieee_mode
from .._reductions.reductions import axis_bits
from ._fourier import Axes, Lengths, integers, lengths_and_axes, precision_of

_LARGEST_SMALL_FACTOR = 13


def _factors(n: int) -> list[int]:
    factors, p = [], 2
    while p * p <= n:
        while n % p == 0:
            factors.append(p)
            n //= p
        p += 1
    return [*factors, n] if n > 1 else factors


def _may_use_bluestein(n: int) -> bool:
    """Whether a library may take this length as a convolution, by Bluestein's algorithm."""
    return any(p > _LARGEST_SMALL_FACTOR for p in _factors(n))


def _roundings(n: int) -> float:
    """The error that one axis adds, in units of eps."""
    if _may_use_bluestein(n):
        return 6 * math.log2(4 * n) + sum((p + 3) / 2 for p in _factors(n) if p * p <= n)
    return sum(1.25 if p == 2 else (p + 3) / 2 for p in _factors(n))


def relative_bound(lengths: Sequence[int], precision: np.dtype[Any]) -> float:
    """The most that the norm of one transform's error can be, over the norm of its result."""
    return float(np.finfo(precision).eps) * (1 + sum(map(_roundings, lengths)))


def _size(x: Array, lengths: Sequence[int], axes: Sequence[int]) -> float:
    """What the error of one element is relative to, for the line in which that is largest."""
    trace, bits = Trace("error_bound"), axis_bits(set(axes))
    value = trace.value(x, "x", np.promote_types(x.dtype, np.float64))
    # Each axis that is named again is summed over again.
    again = math.prod(n for k, n in enumerate(lengths) if axes[k] in axes[k + 1 :])
    if not any(map(_may_use_bluestein, lengths)):
        return again * float(trace.reduce(abs(value), u.add, np.float64, bits, False).max().item())
    factor = u.conjugate(value) if x.dtype.kind == "c" else value
    norms = trace.reduce(value, u.add, np.float64, bits, False, factor=factor, root=True)
    return math.sqrt(math.prod(lengths)) * float(norms.max().item())


def _tolerance(x: Array, lengths: Sequence[int], axes: Sequence[int]) -> float:
    size, precision = _size(x, lengths, axes), precision_of(x.dtype)
    info, headroom = (
        np.finfo(precision),
        4 * math.prod(float(n) ** 2 for n in lengths if _may_use_bluestein(n)),
    )
    if not size * headroom < float(info.max):  # NaN too
        return math.inf
    # An operation that underflows errs by up to the smallest normal number, not by eps of its value.
    underflow = math.prod(lengths) * float(info.tiny) / float(info.eps) if size else 0
    return 2 * relative_bound(lengths, precision) * (size + underflow)


def error_bound(x: Array, axes: Axes = None, *, s: Lengths = None) -> float:
    """The absolute tolerance for comparing two transforms of `x` along `axes`, from any devices.

    No element differs by more, and each is within half of this of the true value. It is for the unscaled
    transform, so it holds for every `norm`. Give `s` if the transform pads. For `hfft` and the `irfft`s,
    give the result's lengths as `s`, and double the tolerance. It is infinite if `x` is not finite, or is so
    large that a transform could overflow.

    Parameters
    ----------
    x : Array
        The transform's input.
    axes : sequence of int, optional
        Those that are transformed. By default, all.
    s : sequence of int, optional
        The transform's length along each.

    Returns
    -------
    float
        The tolerance.

    Examples
    --------
    >>> x = ib.arange(64.0)
    >>> bool(abs(ib.fft.fft(x).get() - np.fft.fft(x.get())).max() <= ib.fft.error_bound(x))
    True
    """
    name = "error_bound"
    x = require_array(x, name, "x")
    given = (axes,) if isinstance(axes, int | np.integer) else axes
    lengths, axes = lengths_and_axes(name, x.shape, integers(name, "s", s), integers(name, "axes", given))
    return call_in_ieee_mode(_tolerance, x, lengths, axes) if x.size else 0.0
