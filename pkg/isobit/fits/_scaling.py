"""From stored numbers to physical ones, on the device, and which stored numbers mean no value."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _ufuncs as u
from .._core import Array, Traced
from .._reductions.integer_totals import halves
from ._boxes import Piece
from ._cards import ScalingCards, to_number

DType: TypeAlias = np.dtype[Any]

# The stored dtype and zero that stand for an integer dtype which FITS lacks.
_SHIFTED = {("u1", -(2**7)): "i1", ("i2", 2**15): "u2", ("i4", 2**31): "u4", ("i8", 2**63): "u8"}
EXACT_IN_FLOAT64 = 2**53  # and every integer nearer to 0
AS_DATA = "To take them as data, delete the card, or pass the HDUList from fits.open(path, ignore_blank=True)"


class AmbiguousValue(NamedTuple):
    """A stored number that may be data or may mean no value, so that data which holds it is refused."""

    number: float
    cause: str


class Scaling(NamedTuple):
    dtype: DType  # of the physical values, unless blanks need a float
    integers: DType | None = None  # holds the physical values exactly, if they are plain or shifted integers
    scale: float = 1
    zero: float = 0
    blanks: tuple[int, ...] = ()  # the stored numbers that mean no value
    ambiguous: AmbiguousValue | None = None

    def view(self, piece: Piece) -> Piece:
        """The stored numbers as `store` takes them."""
        return (
            piece if self.integers is None else piece.view(self.integers.newbyteorder(piece.dtype.byteorder))
        )

    def store(self, stored: Traced, out: Array) -> None:
        """Write the physical values, cast to `out`'s dtype. Blanks are NaN in any float."""
        trace = stored.trace
        if self.integers is None:
            value, marked, blanks = self._scaled(stored, out.dtype), stored, self.blanks
        else:
            # Adding half the range flips the top bit.
            value = stored ^ int(self.zero) if self.zero else stored
            marked, blanks = value, tuple(blank + int(self.zero) for blank in self.blanks)
        for blank in blanks if holds_nan(out.dtype) else ():
            value = u.where(marked == blank, np.nan, trace.value(value, "pixels", out.dtype))
        trace.store(trace.value(value, "pixels", out.dtype), out)

    def _scaled(self, stored: Traced, asked: DType) -> Traced:
        """In the precision asked for, if that is more than the default's."""
        trace = stored.trace
        if (self.scale, self.zero) == (1, 0):
            return stored
        if self._is_wide_offset(stored.dtype):  # by halves, each exact, since the two may cancel
            high, low = divmod(int(self.zero), 2**32)
            upper, lower = (trace.value(x, "pixels", np.float64) for x in halves(stored))
            return (upper + float(high)) * 2.0**32 + (lower + float(low))
        dtype = np.promote_types(self.dtype, np.finfo(asked).dtype if asked.kind == "c" else asked)
        value = trace.value(stored, "pixels", dtype)
        value = value * float(self.scale) if self.scale != 1 else value
        value = value + float(self.zero) if self.zero != 0 else value
        if stored.dtype == dtype:  # a NaN keeps its bits, as in astropy
            value = u.where(u.isnan(stored), stored, value)
        return value

    def _is_wide_offset(self, stored: DType) -> bool:
        return stored.kind in "iu" and stored.itemsize == 8 and self.scale == 1 and isinstance(self.zero, int)

    def has_blanks(self, piece: Piece) -> bool:
        return any((piece == blank).any().item() for blank in self.blanks)

    def check(self, piece: Piece, dtype: DType, may_round: bool, name: str, advice: str) -> None:
        """Refuse stored numbers that would not be right in `dtype`. `advice` is for those it would round."""
        if self.ambiguous and (piece == self.ambiguous.number).any().item():
            raise ValueError(f"{name} {self.ambiguous.cause}")
        rounds = not may_round if holds_nan(dtype) else self.integers is None
        if rounds and self._is_wide_offset(piece.dtype):
            for blank in self.blanks:
                piece = piece[piece != blank]
            require_exact(piece, int(self.zero), name, advice)


