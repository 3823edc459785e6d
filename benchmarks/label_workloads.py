"""Labels and distances on the CPU, beside OpenCV and SciPy."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import isobit as ib
import numpy as np
from harness import Row, close
from scipy import ndimage


def _star_mask(side: int) -> Any:
    """A field cut at 3 sigma: a star of up to 13 pixels across for each 800 pixels, and specks of noise."""
    rng = np.random.default_rng(0)
    mask = (rng.random((side, side), np.float32) < 0.00135).view(np.uint8)
    for x, y, radius in rng.integers([0, 0, 1], [side, side, 7], (side * side // 800, 3)).tolist():
        cv2.circle(mask, (x, y), radius, 1, cv2.FILLED)
    return mask.view(bool)


def _same_regions(ours: Any, theirs: Any) -> bool:
    """OpenCV may number them in another order."""
    renumbered = np.zeros(ours.max() + 1, theirs.dtype)
    renumbered[ours] = theirs
    return ours.max() == theirs.max() and np.array_equal(renumbered[ours], theirs)


def _label(title: str, mask: Any, connectivity: int) -> Row:
    structure, on_device = ndimage.generate_binary_structure(2, connectivity // 4), ib.asarray(mask)
    return Row(
        f"`label`, {len(mask)}² {title}, {connectivity}-connected",
        lambda: ib.image.label(on_device, structure)[0],
        {
            "OpenCV": lambda: cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)[1],
            "scipy.ndimage": lambda: ndimage.label(mask, structure)[0],
        },
        _same_regions,
    )


def rows(n: int) -> Iterator[Row]:
    """Images have at most `n` pixels, and at most 4096 a side."""
    cv2.setNumThreads(ib._core.cpu_info()[0])
    side = min(2 ** ((n.bit_length() - 1) // 2), 4096)
    stars, dense = _star_mask(side), np.random.default_rng(1).random((side, side), np.float32) < 0.5
    yield _label("star field", stars, 4)
    yield _label("star field", stars, 8)
    yield _label("random, half set", dense, 8)
    sky = ~stars[: side // 2, : side // 2]
    yield Row(
        f"`distance_transform_edt`, {len(sky)}², to the nearest star",
        partial(ib.image.distance_transform_edt, ib.asarray(sky)),
        {
            "OpenCV": partial(cv2.distanceTransform, sky.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
            "scipy.ndimage": partial(ndimage.distance_transform_edt, sky),
        },
        close,
    )
