"""The way to the lines and select primitives, which take statistics of a traced value along some axes."""

import enum
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._core import Array, Trace, Traced
from .._reductions.reductions import axis_bits
from .._runtime.error_modes import unchecked_integers
from .._typing import DType

MAX_SORTED = _core.IB_MAX_SORTED_LINE  # the longest line that the primitive clips


class Statistic(enum.IntEnum):
    """ib_statistic in math/order/request.h."""

    MEDIAN = _core.IB_MEDIAN
    AT_RANK = _core.IB_AT_RANK
    AFTER_RANK = _core.IB_AFTER_RANK
    LOW_BOUND = _core.IB_LOW_BOUND
    HIGH_BOUND = _core.IB_HIGH_BOUND
    KEPT_COUNT = _core.IB_KEPT_COUNT
    KEPT_SUM = _core.IB_KEPT_SUM
    KEPT_MEAN = _core.IB_KEPT_MEAN
    KEPT_MEDIAN = _core.IB_KEPT_MEDIAN
    KEPT_STD = _core.IB_KEPT_STD


class Rule(NamedTuple):
    """ib_line_rule in math/order/request.h."""

    rounds: int = 0
    sigma_lower: float = 0
    sigma_upper: float = 0
    ddof: float = 0
    skips_nan: bool = True
    warns: bool = False
    about_mean: bool = False
    by_mad: bool = False
    reapplies: bool = False


def working_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The float in which values are ranked. It holds them exactly, unless they are 64-bit integers."""
    return np.promote_types(dtype, np.float32)


def line_length(shape: tuple[int, ...], axes: tuple[int, ...]) -> int:
    return math.prod(shape[axis] for axis in axes)


def kept_shape(shape: tuple[int, ...], axes: tuple[int, ...], keepdims: bool = True) -> tuple[int, ...]:
    return tuple(1 if k in axes else n for k, n in enumerate(shape) if keepdims or k not in axes)


def statistics(
    value: Traced,
    axes: tuple[int, ...],
    wanted: Mapping[Statistic, DType],
    rule: Rule,
    *,
    ranks: Array | None = None,
    weights: Traced | None = None,
    steps: Traced | None = None,
    limits: bytes | None = None,
) -> list[Array]:
    """Run the trace. Each result keeps the axes, after the first axis of `ranks` if there are any.

    Lines may not be empty. The value is float32 or float64, or with `ranks` also int64. With `steps` and
    `limits`, a forward search takes the place of the rule's rounds.
    """
    trace = value.trace
    shape = kept_shape(trace.shape, axes)
    stacked = (1 if ranks is None else len(ranks), *shape)
    results = {which: _core.allocate(stacked, dtype, trace.device) for which, dtype in wanted.items()}
    outputs = tuple(map(results.get, sorted(Statistic)))
    trace.statistics(
        value,
        axis_bits(axes),
        outputs,
        ranks=ranks,
        weights=weights,
        steps=steps,
        limits=limits,
        **rule._asdict(),
    )
    return [result.reshape(shape) if ranks is None else result for result in results.values()]


def at_ranks(name: str, a: Array, axes: tuple[int, ...], ranks: Array, rule: Rule) -> list[Array]:
    """The values at the ranks and after them, in a dtype that `restored` takes back to that of `a`."""
    trace = Trace(name).unchecked()
    if a.dtype == np.uint64:
        value = trace.value(a, "a", np.int64) ^ -(2**63)
    else:
        value = trace.value(a, "a", a.dtype if a.dtype == np.int64 else working_dtype(a.dtype))
    wanted = dict.fromkeys([Statistic.AT_RANK, Statistic.AFTER_RANK], value.dtype)
    return statistics(value, axes, wanted, rule, ranks=ranks)


@unchecked_integers()
def restored(trace: Trace, found: Array, dtype: np.dtype[Any]) -> Traced:
    value = trace.value(found, "a")
    return trace.value(value ^ -(2**63) if dtype == np.uint64 else value, "a", dtype)
