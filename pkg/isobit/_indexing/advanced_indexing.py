"""Indexing by masks and integer arrays.

Reading by integers is one pass, which checks the indices as it gathers, unless each index picks a long row.
Then, and for a write, they first become byte offsets in a pass of their own. So a bad one is an IndexError
before anything is written.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from .. import _ufuncs as u
from .._arguments.array_arguments import array_on
from .._arguments.operands import is_foreign_gpu_array
from .._arrays.broadcasting import stretched
from .._arrays.conversion import asarray
from .._arrays.creation import zeros
from .._core import (
    IB_MANY_WRITES,
    IB_MAX_KEYS,
    IB_SHORT_ROW,
    IB_SMALL_GATHER,
    Array,
    Trace,
    Traced,
    compact,
    spans_overlap,
    ufunc,
    where_true,
)
from .._tracing import lookups

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_WHOLE = slice(None)
_WRITES_PER_BACKUP_ELEMENT = 8


def index_array(item: Any, device: str, function: str) -> Array:
    """An index as a device array of integers or bools. Unlike other operands, it may be host data."""
    if isinstance(item, Array) or is_foreign_gpu_array(item):
        array = array_on(device, item, function, "indices")
    else:
        try:
            array = asarray(item, device=device)
        except (TypeError, OverflowError) as error:
            raise IndexError(f"{function}: a {type(item).__name__} is not a valid index ({error})") from None
        if array.size == 0 and isinstance(item, list | tuple | range):
            return array.astype(np.int64)
    if array.dtype.kind not in "biu":
        raise IndexError(
            f"{function}: only integers, slices, ..., None and arrays of integers or bools are valid "
            f"indices, not {array.dtype}"
        )
    return array


def _out_of_bounds(indices: Array, axis: int, length: int) -> IndexError | None:
    low, high = indices.min().item(), indices.max().item()
    if low >= -length and high < length:
        return None
    return IndexError(
        f"index {high if high >= length else low} is out of bounds for axis {axis} with size {length}"
    )


class Axis(NamedTuple):
    """An axis of the indexed array, and the integers that index it."""

    indices: Array
    number: int
    length: int
    stride: int


def _broadcast_shape(function: str, arrays: list[Array]) -> tuple[int, ...]:
    shapes = [array.shape for array in arrays]
    try:
        return shapes[0] if len(set(shapes)) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " ".join(map(str, shapes))
        raise IndexError(f"{function}: indices of shapes {listed} could not be broadcast together") from None


def _evaluate(value: Traced, axes: list[Axis]) -> Array:
    """The value in C order. If one of the axes' indices is out of range, the error says which."""
    try:
        return value.trace.evaluate(value, True)
    except IndexError as error:
        raise next(filter(None, (_out_of_bounds(*axis[:3]) for axis in axes)), error) from None


def checked_offsets(function: str, axes: list[Axis], known: list[Array]) -> Array:
    """Check the axes' indices, and add their byte offsets to the `known` ones. The sum is in C order."""
    trace = Trace(function, _broadcast_shape(function, [axis.indices for axis in axes] + known)).unchecked()
    terms = [trace.value(offsets, "indices") for offsets in known] + [trace.offset(*axis) for axis in axes]
    return _evaluate(sum(terms[1:], terms[0]), axes)


def _repeats_offsets(count: int, repeats: int) -> bool:
    """Whether so many indices, each for so many elements, are worth a pass that computes each offset once."""
    return repeats > IB_SHORT_ROW and count * repeats > IB_SMALL_GATHER


def _gather(trace: Trace, origins: Array, axes: list[Axis], trailing: int) -> Array:
    """The origins moved by the axes' indices, which are broadcast along so many trailing axes."""
    trace.unchecked()
    widen = (..., *[None] * trailing)
    terms = [trace.offset(indices[widen] if trailing else indices, *rest) for indices, *rest in axes]
    return _evaluate(trace.gather(origins, sum(terms[1:], terms[0])), axes)


def _is_integer(item: Any) -> bool:
    if isinstance(item, (Array, np.ndarray, np.generic)):
        return item.ndim == 0 and item.dtype.kind in "iu"
    return hasattr(type(item), "__index__") and not isinstance(item, bool) and not hasattr(item, "__len__")


def _axes_used(item: Any) -> int:
    return (
        0
        if item is None or item is ...
        else item.ndim
        if isinstance(item, Array) and item.dtype == bool
        else 1
    )


