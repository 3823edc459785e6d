"""Sigma clipping with astropy's arguments. The rule itself is in csrc/math/order/sigma_clipping.h."""

import math
import operator
from collections.abc import Mapping
from typing import Any, Literal, overload

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.operands import host_number, require_choice
from .._core import Array, Trace
from .._sorting.order_statistics import (
    line_length,
    statistics,
)
from .._typing import Axes, DType, Operand
from ._sample import Sample, checked_sample

Centre = Literal["median", "mean"]
Spread = Literal["std", "mad_std"]

_UNTIL_DONE = 2**62


class _Default(int):
    """A default that `is` can tell from the same number given by the caller."""


DEFAULT_MAXITERS: int = _Default(5)


def _sigma(name: str, value: Any, argument: str) -> float:
    number = host_number(value, name, argument)
    if not number >= 0:
        raise ValueError(f"{name}: `{argument}` must be at least 0, not {number}")
    return number


def clipping_rule(
    name: str,
    sigma: float,
    sigma_lower: float | None,
    sigma_upper: float | None,
    maxiters: int | None,
    cenfunc: str,
    stdfunc: str,
) -> dict[str, Any]:
    """The checked arguments, as keywords of `statistics`. As in astropy, 0 stands for None."""
    require_choice(name, cenfunc, "cenfunc", "median", "mean")
    require_choice(name, stdfunc, "stdfunc", "std", "mad_std")
    lower, upper = (
        (side is not None and _sigma(name, side, argument)) or _sigma(name, sigma, "sigma")
        for side, argument in ((sigma_lower, "sigma_lower"), (sigma_upper, "sigma_upper"))
    )
    rounds = _UNTIL_DONE if maxiters is None else host_number(maxiters, name, "maxiters")
    if not rounds >= 0 or (rounds != math.inf and rounds % 1):
        raise ValueError(f"{name}: `maxiters` must be a positive integer or None, not {maxiters}")
    rounds = operator.index(int(min(rounds or _UNTIL_DONE, _UNTIL_DONE)))
    return {
        "rounds": rounds,
        "sigma_lower": lower,
        "sigma_upper": upper,
        "about_mean": cenfunc == "mean",
        "by_mad": stdfunc == "mad_std",
    }


def _clip(sample: Sample, wanted: Mapping[int, DType], **rule: Any) -> list[Array]:
    if line_length(sample.data.shape, sample.axes) == 0:
        return [sample.lines_of(np.nan, dtype) for dtype in wanted.values()]
    return statistics(sample.value(Trace(sample.name)), sample.axes, wanted, **rule)


