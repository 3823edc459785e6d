"""The columns of a table, as device arrays."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .. import _ufuncs as u
from .._arrays.conversion import asarray
from .._arrays.creation import arange
from .._core import Array, Trace
from .._runtime.devices import resolve
from ._boxes import Box, Host, as_index, whole
from ._cards import ScalingCards
from ._extra import Header, astropy_fits
from ._files import FileError, errors_naming
from ._hdus import Ext, Loaded, Stored, find, kind_of
from ._images import allocate
from ._loading import run_jobs
from ._pixels import Flat
from ._scaling import (
    AmbiguousValue,
    Scaling,
    ambiguous_float_blank,
    holds_nan,
    integer_dtype,
    linear_terms,
    require_exact,
    storage_of,
    stored_blanks,
    with_nan,
)
from ._text_columns import parse_fields

_LAYOUT = re.compile(r"XTENSION|BITPIX|NAXIS\d*|[PG]COUNT|TFIELDS|(TTYPE|TFORM|TBCOL|TDIM)\d+")
_ADVICE = "Leave the column out with `columns`, and read it with astropy"
_ASTROPYS_FILL = 999_999  # what its Table puts in masked integers, wrapped to their width


class _Column(NamedTuple):
    name: str  # in the table
    title: str  # in errors
    number: int
    format: Any  # astropy's

    @property
    def code(self) -> str:
        return str(self.format.format)


def _unfit(column: Any) -> str | None:
    code = column.format.format
    return "strings" if code == "A" else "variable-length arrays" if code in ("P", "Q") else None


def _select(name: str, known: Any, wanted: Iterable[str] | None) -> dict[str, _Column]:
    """Of astropy's columns, under the names by which they were asked for."""
    if wanted is None:
        wanted = [column.name for column in known if not _unfit(column)]
    chosen = {}
    for label in [wanted] if isinstance(wanted, str) else wanted:
        if not isinstance(label, str):
            raise TypeError(f"{name}: `columns` must hold names, not {label!r}")
        try:
            column = known[label]
        except KeyError:
            raise KeyError(f"{name} has no column {label!r}. It has {known.names}") from None
        title = f"{name}: column {label!r}"
        if content := _unfit(column):
            raise TypeError(f"{title} holds {content}, which a device array cannot. Read it with astropy")
        chosen[label] = _Column(column.name, title, known.names.index(column.name) + 1, column.format)
    return chosen


def _terms(cards: ScalingCards, column: _Column) -> tuple[float, float]:
    return linear_terms(cards, f"TSCAL{column.number}", f"TZERO{column.number}")


def _nulls(
    keyword: str, null: int | None, stored: np.dtype[Any], scale: float, zero: float
) -> tuple[tuple[int, ...], AmbiguousValue | None]:
    """TNULL is a stored number by the standard, but astropy writes an unsigned column's physical value."""
    blanks = stored_blanks(null, stored, scale, zero)
    is_unsigned = zero > 0 and integer_dtype(stored, scale, zero) is not None
    if is_unsigned and (null, stored.itemsize) == (-1, 8):  # as astropy writes 2^64 - 1
        return (*blanks, 2**63 - 1), None
    if null is None or not is_unsigned or not 0 <= null < np.iinfo(stored).max:
        return blanks, None
    if null == _ASTROPYS_FILL % (2 * zero):
        return (null - int(zero),), None
    cause = (
        f"holds the value {null}, which is data by the standard, where {keyword} = {null} stands for "
        f"{null + int(zero)}, but is a null if astropy wrote the file. {_ADVICE}"
    )
    return blanks, AmbiguousValue(null - int(zero), cause)


def _scaling(cards: ScalingCards, column: _Column, stored: np.dtype[Any]) -> Scaling:
    """Of a binary table's column."""
    if column.code in "LX":
        return Scaling(np.dtype(bool), blanks=(0,) * (column.code == "L"))
    (scale, zero), keyword = _terms(cards, column), f"TNULL{column.number}"
    stored = stored.newbyteorder("=")
    integers = integer_dtype(stored, scale, zero)
    if (scale, zero) == (1, 0):
        dtype = stored
    else:  # as in astropy, signed bytes count as scaled
        dtype = np.promote_types(stored, np.float64) if integers is None or column.code == "B" else integers
    if holds_nan(stored):
        return Scaling(
            dtype, None, scale, zero, ambiguous=ambiguous_float_blank(cards, keyword, stored, _ADVICE)
        )
    return Scaling(
        dtype, integers, scale, zero, *_nulls(keyword, cards.integer(keyword), stored, scale, zero)
    )


def _require_logical(column: _Column, stored: Host) -> None:
    if (strange := stored[(stored != ord("T")) & (stored != ord("F")) & (stored != 0)]).size:
        raise ValueError(f"{column.title} is logical, but holds the byte {strange[0]}, not T or F. {_ADVICE}")


