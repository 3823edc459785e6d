"""The header of a section: every card that counts in pixels is adjusted to the section's pixels.

Along each axis, pixel p of the image is pixel q of the section, where p = first + step × (q - 1). World
coordinates follow Greisen and Calabretta (2002), and SIP follows Shupe et al. (2005).
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ._boxes import Section
from ._cards import to_number
from ._extra import Header, astropy_fits

_WCS = re.compile(r"(?:(?:CTYPE|CRVAL|CRPIX|CDELT)\d+|(?:PC|CD)\d+_\d+)([A-Z]?)")
_SIP = re.compile(r"([AB])P?_(\d+)_(\d+)")
_DRAFT_MATRIX = re.compile(r"(PC|CD)0(\d\d)0(\d\d)")  # as in PC001002
_ONE_AXIS = re.compile(
    r"(CTYPE|CUNIT|CRVAL|CRPIX|CDELT|CROTA|CNAME|CRDER|CSYER|CZPHS|CPERI|LTV)(\d+)([A-Z]?)"
)
_PARAMETER = re.compile(r"(PV|PS|WAT)(\d+)(_\d+[A-Z]?)")
_MATRIX = re.compile(r"(PC|CD|LTM)(\d+)_(\d+)([A-Z]?)")
_REGION = re.compile(r"(DATA|TRIM|BIAS)SEC\w?")
_PLACE_ON_DETECTOR = re.compile(r"(CCD|DET|AMP)SEC\w?")  # of the whole DATASEC
_DISTORTION_TABLE = re.compile(r"(CPDIS|CQDIS|D2IMDIS)\d+[A-Z]?|D2IMEXT|AXISCORR")
_ROW_ORDERS = ("TOP-DOWN", "BOTTOM-UP")


class _Axis(NamedTuple):
    taken: range  # the image's pixels, counted from 1, in the section's order
    length: int  # in the image

    @property
    def step(self) -> int:
        return self.taken.step

    @property
    def moves(self) -> bool:
        return (self.taken.start, self.step) != (1, 1)

    def place(self, pixel: float) -> float:
        return (pixel - (self.taken.start - self.step)) / self.step


_Axes = dict[int, _Axis]  # by FITS's numbers


def _matches(header: Header, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    return filter(None, [pattern.fullmatch(keyword) for keyword in dict.fromkeys(header)])


def _change(
    header: Header, keyword: str, new: Callable[[float], float], default: float | None = None
) -> None:
    """A missing card is added only if it has a default."""
    if keyword not in header and default is not None:
        header[keyword] = default
    for k in range(header.count(keyword) if keyword in header else 0):
        card = header.cards[keyword, k]
        if (old := to_number(str(card.value))) is None:
            raise ValueError(f"its {keyword} = {card.value!r} is not a number")
        card.value = float(new(old))


def _multiply(header: Header, keyword: str, factor: float, default: float | None = None) -> None:
    if factor != 1:
        _change(header, keyword, lambda old: old * factor, default)


def _follow_wcs(header: Header, axes: _Axes, letter: str) -> None:
    """A step scales its column of the matrix. With no matrix, or CROTA, that is the axis's CDELT."""
    cells = [found for found in _matches(header, _MATRIX) if found[1] != "LTM" and found[4] == letter]
    for j, axis in axes.items():
        if axis.moves:
            _change(header, f"CRPIX{j}{letter}", axis.place, 0)
        column = [found[0] for found in cells if int(found[3]) == j]
        for keyword in column:
            _multiply(header, keyword, axis.step)
        if any(found[1] == "PC" for found in cells):
            if f"PC{j}_{j}{letter}" not in column:
                _multiply(header, f"PC{j}_{j}{letter}", axis.step, 1)
        elif not cells or f"CDELT{j}{letter}" in header:
            _multiply(header, f"CDELT{j}{letter}", axis.step, 1)
        elif not column:  # an axis that CD leaves out counts in pixels
            _multiply(header, f"CD{j}_{j}{letter}", axis.step, 1)


def _follow_sip(header: Header, x: _Axis, y: _Axis) -> None:
    steps = {"A": x.step, "B": y.step}
    for found in _matches(header, _SIP):
        _multiply(header, found[0], x.step ** int(found[2]) * y.step ** int(found[3]) / steps[found[1]])
    for name, step in steps.items():
        _multiply(header, f"{name}_DMAX", 1 / abs(step))


