"""Sums of exponentials, taken about each line's largest exponent so that nothing overflows."""

import math
from typing import Any, NamedTuple

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import as_arrays
from .._arguments.operands import as_array, require_real
from .._arrays.broadcasting import common_shape
from .._arrays.creation import full
from .._core import Array, Trace, Traced
from .._reductions.reductions import reduced_axes
from .._tracing.float_parts import two_sum
from .._typing import Axes, Operand

_HALF_THE_DIGITS = 2.0**-26
_NEAR_UNDERFLOW = 2.0**-1000


def _sum_and_error(a: Traced, b: Traced) -> tuple[Traced, Traced]:
    """The sum and its rounding error, which is 0 for a sum that is not finite."""
    total, error = two_sum(a, b)
    return total, u.where(u.isfinite(total), error, 0)


class _Lines(NamedTuple):
    """The terms `weights * exp(exponents)`, to be added along the axes in `bits`. The work is in float64."""

    name: str
    exponents: Array
    weights: Array | None
    shape: tuple[int, ...]
    bits: int

    def read(self, *per_line: Array) -> list[Traced]:
        """A new trace's exponent, which is -inf where the weight is 0, its weight, and each of `per_line`."""
        trace = Trace(self.name, self.shape)
        exponent = trace.value(self.exponents, "a", np.float64)
        if self.exponents.dtype in (np.int64, np.uint64):  # rounding one would move its term by a factor
            exponent = u.where(exponent == trace.value(self.exponents, "a"), exponent, math.nan)
        weight = trace.value(1 if self.weights is None else self.weights, "b", np.float64)
        if self.weights is not None:
            exponent = u.where(weight == 0, -math.inf, exponent)
        return [exponent, weight, *(trace.value(x, "a") for x in per_line)]

    def add(self, term: Traced) -> Array:
        return term.trace.reduce(term, u.add, np.float64, self.bits, True)

    def peak(self) -> Array:
        if 0 in self.shape:
            shape = [1 if self.bits >> axis & 1 else length for axis, length in enumerate(self.shape)]
            return full(shape, -math.inf, device=self.exponents.device)
        exponent, _ = self.read()
        return exponent.trace.reduce(exponent, u.maximum, np.float64, self.bits, True)

    def parts(self, peak: Array) -> tuple[Traced, Traced]:
        """Each term over exp(peak), as an exact part and a rounded one.

        The rounded part vanishes at the peak, so a sum that is near the peak's weight keeps its small digits.
        A term whose weight float64 rounds has no exact part.
        """
        exponent, weight, top = self.read(peak)
        gap, error = _below(exponent, top)
        if self.weights is None:
            return u.where(gap == 0, weight, 0), u.where(gap == 0, 0, _exp(gap, error))
        # expm1 keeps the difference of two close terms. Two halves keep a tiny term of a huge weight.
        near, half = abs(gap) < 0.5, _exp(gap / 2, error / 2)
        if self.weights.dtype in (np.int64, np.uint64):
            near &= weight == weight.trace.value(self.weights, "b")
        return u.where(near, weight, 0), u.where(near, weight * u.expm1(gap), weight * half * half)

    def sums(self, peak: Array) -> tuple[Array, Array]:
        return self.add(self.parts(peak)[0]), self.add(self.parts(peak)[1])


def _below(exponent: Traced, peak: Traced) -> tuple[Traced, Traced]:
    """exponent - peak, and its rounding error. An infinite peak stays infinite."""
    gap, error = _sum_and_error(exponent, -peak)
    return u.where(u.isinf(peak) & (exponent == peak), peak, gap), error


def _exp(gap: Traced, error: Traced) -> Traced:
    return u.exp(gap) * (1 + u.maximum(error, -1))


def _log_of_sum(exact: Traced, rounded: Traced) -> Traced:
    total, error = _sum_and_error(exact, rounded)
    return u.log(abs(total)) + u.where(error == 0, 0, error / total)


def _float_dtype(*operands: Any) -> np.dtype[Any]:
    dtype = np.result_type(*operands)
    return dtype if dtype.kind == "f" else np.dtype(np.float64)


def _result(value: Traced, dtype: np.dtype[Any]) -> Array:
    return value.trace.evaluate(value.trace.value(value, "result", dtype))


