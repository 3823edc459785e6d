"""Drives the simulator through ctypes and NVRTC alone, for its own tests."""

import ctypes
import functools
import os
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np
import pytest
from cuda.pathfinder import find_nvidia_header_directory, load_nvidia_dynamic_lib

from gpusim import control

INVALID_VALUE = 1
OUT_OF_MEMORY = 2
NOT_INITIALIZED = 3
INVALID_IMAGE = 200
INVALID_CONTEXT = 201
NO_BINARY_FOR_GPU = 209
INVALID_PTX = 218
INVALID_HANDLE = 400
NOT_READY = 600
ILLEGAL_ADDRESS = 700
OUT_OF_RESOURCES = 701
ILLEGAL_INSTRUCTION = 715
MISALIGNED_ADDRESS = 716
LAUNCH_FAILED = 719


class CudaError(Exception):
    def __init__(self, function: str, code: int) -> None:
        super().__init__(f"{function} returned {code}")
        self.code = code


class Library:
    """Calls a function by name and raises on a status other than 0. A Python int is passed as 64 bits."""

    def __init__(self, path: Callable[[], str]) -> None:
        self._load = functools.cache(lambda: ctypes.CDLL(path()))

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name.startswith("_"):
            raise AttributeError(name)

        def call(*arguments: object) -> None:
            status = getattr(self._load(), name)(*map(_to_c, arguments))
            if status:
                raise CudaError(name, status)

        return call


def _to_c(argument: object) -> object:
    if isinstance(argument, np.ndarray):
        return c_void_p(argument.ctypes.data)
    return c_uint64(argument) if isinstance(argument, int) else argument


cu = Library(lambda: "libcuda.so.1")
cublas = Library(lambda: load_nvidia_dynamic_lib("cublas").abs_path)
cufft = Library(lambda: load_nvidia_dynamic_lib("cufft").abs_path)
cusolver = Library(lambda: load_nvidia_dynamic_lib("cusolver").abs_path)
nvrtc = Library(lambda: load_nvidia_dynamic_lib("nvrtc").abs_path)


def result_of(function: Callable[..., None], *arguments: object) -> int:
    """Call a function that returns a number or handle through its first argument."""
    value = c_uint64()
    function(byref(value), *arguments)
    return value.value


@contextmanager
def context(device: int = 0) -> Iterator[int]:
    cu.cuInit(0)
    handle = result_of(cu.cuDevicePrimaryCtxRetain, device)
    cu.cuCtxPushCurrent_v2(handle)
    try:
        yield handle
    finally:
        cu.cuCtxPopCurrent_v2(None)


def architecture() -> int:
    major, minor = (result_of(cu.cuDeviceGetAttribute, attribute, 0) for attribute in (75, 76))
    return 10 * major + minor


@functools.cache
def compile_cubin(source: str, arch: int, options: tuple[str, ...] = ("-lineinfo", "--fmad=false")) -> bytes:
    flags = [f"-arch=sm_{arch}", "--device-int128", *options]
    major, minor = ctypes.c_int(), ctypes.c_int()
    nvrtc.nvrtcVersion(byref(major), byref(minor))
    if (major.value, minor.value) >= (12, 9):
        flags.append("--no-cache")
    if "#include" in source:
        flags += [f"-I{find_nvidia_header_directory(name)}" for name in ("curand", "cccl")]
    prelude = '#define KERNEL extern "C" __global__ void\n#define T threadIdx.x\n'
    program = result_of(nvrtc.nvrtcCreateProgram, (prelude + source).encode(), b"test.cu", 0, None, None)

    def fetch(what: str) -> bytes:
        size = c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, buffer)
        return buffer.raw

    try:
        nvrtc.nvrtcCompileProgram(
            program, len(flags), (ctypes.c_char_p * len(flags))(*map(str.encode, flags))
        )
        return fetch("CUBIN")
    except CudaError as error:
        raise ValueError(fetch("ProgramLog").decode()) from error
    finally:
        nvrtc.nvrtcDestroyProgram(byref(c_void_p(program)))


@functools.cache
def _module(source: str, _context: int) -> int:
    return result_of(cu.cuModuleLoadData, compile_cubin(source, architecture()))


def kernel(source: str, name: str = "k") -> int:
    return result_of(cu.cuModuleGetFunction, _module(source, result_of(cu.cuCtxGetCurrent)), name.encode())


Extent = int | tuple[int, int, int]


def launch(
    function: int, *arguments: object, grid: Extent = 1, block: Extent = 32, shared: int = 0, stream: int = 0
) -> None:
    """Queue a kernel. An argument is a Python int (64 bits), a NumPy scalar or a record."""
    values = [np.array(argument) for argument in arguments]
    pointers = np.array([value.ctypes.data for value in values], np.uintp)
    extents = [
        n for extent in (grid, block) for n in (extent if isinstance(extent, tuple) else (extent, 1, 1))
    ]
    cu.cuLaunchKernel(function, *extents, shared, stream, pointers, None)


def allocate(size: int) -> int:
    return result_of(cu.cuMemAlloc_v2, size)


def upload(array: np.ndarray) -> int:
    array = np.ascontiguousarray(array)
    address = allocate(array.nbytes)
    cu.cuMemcpyHtoDAsync_v2(address, array, array.nbytes, 0)
    cu.cuStreamSynchronize(0)
    return address


def download(address: int, shape: int | tuple[int, ...], dtype: object, stream: int = 0) -> np.ndarray:
    array = np.empty(shape, dtype)
    cu.cuMemcpyDtoHAsync_v2(array, address, array.nbytes, stream)
    cu.cuStreamSynchronize(stream)
    return array


def run(source: str, *arguments: object, name: str = "k", **geometry: object) -> np.ndarray:
    """Launch a kernel with the arrays among `arguments` on the device; return the first one's new values."""
    passed = [upload(a) if isinstance(a, np.ndarray) else a for a in arguments]
    launch(kernel(source, name), *passed, **geometry)
    result = download(passed[0], arguments[0].shape, arguments[0].dtype)
    for argument, address in zip(arguments, passed, strict=True):
        if isinstance(argument, np.ndarray):
            cu.cuMemFree_v2(address)
    return result


def new_stream(*, blocking: bool = False) -> int:
    return result_of(cu.cuStreamCreate, int(not blocking))


def recorded_event(stream: int) -> int:
    event = result_of(cu.cuEventCreate, 0)
    cu.cuEventRecord(event, stream)
    return event


def new_pool() -> int:
    properties = np.zeros(22, np.int32)
    properties[:4] = 1, 0, 1, 0  # pinned, no export handle, on a device, device 0
    return result_of(cu.cuMemPoolCreate, properties)


@contextmanager
def caught(code: int, cause: str) -> Iterator[None]:
    """Assert that the block fails with `code` and makes a report that contains `cause`."""
    with pytest.raises(CudaError) as raised:
        yield
    control.recover()
    assert cause in control.claim_reports()
    assert raised.value.code == code


def in_new_process(
    code: str, *, wrapper: tuple[str, ...] = (), **settings: str
) -> subprocess.CompletedProcess:
    """Run Python code, with this module's names at hand, under the given GPUSIM_* settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GPUSIM_")}
    environment = inherited | {f"GPUSIM_{name.upper()}": value for name, value in settings.items()}
    search_path = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
    environment |= {"PYTHONPATH": os.pathsep.join(search_path), "PYTHON": sys.executable}
    command = [*wrapper, sys.executable, "-c", "from gpusim.harness import *\n" + textwrap.dedent(code)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300, check=False)