@overload
def sigma_clip(
    data: Operand,
    sigma: float = ...,
    sigma_lower: float | None = ...,
    sigma_upper: float | None = ...,
    maxiters: int | None = ...,
    cenfunc: Centre = ...,
    stdfunc: Spread = ...,
    axis: Axes = ...,
    *,
    mask: Operand | None = ...,
    return_bounds: Literal[False] = ...,
) -> Array: ...
@overload
def sigma_clip(
    data: Operand,
    sigma: float = ...,
    sigma_lower: float | None = ...,
    sigma_upper: float | None = ...,
    maxiters: int | None = ...,
    cenfunc: Centre = ...,
    stdfunc: Spread = ...,
    axis: Axes = ...,
    *,
    mask: Operand | None = ...,
    return_bounds: Literal[True],
) -> tuple[Array, Array, Array]: ...
def sigma_clip(
    data: Operand,
    sigma: float = 3.0,
    sigma_lower: float | None = None,
    sigma_upper: float | None = None,
    maxiters: int | None = 5,
    cenfunc: Centre = "median",
    stdfunc: Spread = "std",
    axis: Axes = None,
    *,
    mask: Operand | None = None,
    return_bounds: bool = False,
) -> Array | tuple[Array, Array, Array]:
    """A copy of the data, with NaN for what is masked, is not finite, or lies outside the last bounds.

    Each round drops what is more than `sigma` spreads from the centre, until nothing goes or `maxiters`
    rounds are done.

    Parameters
    ----------
    data : Array
        Real values.
    sigma : float
        How many spreads from the centre a value may lie.
    sigma_lower, sigma_upper : float, optional
        In place of `sigma`, on one side.
    maxiters : int or None
        The most rounds. None sets no limit.
    cenfunc : {"median", "mean"}
        The centre.
    stdfunc : {"std", "mad_std"}
        The spread.
    axis : int or tuple of int, optional
        The axes along which values are compared. By default, all.
    mask : Array, optional
        True means left out. It broadcasts to the data.
    return_bounds : bool
        Whether to give the last bounds too.

    Returns
    -------
    clipped : Array
        Floats keep their dtype. Integers of up to 16 bits give float32, and wider ones float64.
    lower, upper : Array
        The bounds as float64, without the axes. Only with `return_bounds`.

    Examples
    --------
    >>> ib.stats.sigma_clip(ib.asarray([9.0, 10, 11, 10, 5000]), stdfunc="mad_std").tolist()
    [9.0, 10.0, 11.0, 10.0, nan]
    """
    sample = checked_sample("sigma_clip", data, axis, mask)
    rule = clipping_rule(sample.name, sigma, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc)
    sample = sample.near_zero()
    bounds = _clip(sample, {_core.IB_LOW_BOUND: np.float64, _core.IB_HIGH_BOUND: np.float64}, **rule)
    trace = Trace(sample.name)
    raw = trace.value(sample.data, "data")
    value, given = sample.prepared(raw), trace.value(raw, "data", sample.result_dtype)
    is_beyond = (value < bounds[0]) | (value > bounds[1])  # a NaN is no bound
    clipped = trace.evaluate(u.where(u.isfinite(value) & ~is_beyond, given, np.nan))
    low, high = sample.without_axes(list(map(sample.plus_origin, bounds)))
    return (clipped, low, high) if return_bounds else clipped


def sigma_clipped_stats(
    data: Operand,
    mask: Operand | None = None,
    mask_value: float | None = None,
    sigma: float = 3.0,
    sigma_lower: float | None = None,
    sigma_upper: float | None = None,
    maxiters: int | None = 5,
    cenfunc: Centre = "median",
    stdfunc: Spread = "std",
    std_ddof: int = 0,
    axis: Axes = None,
) -> tuple[Array, Array, Array]:
    """The mean, median and std of what sigma clipping keeps, in `sigma_clip`'s dtype. NaN if that is nothing.

    As in astropy, the last bounds are applied to all the data again if an axis is given. With none, a value
    that has gone stays out.

    Parameters
    ----------
    data : Array
        Real values.
    mask : Array, optional
        True means left out. It broadcasts to the data.
    mask_value : float, optional
        Values that equal it are left out.
    sigma, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc
        As in `sigma_clip`.
    std_ddof : int
        The `ddof` of the std that is returned.
    axis : int or tuple of int, optional
        The axes to reduce. By default, all.

    Returns
    -------
    mean, median, std : Array
        Without the axes.

    Examples
    --------
    >>> sky = ib.asarray([9.0, 11] * 10 + [5000])
    >>> [float(x) for x in ib.stats.sigma_clipped_stats(sky)]
    [10.0, 10.0, 1.0]
    """
    name = "sigma_clipped_stats"
    if type(mask) in (int, float) and mask:
        raise TypeError(f"{name}: the second argument is `mask`, and {mask} masks all: write sigma={mask}")
    sample = checked_sample(name, data, axis, mask)
    if mask_value is not None:
        sample = sample._replace(mask_value=host_number(mask_value, name, "mask_value"))
    rule = clipping_rule(name, sigma, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc)
    if not abs(ddof := host_number(std_ddof, name, "std_ddof")) < 2**60:
        raise ValueError(f"{name}: `std_ddof` must be a finite count, not {ddof}")
    rule |= {"ddof": ddof, "reapplies": axis is not None}
    wanted = [_core.IB_KEPT_MEAN, _core.IB_KEPT_MEDIAN, _core.IB_KEPT_STD]
    sample = sample.near_zero()
    mean, median, std = _clip(sample, dict.fromkeys(wanted, sample.result_dtype), **rule)
    mean, median, std = sample.without_axes([sample.plus_origin(mean), sample.plus_origin(median), std])
    return mean, median, std
