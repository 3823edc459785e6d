"""Finds NVIDIA's libraries and headers at first use, and says how to get those that are missing."""

import contextlib
import functools
from typing import NamedTuple

from .. import _core
from .._core import DeviceError

OLDEST_NVRTC = (12, 8)
OLDEST_DRIVERS = {12: 525, 13: 580}  # the release that each major version of CUDA needs
# By cuda-pathfinder's name: the title, and how far the major version lags behind that of its CUDA release.
MATH_LIBRARIES = {"cublas": ("cuBLAS", 0), "cusolver": ("cuSOLVER", 1)}


class Nvrtc(NamedTuple):
    path: str
    version: tuple[int, int]
    architectures: tuple[int, ...]


def _driver() -> int:
    """Its version, or 0 if none works."""
    with contextlib.suppress(DeviceError):
        return _core.cuda_survey()[1]
    return 0


def _suitable_cuda() -> int:
    return 12 if 0 < _driver() < 13000 else 13


def install_command() -> str:
    """The command that installs what suits this machine's driver."""
    return f'pip install "isobit[cuda{_suitable_cuda()}]"'


def _driver_runs(version: int) -> str:
    return f"the NVIDIA driver runs CUDA up to {version // 1000}.{version % 1000 // 10}"


def _require_driver_for(title: str, path: str, cuda: int) -> None:
    """Raise if a library belongs to a later major version of CUDA than the driver."""
    if 0 < (driver := _driver()) < 1000 * cuda:
        release = f"release {OLDEST_DRIVERS[cuda]} or later" if cuda in OLDEST_DRIVERS else "the newest"
        raise DeviceError(
            f"{_driver_runs(driver)}, but {path} is CUDA {cuda}'s {title}. Update the driver to {release}, "
            f"or uninstall that {title} and run: {install_command()}"
        )


def _load(name: str, title: str) -> tuple[str, bool]:
    """The library's path, and whether the process had it already. Such a one hides any other on disk."""
    from cuda import pathfinder  # takes longer to import than all of isobit

    try:
        library = pathfinder.load_nvidia_dynamic_lib(name)
    except (OSError, RuntimeError) as error:
        raise DeviceError(f"{title} could not be loaded. To install it: {install_command()}") from error
    return str(library.abs_path), library.was_already_loaded_from_elsewhere


def _hidden_by_another() -> str:
    """What to add to a complaint about NVRTC's age."""
    if not _load("nvrtc", "NVRTC")[1]:
        return ""
    return (
        ". Another library, such as PyTorch, loaded this one and so hides any newer: "
        "call isobit.devices() before importing that library"
    )


@functools.cache
def nvrtc() -> Nvrtc:
    path, _ = _load("nvrtc", "NVRTC")
    major, minor, architectures = _core.load_nvrtc(path)
    if (major, minor) < OLDEST_NVRTC:
        raise DeviceError(
            f"{path} is NVRTC {major}.{minor}, but isobit needs 12.8 or later{_hidden_by_another()}. "
            f"To install it: {install_command()}"
        )
    return Nvrtc(path, (major, minor), architectures)


def check_driver(driver: int) -> None:
    """Raise unless a driver of this version can run what NVRTC compiles."""
    if driver < 12000:
        raise DeviceError(
            f"{_driver_runs(driver)}, but isobit needs 12. "
            f"Update it to release {OLDEST_DRIVERS[12]} or later, then run: {install_command()}"
        )
    _require_driver_for("NVRTC", nvrtc().path, nvrtc().version[0])


def check_architecture(card: str, architecture: int) -> None:
    """Raise unless NVRTC can compile for the card."""
    if architecture not in nvrtc().architectures:
        package = "nvidia-cuda-nvrtc" + ("-cu12" if _suitable_cuda() == 12 else "")
        raise DeviceError(
            f"{card} is sm_{architecture}, which {nvrtc().path} cannot compile for{_hidden_by_another()}. "
            f"To update it: pip install --upgrade {package}"
        )


@functools.cache
def cufft() -> tuple[str, int]:
    """Load cuFFT, and return its path and version."""
    path, _ = _load("cufft", "cuFFT")
    version = _core.load_cufft(path)
    _require_driver_for("cuFFT", path, version // 1000 + 1)  # CUDA 13 has cuFFT 12
    return path, version


@functools.cache
def math_library(name: str) -> tuple[str, str]:
    """Load one of MATH_LIBRARIES, and return its path and version."""
    title, lag = MATH_LIBRARIES[name]
    path, _ = _load(name, title)
    major, minor = _core.load_math_library(name, path)
    _require_driver_for(title, path, major + lag)
    return path, f"{major}.{minor}"


@functools.cache
def curand_headers() -> tuple[str, ...]:
    """The folders with cuRAND's device code and with the header that it includes."""
    from cuda import pathfinder

    folders = []
    for name, title in (("curand", "cuRAND"), ("cccl", "CCCL")):
        if not (folder := pathfinder.find_nvidia_header_directory(name)):
            raise DeviceError(f"random numbers need {title}'s headers. To install them: {install_command()}")
        folders.append(folder)
    return tuple(folders)
