"""`fuse`: a Python function of elementwise ops as one pass."""

import functools
from collections.abc import Callable, Iterable
from numbers import Number
from typing import Any, ParamSpec, TypeVar, cast

from .._arguments.operands import Deferred, explain
from .._core import Array, Trace, Traced, admit

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

P = ParamSpec("P")
R = TypeVar("R")


def _passes(name: str, results: list[Any]) -> list[list[int]]:
    """The results that share each pass: arrays of one shape do, and a reduction has its own."""
    groups: dict[Any, list[int]] = {}
    for k, result in enumerate(results):
        if not isinstance(result, Traced | Deferred):
            raise TypeError(
                f"{name}: a fused function must return what it computed from its arrays, "
                f"not {type(result).__name__}"
            )
        groups.setdefault(result.shape if isinstance(result, Traced) else k, []).append(k)
    return list(groups.values())


def _values(results: list[Any], group: list[int]) -> Iterable[Traced]:
    """What the pass of a group of results computes for each element."""
    first = results[group[0]]
    return first.values if isinstance(first, Deferred) else [results[k] for k in group]


def _stand_in(trace: Trace, name: str, label: str, value: Any) -> Any:
    """A traced value for an array, an error for other data, and anything else as it is."""
    if type(value) is Array:
        return trace.argument(value, label)
    if getattr(value, "ndim", None) and explain(value):
        return trace.argument(admit(value, name, label, trace.device), label)
    return value


def _run(name: str, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Traces the function, and runs what it recorded. Nothing is kept, so nothing can go stale."""
    trace = Trace(name)
    try:
        traced = [_stand_in(trace, name, f"#{k}", value) for k, value in enumerate(args, 1)]
        named = kwargs and {label: _stand_in(trace, name, label, value) for label, value in kwargs.items()}
        returned = function(*traced, **named)
        if type(returned) is Traced:
            (only,) = trace.extract(returned)
            return only.trace.evaluate(only)
        kind: Any = type(returned)
        several = issubclass(kind, tuple | list)
        results = list(returned) if several else [returned]
        passes = [(group, trace.extract(*_values(results, group))) for group in _passes(name, results)]
    finally:
        trace.close()
    for group, values in passes:
        first = results[group[0]]
        if isinstance(first, Deferred):
            results[group[0]] = first.finish(*values)._as_scalar(True)
            continue
        for k, array in zip(group, values[0].trace.evaluate_all(*values), strict=True):
            results[k] = array
    return getattr(kind, "_make", kind)(results) if several else results[0]


def fuse(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function of elementwise ops run as one pass, with no temporaries and the very same bits.

    The function's Python runs at every call, on stand-ins that record its ops, so it may read and change any
    state of its own.

    Parameters
    ----------
    function : callable
        It may index its arrays by integers that it computes, end in a reduction, and return several arrays.
        Arrays come in as arguments, except that it may capture a table to index. It cannot change an array,
        or branch on its values.

    Returns
    -------
    callable
        It takes the same arguments.

    Examples
    --------
    >>> @ib.fuse
    ... def calibrate(raw, bias, flat):
    ...     return ib.where(ib.isfinite(raw), (raw - bias) / flat, 0)
    >>> calibrate(ib.asarray([5, np.nan]), 1, 2).tolist()
    [2.0, 0.0]

    Indexing is part of the pass. Give each axis an index; one that is out of range is an IndexError.

    >>> pairs = ib.fuse(lambda t, y, x: t[y, x] + t[y, x + 1])
    >>> pairs(ib.arange(6).reshape(2, 3), ib.asarray([0, 1]), ib.asarray([1, 0])).tolist()
    [3, 7]
    """
    name = getattr(function, "__name__", "fuse")

    @functools.wraps(function)
    def fused(*args: P.args, **kwargs: P.kwargs) -> R:
        values = (*args, *kwargs.values()) if kwargs else args
        kinds = set(map(type, values))
        if Traced in kinds or (Array not in kinds and all(isinstance(x, Number) for x in values)):
            return function(*args, **kwargs)
        return cast(R, _run(name, function, args, kwargs))

    return fused
