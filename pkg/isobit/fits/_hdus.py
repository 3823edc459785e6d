"""Finding an HDU in a file.

Each header is checked before astropy builds anything from it, since astropy loops over its counts.
"""

import contextlib
import io
import itertools
import math
import re
from collections.abc import Callable, Generator, Iterator
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeAlias

from .._arguments.operands import host_integer
from ._extra import Header, astropy_fits, need
from ._files import File, FileError, errors_naming, is_path, name_of

Ext: TypeAlias = SupportsIndex | str | tuple[str, int] | None
Kind: TypeAlias = Literal[
    "an image", "tiles", "a table", "random groups", "no data", "data of an unknown type"
]

BLOCK = 2880
MAX_COUNT = 999  # of axes or columns, by the standard
MAX_BYTES = 2**62
STORED = {8: "u1", 16: ">i2", 32: ">i4", 64: ">i8", -32: ">f4", -64: ">f8"}


def cards_in(header: Header, keyword: str) -> list[Any]:
    """Every card with this keyword, which a malformed header may repeat."""
    return [header.cards[keyword, k] for k in range(header.count(keyword))] if keyword in header else []


def count_in(header: Header, keyword: str, default: int | None = None, most: int = MAX_BYTES) -> int:
    value = header.get(keyword, default)
    if not isinstance(value, int) or not 0 <= value <= most:
        claim = f"has no {keyword}" if value is None else f"claims {keyword} = {value!r}"
        raise ValueError(f"its header {claim}, which must be a whole number from 0 to {most}")
    return value


def shape_in(header: Header, prefix: str = "") -> tuple[int, ...]:
    axes = count_in(header, f"{prefix}NAXIS", 0, MAX_COUNT)
    return tuple(count_in(header, f"{prefix}NAXIS{k}") for k in range(axes, 0, -1))


def kind_of(header: Header) -> Kind:
    extension = str(header.get("XTENSION", "IMAGE")).strip()
    if extension in ("BINTABLE", "A3DTABLE", "TABLE"):
        if not header.get("ZIMAGE"):
            return "a table"
        return "tiles" if header.get("NAXIS2") and header.get("ZNAXIS") else "no data"
    if header.get("GROUPS") is True and not header.get("NAXIS1"):
        return "random groups"
    if not header.get("NAXIS"):
        return "no data"
    return "an image" if extension == "IMAGE" else "data of an unknown type"


def _data_bytes(header: Header) -> int:
    shape = shape_in(header)
    for keyword in ("TFIELDS", "ZNAXIS") if header.get("XTENSION", "IMAGE") != "IMAGE" else ():
        count_in(header, keyword, 0, MAX_COUNT)
    if not shape:
        return 0
    if header.get("BITPIX") not in STORED:
        raise ValueError(f"its header claims BITPIX = {header.get('BITPIX')!r}, not one of {list(STORED)}")
    elements = math.prod(shape[:-1] if kind_of(header) == "random groups" else shape)
    if "XTENSION" in header or kind_of(header) == "random groups":
        elements = (elements + count_in(header, "PCOUNT", 0)) * count_in(header, "GCOUNT", 1)
    size: int = elements * abs(header["BITPIX"]) // 8
    if size > MAX_BYTES:
        raise ValueError(f"its header claims {size} bytes of data, which no file holds")
    return size


class Stored(NamedTuple):
    """An HDU as it lies in a file."""

    file: File
    number: int
    header: Header
    kind: Kind
    start: int  # of its data
    edited: Header | None = None  # the header of the caller's own HDU, which may have changed since

    @property
    def name(self) -> str:
        return f"{self.file.name}[{self.number}]" if self.number else self.file.name

    @contextlib.contextmanager
    def in_astropy(self) -> Iterator[Any]:
        """astropy's own HDU, which does not scale images."""
        with self.file.verified() as handle:
            # astropy seeks back and forth for each tile, which a packed file does slowly or not at all.
            source = io.BytesIO(handle._file.read()) if handle.compression else handle
            yield astropy_fits().open(source, do_not_scale_image_data=True, lazy_load_hdus=True)[self.number]