def holds_nan(dtype: DType) -> bool:
    return dtype.kind in "fc"


def with_nan(dtype: DType) -> DType:
    """The narrowest float that holds the dtype's values, or else float64."""
    return np.promote_types(dtype, np.float32)


def require_exact(integers: Piece, zero: int, name: str, advice: str) -> None:
    for extreme in (integers.min().item(), integers.max().item()) if integers.size else ():
        if abs(extreme + zero) > EXACT_IN_FLOAT64:
            raise ValueError(
                f"{name} must be read as floats, for missing values, an offset or a mix of dtypes, "
                f"but holds integers such as {extreme + zero}, which float64 would round. {advice}"
            )


def integer_dtype(stored: DType, scale: float, zero: float) -> DType | None:
    """The dtype of the physical values, if they are integers as stored or shifted by half their range."""
    if stored.kind not in "iu" or scale != 1:
        return None
    code = _SHIFTED.get((stored.str[1:], zero)) if zero else stored.str[1:]  # type: ignore[arg-type]
    return None if code is None else np.dtype(code)


def storage_of(dtype: DType) -> tuple[DType, int]:
    """The stored dtype and the BZERO with which integers are written."""
    shifts = [(np.dtype(stored), zero) for (stored, zero), code in _SHIFTED.items() if code == dtype]
    return shifts[0] if shifts else (dtype, 0)


def fits_in(number: int, dtype: DType) -> bool:
    return bool(np.iinfo(dtype).min <= number <= np.iinfo(dtype).max)


def stored_blanks(blank: int | None, stored: DType, scale: float, zero: float) -> tuple[int, ...]:
    """A card gives the stored number. One that cannot be stored, such as 65535, is the physical value."""
    if blank is None:
        return ()
    readings = [blank] if integer_dtype(stored, scale, zero) is None else [blank, blank - int(zero)]
    return tuple(number for number in readings if fits_in(number, stored))[:1]


def linear_terms(cards: ScalingCards, scale: str, zero: str) -> tuple[float, float]:
    if not (factor := cards.number(scale, 1)):
        raise ValueError(f"its header has {scale} = 0, which would make all values equal")
    return factor, cards.number(zero, 0)


def ambiguous_float_blank(
    cards: ScalingCards, keyword: str, stored: DType, advice: str
) -> AmbiguousValue | None:
    """The standard has no BLANK or TNULL for floats. Some writers mean it, and others forget to delete it."""
    number = to_number(cards.text(keyword))
    if number is None or abs(number) > float(np.finfo(stored).max):
        return None
    cause = f"holds floats equal to its {keyword} = {number}, which FITS defines for integers alone"
    return AmbiguousValue(float(number), f"{cause}, so they may be data or missing. {advice}")


def needs_float64(scale: float, zero: float) -> bool:
    """Whether float32 lacks the range for the terms, or would be off by over a quarter of a stored step."""
    single = np.finfo(np.float32)
    least, most = float(single.tiny), float(single.max) / 2**17
    return abs(zero) > abs(scale) * 2**22 or not all(least <= abs(x) <= most for x in (scale, zero) if x)


def image_scaling(cards: ScalingCards, stored: DType) -> Scaling:
    """The default dtype is astropy's, unless that cannot hold the values."""
    scale, zero = linear_terms(cards, "BSCALE", "BZERO")
    floats = np.dtype(np.float64) if needs_float64(scale, zero) else with_nan(stored)
    if stored.kind == "f":
        return Scaling(
            floats, None, scale, zero, ambiguous=ambiguous_float_blank(cards, "BLANK", stored, AS_DATA)
        )
    given = {cards.integer("BLANK"), cards.integer("ZBLANK")} - {None}
    blanks = tuple(number for blank in given for number in stored_blanks(blank, stored, scale, zero))
    integers = integer_dtype(stored, scale, zero)
    if integers is None or (given and not zero and stored.itemsize < 8):
        return Scaling(floats, integers, scale, zero, blanks)
    return Scaling(integers, integers, scale, zero, blanks)