def _fill(column: _Column, scaling: Scaling, host: Host, out: Array) -> None:
    scaling.check(host, out.dtype, False, column.title, _ADVICE)
    raw = asarray(scaling.view(host), device=out.device)
    if column.code == "L":
        _require_logical(column, host)
        out[...] = u.where(raw == 0, np.nan, raw == ord("T")) if holds_nan(out.dtype) else raw == ord("T")
    elif column.code == "X":
        bits = arange(out.shape[1], device=out.device)
        out[...] = (raw.reshape(len(host), -1)[:, bits >> 3] << (bits & 7)) & 0x80
    else:
        scaling.store(Trace("gettable").value(raw, "raw"), out)


def _rows(hdu: Stored, fields: dict[str, tuple[Any, int]]) -> Flat:
    """`fields` has each column's dtype and offset."""
    width = hdu.header["NAXIS1"]
    if (needed := max(dtype.itemsize + offset for dtype, offset in fields.values())) > width:
        raise ValueError(f"its columns take {needed} bytes a row, but NAXIS1 is {width}")
    formats, offsets = zip(*fields.values(), strict=True)
    row = np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": width})
    return Flat(hdu.file, hdu.start, (hdu.header["NAXIS2"],), row.newbyteorder(">"))


def _from_binary(hdu: Stored, known: Any, columns: dict[str, _Column], device: str) -> dict[str, Array]:
    """Only a piece of the table is ever on the host, and only the chosen columns leave it."""
    with errors_naming(hdu.name):
        rows, cards = _rows(hdu, dict(known.dtype.fields)), ScalingCards(hdu.header)
        scalings = {label: _scaling(cards, c, rows.dtype[c.name].base) for label, c in columns.items()}

    def read(dtypes: dict[str, np.dtype[Any]]) -> dict[str, Array]:
        """Leaves out the columns that hold nulls, unless their dtype has NaN."""
        table, with_nulls = {}, set()
        for label, dtype in dtypes.items():
            column = columns[label]
            cell = (column.format.repeat,) if column.code == "X" else rows.dtype[column.name].shape
            table[label] = allocate(hdu.name, (*rows.shape, *cell), dtype, device)

        def deliver(part: Box, host: Host) -> None:
            for label, out in table.items():
                column, scaling = columns[label], scalings[label]
                if not holds_nan(out.dtype) and scaling.has_blanks(host[column.name]):
                    with_nulls.add(label)
                elif label not in with_nulls:
                    _fill(column, scaling, host[column.name], out[as_index(part)])

        if table and rows.dtype.itemsize:
            run_jobs((run, deliver) for run in rows.runs(whole(rows.shape)))
        return {label: out for label, out in table.items() if label not in with_nulls}

    table = read({label: scaling.dtype for label, scaling in scalings.items()})
    table |= read({label: with_nan(scalings[label].dtype) for label in columns if label not in table})
    return {label: table[label] for label in columns}


def _with_nulls(column: _Column, values: Host, is_null: Host) -> Host:
    if not is_null.any():
        return values
    if values.dtype.kind in "iu":
        require_exact(values[~is_null], 0, column.title, _ADVICE)
    return np.where(is_null, np.nan, values.astype(with_nan(values.dtype)))


def _from_fields(
    header: Header, cards: ScalingCards, column: _Column, fields: Host, implied: bool = True
) -> Host:
    """The physical values of an ASCII table's column."""
    with errors_naming(column.title):
        decimals = str(header[f"TFORM{column.number}"]).partition(".")[2].strip() or 0
        dtype, null = np.dtype(column.format.recformat), cards.text(f"TNULL{column.number}")
        values, is_null = parse_fields(fields, dtype, int(decimals) * implied, null)
        scale, zero = _terms(cards, column)
    if (scale, zero) != (1, 0):
        if values.dtype.kind == "i" and scale == 1:
            require_exact(values[~is_null], 0, column.title, _ADVICE)
        values = values * float(scale) + float(zero)
    return _with_nulls(column, values, is_null)


def _from_text(hdu: Stored, known: Any, columns: dict[str, _Column], device: str) -> dict[str, Array]:
    with errors_naming(hdu.name):
        rows = _rows(hdu, {c.name: (np.dtype(f"S{c.format.width}"), c.start - 1) for c in known})
    pieces: dict[int, Host] = {}
    run_jobs(
        (run, lambda part, host: pieces.update({part[0].start: host})) for run in rows.runs(whole(rows.shape))
    )
    ordered = [np.empty(0, rows.dtype), *(pieces[start] for start in sorted(pieces))]
    cards, table = ScalingCards(hdu.header), {}
    for label, column in columns.items():
        fields = np.concatenate([piece[column.name] for piece in ordered])
        table[label] = asarray(_from_fields(hdu.header, cards, column, fields), device=device)
    return table


