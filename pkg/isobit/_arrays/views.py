"""The same elements in another shape. Each is a view where the strides allow, as in NumPy."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .. import _core
from .._arguments.operands import as_array
from .._core import Array, Traced, hidden_ufuncs, parse_order
from .._typing import DType, Operand, Order, Shape
from .._ufuncs import where
from .creation import zeros_like
from .layout import axes_to_flatten


def reshape(a: Operand, /, shape: Shape, order: Order = "C", *, copy: bool | None = None) -> Array:
    """`a` in another shape, with its elements read and placed in C or F order. One length may be -1."""
    a = as_array(a, "reshape", "a")
    if order != "C":
        order = parse_order(order, "reshape", "CFA")
        if order == "F" or (order == "A" and a._is_f_contiguous and not a._is_c_contiguous):
            lengths = a._strided(a.shape, [0] * a.ndim)._reshaped(shape)  # only to resolve the shape
            assert lengths is not None
            return a.T._reshape(lengths.shape[::-1], copy).T
    return a._reshape(shape, copy)


def ravel(a: Operand, order: Order = "C") -> Array:
    """`a` flattened in this order: a view if it is contiguous in that order, and otherwise a copy."""
    a = as_array(a, "ravel", "a")
    if order != "C":
        a = a._permuted(axes_to_flatten(a, parse_order(order, "ravel")))
    return a._reshape(-1, not a._is_c_contiguous)


def flatten(x: Array, order: Order = "C") -> Array:
    """A flattened copy, in this order."""
    if order != "C":
        x = x._permuted(axes_to_flatten(x, parse_order(order, "flatten")))
    return x._reshape(-1, True)


def view(x: Array, dtype: DType | None = None) -> Array:
    """The same bytes as another dtype. If its size differs, the last axis changes length.

    Unlike in NumPy, the other byte order is a TypeError, and a view that is not aligned is a ValueError.
    """
    if dtype is None:
        return x[...]
    new = _core.native_dtype(dtype)
    if not np.dtype(dtype).isnative:
        raise TypeError(
            f"view: an isobit array is always in native byte order, so it cannot be viewed as "
            f"{np.dtype(dtype).str}. For those values, write x.view('{new}').byteswap()"
        )
    if new.itemsize == x.itemsize:
        return x._strided(x.shape, x.strides, 0, new)
    if x.ndim == 0:
        raise ValueError(f"view: a 0-d {x.dtype} array cannot be viewed as {new}, whose size differs")
    if x.size and x.shape[-1] != 1 and x.strides[-1] != x.itemsize:
        raise ValueError("view: for a dtype of another size, the last axis must be contiguous")
    length, spare = divmod(x.shape[-1] * x.itemsize, new.itemsize)
    if spare:
        raise ValueError(f"view: {x.shape[-1]} elements of {x.dtype} are no whole number of {new}")
    return x._strided((*x.shape[:-1], length), (*x.strides[:-1], new.itemsize), 0, new)


def transpose(a: Operand, axes: Sequence[int] | None = None) -> Array:
    """A view with the axes in the order given, or reversed."""
    a = as_array(a, "transpose", "a")
    return a.T if axes is None else a._permuted(normalize_axis_tuple(axes, a.ndim, "axes"))


def permute_dims(a: Operand, axes: Sequence[int] | None = None) -> Array:
    """The array API standard's name for `transpose`."""
    return transpose(as_array(a, "permute_dims", "a"), axes)


def swapaxes(a: Operand, axis1: int, axis2: int) -> Array:
    """A view with two axes exchanged."""
    a = as_array(a, "swapaxes", "a")
    axes = list(range(a.ndim))
    first, second = normalize_axis_index(axis1, a.ndim), normalize_axis_index(axis2, a.ndim)
    axes[first], axes[second] = second, first
    return a._permuted(axes)


def matrix_transpose(x: Operand, /) -> Array:
    """A view with the last two axes exchanged."""
    x = as_array(x, "matrix_transpose", "x")
    if x.ndim < 2:
        raise ValueError(f"matrix_transpose: the array needs at least 2 axes, but has {x.ndim}")
    return swapaxes(x, -1, -2)


def _traced_part(x: Traced, name: str) -> Array:
    """The real or imaginary part inside `fuse`. Both become read-only, since they share no memory."""
    part = (
        hidden_ufuncs[name](x)
        if x.dtype.kind == "c"
        else x
        if name == "real"
        else where(True, x.dtype.type(0), x)
    )
    return cast(Array, x._frozen().trace.value(part, "val")._frozen())


def real(val: Operand) -> Array:
    """A view of the real parts."""
    if isinstance(val, Traced):
        return _traced_part(val, "real")
    return as_array(val, "real", "val")._part(False)


def imag(val: Operand) -> Array:
    """A view of the imaginary parts. Those of a real array are zeros that cannot be written to."""
    if isinstance(val, Traced):
        return _traced_part(val, "imag")
    val = as_array(val, "imag", "val")
    return val._part(True) if val.dtype.kind == "c" else zeros_like(val)._readonly()
