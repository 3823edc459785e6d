"""A mapping of device columns, or an astropy Table, as a binary table."""

import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._extra import Header, astropy_fits, need
from ._new_headers import COLUMN_LAYOUT, STRUCTURE, TILE_LAYOUT

_WIDER = {"i1": np.int16, "f2": np.float32}  # astropy would write int8 as logical, and FITS has no float16
_OF_A_COLUMN = re.compile(r"T(?:UNIT|DISP|COMM|UCD|[DL]MIN|[DL]MAX|CTYP|CUNI|CRPX|CRVL|CDLT|CROT|RPOS)(\d+)")


def _on_host(data: Any) -> Any:
    """A Table of our own, whose columns may be replaced."""
    if not isinstance(data, Mapping):
        return data.copy(copy_data=False)
    if hasattr(data, "to_table"):
        return data.to_table()
    return need("astropy.table").Table({label: column.get() for label, column in data.items()}, copy=False)


def _require_distinct_nulls(label: str, column: Any) -> None:
    if column.dtype.kind == "b" and column.mask.any():
        raise ValueError(f"astropy would drop the mask of the logical column {label!r}. Make it an integer")
    if column.dtype.kind in "iu" and ((column.filled() == column.fill_value) & ~column.mask).any():
        raise ValueError(
            f"the column {label!r} holds its fill_value, {column.fill_value}, as data, which would read back "
            "as missing. Set another fill_value"
        )


def _applies(keyword: str, cards: Header, header: Header) -> bool:
    """The caller's header may be that of another table, with other columns."""
    if any(layout.fullmatch(keyword) for layout in (STRUCTURE, COLUMN_LAYOUT, TILE_LAYOUT)):
        return False
    if not (found := _OF_A_COLUMN.fullmatch(keyword)):
        return True
    label = f"TTYPE{found[1]}"
    return label in header and keyword not in header and cards.get(label, header[label]) == header[label]


def binary_table(data: Any, cards: Header) -> tuple[Header, Iterable[Any]]:
    """The header and the data. The caller's cards replace those that come from a Table's `meta`."""
    fits, table = astropy_fits(), _on_host(data)
    for label in table.colnames:
        column = table[label]
        if isinstance(column, np.ndarray) and (wider := _WIDER.get(column.dtype.str[1:])):
            table.replace_column(label, column := column.astype(wider))
        if isinstance(column, np.ma.MaskedArray):
            _require_distinct_nulls(label, column)
    table.write(file := io.BytesIO(), format="fits")
    file.seek(0)
    fits.Header.fromfile(file)  # of the empty primary HDU
    header = fits.Header.fromfile(file)
    kept = [card for card in cards.cards if _applies(card.keyword, cards, header)]
    replaced = {card.keyword for card in kept} - {"", "COMMENT", "HISTORY"}
    return fits.Header([card for card in header.cards if card.keyword not in replaced] + kept), [file.read()]
