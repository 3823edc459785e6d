"""Describing an image from its header alone."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._core import IB_MAX_AXES, Array
from .._typing import DType
from ._cards import ScalingCards, remove_scaling, to_number
from ._extra import Header, warn_of_header
from ._files import errors_naming
from ._hdus import STORED, Ext, Loaded, Stored, cards_in, count_in, find, kind_of, shape_in
from ._pixels import Flat, InMemory, Pixels, Tiles
from ._scaling import (
    AS_DATA,
    Scaling,
    ambiguous_float_blank,
    image_scaling,
    integer_dtype,
    linear_terms,
    needs_float64,
    storage_of,
    stored_blanks,
)
from ._tiles.reading import CODECS, RiceTiles

IMAGE_SCALING = ("BSCALE", "BZERO", "BLANK")


class Image(NamedTuple):
    name: str
    pixels: Pixels
    scaling: Scaling
    mask: "Image | None" = None  # where it is not 0, the image has no value


def _require_decodable(header: Header, cards: ScalingCards) -> None:
    """astropy's decoder passes over these parts of the tiled image convention."""
    columns = {header.get(f"TTYPE{k + 1}") for k in range(header["TFIELDS"])}
    if "NULL_PIXEL_MASK" in columns:
        problem = "its missing pixels are in a NULL_PIXEL_MASK column"
    elif "ZSCALE" not in columns and linear_terms(cards, "ZSCALE", "ZZERO") != (1, 0):
        problem = "its tiles are scaled by ZSCALE and ZZERO cards, in place of columns"
    elif cards.is_nonstandard("ZBLANK"):
        problem = "its ZBLANK card is malformed"
    else:
        return
    raise ValueError(f"{problem}, which astropy does not decode. Unpack the file with funpack")


