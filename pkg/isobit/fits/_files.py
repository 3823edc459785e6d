"""The bytes of a file, and errors that name it.

Files are read and never mapped: a mapped page that has been truncated away is a bus error.
"""

import contextlib
import io
import os
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import _core
from ._boxes import PIECE_BYTES, Host
from ._extra import need

_file_object_lock = threading.RLock()  # a file object has one position, whoever reads it


def _unlock() -> None:
    """A thread that was reading at a fork does not exist in the child."""
    global _file_object_lock
    _file_object_lock = threading.RLock()


os.register_at_fork(after_in_child=_unlock)


class FileError(OSError):
    """A FITS file could not be read or written. The message names the file and the cause."""


@contextlib.contextmanager
def errors_naming(name: str, problem: str = "cannot be read") -> Iterator[None]:
    """astropy and the decompressors fail on a bad file with errors of any type, which do not name it."""
    try:
        yield
    except (FileError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise OSError(error.errno, error.strerror, name) from error
        problem = "is truncated" if isinstance(error, EOFError) else problem
        cause = str(error.args[0]) if isinstance(error, KeyError) else str(error) or type(error).__name__
        raise FileError(f"{name} {problem}: {cause.strip()}") from error


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def name_of(source: Any) -> str:
    name: Any = source if is_path(source) else getattr(source, "name", None)
    return os.fsdecode(name) if is_path(name) else f"<{type(source).__name__}>"


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


class File:
    """A path or a file object. A path is open only while it is read, so any number can be in use."""

    def __init__(self, source: Any, name: str | None = None) -> None:
        self.name = name or name_of(source)
        self.path: str | None = None
        self._handle = None
        opener = need("astropy.io.fits.file")._File  # knows every compression and URL that astropy opens
        if getattr(source, "closed", False) and is_path(getattr(source, "name", None)):
            source = source.name  # as in astropy
        with errors_naming(self.name):
            if hasattr(source, "readable") and not source.readable():
                raise ValueError("it is not open for reading")
            if hasattr(source, "seekable") and source.seekable():
                source.seek(0)  # astropy looks for a compression's signature where the file stands
            handle = opener(os.fsdecode(source) if is_path(source) else source, memmap=False)
            if isinstance(source, io.BytesIO):  # astropy looks for a signature in real files alone
                signature = source.read(6)
                source.seek(0)
                handle._try_read_compressed(source, signature, "readonly")
            # The number of bytes, unless only decompressing them all would tell.
            self.size: int | None = None if handle.compression else handle.size
            if is_path(source) and not handle.file_like:
                with handle:
                    self.path = os.path.abspath(handle.name)
                    self._version = _version(os.stat(self.path))
            else:
                self._handle = handle

    @property
    def is_plain(self) -> bool:
        """Whether `read_at` works."""
        return self.path is not None and self.size is not None

    @contextlib.contextmanager
    def opened(self) -> Iterator[Any]:
        """astropy's handle on the decompressed bytes, at their start."""
        with errors_naming(self.name):
            if self._handle is not None:
                with _file_object_lock:
                    self._handle.seek(0)
                    yield self._handle
            else:
                assert self.path
                with need("astropy.io.fits.file")._File(self.path, memmap=False) as handle:
                    yield handle
                self._require_unchanged(os.stat(self.path))

    @contextlib.contextmanager
    def verified(self) -> Iterator[Any]:
        """`opened`, and then read to the end, where a compressed file's checksum is."""
        with self.opened() as handle:
            yield handle
            while handle.compression and handle._file.read(PIECE_BYTES):  # LZW cannot seek to its end
                pass

    def may_continue(self, end: int) -> bool:
        """Whether bytes may follow byte `end`. gzip's trailer tells, which saves unpacking the file."""
        if self.size is not None:
            return self.size > end
        if self.path is None:
            return True
        with errors_naming(self.name), open(self.path, "rb") as file:
            is_gzip = file.read(2) == b"\x1f\x8b"
            file.seek(-4, os.SEEK_END)
            return not is_gzip or int.from_bytes(file.read(4), "little") != end % 2**32

    def require_bytes(self, needed: int, found: int | None) -> None:
        if found is not None and found < needed:
            raise FileError(
                f"{self.name} is truncated, or its header claims too much: "
                f"the data should end at byte {needed}, but the file ends at byte {found}"
            )

    def _require_unchanged(self, status: os.stat_result) -> None:
        if _version(status) != self._version:
            what = "truncated" if status.st_size < self._version[1] else "changed"
            raise FileError(f"{self.name} was {what} while it was being read")

    def read_at(self, offset: int, count: int) -> Host:
        """Bytes of a plain file, from any thread."""
        assert self.path
        # A pooled block has its pages already. Powers of two keep the pool to a few of them.
        block = _core.allocate(1 << (count - 1).bit_length(), np.uint8, "cpu")
        buffer = _core.share_with_numpy(block)[:count]
        found = 0
        # A file object, since Ctrl-C just after `os.open` would leak the descriptor.
        with errors_naming(self.name), open(self.path, "rb", buffering=0) as file:
            while found < count and (more := os.preadv(file.fileno(), [buffer[found:].data], offset + found)):
                found += more
            self._require_unchanged(os.fstat(file.fileno()))
        self.require_bytes(offset + count, offset + found)
        return buffer

    def read_from(self, handle: Any, offset: int, count: int) -> Host:
        """Bytes through a handle from `opened`, which is quick only going forwards."""
        stream, parts = handle._file, []  # the handle's own `read` hides gzip's errors
        stream.seek(offset)
        while count and (part := stream.read(count)):
            parts.append(part)
            count -= len(part)
        self.require_bytes(stream.tell() + count, stream.tell())
        return np.frombuffer(b"".join(parts), np.uint8)
