"""Sums of products. For floats each is exact, then rounded once. For integers it must fit the dtype."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .. import _ufuncs as u
from .._arguments.array_arguments import as_arrays
from .._arguments.operands import deliver
from .._arrays.axes import expand_dims, moveaxis
from .._arrays.views import ravel
from .._core import (
    IB_LONG_SUM,
    Array,
    Trace,
    check_cast,
    check_output_cast,
    native_dtype,
    plain_dot,
)
from .._runtime.error_modes import UNCHECKED, heed_errstate, integer_bounds, integer_limits, totals_fit
from .._tracing.wide_integers import EXACT_LIMIT, is_wide
from .._typing import Casting, DType, Operand
from ._exact_products import blocks, shapes

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_MANY_TIMES = 4


def _deliver(result: Array, out: Array | None, name: str, casting: Casting = "same_kind") -> Array:
    if type(out) is Array:
        check_output_cast(name, result.dtype, out.dtype, casting)
        result = result.astype(out.dtype, copy=False) if casting == "unsafe" else result
    return deliver(result, out, name)


def _for_reuse(x: Array, other: Array, count: int) -> Array:
    """A CPU sums fastest along memory, so an operand that it will read many times is first laid out so."""
    if x.device != "cpu" or not count or x.shape[-1] < IB_LONG_SUM or x.strides[-1] == x.itemsize:
        return x
    if shapes.repeats_elements(x):
        return x
    pairs = zip_longest(x.shape[::-1], other.shape[::-1], fillvalue=1)
    return x.copy() if math.prod(n for own, n in pairs if own == 1) >= _MANY_TIMES else x


def _surely_fits(a: Array, b: Array, length: int, dtype: np.dtype[Any]) -> bool:
    """Whether the dtypes, or else the extremes, show that the sums of so many products fit."""

    def fits(first: tuple[int, int], second: tuple[int, int]) -> bool:
        products = [m * n for m in first for n in second]
        return totals_fit((min(products), max(products)), length, dtype)

    if not a.size or not b.size or fits(integer_limits(a.dtype), integer_limits(b.dtype)):
        return True
    bounds = integer_bounds(a)
    return fits(bounds, bounds if b is a else integer_bounds(b))


def _largest_magnitude(integers: Array) -> int:
    least, most = integer_bounds(integers)
    return max(-least, most)


def _by_blas(a: Array, b: Array, count: int, dtype: np.dtype[Any], conjugate: bool) -> Array | None:
    """The sum of a * b, if it is a large product of matrices."""
    if dtype.kind == "b" or not (np.can_cast(a.dtype, dtype) and np.can_cast(b.dtype, dtype)):
        return None
    if (matrices := shapes.as_matrices(a, b, count, dtype)) is None:
        return None
    if dtype.kind in "iu":
        largest_sum = _largest_magnitude(a) * _largest_magnitude(b) * matrices.a.shape[2]
        if largest_sum > min(EXACT_LIMIT, integer_limits(dtype)[1]):
            return None
    elif any(is_wide(x.dtype) and _largest_magnitude(x) > EXACT_LIMIT for x in (a, b)):
        return None
    return matrices.restore(blocks.multiply(matrices.a, matrices.b, dtype, conjugate and a.dtype.kind == "c"))


def _contract(
    name: str, a: Array, b: Array, count: int, dtype: DType | None = None, conjugate: bool = False
) -> Array:
    """The sum of a * b over their last `count` axes. The others broadcast."""
    first, second = a.shape[a.ndim - count :], b.shape[b.ndim - count :]
    if first != second:
        raise ValueError(f"{name}: the axes to sum over have lengths {first} and {second}")
    ndim = a.ndim if a.ndim > b.ndim else b.ndim
    natural, trace = np.promote_types(a.dtype, b.dtype), Trace(name)
    if dtype is not None:
        check_cast(name, natural, dtype)
    dtype = natural if dtype is None else native_dtype(dtype)
    may_be_large = ndim > count + 1 and a.size * b.size >= shapes.LEAST_CPU_WORK
    if may_be_large and (result := _by_blas(a, b, count, dtype, conjugate)) is not None:
        return heed_errstate(name, result, a, b)
    if ndim > 1:
        a, b = _for_reuse(a, b, count), _for_reuse(b, a, count)
    bits = (1 << ndim) - (1 << ndim - count)
    x = u.conjugate(trace.value(a, "a")) if conjugate and a.dtype.kind == "c" else a
    if dtype.kind == "b":
        return trace.reduce(trace.value(x, "a") * trace.value(b, "b"), u.add, dtype, bits, False)
    if dtype.kind in "iu" and not UNCHECKED.get() and _surely_fits(a, b, math.prod(first), dtype):
        trace.unchecked()
    return heed_errstate(name, trace.reduce(x, u.add, dtype, bits, False, factor=b), a, b)


def _every_pair(name: str, a: Array, b: Array, a_axes: Sequence[int], b_axes: Sequence[int]) -> Array:
    """The result has the other axes of `a`, then those of `b`."""
    count = len(a_axes)
    if count != len(b_axes):
        raise ValueError(
            f"{name}: {count} axes of one array cannot be summed with {len(b_axes)} of the other"
        )
    a, b = moveaxis(a, a_axes, range(-count, 0)), moveaxis(b, b_axes, range(-count, 0))
    return _contract(name, a[(..., *[None] * (b.ndim - count), *[slice(None)] * count)], b, count)


def tensordot(a: Operand, b: Operand, /, axes: Any = 2) -> Array:
    """The sum of products over some axes of each: the last n and the first n, or a pair of lists.

    Unlike in NumPy, a float result is exact until it is rounded once, and an integer one that does not fit
    its dtype is an IntegerOverflowError.
    """
    a, b = as_arrays("tensordot", {"a": a, "b": b})
    if not isinstance(axes, Sequence):
        if not 0 <= (count := operator.index(axes)) <= min(a.ndim, b.ndim):
            raise ValueError(f"tensordot: cannot sum over {count} axes of shapes {a.shape} and {b.shape}")
        axes = range(-count, 0), range(count)
    first, second = axes
    return _every_pair(
        "tensordot", a, b, normalize_axis_tuple(first, a.ndim), normalize_axis_tuple(second, b.ndim)
    )


def dot(a: Operand, b: Operand, out: Array | None = None) -> Array:
    """The sum of products over the last axis of `a` and the last but one, or the only one, of `b`.

    Unlike in NumPy, a float result is exact until it is rounded once, and an integer one that does not fit
    its dtype is an IntegerOverflowError.
    """
    if out is None and (result := plain_dot("dot", a, b, False)) is not None:
        return result
    a, b = as_arrays("dot", {"a": a, "b": b})
    if a.ndim and b.ndim == 1:
        return _deliver(_contract("dot", a, b, 1), out, "dot")
    axes = ([-1], [b.ndim - 2]) if a.ndim and b.ndim else ([], [])
    return _deliver(_every_pair("dot", a, b, *axes), out, "dot")


def inner(a: Operand, b: Operand, /) -> Array:
    """The sum of products over the last axis of each.

    Unlike in NumPy, a float result is exact until it is rounded once, and an integer one that does not fit
    its dtype is an IntegerOverflowError.
    """
    a, b = as_arrays("inner", {"a": a, "b": b})
    axes = [-1] if a.ndim and b.ndim else []
    return _every_pair("inner", a, b, axes, axes)


def vdot(a: Operand, b: Operand, /) -> Array:
    """The sum of conj(a) * b over the flat arrays.

    Unlike in NumPy, a float result is exact until it is rounded once, and an integer one that does not fit
    its dtype is an IntegerOverflowError.
    """
    if (result := plain_dot("vdot", a, b, True)) is not None:
        return result
    a, b = as_arrays("vdot", {"a": a, "b": b})
    a, b = (a, b) if a.shape == b.shape else (ravel(a), ravel(b))
    return _contract("vdot", a, b, a.ndim, conjugate=True)


def _with_axes(
    name: str,
    product: Callable[[Array, Array], Array],
    operands: Sequence[Array],
    axes: Any,
    counts: tuple[int, int, int],
) -> Array:
    """Follow a generalised ufunc's `axes`, which says where the core axes of each operand and the result are.

    `counts` has their numbers, and `product` wants them last.
    """
    if not isinstance(axes, list):
        raise TypeError(f"{name}: `axes` must be a list, with the axes of each operand and of the result")
    places = [entry if isinstance(entry, tuple) else (entry,) for entry in axes]
    places += [()] * (len(places) == 2)
    if tuple(map(len, places)) != counts:
        raise ValueError(f"{name}: `axes` must have entries of {counts} axes, but is {axes}")
    x1, x2 = (moveaxis(x, own, range(-len(own), 0)) for x, own in zip(operands, places, strict=False))
    return moveaxis(product(x1, x2), range(-counts[2], 0), places[2])


def vecdot(
    x1: Operand,
    x2: Operand,
    /,
    out: Array | None = None,
    *,
    axis: int = -1,
    axes: list[Any] | None = None,
    dtype: DType | None = None,
    keepdims: bool = False,
) -> Array:
    """The sum of conj(x1) * x2 along an axis. The others broadcast.

    Unlike in NumPy, a float result is exact until it is rounded once, and an integer one that does not fit
    its dtype is an IntegerOverflowError.
    """
    if axes is not None:
        if axis != -1:
            raise TypeError("vecdot: give `axis` or `axes`, not both")
        product = functools.partial(vecdot, dtype=dtype, keepdims=keepdims)
        axes = [*axes, -1] if keepdims and isinstance(axes, list) and len(axes) == 2 else axes
        operands = as_arrays("vecdot", {"x1": x1, "x2": x2})
        return _deliver(_with_axes("vecdot", product, operands, axes, (1, 1, int(keepdims))), out, "vecdot")
    x1, x2 = (
        moveaxis(x, normalize_axis_index(axis, x.ndim, "vecdot"), -1)
        for x in as_arrays("vecdot", {"x1": x1, "x2": x2})
    )
    result = _contract("vecdot", x1, x2, 1, dtype, conjugate=True)
    return _deliver(expand_dims(result, axis) if keepdims else result, out, "vecdot")


def _stacks_broadcast(x1: Array, x2: Array) -> bool:
    return all(m == n or 1 in (m, n) for m, n in zip(x1.shape[-3::-1], x2.shape[-3::-1], strict=False))


def matmul(
    x1: Operand,
    x2: Operand,
    /,
    out: Array | None = None,
    *,
    axes: list[Any] | None = None,
    dtype: DType | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """The matrix product, of stacks of matrices too.

    Unlike in NumPy, a float result is exact until it is rounded once, and an integer one that does not fit
    its dtype is an IntegerOverflowError. BLAS or cuBLAS does most of the work of a large product, but the
    bits do not depend on it.
    """
    is_plain = out is None and dtype is None and axes is None and casting == "same_kind"
    if is_plain and (result := plain_dot("matmul", x1, x2, False)) is not None:
        return result
    x1, x2 = as_arrays("matmul", {"x1": x1, "x2": x2})
    if not x1.ndim or not x2.ndim:
        raise ValueError("matmul: an operand has no axes: use * for a scalar")
    if casting != "same_kind":
        loop = np.promote_types(x1.dtype, x2.dtype) if dtype is None else native_dtype(dtype)
        for x in (x1, x2):
            check_cast("matmul", x.dtype, loop, casting)
        x1, x2 = (x if np.can_cast(x.dtype, loop, "same_kind") else x.astype(loop) for x in (x1, x2))
    if axes is not None:
        first, second = min(x1.ndim, 2), min(x2.ndim, 2)
        counts = first, second, first + second - 2
        result = _with_axes("matmul", functools.partial(matmul, dtype=dtype), (x1, x2), axes, counts)
        return _deliver(result, out, "matmul", casting)
    if x2.ndim > 2 and not _stacks_broadcast(x1, x2):
        raise ValueError(f"matmul: stacks of shapes {x1.shape} and {x2.shape} do not broadcast")
    if x2.ndim > 1:
        x1, x2 = (x1[..., None, :], x2.mT[..., None, :, :]) if x1.ndim > 1 else (x1, x2.mT)
    result = _contract("matmul", x1, x2, 1, dtype)
    return _deliver(result, out, "matmul", casting)


def matvec(
    x1: Operand,
    x2: Operand,
    /,
    out: Array | None = None,
    *,
    axes: list[Any] | None = None,
    dtype: DType | None = None,
) -> Array:
    """Each matrix of `x1` times each vector of `x2`.

    Unlike in NumPy, a float result is exact until it is rounded once, and an integer one that does not fit
    its dtype is an IntegerOverflowError.
    """
    x1, x2 = as_arrays("matvec", {"x1": x1, "x2": x2})
    if axes is not None:
        result = _with_axes("matvec", functools.partial(matvec, dtype=dtype), (x1, x2), axes, (2, 1, 1))
        return _deliver(result, out, "matvec")
    if x1.ndim < 2 or x2.ndim < 1:
        raise ValueError(f"matvec: shapes {x1.shape} and {x2.shape} are not of matrices and vectors")
    return _deliver(_contract("matvec", x1, x2[..., None, :], 1, dtype), out, "matvec")


def vecmat(
    x1: Operand,
    x2: Operand,
    /,
    out: Array | None = None,
    *,
    axes: list[Any] | None = None,
    dtype: DType | None = None,
) -> Array:
    """The conjugate of each vector of `x1` times each matrix of `x2`.

    Unlike in NumPy, a float result is exact until it is rounded once, and an integer one that does not fit
    its dtype is an IntegerOverflowError.
    """
    x1, x2 = as_arrays("vecmat", {"x1": x1, "x2": x2})
    if axes is not None:
        result = _with_axes("vecmat", functools.partial(vecmat, dtype=dtype), (x1, x2), axes, (1, 2, 1))
        return _deliver(result, out, "vecmat")
    if x1.ndim < 1 or x2.ndim < 2:
        raise ValueError(f"vecmat: shapes {x1.shape} and {x2.shape} are not of vectors and matrices")
    return _deliver(_contract("vecmat", x1[..., None, :], x2.mT, 1, dtype, conjugate=True), out, "vecmat")
