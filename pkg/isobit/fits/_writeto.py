"""An array as a FITS file."""

import bz2
import copy
import gzip
import io
import lzma
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._arguments.operands import require_array
from .._core import Array
from ._boxes import Host
from ._cards import ScalingCards, remove_scaling
from ._extra import Header, astropy_fits, warn_of_header
from ._files import errors_naming, is_path, name_of
from ._hdus import STORED
from ._saving import require_room, save_to_object, save_to_path, target_of, unbuffered
from ._scaling import integer_dtype, storage_of, stored_blanks

# These describe the bytes that the header came with.
STALE_SCALING = ("BSCALE", "BZERO", "BLANK", "ZBLANK", "ZSCALE", "ZZERO")
STALE_SUMS = ("CHECKSUM", "DATASUM", "ZHECKSUM", "ZDATASUM")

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


def _compression_for(name: str) -> _Compression:
    stem, ending = os.path.splitext(name.lower())
    if ending in OTHER_COMPRESSORS:
        raise ValueError(
            f"{name} cannot be written: its name promises a compression other than .gz, .bz2, .xz or .fz"
        )
    compressor = COMPRESSORS.get(ending)
    return _Compression((stem if compressor else name.lower()).endswith(".fz"), compressor)


def _repaired(card: Any, name: str) -> Any:
    """A copy that can be written. What astropy cannot mend is kept as a comment."""
    fits, text = astropy_fits(), card._image  # as it was read, if it was
    try:
        card = copy.copy(card)
        card.verify("fix")
    except (fits.VerifyError, ValueError):
        if not text:
            raise
        text = re.sub("[^ -~]", "?", text).rstrip()
        warn_of_header(f"{name}: the card {text!r} cannot be mended, and is written as a COMMENT")
        return fits.Card("COMMENT", text)
    return card


def _blank(header: Header, pixels: Host) -> int | None:
    """The stored number to write as BLANK. The header may have come with an image of another dtype."""
    cards, (own, own_zero) = ScalingCards(header), storage_of(pixels.dtype)
    if pixels.dtype.kind not in "iu" or not cards.text("BLANK") or cards.number("BSCALE", 1) != 1:
        return None  # scaled values are floats, whose blanks are NaN
    blank, zero = cards.integer("BLANK"), cards.number("BZERO", 0)
    says_type = header.get("BITPIX") in (8, 16, 32, 64)
    stored = np.dtype(STORED[header["BITPIX"]]) if says_type else own
    if (described := integer_dtype(stored, 1, zero)) is None:
        return None
    as_written = next(iter(stored_blanks(blank, own, 1, own_zero)), None)
    # The physical values that the card marks in these pixels, and by the header's own scaling.
    here = set() if as_written is None else {as_written + own_zero}
    there = {number + zero for number in stored_blanks(blank, stored, 1, zero)}
    if there <= here:
        return as_written
    if held := [value for value in sorted(there | here if says_type else there) if (pixels == value).any()]:
        raise ValueError(
            f"the header's BLANK = {blank} is for {described} pixels, and it is unclear whether it marks the "
            f"value {held[0]} in these {pixels.dtype} ones. If that is data, delete the card. If it is "
            "missing, write floats with NaN there"
        )
    return None if says_type else as_written


def _header_for(
    pixels: Host, given: Header | Mapping[str, Any] | None, keeps_blank: bool, name: str
) -> Header:
    fits = astropy_fits()
    if isinstance(given, fits.Header):
        header = fits.Header([copy.copy(card) for card in given.cards])
    else:
        header = fits.Header()
        header.update(given or {})
    blank = _blank(header, pixels) if keeps_blank else None
    remove_scaling(header, STALE_SCALING)
    for keyword in STALE_SUMS:
        header.remove(keyword, ignore_missing=True, remove_all=True)
    header = fits.Header([_repaired(card, name) for card in header.cards])
    if blank is not None:
        header["BLANK"] = blank
    return header


