"""Differences, gradients and the trapezoid rule. Each takes NumPy's steps, so that it rounds alike."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .. import _core
from .._arguments.array_arguments import along, array_on, as_arrays, with_length
from .._arguments.operands import as_array, host_integer
from .._arrays.broadcasting import stretched
from .._arrays.joining import join
from .._arrays.views import ravel, reshape
from .._core import Array, Trace, admit
from .._reductions import reductions
from .._runtime.error_modes import unchecked_integers
from .._tracing.passes import Pass
from .._tracing.wide_integers import EXACT_LIMIT, difference, is_wide
from .._typing import Operand
from .._ufuncs import where

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_NEIGHBOURS = (1, None), (None, -1)


def _present(**arguments: Operand | None) -> dict[str, Operand]:
    return {name: value for name, value in arguments.items() if value is not None}


def _signed(dtype: np.dtype[Any], order: int) -> np.dtype[Any]:
    """A signed dtype for differences up to this order. Those of 64-bit integers may still overflow it."""
    return (
        np.dtype(np.int32 if 8 * dtype.itemsize + order < 32 else np.int64) if dtype.kind in "iu" else dtype
    )


def _neighbour_differences(name: str, a: Array, axis: int, dtype: np.dtype[Any]) -> Array:
    trace = Trace(name)
    working = dtype if dtype is a.dtype else max(dtype, a.dtype, key=lambda t: (t.itemsize, t.kind == "i"))
    later = trace.value(along(a, axis, 1, None), "a", working)
    earlier = trace.value(along(a, axis, None, -1), "a", working)
    return trace.evaluate(trace.value(later != earlier if dtype.kind == "b" else later - earlier, "a", dtype))


def _two_word_differences(a: Array, order: int, axis: int) -> Array:
    """`diff` in 128-bit integers, each held as high * 2^64 + low, with `low` unsigned."""
    trace = Trace("diff").unchecked()
    x = trace.value(a, "a")
    words = trace.evaluate_all(-trace.value(x < 0, "a", np.int64), trace.value(x, "a", np.uint64))
    for _ in range(order):
        trace = Trace("diff")
        (high, low), (high_before, low_before) = (
            [trace.value(along(word, axis, *cut), "a") for word in words] for cut in _NEIGHBOURS
        )
        with unchecked_integers():
            wrapped = low - low_before
        words = trace.evaluate_all(high - high_before - (low < low_before), wrapped)
    trace = Trace("diff")
    high, low = (trace.value(word, "a") for word in words)
    with unchecked_integers():
        result = trace.value(low, "a", a.dtype)
        fits = (trace.value(result, "a", np.uint64) == low) & (high == where(result < 0, -1, 0))
    trace.check_fit(fits, a.dtype)
    return trace.evaluate(result)


def diff(
    a: Operand, n: int = 1, axis: int = -1, prepend: Operand | None = None, append: Operand | None = None
) -> Array:
    """The `n`-th differences along an axis, after `prepend` and `append` are joined on. Bools give `!=`.

    Unlike in NumPy, an integer result that does not fit the dtype is an IntegerOverflowError.
    """
    a = as_array(a, "diff", "a")
    parts = [a] if prepend is None else [array_on(a.device, prepend, "diff", "prepend"), a]
    if append is not None:
        parts.append(array_on(a.device, append, "diff", "append"))
    if (n := host_integer(n, "diff", "n")) == 0:
        return a
    if n < 0:
        raise ValueError(f"diff: the order must be non-negative, but is {n}")
    if a.ndim == 0:
        raise ValueError("diff: the array must be at least 1-d")
    axis = normalize_axis_index(axis, a.ndim, "diff")
    if len(parts) > 1:
        if any(part.ndim not in (0, a.ndim) for part in parts):
            raise ValueError(f"diff: prepend and append must be scalars or match the array's {a.ndim} axes")
        end = with_length(a.shape, axis, 1)
        a = join("diff", [part if part.ndim else stretched(part, end, "diff") for part in parts], axis)
    if n >= a.shape[axis]:
        return _core.allocate(with_length(a.shape, axis, 0), a.dtype, a.device)
    steps = a
    try:
        for _ in range(n - 1):
            steps = _neighbour_differences("diff", steps, axis, _signed(a.dtype, n))
        return _neighbour_differences("diff", steps, axis, a.dtype)
    except _core.IntegerOverflowError:
        if n == 1:
            raise
    return _two_word_differences(a, n, axis)  # only the last differences need fit


def ediff1d(ary: Operand, to_end: Operand | None = None, to_begin: Operand | None = None) -> Array:
    """The differences of the flat array, with `to_begin` before them and `to_end` after."""
    given = _present(to_begin=to_begin, ary=ary, to_end=to_end)
    parts = dict(zip(given, as_arrays("ediff1d", given), strict=True))
    flat = ravel(parts["ary"])
    parts["ary"] = flat[1:] - flat[:-1]
    return parts["ary"] if len(parts) == 1 else join("ediff1d", list(parts.values()), None, None, flat.dtype)


# A stencil gives the slope from the values at its points and the gaps between them.
_Stencil = Callable[..., Any]


def _central(f: Sequence[Any], dx: Any) -> Any:
    return (f[2] - f[0]) / (2.0 * dx)


def _central_uneven(f: Sequence[Any], dx1: Any, dx2: Any) -> Any:
    a, b, c = -dx2 / (dx1 * (dx1 + dx2)), (dx2 - dx1) / (dx1 * dx2), dx1 / (dx2 * (dx1 + dx2))
    return a * f[0] + b * f[1] + c * f[2]


def _one_sided(f: Sequence[Any], dx: Any) -> Any:
    return (f[1] - f[0]) / dx


def _forward(f: Sequence[Any], dx: Any) -> Any:
    return -1.5 / dx * f[0] + 2.0 / dx * f[1] + -0.5 / dx * f[2]


def _forward_uneven(f: Sequence[Any], dx1: Any, dx2: Any) -> Any:
    a, b, c = -(2.0 * dx1 + dx2) / (dx1 * (dx1 + dx2)), (dx1 + dx2) / (dx1 * dx2), -dx1 / (dx2 * (dx1 + dx2))
    return a * f[0] + b * f[1] + c * f[2]


def _backward(f: Sequence[Any], dx: Any) -> Any:
    return 0.5 / dx * f[0] + -2.0 / dx * f[1] + 1.5 / dx * f[2]


def _backward_uneven(f: Sequence[Any], dx1: Any, dx2: Any) -> Any:
    a, b, c = dx2 / (dx1 * (dx1 + dx2)), -(dx2 + dx1) / (dx1 * dx2), (2.0 * dx2 + dx1) / (dx2 * (dx1 + dx2))
    return a * f[0] + b * f[1] + c * f[2]


def _steps(name: str, x: Array, axis: int) -> Array:
    """The differences of coordinates. Those of integers are float64, and rounded only afterwards."""
    if x.dtype.kind not in "biu":
        return diff(x, axis=axis)
    trace, axis = Trace(name), normalize_axis_index(axis, x.ndim, name)
    return trace.evaluate(difference(*(trace.value(along(x, axis, *cut), "x") for cut in _NEIGHBOURS)))


def _gaps(f: Array, axis: int, coordinates: Array) -> Array:
    """The distances between coordinates, along `axis` of an array that broadcasts with `f`."""
    if coordinates.shape != (f.shape[axis],):
        raise ValueError(
            f"gradient: a spacing must be a scalar or the {f.shape[axis]} coordinates along axis {axis}, "
            f"but has shape {coordinates.shape}"
        )
    return reshape(_steps("gradient", coordinates, 0), with_length((1,) * f.ndim, axis, -1))


def _slopes(f: Array, axis: int, spacing: Any, edge_order: int) -> Array:
    length = f.shape[axis]
    if length <= edge_order:
        raise ValueError(f"gradient: axis {axis} needs at least {edge_order + 1} elements, but has {length}")
    gaps = _gaps(f, axis, spacing) if isinstance(spacing, Array) and spacing.ndim else None
    is_even = None if gaps is None else reductions.all(gaps == along(gaps, axis, 0, 1))
    result = _core.allocate(f.shape, f.dtype if f.dtype.kind in "fc" else np.float64, f.device)
    working = result.dtype if f.dtype.kind in "iu" else f.dtype

    def apply(even: _Stencil, uneven: _Stencil, points: int, first: int, place: int, count: int) -> None:
        trace = Trace("gradient")

        def window(a: Array, offset: int, dtype: np.dtype[Any] | None = None) -> Any:
            return trace.value(along(a, axis, first + offset, first + offset + count), "f", dtype)

        if is_wide(f.dtype):  # an offset does not change a slope, and a huge one would round the values
            whole = [window(f, k) for k in range(points)]
            offset = where(abs(trace.value(whole[0], "f", working)) < EXACT_LIMIT, 0, whole[0])
            values = [difference(value, offset) for value in whole]
        else:
            values = [window(f, k, working) for k in range(points)]
        if gaps is None:
            is_weak = type(spacing) in (int, float, complex)
            slope = even(values, spacing if is_weak else trace.value(spacing, "varargs"))
        else:
            # NumPy takes the even formula if all gaps are equal. Choosing on the device spares a wait.
            dx = [window(gaps, k) for k in range(points - 1)]
            slope = where(trace.value(is_even, "varargs"), even(values, dx[0]), uneven(values, *dx))
        trace.store(slope, along(result, axis, place, place + count))

    apply(_central, _central_uneven, 3, 0, 1, length - 2)
    if edge_order == 1:
        apply(_one_sided, _one_sided, 2, 0, 0, 1)
        apply(_one_sided, _one_sided, 2, length - 2, length - 1, 1)
    else:
        apply(_forward, _forward_uneven, 3, 0, 0, 1)
        apply(_backward, _backward_uneven, 3, length - 3, length - 1, 1)
    return result


def gradient(
    f: Operand, *varargs: Operand, axis: int | Sequence[int] | None = None, edge_order: int = 1
) -> Any:
    """The slope along each axis by central differences: an array, or a tuple for several axes.

    The spacing is one scalar for all axes, or for each a scalar or an array of coordinates.

    Unlike in NumPy, integers beyond 2**53 are subtracted before they are rounded.
    """
    f = as_array(f, "gradient", "f")
    varargs = tuple(admit(spacing, "gradient", "varargs", f.device) for spacing in varargs)
    for spacing in varargs:
        Trace("gradient", (), f.device).value(spacing, "varargs")
    axes = range(f.ndim) if axis is None else normalize_axis_tuple(axis, f.ndim, "axis")
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and getattr(spacings[0], "ndim", 0) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: got {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order must be 1 or 2, not {edge_order!r}")
    slopes = tuple(
        _core.call_in_ieee_mode(_slopes, f, k, spacing, edge_order)
        for k, spacing in zip(axes, spacings, strict=True)
    )
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(y: Operand, x: Operand | None = None, dx: Operand = 1.0, axis: int = -1) -> Array:
    """The integral along an axis by the trapezoid rule, at points `x` or with spacing `dx`.

    Unlike in NumPy, integers and bools never wrap, and the sum of the areas is exact and rounded once.
    """
    y = as_array(y, "trapezoid", "y")
    axis = normalize_axis_index(axis, y.ndim, "trapezoid")
    run = Pass("trapezoid")
    if x is not None:
        dx = array_on(y.device, x, "trapezoid", "x")
    given: Any = dx.dtype if isinstance(dx, Array) else getattr(run.weak(dx, "dx"), "dtype", dx)
    dtype = np.result_type(np.result_type(y.dtype, given), 2.0)
    if x is not None and isinstance(dx, Array):
        steps = _steps("trapezoid", dx, 0 if dx.ndim == 1 else axis)
        dx = reshape(steps, with_length((1,) * y.ndim, axis, -1)) if dx.ndim == 1 else steps
    working = dtype if y.dtype.kind in "biu" else y.dtype
    later, earlier = (run.value(along(y, axis, *cut), "y", working) for cut in _NEIGHBOURS)
    widths = run.value(dx, "dx", dtype) if x is not None and given.kind in "biu" else run.weak(dx, "dx")
    return reductions.sum(run.finish(widths * (later + earlier) / 2.0), axis)
