"""The devices and libraries that isobit finds, and how to install whatever is missing."""

import functools
import platform
import warnings
from collections.abc import Callable, Iterator
from importlib import metadata

from .. import __version__, _core
from .._core import DeviceError
from .._runtime import devices, kernel_cache, nvidia_libraries


def _line(title: str, describe: Callable[[], object]) -> str:
    try:
        text = describe()
    except (DeviceError, MemoryError, ValueError) as error:
        text = f"not usable: {error}"
    return f"{title:16}{text}"


def _package(name: str, extra: str = "") -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return f'not installed. To install it: pip install "isobit{extra}"'


def _cpu() -> str:
    threads, isa, usable = _core.cpu_info()
    return f"{threads} thread{'s' * (threads > 1)}, {isa} loops (can run: {', '.join(usable)})"


def _driver() -> str:
    count, version = _core.cuda_survey()
    if not version:
        return "none found (libcuda.so.1). To use an NVIDIA GPU, install its driver, release 525 or later"
    seen = f"{count} GPU{'s' * (count > 1)}" if count else "no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES"
    return f"runs CUDA up to {version // 1000}.{version % 1000 // 10}, and sees {seen}"


def _gpu(ordinal: int) -> str:
    devices.open_gpu(ordinal)
    name, architecture, memory = _core.cuda_describe(ordinal)
    return f"{name}, sm_{architecture}, {memory / 2**30:.1f} GiB"


def _gpu_count() -> int:
    try:
        return _core.cuda_survey()[0]
    except DeviceError:
        return 0  # the driver's line says why


def _default_device() -> str:
    with warnings.catch_warnings(action="ignore"):  # each GPU's own line says what is wrong with it
        return devices.default_device()


def _math_library(name: str) -> str:
    return "{1}, {0}".format(*nvidia_libraries.math_library(name))


def lines() -> Iterator[str]:
    machine = f"{platform.system()} {platform.machine()}"
    yield f"isobit {__version__} on Python {platform.python_version()}, {machine}"
    yield _line("default device", _default_device)
    yield _line("cpu", _cpu)
    for ordinal in range(_gpu_count()):
        yield _line(f"cuda:{ordinal}", functools.partial(_gpu, ordinal))
    yield _line("NVIDIA driver", _driver)
    yield _line(
        "NVRTC",
        lambda: "{0[0]}.{0[1]}, {1}".format(nvidia_libraries.nvrtc().version, nvidia_libraries.nvrtc().path),
    )
    yield _line("cuFFT", lambda: "{1}, {0}".format(*nvidia_libraries.cufft()))
    for name, (title, _) in nvidia_libraries.MATH_LIBRARIES.items():
        yield _line(title, functools.partial(_math_library, name))
    yield _line("cuRAND headers", lambda: nvidia_libraries.curand_headers()[0])
    yield _line("kernel cache", kernel_cache.folder)
    yield _line("NumPy", lambda: _package("numpy"))
    yield _line("SciPy", lambda: _package("scipy"))
    yield _line("astropy", lambda: _package("astropy", "[astro]"))