def _in_tiles(pixels: Host, header: Header) -> Any:
    """Lossless: astropy's default would quantize floats, and Rice takes no 64-bit integers."""
    fits, (stored, zero) = astropy_fits(), storage_of(pixels.dtype)
    if zero:  # not every release of astropy shifts every dtype
        pixels = (pixels ^ zero).view(stored)
    codec = "RICE_1" if stored.kind != "f" and stored.itemsize < 8 else "GZIP_2"
    tiles = fits.CompImageHDU(pixels, header, compression_type=codec, quantize_level=0)
    if zero:
        tiles.header["BZERO"] = zero
    return fits.HDUList([fits.PrimaryHDU(), tiles])


def _serialise(pixels: Host, header: Header, compression: _Compression, file: Any) -> None:
    hdu = _in_tiles(pixels, header) if compression.has_tiles else astropy_fits().PrimaryHDU(pixels, header)
    if compression.compressor is None:
        hdu.writeto(file, output_verify="fix")
        return
    hdu.writeto(plain := io.BytesIO(), output_verify="fix")
    with compression.compressor(file, "wb") as packed:
        packed.write(plain.getbuffer())


def _require_writable(path: Any, data: Array, header: object, name: str) -> None:
    if not (is_path(path) or hasattr(path, "write")) or isinstance(path, io.TextIOBase):
        raise TypeError(f"writeto: expected a path or a binary file object, not {type(path).__name__}")
    if not (header is None or isinstance(header, astropy_fits().Header | Mapping)):
        raise TypeError(f"writeto: `header` must be an astropy Header or a dict, not {type(header).__name__}")
    if data.dtype.kind == "c" or data.dtype == "float16":
        advice = "Write .real and .imag" if data.dtype.kind == "c" else "Use .astype(ib.float32)"
        raise TypeError(f"{name} cannot be written: a FITS image has no {data.dtype}. {advice}")
    if data.ndim == 0:
        raise ValueError(f"{name} cannot be written: a FITS image cannot be 0-d. Use .reshape(1)")


def writeto(
    path: Any, data: Array, header: Header | Mapping[str, Any] | None = None, overwrite: bool = False
) -> None:
    """Write an image that reads back unchanged. A failure leaves the old file whole.

    Parameters
    ----------
    path : path or binary file object
        A name that ends in .gz, .bz2, .xz or .fz, in either case, is compressed without loss.
    data : Array
        Integers, float32 or float64. bool is written as uint8.
    header : Header or dict, optional
        It is not changed. Its BSCALE, BZERO and checksum cards are left out, and BLANK is kept for integers.
    overwrite : bool, optional
        Whether to replace a file that has content. Without it, only one of several writers succeeds.

    Examples
    --------
    >>> import io
    >>> ib.fits.writeto(file := io.BytesIO(), ib.ones((2, 3), ib.uint16), {"EXPTIME": 30})
    >>> ib.fits.getdata(file, header=True)[1]["EXPTIME"]
    30
    """
    name, data = name_of(path), require_array(data, "writeto", "data")
    _require_writable(path, data, header, name)
    is_on_disk = isinstance(unbuffered(path), io.FileIO)  # other file objects compress for themselves
    compression = _compression_for(name) if is_path(path) or is_on_disk else _Compression()
    target = None
    if is_path(path) or (is_on_disk and path.closed and is_path(path.name)):  # as in astropy
        target = target_of(name)
        compression = compression if any(compression) else _compression_for(target.name)
        require_room(target, name, overwrite)
    pixels = (data.astype("uint8") if data.dtype == bool else data).get()
    with errors_naming(name, "cannot be written"):
        cards = _header_for(pixels, header, data.dtype != bool, name)
        if target:
            save_to_path(
                target, name, overwrite, lambda temporary: _serialise(pixels, cards, compression, temporary)
            )
        else:
            _serialise(pixels, cards, compression, content := io.BytesIO())
            save_to_object(path, name, overwrite, content.getvalue())
