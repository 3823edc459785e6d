"""Random numbers of any dtype. A seed gives one stream, on every device and however draws are split.

docs/random.md specifies the stream.
"""

import math
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _core, _pickling
from ._core import Array, Trace, Traced
from ._devices import resolve
from ._operands import host_number
from ._typing import DType, Operand, Shape

if TYPE_CHECKING:
    from numpy.random import SeedSequence

__all__ = ["Generator", "default_rng"]

Seed: TypeAlias = "int | Sequence[int] | SeedSequence | None"

_WORDS = _core.sampler_words()


def _key(seed: Seed) -> int:
    if isinstance(seed, int | np.integer):
        if seed < 0:
            raise ValueError(f"default_rng: a seed cannot be negative, got {seed}")
        if seed < 2**64:
            return int(seed)
    sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    return int(sequence.generate_state(1, np.uint64)[0])


def _whole(name: str, argument: str, bound: Operand, dtype: np.dtype[Any]) -> int:
    number = host_number(bound, name, argument)
    if isinstance(number, float) and not number.is_integer():
        raise ValueError(
            f"{name}: {argument} = {number} is not a whole number, so {dtype} cannot hold that range"
        )
    return int(number)


def _check_integer_range(name: str, first: int, last: int, dtype: np.dtype[Any]) -> None:
    smallest, largest = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if smallest == 0 and (first < 0 or last < -1):
        raise ValueError(f"{name}: a bound is negative, but {dtype} is unsigned and cannot hold that range")
    if first > last:
        raise ValueError(f"{name}: the range is empty: low must be below high")
    if first < smallest or last > largest:
        raise ValueError(
            f"{name}: {dtype} cannot hold the range {first} to {last}: it holds {smallest} to {largest}"
        )


def _float_range(low: float, high: float, dtype: np.dtype[Any]) -> tuple[tuple[float, float, float], int]:
    """A sampler's first value, span and last value, and a factor for a span that would overflow."""
    largest = float(np.finfo(dtype).max)
    if not (abs(low) <= largest and abs(high) <= largest):
        raise ValueError(f"uniform: {dtype} cannot hold the range {low} to {high}: it ends at ±{largest}")
    if low > high:
        raise ValueError(f"uniform: low = {low} is above high = {high}")
    start, end = dtype.type(float(low)), dtype.type(float(high))
    if low == high:
        return (float(start), 0.0, float(start)), 1
    with np.errstate(all="ignore"):
        first = float(np.nextafter(start, dtype.type(math.inf)) if float(start) < low else start)
        last = float(end if float(end) < high else np.nextafter(end, dtype.type(-math.inf)))
    if first > last:
        raise ValueError(
            f"uniform: {dtype} cannot hold the range {low} to {high}: it has no value in between"
        )
    if dtype != np.float16 and high - first > largest:
        return (first / 2, high / 2 - first / 2, last / 2), 2
    return (first, high - first, last), 1


class Generator:
    """A stream of random numbers, and the device that they appear on. Make one with `default_rng`.

    Threads may share one: each draw takes its own part of the stream.
    """

    def __init__(self, seed: Seed = None, *, device: str | None = None) -> None:
        self._key = _key(seed)
        self._position = 0  # in 32-bit words
        self._device = resolve(device)
        self._lock = threading.Lock()

    @property
    def device(self) -> str:
        """Where the numbers appear."""
        return self._device

    def __repr__(self) -> str:
        return f"<isobit Generator on {self._device}>"

    def __getstate__(self) -> tuple[Any, ...]:
        """A copy or a pickle goes on from the same place in the stream."""
        with self._lock:
            return _pickling.FORMAT, self._key, self._position, self._device

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _pickling.check_format(state[0])
        _, self._key, self._position, device = state
        self._device = _pickling.usable_or_default(device)
        self._lock = threading.Lock()

    def _draw(
        self,
        name: str,
        size: Shape | None,
        sampler: str,
        parameters: tuple[float, ...],
        finish: Callable[[Trace, Traced], Traced] = lambda _, drawn: drawn,
    ) -> Array:
        """A draw that fails leaves the stream where it was."""
        trace = Trace(name, () if size is None else size, self._device)
        with self._lock:
            result = trace.evaluate(finish(trace, trace.draw(sampler, self._key, self._position, parameters)))
            self._position += result.size * _WORDS[sampler]
        return result

    def _integers(self, name: str, first: int, last: int, size: Shape | None, dtype: np.dtype[Any]) -> Array:
        _check_integer_range(name, first, last, dtype)
        count = last - first + 1
        bits = 32 if count <= 2**32 else 64

        def shifted(trace: Trace, drawn: Traced) -> Traced:
            return trace.value(drawn, "drawn", dtype) + trace.value(first, "low", dtype)  # wraps into range

        return self._draw(name, size, f"up_to_u{bits}", (count - 1, 2**bits % count), shifted)

    def _floats(self, name: str, low: float, high: float, size: Shape | None, dtype: np.dtype[Any]) -> Array:
        parameters, factor = _core.call_in_ieee_mode(_float_range, low, high, dtype)
        sampler = f"between_f{8 * dtype.itemsize}"
        return self._draw(name, size, sampler, parameters, lambda _, x: x if factor == 1 else x * factor)

    def random(self, size: Shape | None = None, dtype: DType = np.float64) -> Array:
        """Floats in [0, 1), of dtype float16, float32 or float64."""
        dtype = _core.native_dtype(dtype)
        if dtype.kind != "f":
            raise TypeError(f"random gives real floats, not {dtype}: for integers, use integers or uniform")
        if dtype == np.float16:
            return self._floats("random", 0, 1, size, dtype)
        return self._draw("random", size, f"unit_f{8 * dtype.itemsize}", ())

    def integers(
        self,
        low: Operand,
        high: Operand | None = None,
        size: Shape | None = None,
        dtype: DType = np.int64,
        endpoint: bool = False,
    ) -> Array:
        """Integers from `low` up to `high`, each as likely as any other. With one bound, from 0 up to it.

        `high` is left out unless `endpoint` is true.
        """
        dtype = _core.native_dtype(dtype)
        if dtype.kind not in "biu":
            raise TypeError(f"integers gives integers or bools, not {dtype}: for floats, use uniform")
        first, end = 0, _whole("integers", "low", low, dtype)
        if high is not None:
            first, end = end, _whole("integers", "high", high, dtype)
        return self._integers("integers", first, end if endpoint else end - 1, size, dtype)

    def uniform(
        self, low: Operand = 0.0, high: Operand = 1.0, size: Shape | None = None, dtype: DType = np.float64
    ) -> Array:
        """Values in [low, high), of any integer or real float dtype. Integer dtypes need whole bounds."""
        dtype = _core.native_dtype(dtype)
        if dtype.kind == "c":
            raise TypeError(f"uniform gives integers or real floats, not {dtype}")
        if dtype.kind == "f":
            bounds = host_number(low, "uniform", "low"), host_number(high, "uniform", "high")
            return self._floats("uniform", *bounds, size, dtype)
        first, end = _whole("uniform", "low", low, dtype), _whole("uniform", "high", high, dtype)
        return self._integers("uniform", first, end - 1, size, dtype)


def default_rng(seed: "Seed | Generator" = None, *, device: str | None = None) -> Generator:
    """A generator on `device`, from an integer, a sequence of them, a SeedSequence, or fresh entropy."""
    if not isinstance(seed, Generator):
        return Generator(seed, device=device)
    if device is not None and resolve(device) != seed.device:
        raise ValueError(f"default_rng: that generator draws on {seed.device}, not on {device}")
    return seed
