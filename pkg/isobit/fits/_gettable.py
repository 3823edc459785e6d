"""The columns of a table, as device arrays."""

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from .._core import Array, Trace, callers_level
from .._creation import arange
from .._devices import resolve
from .._ingest import asarray
from ._boxes import Box, Host, as_index, whole
from ._files import FileError, blaming
from ._hdus import Ext, Loaded, Stored, find, kind_of
from ._images import allocate
from ._loading import work_through
from ._pixels import Flat
from ._scaling import Scaling, if_storable, shifted_dtype

Table = tuple[dict[str, Array], set[str]]  # and the names of the columns that hold nulls


def _unfit(column: Any) -> str | None:
    code = column.format.format
    return "strings" if code == "A" else "variable-length arrays" if code in ("P", "Q") else None


def _select(name: str, known: Any, wanted: Iterable[str] | None) -> dict[str, Any]:
    """astropy's columns, under the names by which they were asked for."""
    if wanted is None:
        return {column.name: column for column in known if not _unfit(column)}
    chosen = {}
    for label in [wanted] if isinstance(wanted, str) else wanted:
        if not isinstance(label, str):
            raise TypeError(f"{name}: `columns` must hold names, not {label!r}")
        try:
            chosen[label] = known[label]
        except KeyError:
            raise KeyError(f"{name} has no column {label!r}. It has {known.names}") from None
        if content := _unfit(chosen[label]):
            raise TypeError(
                f"{name}: column {label!r} holds {content}, which a device array cannot. Read it with astropy"
            )
    return chosen


def _null(column: Any, stored: np.dtype[Any]) -> int | None:
    """The stored number that means no value."""
    if column.format.format == "L":
        return 0
    has_null = column.format.format in "BIJK" and isinstance(column.null, int)
    return if_storable(column.null, stored) if has_null else None


class _Field(NamedTuple):
    """A column of a binary table, on its way to the device."""

    name: str
    code: str
    scaling: Scaling  # a null is no blank: it keeps its value, as in astropy
    null: int | None
    out: Array

    def fill(self, part: Box, rows: Host) -> bool:
        """Returns whether there are nulls."""
        out, raw = self.out[as_index(part)], asarray(rows[self.name], device=self.out.device)
        if self.code == "L":
            out[...] = raw == ord("T")
        elif self.code == "X":
            bits = arange(out.shape[1], device=out.device)
            out[...] = (raw.reshape(len(rows), -1)[:, bits >> 3] << (bits & 7)) & 0x80
        else:
            self.scaling.store(Trace("gettable").value(raw, "raw"), out)
        return self.null is not None and bool((raw == self.null).any())


def _field(hdu: Stored, column: Any, stored: np.dtype[Any], device: str) -> _Field:
    code, shape = column.format.format, stored.shape
    scale, zero = 1 if column.bscale in ("", None) else column.bscale, column.bzero or 0
    if not (isinstance(scale, int | float) and isinstance(zero, int | float)):
        raise FileError(f"{hdu.name}: column {column.name!r} has a TSCAL or TZERO that is not a number")
    dtype = stored.base.newbyteorder("=")
    if code in "LX":
        dtype, shape = np.dtype(bool), (column.format.repeat,) if code == "X" else shape
    elif (scale, zero) != (1, 0):
        shifted = None if code == "B" else shifted_dtype(dtype, scale, zero)
        dtype = np.promote_types(dtype, np.float64) if shifted is None else shifted
    out = allocate(hdu.name, (hdu.header["NAXIS2"], *shape), dtype, device)
    return _Field(column.name, code, Scaling(dtype, scale, zero), _null(column, stored.base), out)


def _from_rows(hdu: Stored, record: Any, columns: dict[str, Any], device: str) -> Table:
    """Only a piece of the table is ever on the host, and only the chosen columns leave it."""
    with blaming(hdu.name):
        if record.itemsize > (width := hdu.header["NAXIS1"]):
            raise ValueError(f"its columns take {record.itemsize} bytes a row, but NAXIS1 is {width}")
        formats, offsets = zip(*(record.fields[name] for name in record.names), strict=True)
        row = np.dtype({"names": record.names, "formats": formats, "offsets": offsets, "itemsize": width})
    rows = Flat(hdu.file, hdu.start, (hdu.header["NAXIS2"],), row.newbyteorder(">"))
    fields = {label: _field(hdu, column, row[column.name], device) for label, column in columns.items()}
    with_nulls: set[str] = set()

    def deliver(part: Box, host: Host) -> None:
        with_nulls.update([label for label, field in fields.items() if field.fill(part, host)])

    if width:
        work_through((run, deliver) for run in rows.runs(whole(rows.shape)))
    return {label: field.out for label, field in fields.items()}, with_nulls


def _from_astropy(hdu: Any, columns: dict[str, Any], device: str) -> Table:
    """Text that astropy must parse, or data that it holds already."""
    stored, table, with_nulls = np.asarray(hdu.data), {}, set()
    for label, column in columns.items():
        raw, values = stored[column.name], hdu.data[column.name]
        if not column.ascii:
            is_null = raw.dtype.kind in "iu" and (raw == _null(column, raw.dtype))
        elif raw.dtype.kind == "S":
            is_null = np.isin(np.char.strip(raw), [b"", str(column.null).strip().encode()])
            if column.format.format != "I":  # astropy 7 gives 0 there
                values, is_null = np.where(is_null & (values == (column.bzero or 0)), np.nan, values), False
        else:
            is_null = False
        table[label] = asarray(values, device=device)
        if np.any(is_null):
            with_nulls.add(label)
    return table, with_nulls


def _read(hdu: Stored | Loaded, wanted: Iterable[str] | None, device: str) -> Table:
    if isinstance(hdu, Loaded):
        return _from_astropy(hdu.hdu, _select(hdu.name, hdu.hdu.columns, wanted), device)
    is_text = hdu.header["XTENSION"].strip() == "TABLE"
    with hdu.in_astropy() as table:
        known = table.columns
        record = table.data.dtype if is_text else known.dtype
    if not (columns := _select(hdu.name, known, wanted)):
        return {}, set()
    if not is_text:
        return _from_rows(hdu, record, columns, device)
    with blaming(hdu.name):
        return _from_astropy(table, columns, device)


def gettable(
    path: Any, ext: Ext = None, columns: Iterable[str] | None = None, *, device: str | None = None
) -> dict[str, Array]:
    """The numeric, logical and bit columns of a table, by name, with astropy's values and dtypes.

    `path` and `ext` are as in `getdata`, but None is the first table. Naming a string or variable-length
    column in `columns` is an error. A null (TNULL) keeps the value that astropy gives it, and warns.
    """
    device = resolve(device)
    hdu = find(path, ext, lambda _, header: kind_of(header) == "a table")
    if hdu.kind != "a table":
        content = "a tile-compressed image" if hdu.kind == "tiles" else hdu.kind
        raise ValueError(f"{hdu.name} has no table: the HDU holds {content}")
    table, with_nulls = _read(hdu, columns, device)
    for label in sorted(with_nulls):
        warnings.warn(
            f"{hdu.name}: column {label!r} holds nulls (TNULL), which look like data in a device array. "
            "astropy's Table.read gives their mask",
            stacklevel=callers_level(),
        )
    return table
