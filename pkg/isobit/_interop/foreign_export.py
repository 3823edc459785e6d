"""Exporting arrays to other libraries, through DLPack and the CUDA array interface."""

import operator
from typing import Any

from .. import _core
from .._arrays import conversion
from .._core import Array, DeviceError
from .._runtime import dlpack_types
from .._runtime.dlpack_types import CopyNeededError, DeviceType

_LEGACY_STREAM, _NO_WAIT = 1, -1


def _is_misaligned(x: Array) -> bool:
    """isobit aligns a complex element to its parts, but other libraries need it aligned as a whole."""
    strides = (stride for stride, length in zip(x.strides, x.shape, strict=True) if length > 1)
    return x.size > 0 and any(offset % x.itemsize for offset in (_core.memory_of(x)[0], *strides))


def _target(x: Array, dl_device: tuple[int, int] | None) -> str:
    if dl_device is None:
        return x.device
    name = dlpack_types.device_name(dl_device)
    if name is None or dlpack_types.device_pair(name) != tuple(dl_device):
        raise BufferError(f"__dlpack__: isobit cannot export to DLPack's device {dl_device}")
    return name


def _consumer_stream(stream: int | None, device: str) -> int:
    if device == "cpu":
        if stream is not None and stream != _NO_WAIT:
            raise ValueError(f"__dlpack__: the CPU has no streams, so `stream` must be None, not {stream!r}")
        return _NO_WAIT
    # The standard forbids 0, but PyTorch has sent it for the legacy stream.
    number = _LEGACY_STREAM if stream is None else operator.index(stream) or _LEGACY_STREAM
    if number < _NO_WAIT:
        raise ValueError(f"__dlpack__: a stream is None, -1, 1, 2 or a handle, not {stream}")
    return number


def _reason_to_copy(x: Array, device: str, versioned: bool) -> str | None:
    if device != x.device:
        return f"an array on {x.device} needs a copy to reach {device}"
    if _is_misaligned(x):
        return "complex elements that are aligned only to their parts need a copy"
    if _core.memory_of(x)[1] and not versioned:
        return "a read-only array needs a copy for a consumer from before DLPack 1.0"
    return None


def dlpack(
    x: Array,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A DLPack capsule, for another library's `from_dlpack`. `stream` waits for the work queued so far."""
    device = _target(x, dl_device)
    stream = _consumer_stream(stream, device)
    versioned = max_version is not None and max_version[0] >= dlpack_types.VERSION[0]
    reason = _reason_to_copy(x, device, versioned)
    if reason and copy is not None and not copy:
        raise CopyNeededError(f"__dlpack__: copy=False, but {reason}")
    if copied := bool(reason or copy):
        try:
            x = conversion.copy(x) if device == x.device else x.to_device(device)
        except DeviceError as error:
            raise BufferError(f"__dlpack__: {error}") from error
    if stream != _NO_WAIT:
        _core.cuda_order(device, _core.cuda_stream(device), stream)
    _core.mark_exported(x)
    return _core.to_capsule(x, dlpack_device(x), dlpack_types.TYPE_CODES[x.dtype.kind], versioned, copied)


def dlpack_device(x: Array, /) -> tuple[DeviceType, int]:
    """The array's device as DLPack's type and number."""
    return dlpack_types.device_pair(x.device)


def cuda_array_interface(x: Array) -> dict[str, Any]:
    """Version 3 of the CUDA array interface. An array on the CPU has no such attribute."""
    if x.device == "cpu":
        raise AttributeError("an array on the CPU has no __cuda_array_interface__")
    if _is_misaligned(x):
        raise BufferError(
            "__cuda_array_interface__: these complex elements are aligned only to their parts, "
            "which other libraries' kernels cannot load. Pass x.copy()"
        )
    _core.mark_exported(x)
    return {
        "version": 3,
        "shape": x.shape,
        "typestr": x.dtype.str,
        "descr": x.dtype.descr,
        "data": _core.memory_of(x),
        "strides": None if x.flags.c_contiguous else x.strides,
        "stream": _core.cuda_stream(x.device),
    }
