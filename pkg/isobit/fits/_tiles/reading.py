"""Reading a box of a Rice-compressed image. Its tiles go to the device as they are, and are decoded there."""

import math
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ... import _core
from ..._core import Array
from .._boxes import PIECE_BYTES, Box, Host, cut, size_of, span, strides_of, whole
from .._cards import ScalingCards, to_number
from .._extra import Header
from .._files import FileError
from .._hdus import MAX_COUNT, Stored, count_in
from .._pixels import Run
from . import rice
from .table import Read, TileTable, gather

CODECS = ("RICE_1", "RICE_ONE")
ROOM = 2 * PIECE_BYTES  # for a piece's bytes, codes and pixels: as much as a plain piece takes on its way
BYTES_A_TILE = 256  # for what is kept about it
MAX_TILE = 2**31 - 1  # pixels, as in CFITSIO

_METHODS = {"NO_DITHER": 0, "SUBTRACTIVE_DITHER_1": 1, "SUBTRACTIVE_DITHER_2": 2}


def _parameter(header: Header, name: str, default: int) -> int:
    for k in range(1, MAX_COUNT + 1):
        if f"ZNAME{k}" not in header:
            break
        if str(header[f"ZNAME{k}"]).strip().upper() == name:
            return count_in(header, f"ZVAL{k}")
    return default


def _tiles_along(axis: range, side: int) -> int:
    return len(axis) if axis.step >= side else axis[-1] // side - axis[0] // side + 1


