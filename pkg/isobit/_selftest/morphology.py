"""The self-test's cases for rank filters and morphology."""

from collections.abc import Iterator

import numpy as np

from . import inputs
from .case import Case, call
from .inputs import Host


def _pixels(dtype: str) -> Host:
    """With the special values of the dtype."""
    return inputs.repeating(dtype, 37 * 71).reshape(37, 71)


def cases() -> Iterator[Case]:
    ring = np.arange(9).reshape(3, 3) != 4
    disc = np.add.outer(np.arange(-12, 13) ** 2, np.arange(-12, 13) ** 2) <= 144
    for dtype in ("float32", "uint16"):
        yield Case("median_filter of 5", dtype, call("image.median_filter", 5), (_pixels(dtype),))
        for name, footprint in (("ring", ring), ("line", np.ones((1, 40), bool)), ("disc", disc)):
            work = call("image.maximum_filter", footprint=footprint)
            yield Case(f"maximum_filter of a {name}", dtype, work, (_pixels(dtype),))
    image = inputs.ordinary("float64", 600).reshape(20, 30)
    heights = inputs.ordinary("float64", 6, 1).reshape(2, 3)
    yield Case("grey_opening", "float64", call("image.grey_opening", structure=heights), (image,))
    mask = inputs.below(3, 600).reshape(20, 30) == 0
    yield Case("binary_closing", "bool", call("image.binary_closing"), (mask,))
