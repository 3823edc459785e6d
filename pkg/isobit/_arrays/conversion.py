"""Getting data onto a device, and copying and casting it there."""

from array import ArrayType
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from .. import _core, _ufuncs
from .._arguments.array_arguments import assign, device_like
from .._arguments.nested_lists import bounded, check_depth
from .._arguments.operands import (
    as_array,
    hides_elements,
    is_foreign_gpu_array,
    is_quantity,
    is_sequence,
    require_array,
    require_target,
)
from .._core import IB_MAX_AXES, Array, Trace, Traced, parse_order
from .._runtime.devices import resolve
from .._runtime.dlpack_types import CopyNeededError
from .._runtime.error_modes import UNCHECKED
from .._tracing.passes import Pass
from .._typing import Casting, DType, Operand, Order
from . import foreign_import
from .creation import zeros
from .layout import has_order

FOLLOWS_ERRSTATE = True  # see _runtime/error_modes.py

_NUMBERS = {bool, int, float, complex}
_REQUIREMENTS = (
    *"CFAWOE",
    "C_CONTIGUOUS",
    "CONTIGUOUS",
    "F_CONTIGUOUS",
    "FORTRAN",
    "ALIGNED",
    "WRITEABLE",
    "OWNDATA",
    "ENSUREARRAY",
)


def _is_nested_sequence(value: object) -> bool:
    """Whether `np.asarray` would read the value item by item."""
    if type(value) in (list, tuple):
        return True
    is_whole = isinstance(value, str | bytes | bytearray | memoryview | range | ArrayType)
    return (
        is_sequence(value)
        and not is_whole
        and not hasattr(type(value), "__array__")
        and not is_foreign_gpu_array(value)
    )


def _leaf_types(value: Any, depth: int = 0) -> set[type]:
    """The types of the items in nested sequences. Refuses an item whose unit or mask would be lost."""
    if type(value) in _NUMBERS:
        return {type(value)}
    if _is_nested_sequence(value):
        check_depth(depth + 1, "asarray")
        types = set(map(type, bounded(value, "asarray", depth)))
        if types <= _NUMBERS or all(cls in _NUMBERS or issubclass(cls, np.generic) for cls in types):
            return types
        return set().union(*(_leaf_types(item, depth + 1) for item in value))
    if is_quantity(value):
        raise TypeError(
            f"asarray: an isobit array has no unit, so this {type(value).__name__}'s would be lost. "
            "Say which unit you want with .to_value(unit)"
        )
    if is_foreign_gpu_array(value):
        return {Array}
    if not isinstance(value, Array | np.ndarray | np.generic) and hasattr(type(value), "__array__") and depth:
        _leaf_types(np.asanyarray(value))
    if hides_elements(value):
        raise TypeError(
            f"asarray: an isobit array has no mask, so this {type(value).__name__}'s masked elements would "
            "count as data. Replace them first, with .filled(np.nan) on float data "
            "(for CCDData: np.ma.array(ccd.data, mask=ccd.mask).filled(np.nan))"
        )
    return {int if isinstance(value, range) else type(value)}


def _first_device(value: Any) -> str | None:
    if isinstance(value, Array):
        return value.device
    if is_foreign_gpu_array(value):
        return foreign_import.device_of(value)
    return next(filter(None, map(_first_device, value)), None) if _is_nested_sequence(value) else None


def _stack(items: Sequence[Any], dtype: DType | None, device: str | None) -> Array:
    """A sequence that holds device arrays is put together on the device."""
    rows = [asarray(item, dtype, device=device) for item in items]
    if len(shapes := {row.shape for row in rows}) > 1:
        raise ValueError(f"asarray: the items of a sequence have different shapes: {sorted(shapes)}")
    result = zeros((len(rows), *rows[0].shape), np.result_type(*{row.dtype for row in rows}), device=device)
    for k, row in enumerate(rows):
        result[k] = row
    return result


