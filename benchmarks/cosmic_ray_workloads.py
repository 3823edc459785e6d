"""Finding cosmic rays on the CPU, beside astroscrappy with its defaults."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import astroscrappy
import isobit as ib
import numpy as np
from harness import Row
from scipy import ndimage


def _frame(side: int, stars: float, rays: float) -> Any:
    """With these shares of its pixels at the centre of a star, and at the start of a ray of two pixels."""
    rng, shape = np.random.default_rng(0), (side, side)
    light = ndimage.gaussian_filter((rng.random(shape) < stars) * 10 ** rng.uniform(2.5, 5.5, shape), 1.5)
    charge = (rng.random(shape) < rays) * rng.uniform(300, 5000, shape)
    frame = rng.poisson(200 + light) + rng.normal(0, 6.5, shape) + charge + np.roll(charge, 1) / 2
    return frame.astype(np.float32)


def _mask(function: Any, frame: Any) -> Any:
    return function(frame)[0]


def _overlap(ours: Any, theirs: Any) -> bool:
    """astroscrappy's default medians are separable, and flag more of the stars."""
    return bool((ours & theirs).sum() > max(0.85 * ours.sum(), 0.5 * theirs.sum()))


def rows(n: int) -> Iterator[Row]:
    """Images have at most `n` pixels, and at most 2048 a side."""
    side = min(2 ** ((n.bit_length() - 1) // 2), 2048)
    for title, stars, rays in [("", 5e-4, 5e-4), (", crowded and full of rays", 1e-2, 1e-2)]:
        frame = _frame(side, stars, rays)
        yield Row(
            f"`detect_cosmics`, {side}²{title}",
            partial(_mask, ib.astro.detect_cosmics, ib.asarray(frame)),
            {"astroscrappy": partial(_mask, astroscrappy.detect_cosmics, frame)},
            _overlap,
        )
