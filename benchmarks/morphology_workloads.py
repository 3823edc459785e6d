"""Rank filters and morphology on the CPU, beside OpenCV and SciPy."""

from collections.abc import Iterator
from functools import partial

import cv2
import isobit as ib
import numpy as np
from harness import Row
from scipy import ndimage


def rows(n: int) -> Iterator[Row]:
    """Images have at most `n` pixels, and at most 2048 a side."""
    cv2.setNumThreads(ib._core.cpu_info()[0])
    side = min(2 ** ((n.bit_length() - 1) // 2), 2048)
    host = np.random.default_rng(0).standard_normal((side, side), np.float32)
    image, part = ib.asarray(host), host[: side // 4, : side // 4].copy()
    for size in (3, 5):
        yield Row(
            f"`median_filter`, {side}² float32, size {size}",
            partial(ib.image.median_filter, image, size, mode="nearest"),
            {"OpenCV": partial(cv2.medianBlur, host, size)},
        )
    yield Row(
        f"`median_filter`, {len(part)}² float32, size 9",
        partial(ib.image.median_filter, ib.asarray(part), 9),
        {"scipy.ndimage": partial(ndimage.median_filter, part, 9)},
    )
    footprints = {f"size {size}": np.ones((size, size), np.uint8) for size in (3, 41, 301)}
    footprints["disc of radius 20"] = (np.hypot(*np.ogrid[-20:21, -20:21]) <= 20).view(np.uint8)
    for title, footprint in footprints.items():
        yield Row(
            f"`maximum_filter`, {side}² float32, {title}",
            partial(ib.image.maximum_filter, image, footprint=footprint),
            {"OpenCV": partial(cv2.dilate, host, footprint, borderType=cv2.BORDER_REFLECT)},
        )
