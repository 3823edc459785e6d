"""Compiled kernels on disk. A file is a SHA-256 checksum, then the cubin that it covers."""

import contextlib
import functools
import hashlib
import os
import tempfile
from pathlib import Path

from . import _core, _toolkit

OPTIONS = (
    "--std=c++17",
    "--fmad=false",
    "--ftz=false",
    "--prec-div=true",
    "--prec-sqrt=true",
    "-lineinfo",  # changes no machine code; gives source lines to profilers and compute-sanitizer
    "--no-cache",  # NVRTC's own cache would start the driver
)


def folder() -> Path:
    if chosen := os.environ.get("ISOBIT_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "isobit")


@functools.cache
def _digest_of_kernel_files() -> str:
    return hashlib.sha256(repr(_core.kernel_files()).encode()).hexdigest()


def _save(path: Path, contents: bytes) -> None:
    """The file appears whole or not at all."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.write_bytes(contents)
        draft.replace(path)


def find_cubin(source: str, architecture: int) -> bytes:
    """The compiled source, from the cache if it can be. A cache that fails only costs time."""
    options: tuple[str, ...] = (f"-arch=sm_{architecture}", *OPTIONS)
    if "draw.cuh" in source:
        options += tuple(f"-I{headers}" for headers in _toolkit.curand_headers())
    key = hashlib.sha256(repr((source, options, _digest_of_kernel_files(), _toolkit.nvrtc())).encode())
    path = folder() / f"{key.hexdigest()}.cubin"
    with contextlib.suppress(OSError):
        contents = path.read_bytes()
        checksum, cubin = contents[: key.digest_size], contents[key.digest_size :]
        if checksum == hashlib.sha256(cubin).digest():
            return cubin
    cubin = _core.compile_kernel(source, tuple(map(os.fsencode, options)))
    with contextlib.suppress(OSError):
        _save(path, hashlib.sha256(cubin).digest() + cubin)
    return cubin
