"""Recognises data that may not take part in a computation as it is, and says what to do about it."""

import contextvars
import functools
import operator
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from numbers import Number
from typing import Any, NoReturn, TypeGuard, TypeVar

import numpy as np

from .._core import Array, Trace, Traced, admit, allocate, call_in_ieee_mode, cast, check_output_cast
from .._runtime import dlpack_types
from .._runtime.strict_transfers import UPLOADS
from .nested_lists import bounded, check_depth

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

Typed = TypeVar("Typed", Array, Traced)
Result = TypeVar("Result")

WHAT_FUSES = "only elementwise ops fuse, and a last sum, prod, mean, var, std, min, max, any, all or count"
_NOT_LAST = "the result of a reduction, which must be the last step of a fused function"


class Deferred:
    """A reduction inside a fused function. `finish` runs it, on the values in a later trace."""

    def __init__(self, finish: Callable[..., Array], values: tuple[Traced, ...]) -> None:
        # It runs under the errstate and the integer mode of its own line.
        self.finish, self.values = functools.partial(contextvars.copy_context().run, finish), values

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(f"an operand is {_NOT_LAST}")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _refuse
    __pow__ = __neg__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __float__ = _refuse
    __rpow__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __abs__ = __pos__ = __int__ = _refuse
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __invert__ = __getitem__ = _refuse

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{name!r} is asked of {_NOT_LAST}")


def _is_a(value: object, *class_names: str) -> bool:
    """By name, so that astropy need not be imported, or even installed."""
    return any(cls.__name__ in class_names for cls in type(value).__mro__)


def is_quantity(value: Any) -> bool:
    inner = value.data if _is_a(value, "MaskedArray") else None
    return _is_a(value, "Quantity", "unyt_array") or _is_a(inner, "Quantity")


def wraps_arrays(value: object) -> bool:
    """Whether it is pint's Quantity, which holds an isobit array as it is, and so may answer an operator."""
    return _is_a(value, "PlainQuantity")


def is_ours_to_refuse(value: object) -> bool:
    """Whether an operator must not defer to the value's type, which would copy our array to the host."""
    return not wraps_arrays(value) and explain(value) is not None


def hides_elements(value: object) -> bool:
    """Whether the value has a mask with a true element. The `mask` of pandas is a method, not a mask."""
    mask = getattr(value, "mask", None)
    return mask is not None and not callable(mask) and bool(np.count_nonzero(np.asarray(mask)))


def is_foreign_gpu_array(value: Any) -> bool:
    """Whether the value is another library's array on a CUDA device. PyTorch's one type serves any device."""
    if isinstance(value, (Array, np.ndarray, list, float, int)):
        return False
    if is_quantity(value):  # pint's passes on the attributes of its magnitude
        return False
    if hasattr(type(value), "__dlpack_device__"):
        return dlpack_types.device_name(value.__dlpack_device__()) not in ("cpu", None)
    return not isinstance(value, type) and hasattr(value, "__cuda_array_interface__")


def _is_host_data(value: object) -> bool:
    """Whether NumPy would take it as an array. A lazy collection such as Dask's may wrap our arrays."""
    kind = type(value)
    if isinstance(value, Array | Traced | np.generic | str | bytes | dict) or hasattr(kind, "__dask_graph__"):
        return False
    protocols = ("__array__", "__array_interface__", "__array_struct__", "__dlpack__")
    return any(hasattr(kind, name) for name in protocols) or is_sequence(value) or _is_a(value, "Section")


def is_host_operand(value: object) -> bool:
    """Whether `allow_host_operands` is for such a value."""
    return _is_host_data(value) and not (
        _is_array_list(value) or is_quantity(value) or is_foreign_gpu_array(value)
    )


def is_sequence(value: object) -> bool:
    return (
        hasattr(type(value), "__len__")
        and hasattr(type(value), "__getitem__")
        and not isinstance(value, Mapping)
    )


def _is_array_list(value: object) -> TypeGuard[Sequence[Array]]:
    return isinstance(value, list | tuple) and bool(value) and all(isinstance(x, Array) for x in value)


def stacked(value: object) -> object:
    """A list of device arrays as one, as in `mean([a, b], axis=0)`, and anything else as it is."""
    if not _is_array_list(value):
        return value
    first = value[0]
    if any(part.shape != first.shape for part in value):
        raise ValueError(
            f"the arrays of a list must have one shape, not {sorted({part.shape for part in value})}"
        )
    dtype = np.result_type(*{part.dtype for part in value})
    result = allocate((len(value), *first.shape), dtype, first.device)
    for k, part in enumerate(value):
        trace = Trace("stack", (), first.device)
        trace.store(trace.value(part, "arrays", dtype), result[k, ...])
    return result


