"""What an image is, known from its header alone."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._core import Array
from .._ingest import MAX_AXES
from .._typing import DType
from ._extra import Header, warn_of_header
from ._files import blaming
from ._hdus import STORED, Ext, Loaded, Stored, cards_in, count_in, find, kind_of, shape_in
from ._pixels import Flat, InMemory, Pixels, Tiles
from ._scaling import Scaling, image_scaling


class Image(NamedTuple):
    name: str
    pixels: Pixels
    scaling: Scaling


def _tiles(hdu: Stored) -> tuple[Tiles, Header]:
    shape, rows = shape_in(hdu.header, "Z"), hdu.header["NAXIS2"]
    tile = tuple(
        count_in(hdu.header, f"ZTILE{k}", 1 if k > 1 else shape[-1]) for k in range(len(shape), 0, -1)
    )
    if 0 in tile or rows != math.prod(-(-length // side) for length, side in zip(shape, tile, strict=True)):
        raise ValueError(f"its header claims shape {shape} in tiles of {tile}, but it has {rows} tiles")
    with hdu.in_astropy() as decoder:
        return Tiles(hdu, shape, np.dtype(STORED[decoder.header["BITPIX"]]), tile), decoder.header


def _warn_of_two_layouts(hdu: Stored) -> None:
    """The first cards are the ones that the standard puts in fixed places, though astropy takes the last."""
    for keyword, count in Counter(hdu.header.keys()).items():
        if count == 1 or not keyword.startswith(("BITPIX", "NAXIS")):
            continue
        if len(set(values := [card.value for card in cards_in(hdu.header, keyword)])) > 1:
            warn_of_header(f"{hdu.name} has several {keyword} cards, {values}. The first is used")


def _describe(hdu: Stored | Loaded) -> tuple[Image, Header]:
    pixels: Pixels
    if isinstance(hdu, Loaded):
        pixels = InMemory(hdu.hdu.data)
        return Image(hdu.name, pixels, Scaling(pixels.dtype.newbyteorder("="))), hdu.hdu.header.copy()
    _warn_of_two_layouts(hdu)
    if hdu.kind == "tiles":
        pixels, header = _tiles(hdu)
    else:
        header = hdu.header
        pixels = Flat(hdu.file, hdu.start, shape_in(header), np.dtype(STORED[header["BITPIX"]]))
    if len(pixels.shape) >= MAX_AXES:
        raise ValueError(f"its header claims {len(pixels.shape)} axes, and the limit is {MAX_AXES - 1}")
    image = Image(hdu.name, pixels, image_scaling(header, pixels.dtype, hdu.name))
    return image, header if hdu.edited is None else hdu.edited.copy()


def find_image(source: Any, ext: Ext) -> tuple[Image, Header]:
    """The image and its header. Without `ext` it is in HDU 0 or, if that has no data, in HDU 1."""
    hdu = find(source, ext, lambda number, header: number == 1 or kind_of(header) != "no data")
    if hdu.kind == "no data":
        raise IndexError(f"{hdu.name} has no image: the HDU has no data. Choose another with `ext`")
    if hdu.kind not in ("an image", "tiles"):
        cure = "Use isobit.fits.gettable, or choose" if hdu.kind == "a table" else "Choose"
        raise ValueError(f"{hdu.name} has no image: the HDU holds {hdu.kind}. {cure} another with `ext`")
    with blaming(hdu.name):
        return _describe(hdu)


def allocate(name: str, shape: tuple[int, ...], dtype: DType, device: str) -> Array:
    """Memory that is not cleared, for what a header claims."""
    try:
        return _core.allocate(shape, dtype, device)
    except (MemoryError, ValueError) as error:
        raise MemoryError(
            f"{name}: the shape {shape} is too large, or its header claims too much: {error}"
        ) from None
