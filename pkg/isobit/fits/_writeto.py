"""Images and tables as a FITS file."""

import bz2
import contextlib
import gzip
import io
import lzma
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .._core import Array
from .._files.atomic import require_room, save_to_path, target_of
from ._boxes import as_index, cut, strides_of, whole
from ._extensions import Cards, Extension, extensions_of
from ._files import errors_naming, is_path, name_of
from ._hdus import BLOCK
from ._new_headers import image_header, own_cards, stored_as
from ._new_tables import binary_table
from ._new_tiles import has_tiles, tile_table
from ._saving import save_to_object, unbuffered

SLAB_BYTES = 8 << 20  # of an image, which is all that is on the host at a time

COMPRESSORS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys([".gz", ".gzip", ".ftz"], gzip.open),
    **dict.fromkeys([".bz2", ".bzip2"], bz2.open),
    ".xz": lzma.open,
}
OTHER_COMPRESSORS = (
    ".z",
    ".zip",
    ".zst",
    ".zstd",
    ".lz",
    ".lz4",
    ".lzma",
    ".lzo",
    ".bz",
    ".br",
    ".7z",
    ".rar",
    ".tgz",
)


class _Compression(NamedTuple):
    has_tiles: bool = False
    compressor: Callable[..., Any] | None = None


def compression_for(name: str) -> _Compression:
    stem, ending = os.path.splitext(name.lower())
    if ending in OTHER_COMPRESSORS:
        raise ValueError(
            f"{name} cannot be written: its name promises a compression other than .gz, .bz2, .xz or .fz"
        )
    compressor = COMPRESSORS.get(ending)
    return _Compression((stem if compressor else name.lower()).endswith(".fz"), compressor)


def _stored_slabs(data: Array) -> Iterator[Any]:
    stored, zero = stored_as(data.dtype)
    for part in cut(whole(data.shape), strides_of(data.shape, data.itemsize), SLAB_BYTES):
        host = data[as_index(part)].get()
        host = (host ^ zero).view(stored) if zero else host
        yield np.ascontiguousarray(host, stored.newbyteorder(">")).reshape(-1).view(np.uint8).data


def _serialise(extensions: list[Extension], compression: _Compression, name: str, file: Any) -> None:
    if compression.has_tiles and extensions[0].data is not None:  # a primary HDU cannot hold tiles
        extensions = [Extension(None, None), *extensions]
    all_cards = [own_cards(extension, name) for extension in extensions]
    packer = compression.compressor
    with packer(file, "wb") if packer else contextlib.nullcontext(file) as stream:
        pieces: Iterable[Any]
        for number, ((data, *_), cards) in enumerate(zip(extensions, all_cards, strict=True)):
            if data is not None and not isinstance(data, Array):
                header, pieces = binary_table(data, cards)
            elif data is not None and compression.has_tiles and has_tiles(data):
                header, pieces = tile_table(data, cards, name)
            else:
                header = image_header(data, cards, number == 0, len(extensions) > 1)
                pieces = [] if data is None else _stored_slabs(data)
            stream.write(header.tostring().encode("ascii"))
            stream.write(bytes(-sum(map(stream.write, pieces)) % BLOCK))


def writeto(path: Any, data: Any, header: Cards = None, overwrite: bool = False) -> None:
    """Write images and tables that read back unchanged. A failure leaves the old file whole.

    Parameters
    ----------
    path : path or binary file object
        A name that ends in .gz, .bz2, .xz or .fz, in either case, is compressed without loss.
    data : Array, table, stack or dict
        An image holds integers, float32 or float64, and bool is written as uint8. A dict gives an extension
        for each name or (name, version). Its values are images, tables, or pairs of either and a header. A
        table is a source catalogue or an astropy Table or, within the dict, any mapping of device columns.
        A stack from `combine`, alone or under the name SCI, gives the extensions SCI, ERR and COUNT.
    header : Header or dict, optional
        With a dict, that of the primary HDU. With a stack, cards to add to its own. No header is changed.
        BSCALE, BZERO and checksum cards are left out, and BLANK is kept for integers.
    overwrite : bool, optional
        Whether to replace a file that has content. Without it, only one of several writers succeeds.

    Examples
    --------
    >>> import io
    >>> ib.fits.writeto(file := io.BytesIO(), ib.ones((2, 3), ib.uint16), {"EXPTIME": 30})
    >>> ib.fits.getdata(file, header=True)[1]["EXPTIME"]
    30
    >>> sky, stars = (ib.ones((2, 3)), {"BUNIT": "adu"}), {"flux": ib.asarray([7.5, 2.0])}
    >>> ib.fits.writeto(file := io.BytesIO(), {"SCI": sky, "STARS": stars})
    >>> ib.fits.gettable(file, "STARS")["flux"].tolist()
    [7.5, 2.0]
    """
    name = name_of(path)
    extensions = extensions_of(data, header, name)
    if not (is_path(path) or hasattr(path, "write")) or isinstance(path, io.TextIOBase):
        raise TypeError(f"writeto: expected a path or a binary file object, not {type(path).__name__}")
    is_on_disk = isinstance(unbuffered(path), io.FileIO)  # other file objects compress for themselves
    compression = compression_for(name) if is_path(path) or is_on_disk else _Compression()
    target = None
    if is_path(path) or (is_on_disk and path.closed and is_path(path.name)):  # as in astropy
        target = target_of(name)
        compression = compression if any(compression) else compression_for(target.name)
        require_room(target, name, overwrite)
    with errors_naming(name, "cannot be written"):
        if target:
            save_to_path(
                target, name, overwrite, lambda file: _serialise(extensions, compression, name, file)
            )
        else:
            _serialise(extensions, compression, name, content := io.BytesIO())
            save_to_object(path, name, overwrite, content.getvalue())