def _follow_physical(header: Header, axes: _Axes) -> None:
    """IRAF's pixel = LTM × physical pixel + LTV, by which the section's place in the image stays known."""
    if not any(axis.moves for axis in axes.values()):
        return
    for i, axis in axes.items():
        _change(header, f"LTV{i}", axis.place, 0)
        row = [found[0] for found in _matches(header, _MATRIX) if found[1] == "LTM" and int(found[2]) == i]
        for keyword in row or [f"LTM{i}_{i}"]:
            _change(header, keyword, lambda old, step=axis.step: old / step, 1)  # type: ignore[misc]


def _region_in_section(text: str, axes: list[_Axis]) -> str | None:
    """IRAF's "[x1:x2,y1:y2]", or None if the section has none of it or it cannot be read."""
    sides = re.findall(r"(\d+)\s*:\s*(\d+)", text)
    if not sides or len(sides) != text.count(",") + 1 or len(sides) > len(axes):
        return None
    spans = []
    for (first, last), axis in zip((map(int, side) for side in sides), axes, strict=False):
        inside = [q for q, p in enumerate(axis.taken, 1) if min(first, last) <= p <= max(first, last)]
        if not inside:
            return None
        spans.append(f"{inside[0]}:{inside[-1]}" if first <= last else f"{inside[-1]}:{inside[0]}")
    return f"[{','.join(spans)}]"


def _follow_bayer(header: Header, x: _Axis, y: _Axis) -> None:
    """The pattern starts at the top row, which is the last one if ROWORDER says BOTTOM-UP."""
    order = str(header.get("ROWORDER", "")).upper()
    if y.step < 0 and order in _ROW_ORDERS:
        header["ROWORDER"] = _ROW_ORDERS[order == "TOP-DOWN"]
    pattern = str(header.get("BAYERPAT", ""))
    if len(pattern) != 4 or x.step % 2 == 0 or y.step % 2 == 0 or not y.taken:
        header.remove("BAYERPAT", ignore_missing=True, remove_all=True)
        return
    top = y.taken[-1 if str(header.get("ROWORDER")).upper() == "BOTTOM-UP" else 0]
    down, across = top - (y.length if order == "BOTTOM-UP" else 1), x.taken.start - 1
    header["BAYERPAT"] = "".join(
        pattern[(i + down) % 2 * 2 + (j + across) % 2] for i in (0, 1) for j in (0, 1)
    )


def _rename(header: Header, new_keyword: Callable[[str], str]) -> None:
    """All at once, since two cards may swap their keywords."""
    renamed = [
        (k, astropy_fits().Card(keyword, card.value, card.comment))
        for k, card in enumerate(header.cards)
        if (keyword := new_keyword(card.keyword)) != card.keyword
    ]
    for k, _ in reversed(renamed):
        del header[k]
    for k, card in renamed:
        header.insert(k, card, useblanks=False)


def _standard_matrix(keyword: str) -> str:
    found = _DRAFT_MATRIX.fullmatch(keyword)
    return f"{found[1]}{int(found[2])}_{int(found[3])}" if found else keyword


def _renumbered(keyword: str, numbers: dict[int, int]) -> str:
    def new(old: str) -> int:
        return numbers.get(int(old), int(old))

    if found := _MATRIX.fullmatch(keyword):
        return f"{found[1]}{new(found[2])}_{new(found[3])}{found[4]}"
    found = _ONE_AXIS.fullmatch(keyword) or _PARAMETER.fullmatch(keyword)
    return f"{found[1]}{new(found[2])}{found[3]}" if found else keyword


def _polynomial_in(header: Header) -> str | None:
    """The name of a distortion whose terms are tied to axes 1 and 2."""
    kind = str(header.get("CTYPE1", ""))
    if any(_matches(header, _SIP)):
        return "SIP"
    if kind.endswith("TAN") and "PV2_1" in header:  # as SCAMP writes TPV
        return "TPV"
    return kind.rpartition("-")[2] if kind.endswith(("TPV", "TNX", "ZPX", "MULTISPE")) else None


