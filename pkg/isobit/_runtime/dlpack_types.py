"""DLPack's type codes and device types, for both import and export."""

import enum

VERSION = (1, 0)
TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}  # by NumPy's dtype.kind


class DeviceType(enum.IntEnum):
    CPU = 1
    CUDA = 2
    CUDA_HOST = 3
    CUDA_MANAGED = 13


class CopyNeededError(BufferError, ValueError):
    """An exchange with another library needs a copy, but `copy=False` was given.

    It is both a BufferError and a ValueError, since the array API standard asks for each in one place.
    """


def device_name(device: tuple[int, int]) -> str | None:
    """The isobit device that can reach a DLPack device's memory, if there is one."""
    kind, ordinal = device
    if kind in (DeviceType.CUDA, DeviceType.CUDA_MANAGED):
        return f"cuda:{ordinal}"
    return "cpu" if kind in (DeviceType.CPU, DeviceType.CUDA_HOST) else None


def device_pair(name: str) -> tuple[DeviceType, int]:
    return (DeviceType.CPU, 0) if name == "cpu" else (DeviceType.CUDA, int(name.removeprefix("cuda:")))
