"""The headers of the HDUs that are written: the caller's cards, less those that describe other bytes."""

import copy
import re
from typing import Any

import numpy as np

from .._core import Array
from ._cards import ScalingCards, remove_scaling
from ._extensions import Extension
from ._extra import Header, astropy_fits, warn_of_header
from ._hdus import STORED
from ._scaling import fits_in, integer_dtype, storage_of, stored_blanks

STALE_SCALING = ("BSCALE", "BZERO", "BLANK", "ZBLANK", "ZSCALE", "ZZERO")
STALE_SUMS = ("CHECKSUM", "DATASUM", "ZHECKSUM", "ZDATASUM")
STRUCTURE = re.compile(r"SIMPLE|XTENSION|BITPIX|NAXIS\d*|EXTEND|[PG]COUNT|GROUPS|TFIELDS|THEAP")
COLUMN_LAYOUT = re.compile(r"T(TYPE|FORM|BCOL|DIM|SCAL|ZERO|NULL)\d+")
TILE_LAYOUT = re.compile(
    r"Z(IMAGE|TABLE|CMPTYPE|BITPIX|MASKCMP|QUANTIZ|DITHER0|SIMPLE|TENSION|EXTEND|BLOCKED|[PG]COUNT)"
    r"|Z(NAXIS|TILE|NAME|VAL)\d*"
)


def _holds(pixels: Array, value: Any) -> bool:
    return fits_in(value, pixels.dtype) and bool((pixels == value).any().item())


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


def _blank(header: Header, pixels: Array) -> int | None:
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
    if held := [value for value in sorted(there | here if says_type else there) if _holds(pixels, value)]:
        raise ValueError(
            f"the header's BLANK = {blank} is for {described} pixels, and it is unclear whether it marks the "
            f"value {held[0]} in these {pixels.dtype} ones. If that is data, delete the card. If it is "
            "missing, write floats with NaN there"
        )
    return None if says_type else as_written


def own_cards(extension: Extension, name: str) -> Header:
    """A copy of the caller's header, with the extension's name."""
    fits, given, data = astropy_fits(), extension.header, extension.data
    if isinstance(given, fits.Header):
        header = fits.Header([copy.copy(card) for card in given.cards])
    else:
        header = fits.Header()
        header.update(given or {})
    blank = _blank(header, data) if isinstance(data, Array) else None
    remove_scaling(header, STALE_SCALING)
    for keyword in STALE_SUMS + (("EXTNAME", "EXTVER") if extension.name or data is None else ()):
        header.remove(keyword, ignore_missing=True, remove_all=True)
    names = [("EXTNAME", extension.name), ("EXTVER", extension.version)]
    cards = [card for card in names if card[1] is not None] + [_repaired(card, name) for card in header.cards]
    header = fits.Header(cards)
    if blank is not None:
        header["BLANK"] = blank
    return header


def stored_as(dtype: np.dtype[Any]) -> tuple[np.dtype[Any], int]:
    """The dtype in the file, and its BZERO."""
    return storage_of(np.dtype(np.uint8) if dtype.kind == "b" else dtype)


def image_header(data: Array | None, cards: Header, is_primary: bool, has_extensions: bool) -> Header:
    fits = astropy_fits()
    kind = fits.PrimaryHDU if is_primary else fits.ImageHDU
    stored, zero = (None, 0) if data is None else stored_as(data.dtype)
    hdu = kind(None if data is None else np.broadcast_to(np.zeros((), stored), data.shape), cards)
    if is_primary and has_extensions:
        axes = hdu.header["NAXIS"]
        hdu.header.set("EXTEND", True, after=f"NAXIS{axes or ''}")
    hdu.verify("fix")
    if zero:
        hdu.header.update(BSCALE=1, BZERO=zero)
    return hdu.header
