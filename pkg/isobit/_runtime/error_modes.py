"""When arithmetic raises: for integers always, unless asked not to, and for floats as `np.errstate` says."""

import functools
from contextvars import Context, ContextVar
from typing import Any

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._core import Array
from .blocks import Block

# `np.errstate` reaches an op only if every isobit module on the way to it sets this flag, which says that its
# float ops are just those that the user asked for. Other modules' formulas make infinities and NaN that never
# show in their results. csrc/python/checks.c reads the flag.
FOLLOWS_ERRSTATE = True

UNCHECKED: ContextVar[bool] = ContextVar("isobit_unchecked_integers", default=False)

_WITH_A_POLE_AT_0 = {u.divide, u.floor_divide, u.reciprocal, u.power, u.float_power, u.log, u.log2, u.log10}


def unchecked_integers(enabled: bool = True) -> Block[bool]:
    """A `with` block in which integers wrap, as hashes and checksums need.

    Integer division by zero gives 0 there. A float that does not fit an integer dtype saturates, and NaN
    gives 0. The block holds for its own thread or asyncio task. It also serves as a decorator.

    Parameters
    ----------
    enabled : bool, optional
        False lifts an outer block.

    Returns
    -------
    context manager
        For a `with` statement, or to decorate a plain or `async` function. In a generator, use `with`.

    Examples
    --------
    >>> with ib.unchecked_integers():
    ...     (ib.asarray([998], dtype=ib.uint16) - 1000).tolist()
    [65534]
    """
    return Block(UNCHECKED, bool(enabled))


@functools.cache
def integer_limits(dtype: np.dtype[Any]) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def totals_fit(bounds: tuple[int, int], count: int, dtype: np.dtype[Any]) -> bool:
    """Whether the dtype holds every sum of up to `count` integers within these bounds."""
    smallest, largest = integer_limits(dtype)
    return smallest <= count * bounds[0] and count * bounds[1] <= largest


def integer_bounds(x: Array) -> tuple[int, int]:
    """The least and the greatest element of an array that has some."""
    if 0 in x.strides:  # a broadcast may repeat its elements any number of times
        x = x[tuple(slice(None if stride else 1) for stride in x.strides)]
    if x.size == 1:
        return (int(x.item()),) * 2
    return int(x.min().item()), int(x.max().item())


def heed_errstate(name: str, result: Array, *inputs: Array, op: _core.ufunc = u.add) -> Array:
    """What steps of `op` gave, unless `np.errstate` says to raise for an inf or NaN that no input had."""
    if _core.checks_floats() and result.dtype.kind in "fc":
        _raise_for_new_specials(name, result, inputs, op)
    return result


def _raise_for_new_specials(name: str, result: Array, inputs: tuple[Array, ...], op: _core.ufunc) -> None:
    def is_new(test: _core.ufunc, *causes: _core.ufunc) -> bool:
        return test(result).any().item() and not any(c(x).any().item() for c in causes for x in inputs)

    if is_new(u.isinf, u.isinf, u.isnan):
        is_pole = op in _WITH_A_POLE_AT_0 and not all(x.all().item() for x in inputs)
        if (np.geterr()["divide"] if is_pole else np.geterr()["over"]) == "raise":
            raise FloatingPointError(f"{'divide by zero' if is_pole else 'overflow'} encountered in {name}")
    if np.geterr()["invalid"] == "raise" and is_new(u.isnan, u.isnan):
        raise FloatingPointError(f"invalid value encountered in {name}")


def errstate_variable() -> ContextVar[Any]:
    """NumPy keeps its error state in one context variable, and does not export it."""
    context = Context()
    context.run(np.seterr, all="ignore")
    (variable,) = context
    return variable


def raised_by_errstate() -> tuple[bool, ...]:
    return tuple(np.geterr()[kind] == "raise" for kind in ("divide", "over", "invalid", "under"))