def _from_device(x: Array, dtype: DType | None, device: str | None, copy: bool | None) -> Array:
    dtype = x.dtype if dtype is None else dtype
    moves = device is not None and resolve(device) != x.device
    if copy is False and (moves or dtype != x.dtype):
        raise ValueError(f"asarray: copy=False, but another {'device' if moves else 'dtype'} needs a copy")
    if not moves:
        return astype(x, dtype, copy=bool(copy))
    host = _core.share_with_numpy(x) if x.device == "cpu" else x.get()
    return _core.upload(host, dtype, device)._as_scalar(x._is_scalar)


def _share(value: Any, dtype: DType | None, device: str | None) -> Array:
    if (device := resolve(device)) != "cpu":
        raise ValueError(f"asarray: copy=False, but host data needs a copy to reach {device}")
    return _from_device(_core.share_from_numpy(np.asarray(value, copy=False)), dtype, None, copy=False)


def _to_numpy(obj: Any, dtype: np.dtype[Any] | None, leaves: set[type]) -> np.ndarray[Any, Any]:
    """Host data as a NumPy array, ready to upload.

    An array keeps its dtype, and the upload casts it. The items of a sequence are cast one by one, which
    checks each Python number against the dtype and keeps every digit of a large integer.
    """
    if dtype is None or not (_is_nested_sequence(obj) or leaves <= _NUMBERS):
        return np.asarray(obj)
    if dtype.kind == "f" and not leaves <= _NUMBERS and np.iscomplexobj(obj):
        return np.asarray(obj)  # the upload refuses complex values, where NumPy would only warn
    if dtype.kind in "iu" and not all(cls in _NUMBERS or issubclass(cls, np.integer) for cls in leaves):
        # What NumPy makes of a float that does not fit depends on the processor.
        return np.array([asarray(item, dtype, device="cpu").get() for item in obj])
    if dtype.kind in "iu" and not leaves <= _NUMBERS and not UNCHECKED.get():
        obj = np.frompyfunc(int, 1, 1)(np.array(obj, object))  # NumPy checks Python's integers, not its own
    with np.errstate(over="raise" if _core.checks_floats() and np.geterr()["over"] == "raise" else "ignore"):
        try:
            return np.asarray(obj, dtype)
        except OverflowError as error:
            raise _core.IntegerOverflowError(f"asarray: {error}. Choose a dtype that holds it") from None


def _in_order(x: Array, order: str, copy: bool | None) -> Array:
    if has_order(x, order):
        return x
    if copy is not None and not copy:
        raise ValueError(f"asarray: copy=False, but order {order!r} needs a copy")
    return _core.copy(x, order)


def asarray(
    obj: Any,
    dtype: DType | None = None,
    order: Order = None,
    *,
    device: str | None = None,
    like: Array | None = None,
    copy: bool | None = None,
) -> Array:
    """Put data on a device.

    `obj` is anything that `np.asarray` takes, in either byte order and with any strides. An isobit array that
    already fits is returned as it is, unless `copy=True`. A GPU array of CuPy, PyTorch, JAX or Numba is
    copied on its own device, or shared with `copy=False`.

    Unlike in NumPy, host data is copied, to the CPU device too, unless `copy=False`. The copy is in native
    byte order and C order. A Quantity, or data with masked elements, is a TypeError.
    """
    device = device if like is None else device_like("asarray", like, device)
    if order is not None:
        return _in_order(asarray(obj, dtype, device=device, copy=copy), parse_order(order, "asarray"), copy)
    if type(obj) is Array and dtype is None and device is None and not copy:
        return obj
    if dtype is None and (copy is None or copy is True):  # noqa: SIM102
        if (x := _core.upload_numbers(obj, device)) is not None:
            return x
    dtype = None if dtype is None else _core.native_dtype(dtype)
    copy = None if copy is None else bool(copy)
    if type(obj) is np.ndarray and copy is not False:
        return _core.upload(obj, dtype, device)._as_scalar(False)
    if isinstance(obj, Array):
        return x if (x := _from_device(obj, dtype, device, copy)) is obj else x._as_scalar(False)
    if is_foreign_gpu_array(obj):
        x, copied = foreign_import.from_gpu_library(obj, copy)
        return _from_device(
            x, dtype, device, False if copy is False else None if copied else True
        )._as_scalar(False)
    leaves = _leaf_types(obj)
    if hasattr(type(obj), "__array__") and not isinstance(obj, np.ndarray | np.generic):
        obj = np.array(obj, copy=False if copy is False else None, subok=True)
        _leaf_types(obj)  # what it turns into may have a mask or a unit
    if copy is False:
        return _share(obj, dtype, device)
    if Array in leaves:
        return _stack(obj, dtype, _first_device(obj) if device is None else device)
    host = _core.call_in_ieee_mode(_to_numpy, obj, dtype, leaves)
    return _core.upload(host, dtype, device)._as_scalar(False)


