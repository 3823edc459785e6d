"""Linear filters on the CPU, beside OpenCV and SciPy."""

from collections.abc import Iterator
from functools import partial

import cv2
import isobit as ib
import numpy as np
from harness import Row, close
from scipy import ndimage

REFLECT = {"borderType": cv2.BORDER_REFLECT}


def rows(n: int) -> Iterator[Row]:
    """Images have at most `n` pixels, and at most 2048 a side."""
    cv2.setNumThreads(ib._core.cpu_info()[0])
    side, rng = min(2 ** ((n.bit_length() - 1) // 2), 2048), np.random.default_rng(0)
    host, weights = rng.random((side, side), np.float32), rng.random((5, 5), np.float32)
    image = ib.asarray(host)
    yield Row(
        f"`gaussian_filter`, {side}² float32, sigma 2",
        partial(ib.image.gaussian_filter, image, 2),
        {
            "OpenCV": partial(cv2.GaussianBlur, host, (17, 17), 2, **REFLECT),
            "scipy.ndimage": partial(ndimage.gaussian_filter, host, 2),
        },
        close,
    )
    yield Row(
        f"`correlate`, {side}² float32, 5² weights",
        partial(ib.image.correlate, image, weights),
        {
            "OpenCV": partial(cv2.filter2D, host, -1, weights, **REFLECT),
            "scipy.ndimage": partial(ndimage.correlate, host, weights),
        },
        close,
    )
    for size in (5, 51, 301):
        yield Row(
            f"`uniform_filter`, {side}² float32, size {size}",
            partial(ib.image.uniform_filter, image, size),
            {"OpenCV": partial(cv2.blur, host, (size, size), **REFLECT)},
            close,
        )
