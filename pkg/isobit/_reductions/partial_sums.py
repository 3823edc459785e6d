"""Sums, means and variances of data that comes in pieces, with the same bits as for the whole.

Each piece's sums are exported with no rounding, as csrc/math/exact/partial_sum.h lays them out, and stay on
the device.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _ufuncs as u
from .._arrays.broadcasting import broadcast_to
from .._arrays.creation import zeros
from .._arrays.joining import concatenate
from .._core import IB_DD_PLANES, IB_LIMBS, IB_MEAN, IB_TOTAL, IB_VARIANCE, Array, Trace
from .reductions import axis_bits

_MOMENTS = {"sum": IB_TOTAL, "mean": IB_MEAN, "var": IB_VARIANCE, "std": IB_VARIANCE}


class _Sum(NamedTuple):
    """One exact sum for each element of the result. Each part has a first axis of rows, which add up."""

    values: Array
    errors: Array
    entries: Array


def _exported(export: Callable[[int], Array], room: int) -> _Sum:
    """Call `export(planes)`, with more planes each time, until every superaccumulator fits in them."""
    while True:
        planes = export(IB_DD_PLANES + min(room, IB_LIMBS) + 1)
        used = planes.any(axis=tuple(range(1, planes.ndim))).tolist()
        if not used[-1]:
            break
        del planes
        room = 2 * room + 4

    def without_zeros(first: int, end: int) -> Array:
        return planes[first : max((k + 1 for k in range(first, end) if used[k]), default=first)].copy()

    return _Sum(without_zeros(0, 2), without_zeros(2, IB_DD_PLANES), without_zeros(IB_DD_PLANES, len(used)))


def _nothing(x: Array, axes: tuple[int, ...]) -> _Sum:
    no_rows = zeros((0, *(1 if k in axes else n for k, n in enumerate(x.shape))), device=x.device)
    return _Sum(no_rows, no_rows, no_rows)


def _total(name: str, x: Array, axes: tuple[int, ...], *, squared: bool = False) -> _Sum:
    def export(planes: int) -> Array:
        trace = Trace(name)
        value = trace.value(x, "a")
        factor = value if squared else None
        return trace.reduce(value, u.add, np.float64, axis_bits(axes), True, factor=factor, planes=planes)

    # Spare planes, up to 1/64 of the data's size, cost less than a second pass.
    return _exported(export, math.prod(x.shape[k] for k in axes) // 64) if x.size else _nothing(x, axes)


def _padded(part: Array, rows: int) -> Array:
    padding = broadcast_to(zeros((), device=part.device), (rows - len(part), *part.shape[1:]))
    return padding if not len(part) else part if len(part) == rows else concatenate([part, padding])


def _add_rows(name: str, sums: Sequence[_Sum], count: int, dtype: np.dtype[Any], **how: Any) -> Array:
    """Add up the rows of the sums, and round once. Only the first sum may have error terms."""
    trace, rows = Trace(name), max(1, *(len(part) for each in sums for part in each))
    errors = trace.value(_padded(sums[0].errors, rows), "a") if len(sums[0].errors) else None
    pairs = [trace.value(_padded(part, rows), "a") for each in sums for part in (each.values, each.entries)]
    return trace.reduce(pairs[0], u.add, dtype, 1, False, partial=(count, errors, *pairs), **how)


def _stacked(sums: Sequence[_Sum]) -> _Sum:
    return _Sum(*(concatenate(parts) for parts in zip(*sums, strict=True)))


def _merged(name: str, sums: Sequence[_Sum]) -> _Sum:
    stack = _stacked(sums)
    if not any(part.size for part in stack):
        return _Sum(*(part[:0] for part in stack))
    return _exported(
        lambda planes: _add_rows(name, [stack], 1, np.dtype(np.float64), planes=planes),
        max(len(each.entries) for each in sums),
    )


@dataclass(frozen=True)
class Partial:
    """The exact sums of some pieces. `name` is sum, mean, var or std, and `dtype` is float or complex."""

    name: str
    dtype: np.dtype[Any]
    count: int
    sums: tuple[_Sum, ...]  # of the squares (for a variance), then of the real and imaginary parts

    @classmethod
    def of(cls, name: str, x: Array, axes: tuple[int, ...], dtype: np.dtype[Any]) -> "Partial":
        parts = [x.real, x.imag] if x.dtype.kind == "c" else [x]
        if _MOMENTS[name] == IB_VARIANCE:
            squares = _stacked([_total(name, part, axes, squared=True) for part in parts])
            sums = [squares, *(_total(name, part, axes) for part in parts)]
        else:
            sums = [_total(name, parts[0], axes)]
            if dtype.kind == "c":
                sums.append(_total(name, x.imag, axes) if x.dtype.kind == "c" else _nothing(x, axes))
        return cls(name, dtype, math.prod(x.shape[k] for k in axes), tuple(sums))

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for each in self.sums for part in each)


def merge(partials: Sequence[Partial]) -> Partial:
    """Merge several partial results into one, about as small as each."""
    name, dtype = partials[0].name, partials[0].dtype
    sums = tuple(_merged(name, alike) for alike in zip(*(each.sums for each in partials), strict=True))
    return Partial(name, dtype, sum(each.count for each in partials), sums)


def finish(partials: Sequence[Partial], ddof: float = 0) -> Array:
    """The result for all their pieces, with the reduced axes kept."""
    name, dtype, count = partials[0].name, partials[0].dtype, sum(each.count for each in partials)
    sums = [_stacked(alike) for alike in zip(*(each.sums for each in partials), strict=True)]
    how = {"moment": _MOMENTS[name], "ddof": ddof, "root": name == "std"}
    if dtype.kind != "c":
        return _add_rows(name, sums, count, dtype, **how)
    real, imag = (_add_rows(name, [each], count, np.finfo(dtype).dtype, **how) for each in sums)
    result = real.astype(dtype)
    result.imag[...] = imag
    return result