def _pixels_in(tiles: range, axis: range, side: int) -> range:
    """Those of the axis that lie in some of the tiles that `_tiles_along` counts."""
    if axis.step >= side:
        return axis[tiles.start : tiles.stop]
    edges = ((axis[0] // side + k) * side for k in (tiles.start, tiles.stop))
    first, end = (max(-((axis[0] - edge) // axis.step), 0) for edge in edges)
    return axis[first:end]


def _unzipped(content: Host, pixels: int, dtype: np.dtype[Any]) -> Host | None:
    """CFITSIO keeps floats in the precision in which they came, which need not be the image's."""
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        plain = unpacker.decompress(content.data, 8 * pixels + 1)
    except zlib.error:
        return None
    width, rest = divmod(len(plain), pixels)
    widths = (4, 8) if dtype.kind == "f" else (dtype.itemsize,)
    is_sound = unpacker.eof and not unpacker.unused_data and not rest and width in widths
    return np.frombuffer(plain, f">{dtype.kind}{width}") if is_sound else None


class RiceTiles:
    """`blank` is the stored number that stands for a missing pixel of an integer image."""

    def __init__(
        self,
        hdu: Stored,
        cards: ScalingCards,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        tile: tuple[int, ...],
        blank: int | None,
    ) -> None:
        header, self._table = hdu.header, TileTable(hdu, cards)
        self.shape, self.dtype = shape, dtype.newbyteorder("=")
        self._tile = tuple(map(min, tile, shape))
        self._bytepix, self._block = _parameter(header, "BYTEPIX", 4), _parameter(header, "BLOCKSIZE", 32)
        if self._bytepix not in (1, 2, 4) or not self._block:
            raise ValueError(
                f"its header claims BYTEPIX = {self._bytepix} and BLOCKSIZE = {self._block}, but Rice codes "
                "1, 2 or 4 bytes a pixel, in blocks of 1 or more"
            )
        if math.prod(self._tile) > MAX_TILE:
            raise ValueError(f"its header claims tiles of {self._tile}, and the limit is {MAX_TILE} pixels")
        code = to_number(cards.text("ZBLANK") or cards.text("BLANK"))
        self._blank_code = code if isinstance(code, int) and abs(code) < rice.NO_CODE else rice.NO_CODE
        self._blank = rice.NO_CODE if blank is None else blank
        self._method = self._seed = 0
        if dtype.kind == "f":
            method = str(header.get("ZQUANTIZ", "NO_DITHER")).strip().upper()
            if method not in _METHODS:
                raise ValueError(f"its header claims ZQUANTIZ = {method!r}, not one of {list(_METHODS)}")
            if "ZSCALE" in self._table.columns and _METHODS[method]:
                self._method, self._seed = (
                    _METHODS[method],
                    (count_in(header, "ZDITHER0", 1) - 1) % rice.DITHER_VALUES,
                )
        self._zero = float(cards.number("ZZERO", 0))
        self._asked, self._is_verified = 0, not self._table.checksum

    @property
    def is_sequential(self) -> bool:
        """Any strip of rows decodes all the tiles that it touches, so those must be low."""
        reach = span(whole(self._tile), strides_of(self.shape, self.dtype.itemsize))
        return self._table.hdu.file.size is None or reach > PIECE_BYTES

    def runs(self, box: Box, device: str = "cpu", room: int = ROOM) -> Iterator[Run]:
        """A GPU's pieces are its own arrays. The checksum is verified once a whole image is asked for."""
        self._asked += size_of(box)
        verifies = not self._is_verified and self._asked >= math.prod(self.shape)
        parts = self._parts(box, room)
        if self.is_sequential or not self._table.hdu.file.is_plain:
            yield self._read(parts, device, verifies)
            return
        if verifies:
            yield self._read([], device, True)
        yield from (self._read([part], device, False) for part in parts)

    def _parts(self, box: Box, room: int) -> Iterator[Box]:
        """No two share a tile."""
        if not size_of(box):
            return
        grid = tuple(map(_tiles_along, box, self._tile))
        each = math.prod(self._tile) * (2 * self._bytepix + self.dtype.itemsize) + BYTES_A_TILE
        strides = strides_of(grid, each)
        if self.is_sequential:  # the parts must follow each other in C order
            room = max(room, next((s for s, side in zip(strides, self._tile, strict=True) if side > 1), 0))
        for tiles in cut(whole(grid), strides, room):
            yield tuple(map(_pixels_in, tiles, box, self._tile))

    def _read(self, parts: Iterable[Box], device: str, verifies: bool) -> Run:
        with self._table.opened() as read:
            if verifies:
                self._table.verify(read)
                self._is_verified = True
            for part in parts:
                yield part, self._piece(read, part, device)

    def _piece(self, read: Read, part: Box, device: str) -> Any:
        axes, numbers, pixels = [], np.zeros(1, np.int64), np.ones(1, np.int64)
        for axis, side, length in zip(part, self._tile, self.shape, strict=True):
            count, origin = _tiles_along(axis, side), axis[0] - axis[0] % side
            axes.append(rice.Axis(len(axis), axis[0] - origin, axis.step, side, length - origin, count))
            tiles = (axis[0] + np.arange(count) * max(axis.step, side)) // side
            numbers = np.add.outer(numbers * -(-length // side), tiles).ravel()
            pixels = np.multiply.outer(pixels, np.minimum(length - tiles * side, side)).ravel()
        try:
            piece = self._decode(read, self._table.rows(read, numbers), numbers, pixels, axes, device)
        except rice.DamagedTileError as error:
            name = self._table.hdu.name
            raise FileError(f"{name} is damaged: tile {numbers[error.tile] + 1} {error.cause}") from None
        return _core.share_with_numpy(piece) if device == "cpu" else piece

    def _decode(
        self, read: Read, rows: Host, numbers: Host, pixels: Host, axes: list[rice.Axis], device: str
    ) -> Array:
        starts, sizes = self._table.extents(rows, "COMPRESSED_DATA")
        coded = np.where(sizes > 0, pixels, 0)
        rice.require_plausible(sizes, coded, self._bytepix, self._block)
        terms = self._terms(rows, numbers)
        plain = None if sizes.all() else self._plain(read, rows, pixels - coded, terms)
        heap, places = gather(read, starts, sizes)
        codes = rice.decode(heap, places, sizes, coded, self._bytepix, self._block, device)
        *outer, last = axes
        are_rows = last.tiles == 1 and all(axis.side == 1 for axis in outer)
        if are_rows and plain is None and codes.dtype == self.dtype and "ZBLANK" not in self._table.columns:
            columns = slice(last.start, last.start + last.pixels * last.step, last.step)
            return codes[:, columns].reshape(tuple(axis.pixels for axis in axes))
        return rice.restore(codes, plain, axes, terms, self.dtype, self._method, self._blank)

    def _terms(self, rows: Host, numbers: Host) -> Host:
        terms, columns = np.zeros(len(rows), rice.TERMS), self._table.columns
        terms["scale"] = rows["ZSCALE"] if "ZSCALE" in columns else 1
        terms["zero"] = rows["ZZERO"] if "ZZERO" in columns else self._zero
        terms["blank"] = rows["ZBLANK"] if "ZBLANK" in columns else self._blank_code
        terms["plain"] = -1
        if self._method:
            terms["dither"] = rice.dither(True).rounds[(numbers + self._seed) % rice.DITHER_VALUES]
        if self.dtype.kind != "f":
            is_scaled = (terms["scale"] != 1) | (terms["zero"] != 0)
            rice.require_sound(is_scaled, "has a ZSCALE or ZZERO, but the image holds integers")
        return terms

    def _plain(self, read: Read, rows: Host, pixels: Host, terms: Host) -> Host:
        """The pixels of the tiles that the writer could not quantize. `terms` is told where each begins."""
        found: dict[int, Host] = {}
        for column in ("UNCOMPRESSED_DATA", "GZIP_COMPRESSED_DATA"):
            if column not in self._table.columns:
                continue
            starts, sizes = self._table.extents(rows, column)
            sizes = np.where(pixels > 0, sizes, 0)
            rice.require_sound(sizes > 9 * pixels + 1024, "has too many bytes for its pixels")
            heap, places = gather(read, starts, sizes)
            for k in np.flatnonzero(sizes).tolist():
                content = heap[places[k] : places[k] + sizes[k]]
                is_zipped, element = column != "UNCOMPRESSED_DATA", self._table.elements[column]
                values = (
                    _unzipped(content, int(pixels[k]), self.dtype) if is_zipped else content.view(element)
                )
                if values is None or len(values) != pixels[k]:
                    raise rice.DamagedTileError(k, f"does not have exactly its pixels in {column}")
                found[k] = self._as_stored(values, int(terms["blank"][k]), k)
        is_missing = pixels > 0
        is_missing[list(found)] = False
        rice.require_sound(is_missing, "has no bytes")
        terms["plain"] = np.where(pixels > 0, np.cumsum(pixels) - pixels, -1)
        return np.concatenate([found[k] for k in sorted(found)])

    def _as_stored(self, values: Host, blank: int, tile: int) -> Host:
        if (values.dtype.kind == "f") != (self.dtype.kind == "f"):
            raise rice.DamagedTileError(tile, f"holds {values.dtype.name}, in an image of {self.dtype}")
        if self.dtype.kind == "f":
            with np.errstate(all="ignore"):
                stored: Host = _core.call_in_ieee_mode(values.astype, self.dtype)
            return stored
        values = np.where(values == blank, self._blank, values.astype(np.int64))
        if ((stored := values.astype(self.dtype)) != values).any():
            raise rice.DamagedTileError(tile, f"holds a value or a blank that {self.dtype} pixels cannot")
        return stored