def _fitted_mask(mask: Array, shape: tuple[int, ...], axis: int) -> Array:
    """As in NumPy, an empty axis of a mask matches any length."""
    if any(own not in (0, length) for own, length in zip(mask.shape, shape, strict=True)):
        raise IndexError(
            f"a mask of shape {mask.shape} does not match the array's {shape} from axis {axis} on"
        )
    return mask if mask.shape == shape else zeros(shape, bool, device=mask.device)


class Key:
    """A key, split into a view by its slices and the arrays that index that view's axes."""

    def __init__(self, function: str, x: Array, key: Any) -> None:
        self.function = function
        self.arrays: list[tuple[int, int, Array]] = []  # the first axis of the view, that of x, and the array
        items = [
            item
            if item is None or item is ... or isinstance(item, slice) or _is_integer(item)
            else index_array(item, x.device, function)
            for item in (key if isinstance(key, tuple) else (key,))
        ]
        used = sum(map(_axes_used, items))
        if used > x.ndim:
            raise IndexError(f"too many indices: the array has {x.ndim} axes, but {used} were indexed")
        basic: list[Any] = []
        places: list[int] = []  # in the key, of what is not a slice
        axis = source = self.start = 0
        for place, item in enumerate(items):
            width = x.ndim - used if item is ... else _axes_used(item)
            if _is_integer(item) or isinstance(item, Array):
                self.start = self.start if places else axis
                places.append(place)
            if _is_integer(item):
                basic.append(item)
            elif isinstance(item, Array):
                if item.dtype == bool:
                    item = _fitted_mask(item, x.shape[source : source + width], source)
                self.arrays.append((axis, source, item if width else item[None]))
                basic += [_WHOLE] * width or [None]
                axis += width or 1
            else:
                basic.append(item)
                axis += 1 if item is None else width
            source += width
        if places and places[-1] - places[0] >= len(places):
            self.start = 0  # as in NumPy, index arrays that are separated by a slice put their axes first
        self.view = x[(*basic,) if any(item is ... for item in basic) else (*basic, ...)]
        indexed = {axis + k for axis, _, array in self.arrays for k in range(_axes_used(array))}
        self.others = [axis for axis in range(self.view.ndim) if axis not in indexed]

    def lone_mask(self) -> Array | None:
        """The key's only array if that is a mask, shaped to broadcast with the view."""
        if len(self.arrays) != 1 or self.arrays[0][2].dtype != bool:
            return None
        axis, _, mask = self.arrays[0]
        return mask[(..., *[None] * (self.view.ndim - axis - mask.ndim))]

    def suits_one_pass(self) -> bool:
        if not (self.view.size and 0 < len(self.arrays) <= IB_MAX_KEYS):
            return False
        repeats = math.prod(self.view.shape[axis] for axis in self.others)
        return all(a.dtype != bool and not _repeats_offsets(a.size, repeats) for *_, a in self.arrays)

    def integer_axes(self) -> list[Axis]:
        shape, strides = self.view.shape, self.view.strides
        return [Axis(a, source, shape[k], strides[k]) for k, source, a in self.arrays if a.dtype != bool]

    def offsets(self) -> Array:
        strides, axes = self.view.strides, self.integer_axes()
        known = [where_true(a, strides[k : k + a.ndim])[0] for k, _, a in self.arrays if a.dtype == bool]
        if not self.arrays:
            return zeros((), np.int64, device=self.view.device)
        return known[0] if len(known) == 1 and not axes else checked_offsets(self.function, axes, known)

    def result_shape(self, offsets: Array) -> tuple[int, ...]:
        lengths = [self.view.shape[axis] for axis in self.others]
        return (*lengths[: self.start], *offsets.shape, *lengths[self.start :])

    def origins(self) -> Array:
        """Where the offsets count from: the view with every indexed axis at 0. It must not be empty."""
        return self.view[(*(_WHOLE if axis in self.others else 0 for axis in range(self.view.ndim)), ...)]

    def origins_around(self, ndim: int) -> Array:
        """The origins, with new axes where the result has the `ndim` axes of the indices."""
        return self.origins()[(*[_WHOLE] * self.start, *[None] * ndim, ...)]

    def aligned(self, offsets: Array) -> tuple[Array, Array]:
        """The origins and the offsets, which broadcast to the result's shape."""
        after = [None] * (len(self.others) - self.start)
        return self.origins_around(offsets.ndim), offsets[(..., *after)]

    def write(self, offsets: Array, scatter: Callable[[bool], None], can_fail: bool = False) -> None:
        """Call `scatter(has_backup)`, and restore the array if that raises.

        Ctrl-C can stop only a scatter that has a backup, so one is made if it costs little beside the writes.
        """
        view, count = self.view, math.prod(self.result_shape(offsets))
        is_long = count > max(_WRITES_PER_BACKUP_ELEMENT * view.size, IB_MANY_WRITES) and view.device == "cpu"
        if not (can_fail or is_long):
            return scatter(False)
        trace, is_whole = Trace(self.function), view.size <= count
        saved = view.copy() if is_whole else trace.evaluate(trace.gather(*self.aligned(offsets)))
        try:
            scatter(True)
        except BaseException:
            if is_whole:
                view[...] = saved
            else:
                trace = Trace(self.function)
                trace.scatter(trace.value(saved, "a"), *self.aligned(offsets), 0)
            raise

    def write_in_order(
        self,
        trace: Trace,
        offsets: Array,
        value: Array,
        dtype: np.dtype[Any],
        *op: ufunc,
        can_fail: bool = False,
    ) -> None:
        """Scatter `value`, which has the result's shape, in the order of the indices."""
        own = range(self.start, self.start + offsets.ndim)
        origins = self.origins()
        value = value._permuted([*range(own.start), *range(own.stop, value.ndim), *own])
        span = 1 + sum(
            abs(self.view.strides[k]) * (self.view.shape[k] - 1)
            for k in range(self.view.ndim)
            if k not in self.others
        )
        term: Traced = trace.value(value.reshape(*origins.shape, offsets.size), "value", dtype)
        if op and dtype == np.float16 and op[0] not in (u.nextafter, u.spacing):
            term = trace.value(term, "value", np.float32)
        places = origins[..., None], offsets.reshape(-1)
        self.write(offsets, lambda saved: trace.scatter(term, *places, span, *op, has_backup=saved), can_fail)

    def fitted(self, value: Array, shape: tuple[int, ...]) -> Array:
        """The value broadcast to the result's shape, and copied first if it overlaps the target."""
        if not self.view._writeable:
            raise ValueError(f"{self.function}: the array is read-only")
        extra = max(value.ndim - len(shape), 0)
        if value.size and self.view.size and spans_overlap(value, self.view):
            value = value.copy()
        if value.shape == shape:
            return value
        if any(
            n not in (1, wanted)
            for n, wanted in zip(value.shape[::-1], (*shape[::-1], *[1] * extra), strict=False)
        ):
            raise ValueError(
                f"{self.function}: a value of shape {value.shape} does not fit a selection of shape {shape}"
            )
        return stretched(value[(*[0] * extra, ...)], shape, self.function)


