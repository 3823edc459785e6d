"""Compiled kernels on disk. A file is a SHA-256 checksum of its name and its cubin, then the cubin.

A cubin is code, so only a file that nobody but this user or root could have written is loaded.
"""

import contextlib
import functools
import hashlib
import os
import re
import stat
import tempfile
from pathlib import Path

from .. import _core
from . import nvidia_libraries

OPTIONS = (
    "--std=c++17",
    "--fmad=false",
    "--ftz=false",
    "--prec-div=true",
    "--prec-sqrt=true",
    "--minimal",  # leaves out textures and the device runtime, to compile sooner
    "-lineinfo",  # changes no machine code; gives source lines to profilers and compute-sanitizer
)
FIRST_NVRTC_WITH_A_CACHE = (12, 9)
DEFAULT_BYTES = 1 << 30
SHARES = 16  # files share the room by their first digit, so that saving one need look at few others
CHECKSUM_BYTES = 32
INCLUDE = re.compile(r'#\s*include "((?:math|cuda)/[^"]+)"')


def folder() -> Path:
    if chosen := os.environ.get("ISOBIT_CACHE_DIR"):
        return Path(os.path.expanduser(chosen))
    for parent in (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")):
        if os.path.isabs(parent):
            return Path(parent, "isobit")
    return Path(tempfile.gettempdir(), f"isobit-{os.geteuid()}")  # a container's user may have no home


def _most_bytes() -> int:
    text = os.environ.get("ISOBIT_CACHE_BYTES") or str(DEFAULT_BYTES)
    if not text.isdecimal():
        raise ValueError(f"ISOBIT_CACHE_BYTES is {text!r}, but it must be a whole number")
    return int(text)


@functools.cache
def _compiler() -> str:
    """A digest of NVRTC, whose patch level shows only in its own file.

    That file's time counts in whole seconds, which is all that a container's image keeps.
    """
    nvrtc = nvidia_libraries.nvrtc()
    library = os.stat(nvrtc.path)
    return hashlib.sha256(repr((nvrtc, library.st_size, int(library.st_mtime))).encode()).hexdigest()


@functools.cache
def _kernel_files() -> dict[str, tuple[bytes, list[str]]]:
    """Each of our files' digest, and the files that it includes."""
    return {
        name: (hashlib.sha256(text).digest(), INCLUDE.findall(text.decode()))
        for name, text in _core.kernel_files().items()
    }


def _included(source: str) -> bytes:
    """The digests of the files that the source can reach. A change to any other file keeps its kernel."""
    files, reached = _kernel_files(), INCLUDE.findall(source)
    for name in reached:
        reached += [other for other in files[name][1] if other not in reached]
    return b"".join(files[name][0] for name in reached)


def _checksum(path: Path, cubin: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + cubin).digest()


def _load(path: Path) -> bytes | None:
    with open(
        path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK | os.O_NOFOLLOW)
    ) as file:
        found = os.fstat(file.fileno())
        if not stat.S_ISREG(found.st_mode) or found.st_uid not in (os.geteuid(), 0) or found.st_mode & 0o022:
            return None
        checksum, cubin = file.read(CHECKSUM_BYTES), file.read()
    with contextlib.suppress(OSError):
        os.utime(path)
    return cubin if checksum == _checksum(path, cubin) else None


def _evict(path: Path, room: int) -> None:
    """Leave `room` bytes in this file's share, the most recently used. Abandoned drafts go the same way."""
    ours, files = re.compile(rf"{path.name[0]}[0-9a-f]{{63}}\.cubin(\.\w+)?"), []
    for name in filter(ours.fullmatch, os.listdir(path.parent)):
        with contextlib.suppress(OSError):  # another process may be evicting too
            found = (path.parent / name).lstat()
            files.append((found.st_mtime_ns, found.st_size, name))
    for _, size, name in sorted(files, reverse=True):
        room -= size
        if room < 0:
            with contextlib.suppress(OSError):
                (path.parent / name).unlink()


def _save(path: Path, cubin: bytes, share: int) -> None:
    """The file appears whole or not at all."""
    contents = _checksum(path, cubin) + cubin
    if len(contents) > share:
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _evict(path, share - len(contents))
    descriptor, draft = tempfile.mkstemp(prefix=f"{path.name}.", dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(contents)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _entry(source: str, architecture: int) -> tuple[Path, tuple[str, ...]]:
    """The kernel's file, and the compiler's options."""
    options: tuple[str, ...] = (f"-arch=sm_{architecture}", *OPTIONS)
    if nvidia_libraries.nvrtc().version >= FIRST_NVRTC_WITH_A_CACHE:
        options += ("--no-cache",)  # that cache would start the driver
    philox = b""
    if "draw.cuh" in source:
        options += tuple(f"-I{headers}" for headers in nvidia_libraries.curand_headers())
        philox = Path(nvidia_libraries.curand_headers()[0], "curand_philox4x32_x.h").read_bytes()
    key = hashlib.sha256(repr((source, options, _compiler())).encode() + _included(source) + philox)
    return folder() / f"{key.hexdigest()}.cubin", options


def cached_cubin(source: str, architecture: int) -> bytes | None:
    try:
        return _load(_entry(source, architecture)[0])
    except OSError:
        return None


def find_cubin(source: str, architecture: int) -> bytes:
    """The compiled source, from the cache if it can be. A cache that fails only costs time."""
    share = _most_bytes() // SHARES
    if cubin := cached_cubin(source, architecture):
        return cubin
    path, options = _entry(source, architecture)
    cubin = _core.compile_kernel(source, tuple(map(os.fsencode, options)))
    with contextlib.suppress(OSError):
        _save(path, cubin, share)
    return cubin
