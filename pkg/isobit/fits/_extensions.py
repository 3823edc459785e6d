"""What `writeto` was given, as a checked list of HDUs."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from .._arguments.operands import require_array
from .._core import Array
from ..stats import Combined
from ._extra import Header, astropy_fits, need
from ._hdus import MAX_COUNT
from ._stacking.headers import extension_headers

Cards: TypeAlias = Header | Mapping[str, Any] | None

_NAME = re.compile(r"[!-~]([ -~]{0,66}[!-~])?")  # fits on one card, and has no space that a reader would drop


class Extension(NamedTuple):
    data: Any  # an image, a mapping of columns, an astropy Table, or None
    header: Cards
    name: str | None = None
    version: int | None = None


def is_astropy_table(value: object) -> bool:
    return hasattr(value, "colnames") and isinstance(value, need("astropy.table").Table)


def _require_header(header: object, what: str) -> None:
    if not (header is None or isinstance(header, astropy_fits().Header | Mapping)):
        raise TypeError(f"writeto: {what} must be an astropy Header or a dict, not {type(header).__name__}")


def _image(value: Any, argument: str, title: str) -> Array:
    data = require_array(value, "writeto", argument)
    if data.dtype.kind == "c" or data.dtype == "float16":
        advice = "Write .real and .imag" if data.dtype.kind == "c" else "Use .astype(ib.float32)"
        raise TypeError(f"{title} cannot be written: a FITS image has no {data.dtype}. {advice}")
    if data.ndim == 0:
        raise ValueError(f"{title} cannot be written: a FITS image cannot be 0-d. Use .reshape(1)")
    return data


def _columns(columns: Mapping[Any, Any], argument: str, title: str) -> dict[str, Array]:
    if not 0 < len(columns) <= MAX_COUNT:
        raise ValueError(
            f"{title} cannot be written: a table has 1 to {MAX_COUNT} columns, not {len(columns)}"
        )
    arrays = {}
    for label, column in columns.items():
        if not isinstance(label, str) or not _NAME.fullmatch(label):
            raise ValueError(f"{title} cannot be written: {label!r} is no name for a column")
        arrays[label] = require_array(column, "writeto", f"{argument}[{label!r}]")
    shapes = {label: column.shape for label, column in arrays.items()}
    if () in shapes.values() or len({shape[0] for shape in shapes.values()}) > 1:
        raise ValueError(f"{title} cannot be written: its columns need one length, but have shapes {shapes}")
    return arrays


def _named(key: Any, value: Any, file: str) -> Extension:
    name, version = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
    if not isinstance(name, str) or not (version is None or type(version) is int):
        raise TypeError(f"writeto: a key of `data` must be a name or (name, version), not {key!r}")
    if not _NAME.fullmatch(name):
        raise ValueError(f"{file} cannot be written: the name {name!r} must be 1 to 68 ASCII characters")
    data, header = value if isinstance(value, tuple) and len(value) == 2 else (value, None)
    argument, title = f"data[{key!r}]", f"{file}[{name}]"
    _require_header(header, f"the header in {argument}")
    if isinstance(data, Mapping):
        data = _columns(data, argument, title)
    elif not is_astropy_table(data):
        data = _image(data, argument, title)
    return Extension(data, header, name.upper(), version)


def _entries(key: Any, value: Any) -> list[tuple[Any, Any]]:
    """A stack gives three: SCI, ERR and COUNT or, under another name, NAME, NAME_ERR and NAME_COUNT."""
    is_pair = isinstance(value, tuple) and len(value) == 2
    stack, header = value if is_pair else (value, None)
    name, version = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
    if not isinstance(stack, Combined) or not isinstance(name, str):
        return [(key, value)]
    _require_header(header, f"the header in data[{key!r}]")
    prefix = "" if name.upper() in ("SCI", "PRIMARY") else f"{name}_"
    keys = [(label, version) for label in (name, f"{prefix}ERR", f"{prefix}COUNT")]
    images = zip((stack.image, stack.error, stack.count), extension_headers(stack, header), strict=True)
    return list(zip(keys, images, strict=True))


def _may_be_columns(data: Mapping[Any, Any]) -> bool:
    arrays = [value for value in data.values() if isinstance(value, Array) and value.ndim]
    has_one_length = len(arrays) == len(data) > 1 and len({len(array) for array in arrays}) == 1
    return has_one_length and any(array.ndim == 1 for array in arrays)


def extensions_of(data: Any, header: Cards, file: str) -> list[Extension]:
    """The primary HDU, and then the others."""
    _require_header(header, "`header`")
    if isinstance(data, Combined):
        data, header = {"SCI": (data, header)}, None
    if is_astropy_table(data) or (isinstance(data, Mapping) and hasattr(data, "to_table")):
        return [Extension(None, None), Extension(data, header)]
    if not isinstance(data, Mapping):
        return [Extension(_image(data, "data", file), header)]
    if not data:
        raise ValueError(f"{file} cannot be written: `data` is empty")
    if _may_be_columns(data):
        raise ValueError(
            f"{file} cannot be written: `data` could be images or a table's columns. For a table, name it, "
            'as in {"CATALOG": data}. For images, give each as (image, header) or (image, None)'
        )
    extensions = [_named(*entry, file) for item in data.items() for entry in _entries(*item)]
    seen = set()
    for extension in extensions:
        if (key := (extension.name, 1 if extension.version is None else extension.version)) in seen:
            raise ValueError(f"{file} cannot be written: two extensions are named {extension.name!r}")
        seen.add(key)
    first = extensions[0]
    if first.name == "PRIMARY" and isinstance(first.data, Array) and (header is None or first.header is None):
        primary = Extension(extensions.pop(0).data, first.header if header is None else header)
    else:
        primary = Extension(None, header)
    if any(extension.name == "PRIMARY" for extension in extensions):
        raise ValueError(
            f"{file} cannot be written: PRIMARY must come first, and be an image with one header"
        )
    return [primary, *extensions]
