"""The first steps: building isobit, and finding out what the card is."""

import contextlib
import os
import platform
import re
import runpy
from pathlib import Path
from typing import Any
from unittest import mock

from . import DEVICE
from .worker import JobError, Jobs, run_python


def _build() -> None:
    """pyproject.toml is left unread: the extension needs none of it, and setuptools before 77 refuses it."""
    arguments = ["setup.py", "--quiet", "build_ext", "--build-lib=pkg"]
    try:
        with mock.patch("sys.argv", arguments), mock.patch("setuptools.Distribution.parse_config_files"):
            runpy.run_path("setup.py")
    except SystemExit as error:
        raise JobError(str(error)) from None


def build(quick: bool) -> Jobs:
    return {"setup.py build_ext": _build}


def report(quick: bool) -> Jobs:
    return {"python -m isobit": lambda: {"text": run_python("-m", "isobit")}}


def _driver_release() -> str:
    with contextlib.suppress(OSError):
        if found := re.search(r"\d{3}\.[\d.]+", Path("/proc/driver/nvidia/version").read_text()):
            return f"{found[0]}, "
    return ""


def _describe() -> dict[str, Any]:
    import isobit as ib
    import numpy as np
    from isobit._runtime import nvidia_libraries

    ib.synchronize(DEVICE)  # raises, with the remedy, unless the card is usable
    card, architecture, memory = ib._core.cuda_describe(0)
    driver, nvrtc = ib._core.cuda_survey()[1], nvidia_libraries.nvrtc()
    cores = f"{len(os.sched_getaffinity(0))} {platform.machine()} cores"
    machine = {
        "card": f"{card}, sm_{architecture}, {memory / 2**30:.0f} GiB",
        "memory": memory,
        "simulated": card.startswith("gpusim"),
        "driver": f"{_driver_release()}for CUDA {driver // 1000}.{driver % 1000 // 10}",
        "NVRTC": f"{nvrtc.version[0]}.{nvrtc.version[1]}",
        "host": f"{cores}, Python {platform.python_version()}, NumPy {np.__version__}",
    }
    with contextlib.suppress(ib.DeviceError):  # the jobs that need it will say why
        machine["cuFFT"] = str(nvidia_libraries.cufft()[1])
    for name, (title, _) in nvidia_libraries.MATH_LIBRARIES.items():
        with contextlib.suppress(ib.DeviceError):
            machine[title] = nvidia_libraries.math_library(name)[1]
    return {"machine": machine}


def device(quick: bool) -> Jobs:
    return {DEVICE: _describe}