def get(x: Array, key: Any, function: str = "indexing") -> Array:
    """`x[key]`, for a key that holds a mask or an integer array."""
    if type(key) is list and function == "indexing":
        return x[index_array(key, x.device, function)]  # which csrc/python/advanced_indexing.c may know
    trace = Trace(function)
    if (fused := lookups.trace_of_key(key)) is not None:
        return cast(Array, lookups.index(fused, x, key))
    parsed = Key(function, x, key)
    mask = parsed.lone_mask()
    if mask is not None and not parsed.others:
        return compact(function, parsed.view, mask)
    if parsed.suits_one_pass():
        axes = parsed.integer_axes()
        ndim = len(_broadcast_shape(function, [axis.indices for axis in axes]))
        if not parsed.others:
            return _evaluate(trace.lookup(parsed.view, tuple(axis.indices for axis in axes)), axes)
        return _gather(trace, parsed.origins_around(ndim), axes, len(parsed.others) - parsed.start)
    offsets = parsed.offsets()
    if 0 in (shape := parsed.result_shape(offsets)):
        return zeros(shape, x.dtype, device=x.device)
    return trace.evaluate(trace.gather(*parsed.aligned(offsets)), True)


def put(x: Array, key: Any, value: Any, function: str = "assignment") -> None:
    """`x[key] = value`. Where an index repeats, its last value stays."""
    parsed, trace = Key(function, x, key), Trace(function, (), x.device)
    mask, term = parsed.lone_mask(), trace.value(value, "value", x.dtype)
    if mask is not None and not trace.shape:
        trace.store(u.where(trace.value(mask, "mask"), term, parsed.view), parsed.view)
        return
    value = value if isinstance(value, Array) else trace.evaluate(term)
    offsets = parsed.offsets()
    order_matters = mask is None and value.size > 1 and offsets.size > 1
    value = parsed.fitted(value, parsed.result_shape(offsets))
    trace = Trace(function)
    if value.size and order_matters:
        parsed.write_in_order(trace, offsets, value, x.dtype)
    elif value.size:
        term = trace.value(value, "value")
        parsed.write(
            offsets, lambda saved: trace.scatter(term, *parsed.aligned(offsets), 0, has_backup=saved)
        )
