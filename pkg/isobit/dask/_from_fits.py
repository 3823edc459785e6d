"""FITS files as a lazy cube."""

import copy
import os
import socket
import time
import zlib
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import dask.array as da
from dask.array.core import normalize_chunks

from .. import _core
from .._arrays.creation import zeros
from .._core import Array
from .._runtime.error_modes import UNCHECKED, unchecked_integers
from .._typing import DType
from ..fits._boxes import parse_section
from ..fits._files import FileError, is_path
from ..fits._frames import IGNORABLE, Ignore, find_frames, progress_bar, require_order
from ..fits._hdus import Ext
from ..fits._images import common_dtype
from ..fits._loading import lacks_values, load, refuse_missing
from ..fits._scaling import holds_nan, with_nan
from ._arrays import Box, Chunks, from_boxes

_NAME = "dask.from_fits"
_CLOCK_TICK = 0.02  # seconds, within which a file system may give two writes the same time
_SAMPLE_BYTES = 1 << 16  # at each end of a file: headers, pixels, and a packed file's own checksum


class _Version(NamedTuple):
    """What tells one state of a file from the next."""

    content: tuple[int, int, int]  # size, modification time and a checksum, which a copy elsewhere shares
    host: str
    identity: tuple[int, int]  # inode and time of change, which `cp -p` and `rsync` cannot keep

    @classmethod
    def of(cls, path: str) -> "_Version":
        with open(path, "rb") as file:
            status, head = os.fstat(file.fileno()), file.read(_SAMPLE_BYTES)
            file.seek(max(status.st_size - _SAMPLE_BYTES, len(head)))
            content = (status.st_size, status.st_mtime_ns, zlib.crc32(head + file.read(_SAMPLE_BYTES)))
        return cls(content, socket.gethostname(), (status.st_ino, status.st_ctime_ns))

    def require_of(self, path: str) -> None:
        status = os.stat(path)
        is_same_file = (status.st_ino, status.st_ctime_ns) == self.identity
        if is_same_file and (status.st_size, status.st_mtime_ns) == self.content[:2]:
            return
        if socket.gethostname() == self.host or self.of(path).content != self.content:
            raise FileError(f"{path} has been changed or replaced since {_NAME} was called")


def _versions(paths: list[str]) -> list[_Version]:
    """Waits until any further write would show in a file's times."""
    versions = [_Version.of(path) for path in paths]
    changes = [version.identity[1] for version in versions]
    tick = _CLOCK_TICK if any(change % 10**9 for change in changes) else 2  # some keep whole seconds
    if (age := time.time() - max(changes, default=0) / 1e9) < tick:
        time.sleep(tick - max(age, 0))
    return versions


class _Source(NamedTuple):
    path: str
    version: _Version
    has_mask: bool


def _read(sources: list[_Source], ext: Ext, dtype: DType, may_round: bool, wraps: bool, box: Box) -> Array:
    out = zeros([side.stop - side.start for side in box], dtype)
    if not out.size:
        return out
    frames = []
    for path, version, has_mask in sources:
        version.require_of(path)
        frames += find_frames(_NAME, [path], ext, set(IGNORABLE) - {"MASK"} if has_mask else IGNORABLE, False)
    section = parse_section(box[1:], frames[0].pixels.shape, frames[0].name)
    with unchecked_integers(wraps):
        missing = load(zip(frames, out, strict=True), section.box, may_round=may_round)
    for path, version, _ in sources:
        version.require_of(path)
    refuse_missing(missing, out.dtype)
    return out


def _for_any_process(path: Any) -> str:
    if not is_path(path):
        raise TypeError(
            f"{_NAME}: workers open the files, so `paths` must hold paths, not {type(path).__name__}"
        )
    return os.path.abspath(os.path.expanduser(os.fsdecode(path)))


def from_fits(
    paths: Iterable[Any],
    ext: Ext = None,
    *,
    chunks: Chunks | None = None,
    dtype: DType | None = None,
    ignore: Ignore = (),
    progress: bool = True,
) -> da.Array:
    """Give the cube of `isobit.fits.stack` as a Dask array, whose pixels are read when they are needed.

    Headers are read now, so a frame that is missing or unlike the others is named at once.

    Parameters
    ----------
    paths : iterable of path
        Every worker must see the files under these paths, and reads only its chunks' pixels, onto its own
        device. A file that has changed by then is an OSError.
    ext, ignore, progress : optional
        As in `isobit.fits.stack`.
    chunks : optional
        As in `dask.array.from_array`. By default a chunk is one frame.
    dtype : dtype, optional
        By default that of `stack`. To learn it, integer frames with a BLANK card or a MASK extension are
        searched now, until a pixel without a value is found.

    Returns
    -------
    dask.array.Array

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ib.fits.writeto(f"{folder}/a.fits", ib.arange(3))
    ...     ib.dask.from_fits([f"{folder}/a.fits"] * 2).compute().tolist()
    [[0, 1, 2], [0, 1, 2]]
    """
    require_order(_NAME, paths)
    files: list[str] = []
    if not is_path(paths) and not hasattr(paths, "read"):  # which `find_frames` refuses
        paths = files = [_for_any_process(path) for path in paths]
    versions, ext = _versions(files), copy.deepcopy(ext)
    frames = find_frames(_NAME, paths, ext, ignore, progress)
    kind = common_dtype(frames) if dtype is None else _core.native_dtype(dtype)
    if dtype is None and not holds_nan(kind):
        with progress_bar("blanks", len(frames), "file", progress) as bar:
            for frame in frames:
                if lacks_values(frame):
                    kind = with_nan(kind)
                    break
                bar.update()
    shape = frames[0].pixels.shape
    blocks = normalize_chunks((1, *shape) if chunks is None else chunks, (len(files), *shape), dtype=kind)
    sources = list(map(_Source, files, versions, [frame.mask is not None for frame in frames]))
    how = (ext, kind, dtype is not None, UNCHECKED.get())
    # With the versions in its name, a cluster does not take a rewritten file for one whose chunks it holds.
    return from_boxes(
        "from_fits", (sources, how), blocks, kind, lambda box: partial(_read, sources[box[0]], *how, box)
    )
