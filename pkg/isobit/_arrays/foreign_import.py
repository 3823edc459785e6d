"""Importing other libraries' arrays, through DLPack and the CUDA array interface.

Each import returns an array that is ready for use on the device's stream, and whether it is a copy.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._core import Array
from .._runtime import dlpack_types
from .._runtime.devices import resolve
from .._runtime.dlpack_types import CopyNeededError
from .creation import zeros

_KINDS = {code: kind for kind, code in dlpack_types.TYPE_CODES.items()}
_BITS = {"b": (8,), "i": (8, 16, 32, 64), "u": (8, 16, 32, 64), "f": (16, 32, 64), "c": (64, 128)}


def _dense_strides(shape: Sequence[int], itemsize: int) -> list[int]:
    return [itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _in_bytes(stride: int, itemsize: int) -> int:
    """A stride in bytes, modulo 2^64. CuPy divides as unsigned, so its negative strides arrive huge."""
    return (stride * itemsize + 2**63) % 2**64 - 2**63


def _import_memory(
    owner: object,
    device: str,
    address: int,
    dtype: np.dtype[Any],
    shape: Sequence[int],
    strides: Sequence[int] | None,
    readonly: bool,
    copy: bool | None,
) -> tuple[Array, bool]:
    """An array on memory that `owner` keeps alive. Unaligned or byte-swapped data is copied."""
    native = _core.native_dtype(dtype)
    if 0 in shape:
        return zeros(shape, native, device=device), True
    if not address:
        raise ValueError(f"an array of shape {tuple(shape)} cannot have the address 0")
    dense = _dense_strides(shape, dtype.itemsize)
    if strides is not None and len(strides) != len(shape):
        raise ValueError(f"strides {tuple(strides)} cannot belong to an array of shape {tuple(shape)}")
    # The stride of an axis of length 1 may be anything.
    strides = [dense[a] if strides is None or length == 1 else strides[a] for a, length in enumerate(shape)]
    parts = 2 if dtype.kind == "c" else 1
    width = dtype.itemsize // parts
    if dtype.isnative and not any(offset % width for offset in (address, *strides)):
        return _core.import_memory(owner, device, address, dtype, shape, strides, readonly), False
    if copy is False:
        flaw = "not aligned" if dtype.isnative else "in the other byte order"
        raise CopyNeededError(f"copy=False, but data that is {flaw} needs a copy")
    # Kernels load only aligned numbers, so this copy goes byte by byte.
    result, byte_shape = zeros(shape, native, device=device), (*shape, parts, width)
    source = _core.import_memory(owner, device, address, np.uint8, byte_shape, (*strides, width, 1), True)
    start, _ = _core.memory_of(result)
    target = _core.import_memory(result, device, start, np.uint8, byte_shape, (*dense, width, 1), False)
    target[...] = source if dtype.isnative else source[..., ::-1]
    return result, True


def _dlpack_dtype(code: int, bits: int, lanes: int) -> np.dtype[Any]:
    if code in _KINDS and bits in _BITS[_KINDS[code]] and lanes == 1:
        return np.dtype(f"{_KINDS[code]}{bits // 8}")
    name = "bfloat16" if (code, bits, lanes) == (4, 16, 1) else f"(code {code}, {bits} bits, {lanes} lanes)"
    raise BufferError(f"isobit has no dtype for DLPack's {name}: cast it in its own library first")


def _ask_for_capsule(producer: Any, device: str, copy: bool | None) -> object:
    stream = None if device == "cpu" else _core.cuda_stream(device)
    try:
        return producer.__dlpack__(
            stream=stream, max_version=dlpack_types.VERSION, copy=False if copy is False else None
        )
    except TypeError:  # a producer from before DLPack 1.0
        return producer.__dlpack__(stream=stream)


def through_dlpack(producer: Any, may_move: bool, copy: bool | None) -> tuple[Array, bool]:
    """With `may_move`, a producer on a device that isobit lacks is asked to bring the data to the CPU."""
    place = producer.__dlpack_device__()
    if device := dlpack_types.device_name(place):
        capsule = _ask_for_capsule(producer, device, copy)
    elif may_move:
        device = "cpu"
        capsule = producer.__dlpack__(max_version=dlpack_types.VERSION, dl_device=(1, 0), copy=copy)
    else:
        raise BufferError(
            f"isobit has no device of DLPack's type {int(place[0])}: pass device= to ask for a copy"
        )
    owner, place, address, code, shape, strides, readonly = _core.open_capsule(capsule)
    if dlpack_types.device_name(place) != device:
        raise BufferError(f"__dlpack__ was to give memory on {device}, but gave DLPack's device {place}")
    dtype = _dlpack_dtype(*code)
    strides = None if strides is None else tuple(_in_bytes(stride, dtype.itemsize) for stride in strides)
    return _import_memory(owner, device, address, dtype, shape, strides, readonly, copy)


def _locate(interface: dict[str, Any]) -> str:
    """The interface names no device, and an empty array has no address to find one by."""
    if (address := int(interface["data"][0] or 0)) and 0 not in interface["shape"]:
        return resolve(f"cuda:{_core.cuda_locate(address)}")
    return resolve("cuda" if resolve(None) == "cpu" else None)


def device_of(producer: Any) -> str | None:
    if hasattr(producer, "__dlpack_device__"):
        return dlpack_types.device_name(producer.__dlpack_device__())
    return _locate(producer.__cuda_array_interface__)


def _through_cuda_array_interface(producer: Any, copy: bool | None) -> tuple[Array, bool]:
    interface = producer.__cuda_array_interface__
    name = f"the __cuda_array_interface__ of this {type(producer).__name__}"
    if missing := [key for key in ("shape", "typestr", "data", "version") if key not in interface]:
        raise ValueError(f"{name} has no {missing[0]!r}")
    if interface["version"] > 3:
        raise ValueError(f"{name} has version {interface['version']}, but isobit reads up to 3")
    if interface.get("mask") is not None:
        raise TypeError(f"{name} has a mask, which an isobit array cannot carry. Fill the masked elements")
    stream = interface.get("stream")
    if stream is not None and operator.index(stream) < 1:
        raise ValueError(f"{name} has the stream {stream}, but a stream is None, 1, 2 or a handle")
    shape = tuple(map(operator.index, interface["shape"]))
    address, readonly = int(interface["data"][0] or 0), bool(interface["data"][1])
    device = _locate(interface)
    if stream is not None and 0 not in shape:
        _core.cuda_order(device, operator.index(stream), _core.cuda_stream(device))
    dtype = np.dtype(interface["typestr"])
    return _import_memory(producer, device, address, dtype, shape, interface.get("strides"), readonly, copy)


def from_gpu_library(producer: Any, copy: bool | None) -> tuple[Array, bool]:
    """DLPack comes first, since PyTorch's CUDA array interface names no stream."""
    if hasattr(producer, "__dlpack__") and hasattr(producer, "__dlpack_device__"):
        return through_dlpack(producer, False, copy)
    return _through_cuda_array_interface(producer, copy)
