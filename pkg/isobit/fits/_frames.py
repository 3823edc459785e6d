"""What `stack` and `combine` share: a checked list of frames, and a progress bar."""

import contextlib
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

from ._extra import Header, astropy_fits, need
from ._files import errors_naming, is_path
from ._hdus import Ext, headers_beside, is_named, kind_of
from ._images import Image, find_hdu, image_in

Ignore: TypeAlias = str | Collection[str]
Progress: TypeAlias = bool | Callable[[str, int, int], object]

IGNORABLE = ("MASK", "BUNIT", "ROWORDER")
_CAPITALS = {"JY": "Jy", "S": "s"}  # as in JY/BEAM and ELECTRONS/S, where S is no siemens
QUIET_SECONDS = 1.0  # shorter work shows no bar


class Frame(NamedTuple):
    source: Any  # as the caller gave it
    image: Image
    header: Header
    primary: Header  # of its file

    def card(self, *keywords: str) -> Any:
        """The value of the first of these that the frame or its primary header has, or None."""
        for header in self.header, self.primary:
            for keyword in keywords:
                with contextlib.suppress(astropy_fits().VerifyError):
                    if (value := header.get(keyword)) not in (None, ""):
                        return value
        return None

    @property
    def exposure(self) -> float | None:
        try:
            seconds = float(self.card("EXPTIME", "EXPOSURE"))
        except (TypeError, ValueError):
            return None
        return seconds if 0 <= seconds < math.inf else None


class _Reporter(contextlib.AbstractContextManager["_Reporter"]):
    """Tells the caller's function what a bar would show."""

    def __init__(self, report: Callable[[str, int, int], object], title: str, total: int) -> None:
        self.report, self.title, self.n, self.total = report, title, 0, total

    def update(self, count: int = 1) -> None:
        self.n += count
        self.report(self.title, self.n, self.total)

    def __exit__(self, *_: object) -> None:
        pass


def progress_bar(title: str, total: int, unit: str, shown: Progress) -> Any:
    """tqdm's text bar, which needs no widgets to work in a notebook."""
    if callable(shown):
        return _Reporter(shown, title, total)
    return need("tqdm").tqdm(
        desc=title, total=total, unit=unit, unit_scale=unit == "px", delay=QUIET_SECONDS, disable=not shown
    )


def require_order(function: str, paths: Iterable[Any]) -> None:
    if isinstance(paths, set | frozenset):
        raise TypeError(
            f"{function}: `paths` is a set, which has no order, so nothing tells which frame is which. "
            "Pass sorted(paths)"
        )


def _ignored(function: str, ignore: Ignore) -> set[str]:
    names = {ignore} if isinstance(ignore, str) else set(ignore)
    if not names <= set(IGNORABLE):
        raise ValueError(f"{function}: `ignore` takes any of {IGNORABLE}, not {ignore!r}")
    return names


def _mask_number(headers: list[Header], own: int) -> int | None:
    """The image named MASK that has the frame's EXTVER: the next such, or else the one before.

    Right after the frame it needs no EXTVER, since CCDData gives it none, whatever the frame's is.
    """
    version = headers[own].get("EXTVER", 1)
    masks = [
        k
        for k, header in enumerate(headers)
        if is_named(header, k, "MASK")
        and kind_of(header) in ("an image", "tiles")
        and header.get("EXTVER", version if k == own + 1 else 1) == version
    ]
    return None if own in masks or not masks else next((k for k in masks if k > own), masks[-1])


