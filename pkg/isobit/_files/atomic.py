"""Writing to a path atomically: all of the new content, or none of it."""

import contextlib
import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any


def exists_error(name: str) -> FileExistsError:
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
        raise exists_error(name)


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
