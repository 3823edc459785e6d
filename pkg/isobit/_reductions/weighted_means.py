"""Weighted means, from exact sums of products."""

import math
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.array_arguments import as_arrays
from .._arguments.operands import as_array
from .._arrays.creation import full
from .._core import Array, Trace, Traced
from .._tracing.float_parts import exponent_of, scaled
from .._typing import Axes, Operand
from .moments import mean
from .reductions import axis_bits, parse_axes

_SAFE_RANGE = 2.0**900  # sums within this factor of 1 leave room for their corrections
_EXPONENT_ABOVE_ANY_SUM = 1024 + 64


def _weights_along(a: Array, weights: Array, axes: tuple[int, ...] | None) -> Array:
    if weights.shape == a.shape:
        return weights
    if axes is None:
        raise TypeError(
            f"average: weights of shape {weights.shape} for an array of shape {a.shape} need `axis`"
        )
    if weights.shape != tuple(a.shape[axis] for axis in axes):
        raise ValueError(
            f"average: weights of shape {weights.shape} do not match shape {a.shape} along axes {axes}"
        )
    ordered = weights.transpose(sorted(range(len(axes)), key=axes.__getitem__))
    return ordered.reshape([length if axis in axes else 1 for axis, length in enumerate(a.shape)])


class _Sums(NamedTuple):
    """Exact sums over the weights times 2^-shift, with the axes kept."""

    a: Array
    weights: Array
    bits: int
    dtype: np.dtype[Any]
    shift: Array | None = None

    def _factors(self, trace: Trace, x: Array | float) -> tuple[Traced, Traced]:
        """`x` and the weights, scaled to split their product's exponent, so that neither overflows."""
        if self.shift is None:
            return trace.value(x, "a"), trace.value(self.weights, "weights")
        value, weight = trace.value(x, "a", self.dtype), trace.value(self.weights, "weights", self.dtype)
        exponent = exponent_of(weight) - trace.value(self.shift, "weights")
        moved = (exponent - exponent_of(value)) >> 1
        return scaled(value, moved), scaled(weight, exponent - moved - exponent_of(weight))

    def of(self, x: Array | float) -> Array:
        trace = Trace("average", self.a.shape)
        value, weight = self._factors(trace, x)
        return trace.reduce(value, u.add, self.dtype, self.bits, True, factor=weight)

    def residual(self, rough: Array) -> Array:
        """The sum of (a - rough) w, as the real part of one complex product."""
        trace, join = Trace("average"), _core.hidden_ufuncs["complex"]
        factors = zip(self._factors(trace, self.a), self._factors(trace, rough), strict=True)
        value, weight = (join(*(trace.value(x, "a", self.dtype) for x in pair)) for pair in factors)
        return trace.reduce(value, u.add, self.dtype, self.bits, True, factor=weight)

    def normalised(self, total: Array) -> "_Sums":
        """With weights that sum to about 1, given what they sum to now."""
        trace = Trace("average")
        value = trace.value(total, "weights")
        shift = u.where(u.isfinite(value), exponent_of(value), _EXPONENT_ABOVE_ANY_SUM)
        before = 0 if self.shift is None else trace.value(self.shift, "weights")
        return self._replace(shift=trace.evaluate(shift + before))


def _is_in_safe_range(total: Array) -> bool:
    if total.size == 1 and total.dtype.kind == "f":
        return bool(1 / _SAFE_RANGE < abs(total.item()) < _SAFE_RANGE)
    size = abs(total)
    return bool(((size < _SAFE_RANGE) & (size > 1 / _SAFE_RANGE)).all().item())


def _weighted_mean(sums: _Sums, refines: bool) -> tuple[Array, Array]:
    """The mean and the total weight. `refines` adds one step of iterative refinement."""
    total_weight = divisor = sums.of(1.0)
    is_safe = _is_in_safe_range(divisor)
    if not is_safe and not divisor.all().item():
        raise ZeroDivisionError("average: the weights sum to zero")
    total = sums.of(sums.a)
    if not (is_safe and _is_in_safe_range(total)):
        for _ in range(2):  # the first round only brings a sum that overflowed back into range
            sums = sums.normalised(divisor)
            divisor = sums.of(1.0)
        total = sums.of(sums.a)
    rough = total / divisor
    if not refines:
        return rough, total_weight
    better = rough + sums.residual(rough) / divisor
    return u.where(u.isfinite(better), better, rough), total_weight


def average(
    a: Operand,
    axis: Axes = None,
    weights: Operand | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The mean, weighted if `weights` is given. With `returned`, also the total weight.

    Unlike in NumPy, the sums of the weights and of the products are exact.
    """
    a = as_array(a, "average", "a")
    axes = parse_axes(axis, a.ndim)
    if weights is None:
        result, count = mean(a, axis, keepdims=keepdims), math.prod(a.shape[k] for k in axes)
        return (result, full(result.shape, count, result.dtype, device=a.device)) if returned else result
    a, weights = as_arrays("average", {"a": a, "weights": weights})
    dtype = np.result_type(a.dtype, weights.dtype, *[np.float64] * (a.dtype.kind in "biu"))
    weights = _weights_along(a, weights, None if axis is None else axes)
    sums = _Sums(a, weights, axis_bits(axes), np.result_type(dtype, np.float64))
    result, total_weight = (
        x.astype(dtype, copy=False) if keepdims else x.astype(dtype, copy=False).squeeze(axes)
        for x in _weighted_mean(sums, dtype == np.float64)
    )
    return (result, total_weight) if returned else result
