"""The array API standard's forms of three of NumPy's functions, which work on the last axes."""

from .._arguments.array_arguments import as_arrays
from .._arguments.operands import as_array
from .._core import Array
from .._indexing import diagonals
from .._typing import DType, Operand
from . import _products


def diagonal(x: Operand, /, *, offset: int = 0) -> Array:
    """A diagonal of each matrix in the last two axes."""
    return diagonals.diagonal(as_array(x, "diagonal", "x"), offset, -2, -1)


def trace(x: Operand, /, *, offset: int = 0, dtype: DType | None = None) -> Array:
    """The sum of a diagonal of each matrix in the last two axes, as exact as `sum`."""
    return diagonals.trace(as_array(x, "trace", "x"), offset, -2, -1, dtype)


def cross(x1: Operand, x2: Operand, /, *, axis: int = -1) -> Array:
    """The cross product of vectors of three elements along an axis."""
    first, second = as_arrays("cross", {"x1": x1, "x2": x2})
    return _products.cross(first, second, axis=axis)
