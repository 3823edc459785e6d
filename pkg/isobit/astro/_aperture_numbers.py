"""The positions and sizes of apertures. Each is one number for all, or an array on the frame's device."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._arguments.array_arguments import array_on
from .._arguments.operands import host_array, host_number, require_real
from .._arrays.broadcasting import common_shape, stretched
from .._arrays.conversion import asarray, ascontiguousarray
from .._core import Array, Traced

Numbers = Any  # from the caller: a scalar, a device array or a host array
Number = float | Array


class Rings(NamedTuple):
    """What lies between two multiples of an ellipse. The order is that of csrc/math/astro/apertures.h."""

    x: Number
    y: Number
    a: Number
    b: Number
    theta: Number
    inner: Number
    outer: Number

    def shape(self, function: str) -> tuple[int, ...]:
        return common_shape(function, [value.shape for value in self if isinstance(value, Array)])

    def flattened(self, shape: tuple[int, ...], function: str) -> "Rings":
        return Rings(*(flat(value, shape, function) if isinstance(value, Array) else value for value in self))


def flat(values: Array, shape: tuple[int, ...], function: str) -> Array:
    return ascontiguousarray(stretched(values, shape, function), np.float64).reshape(math.prod(shape))


class NumberReader(NamedTuple):
    """Checks arguments. A bad number for all apertures is an error; one in an array only spoils its own."""

    function: str
    device: str

    def number(self, value: Numbers, argument: str) -> Number:
        if isinstance(value, Array | Traced):
            values = require_real(
                array_on(self.device, value, self.function, argument), self.function, argument
            )
            return values.astype(np.float64, copy=False)
        if isinstance(value, int | float):
            return float(value)
        host = host_array(value, self.function, argument)
        if host.dtype.kind not in "iuf":
            raise TypeError(f"{self.function}: argument '{argument}' must be real numbers, not {host.dtype}")
        if not host.ndim:
            return float(host_number(host, self.function, argument))
        return asarray(host, np.float64, device=self.device)

    def size(self, value: Numbers, argument: str) -> Number:
        size = self.number(value, argument)
        if isinstance(size, float) and not size > 0:
            raise ValueError(f"{self.function}: `{argument}` must be above 0, not {size}")
        return size

    def radii(
        self, inner: Numbers, outer: Numbers, names: tuple[str, str] = ("rin", "rout")
    ) -> tuple[Number, Number]:
        inner, outer = self.number(inner, names[0]), self.size(outer, names[1])
        if isinstance(inner, float) and not 0 <= inner < (outer if isinstance(outer, float) else math.inf):
            raise ValueError(
                f"{self.function}: `{names[0]}` must be at least 0 and below `{names[1]}`, not {inner}"
            )
        return inner, outer

    def circles(self, x: Numbers, y: Numbers, inner: Number, outer: Number) -> Rings:
        return Rings(self.number(x, "x"), self.number(y, "y"), 1.0, 1.0, 0.0, inner, outer)

    def ellipses(self, circles: Rings, a: Numbers, b: Numbers, theta: Numbers) -> Rings:
        return circles._replace(a=self.size(a, "a"), b=self.size(b, "b"), theta=self.number(theta, "theta"))
