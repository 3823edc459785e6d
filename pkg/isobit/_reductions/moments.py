"""Means and spreads, from exact sums in one pass."""

from collections.abc import Callable

import numpy as np

from .. import _ufuncs as u
from .._arguments.operands import host_number
from .._core import Array, Traced
from .._runtime.error_modes import heed_errstate
from .._tracing.passes import Pass
from .._typing import Axes, DType, Operand
from .reductions import axis_bits, parse_axes
from .scans import summing_dtype

MEAN, VARIANCE = 1, 2  # ib_moment in core/primitives/reduce.h


def _moment(
    name: str,
    a: Operand,
    axis: Axes,
    dtype: DType | None,
    out: Array | None,
    keepdims: bool,
    where: Operand,
    ddof: float = 0,
) -> Array:
    """The name says which moment, and whether NaN is left out."""
    run = Pass(name, a, where)
    value = run.value(a, "a")
    shape = value.shape if run.joined else run.trace.shape
    natural = value.dtype if value.dtype.kind in "fc" else np.dtype(np.float64)
    is_mean, bits = name.endswith("mean"), axis_bits(parse_axes(axis, len(shape)))
    result_dtype = summing_dtype(natural if is_mean else np.finfo(natural).dtype, dtype, out)
    if not is_mean and result_dtype.kind == "c":
        result_dtype = np.finfo(result_dtype).dtype
    counted = None if where is True else run.mask(where)
    if name.startswith("nan") and value.dtype.kind in "fc":
        counted = value == value if counted is None else counted & (value == value)
    if counted is not None:
        value = u.where(counted, value, value.dtype.type(0))
        if value.shape != shape:
            raise ValueError(f"{name}: `where` does not broadcast to the array's shape {shape}")

    def finish(value: Traced, counted: Traced | None = None) -> Array:
        moment, root = MEAN if is_mean else VARIANCE, name.endswith("std")
        result = value.trace.reduce(
            value, u.add, result_dtype, bits, keepdims, moment=moment, counted=counted, ddof=ddof, root=root
        )
        return heed_errstate(name, result, a) if type(a) is Array else result

    return run.reduce(finish, (value,) if counted is None else (value, counted), out)


def _ddof(name: str, ddof: float, correction: float | None) -> float:
    if correction is not None and ddof != 0:
        raise ValueError(f"{name}: give `ddof` or `correction`, not both")
    return host_number(ddof if correction is None else correction, name, "ddof")


def mean(
    a: Operand,
    axis: Axes = None,
    dtype: DType | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: Operand = True,
) -> Array:
    """The exact mean, rounded once. Bools and integers give float64."""
    return _moment("mean", a, axis, dtype, out, keepdims, where)


def nanmean(
    a: Operand,
    axis: Axes = None,
    dtype: DType | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: Operand = True,
) -> Array:
    """`mean` of the values that are not NaN."""
    return _moment("nanmean", a, axis, dtype, out, keepdims, where)


def _spread(name: str, doc: str) -> Callable[..., Array]:
    def function(
        a: Operand,
        axis: Axes = None,
        dtype: DType | None = None,
        out: Array | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Operand = True,
        correction: float | None = None,
    ) -> Array:
        return _moment(name, a, axis, dtype, out, keepdims, where, _ddof(name, ddof, correction))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


var = _spread("var", "The exact variance, rounded once. The divisor is the count minus `ddof`.")
std = _spread("std", "The root of the exact variance, taken before it is narrowed or can overflow.")
nanvar = _spread("nanvar", "`var` of the values that are not NaN.")
nanstd = _spread("nanstd", "`std` of the values that are not NaN.")
