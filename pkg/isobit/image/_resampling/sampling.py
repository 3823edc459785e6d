"""What `order`, `mode`, `cval` and `prefilter` ask for: csrc/math/image/resampling/positions.h in Python."""

import dataclasses
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from ... import _core
from ..._arguments.operands import host_integer, require_array, require_choice
from ..._core import Array
from .._conventions import Output, check_integer_output, held_value, output_dtype, working_float

Order = int | str

_LANCZOS_LOBES = {f"lanczos{lobes}": lobes for lobes in (2, 3, 4, 5)}

# What becomes of a position outside the image, and what the taps read there.
_MODES = {
    "constant": (_core.IB_BEYOND_CUT, _core.IB_BOUNDARY_MIRROR),
    "grid-constant": (_core.IB_BEYOND_EXTEND, _core.IB_BOUNDARY_CONSTANT),
    "nearest": (_core.IB_BEYOND_EXTEND, _core.IB_BOUNDARY_NEAREST),
    "reflect": (_core.IB_BEYOND_EXTEND, _core.IB_BOUNDARY_REFLECT),
    "grid-mirror": (_core.IB_BEYOND_EXTEND, _core.IB_BOUNDARY_REFLECT),
    "mirror": (_core.IB_BEYOND_EXTEND, _core.IB_BOUNDARY_MIRROR),
    "wrap": (_core.IB_BEYOND_CYCLE, _core.IB_BOUNDARY_MIRROR),
    "grid-wrap": (_core.IB_BEYOND_EXTEND, _core.IB_BOUNDARY_WRAP),
}


@dataclasses.dataclass(frozen=True)
class Sampling:
    """How to read a real image between and beyond its pixels."""

    function: str
    dtype: np.dtype[Any]  # in which the image is read, and the result made
    taps: int
    is_lanczos: bool
    prefilter: bool  # whether the image must first be turned into a spline's coefficients
    interpolates: bool  # whether a pixel's centre gives that pixel
    beyond: int
    boundary: int
    fill: float | None  # None if the caller has named none, and the dtype has no NaN

    @property
    def fills(self) -> bool:
        """Whether what lies far outside the image is the fill value."""
        cuts = self.beyond in (_core.IB_BEYOND_CUT, _core.IB_BEYOND_RIM)
        return cuts or self.boundary == _core.IB_BOUNDARY_CONSTANT

    def fields(self, margin: int, tolerance: Fraction) -> tuple[int, ...]:
        """An ib_sampling."""
        return self.taps, self.is_lanczos, self.beyond, self.boundary, margin, int(tolerance * 2**64)


def fixed_point(number: Fraction | int) -> tuple[int, int]:
    """An ib_fixed, as two signed words."""
    whole, fraction = divmod(round(number * 2**64), 2**64)
    return whole, fraction - (fraction >> 63 << 64)


def require_input(value: object, function: str, argument: str = "input") -> Array:
    image = require_array(value, function, argument)
    if not image.ndim:
        raise ValueError(f"{function}: argument '{argument}' must have at least one axis")
    return image


def spline_order(order: Any, function: str, least: int = 0, others: str = "") -> int:
    if not hasattr(order, "__index__") or not least <= host_integer(order, function, "order") <= 5:
        error = ValueError if isinstance(order, str) or hasattr(order, "__index__") else TypeError
        raise error(f"{function}: `order` must be an integer from {least} to 5{others}, not {order!r}")
    return int(order)


def rules_of(mode: str, function: str) -> tuple[int, int]:
    """An ib_beyond and an ib_boundary."""
    require_choice(function, mode, "mode", *_MODES)
    return _MODES[mode]


def _copying_dtype(dtype: np.dtype[Any], output: Output) -> np.dtype[Any]:
    """Order 0 keeps the dtype, unless a wider `output` may hold a fill value that the image cannot."""
    wanted = output_dtype(output, dtype)
    common = np.promote_types(dtype, wanted)
    if common.kind == "f" and dtype.kind != "f" and wanted.kind != "f":  # uint64 with a signed integer
        return dtype
    return np.finfo(common).dtype if common.kind == "c" else common


def samplings_of(
    function: str,
    image: Array,
    output: Output,
    order: Order,
    mode: str | None,
    cval: complex | None,
    prefilter: bool,
    rim: bool = False,
) -> list[Sampling]:
    """One for a real image, and one for each part of a complex one. `rim` applies if no mode is named."""
    lobes = _LANCZOS_LOBES.get(order, 0) if isinstance(order, str) else 0
    taps = 2 * lobes or spline_order(order, function, others=', or "lanczos2" to "lanczos5"') + 1
    beyond, boundary = rules_of("constant" if mode is None else mode, function)
    if taps > 1:
        check_integer_output(image, output, function)
    dtype = working_float(image.dtype, output) if taps > 1 else _copying_dtype(image.dtype, output)
    is_spline = taps > 2 and not lobes
    sampling = Sampling(
        function, dtype, taps, bool(lobes), is_spline and bool(prefilter), not is_spline or bool(prefilter),
        _core.IB_BEYOND_RIM if rim and mode is None else beyond, boundary, None,
    )  # fmt: skip
    parts = 2 if image.dtype.kind == "c" else 1
    fills: list[Any] = [cval, 0]
    if cval is None and mode is None:
        fills = [math.nan if dtype.kind == "f" else None] * 2
    elif cval is None or not sampling.fills:
        fills = [0, 0]
    elif parts == 2 and isinstance(cval, complex | np.complexfloating):
        fills = [cval.real, cval.imag]
    return [
        dataclasses.replace(sampling, fill=None if fill is None else held_value(fill, dtype, function))
        for fill in fills[:parts]
    ]


def by_parts(image: Array, run: Callable[[Array, int], Array]) -> Array:
    """`run(image, 0)`, or for a complex image `run(image.real, 0) + 1j * run(image.imag, 1)`."""
    if image.dtype.kind != "c":
        return run(image, 0)
    real = run(image.real, 0)
    result = _core.allocate(real.shape, np.promote_types(real.dtype, np.complex64), real.device)
    result.real[...] = real
    result.imag[...] = run(image.imag, 1)
    return result
