"""An array to a file, whole or not at all."""

import contextlib
import copy
import errno
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._core import Array
from .._operands import require_array
from ._extra import Header, astropy_fits, warn_of_header
from ._files import blaming, is_path, name_of

# These describe the bytes that the header came with.
STALE = ("BSCALE", "BZERO", "BLANK", "CHECKSUM", "DATASUM", "ZBLANK", "ZHECKSUM", "ZDATASUM")


def _mended(card: Any, name: str) -> Any:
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


def _fresh(header: Header | Mapping[str, Any] | None, name: str) -> Header:
    if isinstance(header, astropy_fits().Header):
        cards = astropy_fits().Header([_mended(card, name) for card in header.cards])
    else:
        cards = astropy_fits().Header()
        cards.update(header or {})
    for keyword in STALE:
        cards.remove(keyword, ignore_missing=True, remove_all=True)
    return cards


def _target(name: str) -> Path:
    """Where links lead."""
    if not os.path.basename(name):
        raise IsADirectoryError(errno.EISDIR, "A file's name is missing after the folder's", name)
    if name.endswith((".zip", ".Z")):
        raise ValueError(f"{name} cannot be written: this compression is only read. Use .gz or .bz2")
    target = Path(os.path.realpath(os.path.expanduser(name)))
    if target.is_symlink():
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), name)
    return target


def _require_room(target: Path, name: str, overwrite: bool) -> None:
    """As in astropy, an empty file is there to be filled."""
    if not target.exists():
        return
    if not target.is_file():
        raise OSError(f"{name} cannot be written: it is not a regular file")
    if not overwrite and target.stat().st_size:
        raise FileExistsError(errno.EEXIST, "File already exists. Pass overwrite=True to replace it", name)


def _inherit(draft: Path, target: Path) -> None:
    """The old file's mode, and its group and owner as far as this user may give them."""
    old = target.stat()
    with contextlib.suppress(OSError):
        os.chown(draft, -1, old.st_gid)
    shutil.copymode(target, draft)
    with contextlib.suppress(OSError):
        os.chown(draft, old.st_uid, -1)


def _replace(target: Path, name: str, hdu: Any, overwrite: bool) -> None:
    with tempfile.TemporaryDirectory(prefix=".isobit-", dir=target.parent) as folder:
        draft = Path(folder, os.path.basename(name))  # astropy compresses by the name's ending
        hdu.writeto(draft, output_verify="fix")
        with draft.open("rb") as written:
            os.fsync(written.fileno())  # a full disk may show only now
        _require_room(target, name, overwrite)
        if target.exists():
            _inherit(draft, target)
        draft.replace(target)


def writeto(
    path: Any, data: Array, header: Header | Mapping[str, Any] | None = None, overwrite: bool = False
) -> None:
    """Write an image that astropy reads back unchanged; bool is written as uint8.

    The header's BSCALE, BZERO, BLANK and checksum cards are left out, and the header itself is not changed.
    A path gets the whole new file or keeps the old one. A file object is written to directly.
    """
    name, data = name_of(path), require_array(data, "writeto", "data")
    if not (is_path(path) or hasattr(path, "write")):
        raise TypeError(f"writeto: expected a path or a file object, not {type(path).__name__}")
    if not (header is None or isinstance(header, astropy_fits().Header | Mapping)):
        raise TypeError(f"writeto: `header` must be an astropy Header or a dict, not {type(header).__name__}")
    if data.dtype.kind == "c" or data.dtype == "float16":
        cure = "Write .real and .imag" if data.dtype.kind == "c" else "Use .astype(ib.float32)"
        raise TypeError(f"{name} cannot be written: a FITS image has no {data.dtype}. {cure}")
    if data.ndim == 0:
        raise ValueError(f"{name} cannot be written: a FITS image cannot be 0-d. Use .reshape(1)")
    target = _target(name) if is_path(path) else None
    if target:
        _require_room(target, name, overwrite)
    pixels = (data.astype("uint8") if data.dtype == bool else data).get()
    with blaming(name, "cannot be written"):
        hdu = astropy_fits().PrimaryHDU(pixels, _fresh(header, name))
        if target:
            _replace(target, name, hdu, overwrite)
        else:
            hdu.writeto(path, output_verify="fix", overwrite=overwrite)
