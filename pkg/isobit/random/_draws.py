"""One pass that draws: its parameters are checked, its sampler runs, and its values are fitted to a dtype."""

import functools
import math
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _core
from .. import _ufuncs as u
from .._arguments.operands import explain, host_array, host_number, require_array
from .._arrays.broadcasting import broadcast_to
from .._arrays.conversion import asarray
from .._core import Array, Trace, Traced, admit
from .._reductions.extremes import argmin
from .._runtime.error_modes import integer_limits
from .._typing import Operand, Shape

Number: TypeAlias = int | float
Parameter: TypeAlias = Any  # a Number, or the Traced value of an array: one formula serves both

STREAM_WORDS = 2**64
TOO_MANY = 2**64 - 1  # stands for any count from there on
WORDS = _core.sampler_words()
_IN_ANY_FLOAT = float(np.finfo(np.float16).max)

# Upper bounds on the magnitude of a standard draw.
NORMAL_BOUND = 10
EXPONENTIAL_BOUND = 46


class Stream:
    """A key, and how many of its 32-bit words have been used."""

    def __init__(self, key: int, position: int, device: str) -> None:
        self.key, self.position, self.device = key, position, device
        self.lock = threading.RLock()
        _streams.add(self)

    def move(self, name: str, words: int) -> None:
        """The caller holds the lock."""
        position = self.position + words
        if not 0 <= position < STREAM_WORDS:
            raise ValueError(
                f"{name}: a stream has 2**64 words, so it cannot move by {words} from {self.position}"
            )
        self.position = position


_streams: weakref.WeakSet[Stream] = weakref.WeakSet()


def _unlock_streams() -> None:
    """A thread that was drawing at a fork does not exist in the child."""
    for stream in _streams:
        stream.lock = threading.RLock()


os.register_at_fork(after_in_child=_unlock_streams)


def uploaded(stream: Stream, name: str, value: Any, argument: str) -> Array:
    """A small parameter, such as a vector of probabilities, which may come from the host."""
    if isinstance(value, Array):
        return value
    host = host_array(value, name, argument)
    if host.dtype.kind not in "biufc":
        raise TypeError(f"{name}: argument '{argument}' must be real, not {host.dtype}")
    return asarray(host, device=stream.device)


class Domain(NamedTuple):
    """The values of a parameter: at least `low`, or above it if `open`, and at most `high`."""

    text: str
    low: float = -math.inf
    high: float = math.inf
    open: bool = False
    whole: bool = False

    def contains(self, x: Parameter, largest: float) -> Any:
        """Whether x is in the domain, and no larger in size than `largest`."""
        _, low, high, is_open, whole = self
        low, high = low if low > -largest else -largest, high if high < largest else largest
        inside = (x > low if is_open else x >= low) & (x <= high)
        return inside & (u.floor(x) == x if isinstance(x, Traced) else x % 1 == 0) if whole else inside


FINITE = Domain("finite")
NOT_NEGATIVE = Domain("finite and not negative", 0)
POSITIVE = Domain("finite and above 0", 0, open=True)
PROBABILITY = Domain("from 0 to 1", 0, 1)


@functools.cache
def largest_float(dtype: Any) -> float:
    return float(np.finfo(dtype).max)


@functools.cache
def working_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.promote_types(dtype, np.float32)


def cast(value: Traced, dtype: Any) -> Traced:
    return value.trace.value(value, "value", dtype)


