"""Distinct values, and sets as sorted 1-D arrays. Of elements that are equal, the first stands for all."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _ufuncs as u
from .._arguments.array_arguments import as_arrays, with_length
from .._arguments.operands import as_array
from .._arrays.axes import moveaxis
from .._arrays.creation import arange, ones, zeros
from .._arrays.joining import concatenate
from .._arrays.views import ravel
from .._core import Array, Trace, Traced
from .._indexing.coordinates import flatnonzero
from .._indexing.take_put import take
from .._reductions.reductions import any as any_of
from .._reductions.scans import cumsum
from .._runtime.error_modes import unchecked_integers
from .._tracing.wide_integers import promotion_may_round, require_exact, split
from .._typing import Operand
from .searching import outside, places
from .sorts import byte_offsets, dense, order_by, picked, sort_lines, unsorted

_FEW_KEYS = 8  # up to this many keys take one sort each
_FEW_MEMBERS = 8  # up to this many are compared one by one, in a single pass
_SMALL_TABLE = 2**16  # a lookup table of this many bools costs next to nothing to clear


def _firsts(lines: Array, equal_nan: bool) -> Array:
    """Whether each element differs from the one before it on the last axis."""
    firsts, trace = ones(lines.shape, bool, device=lines.device), Trace("unique")
    x, before = trace.value(lines[..., 1:], "ar"), trace.value(lines[..., :-1], "ar")
    differs = x != before
    if equal_nan and lines.dtype.kind in "fc":
        differs = differs & ~(u.isnan(x) & u.isnan(before))
    trace.store(differs, firsts[..., 1:])
    return firsts


def _pair_ranks(keys: Array) -> Array:
    """Prefix doubling: replace each two neighbouring keys by their joint rank. The first matters most."""
    if len(keys) % 2:
        keys = concatenate([keys, keys[-1:]])
    pair = [keys[1::2], keys[::2]]
    order = order_by("unique", pair)
    parts = [part for key in pair for part in ((key.real, key.imag) if key.dtype.kind == "c" else (key,))]
    rises = zeros(order.shape, bool, device=keys.device)
    for part in parts:
        rises |= _firsts(picked(part, order), True)
    return unsorted(cumsum(rises, -1), order)


def _group_slices(ar: Array, axis: int) -> tuple[Array, Array]:
    """The order of the slices along an axis, and whether each in that order is new."""
    keys = moveaxis(ar, axis, -1).reshape(math.prod(with_length(ar.shape, axis)), ar.shape[axis])
    if not keys.size:
        order = arange(ar.shape[axis], device=ar.device)
        return order, order == 0
    ranks = keys
    while len(ranks) > _FEW_KEYS:
        ranks = _pair_ranks(ranks)
    order = order_by("unique", list(ranks[::-1]))
    return order, any_of(_firsts(picked(keys, order), False), 0)


@unchecked_integers()
def _run_lengths(starts: Array, total: int) -> Array:
    lengths = total - starts
    u.subtract(starts[1:], starts[:-1], out=lengths[:-1])
    return lengths


def _unique(
    ar: Array, index: bool, inverse: bool, counts: bool, axis: int | None, equal_nan: bool
) -> list[Array]:
    if axis is not None:
        order, firsts = _group_slices(ar, axis)
        results = [take(ar, order[firsts], axis)]
    else:
        if index or inverse:
            order = order_by("unique", [ravel(ar)])
        ranked = picked(ravel(ar), order) if index or inverse else sort_lines("unique", ravel(ar))
        firsts = _firsts(ranked, equal_nan)
        results = [ranked[firsts]]
    if index:
        results.append(order[firsts])
    if inverse:
        numbers = cumsum(firsts)
        with unchecked_integers():
            numbers -= 1
        results.append(unsorted(numbers, order).reshape(ar.shape if axis is None else order.shape))
    if counts:
        results.append(_run_lengths(flatnonzero(firsts), firsts.size))
    return results


def unique(
    ar: Operand,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along an axis. They are sorted whatever `sorted` says.

    On request, a tuple adds where each first occurs, the inverse that rebuilds `ar`, and their counts.
    `equal_nan` makes all NaN elements one, but slices that hold a NaN stay apart.

    Unlike in NumPy, the first of -0 and +0 always stands for both.
    """
    ar = as_array(ar, "unique", "ar")
    axis = None if axis is None else normalize_axis_index(axis, ar.ndim, "unique")
    results = _unique(
        ar, return_index, return_inverse, return_counts, None if ar.ndim == 1 else axis, equal_nan
    )
    return tuple(results) if len(results) > 1 else results[0]


