"""Finds NVIDIA's libraries and headers at first use, and says how to get those that are missing."""

import contextlib
import functools
from typing import NamedTuple

from . import _core
from ._core import DeviceError

OLDEST_NVRTC = (12, 9)
OLDEST_DRIVERS = {12: 525, 13: 580}  # the release that each major version of CUDA needs


class Nvrtc(NamedTuple):
    path: str
    version: tuple[int, int]
    architectures: tuple[int, ...]


def cure() -> str:
    """The command that installs what suits this machine's driver."""
    driver = 0
    with contextlib.suppress(DeviceError):
        _, driver = _core.cuda_survey()
    return f'pip install "isobit[cuda{12 if 0 < driver < 13000 else 13}]"'


def _library_path(name: str, title: str) -> str:
    from cuda import pathfinder  # takes longer to import than all of isobit

    try:
        path = pathfinder.load_nvidia_dynamic_lib(name).abs_path
    except RuntimeError as error:
        raise DeviceError(f"{title} could not be loaded. To install it: {cure()}") from error
    return str(path)


@functools.cache
def nvrtc() -> Nvrtc:
    path = _library_path("nvrtc", "NVRTC")
    major, minor, architectures = _core.load_nvrtc(path)
    if (major, minor) < OLDEST_NVRTC:
        raise DeviceError(
            f"{path} is NVRTC {major}.{minor}, but isobit needs 12.9 or later. To install it: {cure()}"
        )
    return Nvrtc(path, (major, minor), architectures)


def check_driver(driver: int) -> None:
    """Raise unless a driver of this version can run what NVRTC compiles."""
    runs = f"the NVIDIA driver runs CUDA up to {driver // 1000}.{driver % 1000 // 10}"
    if driver < 12000:
        raise DeviceError(f"{runs}, but isobit needs 12. Update it to release {OLDEST_DRIVERS[12]} or later")
    path, (major, _), _ = nvrtc()
    if major > driver // 1000:
        release = f"release {OLDEST_DRIVERS[major]} or later" if major in OLDEST_DRIVERS else "the newest"
        raise DeviceError(
            f"{runs}, but {path} is NVRTC {major}. Update the driver to {release}, "
            f"or uninstall that NVRTC and run: {cure()}"
        )


@functools.cache
def cufft() -> tuple[str, int]:
    """Load cuFFT, and return its path and version."""
    path = _library_path("cufft", "cuFFT")
    return path, _core.load_cufft(path)


@functools.cache
def curand_headers() -> tuple[str, ...]:
    """The folders with cuRAND's device code and with the header that it includes."""
    from cuda import pathfinder

    folders = []
    for name, title in (("curand", "cuRAND"), ("cccl", "CCCL")):
        if not (folder := pathfinder.find_nvidia_header_directory(name)):
            raise DeviceError(f"random numbers need {title}'s headers. To install them: {cure()}")
        folders.append(folder)
    return tuple(folders)
