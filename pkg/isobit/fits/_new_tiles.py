"""An image as a table of tiles, a row each, with no loss."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._arrays.conversion import ascontiguousarray
from .._core import Array
from ._boxes import PIECE_BYTES, Box, Host, as_index, cut, strides_of, whole
from ._extra import Header, astropy_fits, warn_of_header
from ._loading import run_jobs
from ._new_headers import COLUMN_LAYOUT, STRUCTURE, TILE_LAYOUT, stored_as
from ._pixels import Run
from ._tiles import rice

SLAB_BYTES = 32 << 20  # of pixels that are coded at a time
LONGEST_P_HEAP = 2**31 - 1


def _slabs(data: Array) -> Iterator[Array]:
    """Whole rows."""
    image = data if data.ndim > 1 else data[None]
    outer, width = image.shape[:-1], image.shape[-1]
    for part in cut(whole(outer), strides_of(outer, width * image.itemsize), SLAB_BYTES):
        yield image[as_index(part)].reshape(-1, width)


def has_tiles(data: Array) -> bool:
    """CFITSIO reads no tiles of 64-bit integers, so those stay plain, as fpack leaves them."""
    return bool(data.size) and (data.dtype.kind == "f" or data.itemsize < 8)


def _zipped(rows: Array) -> tuple[bytes, Host]:
    """GZIP_2, which puts bytes of like significance together. In noise zlib would find no match but a run."""
    host, tiles = rows.get(), [b""] * len(rows)

    def one_piece(part: Box) -> Run:
        yield part, host[as_index(part)].astype(host.dtype.newbyteorder(">"), order="C")

    def pack(part: Box, piece: Host) -> None:
        for k, row in zip(part[0], piece.view(np.uint8).reshape(*piece.shape, -1), strict=True):
            packer = zlib.compressobj(wbits=zlib.MAX_WBITS | 16, strategy=zlib.Z_RLE)
            tiles[k] = packer.compress(row.T.tobytes()) + packer.flush()

    run_jobs((one_piece(part), pack) for part in cut(whole((len(host),)), (host[0].nbytes,), PIECE_BYTES))
    return b"".join(tiles), np.array(list(map(len, tiles)))


def _rice_coded(rows: Array) -> tuple[Host, Host]:
    dense = ascontiguousarray(rows, np.uint8 if rows.dtype == bool else None)
    return rice.encode(dense, abs(stored_as(rows.dtype)[1]))


def _own_cards(cards: Header, name: str) -> Iterator[Any]:
    for card in cards.cards:
        if COLUMN_LAYOUT.fullmatch(card.keyword) or TILE_LAYOUT.fullmatch(card.keyword):
            warn_of_header(
                f"{name}: the keyword {card.keyword} is reserved in a compressed image, and is left out"
            )
        elif not STRUCTURE.fullmatch(card.keyword):
            yield card


def tile_table(data: Array, cards: Header, name: str) -> tuple[Header, list[Any]]:
    """The header and the data. Rice takes floats only by rounding them."""
    stored, zero = stored_as(data.dtype)
    is_rice = stored.kind != "f"
    heaps, all_sizes = zip(*map(_rice_coded if is_rice else _zipped, _slabs(data)), strict=True)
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
        "ZBITPIX": (8 if is_rice else -8) * stored.itemsize,
        "ZNAXIS": data.ndim,
        **{f"ZNAXIS{k}": length for k, length in lengths},
        "ZPCOUNT": 0,
        "ZGCOUNT": 1,
        **{f"ZTILE{k}": length if k == 1 else 1 for k, length in lengths},
        "ZCMPTYPE": "RICE_1" if is_rice else "GZIP_2",
    }
    if is_rice:
        layout |= {"ZNAME1": "BLOCKSIZE", "ZVAL1": rice.BLOCK, "ZNAME2": "BYTEPIX", "ZVAL2": stored.itemsize}
    else:
        layout["ZQUANTIZ"] = "NONE"
    if zero:
        layout |= {"BSCALE": 1, "BZERO": zero}
    if "EXTNAME" not in cards:
        layout["EXTNAME"] = "COMPRESSED_IMAGE"
    return astropy_fits().Header([*layout.items(), *_own_cards(cards, name)]), [rows.tobytes(), *heaps]
