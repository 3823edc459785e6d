"""Fourier transforms with the meaning of `numpy.fft`: by cuFFT on a GPU, and by scipy.fft on the CPU.

This is the one place where devices may differ in the last bits. Single precision stays single, and the
input is never overwritten.
"""

import math
import operator
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _core, _cufft
from ._core import Array
from ._creation import zeros
from ._operands import require_array

__all__ = [
    "fft",
    "fft2",
    "fftn",
    "ifft",
    "ifft2",
    "ifftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftn",
]

Norm = Literal["backward", "ortho", "forward"] | None
Lengths = Sequence[int | None] | None
Axes = Sequence[int] | None


def _lengths_and_axes(name: str, kind: str, x: Array, s: Lengths, axes: Axes) -> tuple[list[int], list[int]]:
    """The length of the signal along each axis that is transformed."""
    if axes is None:
        axes = range(-(x.ndim if s is None else len(s)), 0)
    axes = [normalize_axis_index(axis, x.ndim, name) for axis in axes]
    s = [None] * len(axes) if s is None else s
    if len(s) != len(axes):
        raise ValueError(f"{name}: `s` has {len(s)} lengths, but there are {len(axes)} axes")
    if not axes and "rfft" in kind:
        raise ValueError(f"{name}: a real transform needs at least one axis")
    lengths = []
    for k, (n, axis) in enumerate(zip(s, axes, strict=True)):
        if n is None:
            n = 2 * (x.shape[axis] - 1) if kind == "irfftn" and k == len(axes) - 1 else x.shape[axis]
        elif n == -1 and name[-1] in "2n":
            n = x.shape[axis]
        if operator.index(n) < 1:
            raise ValueError(f"{name}: invalid number of FFT data points ({n}) along axis {axis}")
        lengths.append(operator.index(n))
    return lengths, axes


def _resized(x: Array, lengths: Sequence[int], axes: Sequence[int]) -> Array:
    """Cut off, or padded with zeros."""
    shape = list(x.shape)
    for n, axis in zip(lengths, axes, strict=True):
        shape[axis] = n
    x = x[(*map(slice, shape), ...)]
    if x.shape == tuple(shape):
        return x
    padded = zeros(shape, x.dtype, device=x.device)
    padded[tuple(map(slice, x.shape))] = x
    return padded


def _on_cpu(kind: str, x: Array, lengths: list[int], axes: list[int], norm: Norm) -> Array:
    import scipy.fft  # takes longer to import than all of isobit

    threads, _, _ = _core.cpu_info()
    transform, host = getattr(scipy.fft, kind), _core.share_with_numpy(x)
    return _core.share_from_numpy(
        _core.call_in_ieee_mode(transform, host, lengths, axes, norm, workers=threads)
    )


def _on_gpu(kind: str, x: Array, lengths: list[int], axes: list[int], norm: Norm) -> Array:
    inverse = kind.startswith("i")
    if kind == "irfftn":
        result = _cufft.complex_to_real(x, axes, lengths[-1])
    elif kind == "rfftn":
        result = _cufft.real_to_complex(x, axes)
    else:
        result = _cufft.complex_to_complex(x, axes, inverse)
    if norm == "ortho":
        result *= 1 / math.sqrt(math.prod(lengths))
    elif (norm == "forward") != inverse:
        result *= 1 / math.prod(lengths)
    return result


def _along(kind: str, x: Array, lengths: list[int], axes: list[int], norm: Norm) -> Array:
    if len(set(axes)) < len(axes):
        # An axis that is named twice is transformed twice, in NumPy's order.
        if kind == "irfftn":
            for n, axis in zip(lengths[:-1], axes[:-1], strict=True):
                x = _along("ifftn", x, [n], [axis], norm)
            return _along(kind, x, lengths[-1:], axes[-1:], norm)
        x = _along(kind, x, lengths[-1:], axes[-1:], norm)
        return _along(kind.removeprefix("r"), x, lengths[:-1], axes[:-1], norm)
    x = _resized(x, [*lengths[:-1], lengths[-1] // 2 + 1] if kind == "irfftn" else lengths, axes)
    return (_on_cpu if x.device == "cpu" else _on_gpu)(kind, x, lengths, axes, norm)


def _transform(name: str, a: Array, s: Lengths, axes: Axes, norm: Norm) -> Array:
    kind = name.rstrip("2n") + "n"
    x = require_array(a, name, "a")
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f"{name}: norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    if kind == "rfftn" and x.dtype.kind == "c":
        raise TypeError(f"{name} takes real input, not {x.dtype}: use {name[1:]}")
    lengths, axes = _lengths_and_axes(name, kind, x, s, axes)
    if not axes:
        return x.copy()
    working = np.result_type(x.dtype, np.float32) if x.dtype.kind in "fc" else np.dtype(np.float64)
    return _along(kind, x.astype(working, copy=False), lengths, axes, norm)


def fft(a: Array, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """The discrete Fourier transform, along one axis."""
    return _transform("fft", a, [n], [axis], norm)


def fft2(a: Array, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = None) -> Array:
    """The discrete Fourier transform, along two axes."""
    return _transform("fft2", a, s, axes, norm)


def fftn(a: Array, s: Lengths = None, axes: Axes = None, norm: Norm = None) -> Array:
    """The discrete Fourier transform, along any axes: all by default."""
    return _transform("fftn", a, s, axes, norm)


def ifft(a: Array, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """The inverse of `fft`, along one axis."""
    return _transform("ifft", a, [n], [axis], norm)


def ifft2(a: Array, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = None) -> Array:
    """The inverse of `fft2`, along two axes."""
    return _transform("ifft2", a, s, axes, norm)


def ifftn(a: Array, s: Lengths = None, axes: Axes = None, norm: Norm = None) -> Array:
    """The inverse of `fftn`, along any axes: all by default."""
    return _transform("ifftn", a, s, axes, norm)


def rfft(a: Array, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """The non-negative frequencies of real data's transform, along one axis."""
    return _transform("rfft", a, [n], [axis], norm)


def rfft2(a: Array, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = None) -> Array:
    """The non-negative frequencies of real data's transform, along two axes."""
    return _transform("rfft2", a, s, axes, norm)


def rfftn(a: Array, s: Lengths = None, axes: Axes = None, norm: Norm = None) -> Array:
    """The non-negative frequencies of real data's transform, along any axes: all by default."""
    return _transform("rfftn", a, s, axes, norm)


def irfft(a: Array, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """The inverse of `rfft`, along one axis. Give `n` to get an odd length back."""
    return _transform("irfft", a, [n], [axis], norm)


def irfft2(a: Array, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = None) -> Array:
    """The inverse of `rfft2`, along two axes. Give `s` to get an odd length back."""
    return _transform("irfft2", a, s, axes, norm)


def irfftn(a: Array, s: Lengths = None, axes: Axes = None, norm: Norm = None) -> Array:
    """The inverse of `rfftn`, along any axes: all by default. Give `s` to get an odd length back."""
    return _transform("irfftn", a, s, axes, norm)