def _tiles(hdu: Stored, cards: ScalingCards) -> tuple[Pixels, Header, Scaling]:
    shape, rows = shape_in(hdu.header, "Z"), hdu.header["NAXIS2"]
    tile = tuple(
        count_in(hdu.header, f"ZTILE{k}", 1 if k > 1 else shape[-1]) for k in range(len(shape), 0, -1)
    )
    if 0 in tile or rows != math.prod(-(-length // side) for length, side in zip(shape, tile, strict=True)):
        raise ValueError(f"its header claims shape {shape} in tiles of {tile}, but it has {rows} tiles")
    _require_decodable(hdu.header, cards)
    with hdu.in_astropy() as decoder:
        header = decoder.header
    dtype = np.dtype(STORED[header["BITPIX"]])
    scaling = image_scaling(cards, dtype)
    if "BLANK" in header and "BLANK" not in cards and "ZBLANK" not in cards:  # chosen for a ZBLANK column
        scaling = image_scaling(ScalingCards(header), dtype)
    if hdu.header["ZCMPTYPE"] in CODECS:
        return RiceTiles(hdu, cards, shape, dtype, tile, min(scaling.blanks, default=None)), header, scaling
    # PLIO has no negative numbers, so CFITSIO packs an unsigned image's physical values.
    is_physical = (hdu.header["ZCMPTYPE"], header["BITPIX"], cards.number("BZERO", 0)) == (
        "PLIO_1",
        16,
        2**15,
    )
    return Tiles(hdu, shape, dtype, tile, 2**15 * is_physical), header, scaling


def _warn_of_two_layouts(hdu: Stored) -> None:
    """The first cards are the ones that the standard puts in fixed places, though astropy takes the last."""
    for keyword, count in Counter(hdu.header.keys()).items():
        if count == 1 or not keyword.startswith(("BITPIX", "NAXIS")):
            continue
        if len(set(values := [card.value for card in cards_in(hdu.header, keyword)])) > 1:
            warn_of_header(f"{hdu.name} has several {keyword} cards, {values}. The first is used")


def _is_misread(hdu: Loaded, cards: ScalingCards, dtype: np.dtype[Any]) -> bool:
    """Whether astropy, as it loaded a file's data, gave other values than the file's."""
    own = hdu.hdu
    if cards.is_nonstandard("BSCALE") or cards.is_nonstandard("BZERO"):
        return True
    if getattr(own, "compression_type", None) == "PLIO_1" and own._orig_bzero == 2**15:
        return True
    if dtype.kind != "f":
        return False
    stored, terms = np.dtype(STORED[own._orig_bitpix]), (own._orig_bscale, own._orig_bzero)
    if not terms[0] or (dtype == np.float32 and needs_float64(*terms)):
        return True
    blank = to_number(str(own._blank).lstrip("= "))  # the card that it has taken out of the header
    if hdu.ignores_blank or stored.kind == "f" or not isinstance(blank, int):
        return False
    applied = own._orig_blank if isinstance(own._orig_blank, int) else None
    return any(number != applied for number in stored_blanks(blank, stored, *terms))


def _loaded(hdu: Loaded) -> Image:
    """astropy has scaled the data, but it may still hold blanks."""
    own = hdu.hdu
    pixels, cards = InMemory(own.data), ScalingCards(own.header)
    dtype = pixels.dtype.newbyteorder("=")
    scaling = Scaling(dtype, integer_dtype(dtype, 1, 0))
    if own._do_not_scale_image_data:
        return Image(hdu.name, pixels, scaling)
    if own.fileinfo() and _is_misread(hdu, cards, dtype):
        raise ValueError("astropy has loaded its data, and misreads its scaling. Pass its path instead")
    if dtype.kind in "iu" and not hdu.ignores_blank:
        stored, zero = storage_of(dtype)
        blanks = stored_blanks(cards.integer("BLANK"), stored, 1, zero)
        scaling = scaling._replace(blanks=tuple(blank + zero for blank in blanks))
    elif dtype.kind == "f" and own._orig_bitpix < 0 and not hdu.ignores_blank:
        scaling = scaling._replace(ambiguous=ambiguous_float_blank(cards, "BLANK", dtype, AS_DATA))
    return Image(hdu.name, pixels, scaling)


def _restate(header: Header, cards: ScalingCards, scaling: Scaling) -> None:
    """Malformed cards become standard ones, so that the header means the same to any program."""
    values = {"BSCALE": scaling.scale, "BZERO": scaling.zero, "BLANK": next(iter(scaling.blanks), None)}
    for keyword in filter(cards.is_nonstandard, IMAGE_SCALING):
        remove_scaling(header, (keyword,))
        if values[keyword] is not None:
            header[keyword] = values[keyword]


def _describe(hdu: Stored | Loaded) -> tuple[Image, Header]:
    if isinstance(hdu, Loaded):
        return _loaded(hdu), hdu.hdu.header.copy()
    _warn_of_two_layouts(hdu)
    pixels: Pixels
    header, cards = hdu.header, ScalingCards(hdu.header)
    if hdu.kind == "tiles":
        pixels, header, scaling = _tiles(hdu, cards)
    else:
        pixels = Flat(hdu.file, hdu.start, shape_in(header), np.dtype(STORED[header["BITPIX"]]))
        scaling = image_scaling(cards, pixels.dtype)
    if len(pixels.shape) >= IB_MAX_AXES:
        raise ValueError(f"its header claims {len(pixels.shape)} axes, and the limit is {IB_MAX_AXES - 1}")
    header = header if hdu.edited is None else hdu.edited.copy()
    _restate(header, cards, scaling)
    return Image(hdu.name, pixels, scaling), header


def find_hdu(source: Any, ext: Ext) -> Stored | Loaded:
    """Without `ext` the image is in HDU 0 or, if that has no data, in HDU 1."""
    return find(source, ext, lambda number, header: number == 1 or kind_of(header) != "no data")


def image_in(hdu: Stored | Loaded) -> tuple[Image, Header]:
    """The image and its header."""
    if hdu.kind == "no data":
        raise IndexError(f"{hdu.name} has no image: the HDU has no data. Choose another with `ext`")
    if hdu.kind not in ("an image", "tiles"):
        advice = "Use isobit.fits.gettable, or choose" if hdu.kind == "a table" else "Choose"
        raise ValueError(f"{hdu.name} has no image: the HDU holds {hdu.kind}. {advice} another with `ext`")
    with errors_naming(hdu.name):
        return _describe(hdu)


def common_dtype(images: list[Image]) -> np.dtype[Any]:
    return np.result_type(*{image.scaling.dtype for image in images})


def allocate(name: str, shape: tuple[int, ...], dtype: DType, device: str) -> Array:
    """Memory that is not cleared, for what a header claims."""
    try:
        return _core.allocate(shape, dtype, device)
    except (MemoryError, ValueError) as error:
        raise MemoryError(
            f"{name}: the shape {shape} is too large, or its header claims too much: {error}"
        ) from None
