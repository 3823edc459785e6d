"""The binary table that holds an image's tiles: its rows, its heap and its checksum."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from .._boxes import PIECE_BYTES, Host
from .._cards import ScalingCards
from .._files import FileError
from .._hdus import Stored, count_in
from .._scaling import linear_terms
from .rice import require_sound

Read: TypeAlias = Callable[[int, int], Host]  # gives a count of bytes from an offset in the file

WIDEST_GAP = 1024  # unwanted bytes between tiles, which are read so as to save a call

_FORMAT = re.compile(r"(\d*)([LXBIJKAEDCMPQ])([A-Z]?).*")
_NUMBERS = {"B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4", "D": ">f8"}
_DESCRIPTORS = {"P": ">u4", "Q": ">i8"}  # a count and an offset. CFITSIO lets P reach 4 GiB
_OTHER_BITS = {"L": 8, "X": 1, "A": 8, "C": 64, "M": 128, "P": 64, "Q": 128}
_ARRAY_COLUMNS = ("COMPRESSED_DATA", "GZIP_COMPRESSED_DATA", "UNCOMPRESSED_DATA")
_NUMBER_COLUMNS = ("ZSCALE", "ZZERO", "ZBLANK")


def gather(read: Read, starts: Host, sizes: Host) -> tuple[Host, Host]:
    """A whole number of 4-byte words that holds these stretches of the file, and where each is in it."""
    order = np.flatnonzero(sizes)
    order = order[np.argsort(starts[order], kind="stable")]
    places = np.zeros(len(starts), np.int64)
    if not len(order):
        return np.empty(0, np.uint8), places
    firsts = starts[order]
    reach = np.maximum.accumulate(firsts + sizes[order])
    breaks = [0, *(np.flatnonzero(firsts[1:] > reach[:-1] + WIDEST_GAP) + 1).tolist(), len(order)]
    parts, total = [], 0
    for a, b in itertools.pairwise(breaks):
        first, end = int(firsts[a]), int(reach[b - 1])
        first -= (first - end) % 4  # backwards, where there is always a header
        parts.append(read(first, end - first))
        places[order[a:b]] = firsts[a:b] + (total - first)
        total += end - first
    return parts[0] if len(parts) == 1 else np.concatenate(parts), places


class TileTable:
    """Its header is checked at once, and its descriptors as they are read."""

    def __init__(self, hdu: Stored, cards: ScalingCards) -> None:
        header, self.hdu = hdu.header, hdu
        if (header["BITPIX"], header["NAXIS"], header.get("GCOUNT", 1)) != (8, 2, 1):
            raise ValueError("its table of tiles must have BITPIX = 8, NAXIS = 2 and GCOUNT = 1")
        width = header["NAXIS1"]
        self.size = width * header["NAXIS2"] + count_in(header, "PCOUNT", 0)
        self.heap = count_in(header, "THEAP", width * header["NAXIS2"], self.size)
        if self.heap < width * header["NAXIS2"]:
            raise ValueError(f"its header claims THEAP = {self.heap}, which is among its rows")
        self.elements: dict[str, np.dtype[Any]] = {}  # of each column of arrays
        fields: dict[str, tuple[Any, int]] = {}
        offset = 0
        for k in range(1, header["TFIELDS"] + 1):
            label, text = (str(header.get(f"{key}{k}", "")).strip().upper() for key in ("TTYPE", "TFORM"))
            if not (found := _FORMAT.fullmatch(text)):
                raise ValueError(f"its header claims TFORM{k} = {text!r}, which is no format")
            repeat, code, element = int(found[1] or 1), found[2], found[3]
            if label in _ARRAY_COLUMNS + _NUMBER_COLUMNS:
                is_plain = linear_terms(cards, f"TSCAL{k}", f"TZERO{k}") == (1, 0)
                if label in fields or repeat != 1 or not is_plain or not _suits(label, code, element):
                    raise ValueError(
                        f"its column {label} is repeated or scaled, or cannot have the format {text}"
                    )
                if code in _DESCRIPTORS:
                    fields[label], self.elements[label] = (
                        ((_DESCRIPTORS[code], 2), offset),
                        np.dtype(_NUMBERS[element]),
                    )
                else:
                    fields[label] = (_NUMBERS[code], offset)
            offset += -(-repeat * (_OTHER_BITS.get(code) or 8 * np.dtype(_NUMBERS[code]).itemsize) // 8)
        if "COMPRESSED_DATA" not in fields:
            raise ValueError("its table of tiles has no column COMPRESSED_DATA")
        if offset != width:
            raise ValueError(f"its columns take {offset} bytes a row, but NAXIS1 is {width}")
        formats, offsets = zip(*fields.values(), strict=True)
        self.row = np.dtype(
            {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": width}
        )
        self.columns = set(fields)
        checksum = str(header.get("DATASUM", "")).strip()
        self.checksum = int(checksum) if checksum.isdecimal() else 0  # writers put 0 for one not yet known

    @contextlib.contextmanager
    def opened(self) -> Iterator[Read]:
        file, start = self.hdu.file, self.hdu.start
        if file.is_plain:
            yield file.read_at
            return
        with file.verified() as handle:
            if file.size is not None:
                yield lambda offset, count: file.read_from(handle, offset, count)
            else:  # a packed file is quick only going forwards
                first = start - 4
                content = file.read_from(handle, first, self.size + 4)
                yield lambda offset, count: content[offset - first : offset - first + count]

    def rows(self, read: Read, numbers: Host) -> Host:
        width = self.row.itemsize
        content, places = gather(read, self.hdu.start + numbers * width, np.full(len(numbers), width))
        from_each_byte: Host = np.ndarray(len(content) - width + 1, self.row, content, strides=1)
        return from_each_byte[places]

    def extents(self, rows: Host, column: str) -> tuple[Host, Host]:
        """Where each row's array starts in the file, and its bytes."""
        counts, offsets = rows[column].astype(np.int64).T
        room, itemsize = self.size - self.heap, self.elements[column].itemsize
        sizes = np.minimum(counts, room // itemsize + 1) * itemsize
        is_outside = (counts < 0) | ((counts > 0) & ((offsets < 0) | (offsets > room - sizes)))
        require_sound(is_outside, "lies outside the heap")
        return self.hdu.start + self.heap + np.where(counts > 0, offsets, 0), sizes

    def verify(self, read: Read) -> None:
        """DATASUM is the ones' complement sum of 32-bit words, which is their sum modulo 2^32 - 1."""
        total = 0
        for first in range(0, self.size, PIECE_BYTES):
            piece = read(self.hdu.start + first, min(PIECE_BYTES, self.size - first))
            whole = len(piece) - len(piece) % 4
            total += int(piece[:whole].view(">u4").sum(dtype=np.uint64))
            total += int.from_bytes(piece[whole:].tobytes().ljust(4, b"\0"))
        if (total - self.checksum) % (2**32 - 1):
            raise FileError(
                f"{self.hdu.name} is damaged: its tiles do not add up to its DATASUM, {self.checksum}. "
                "If only that card is out of date, delete it"
            )


def _suits(label: str, code: str, element: str) -> bool:
    if label in _NUMBER_COLUMNS:
        return code in ("BIJK" if label == "ZBLANK" else _NUMBERS)
    return code in _DESCRIPTORS and (element == "B" or (label == "UNCOMPRESSED_DATA" and element in _NUMBERS))
