"""The checks of a frame, of the arrays that go with it pixel by pixel, and of counts."""

from .._arguments.array_arguments import array_on
from .._arguments.operands import host_number, require_array, require_real
from .._arrays.broadcasting import stretched
from .._core import Array
from ..image._pixels import one_for_each_axis


def require_frame(data: object, function: str, argument: str = "data") -> Array:
    frame = require_real(require_array(data, function, argument), function, argument)
    if frame.ndim != 2:
        raise ValueError(f"{function}: `{argument}` must have 2 axes, but has shape {frame.shape}")
    return frame


def for_each_pixel(value: object, frame: Array, function: str, argument: str) -> Array:
    """Real values on the frame's device, broadcast to its shape."""
    values = require_real(array_on(frame.device, value, function, argument), function, argument)
    return stretched(values, frame.shape, f"{function}: `{argument}`")


def pixel_mask(mask: object, frame: Array, function: str, argument: str = "mask") -> Array | None:
    return None if mask is None else for_each_pixel(mask, frame, function, argument)


def whole_number(value: float, least: int, function: str, argument: str) -> int:
    number = host_number(value, function, argument)
    if not number >= least or number % 1 != 0:
        raise ValueError(f"{function}: `{argument}` must be a whole number from {least} on, but is {number}")
    return int(number)


def whole_pair(value: object, least: int, function: str, argument: str) -> list[int]:
    """A count of rows and one of columns, or one for both."""
    return [
        whole_number(n, least, function, argument) for n in one_for_each_axis(value, 2, function, argument)
    ]
