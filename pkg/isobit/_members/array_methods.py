"""The methods and operators of Array that are not also functions of the namespace."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._arguments.operands import is_ours_to_refuse
from .._arrays import conversion, views
from .._core import Array
from .._indexing import take_put
from .._math import elementwise
from .._reductions import reductions
from .._typing import Order
from .._ufuncs import conjugate
from ..linalg import _contraction
from .host_values import item

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_OPERANDS = Array, int, float, complex, np.generic


def nbytes(x: Array) -> int:
    """The bytes in all elements."""
    return x.size * x.dtype.itemsize


def set_real(x: Array, value: Any) -> None:
    views.real(x)[...] = value


def set_imag(x: Array, value: Any) -> None:
    views.imag(x)[...] = value


def shallow_copy(x: Array) -> Array:
    return conversion.copy(x)


def deep_copy(x: Array, memo: dict[int, Any]) -> Array:
    return conversion.copy(x)


def contains(x: Array, value: Any) -> Any:
    return reductions.any(x == value).item()


def rounded(x: Array, decimals: int | None = None) -> Any:
    return round(item(x)) if decimals is None else elementwise.round(x, decimals)


def to_html(x: Array) -> str:
    from . import display  # slow to import, and only Jupyter needs it

    return display.to_html(x)


def iterate_backwards(x: Array) -> Iterator[Array]:
    return iterate(x[::-1] if x.ndim else x)


def iterate(x: Array) -> Iterator[Array]:
    if not x.ndim:
        raise TypeError("iteration over a 0-d array")
    return (x[k] for k in range(len(x)))


def reshape(x: Array, length: Any, *lengths: Any, order: Order = "C", copy: bool | None = None) -> Array:
    """The array in another shape: a view if the strides allow. One length may be -1."""
    shape = (length, *lengths) if lengths else length
    return x._reshape(shape, copy) if order == "C" else views.reshape(x, shape, order, copy=copy)


def transpose(x: Array, *axes: Any) -> Array:
    """A view with the axes in the order given, or reversed."""
    if len(axes) > 1:
        try:
            return x._permuted(axes)
        except (TypeError, ValueError):
            pass  # the function takes negative axes, and names each fault
    return views.transpose(x, axes[0] if len(axes) == 1 else axes) if axes else x.T


def fill(x: Array, value: Any) -> None:
    """Set every element to `value`."""
    x[...] = value


def conj(x: Array) -> Array:
    """The complex conjugate."""
    return conjugate(x) if x.dtype.kind == "c" else x


def compress(x: Array, condition: Any, axis: int | None = None, out: Array | None = None) -> Array:
    """The slices along an axis, or the elements of the flat array, where a 1-D condition holds."""
    return take_put.compress(condition, x, axis, out)


def _operate(function: Callable[..., Any], *operands: Any) -> Any:
    """As the operators in C do, defer to a type that is neither an operand nor data to refuse."""
    for x in operands:
        if not (isinstance(x, _OPERANDS) or is_ours_to_refuse(x)):
            return NotImplemented
    return function(*operands)


def divmod_operator(x: Array, y: Any) -> Any:
    return _operate(elementwise.divmod, x, y)


def divmod_reflected(x: Array, y: Any) -> Any:
    return _operate(elementwise.divmod, y, x)


def matmul_operator(x: Array, y: Any) -> Any:
    return _contraction.matmul(x, y) if type(y) is Array else _operate(_contraction.matmul, x, y)


def matmul_reflected(x: Array, y: Any) -> Any:
    return _operate(_contraction.matmul, y, x)


def matmul_in_place(x: Array, y: Any) -> Any:
    return _operate(_contraction.matmul, x, y, x)
