"""What the functions that build an array from parts share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._core import Array, Trace, Traced, admit, on_one_device
from .operands import explain, own_dtype, require_array, require_target

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py


def along(a: Array, axis: int, start: int | None, stop: int | None, step: int | None = None) -> Array:
    """A slice along one axis, which is not negative."""
    return a[(*[slice(None)] * axis, slice(start, stop, step))] if axis else a[start:stop:step]


def with_length(shape: Sequence[int], axis: int, *lengths: int) -> tuple[int, ...]:
    """The shape with one axis, which is not negative, replaced by any number of others."""
    return (*shape[:axis], *lengths, *shape[axis + 1 :])


def assign(target: Array, value: object, function: str, argument: str) -> None:
    """`target[...] = value`, with errors that name the function and the argument."""
    trace = Trace(function, (), target.device)
    trace.store(trace.value(value, argument, target.dtype), target)


def device_of(values: Iterable[object]) -> str | None:
    """The device of the first array, or None for the default."""
    return next((value.device for value in values if isinstance(value, Array)), None)


def device_like(function: str, like: object, device: str | None) -> str:
    """The device that NumPy's `like` argument asks for."""
    if device is not None:
        raise TypeError(f"{function}: give `device` or `like`, not both")
    return require_target(like, function, "like").device


def array_on(device: str | None, value: object, function: str, argument: str) -> Array:
    """An array of this device as it is, and a scalar as a 0-d array there."""
    if isinstance(value, Array) and value.device == device:
        return value
    if (operand := admit(value, function, argument, device)) is not value:
        return require_array(operand, function, argument)
    trace = Trace(function, (), device)
    if isinstance(value, Traced):
        require_array(value, function, argument)
    return trace.evaluate(trace.value(value, argument, own_dtype(value)))


def as_arrays(function: str, arguments: Mapping[str, object]) -> list[Array]:
    """Operands as arrays of one device."""
    if on_one_device(values := list(arguments.values())):
        return values  # type: ignore[return-value]
    device = device_of(values)
    return [array_on(device, value, function, name) for name, value in arguments.items()]


def array_list(values: Any, function: str, argument: str) -> list[Array]:
    """A sequence of operands as arrays of one device. An array is the sequence of its rows."""
    return list(values) if on_one_device(values) else _made_arrays(values, function, argument)


def _made_arrays(values: Any, function: str, argument: str) -> list[Array]:
    if not isinstance(values, Sequence):
        values = admit(values, function, argument)
    if isinstance(values, Array) and values.ndim:
        return [values[k, ...] for k in range(len(values))]
    if not isinstance(values, Sequence):
        problem = explain(values) or f"a {type(values).__name__}, not a list or tuple of arrays"
        raise TypeError(f"{function}: argument '{argument}' is {problem}")
    device = device_of(values)
    return [array_on(device, value, function, argument) for value in values]
