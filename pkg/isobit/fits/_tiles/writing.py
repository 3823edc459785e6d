"""An image as a table of tiles, a row each, with no loss."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._arrays.conversion import ascontiguousarray
from ..._core import Array
from .._boxes import Host, as_index, cut, strides_of, whole
from .._extra import Header, astropy_fits, warn_of_header
from .._new_headers import COLUMN_LAYOUT, STRUCTURE, TILE_LAYOUT, stored_as
from . import rice

SLAB_BYTES = 32 << 20  # of pixels that are coded at a time
LONGEST_P_HEAP = 2**31 - 1


def _slabs(data: Array) -> Iterator[Array]:
    """Whole rows."""
    image = data if data.ndim > 1 else data[None]
    outer, width = image.shape[:-1], image.shape[-1]
    for part in cut(whole(outer), strides_of(outer, width * image.itemsize), SLAB_BYTES):
        yield image[as_index(part)].reshape(-1, width)


def _zipped(rows: Array) -> tuple[bytes, Host]:
    """GZIP_2, which puts bytes of like significance together. zlib's higher levels gain little on noise."""
    stored, zero = stored_as(rows.dtype)
    host = (rows.get() ^ zero).view(stored) if zero else rows.get()
    planes = np.ascontiguousarray(host, stored.newbyteorder(">")).view(np.uint8).reshape(*host.shape, -1)
    tiles = [zlib.compress(row.T.tobytes(), 1, zlib.MAX_WBITS | 16) for row in planes]
    return b"".join(tiles), np.array(list(map(len, tiles)))


def _own_cards(cards: Header, name: str) -> Iterator[Any]:
    for card in cards.cards:
        if COLUMN_LAYOUT.fullmatch(card.keyword) or TILE_LAYOUT.fullmatch(card.keyword):
            warn_of_header(
                f"{name}: the keyword {card.keyword} is reserved in a compressed image, and is left out"
            )
        elif not STRUCTURE.fullmatch(card.keyword):
            yield card


def tile_table(data: Array, cards: Header, name: str) -> tuple[Header, list[Any]]:
    """The header and the data. Rice takes no 64-bit integers, and floats only by rounding them."""
    stored, zero = stored_as(data.dtype)
    is_rice = stored.kind != "f" and stored.itemsize < 8
    heaps, all_sizes = zip(
        *(
            rice.encode(ascontiguousarray(rows, np.uint8 if rows.dtype == bool else None), abs(zero))
            if is_rice
            else _zipped(rows)
            for rows in _slabs(data)
        ),
        strict=True,
    )
    sizes = np.concatenate(all_sizes)
    total = int(sizes.sum())
    code, word = ("P", ">i4") if total <= LONGEST_P_HEAP else ("Q", ">i8")
    rows = np.stack([sizes, np.cumsum(sizes) - sizes], 1).astype(word)
    lengths = list(enumerate(data.shape[::-1], 1))
    layout = {
        "XTENSION": "BINTABLE",
        "BITPIX": 8,
        "NAXIS": 2,
        "NAXIS1": 2 * rows.itemsize,
        "NAXIS2": len(rows),
        "PCOUNT": total,
        "GCOUNT": 1,
        "TFIELDS": 1,
        "TTYPE1": "COMPRESSED_DATA",
        "TFORM1": f"1{code}B({sizes.max()})",
        "ZIMAGE": True,
        "ZTENSION": "IMAGE",
        "ZBITPIX": (-8 if stored.kind == "f" else 8) * stored.itemsize,
        "ZNAXIS": data.ndim,
        **{f"ZNAXIS{k}": length for k, length in lengths},
        "ZPCOUNT": 0,
        "ZGCOUNT": 1,
        **{f"ZTILE{k}": length if k == 1 else 1 for k, length in lengths},
        "ZCMPTYPE": "RICE_1" if is_rice else "GZIP_2",
    }
    if is_rice:
        layout |= {"ZNAME1": "BLOCKSIZE", "ZVAL1": rice.BLOCK, "ZNAME2": "BYTEPIX", "ZVAL2": stored.itemsize}
    if stored.kind == "f":
        layout["ZQUANTIZ"] = "NONE"
    if zero:
        layout |= {"BSCALE": 1, "BZERO": zero}
    if "EXTNAME" not in cards:
        layout["EXTNAME"] = "COMPRESSED_IMAGE"
    return astropy_fits().Header([*layout.items(), *_own_cards(cards, name)]), [rows.tobytes(), *heaps]
