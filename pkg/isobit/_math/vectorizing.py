"""`vectorize`: a function of scalars is traced, as by `fuse`, once for each way through its branches.

Where the elements disagree on a condition, the trace is dropped, and each side starts again with its own
elements. So no element meets an op, or a `raise`, of a branch that it does not take.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .._arguments.array_arguments import array_on, as_arrays
from .._arguments.operands import Deferred
from .._arrays.broadcasting import common_shape, stretched
from .._arrays.creation import arange, full, zeros
from .._core import Array, Trace, Traced, native_dtype
from .._reductions.closeness import array_equal
from .._tracing.branches import DECIDER
from .._tracing.passes import PYTHON_NUMBERS

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py


class _Disagreement(BaseException):
    """No Exception, so that the function's own `except` lets it pass."""

    def __init__(self, holds: Array) -> None:
        self.holds = holds


class _Piece(NamedTuple):
    places: Array | None  # in the flat result. None stands for all
    results: Any  # an array or a scalar, or a tuple of those


def _computed(value: Any, device: str) -> Any:
    if isinstance(value, Traced):
        (own,) = value.trace.extract(value)
        return own.trace.evaluate(own)
    if isinstance(value, Deferred):
        raise TypeError("vectorize: the function must work on single elements, but it ends in a reduction")
    if type(value) in PYTHON_NUMBERS:
        return value
    if not np.isscalar(value) and getattr(value, "shape", None) != ():
        raise TypeError(f"vectorize: the function must return numbers, not a {type(value).__name__}")
    return array_on(device, value, "vectorize", "pyfunc(...)")


def _follow(function: Callable[..., Any], arrays: list[Array], answers: list[bool]) -> Any:
    """One run. The first branches take `answers`, which grows while all elements agree."""
    trace, known, device = Trace("vectorize").of_scalars(), iter(answers.copy()), arrays[0].device

    def decide(condition: Traced) -> bool:
        if (answer := next(known, None)) is not None:
            return answer
        holds = stretched(
            _computed(trace.value(condition, "condition", bool), device), arrays[0].shape, "vectorize"
        )
        if 0 < (count := holds.sum().item()) < holds.size:
            raise _Disagreement(holds)
        answers.append(count > 0)
        return answers[-1]

    token = DECIDER.set((trace, decide))
    try:
        returned = function(*(trace.argument(x, f"#{k}") for k, x in enumerate(arrays, 1)))
        if isinstance(returned, tuple):
            return tuple(_computed(value, device) for value in returned)
        return _computed(returned, device)
    finally:
        DECIDER.reset(token)
        trace.close()


def _pieces(function: Callable[..., Any], arrays: list[Array]) -> Iterator[_Piece]:
    pending: list[tuple[Array | None, list[Array], list[bool]]] = [(None, arrays, [])]
    while pending:
        places, arrays, answers = pending.pop()
        try:
            yield _Piece(places, _follow(function, arrays, answers))
        except _Disagreement as split:
            holds = split.holds
            places = (
                arange(holds.size, device=holds.device).reshape(holds.shape) if places is None else places
            )
            for answer, side in ((True, holds), (False, ~holds)):
                pending.append((places[side], [x[side] for x in arrays], [*answers, answer]))


def _listed(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def _require_repeatable(pieces: list[_Piece], again: list[_Piece]) -> None:
    """A random draw or a counter in the function would give every element the same number.

    No sample of the elements is sure to show that: the draw may be in one branch, or be multiplied by 0.
    """
    once, twice = ([x for piece in run for x in _listed(piece.results)] for run in (pieces, again))
    if len(once) != len(twice) or not all(
        array_equal(a, b, equal_nan=True) for a, b in zip(once, twice, strict=True)
    ):
        raise TypeError(
            "vectorize: the function gave two results for one element, but it is not called for each. "
            "Pass random numbers or counters in as an array"
        )


def _assembled(like: Array, places: list[Array | None], values: tuple[Any, ...], dtype: Any) -> Array:
    if dtype is None:
        dtype = np.result_type(*(getattr(value, "dtype", value) for value in values))
    if places[0] is None:
        (value,) = values
        is_whole = isinstance(value, Array) and value.shape == like.shape
        result = (
            value.astype(dtype, copy=False)
            if is_whole
            else full(like.shape, value, dtype, device=like.device)
        )
        return result
    flat = zeros(like.size, dtype, device=like.device)
    for where, value in zip(places, values, strict=True):
        flat[where] = value
    return flat.reshape(like.shape)


class vectorize:
    """Make a function of scalars work on arrays, which broadcast, as kernels on their device.

    The function is traced, as by `fuse`, and may also use `if`, `while`, `and`, `or`, `min` and `max`. Each
    condition on which the elements differ splits them, which costs a few passes. Its values keep their
    dtypes, so an integer that leaves its range is an error. It runs twice, to check that it has no state.

    `otypes` are the dtypes of the results, and `excluded` the names and positions of the arguments to pass as
    they are. Unlike in NumPy, the results of all branches are promoted to one dtype by default, the function
    must give the same result at each call, and there is no `signature`.

    Examples
    --------
    >>> ib.vectorize(lambda a, b: a // b if b else -1)(ib.asarray([7, 8]), ib.asarray([2, 0])).tolist()
    [3, -1]
    """

    def __init__(
        self,
        pyfunc: Callable[..., Any],
        otypes: Iterable[Any] | None = None,
        doc: str | None = None,
        excluded: Iterable[int | str] | None = None,
        cache: bool = False,
    ) -> None:
        if not callable(pyfunc):
            raise TypeError(f"vectorize: needs a function, not a {type(pyfunc).__name__}")
        functools.update_wrapper(self, pyfunc, updated=())
        self.pyfunc, self.excluded, self.__doc__ = pyfunc, set(excluded or ()), doc or pyfunc.__doc__
        self.otypes: list[Any] | None = None if otypes is None else [native_dtype(dtype) for dtype in otypes]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        given: dict[Any, Any] = {**dict(enumerate(args)), **kwargs}
        varying = {key: value for key, value in given.items() if key not in self.excluded}
        if not varying:
            return self.pyfunc(*args, **kwargs)
        if any(isinstance(value, Traced) for value in varying.values()):
            if self.otypes is not None:
                raise TypeError("vectorize: a function with `otypes` cannot be part of another: use astype")
            return self.pyfunc(*args, **kwargs)

        def function(*values: Traced) -> Any:
            traced = given | dict(zip(varying, values, strict=True))
            return self.pyfunc(*(traced[k] for k in range(len(args))), **{key: traced[key] for key in kwargs})

        labels = [f"#{key + 1}" if isinstance(key, int) else key for key in varying]
        arrays = as_arrays("vectorize", dict(zip(labels, varying.values(), strict=True)))
        shape = common_shape("vectorize", [x.shape for x in arrays])
        arrays = [stretched(x, shape, "vectorize") for x in arrays]
        pieces = list(_pieces(function, arrays))
        if arrays[0].size > 1:
            _require_repeatable(pieces, list(_pieces(function, arrays)))
        outputs = [_listed(piece.results) for piece in pieces]
        dtypes = self.otypes or [None] * len(outputs[0])
        if any(len(output) != len(dtypes) for output in outputs):
            raise ValueError(f"vectorize: the function must always return {len(dtypes)} values")
        results = tuple(
            _assembled(arrays[0], [piece.places for piece in pieces], values, dtype)
            for values, dtype in zip(zip(*outputs, strict=True), dtypes, strict=True)
        )
        return results if isinstance(pieces[0].results, tuple) else results[0]