def logsumexp(
    a: Operand, axis: Axes = None, b: Operand | None = None, keepdims: bool = False, return_sign: bool = False
) -> Any:
    """`log(sum(b * exp(a)))`, with no overflow on the way.

    Where terms of both signs cancel in over half of their digits, the result is NaN.

    Parameters
    ----------
    a : Array
        Real exponents.
    axis : int or tuple of int, optional
        The axes to reduce. By default, all.
    b : Array or float, optional
        Real weights, which broadcast with `a`. A term of weight 0 is left out, even if it is NaN.
    keepdims : bool
        Whether the reduced axes stay, with length 1.
    return_sign : bool
        Whether to give the logarithm of the sum's magnitude, and its sign. If not, a negative sum gives NaN.

    Returns
    -------
    Array, or a tuple of two
        In the operands' float dtype, or float64 for integers.

    Examples
    --------
    >>> round(float(ib.special.logsumexp(ib.asarray([1000.0, 1000.0]))), 3)
    1000.693
    """
    name = "logsumexp"
    given = {"a": a} if b is None else {"a": a, "b": b}
    arrays = [require_real(x, name, key) for key, x in zip(given, as_arrays(name, given), strict=True)]
    dtype = _float_dtype(
        *(x if type(x) in (int, float) else y.dtype for x, y in zip(given.values(), arrays, strict=True))
    )
    shape = common_shape("logsumexp", [x.shape for x in arrays])
    lines = _Lines(name, arrays[0], None if b is None else arrays[1], shape, reduced_axes(axis, len(shape)))
    peak = lines.peak()
    sums = lines.sums(peak)
    inexact = None if b is None else lines.add(abs(lines.parts(peak)[1]))

    trace = Trace(name)
    exact, rounded = (trace.value(x, "a") for x in sums)
    total, value = exact + rounded, trace.value(peak, "a") + _log_of_sum(exact, rounded)
    if inexact is not None:
        least = u.maximum(trace.value(inexact, "a") * _HALF_THE_DIGITS, _NEAR_UNDERFLOW)
        value = u.where((total != 0) & (abs(total) < least), math.nan, value)
    if return_sign:
        values = value, u.where(u.isnan(value), math.nan, u.sign(total))
    else:
        values = (u.where(total < 0, math.nan, value),)  # type: ignore[assignment]
    results = trace.evaluate_all(*(trace.value(x, "result", dtype) for x in values))
    if not keepdims:
        kept = [length for k, length in enumerate(shape) if not lines.bits >> k & 1]
        results = tuple(x.reshape(kept)[()] for x in results)
    return results if return_sign else results[0]


def _gaps_and_sums(name: str, x: Operand, axis: Axes) -> tuple[np.dtype[Any], list[Traced]]:
    """The result's dtype. Then each element's gap below its peak with its error, and its line's two sums."""
    x = require_real(as_array(x, name, "x"), name, "x")
    lines = _Lines(name, x, None, x.shape, reduced_axes(axis, x.ndim))
    peak = lines.peak()
    exponent, _, top, *sums = lines.read(peak, *lines.sums(peak))
    return _float_dtype(x.dtype), [*_below(exponent, top), *sums]


def softmax(x: Operand, axis: Axes = None) -> Array:
    """`exp(x) / sum(exp(x))`, with no overflow on the way. A line with +inf or NaN is all NaN.

    Parameters
    ----------
    x : Array
        Real values.
    axis : int or tuple of int, optional
        The axes along which the result adds up to 1. By default, all.

    Returns
    -------
    Array
        In the shape of `x` and its float dtype, or float64 for integers.

    Examples
    --------
    >>> ib.special.softmax(ib.asarray([1000.0, 1000.0, -np.inf])).tolist()
    [0.5, 0.5, 0.0]
    """
    dtype, (gap, error, exact, rounded) = _gaps_and_sums("softmax", x, axis)
    return _result(u.where(u.isinf(rounded), math.nan, _exp(gap, error) / (exact + rounded)), dtype)


def log_softmax(x: Operand, axis: Axes = None) -> Array:
    """`log(softmax(x))`, accurate where that is tiny or near 1.

    Parameters
    ----------
    x : Array
        Real values.
    axis : int or tuple of int, optional
        The axes along which the softmax adds up to 1. By default, all.

    Returns
    -------
    Array
        In the shape of `x` and its float dtype, or float64 for integers.

    Examples
    --------
    >>> ib.special.log_softmax(ib.asarray([1000.0, 0.0])).tolist()
    [0.0, -1000.0]
    """
    dtype, (gap, _, exact, rounded) = _gaps_and_sums("log_softmax", x, axis)
    return _result(gap - _log_of_sum(exact, rounded), dtype)