def _loaded_text(hdu: Loaded, cards: ScalingCards, column: _Column, fields: Host, values: Host) -> Host:
    """astropy reads a null as 0, and no implied point. A value that is not its reading is the user's own."""
    if not hdu.hdu.fileinfo():
        null = cards.text(f"TNULL{column.number}")
        return _with_nulls(column, values, values.astype(str) == (null or "no number"))
    right, naive = (_from_fields(hdu.header, cards, column, fields, implied) for implied in (True, False))
    is_unedited = values == np.where(np.isnan(naive), _terms(cards, column)[1], naive)
    return np.where(is_unedited, right, values.astype(right.dtype))


def _loaded_binary(hdu: Loaded, cards: ScalingCards, column: _Column, raw: Host, values: Host) -> Host:
    """`values` are physical, and may be newer than `raw`."""
    if column.code == "X":
        return values
    if column.code == "L":
        is_null = (raw.reshape(values.shape) == 0) & ~values if raw.dtype != bool else np.False_
        return _with_nulls(column, values, np.asarray(is_null))
    with errors_naming(hdu.name):
        scaling = _scaling(cards, column, raw.dtype if column.code == "B" else storage_of(raw.dtype)[0])

    def holds(stored: float) -> Host:
        return np.asarray(values == stored * scaling.scale + scaling.zero)

    if scaling.ambiguous and holds(scaling.ambiguous.number).any():
        raise ValueError(f"{column.title} {scaling.ambiguous.cause}")
    return _with_nulls(column, values, np.any([holds(blank) for blank in scaling.blanks], axis=0))


def _from_astropy(hdu: Loaded, wanted: Iterable[str] | None, device: str) -> dict[str, Array]:
    data, cards, table = hdu.hdu.data, ScalingCards(hdu.header), {}
    convert = _loaded_text if hdu.header["XTENSION"].strip() == "TABLE" else _loaded_binary
    for label, column in _select(hdu.name, hdu.hdu.columns, wanted).items():
        if cards.is_nonstandard(f"TSCAL{column.number}") or cards.is_nonstandard(f"TZERO{column.number}"):
            raise FileError(f"{column.title} has a scaling card that astropy misreads. Pass the file's path")
        values = convert(hdu, cards, column, np.asarray(data)[column.name], data[column.name])
        table[label] = asarray(values, device=device)
    return table


def _from_file(hdu: Stored, wanted: Iterable[str] | None, device: str) -> dict[str, Array]:
    fits, is_text = astropy_fits(), hdu.header["XTENSION"].strip() == "TABLE"
    with errors_naming(hdu.name):
        layout = fits.Header([card for card in hdu.header.cards if _LAYOUT.fullmatch(card.keyword)])
        known = (fits.TableHDU if is_text else fits.BinTableHDU)(fits.DELAYED, layout).columns
        if None in known.names or len(set(known.names)) < len(known):
            raise ValueError(f"its columns need names that differ, but have {known.names}")
    if not (columns := _select(hdu.name, known, wanted)):
        return {}
    return (_from_text if is_text else _from_binary)(hdu, known, columns, device)


def gettable(
    path: Any, ext: Ext = None, columns: Iterable[str] | None = None, *, device: str | None = None
) -> dict[str, Array]:
    """Read the numeric, logical and bit columns of a binary or ASCII table to a device.

    A column that holds nulls is float, with NaN there. Any other keeps its dtype.

    Parameters
    ----------
    path, ext, device
        As in `getdata`, but by default `ext` is the first table.
    columns : str or iterable of str, optional
        The names to read, in either case. By default, all but strings and variable-length arrays.

    Returns
    -------
    dict
        An array for each name.

    Examples
    --------
    >>> from astropy.io import fits
    >>> column = fits.Column("hits", "J", null=-1, array=[4, -1, 8])
    >>> ib.fits.gettable(fits.BinTableHDU.from_columns([column]))["hits"].tolist()
    [4.0, nan, 8.0]
    """
    device = resolve(device)
    hdu = find(path, ext, lambda _, header: kind_of(header) == "a table")
    if hdu.kind != "a table":
        content = "a tile-compressed image" if hdu.kind == "tiles" else hdu.kind
        raise ValueError(f"{hdu.name} has no table: the HDU holds {content}")
    if hdu.header.get("ZTABLE"):
        raise ValueError(
            f"{hdu.name} is a tile-compressed table, which cannot be read. Unpack it with funpack"
        )
    return (
        _from_astropy(hdu, columns, device) if isinstance(hdu, Loaded) else _from_file(hdu, columns, device)
    )
