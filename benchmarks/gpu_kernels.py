"""What the compiler makes of each family of kernels: `tests/gpusim/run python benchmarks/gpu_kernels.py`.

It runs on a real GPU too. The times are the host's CPU time, without the driver's loading of a cubin.
"""

import argparse
import ctypes
import functools
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import isobit as ib
import numpy as np
from cuda import pathfinder
from isobit import _core
from isobit._runtime import kernel_cache
from isobit._runtime.devices import interpreter_use

ARCHITECTURES = (75, 80, 86, 89, 90, 100, 120)


def ones(dtype: str, *shape: int) -> ib.Array:
    """Made with no kernel."""
    return ib.asarray(np.ones(shape or 64, dtype))


def combine(frames: int, dtype: str, weighted: bool = False) -> Any:
    each = [np.ones(frames)] * 3 if weighted else []
    return ib.stats.combine(ones(dtype, frames, 4), "mean", 3, *each)


@ib.fuse
def calibration(raw: ib.Array, bias: ib.Array, flat: ib.Array) -> ib.Array:
    return ib.where(ib.isfinite(raw), (raw - bias) / flat, 0)


# No two of these need the same kernel, unless the first is named after it.
FAMILIES: dict[str, Callable[[], Any]] = {
    "`a + b`": lambda: ones("f4") + ones("f4"),
    "`a + b`, uint8": lambda: ones("u1") + ones("u1"),
    "fused calibration": lambda: calibration(ones("f4"), ones("f4"), ones("f4")),
    "`exp`": lambda: ib.exp(ones("f4")),
    "`sin`, float64": lambda: ib.sin(ones("f8")),
    "`random`": lambda: ib.random.default_rng(0).random(9, "f4"),
    "`standard_normal`, float64": lambda: ib.random.default_rng(0).standard_normal(9),
    "`poisson`": lambda: ib.random.default_rng(0).poisson(3, 9),
    "`max`": lambda: ones("f4").max(),
    "`argmax`": lambda: ones("f4").argmax(),
    "`sum`": lambda: ones("f4").sum(),
    "`sum`, float64": lambda: ones("f8").sum(),
    "`var`": lambda: ones("f4").var(),
    "`var`, float64": lambda: ones("f8").var(),
    "`cumsum`": lambda: ones("f4", 3000).cumsum(),
    "`a[indices]`": lambda: ones("f4")[ones("i8")],
    "`a[mask]`": lambda: ones("f4")[ones("?")],
    "`sort`, long lines": lambda: ib.sort(ones("f8", 3000)),
    "`sort`, short lines": lambda: ib.sort(ones("f4")),
    "`add.at`": lambda: ib.add.at(ones("f4"), ones("i8"), ones("f4")),
    "`searchsorted`": lambda: ib.searchsorted(ones("f4"), ones("f4")),
    "`bincount`": lambda: ib.bincount(ones("i8")),
    "`nanmedian`, a long line": lambda: ib.nanmedian(ones("f4", 20_000)),
    "`nanmedian` of 16 frames": lambda: ib.nanmedian(ones("f4", 16, 4), axis=0),
    "`nanmedian` of 64 frames, float64": lambda: ib.nanmedian(ones("f8", 64, 4), axis=0),
    "`combine` of 16 frames": lambda: combine(16, "f4"),
    "`combine` of 16 frames by astropy's rule": lambda: ib.stats.combine(
        ones("f4", 16, 4), sigma=3, stdfunc="std"
    ),
    "`combine` of 64 frames": lambda: combine(64, "f4"),
    "`combine` of 32 frames, weighted, float64": lambda: combine(32, "f8", weighted=True),
    "`sigma_clipped_stats` by boxes": lambda: ib.stats.sigma_clipped_stats(ones("f4", 4096)),
    "`sigma_clipped_stats`, a long line": lambda: ib.stats.sigma_clipped_stats(ones("f4", 20_000)),
    "`combine` of 100 frames": lambda: combine(100, "f4"),
}


@dataclass(frozen=True)
class Kernel:
    source: str
    options: tuple[bytes, ...]
    seconds: float  # to compile


@dataclass(frozen=True)
class Resources:
    """For each thread; the last two in bytes."""

    registers: int
    stack: int
    spills: int


def first_uses() -> Iterator[tuple[str, list[Kernel]]]:
    """The kernels that each family compiles. The process must not have run any yet."""
    compile_kernel, made = _core.compile_kernel, []

    def record(source: str, options: tuple[bytes, ...]) -> bytes:
        start = time.process_time()
        cubin = compile_kernel(source, options)
        made.append(Kernel(source, options, time.process_time() - start))
        return cubin

    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, ISOBIT_CACHE_DIR=cache),
        interpreter_use("never"),
        mock.patch.object(_core, "compile_kernel", record),
    ):
        for title, work in FAMILIES.items():
            made.clear()
            work()
            yield title, made.copy()


@functools.cache
def _nvrtc() -> ctypes.CDLL:
    return ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("nvrtc").abs_path)


def _strings(texts: list[bytes]) -> Any:
    return (ctypes.c_char_p * len(texts))(*texts)


def resources(kernel: Kernel, architecture: int, *more: bytes) -> Resources:
    """As ptxas reports them."""
    nvrtc, program, size = _nvrtc(), ctypes.c_void_p(), ctypes.c_size_t()
    files = _core.kernel_files()
    names, texts = _strings([name.encode() for name in files]), _strings(list(files.values()))
    options = [option for option in kernel.options if not option.startswith(b"-arch")]
    options += [b"-arch=sm_%d" % architecture, b"-Xptxas=-v", *more]
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), kernel.source.encode(), None, len(files), texts, names)
    failed = nvrtc.nvrtcCompileProgram(program, len(options), _strings(options))
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    if failed:
        raise RuntimeError(log.value.decode())
    patterns = rb"Used (\d+) registers", rb"(\d+) bytes stack frame", rb"(\d+) bytes spill"
    return Resources(*(max(map(int, re.findall(pattern, log.value))) for pattern in patterns))


def _seconds_from_cache(kernel: Kernel) -> float:
    architecture, start = _core.cuda_describe(0)[1], time.process_time()
    kernel_cache.find_cubin(kernel.source, architecture)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architectures", nargs="*", type=int, default=ARCHITECTURES, help="such as 90")
    architectures = parser.parse_args().architectures
    titles = ["work", "kernels", *(f"sm_{a}" for a in architectures), "stack", "spills", "compile", "cache"]
    print("|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    for title, kernels in first_uses():
        used = [[resources(kernel, a) for kernel in kernels] for a in architectures]
        cells = (
            *(title, len(kernels), *(max(r.registers for r in on_card) for on_card in used)),
            max(r.stack for on_card in used for r in on_card),
            max(r.spills for on_card in used for r in on_card),
            f"{max(kernel.seconds for kernel in kernels):.2f} s",
            f"{max(map(_seconds_from_cache, kernels)) * 1e3:.1f} ms",
        )
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
