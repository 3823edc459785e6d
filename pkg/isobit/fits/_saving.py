"""Writing to a file object: all of the new content, or none of it."""

import contextlib
import errno
import fcntl
import gzip
import io
import os
import stat
from typing import Any

from .._files.atomic import exists_error
from ._files import FileError


def unbuffered(file: Any) -> Any:
    return getattr(file, "raw", file)


def _descriptor(file: Any) -> int | None:
    """That of the regular file behind a file object, if there is one."""
    with contextlib.suppress(AttributeError, OSError):
        return int(file.fileno()) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else None
    return None


def _write_all(file: Any, content: bytes) -> None:
    """An unbuffered file may take a part at a time."""
    if not isinstance(file, io.RawIOBase):
        file.write(content)
        return
    rest = memoryview(content)
    while rest:
        if not (count := file.write(rest)):
            raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
        rest = rest[count:]


def _replace_content(file: Any, content: bytes, size: int) -> None:
    """In place, so that the caller's handle sees it. A failure puts the old bytes back."""
    raw, descriptor, position = unbuffered(file), _descriptor(file), file.tell()
    file.seek(0)
    old = file.read(min(size, len(content))) if size else b""
    file.flush()  # which also drops what was read ahead
    try:
        raw.seek(0)
        _write_all(raw, content)  # past the buffer, which would keep what failed and try it again
        if descriptor is not None:
            os.fsync(descriptor)
        if size > len(content):
            raw.truncate(len(content))
    except BaseException:
        raw.seek(0)
        _write_all(raw, old)
        raw.truncate(size)
        file.seek(0, os.SEEK_END)
        file.seek(position)
        raise
    file.seek(0, os.SEEK_END)


def _is_stream(file: Any) -> bool:
    """Whether it only writes forwards. A GzipFile does, though it says that it can seek."""
    return isinstance(file, gzip.GzipFile) or not (hasattr(file, "seekable") and file.seekable())


def _size_of(file: Any, descriptor: int | None, appends: bool) -> int:
    """The bytes that a reader would find beside what is written now."""
    if not _is_stream(file):
        position = file.tell()
        file.seek(0, os.SEEK_END)
        size = int(file.tell())
        file.seek(position)
        return size
    written = 0
    with contextlib.suppress(AttributeError, OSError):  # a pipe has no position
        written = file.tell()
    if written or descriptor is None:
        return written
    size = os.fstat(descriptor).st_size  # of which a compressor that has just begun may have written a part
    return size if appends or size > os.lseek(descriptor, 0, os.SEEK_CUR) else 0


def save_to_object(file: Any, name: str, overwrite: bool, content: bytes) -> None:
    """The file holds the content alone afterwards, since a reader would never see it behind other data."""
    if hasattr(file, "writable") and not file.writable():
        raise FileError(f"{name} cannot be written: it is not open for writing")
    descriptor = _descriptor(file)
    appends = descriptor is not None and bool(fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND)
    size = _size_of(file, descriptor, appends)
    if size and not overwrite:
        raise exists_error(name)
    if size and (appends or _is_stream(file) or not file.readable()):
        raise FileError(
            f"{name} cannot be written: it holds data, which this file object cannot safely replace. "
            'Pass its path, or open it in mode "r+b"'
        )
    if _is_stream(file):
        _write_all(file, content)
    else:
        _replace_content(file, content, size)
    if hasattr(file, "flush"):
        file.flush()
