"""`fuse`: a Python function of elementwise ops as one pass."""

import functools
from collections.abc import Callable, Hashable, Mapping
from numbers import Number
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

import numpy as np

from . import _captures
from ._core import Array, Trace, Traced
from ._operands import Deferred, explain

P = ParamSpec("P")
R = TypeVar("R")

MAX_TRACES = 64  # kept for each function


class _Recording(NamedTuple):
    trace: Trace
    returned: Any  # what the function returned: a result, or a tuple or list of them
    groups: list[list[int]]  # the results that share a pass
    errors: Mapping[str, Any]  # what an `errstate` inside it has changed

    def run(self, arrays: tuple[Array, ...]) -> Any:
        if not self.errors:
            return self._replay(arrays)
        with np.errstate(**self.errors):
            return self._replay(arrays)

    def _replay(self, arrays: tuple[Array, ...]) -> Any:
        kind: Any = type(self.returned)
        several = issubclass(kind, tuple | list)
        results = list(self.returned) if several else [self.returned]
        for group in self.groups:
            first = results[group[0]]
            if isinstance(first, Deferred):
                results[group[0]] = first.finish(*self.trace.replay(first.values, arrays))
                continue
            values = self.trace.replay(tuple(results[k] for k in group), arrays)
            for k, array in zip(group, values[0].trace.evaluate_all(*values), strict=True):
                results[k] = array
        return getattr(kind, "_make", kind)(results) if several else results[0]


def _inner_errstate(name: str, trace: Trace) -> Mapping[str, Any]:
    """The one pass reports all faults at once, so their steps must agree on how."""
    outer, inner = np.geterr().items(), [context.run(np.geterr).items() for context in trace.fault_contexts]
    if any(state != inner[0] for state in inner):
        raise TypeError(
            f"{name}: a fused function cannot divide integers or cast floats under several errstates"
        )
    return dict(inner[0] - outer) if inner else {}


def _record(
    name: str, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> _Recording:
    trace = Trace(name)

    def enter(label: str, value: Any) -> Any:
        if isinstance(value, Array) or (explain(value) and getattr(value, "ndim", None)):
            return trace.argument(value, label)
        return value

    try:
        traced = [enter(f"#{k + 1}", value) for k, value in enumerate(args)]
        returned = function(*traced, **{label: enter(label, value) for label, value in kwargs.items()})
        groups: dict[Any, list[int]] = {}
        for k, result in enumerate(returned if isinstance(returned, tuple | list) else [returned]):
            if not isinstance(result, Traced | Deferred):
                raise TypeError(
                    f"{name}: a fused function must return what it computed from its arrays, "
                    f"not {type(result).__name__}"
                )
            groups.setdefault(result.shape if isinstance(result, Traced) else k, []).append(k)
        errors = _inner_errstate(name, trace)
    finally:
        trace.close()
    return _Recording(trace, returned, list(groups.values()), errors)


def _key(function: Callable[..., Any], values: tuple[Any, ...], labels: tuple[str, ...]) -> Hashable:
    """None if nothing can prove that a trace of this call is still good at the next."""
    try:
        seen = [(x.dtype, x.shape) if isinstance(x, Array) else _captures.snapshot(x) for x in values]
        return (_captures.snapshot(function), labels, *seen)
    except _captures.UnknowableError:
        return None


def fuse(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function of elementwise ops run as one pass, with no temporaries and the very same bits.

    It may end in a reduction, and may return several arrays. Arrays come in as arguments; it cannot capture
    one, change one, or branch on their values. It is traced again whenever a shape, a dtype, another argument
    or anything that it captures has changed.

    >>> @ib.fuse
    ... def calibrate(raw, bias, flat):
    ...     return ib.where(ib.isfinite(raw), (raw - bias) / flat, 0)
    """
    name = getattr(function, "__name__", "fuse")
    recordings: dict[Hashable, _Recording] = {}

    @functools.wraps(function)
    def fused(*args: P.args, **kwargs: P.kwargs) -> R:
        values = (*args, *kwargs.values())
        arrays = tuple(x for x in values if isinstance(x, Array))
        if any(isinstance(x, Traced) for x in values) or all(isinstance(x, Number) for x in values):
            return function(*args, **kwargs)
        key = _key(function, values, tuple(kwargs))
        if (recording := recordings.get(key)) is None:
            recording = _record(name, function, args, kwargs)
            if len(recordings) >= MAX_TRACES:
                recordings.clear()
            if key is not None:
                recordings[key] = recording
        return cast(R, recording.run(arrays))

    _captures.UNFUSED[fused] = function
    return fused