def array(
    obj: Any,
    dtype: DType | None = None,
    *,
    device: str | None = None,
    like: Array | None = None,
    copy: bool | None = True,
    order: Order = None,
    subok: bool = False,
    ndmin: int = 0,
) -> Array:
    """A new array on a device: `asarray` that copies by default.

    Leading axes of length 1 are added until there are `ndmin`.
    """
    device = device if like is None else device_like("array", like, device)
    x = asarray(obj, dtype, order, device=device, copy=copy)
    if ndmin > IB_MAX_AXES:
        raise ValueError(f"array: ndmin must be at most {IB_MAX_AXES}, but is {ndmin}")
    return x if x.ndim >= ndmin else x[(None,) * (ndmin - x.ndim)]


def asanyarray(
    a: Any,
    dtype: DType | None = None,
    order: Order = None,
    *,
    device: str | None = None,
    like: Array | None = None,
    copy: bool | None = None,
) -> Array:
    """The same as `asarray`, since Array has no subclasses."""
    device = device if like is None else device_like("asanyarray", like, device)
    return asarray(a, dtype, order, device=device, copy=copy)


def ascontiguousarray(
    a: Any, dtype: DType | None = None, *, device: str | None = None, like: Array | None = None
) -> Array:
    """`asarray` in C order, with at least one axis."""
    device = device if like is None else device_like("ascontiguousarray", like, device)
    if dtype is device is None and _core.is_dense_array(a):
        return a
    return array(a, dtype, device=device, copy=None, order="C", ndmin=1)


def asfortranarray(
    a: Any, dtype: DType | None = None, *, device: str | None = None, like: Array | None = None
) -> Array:
    """`asarray` in Fortran order, with at least one axis."""
    device = device if like is None else device_like("asfortranarray", like, device)
    return array(a, dtype, device=device, copy=None, order="F", ndmin=1)


def asarray_chkfinite(
    a: Any, dtype: DType | None = None, order: Order = None, *, device: str | None = None
) -> Array:
    """`asarray`, but a NaN or inf is a ValueError."""
    x = asarray(a, dtype, order, device=device)
    if x.dtype.kind in "fc" and not _ufuncs.isfinite(x).all().item():
        raise ValueError("asarray_chkfinite: the array must not contain infs or NaNs")
    return x