def _require_possible(header: Header, plane: list[_Axis], plane_stays: bool) -> None:
    moves, is_stepped = any(axis.moves for axis in plane), any(axis.step != 1 for axis in plane)
    if (moves or not plane_stays) and (table := next(_matches(header, _DISTORTION_TABLE), None)):
        raise ValueError(f"its distortion ({table[0]}) lies in tables outside the header")
    if "AMDX1" in header and (is_stepped or not plane_stays):
        raise ValueError("its plate solution (AMDX1) allows no step, and needs the first two axes")
    if not plane_stays and (kind := _polynomial_in(header)):
        raise ValueError(
            f"its {kind} polynomial needs the first two axes. For an index, use a slice of one pixel"
        )


def _follow(header: Header, axes: _Axes, kept: list[int]) -> None:
    # As the standard has it, axes that an index takes away stay in the WCS, after the others, at pixel 1.
    numbers = {old: new for new, old in enumerate(kept + [j for j in axes if j not in kept], 1)}
    x, y = axes[1], axes.get(2, _Axis(range(1, 2), 1))
    plane_stays = numbers[1] == 1 and numbers.get(2, 2) == 2
    _require_possible(header, [x, y], plane_stays)

    _rename(header, _standard_matrix)
    for letter in sorted({found[1] for found in _matches(header, _WCS)}):
        _follow_wcs(header, axes, letter)
        if len(kept) < len(axes) and f"WCSAXES{letter}" not in header:
            used = [int(found[2]) for found in _matches(header, _ONE_AXIS) if found[3] == letter]
            header.set(f"WCSAXES{letter}", max(len(axes), *used, 0), after=f"NAXIS{len(axes)}")
    _follow_sip(header, x, y)
    _follow_physical(header, axes)
    for j, axis in ((1, x), (2, y)):  # a plate's pixel at the image's corner
        if axis.moves and (f"CNPIX{j}" in header or "AMDX1" in header):
            header[f"CNPIX{j}"] = header.get(f"CNPIX{j}", 0) + axis.taken.start - 1
    if (x.taken, y.taken) != (range(1, x.length + 1), range(1, y.length + 1)) or not plane_stays:
        _follow_detector(header, axes, [1, 2][: len(axes)] == kept[:2])
    _rename(header, lambda keyword: _renumbered(keyword, numbers))

    header["NAXIS"] = len(kept)
    for old, new in numbers.items():
        if old in kept:
            header[f"NAXIS{new}"] = len(axes[old].taken)
        else:
            header.remove(f"NAXIS{new}", remove_all=True)
    _remove(header, re.compile("CHECKSUM|DATASUM"))


def _remove(header: Header, pattern: re.Pattern[str]) -> None:
    for found in _matches(header, pattern):
        header.remove(found[0], remove_all=True)


def _follow_detector(header: Header, axes: _Axes, has_plane: bool) -> None:
    """Adjust the cards for the detector's regions and colours. Drop those that no longer apply."""
    _remove(header, _PLACE_ON_DETECTOR)
    for found in _matches(header, _REGION):
        if has_plane and (region := _region_in_section(str(header[found[0]]), list(axes.values())[:2])):
            header[found[0]] = region
        else:
            header.remove(found[0], remove_all=True)
    if has_plane and 2 in axes:
        _follow_bayer(header, axes[1], axes[2])
    else:
        _remove(header, re.compile("BAYERPAT"))


def follow_section(header: Header, section: Section, shape: tuple[int, ...], name: str) -> None:
    """Change the image's header into the section's."""
    taken = [axis[flip] for axis, flip in zip(section.box, section.flips, strict=True)]
    if all(section.kept) and taken == [range(length) for length in shape]:
        return
    axes = {
        j: _Axis(range(pixels.start + 1, pixels.stop + 1, pixels.step), length)
        for j, (pixels, length) in enumerate(zip(taken[::-1], shape[::-1], strict=True), 1)
    }
    try:
        _follow(header, axes, [j for j in axes if section.kept[-j]])
    except (ValueError, astropy_fits().VerifyError) as error:
        raise ValueError(
            f"{name}: the header cannot describe this section: {error}. "
            "Leave out `header`, and get that of the whole image from astropy's fits.getheader"
        ) from None
