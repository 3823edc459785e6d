"""`convolve` and `correlate` of vectors, as exact sums over a view of sliding windows."""

import math

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import as_arrays
from .._arguments.operands import require_choice
from .._arrays.axes import with_ndim
from .._arrays.broadcasting import sliding_window_view
from .._arrays.creation import zeros
from .._arrays.joining import concatenate
from .._core import Array, Trace
from .._runtime.error_modes import heed_errstate
from .._typing import Operand
from ._contraction import _by_blas, _contract
from ._exact_products.shapes import LEAST_CPU_WORK

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_NARROWEST_BAND, _WIDEST_BAND = 32, 512
_MOST_TAPS = 1 << 17  # beyond this, the rows that a product converts take much memory


def _vectors(name: str, a: Operand, v: Operand, mode: str) -> list[Array]:
    vectors = as_arrays(name, {"a": a, "v": v})
    if name == "convolve":  # as in NumPy, it alone takes a scalar
        vectors = [with_ndim(x, 1) for x in vectors]
    require_choice(name, mode, "mode", "full", "same", "valid")
    if any(x.ndim != 1 or not x.size for x in vectors):
        raise ValueError(
            f"{name}: needs two vectors that are not empty, but the shapes are {vectors[0].shape} and "
            f"{vectors[1].shape}. For more axes, see isobit.image.{name}"
        )
    return vectors


def _overhanging(name: str, end: Array, taps: Array, before: int, after: int) -> Array:
    """The sums of the windows that reach so far beyond `end`. Taps there are left out, even infinite ones."""
    padded = zeros(before + len(end) + after, end.dtype, device=end.device)
    inside, middle = zeros(len(padded), bool, device=end.device), slice(before, before + len(end))
    padded[middle], inside[middle] = end, True
    trace = Trace(name)
    values, is_inside = (trace.value(sliding_window_view(x, len(taps)), "a") for x in (padded, inside))
    factors = u.where(is_inside, trace.value(taps, "v"), taps.dtype.type(0))
    dtype, last_axis = np.promote_types(end.dtype, taps.dtype), 0b10
    if dtype.kind == "b":
        return trace.reduce(values * factors, u.add, dtype, last_axis, False)
    return heed_errstate(
        name, trace.reduce(values, u.add, dtype, last_axis, False, factor=factors), end, taps
    )


def _by_bands(name: str, signal: Array, taps: Array, before: int, after: int) -> Array | None:
    """Every window's sum, from an exact product of matrices if that pays. It has the bits of the plain sums.

    One matrix has every `width`-th window, lengthened, and the other the taps at each shift up to `width`.
    Both are views. Their zeros would turn an infinity into NaN in sums that it does not enter.
    """
    count = before + len(signal) + after - len(taps) + 1
    width = min(math.isqrt(count), len(taps), _WIDEST_BAND)
    if width < _NARROWEST_BAND or len(taps) > _MOST_TAPS or count * len(taps) < LEAST_CPU_WORK:
        return None
    length = len(taps) + width - 1
    padded = zeros(-(-count // width) * width + len(taps) - 1, signal.dtype, device=signal.device)
    band = zeros(length + width - 1, taps.dtype, device=taps.device)
    padded[before : before + len(signal)], band[width - 1 : length] = signal, taps
    if not (u.isfinite(signal).all() & u.isfinite(taps).all()).item():
        return None
    windows, shifts = sliding_window_view(padded, length)[::width], sliding_window_view(band, length)[::-1]
    sums = _by_blas(windows[:, None], shifts, 1, np.promote_types(signal.dtype, taps.dtype), False)
    return None if sums is None else heed_errstate(name, sums.reshape(-1)[:count].copy(), signal, taps)


def _convolved(name: str, a: Array, v: Array, mode: str, leans_right: bool = False) -> Array:
    """With an even number of taps, "same" cannot be centred in "full", and leans to one side."""
    signal, taps = (a, v) if len(a) >= len(v) else (v, a)
    taps, reach = taps[::-1].copy(), len(taps) - 1
    half = (reach + (not leans_right)) // 2
    before, after = {"full": (reach, reach), "same": (half, reach - half), "valid": (0, 0)}[mode]
    if (sums := _by_bands(name, signal, taps, before, after)) is not None:
        return sums
    parts = [_contract(name, sliding_window_view(signal, len(taps)), taps, 1)]
    if before:
        parts.insert(0, _overhanging(name, signal[:reach], taps, before, 0))
    if after:
        parts.append(_overhanging(name, signal[-reach:], taps, 0, after))
    return concatenate(parts) if len(parts) > 1 else parts[0]


def convolve(a: Operand, v: Operand, mode: str = "full") -> Array:
    """The convolution of two vectors: wherever they overlap, or its "same" or "valid" middle.

    Unlike in NumPy, a float result is exact until it is rounded once, and an integer one that does not fit
    its dtype is an IntegerOverflowError. The time grows with the product of the lengths.
    """
    a, v = _vectors("convolve", a, v, mode)
    return _convolved("convolve", a, v, mode)


def correlate(a: Operand, v: Operand, mode: str = "valid") -> Array:
    """The cross-correlation of two vectors: the sum of a[n + k] * conj(v[n]) for each lag k.

    Unlike in NumPy, a float result is exact until it is rounded once, and an integer one that does not fit
    its dtype is an IntegerOverflowError. The time grows with the product of the lengths.
    """
    a, v = _vectors("correlate", a, v, mode)
    return _convolved("correlate", a, v[::-1].conj(), mode, leans_right=len(a) < len(v))