def explain(value: object) -> str | None:
    """Ends the sentence "argument 'x' is ..." for data or a unit, and gives None for anything else."""
    kind = type(value).__name__
    if isinstance(value, Deferred):
        return _NOT_LAST
    if isinstance(value, Traced):
        return f"an array of a fused function, which cannot be used here: {WHAT_FUSES}"
    if isinstance(value, Number) and not isinstance(value, int | float | complex | np.generic):
        return f"a {kind}, which has no dtype: convert it with float()"
    if _is_array_list(value):
        return f"a {kind} of arrays: make it one with isobit.stack(...)"
    if _is_a(value, "UnitBase", "FunctionUnitBase", "StructuredUnit"):
        return "a unit, which an isobit array cannot carry. For a Quantity on the host, write x.get() * unit"
    if wraps_arrays(value):
        return f"a {kind}, whose unit an isobit array cannot carry. Use NumPy's function, or q.m_as(unit)"
    if is_quantity(value):
        return (
            f"a {kind}, whose unit an isobit array cannot carry. Drop the unit with "
            "isobit.asarray(q.to_value(unit)), or stay on the host with x.get() * unit"
        )
    if _is_a(value, "poly1d"):
        return "a poly1d: use its .coeffs, or for polynomial arithmetic put an isobit.poly1d on the left"
    if is_foreign_gpu_array(value):
        return (
            f"another library's GPU array ({type(value).__module__.partition('.')[0]}.{kind}). Copy it on "
            "the device with isobit.asarray(...), or share its memory with isobit.asarray(..., copy=False)"
        )
    if _is_host_data(value):
        block = (
            "allow_host_operands uploads only arrays that are read, since a write to the copy would be lost"
            if UPLOADS.get()
            else "If another library passes it in, call that inside `with isobit.allow_host_operands():`"
        )
        return (
            f"a host array ({kind}), and data moves only when asked. Move it to the device with "
            f"isobit.asarray(...), or bring the device array back with .get(). {block}"
        )
    return None


def require_array(value: object, function: str, argument: str) -> Array:
    """An array that the function reads. Use the result: inside `allow_host_operands` it may be an upload."""
    if isinstance(value, Array):
        return value
    return require_target(admit(value, function, argument), function, argument)


def require_target(value: object, function: str, argument: str) -> Array:
    """An array that the function writes to, for which no upload can stand in."""
    if isinstance(value, Array):
        return value
    if isinstance(value, Traced):
        raise TypeError(f"{function} cannot be fused: {WHAT_FUSES}")
    problem = explain(value) or f"a {type(value).__name__}, not an isobit array"
    raise TypeError(f"{function}: argument '{argument}' is {problem}")


def require_real(x: Typed, function: str, argument: str) -> Typed:
    if x.dtype.kind == "c":
        raise TypeError(f"{function}: argument '{argument}' must be real, not {x.dtype}")
    return x


def own_dtype(value: object) -> type[np.uint64] | None:
    """As in NumPy, a Python int that only uint64 holds has that dtype. None leaves it to the trace."""
    return np.uint64 if isinstance(value, int) and 2**63 <= value < 2**64 else None


def as_array(value: object, function: str, argument: str) -> Array:
    """An array as it is, and a scalar as a 0-d array on the default device."""
    if type(value) is Array:
        return value
    if type(value) is Traced:
        return require_array(value, function, argument)
    if (operand := admit(value, function, argument)) is not value:
        return require_array(operand, function, argument)
    return cast(function, stacked(value), argument, own_dtype(value))


def require_plain(value: object, function: str, argument: str, depth: int = 0) -> None:
    """Refuses a parameter with a unit or a masked element, inside lists too: NumPy would drop either."""
    if type(value) is int or type(value) is float:
        return
    if isinstance(value, list | tuple | deque):
        check_depth(depth + 1, function)
        for item in bounded(value, function, depth):
            if type(item) not in (int, float):
                require_plain(item, function, argument, depth + 1)
    elif is_quantity(value):
        raise TypeError(
            f"{function}: argument '{argument}' must be plain numbers, but is a {type(value).__name__}, "
            "whose unit would be lost. Say which unit you want with .to_value(unit)"
        )
    elif hides_elements(value):
        raise TypeError(
            f"{function}: argument '{argument}' must be plain numbers, but is a {type(value).__name__}, "
            "whose masked elements would count as data. Replace them with .filled(...), or leave them out"
        )


def host_array(value: Any, function: str, argument: str) -> np.ndarray[Any, Any]:
    """A small parameter that the host needs, from the host or from a device."""
    if isinstance(value, Array):
        return value.get()
    require_plain(value, function, argument)
    return np.asarray(bounded(value, function))


def host_integer(value: Any, function: str, argument: str) -> int:
    """An integer parameter as a Python int. A masked one would give the number under its mask."""
    if type(value) is not int:
        require_plain(value, function, argument)
    return operator.index(value)


def host_number(value: Any, function: str, argument: str) -> int | float:
    """A real scalar parameter as a Python number."""
    if type(value) is float or type(value) is int:
        return value
    if (isinstance(value, Array | np.generic) or type(value) is np.ndarray) and value.ndim == 0:
        value = call_in_ieee_mode(value.item) if value.dtype.kind not in "mM" else value
    if isinstance(value, int | float):
        return value
    problem = None if isinstance(value, Array | list | tuple) else explain(value)
    raise TypeError(
        f"{function}: argument '{argument}' must be a real scalar, "
        f"but is {problem or f'of type {type(value).__name__}'}"
    )


def to_the_end(write: Callable[[], Result]) -> Result:
    """Runs writes to a caller's arrays, and completes them after a Ctrl-C. They must bear repeating."""
    try:
        return write()
    except KeyboardInterrupt:
        write()
        raise


def deliver(result: Array, out: Array | None, function: str) -> Array:
    """A new result, or `out` filled with it."""
    if out is None:
        return result._as_scalar(True)
    trace = Trace(function)
    value = trace.value(result, "result")
    if require_target(out, function, "out").shape != result.shape:
        raise ValueError(f"{function}: the result has shape {result.shape}, but `out` has {out.shape}")
    if result.dtype.kind in "fc":  # an integer result goes to any dtype that holds its values
        check_output_cast(function, result.dtype, out.dtype)
    return trace.store(value, out)


def require_choice(name: str, value: object, argument: str, *choices: str) -> None:
    if not isinstance(value, str) or value not in choices:
        error = ValueError if isinstance(value, str) else TypeError
        raise error(f"{name}: `{argument}` must be {' or '.join(map(repr, choices))}, not {value!r}")
