"""A table of sources, whose columns stay on the device."""

import html
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._arguments.operands import require_array
from .._core import Array

_UNITS = {
    "area": "pix2",
    "segment_area": "pix2",
    "equivalent_radius": "pix",
    "semimajor_axis": "pix",
    "semiminor_axis": "pix",
    "fwhm": "pix",
    "orientation": "deg",
    "covariance_xx": "pix2",
    "covariance_xy": "pix2",
    "covariance_yy": "pix2",
    "ra": "deg",
    "dec": "deg",
}
_SKY = "sky_centroid"
_BRIEF = ("label", "x_centroid", "y_centroid", "ra", "dec", "area", "segment_flux", "fwhm", "flags")
_END_ROWS = 5  # shown from each end of a long catalogue


class Catalog(Mapping[str, Array]):
    """The columns that `source_catalog` gives: a mapping from names to device arrays, with a row a source.

    A column is also an attribute. A mask, a slice or an array of row numbers gives a catalogue of those rows.
    As for any mapping, `len` counts the columns: the number of sources is `n_labels`.

    Parameters
    ----------
    columns : mapping of str to Array
        1-D arrays of one length.
    sky_centroid : astropy.coordinates.SkyCoord, optional
        The sources' positions on the sky. It stays on the host, and is not among the mapping's keys.

    Examples
    --------
    >>> catalog = ib.astro.source_catalog(ib.asarray([[3.0, 0, 5]]), ib.asarray([[1, 0, 2]]))
    >>> catalog[catalog["segment_flux"] > 4].label.tolist()
    [2]
    """

    def __init__(self, columns: Mapping[str, Array], sky_centroid: Any = None) -> None:
        self._columns = {name: require_array(column, "Catalog", name) for name, column in columns.items()}
        shapes = {column.shape for column in self._columns.values()}
        if sky_centroid is not None:
            shapes.add(sky_centroid.shape)
        if [len(shape) for shape in shapes] != [1]:
            raise ValueError(f"Catalog: the columns must be 1-D and of one length, not {sorted(shapes)}")
        self.sky_centroid = sky_centroid

    @property
    def n_labels(self) -> int:
        """The number of sources."""
        return next(iter(self._columns.values())).size

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return self._rows(key)
        if key == _SKY and self.sky_centroid is not None:
            return self.sky_centroid
        if key not in self._columns:
            raise KeyError(f"the catalogue has no column {key!r}, only {', '.join(self._columns)}")
        return self._columns[key]

    def _rows(self, rows: Any) -> "Catalog":
        columns = {name: column[rows] for name, column in self._columns.items()}
        if any(column.ndim != 1 for column in columns.values()):
            raise TypeError("a catalogue's key is a column's name, or a mask, slice or list of rows")
        if self.sky_centroid is None:
            return Catalog(columns)
        return Catalog(columns, self.sky_centroid[rows.get() if isinstance(rows, Array) else rows])

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_") or name not in self._columns:
            raise AttributeError(f"the catalogue has no column or attribute {name!r}")
        return self._columns[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._columns]

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return Catalog, (self._columns, self.sky_centroid)

    def to_table(self, columns: str | Sequence[str] | None = None) -> Any:
        """Copy the catalogue to the host, as an astropy table with units.

        `astropy.table.Table(catalog)` and `QTable(catalog)` work too.

        Parameters
        ----------
        columns : str or sequence of str, optional
            By default all, and `sky_centroid` if there was a WCS.

        Returns
        -------
        astropy.table.QTable

        Examples
        --------
        >>> catalog = ib.astro.source_catalog(ib.ones((2, 2)), ib.ones((2, 2), int))
        >>> print(catalog.to_table()["area"])
        [4.] pix2
        """
        from astropy.table import Column, QTable

        if columns is None:
            columns = [*self._columns, *([] if self.sky_centroid is None else [_SKY])]
        table = QTable()
        for name in [columns] if isinstance(columns, str) else columns:
            column = self[name]
            table[name] = Column(column.get(), unit=_UNITS.get(name)) if isinstance(column, Array) else column
        return table

    def __astropy_table__(self, cls: type, copy: bool, **options: Any) -> Any:
        return cls(self.to_table(), copy=False, **options)

    def _cells(self, names: Sequence[str]) -> list[list[str]]:
        """The rows to show as text, under a heading. Only those leave the device."""

        def text(name: str, rows: slice) -> list[str]:
            digits = 9 if name in ("ra", "dec") else 6
            values = self._columns[name][rows].tolist()
            return [f"{value:.{digits}g}" if isinstance(value, float) else str(value) for value in values]

        def shown(name: str) -> list[str]:
            if self.n_labels <= 2 * _END_ROWS:
                return text(name, slice(None))
            return [*text(name, slice(_END_ROWS)), "...", *text(name, slice(-_END_ROWS, None))]

        return [list(row) for row in zip(*([name, *shown(name)] for name in names), strict=True)]

    def _title(self) -> str:
        device, count = next(iter(self._columns.values())).device, self.n_labels
        return f"Catalog of {count} source{'s' * (count != 1)}, with {len(self)} columns on {device}"

    def __repr__(self) -> str:
        rows = self._cells([name for name in _BRIEF if name in self] or list(self))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join([self._title(), *("  ".join(map(str.rjust, row, widths)) for row in rows)])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        names, *rows = self._cells(list(self))
        head = line("th", names) + line("th", [_UNITS.get(name, "") for name in names])
        body = "".join(line("td", row) for row in rows)
        return (
            f'<div style="overflow-x: auto"><i>{self._title()}</i>'
            f"<table><thead>{head}</thead><tbody>{body}</tbody></table></div>"
        )
