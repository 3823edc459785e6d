"""Statistics of a traced value along some axes, from the lines, select and clip primitives."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._core import Array, Trace, Traced
from .._reductions.reductions import axis_bits
from .._runtime.error_modes import unchecked_integers
from .._typing import DType


def working_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The float in which values are ranked. It holds them exactly, unless they are 64-bit integers."""
    return np.promote_types(dtype, np.float32)


def line_length(shape: tuple[int, ...], axes: tuple[int, ...]) -> int:
    return math.prod(shape[axis] for axis in axes)


def kept_shape(shape: tuple[int, ...], axes: tuple[int, ...], keepdims: bool = True) -> tuple[int, ...]:
    return tuple(1 if k in axes else n for k, n in enumerate(shape) if keepdims or k not in axes)


def statistics(value: Traced, axes: tuple[int, ...], wanted: Mapping[int, DType], **rule: Any) -> list[Array]:
    """Run the trace, for statistics such as `_core.IB_MEDIAN`. `rule` is the keywords of `Trace.statistics`.

    Each result keeps the axes, after the first axis of `ranks` if there are any. Lines may not be empty.
    The value is float32 or float64, or with `ranks` also int64.
    """
    trace, ranks = value.trace, rule.get("ranks")
    shape = kept_shape(trace.shape, axes)
    stacked = (1 if ranks is None else len(ranks), *shape)
    results = {which: _core.allocate(stacked, dtype, trace.device) for which, dtype in wanted.items()}
    outputs = tuple(map(results.get, range(_core.IB_STATISTIC_COUNT)))
    trace.statistics(value, axis_bits(axes), outputs, **rule)
    return [result.reshape(shape) if ranks is None else result for result in results.values()]


def rankable(value: Traced) -> Traced:
    """In a dtype that `statistics` ranks, and that `restored` takes back."""
    trace = value.trace.unchecked()
    if value.dtype == np.uint64:
        return trace.value(value, "a", np.int64) ^ -(2**63)
    return trace.value(value, "a", value.dtype if value.dtype == np.int64 else working_dtype(value.dtype))


def at_ranks(name: str, a: Array, axes: tuple[int, ...], ranks: Array, **rule: bool) -> list[Array]:
    """The values at the ranks and after them, in a dtype that `restored` takes back to that of `a`."""
    value = rankable(Trace(name).value(a, "a"))
    wanted = dict.fromkeys([_core.IB_AT_RANK, _core.IB_AFTER_RANK], value.dtype)
    return statistics(value, axes, wanted, ranks=ranks, **rule)


@unchecked_integers()
def restored(trace: Trace, found: Array, dtype: np.dtype[Any]) -> Traced:
    value = trace.value(found, "a")
    return trace.value(value ^ -(2**63) if dtype == np.uint64 else value, "a", dtype)