def _frame(function: str, source: Any, ext: Ext, ignored: set[str]) -> tuple[Frame, dict[str, str]]:
    """With its mask, and the cards that say what its numbers mean. The primary header may hold those."""
    hdu = find_hdu(source, ext)
    frame, header = image_in(hdu)
    headers, own = headers_beside(source, hdu, to_the_end="MASK" not in ignored)
    with errors_naming(frame.name):
        meaning = {
            keyword: str(headers[own].get(keyword) or headers[0].get(keyword) or "").strip()
            for keyword in ("BUNIT", "ROWORDER")
            if keyword not in ignored
        }
        number = None if "MASK" in ignored else _mask_number(headers, own)
    if number is None:
        return Frame(source, frame, header, headers[0]), meaning
    mask, _ = image_in(find_hdu(source, number))
    if mask.pixels.shape != frame.pixels.shape:
        raise ValueError(
            f"{function}: {frame.name} has shape {frame.pixels.shape}, but its MASK extension has shape "
            f'{mask.pixels.shape}. If that is no mask of this image, pass ignore="MASK"'
        )
    return Frame(source, frame._replace(mask=mask), header, headers[0]), meaning


def _unit(text: str) -> Any:
    """What compares equal for two spellings of a unit. Case counts only in a known unit, such as mJy."""
    units = need("astropy.units")

    def known(word: str) -> Any:
        unit = units.Unit(word, parse_strict="silent")
        return None if isinstance(unit, units.UnrecognizedUnit) else unit

    def plain(found: re.Match[str]) -> str:
        word = _CAPITALS.get(found[0], found[0])
        singular = word.lower().removesuffix("s")
        return word if known(word) else singular if len(singular) > 2 else word.lower()

    text = re.sub("[A-Za-z]+", plain, text)
    return known(text) or text.replace(" ", "")


def _agree(keyword: str, one: str, other: str) -> bool:
    if keyword == "ROWORDER":  # FITS is bottom-up unless it says otherwise
        return (one.upper() or "BOTTOM-UP") == (other.upper() or "BOTTOM-UP")
    if one == other or not one or not other:
        return True
    units = _unit(one), _unit(other)
    return isinstance(units[0], str) == isinstance(units[1], str) and bool(units[0] == units[1])


def require_agreement(function: str, keyword: str, value: str, name: str, others: dict[str, str]) -> None:
    def claim(text: str) -> str:
        return f"{keyword} = {text!r}" if text else f"no {keyword}"

    for other, other_name in others.items():
        if not _agree(keyword, value, other):
            raise ValueError(
                f"{function}: {name} has {claim(value)}, but {other_name} has {claim(other)}. Convert the "
                f'frames to agree or, to take their numbers as they are, pass ignore="{keyword}"'
            )


def require_shape(function: str, name: str, shape: tuple[int, ...], first: Image) -> None:
    if shape != first.pixels.shape:
        raise ValueError(
            f"{function}: {name} has shape {shape}, but {first.name} has shape {first.pixels.shape}"
        )


def each_frame(
    function: str,
    paths: Iterable[Any],
    ext: Ext,
    ignore: Ignore,
    progress: Progress,
    most: float = math.inf,
    any_shape: bool = False,
) -> Iterator[Frame]:
    """Reads headers alone, so a frame that is missing or unlike the others is named before work starts."""
    if is_path(paths) or hasattr(paths, "read"):
        raise TypeError(f"{function}: `paths` must be a list, as from sorted(glob(...)), not {paths!r} alone")
    if not (paths := list(paths)):
        raise ValueError(f"{function}: `paths` is empty")
    if len(paths) > most:
        raise ValueError(f"{function}: the limit is {most} frames, but `paths` has {len(paths)}")
    ignored = _ignored(function, ignore)
    first = None
    seen: dict[str, dict[str, str]] = {}  # for each keyword, its values and the first frame that has each
    with progress_bar("headers", len(paths), "file", progress) as bar:
        for path in paths:
            frame, meaning = _frame(function, path, ext, ignored)
            first, last = first or frame.image, frame.image
            if not any_shape:
                require_shape(function, last.name, last.pixels.shape, first)
            for keyword, value in meaning.items():
                if value not in (values := seen.setdefault(keyword, {})):
                    require_agreement(function, keyword, value, last.name, values)
                    values[value] = last.name
            bar.update()
            yield frame


def find_frames(
    function: str, paths: Iterable[Any], ext: Ext, ignore: Ignore, progress: Progress
) -> list[Image]:
    return [frame.image for frame in each_frame(function, paths, ext, ignore, progress)]