class UniqueAllResult(NamedTuple):
    """What `unique_all` returns."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    """What `unique_counts` returns."""

    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    """What `unique_inverse` returns."""

    values: Array
    inverse_indices: Array


def unique_all(x: Operand, /) -> UniqueAllResult:
    """The sorted distinct values, their first indices, the inverse and their counts. Each NaN is distinct."""
    return UniqueAllResult(*unique(as_array(x, "unique_all", "x"), True, True, True, equal_nan=False))


def unique_counts(x: Operand, /) -> UniqueCountsResult:
    """The sorted distinct values, and how often each occurs. Each NaN is distinct."""
    return UniqueCountsResult(*unique(as_array(x, "unique_counts", "x"), False, False, True, equal_nan=False))


def unique_inverse(x: Operand, /) -> UniqueInverseResult:
    """The sorted distinct values, and the indices into them that rebuild `x`. Each NaN is distinct."""
    return UniqueInverseResult(*unique(as_array(x, "unique_inverse", "x"), False, True, equal_nan=False))


def unique_values(x: Operand, /) -> Array:
    """The sorted distinct values. Each NaN is distinct."""
    return _distinct(as_array(x, "unique_values", "x"), equal_nan=False)


def _distinct(x: Array, assume_unique: bool = False, equal_nan: bool = True) -> Array:
    return ravel(x) if assume_unique else _unique(x, False, False, False, None, equal_nan)[0]


def _among_few(trace: Trace, x: Array, members: Array) -> Traced:
    value = trace.value(x, "element")
    found = value == members[0, ...]
    for k in range(1, members.size):
        found = found | (value == members[k, ...])
    return found


def _in_table(trace: Trace, x: Array, members: Array, low: int, high: int) -> Traced:
    """Marks the members in a table of the integers from `low` to `high`, and one that stands for the rest."""

    def offsets(values: Array) -> Array:
        run = Trace("isin").unchecked()
        distance = run.value(values, "element", np.uint64) - low % 2**64
        return run.evaluate(run.value(u.minimum(distance, high - low + 1), "element", np.int64), True)

    table, marking = zeros(high - low + 2, bool, device=x.device), Trace("isin")
    marking.scatter(marking.value(True, "test_elements"), table[0, ...], offsets(members), 0)
    return trace.gather(table[0, ...], offsets(x))


def _in_sorted(trace: Trace, x: Array, members: Array) -> Traced:
    table = sort_lines("isin", dense(members, np.promote_types(x.dtype, members.dtype)))
    offsets = byte_offsets(places("isin", table[:-1], x, False), table.itemsize)
    return trace.gather(table[0, ...], offsets) == x


@unchecked_integers()
def _held_by(dtype: np.dtype[Any], members: Array) -> Array:
    """The members that an element of this dtype could equal, in a dtype that compares with it exactly."""
    if members.dtype.kind == "c":
        members = members.real[members.imag == 0]
    trace = Trace("isin")
    value = trace.value(members, "test_elements", np.float64 if members.dtype.kind == "f" else None)
    if dtype.kind in "fc":
        return members[trace.evaluate(split(value)[1] == 0)].astype(np.float64)
    is_held = ~u.logical_or(*outside(value, dtype)) & (u.floor(value) == value)
    return members[trace.evaluate(is_held)].astype(dtype)


def _isin(x: Array, members: Array, invert: bool) -> Array:
    if promotion_may_round(x.dtype, members.dtype):
        members = _held_by(x.dtype, members)
    integers = x.dtype.kind in "biu" and members.dtype.kind in "biu"
    if not x.size or not members.size:
        return (ones if invert else zeros)(x.shape, bool, device=x.device)
    trace, found = Trace("isin"), None
    if members.size <= _FEW_MEMBERS:
        found = _among_few(trace, x, members)
    elif integers:
        low, high = int(members.min().item()), int(members.max().item())
        if high - low <= max(8 * (x.size + members.size), _SMALL_TABLE):
            found = _in_table(trace, x, members, low, high)
    if found is None:
        found = _in_sorted(trace, x, members)
    return trace.evaluate(~found if invert else found, True)


def isin(
    element: Operand,
    test_elements: Operand,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Literal["sort", "table"] | None = None,
) -> Array:
    """Whether each element equals one of `test_elements`, or with `invert` none. NaN equals nothing.

    Unlike in NumPy, the data decides the method, whatever `assume_unique` and `kind` say, and 64-bit integers
    are compared exactly with any other dtype.
    """
    x, members = as_arrays("isin", {"element": element, "test_elements": test_elements})
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin: kind must be None, 'sort' or 'table', not {kind!r}")
    if kind == "table" and not (x.dtype.kind in "biu" and members.dtype.kind in "biu"):
        raise ValueError(f"isin: kind='table' is for bools and integers, not {x.dtype} and {members.dtype}")
    return _isin(x, ravel(members), invert)


def _joined(function: str, arrays: Sequence[Array]) -> Array:
    """The flat arrays end to end, in the dtype that they promote to, if that keeps distinct values apart."""
    dtype = np.result_type(*(x.dtype for x in arrays))
    return concatenate([require_exact(x, dtype, function) for x in arrays], axis=None)


def union1d(ar1: Operand, ar2: Operand) -> Array:
    """The sorted distinct values that are in either array.

    Unlike in NumPy, a 64-bit integer that the common dtype would round is a ValueError.
    """
    return _distinct(_joined("union1d", as_arrays("union1d", {"ar1": ar1, "ar2": ar2})))


def intersect1d(ar1: Operand, ar2: Operand, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The sorted distinct values that are in both arrays, and on request their first flat index in each.

    Unlike in NumPy, a 64-bit integer that the common dtype would round is a ValueError. The result is right
    even if `assume_unique` is untrue.
    """
    arrays = as_arrays("intersect1d", {"ar1": ar1, "ar2": ar2})
    if not return_indices:
        both = sort_lines("intersect1d", _joined("intersect1d", [_distinct(x) for x in arrays]))
        return both[:-1][both[1:] == both[:-1]]
    (first, from_first), (second, from_second) = (unique(x, return_index=True) for x in arrays)
    both = _joined("intersect1d", [first, second])
    order = order_by("intersect1d", [both])
    both = picked(both, order)
    shared = both[1:] == both[:-1]
    return (
        both[:-1][shared],
        take(from_first, order[:-1][shared]),
        take(from_second, order[1:][shared] - first.size),
    )


def setdiff1d(ar1: Operand, ar2: Operand, assume_unique: bool = False) -> Array:
    """The distinct values of `ar1` that are not in `ar2`: sorted, or with `assume_unique` in their order.

    Unlike in NumPy, 64-bit integers are compared exactly with any other dtype.
    """
    first, second = as_arrays("setdiff1d", {"ar1": ar1, "ar2": ar2})
    first = _distinct(first, assume_unique)
    return first[_isin(first, ravel(second), True)]


def setxor1d(ar1: Operand, ar2: Operand, assume_unique: bool = False) -> Array:
    """The sorted distinct values that are in just one of the arrays.

    Unlike in NumPy, a 64-bit integer that the common dtype would round is a ValueError. The result is right
    even if `assume_unique` is untrue.
    """
    arrays = as_arrays("setxor1d", {"ar1": ar1, "ar2": ar2})
    both = sort_lines("setxor1d", _joined("setxor1d", [_distinct(x) for x in arrays]))
    alone = _firsts(both, False)
    alone[:-1] &= alone[1:]
    return both[alone]
