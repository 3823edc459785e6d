"""What goes with a transform: its frequencies, their order, and lengths that are quick."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .. import _core
from .. import _ufuncs as u
from .._arguments.operands import host_integer, host_number, require_array
from .._core import Array, Trace
from .._indexing.repeat_roll import roll
from .._typing import DType


def _count(name: str, argument: str, value: Any, least: int) -> int:
    if not hasattr(value, "__index__") or host_integer(value, name, argument) < least:
        raise ValueError(f"{name}: `{argument}` must be an integer of at least {least}, not {value!r}")
    return operator.index(value)


def _frequencies(name: str, n: int, d: float, dtype: DType | None, device: str | None) -> Array:
    n, d, is_half = _count(name, "n", n, 1), host_number(d, name, "d"), name == "rfftfreq"
    dtype = _core.native_dtype(np.float64 if dtype is None else dtype)
    if dtype.kind != "f":
        raise TypeError(f"{name}: `dtype` must be a real floating type, not {dtype}")
    if d == 0:
        raise ZeroDivisionError(f"{name}: the sample spacing `d` is zero")
    trace = Trace(name, n // 2 + 1 if is_half else n, device).unchecked()
    k = trace.index()
    cycles = k if is_half else u.where(k < (n + 1) // 2, k, k - n)
    step = 1 / (n * trace.value(d, "d", np.float64))
    return trace.evaluate(trace.value(cycles * step, "d", dtype))


def fftfreq(n: int, d: float = 1.0, device: str | None = None, *, dtype: DType | None = None) -> Array:
    """The frequencies of `fft` for `n` samples that are `d` apart, in cycles for each unit of `d`.

    Unlike NumPy's, it takes a `dtype`, works in float64 whatever `d` is, and gives a ValueError for `n=0`.
    """
    return _frequencies("fftfreq", n, d, dtype, device)


def rfftfreq(n: int, d: float = 1.0, device: str | None = None, *, dtype: DType | None = None) -> Array:
    """The frequencies of `rfft` for `n` samples that are `d` apart, in cycles for each unit of `d`.

    Unlike NumPy's, it takes a `dtype`, and works in float64 whatever `d` is.
    """
    return _frequencies("rfftfreq", n, d, dtype, device)


def _rolled_by_half(name: str, x: Array, axes: int | Sequence[int] | None, sign: int) -> Array:
    x = require_array(x, name, "x")
    axes = normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim, name, allow_duplicate=True)
    return roll(x, [sign * (x.shape[axis] // 2) for axis in axes], axes) if axes else x.copy()


def fftshift(x: Array, axes: int | Sequence[int] | None = None) -> Array:
    """A copy with the zero frequency moved to the centre, along all axes by default."""
    return _rolled_by_half("fftshift", x, axes, 1)


def ifftshift(x: Array, axes: int | Sequence[int] | None = None) -> Array:
    """The inverse of `fftshift`, from which it differs for odd lengths."""
    return _rolled_by_half("ifftshift", x, axes, -1)


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` on that transforms quickly, as in `scipy.fft.next_fast_len`.

    It has no prime factor above 11 or, for real data, above 5.
    """
    import scipy.fft  # takes longer to import than all of isobit

    return scipy.fft.next_fast_len(_count("next_fast_len", "target", target, 0), bool(real))