def require(
    a: Any, dtype: DType | None = None, requirements: Any = None, *, device: str | None = None
) -> Array:
    """`asarray`, with a copy if that is needed to meet the requirements.

    They are letters or NumPy's names: "C" or "F" for the order, "W" for writeable, and "O" for memory of its
    own, which always copies. Every array meets "A" and "E".
    """
    letters = set()
    for name in requirements or ():
        if not isinstance(name, str) or name.upper() not in _REQUIREMENTS:
            raise ValueError(f"require: a requirement must be one of {', '.join(_REQUIREMENTS)}")
        letters.add(name[0].upper())
    if letters >= {"C", "F"}:
        raise ValueError("require: cannot give both C and F order")
    x = asarray(a, dtype, next(iter(letters & {"C", "F"}), None), device=device)
    order = "F" if "F" in letters else "A"
    return _core.copy(x, order) if "O" in letters or ("W" in letters and not x._writeable) else x


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    """An array on the memory of any object that has `__dlpack__`, and on its device by default.

    It is a copy if `copy=True`, if `device` is another one, or if the elements are not aligned.
    """
    if not (hasattr(x, "__dlpack__") and hasattr(x, "__dlpack_device__")):
        raise AttributeError(f"from_dlpack: a {type(x).__name__} has no __dlpack__. Use isobit.asarray")
    device, copy = None if device is None else resolve(device), None if copy is None else bool(copy)
    if isinstance(x, Array):
        shared, copied = x[...], False
    else:
        _leaf_types(x)  # a Quantity or a masked array would export its bare values
        shared, copied = foreign_import.through_dlpack(x, device is not None, copy)
    if copy is False and device not in (None, shared.device):
        raise CopyNeededError(f"from_dlpack: copy=False, but data on {shared.device} must move to {device}")
    return _from_device(shared, None, device, None if copied else copy)._as_scalar(False)


def astype(
    x: Array,
    dtype: DType,
    order: Order = "K",
    *,
    casting: Casting = "unsafe",
    subok: bool = True,
    copy: bool = True,
    device: str | None = None,
) -> Array:
    """`x` cast to another dtype. A float that becomes an integer loses its fraction.

    Unlike in NumPy, a value that an integer dtype cannot hold, NaN and inf too, is an IntegerOverflowError. A
    cast from complex to real is a TypeError, unless (outside `fuse`) every imaginary part is 0.
    """
    dtype, fused = _core.native_dtype(dtype), type(x) is Traced  # type: ignore[comparison-overlap]
    x = x if fused else require_array(x, "astype", "x")
    given = x.dtype
    if casting != "unsafe":
        _core.check_cast("astype", given, dtype, casting)
    if given.kind == "c" and dtype.kind in "iuf" and not fused and not x.imag.any().item():
        x, copy = x.real, True  # nothing is dropped
    if device is not None and resolve(device) != x.device:
        x = _from_device(x, dtype, device, None)
    elif copy or dtype != given:
        x = cast(Any, x).trace.value(x, "x", dtype) if fused else _core.cast("astype", x, "x", dtype)
    return x if order in ("K", None) else _in_order(x, parse_order(order, "astype"), None)


def copy(a: Operand, order: Order = "C", subok: bool = False) -> Array:
    """A copy of `a` on its own device.

    Unlike NumPy's, it is in C order by default. `order` may also be "F", "A" or "K".
    """
    return _core.copy(as_array(a, "copy", "a"), order)


def copyto(dst: Array, src: Operand, casting: Casting = "same_kind", where: Operand = True) -> None:
    """Copy `src` into `dst`, wherever `where` is true, if the casting rule allows it."""
    dst = require_target(dst, "copyto", "dst")
    if type(src) in (int, float, complex):
        source = np.result_type(dst.dtype, src)
    else:
        source = Trace("copyto", (), dst.device).value(src, "src").dtype
    _core.check_cast("copyto", source, dst.dtype, casting)
    if where is True:
        return assign(dst, src, "copyto", "src")
    run = Pass("copyto")
    mask, value = run.mask(where), run.weak(src, "src")
    with run.only_where(mask):
        value = run.value(value, "src", dst.dtype)
    run.trace.store(_ufuncs.where(mask, value, run.value(dst, "dst")), dst)


def to_device(x: Array, device: str, /, *, stream: None = None) -> Array:
    """The array on `device`: itself if it is there already, and otherwise a copy."""
    if stream is not None:
        raise ValueError("to_device: each device has one stream, so `stream` must be None")
    return _from_device(x, None, resolve(device), None)
