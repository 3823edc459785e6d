"""The self-test's cases for cosmic rays."""

from collections.abc import Iterator

from . import inputs
from .case import Case, call

SHAPE = (50, 61)


def cases() -> Iterator[Case]:
    frame = (inputs.ordinary("float32", SHAPE[0] * SHAPE[1]) + 200).reshape(SHAPE)
    y, x = (8 + inputs.below(n - 18, 20, n) for n in SHAPE)
    frame[y, x] += 900
    frame[y[:9] + 1, x[:9]] += 90
    frame[20:23, 30:33] += 4000
    yield Case("detect_cosmics", "float32", call("astro.detect_cosmics"), (frame,))
