"""The same elements in another shape. Each is a view where the strides allow, as in NumPy."""

from collections.abc import Sequence

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from . import _ingest
from ._core import Array
from ._creation import zeros_like
from ._operands import as_array
from ._typing import Operand, Shape


def reshape(a: Operand, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """`a` in another shape, in C order. One length may be -1."""
    a = as_array(a, "reshape", "a")
    view = a._reshaped(shape)
    if view is not None and not copy:
        return view
    if copy is not None and not copy:
        raise ValueError(
            f"reshape: copy=False, but an array with strides {a.strides} needs a copy for that shape"
        )
    return reshape(_ingest.copy(a), shape)


def ravel(a: Operand) -> Array:
    """`a` as one axis, in C order."""
    return reshape(as_array(a, "ravel", "a"), -1)


def transpose(a: Operand, axes: Sequence[int] | None = None) -> Array:
    """A view with the axes in the order given, or reversed."""
    a = as_array(a, "transpose", "a")
    return a._permuted(range(a.ndim)[::-1] if axes is None else normalize_axis_tuple(axes, a.ndim, "axes"))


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


def real(val: Operand) -> Array:
    """A view of the real parts."""
    return as_array(val, "real", "val")._part(False)


def imag(val: Operand) -> Array:
    """A view of the imaginary parts. Those of a real array are zeros that cannot be written to."""
    val = as_array(val, "imag", "val")
    return val._part(True) if val.dtype.kind == "c" else zeros_like(val)._readonly()