class Loaded(NamedTuple):
    """An astropy HDU whose data in memory must be used, since it may differ from the file's."""

    hdu: Any
    name: str
    header: Header
    kind: Kind
    ignores_blank: bool


def _padded(end: int) -> int:
    return end + -end % BLOCK


def _walk(file: File) -> Generator[Stored, None, None]:
    with file.opened() as handle:
        stream = handle._file
        if not re.match(rb"SIMPLE\s*=\s*[TF]", signature := stream.read(30)):
            cause = "it does not begin with a SIMPLE card" if signature else "it is empty"
            raise FileError(f"{file.name} is not a FITS file: {cause}")
        position = end = 0
        for number in itertools.count():
            stream.seek(position)
            file.require_bytes(end, stream.tell())  # a compressed file's length shows only now
            if number and not b"XTENSION".startswith(stream.read(8) or b"none"):
                return
            stream.seek(position)
            try:
                header = astropy_fits().Header.fromfile(stream)
            except (OSError, ValueError, EOFError) as error:
                raise FileError(
                    f"{file.name} is truncated or corrupt in the header of HDU {number}: {error}"
                ) from error
            start = stream.tell()
            end = start + _data_bytes(header)
            file.require_bytes(end, file.size)
            yield Stored(file, number, header, kind_of(header), start)
            position = _padded(end)


def is_named(header: Header, number: int, name: str) -> bool:
    names = [card.value for card in cards_in(header, "EXTNAME")]
    return name.strip().upper() in [str(n).strip().upper() for n in names] + ["PRIMARY"] * (number == 0)


def _choose(headers: Iterator[Header], ext: Ext, name: str, is_default: Callable[[int, Header], bool]) -> int:
    """The number of the HDU, having read no more headers than it takes to know."""
    seen: list[Header] = []

    def numbered() -> Iterator[tuple[int, Header]]:
        for header in headers:
            seen.append(header)
            yield len(seen) - 1, header

    if ext is None:
        return next((k for k, header in numbered() if is_default(k, header)), 0)
    if isinstance(ext, str | tuple):
        label, version = (ext, 1) if isinstance(ext, str) else ext
        named = []
        for k, header in numbered():
            with errors_naming(f"{name}[{k}]"):
                if is_named(header, k, label):
                    named.append(k)
                    if header.get("EXTVER", 1) == version:
                        return k
        if named and isinstance(ext, str):
            return named[0]
        known = [(h["EXTNAME"], h.get("EXTVER", 1)) for h in seen if "EXTNAME" in h]
        raise KeyError(f"{name} has no extension {ext!r}. Its named ones are {known}")
    number = host_integer(ext, name, "ext")
    if any(k == number for k, _ in numbered()) or -len(seen) <= number < 0:
        return number % len(seen)
    raise IndexError(f"{name} has no HDU {number}: its last is HDU {len(seen) - 1}")


def _in_file(file: File, ext: Ext, is_default: Callable[[int, Header], bool]) -> Stored:
    with contextlib.closing(_walk(file)) as walk:
        searched, again = itertools.tee(walk)
        number = _choose((hdu.header for hdu in searched), ext, file.name, is_default)
        return next(itertools.islice(again, number, None))


def _with_data_at(file: File, start: int) -> Stored:
    with contextlib.closing(_walk(file)) as walk:
        for hdu in walk:
            if hdu.start == start:
                return hdu
    raise FileError(f"{file.name} was truncated or changed after astropy opened it")


def _was_opened_to_ignore_blank(hdu: Any) -> bool:
    """An HDU keeps no such option, but a sound BLANK card that is not in force shows it."""
    is_sound = isinstance(getattr(hdu, "_orig_blank", None), int) and hdu._orig_bitpix > 0
    return is_sound and hdu._blank is None and bool(hdu.fileinfo()) and not hdu._data_replaced


