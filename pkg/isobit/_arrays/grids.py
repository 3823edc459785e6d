"""Arrays of coordinates."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._arguments.array_arguments import array_list, assign, device_like, with_length
from .._arguments.operands import host_number
from .._core import Array, Trace
from .._publishing import unexported
from .._typing import DType, Operand
from .broadcasting import as_lengths, stretched
from .conversion import copy as copy_of
from .creation import arange
from .views import reshape


def _on_axis(line: Array, axis: int, ndim: int) -> Array:
    return reshape(line, with_length((1,) * ndim, axis, line.size))


def meshgrid(
    *xi: Operand, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Array, ...]:
    """Coordinate arrays for a grid, from the coordinates along each of its axes.

    With `indexing="xy"`, the first input varies along the rows. Unlike NumPy's, the broadcast views of
    `copy=False` are read-only.
    """
    lines = array_list(xi, "meshgrid", "xi")
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(lines)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    grids = [_on_axis(line, axis, len(lines)) for line, axis in zip(lines, axes, strict=True)]
    if not sparse:
        shape = tuple(lines[axis].size for axis in axes)
        grids = [stretched(grid, shape, "meshgrid") for grid in grids]
    return tuple(map(copy_of, grids) if copy else grids)


def _grid(
    function: str,
    shape: tuple[int, ...],
    line: Callable[[int], Array],
    dtype: DType,
    sparse: bool,
    device: str | None,
) -> Any:
    """A grid whose coordinates along each axis are `line(axis)`."""
    if sparse:
        return tuple(_on_axis(line(axis), axis, len(shape)) for axis in range(len(shape)))
    result = _core.allocate((len(shape), *shape), dtype, device)
    for axis in range(len(shape) if result.size else 0):
        assign(result[axis], _on_axis(line(axis), axis, len(shape)), function, "dimensions")
    return result


def indices(
    dimensions: Sequence[int], dtype: DType = int, sparse: bool = False, *, device: str | None = None
) -> Any:
    """Each element's index along each axis: one array with a leading axis, or a tuple if `sparse`."""
    shape = as_lengths(dimensions, "indices")
    return _grid(
        "indices", shape, lambda k: arange(shape[k], dtype=dtype, device=device), dtype, sparse, device
    )


def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DType = float,
    device: str | None = None,
    like: Array | None = None,
    **kwargs: Any,
) -> Any:
    """`function` called once, with an array of indices for each axis."""
    device = device if like is None else device_like("fromfunction", like, device)
    return function(*indices(shape, dtype, device=device), **kwargs)


class _SliceRange:
    """The points that a slice stands for. An imaginary step is a number of points that includes the stop."""

    def __init__(self, key: object, function: str) -> None:
        if not isinstance(key, slice) or key.stop is None:
            raise TypeError(f"{function}: each index must be a slice with a stop, not {key!r}")

        def number(value: Any, name: str) -> Any:
            return value if isinstance(value, np.number) else host_number(value, function, name)

        self.start = number(0 if key.start is None else key.start, "start")
        self.stop = number(key.stop, "stop")
        self.is_counted = isinstance(key.step, complex | np.complexfloating)
        given = abs(key.step) if self.is_counted else number(1 if key.step is None else key.step, "step")
        self.numbers = (self.start, self.stop, given)
        if self.is_counted:
            self.count = int(given)
            self.step = 1 if self.count == 1 else (self.stop - self.start) / float(self.count - 1)
        elif given == 0:
            raise ZeroDivisionError(f"{function}: the step is zero")
        else:
            self.count, self.step = max(math.ceil((self.stop - self.start) / given), 0), given

    def points(self, function: str, dtype: DType) -> Array:
        trace = Trace(function, self.count)
        position = trace.value(trace.index(), "step", dtype)
        return trace.evaluate(trace.value(position * self.step + self.start, "step", dtype))


@unexported
class Grid:
    """The type of `mgrid` and `ogrid`, which make coordinate grids when indexed with slices."""

    def __init__(self, name: str, doc: str, *, sparse: bool) -> None:
        self._name, self.__doc__, self._sparse = name, doc, sparse

    def __repr__(self) -> str:
        return f"isobit.{self._name}"

    def __reduce__(self) -> str:
        return self._name

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        return _core.call_in_ieee_mode(self._build, key)

    def _build(self, key: slice | tuple[slice, ...]) -> Any:
        name = self._name
        if not isinstance(key, tuple):
            span = _SliceRange(key, name)
            return (
                span.points(name, np.result_type(*span.numbers)) if span.is_counted else arange(*span.numbers)
            )
        spans = [_SliceRange(item, name) for item in key]
        dtype = np.result_type(0, *(number for span in spans for number in span.numbers))
        shape = tuple(span.count for span in spans)
        return _grid(name, shape, lambda axis: spans[axis].points(name, dtype), dtype, self._sparse, None)


mgrid = Grid(
    "mgrid",
    "A full grid from slices: `y, x = mgrid[:4, 0:1:5j]`. Unlike in NumPy, the bounds must be scalars.",
    sparse=False,
)
ogrid = Grid("ogrid", "A grid from slices, as arrays that broadcast: `y, x = ogrid[:4, :5]`.", sparse=True)
