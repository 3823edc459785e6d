"""The files that the command reads and writes, all checked before any work starts."""

import glob
import io
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..._files.atomic import require_room, save_to_path, target_of
from ...fits._files import errors_naming
from ...fits._writeto import compression_for

CATALOG_FORMATS = {".ecsv": "ascii.ecsv", ".csv": "ascii.csv", ".fits": "fits", ".vot": "votable"}
_FITS_ENDING = re.compile(r"(\.(fits?|fts|ftz|fz))+(\.(gz|bz2|xz|z|zip))?$", re.IGNORECASE)

Identity = tuple[int, int]


def _identity(path: str | Path) -> Identity:
    """The same for every name of a file."""
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _expanded(name: str) -> Iterator[str]:
    """A name that exists is never taken for a pattern."""
    name = os.path.expanduser(name)
    if not (matches := [name] if os.path.lexists(name) else sorted(glob.glob(name))):
        raise ValueError(f"no file matches {name}")
    for match in matches:
        if not os.path.isdir(match):
            yield match
        elif inside := sorted(x for x in os.listdir(match) if _FITS_ENDING.search(x) and x[0] != "."):
            yield from (os.path.join(match, x) for x in inside)
        else:
            raise ValueError(f"the folder {match} has no FITS files")


def find_inputs(given: dict[str, list[str]]) -> dict[str, list[str]]:
    """The files of each kind. One that came twice would count as two independent frames."""
    found = {kind: [path for name in names for path in _expanded(name)] for kind, names in given.items()}
    seen: dict[Identity, str] = {}
    for kind, paths in found.items():
        for path in paths:
            if (identity := _identity(path)) in seen:
                raise ValueError(f"one file is given twice: as {seen[identity]} and as {path} ({kind})")
            if not os.path.isfile(path):
                raise ValueError(f"{path} is not a regular file")
            seen[identity] = f"{path} ({kind})"
    return found


class Outputs(NamedTuple):
    """The names are those of the options."""

    output: str
    preview: str
    catalog: str | None


def _catalog_format(name: str) -> str:
    if (ending := Path(name).suffix.lower()) not in CATALOG_FORMATS:
        raise ValueError(f"--catalog {name} must end in one of {', '.join(CATALOG_FORMATS)}")
    return CATALOG_FORMATS[ending]


def checked_outputs(given: Any, inputs: dict[str, list[str]]) -> Outputs:
    """`given` holds the command's arguments."""
    outputs = Outputs(
        given.output, given.preview or _FITS_ENDING.sub("", given.output) + ".png", given.catalog
    )
    compression_for(outputs.output)
    if outputs.catalog is not None:
        _catalog_format(outputs.catalog)
    if not outputs.preview.lower().endswith(".png"):
        raise ValueError(f"--preview {outputs.preview} must end in .png")
    read = {_identity(path) for paths in inputs.values() for path in paths}
    written: dict[Path, str] = {}
    for option, name in outputs._asdict().items():
        if name is None:
            continue
        if not name:
            raise ValueError(f"--{option} needs a file's name")
        target = target_of(name)
        if written.setdefault(target, option) != option:
            raise ValueError(f"--{written[target]} and --{option} both name {name}")
        require_room(target, name, overwrite=True)
        if target.exists() and _identity(target) in read:
            raise ValueError(f"{name} is one of the inputs, so it cannot be the --{option}")
        if target.exists() and not given.overwrite:
            raise ValueError(f"{name} exists. Pass --overwrite, or choose another --{option}")
        with errors_naming(name, "cannot be written"):
            tempfile.TemporaryFile(dir=target.parent).close()
    return outputs


def table_as_bytes(table: Any, name: str) -> bytes:
    form = _catalog_format(name)
    buffer = io.StringIO() if form.startswith("ascii") else io.BytesIO()
    table.write(buffer, format=form)
    content = buffer.getvalue()
    return content.encode() if isinstance(content, str) else content


def save(name: str, content: bytes, overwrite: bool) -> None:
    """All of it, or none."""
    with errors_naming(name, "cannot be written"):
        save_to_path(target_of(name), name, overwrite, lambda file: file.write(content))
