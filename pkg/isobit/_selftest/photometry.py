"""The self-test's cases for backgrounds and apertures."""

from collections.abc import Iterator

from . import inputs
from .case import Case, call

SHAPE = (90, 100)


def cases() -> Iterator[Case]:
    sky = (inputs.ordinary("float32", SHAPE[0] * SHAPE[1]) + 100).reshape(SHAPE)
    # No box is excluded: which neighbours fill one is SciPy's choice.
    yield Case("background", "float32", call("astro.background", 16, exclude_percentile=100), (sky,))
    x, y, a, b, theta = (inputs.below(997, 40, seed) / 997 for seed in range(5))
    centres, axes = (40 + 20 * x, 35 + 20 * y), (1 + 20 * a, 1 + 9 * b)
    yield Case("sum_circle", "float32", call("astro.sum_circle", 3.5, err=2.0), (sky, *centres))
    ring = call("astro.sum_ellipann", 0.5, 1.5, err=2.0)
    yield Case("sum_ellipann", "float64", ring, (sky.astype("f8"), *centres, *axes, 7 * theta))
