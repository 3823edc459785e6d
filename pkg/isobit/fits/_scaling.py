"""From stored numbers to physical ones, on the device, by astropy's rules."""

from typing import Any, NamedTuple

import numpy as np

from .. import _ufuncs as u
from .._core import Array, Traced
from ._extra import Header, warn_of_header
from ._hdus import cards_in

# The stored dtype and zero that stand for an integer dtype which FITS lacks.
_SHIFTED = {("u1", -(2**7)): "i1", ("i2", 2**15): "u2", ("i4", 2**31): "u4", ("i8", 2**63): "u8"}


class Scaling(NamedTuple):
    dtype: np.dtype[Any]  # of the physical values
    scale: float = 1
    zero: float = 0
    blank: int | None = None  # the stored number that means no value

    def store(self, stored: Traced, out: Array) -> None:
        """Write the physical values, cast to `out`'s dtype. Blanks are NaN in any float."""
        trace = stored.trace
        value = trace.value(stored, "raw", self.dtype)
        if self.dtype.kind in "iu":
            if self.zero:  # half the range, so adding it flips the top bit
                value = value ^ int(self.zero)
        elif (self.scale, self.zero) != (1, 0):
            value = value * float(self.scale) if self.scale != 1 else value
            value = value + float(self.zero) if self.zero != 0 else value
            if stored.dtype == self.dtype:  # a NaN keeps its bits, as in astropy
                value = u.where(u.isnan(stored), stored, value)
        if self.blank is not None and not self.hides_blanks(out.dtype):
            floats = self.dtype if self.dtype.kind == "f" else out.dtype
            value = u.where(stored == self.blank, np.nan, trace.value(value, "raw", floats))
        trace.store(trace.value(value, "raw", out.dtype), out)

    def hides_blanks(self, dtype: np.dtype[Any]) -> bool:
        """Whether blanks would pass for numbers in a result of this dtype."""
        return self.blank is not None and self.dtype.kind != "f" and dtype.kind not in "fc"


def shifted_dtype(stored: np.dtype[Any], scale: float, zero: float) -> np.dtype[Any] | None:
    code = _SHIFTED.get((stored.str[1:], zero)) if scale == 1 else None  # type: ignore[arg-type]
    return None if code is None else np.dtype(code)


def _scales(card: Any, name: str) -> bool:
    """astropy scales by a card only if "= " follows its keyword at once or in column 9."""
    text = card._image  # as in the file; `card.image` would mend it
    if not text or text[8:10] == "= " or text.upper().startswith(f"{card.keyword.strip()}= "):
        return True
    warn_of_header(f"{name}: the malformed card {text.rstrip()!r} is ignored, as in astropy")
    return False


def _card(header: Header, keyword: str, default: int | None, name: str) -> Any:
    """Of several, astropy scales by the last, though its header shows the first."""
    values = [card.value for card in cards_in(header, keyword) if _scales(card, name)] or [default]
    if len(set(values)) > 1:
        warn_of_header(f"{name} has several {keyword} cards, {values}. The last is used")
    if default is not None and not isinstance(values[-1], int | float):
        raise ValueError(f"its header has {keyword} = {values[-1]!r}, which is not a number")
    return values[-1]


def if_storable(blank: int | None, stored: np.dtype[Any]) -> int | None:
    return int(blank) if blank is not None and np.iinfo(stored).min <= blank <= np.iinfo(stored).max else None


def image_scaling(header: Header, stored: np.dtype[Any], name: str) -> Scaling:
    scale, zero = _card(header, "BSCALE", 1, name), _card(header, "BZERO", 0, name)
    blank = _card(header, "BLANK", None, name)
    if blank is not None and (stored.kind == "f" or not isinstance(blank, int)):
        warn_of_header(
            f"{name}: BLANK = {blank!r} is ignored, since it must be an integer in an image of integers"
        )
        blank = None
    dtype = stored.newbyteorder("=")
    if (scale, zero, blank) != (1, 0, None):
        shifted = shifted_dtype(stored, scale, zero)
        dtype = np.promote_types(dtype, np.float32) if shifted is None else shifted
    return Scaling(dtype, scale, zero, if_storable(blank, stored))
