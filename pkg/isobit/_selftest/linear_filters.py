"""The self-test's cases for the linear filters."""

import math
from collections.abc import Iterator

import numpy as np

from . import inputs
from .case import Case, call
from .inputs import Host


def _pixels(dtype: str, *shape: int) -> Host:
    return inputs.ordinary(dtype, math.prod(shape)).reshape(shape)


def cases() -> Iterator[Case]:
    for dtype in ("float32", "float64"):
        image, holed = _pixels(dtype, 37, 71), _pixels(dtype, 37, 71).copy()
        holed[2:20, 3:30:2] = np.nan
        weights = _pixels("float64", 4, 5)
        yield Case("correlate", dtype, call("image.correlate", weights, mode="mirror"), (image,))
        yield Case("gaussian_filter", dtype, call("image.gaussian_filter", 1.5), (holed,))
    cube = _pixels("float32", 4, 5, 19)
    yield Case(
        "correlate of a cube", "float32", call("image.correlate", _pixels("float64", 2, 3, 3)), (cube,)
    )
