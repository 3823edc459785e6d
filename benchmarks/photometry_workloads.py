"""Backgrounds and aperture photometry on the CPU, beside SEP."""

from collections.abc import Callable, Iterator
from typing import Any

import isobit as ib
import numpy as np
import sep
from harness import Row, close, each_close

BOX, APERTURES, RADIUS = 64, 20_000, 5


def _sky(side: int) -> Any:
    """One pixel in a hundred is bright, so that clipping takes several rounds."""
    rng, shape = np.random.default_rng(0), (side, side)
    sources = (rng.random(shape, np.float32) < 0.01) * rng.standard_exponential(shape, np.float32)
    return 1000 + 10 * rng.standard_normal(shape, np.float32) + 200 * sources


def _first(function: Callable[..., Any], *arguments: Any, **options: Any) -> Callable[[], Any]:
    return lambda: function(*arguments, **options)[0]


def _sep_maps(image: Any, box: int) -> tuple[Any, Any]:
    mesh = sep.Background(image, bw=box, bh=box)
    return mesh.back(), mesh.rms()


def rows(n: int) -> Iterator[Row]:
    """Images have at most `n` pixels, and at most 4096 a side."""
    side = min(2 ** ((n.bit_length() - 1) // 2), 4096)
    image = _sky(side)
    on_device = ib.asarray(image)
    yield Row(
        f"`background`, {side}² float32, boxes of {BOX}",
        _first(ib.astro.background, on_device, BOX),
        {"SEP": _first(_sep_maps, image, BOX)},
        # To 1% of the noise on average: SEP extrapolates at the edges.
        lambda ours, theirs: abs(ours - theirs).mean() < 0.1,
    )
    x, y = np.random.default_rng(1).uniform(RADIUS, side - 1 - RADIUS, (2, APERTURES))
    centres = ib.asarray(x), ib.asarray(y)
    yield Row(
        f"`sum_circle`, {APERTURES:,} of radius {RADIUS}",
        _first(ib.astro.sum_circle, on_device, *centres, RADIUS),
        {"SEP": _first(sep.sum_circle, image, x, y, RADIUS, subpix=0)},
        each_close,
    )
    yield Row(
        f"`sum_ellipse`, {APERTURES:,} of {RADIUS} × 3",
        _first(ib.astro.sum_ellipse, on_device, *centres, RADIUS, 3, 0.5),
        {"SEP": _first(sep.sum_ellipse, image, x, y, RADIUS, 3, 0.5, subpix=0)},
        close,
    )