class Draw:
    """The next words of a stream, as values. The caller holds the stream's lock."""

    __slots__ = ("_limit", "_rules", "_size", "_stream", "_words", "name", "trace")

    def __init__(self, stream: Stream, name: str, size: Shape | None = None) -> None:
        self.name, self.trace = name, Trace(name, () if size is None else size, stream.device).unchecked()
        self._stream, self._size = stream, None if size is None else self.trace.shape
        self._rules: list[tuple[Callable[..., Traced], Callable[..., Any], tuple[Any, ...]]] = []
        self._words = 0
        self._limit: Number = math.inf

    def operand(self, value: Operand, argument: str) -> Number | Array:
        """A real array on the stream's device, or a number. A 0-d array is a number."""
        if type(value) is float or type(value) is int:
            return value
        if isinstance(value, Array):
            Trace(self.name, (), self._stream.device).value(value, argument)
            if value.dtype.kind == "c":
                raise TypeError(f"{self.name}: argument '{argument}' must be real, not {value.dtype}")
            if value.ndim:
                return value
        elif not isinstance(value, int | float) and getattr(value, "shape", None) != () and explain(value):
            uploaded = admit(value, self.name, argument, self._stream.device)
            return self.operand(require_array(uploaded, self.name, argument), argument)
        return host_number(value, self.name, argument)

    def require(
        self, holds: Traced, again: Callable[..., Traced], check: Callable[..., Any], *operands: Any
    ) -> None:
        """Fail the pass unless `holds`, which is `again(trace, *operands)`.

        `check` then gets the operands' numbers at the first bad place, and raises the ValueError.
        """
        self.trace.require(holds)
        self._rules.append((again, check, operands))

    def parameter(self, value: Operand, argument: str, domain: Domain, dtype: Any = np.float64) -> Parameter:
        """A finite value of the domain, for arithmetic in `dtype`."""
        if (
            type(value) is float
            and domain.low < value < domain.high
            and abs(value) < _IN_ANY_FLOAT
            and not domain.whole
        ):
            return value  # strict bounds hold even where subnormals count as zero
        operand = self.operand(value, argument)
        if type(operand) is Array:
            return self._array_parameter(operand, argument, domain, dtype)
        return _core.call_in_ieee_mode(self._number_parameter, argument, domain, dtype, operand)

    def _number_parameter(self, argument: str, domain: Domain, dtype: Any, x: Number) -> float:
        largest = largest_float(dtype)
        if domain.contains(x, largest):
            return float(x)
        if largest < abs(x) < math.inf and domain.low <= x <= domain.high:
            raise ValueError(f"{self.name}: {np.dtype(dtype)} cannot hold {argument} = {x}")
        raise ValueError(f"{self.name}: {argument} must be {domain.text}, got {x}")

    def _array_parameter(self, operand: Array, argument: str, domain: Domain, dtype: Any) -> Traced:
        inside = functools.partial(domain.contains, largest=largest_float(dtype))
        checked = functools.partial(self._number_parameter, argument, domain, dtype)
        wide = np.promote_types(operand.dtype, dtype)
        traced = self.trace.value(operand, argument, wide)
        holds = inside(traced)
        self.require(holds, lambda trace, x: inside(trace.value(x, argument, wide)), checked, operand)
        return cast(u.where(holds, traced, 1), dtype)  # the pass still runs, and a sampler must end

    def real(self, value: Parameter) -> Traced:
        """A checked parameter or an earlier pass's array, in float64. Arithmetic on it runs in the pass,
        where neither `errstate` nor the thread's floating-point mode has a say."""
        return self.trace.value(value, "parameter", np.float64)

    def relate(self, text: str, rule: Callable[..., Any], given: dict[str, Operand]) -> Traced | bool:
        """Requires a rule among parameters that are each in their domain, and returns where it holds."""

        def check(*numbers: Any) -> bool:
            if not rule(*map(float, numbers)):
                got = ", ".join(f"{argument} = {x}" for argument, x in zip(given, numbers, strict=True))
                raise ValueError(f"{self.name}: the parameters must have {text}, got {got}")
            return True

        def traced(trace: Trace, *operands: Number | Array) -> Any:
            return rule(*(trace.value(x, "parameter", np.float64) for x in operands))

        operands = [self.operand(value, argument) for argument, value in given.items()]
        if not any(isinstance(x, Array) for x in operands):
            return _core.call_in_ieee_mode(check, *operands)
        holds: Traced = traced(self.trace, *operands)
        self.require(holds, traced, check, *operands)
        return holds

    def sample(self, sampler: str, *parameters: Parameter) -> Traced:
        self._words = WORDS[sampler]
        return self.trace.draw(sampler, self._stream.key, self._stream.position, parameters)

    def fitted(
        self, value: Traced, dtype: np.dtype[Any], bound: Callable[[], float] = lambda: math.inf
    ) -> Traced:
        """Floats or counts as `dtype`, which must hold each: a float finitely, and a count exactly.

        `bound` bounds the magnitudes, given that all parameters are numbers. Where that is proof enough
        nothing is checked, and so nothing waits for a GPU.
        """
        given = value.dtype
        result = value if given is dtype else cast(value, dtype)
        if given.kind == "f":
            self._limit = largest_float(dtype)
            if self._rules or not bound() < self._limit:
                self.trace.require(u.isfinite(result))
            return result
        self._limit = 2 ** (np.finfo(dtype).nmant + 1) if dtype.kind == "f" else integer_limits(dtype)[1]
        self._limit = min(self._limit, TOO_MANY - 1)
        if self._rules or not bound() <= self._limit:
            self.trace.require(value <= self._limit)
        return result

    def checked_shape(self) -> tuple[int, ...]:
        shape = self.trace.shape
        if self._size is not None and shape != self._size:
            raise ValueError(
                f"{self.name}: the parameters do not broadcast to size {self._size}: "
                f"together they have shape {shape}"
            )
        return shape

    def run(self, value: Traced, out: Array | None = None) -> Array:
        self._stream.move(self.name, math.prod(self.checked_shape()) * self._words)
        try:
            return self.trace.evaluate(value, True) if out is None else self.trace.store(value, out)
        except ArithmeticError as error:
            if type(error) is not ArithmeticError:
                raise
        self._raise_for_bad_parameter()
        raise ValueError(f"{self.name}: {value.dtype} cannot hold a draw: it is beyond {self._limit}")

    def _raise_for_bad_parameter(self) -> None:
        for again, check, operands in self._rules:
            trace = Trace(self.name, (), self._stream.device).unchecked()
            holds = trace.evaluate(again(trace, *operands))
            place = tuple(map(int, np.unravel_index(argmin(holds).item(), holds.shape)))
            numbers = [
                host_number(broadcast_to(x, holds.shape)[place], self.name, "") if isinstance(x, Array) else x
                for x in operands
            ]
            try:
                _core.call_in_ieee_mode(check, *numbers)
            except ValueError as error:
                raise ValueError(f"{error} (at index {place})") from None
