"""Circular convolution by the FFT, with an error that is relative to the terms of each sum.

A transform's rounding errors scale with the largest pixel, wherever that lies. So each result is checked
against them. A few that fail are summed directly. If many fail, the image or the kernel is split into its
large and its small values, which are convolved apart.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from .. import _ufuncs as u
from .. import fft
from .._arguments.array_arguments import along, with_length
from .._arrays.axes import flip
from .._arrays.broadcasting import sliding_window_view
from .._arrays.creation import zeros
from .._arrays.joining import stack
from .._arrays.padding import pad
from .._core import Array
from .._indexing.coordinates import nonzero
from .._tracing.fusion import fuse
from ..fft._error_bound import relative_bound
from ..linalg._contraction import tensordot

_DIRECT_TERMS = 256  # for each pixel of the period: about as much work as the transforms of one split
_TERMS_AT_ONCE = 2**22
_SAFE = 2.0**400  # no transform of values between this and its reciprocal overflows or underflows


class Grid(NamedTuple):
    """What all parts of one convolution share."""

    period: tuple[int, ...]  # the shape of the padded image
    shape: tuple[int, ...]  # of the results that are wanted, from its first corner on
    tolerance: float  # of the sum of the magnitudes of a result's terms
    reproducible: bool  # the choice of FFT


class _Range(NamedTuple):
    """The range of an array's non-zero magnitudes."""

    least: float
    most: float
    is_signed: bool

    @property
    def spread(self) -> float:
        """The root of the ratio of its ends. Unlike a logarithm, that has the same bits on every host."""
        return math.sqrt(self.most) / math.sqrt(self.least)


@fuse
def _extremes(x: Array) -> tuple[Array, Array, Array]:
    return u.where(x == 0, math.inf, abs(x)).min(), x.min(), x.max()


def _range_of(x: Array) -> _Range:
    least, low, high = stack(_extremes(x)).tolist()
    return _Range(least, max(high, -low), low < 0)


@fuse
def _split_by_magnitude(x: Array, middle: float) -> tuple[Array, Array]:
    is_large = abs(x) > middle
    return u.where(is_large, x, 0), u.where(is_large, 0, x)


def _large_and_small(x: Array, extent: _Range) -> tuple[Array, Array]:
    return _split_by_magnitude(x, math.sqrt(extent.least) * math.sqrt(extent.most))


@fuse
def _in_doubt(size: Array, known: Array | float, wanted: Array | bool, least: float) -> Array:
    return (u.maximum(size, known) < least) & wanted


def _response(kernel: Array, grid: Grid) -> Array:
    """The spectrum of the kernel about its centre. Each axis is padded only when its turn comes."""
    period = grid.period
    for axis in reversed(range(kernel.ndim)):
        padded = zeros(with_length(kernel.shape, axis, period[axis]), kernel.dtype, device=kernel.device)
        length, centre = kernel.shape[axis], kernel.shape[axis] // 2
        along(padded, axis, 0, length - centre)[...] = along(kernel, axis, centre, None)
        along(padded, axis, period[axis] - centre, None)[...] = along(kernel, axis, 0, centre)
        transform = fft.rfft if axis == kernel.ndim - 1 else fft.fft
        kernel = transform(padded, axis=axis, reproducible=grid.reproducible)
    return kernel


class Filter:
    """A float64 kernel, with its spectra cached."""

    def __init__(self, weights: Array, grid: Grid) -> None:
        self.weights, self.grid, self._range = weights, grid, _range_of(weights)
        self.total, self.magnitude = stack([weights.sum(), abs(weights).sum()]).tolist()

    @functools.cached_property
    def _spectrum(self) -> Array:
        return _response(self.weights, self.grid)

    @functools.cached_property
    def _magnitudes_spectrum(self) -> Array:
        return _response(abs(self.weights), self.grid) if self._range.is_signed else self._spectrum

    @functools.cached_property
    def _footprints_spectrum(self) -> Array:
        return _response((self.weights != 0).astype(np.float64), self.grid)

    def _transformed(self, pixels: Array, response: Array, most: float = 1) -> Array:
        if not 1 / _SAFE < most < _SAFE:
            unit = _SAFE**2 if most > 1 else _SAFE**-2
            return self._transformed(pixels / unit, response) * unit
        spectrum = fft.rfftn(pixels, reproducible=self.grid.reproducible)
        spectrum *= response
        result = fft.irfftn(spectrum, self.grid.period, reproducible=self.grid.reproducible)
        return result[tuple(map(slice, self.grid.shape))]

    def reaches(self, pixels: Array) -> Array:
        """Whether each result has a term that is not zero. Counts are whole numbers, so this is exact."""
        return self._transformed((pixels != 0).astype(np.float64), self._footprints_spectrum) > 0.5

    def _sum_directly(self, pixels: Array, chosen: Array, out: Array) -> None:
        shape, places = self.weights.shape, nonzero(chosen)
        windows = sliding_window_view(pad(pixels, [((n - 1) // 2, n // 2) for n in shape], "wrap"), shape)
        step = max(_TERMS_AT_ONCE // self.weights.size, 1)
        for start in range(0, len(places[0]), step):
            some = tuple(index[start : start + step] for index in places)
            out[some] = tensordot(windows[some], flip(self.weights), len(shape))

    def convolved(
        self, pixels: Array, wanted: Array | None = None, known: Array | None = None
    ) -> tuple[Array, Array]:
        """The convolution of finite float64 `pixels`, and the sums of its terms' magnitudes or a bit less.

        Only the results that are `wanted` are checked. `known` is for the parts of a split: a lower bound of
        the whole's sums of magnitudes, which their errors are relative to.
        """
        extent, grid = _range_of(pixels), self.grid
        if not extent.most or not self._range.most:
            nothing = zeros(grid.shape, np.float64, device=pixels.device)
            return nothing, nothing
        result = size = self._transformed(pixels, self._spectrum, extent.most)
        noise = 3 * relative_bound(grid.period, pixels.dtype) * extent.most * self.magnitude
        least = noise / grid.tolerance
        if extent.is_signed or self._range.is_signed:
            size = self._transformed(abs(pixels), self._magnitudes_spectrum, extent.most)
        doubtful = _in_doubt(size, 0 if known is None else known, True if wanted is None else wanted, least)
        if not doubtful.any().item():
            return result, size if known is None else u.maximum(size - noise, known)

        if known is None:
            # A kernel's tails may be arbitrarily small, so errors below one ULP of the faintest pixel pass.
            known = zeros((), np.float64, device=pixels.device) + extent.least * self._range.most * math.ulp(
                1
            )
        known, reached = u.maximum(size - noise, known), self.reaches(pixels)
        result = u.where(reached, result, 0)
        doubtful &= reached
        terms = doubtful.sum().item() * self.weights.size
        if terms <= _DIRECT_TERMS * pixels.size:
            if terms:
                self._sum_directly(pixels, doubtful, result)
            return result, u.maximum(known, abs(result))
        if max(extent.spread, self._range.spread) <= 2:
            return result, known  # terms that are all alike stand far above the noise
        if extent.spread >= self._range.spread:
            parts = [(self, part) for part in _large_and_small(pixels, extent)]
        else:
            parts = [(Filter(part, grid), pixels) for part in _large_and_small(self.weights, self._range)]
        result = u.where(doubtful, 0, result)
        while parts:
            kernel, pixels = parts.pop(0)
            part, known = kernel.convolved(pixels, doubtful, known)
            result += u.where(doubtful, part, 0)
        return result, known
