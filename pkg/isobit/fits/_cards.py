"""The cards that turn stored numbers into physical ones, read as their writer meant them.

astropy drops a card such as `BZERO   =32768`, which changes every pixel. So these are read from their text.
"""

import math
import re
from typing import Any

from ._extra import Header, astropy_fits

# What astropy gives as a keyword may have the start of the value in it.
_KEYWORD = re.compile(
    r"(BSCALE|BZERO|Z?BLANK|ZSCALE|ZZERO|T(?:SCAL|ZERO|NULL)\d+)\s*([=:].*| [-+.\d]+)?", re.IGNORECASE
)
_VALUE = re.compile(r"[^=/]*=\s*(?:'(?P<quoted>[^']*)'\s*|(?P<bare>[^/]*))(/.*)?", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([ED][+-]?\d+)?", re.IGNORECASE)


def scaling_keyword(card: Any) -> str | None:
    """The card's keyword, however it is spelt, if it is one that scales or marks missing values."""
    found = _KEYWORD.fullmatch(card.keyword)
    return found[1].upper() if found else None


def to_number(text: str) -> int | float | None:
    """A whole number is an int, even if it is written as 3.2768D4."""
    if not _NUMBER.fullmatch(text := text.strip()):
        return None
    number = float(text.upper().replace("D", "E"))
    if not number.is_integer() or abs(number) > 2**64:
        return number if math.isfinite(number) else None
    return int(text) if text.lstrip("+-").isdigit() else int(number)


def _text_of(card: Any) -> str:
    """The value, without quotes."""
    image = None if card._valuemodified else card._image  # as in the file; `card.image` would mend it
    if not image:
        return "" if card.value in (None, astropy_fits().card.UNDEFINED) else str(card.value).strip()
    if found := _VALUE.fullmatch(image.replace("\0", " ")):
        return (found["quoted"] or found["bare"] or "").strip()
    if image[8:].strip() or not image.strip().isalnum():
        raise ValueError(f"its header has the card {image.rstrip()!r}, which lacks its '='")
    return ""


def _is_standard(card: Any) -> bool:
    """Whether astropy takes the same number from it."""
    image = None if card._valuemodified else card._image
    if not image:
        return not isinstance(card.value, str)
    return image[8:10] == "= " and to_number(image[10:].partition("/")[0]) is not None


class ScalingCards:
    """A header's scaling cards. A card that cannot be read is a ValueError when it is asked for."""

    def __init__(self, header: Header) -> None:
        self._cards: dict[str, list[Any]] = {}
        for card in header.cards:
            if keyword := scaling_keyword(card):
                self._cards.setdefault(keyword, []).append(card)

    def __contains__(self, keyword: str) -> bool:
        return keyword in self._cards

    def text(self, keyword: str) -> str:
        """Empty if there is no such card, or it has no value."""
        texts = [_text_of(card) for card in self._cards.get(keyword, [])] or [""]
        if len({text if (number := to_number(text)) is None else number for text in texts}) > 1:
            raise ValueError(f"its header has {keyword} cards that disagree, {texts}. Delete the wrong one")
        return texts[0]

    def number(self, keyword: str, default: int) -> int | float:
        number = to_number(self.text(keyword)) if keyword in self else default
        if number is None:
            raise ValueError(f"its header has {keyword} = {self.text(keyword)!r}, which is not a number")
        return number

    def integer(self, keyword: str) -> int | None:
        if not self.text(keyword):
            return None
        if not isinstance(number := self.number(keyword, 0), int):
            raise ValueError(f"its header has {keyword} = {number}, which is not an integer")
        return number

    def is_nonstandard(self, keyword: str) -> bool:
        return not all(map(_is_standard, self._cards.get(keyword, [])))


def remove_scaling(header: Header, keywords: tuple[str, ...]) -> None:
    for k in reversed([k for k, card in enumerate(header.cards) if scaling_keyword(card) in keywords]):
        del header[k]
