"""Writing a file atomically: all of the new content, or none of it."""

import contextlib
import errno
import fcntl
import gzip
import io
import os
import shutil
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._files import FileError


def _exists(name: str) -> FileExistsError:
    return FileExistsError(errno.EEXIST, "File already exists. Pass overwrite=True to replace it", name)


def target_of(name: str) -> Path:
    """The path with symbolic links resolved."""
    if not os.path.basename(name):
        raise IsADirectoryError(errno.EISDIR, "A file's name is missing after the folder's", name)
    target = Path(os.path.realpath(os.path.expanduser(name)))
    if target.is_symlink():
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), name)
    return target


def require_room(target: Path, name: str, overwrite: bool) -> None:
    """As in astropy, an empty file is there to be filled."""
    if not target.exists():
        return
    if not target.is_file():
        raise OSError(f"{name} cannot be written: it is not a regular file")
    if not overwrite and target.stat().st_size:
        raise _exists(name)


def _inherit(temporary: Path, target: Path) -> None:
    """Copy the old file's mode and ACL, and its group and owner as far as this user may."""
    old = target.stat()
    with contextlib.suppress(OSError):
        os.chown(temporary, -1, old.st_gid)
    shutil.copystat(target, temporary)
    os.utime(temporary)
    with contextlib.suppress(OSError):
        os.chown(temporary, old.st_uid, -1)


def _claim(temporary: Path, target: Path, name: str) -> None:
    """Give the temporary file the target's name, unless that has content. Of several writers, one wins."""
    with contextlib.suppress(OSError):
        return os.link(temporary, target)
    # A file is there, or the file system has no hard links. Whoever locks an empty file may replace it.
    require_room(target, name, False)
    with open(target, "ab") as empty:
        fcntl.flock(empty, fcntl.LOCK_EX)
        require_room(target, name, False)
        _inherit(temporary, target)
        temporary.replace(target)


def save_to_path(target: Path, name: str, overwrite: bool, write: Callable[[Any], None]) -> None:
    """`write` fills an open temporary file, which then takes the target's name."""
    with tempfile.TemporaryDirectory(prefix=".isobit-", dir=target.parent) as folder:
        temporary = Path(folder, target.name)
        with temporary.open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())  # a full disk may show only now
        if not overwrite:
            return _claim(temporary, target, name)
        require_room(target, name, overwrite)
        if target.exists():
            _inherit(temporary, target)
        temporary.replace(target)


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
        raise _exists(name)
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