def _differs_from_file(hdu: Any, stored: Stored) -> bool:
    """Whether an option or an edit has changed what an image's numbers mean."""
    if not isinstance(hdu, astropy_fits().ImageHDU | astropy_fits().PrimaryHDU):
        return False
    wants_floats = not hdu._uint and hdu._orig_bscale == 1
    has_other_blank = hdu._blank is None and hdu.header.get("BLANK") != stored.header.get("BLANK")
    return bool(hdu._do_not_scale_image_data or wants_floats or has_other_blank)


def _from_astropy(hdu: Any, ignores_blank: bool = False) -> Stored | Loaded:
    info = hdu.fileinfo()
    ignores_blank = (ignores_blank and "BLANK" in hdu.header) or _was_opened_to_ignore_blank(hdu)
    name = name_of(info["file"]) if info else f"<{type(hdu).__name__} {hdu.name}>"
    is_loaded = "data" in vars(hdu)
    if info and not info["file"].closed:
        file = File(info["file"]._file, name)
        if info["file"].memmap or not is_loaded:  # what astropy has mapped must still be there
            stored = _with_data_at(file, info["datLoc"])
            if not (is_loaded or ignores_blank or _differs_from_file(hdu, stored)):
                return stored._replace(edited=hdu.header)
    elif info and not is_loaded:
        raise ValueError(f"{name} was closed before this HDU's data was read. Pass its path instead")
    return Loaded(hdu, name, hdu.header, kind_of(hdu.header), ignores_blank)


def find(source: Any, ext: Ext, is_default: Callable[[int, Header], bool]) -> Stored | Loaded:
    """Find an HDU in a path, file object or HDUList, or accept one of astropy's own.

    Without `ext` it is the first for which `is_default` holds, or else HDU 0.
    """
    is_pair = isinstance(ext, tuple) and len(ext) == 2 and isinstance(ext[0], str)
    if not (ext is None or is_pair or isinstance(ext, str | SupportsIndex)):
        raise TypeError(f"`ext` must be a number, a name or (name, version), not {ext!r}")
    if isinstance(source, astropy_fits().HDUList):
        name = source.filename() or "<HDUList>"
        number = _choose((hdu.header for hdu in source), ext, name, is_default)
        return _from_astropy(source[number], source._open_kwargs.get("ignore_blank", False))
    if isinstance(source, need("astropy.io.fits.hdu.base")._BaseHDU):
        if ext is not None:
            raise TypeError(f"`ext` is {ext!r}, but an HDU has no extensions. Pass its HDUList or its path")
        return _from_astropy(source)
    if isinstance(source, bytes) and source.startswith(b"SIMPLE  ="):
        raise TypeError("expected a path, but these bytes are a FITS file's content. Pass io.BytesIO(...)")
    if not (is_path(source) or hasattr(source, "read")):
        raise TypeError(f"expected a path, a file object, an HDUList or an HDU, not {type(source).__name__}")
    return _in_file(File(source), ext, is_default)


def headers_beside(source: Any, hdu: Stored | Loaded, to_the_end: bool) -> tuple[list[Header], int]:
    """The headers of the file or HDUList in which `find` found the HDU, and the HDU's place among them."""
    if isinstance(source, astropy_fits().HDUList):
        own = hdu.header if isinstance(hdu, Loaded) else hdu.edited
        headers = [each.header for each in source]
        return headers, next(k for k, header in enumerate(headers) if header is own)
    if isinstance(hdu, Loaded) or hdu.edited is not None:
        return [hdu.header if isinstance(hdu, Loaded) else hdu.edited], 0
    to_the_end = to_the_end and hdu.file.may_continue(_padded(hdu.start + _data_bytes(hdu.header)))
    if hdu.number == 0 and not to_the_end:
        return [hdu.header], 0
    with contextlib.closing(_walk(hdu.file)) as walk:
        hdus = itertools.islice(walk, None if to_the_end else hdu.number + 1)
        return [each.header for each in hdus], hdu.number
