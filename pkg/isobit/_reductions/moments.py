"""Means, variances and standard deviations, from exact sums in one pass."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _ufuncs as u
from .._arguments.operands import deliver, host_number, own_dtype
from .._arrays.broadcasting import common_shape
from .._arrays.conversion import asarray
from .._core import IB_MEAN, IB_VARIANCE, Array, Trace, Traced, checks_floats
from .._runtime.error_modes import heed_errstate
from .._tracing.passes import Pass
from .._tracing.wide_integers import difference
from .._typing import Axes, DType, Operand
from .reductions import reduced_axes
from .scans import summing_dtype

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

MEAN, VARIANCE = IB_MEAN, IB_VARIANCE


def _result_dtype(moment: int, given: np.dtype[Any], dtype: DType | None, out: Array | None) -> np.dtype[Any]:
    result = given if given.kind in "fc" else np.dtype(np.float64)
    if dtype is not None or out is not None:
        result = summing_dtype(result, dtype, out)
    return np.finfo(result).dtype if moment == VARIANCE and result.kind == "c" else result


def _moment(
    name: str,
    a: Operand,
    axis: Axes,
    dtype: DType | None,
    out: Array | None,
    keepdims: bool,
    where: Operand,
    ddof: float = 0,
    centre: Operand | None = None,
) -> Array:
    """The name says which moment, and whether NaN is left out."""
    if type(a) is not Array or where is not True or name[0] == "n" or centre is not None:
        return _moment_of_some(name, a, axis, dtype, out, keepdims, where, ddof, centre)
    moment, bits = MEAN if name == "mean" else VARIANCE, reduced_axes(axis, a.ndim)
    result_dtype = _result_dtype(moment, a.dtype, dtype, out)
    result = Trace(name).reduce(
        a, u.add, result_dtype, bits, keepdims, moment=moment, ddof=ddof, root=name == "std"
    )
    if checks_floats():
        heed_errstate(name, result, a)
    return result if out is None else deliver(result, out, name)


def _deviations(x: Traced, centre: Traced) -> Traced:
    if "c" in (x.dtype.kind, centre.dtype.kind):
        return x.trace.value(x, "a", np.complex128) - centre
    return difference(x, centre)


def _with_negatives(x: Traced) -> Traced:
    """x and -x, along a new first axis. Their mean is exactly 0, so their variance is x's mean square."""
    is_first = asarray([True, False], device=x.trace.device).reshape(2, *[1] * len(x.trace.shape))
    return u.where(x.trace.value(is_first, "mean"), x, -x)


def _moment_of_some(
    name: str,
    a: Operand,
    axis: Axes,
    dtype: DType | None,
    out: Array | None,
    keepdims: bool,
    where: Operand,
    ddof: float,
    centre: Operand | None,
) -> Array:
    """`_moment` that may leave elements out, have a centre, or be part of a fused function."""
    run = Pass(name, a, where, centre)
    value = run.value(a, "a")
    shape = value.shape if run.joined else run.trace.shape
    moment, bits = MEAN if name.endswith("mean") else VARIANCE, reduced_axes(axis, len(shape))
    result_dtype = _result_dtype(moment, value.dtype, dtype, out)
    counted = None if where is True else run.mask(where)
    if name.startswith("nan") and value.dtype.kind in "fc":
        counted = value == value if counted is None else counted & (value == value)
    given = None if centre is None else run.value(centre, "mean", own_dtype(centre))
    for argument, operand in (("where", counted), ("mean", given)):
        if operand is not None and common_shape(name, [operand.shape, shape]) != shape:
            raise ValueError(f"{name}: `{argument}` does not broadcast to the array's shape {shape}")
    if given is not None:
        value, bits, ddof = _deviations(value, given), bits << 1 | 1, 2 * ddof
    if counted is not None:
        value = u.where(counted, value, value.dtype.type(0))

    def finish(value: Traced, counted: Traced | None = None) -> Array:
        root, value = name.endswith("std"), value if given is None else _with_negatives(value)
        result = value.trace.reduce(
            value, u.add, result_dtype, bits, keepdims, moment=moment, counted=counted, ddof=ddof, root=root
        )
        if given is not None and keepdims:
            result = result[0]
        inputs = (a, centre) if isinstance(centre, Array) else (a,)
        return heed_errstate(name, result, *inputs) if type(a) is Array else result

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
    """The arithmetic mean. Bools and integers give float64.

    Unlike NumPy's, it is the exact mean, rounded once. An integer `dtype` or `out` is a TypeError.
    """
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
    """The arithmetic mean, ignoring NaN. Like `mean`, it is exact and rounded once."""
    return _moment("nanmean", a, axis, dtype, out, keepdims, where)


_VARIANCE_NOTES = """\
The divisor is the count minus `ddof`. Unlike in NumPy, the variance is exact until it is rounded once, and a
count of no more than `ddof` gives NaN.

With `mean`, it is taken about that value, from deviations in double precision. That saves no time here."""


def _variance_function(name: str, summary: str) -> Callable[..., Array]:
    def function(
        a: Operand,
        axis: Axes = None,
        dtype: DType | None = None,
        out: Array | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Operand = True,
        mean: Operand | None = None,
        correction: float | None = None,
    ) -> Array:
        return _moment(name, a, axis, dtype, out, keepdims, where, _ddof(name, ddof, correction), mean)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{summary}\n\n{_VARIANCE_NOTES}"
    return function


var = _variance_function("var", "The variance.")
std = _variance_function("std", "The standard deviation, which is right even where the variance overflows.")
nanvar = _variance_function("nanvar", "The variance, ignoring NaN.")
nanstd = _variance_function("nanstd", "The standard deviation, ignoring NaN.")
