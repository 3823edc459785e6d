"""FITS files as a lazy cube."""

import os
import warnings
from collections.abc import Iterable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks

from .. import _core
from .._core import Array, callers_level
from .._creation import zeros
from .._typing import DType
from ..fits._boxes import parse_section
from ..fits._files import FileError, is_path
from ..fits._frames import find_frames
from ..fits._hdus import Ext
from ..fits._loading import load
from ._arrays import Box, Chunks, from_boxes

_NAME = "dask.from_fits"

Version = tuple[int, int]  # what every machine that shares a file sees alike


def _version(path: str) -> Version:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def _read(
    paths: list[str], versions: list[Version], ext: Ext, frame_shape: tuple[int, ...], dtype: DType, box: Box
) -> Array:
    out = zeros([side.stop - side.start for side in box], dtype)
    if out.size:
        frames = find_frames(_NAME, paths, ext, False)
        if (found := frames[0].pixels.shape) != frame_shape:
            raise ValueError(f"{_NAME}: {paths[0]} has shape {found} now, but had shape {frame_shape}")
        load(zip(frames, out, strict=True), parse_section(box[1:], frame_shape, paths[0])[0])
        for path, version in zip(paths, versions, strict=True):
            if _version(path) != version:
                raise FileError(f"{path} has another size or modification time than when {_NAME} was called")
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
    progress: bool = True,
) -> da.Array:
    """The cube that `isobit.fits.stack` gives, read when it is needed. By default a chunk is one frame.

    Headers are read now, so a frame that is missing or of another shape is named at once. Every worker must
    see the files under the same paths, and reads only its chunks' pixels, onto its own device.
    """
    if not is_path(paths) and not hasattr(paths, "read"):  # which `find_frames` refuses
        paths = [_for_any_process(path) for path in paths]
    frames, files = find_frames(_NAME, paths, ext, progress), list(paths)
    frame_shape = frames[0].pixels.shape
    dtype = _core.native_dtype(np.result_type(*{f.scaling.dtype for f in frames}) if dtype is None else dtype)
    blocks = normalize_chunks(
        (1, *frame_shape) if chunks is None else chunks, (len(files), *frame_shape), dtype=dtype
    )
    # A worker's warning would reach only its own log.
    if risky := [frame.name for frame in frames if frame.scaling.hides_blanks(dtype)]:
        warnings.warn(
            f"{risky[0]} has a BLANK card ({len(risky)} of the frames do), and such pixels look like data in "
            "an integer dtype. Pass a float `dtype` to get NaN there",
            stacklevel=callers_level(),
        )
    # A cluster must not take a rewritten file for one whose chunks it still holds.
    versions = [_version(path) for path in files]
    inodes = [os.stat(path).st_ino for path in files]
    return from_boxes(
        "from_fits",
        (files, ext, versions, inodes),
        blocks,
        dtype,
        lambda box: partial(_read, files[box[0]], versions[box[0]], ext, frame_shape, dtype, box),
    )
