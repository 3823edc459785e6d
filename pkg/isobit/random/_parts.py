"""Draws whose elements each need several samplers. A pass has only one, so each is a part with its own pass.

A part draws from a key of its own, at the element's place. So no element depends on another, and a part
that the parameters make needless can be left out with no effect on the rest.
"""

import hashlib
import math
from typing import Any

import numpy as np

from .._core import Array, Traced
from .._typing import Operand, Shape
from ._draws import WORDS, Domain, Draw, Parameter, Stream

_SLOT = 8  # the words that each value takes from the generator's stream: the most that a part's sampler needs


class Part(Draw):
    """A pass whose first value is the one of this index, among all that its stream's key gives."""

    __slots__ = ("_first",)

    def __init__(self, stream: Stream, name: str, shape: tuple[int, ...], first: int) -> None:
        super().__init__(stream, name, shape)
        self._first = first

    def sample(self, sampler: str, *parameters: Parameter) -> Traced:
        self._stream.position = self._first * WORDS[sampler]
        return super().sample(sampler, *parameters)


def checked(stream: Stream, name: str, value: Operand, argument: str, domain: Domain) -> float | Array:
    """A parameter that several parts read, as a float or a float64 array."""
    draw = Draw(stream, name)
    parameter: float | Traced = draw.parameter(value, argument, domain)
    return draw.run(parameter) if isinstance(parameter, Traced) else parameter


class Parts:
    """Takes the words for elements of `length` values each. The caller holds the stream's lock."""

    def __init__(
        self, stream: Stream, name: str, size: Shape | None, *parameters: Any, length: int = 1
    ) -> None:
        whole = Draw(stream, name, size)
        for parameter in parameters:
            whole.trace.value(parameter, "parameter", np.float64)
        self.name, self.shape = name, whole.checked_shape()
        self._prefix, self._device = f"{stream.key} {name} {length}", stream.device
        self._first = stream.position // (_SLOT * length)
        stream.move(name, math.prod(self.shape) * _SLOT * length)

    def part(self, label: str, *last: int) -> Draw:
        """A pass that draws one value for each element, or as many as a `last` axis holds."""
        key = int.from_bytes(hashlib.sha256(f"{self._prefix} {label}".encode()).digest()[:8], "little")
        shape, first = (*self.shape, *last), self._first * math.prod(last)
        return Part(Stream(key, 0, self._device), self.name, shape, first)

    def standard(self, label: str, sampler: str, *last: int) -> Array:
        """A part whose sampler has no parameters."""
        part = self.part(label, *last)
        return part.run(part.sample(sampler))

    def computation(self) -> Draw:
        """A pass that draws nothing."""
        return Draw(Stream(0, 0, self._device), self.name)
