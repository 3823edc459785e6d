"""Resampling on the CPU, beside OpenCV and SciPy."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import isobit as ib
import numpy as np
from harness import Row, close
from scipy import ndimage


def _close_in_the_middle(ours: Any, theirs: Any) -> bool:
    """OpenCV blends the edges with what is outside."""
    middle = tuple(slice(length // 4, -length // 4) for length in ours.shape)
    return close(ours[middle], theirs[middle])


def _bilinear_rotation(frame: Any, angle: float) -> Row:
    matrix = cv2.getRotationMatrix2D(((len(frame) - 1) / 2,) * 2, angle, 1)
    warp = partial(cv2.warpAffine, frame, matrix, frame.shape, flags=cv2.INTER_LINEAR)
    return Row(
        f"`rotate` by {angle}°, bilinear, {len(frame)}² float32",
        partial(ib.image.rotate, ib.asarray(frame), angle, reshape=False, order=1),
        {"OpenCV": warp},
        _close_in_the_middle,
        peers_with_out={"OpenCV": partial(warp, dst=np.empty_like(frame))},
    )


def rows(n: int) -> Iterator[Row]:
    """Images have at most `n` pixels, and at most 2048 a side."""
    cv2.setNumThreads(ib._core.cpu_info()[0])
    side = min(2 ** ((n.bit_length() - 1) // 2), 2048)
    frame = np.random.default_rng(0).normal(1000, 10, (side, side)).astype(np.float32)
    yield _bilinear_rotation(frame, 2)
    yield _bilinear_rotation(frame, 30)
    yield Row(
        f"`rotate` by 30°, cubic spline, {side}² float32",
        partial(ib.image.rotate, ib.asarray(frame), 30, reshape=False),
        {"scipy.ndimage": partial(ndimage.rotate, frame, 30, reshape=False)},
        _close_in_the_middle,
    )
    mesh, options = frame[: side // 32, : side // 32].copy(), {"mode": "reflect", "grid_mode": True}
    yield Row(
        f"`zoom`, cubic spline, {len(mesh)}² to {side}² float32",
        partial(ib.image.zoom, ib.asarray(mesh), 32, **options),
        {"scipy.ndimage": partial(ndimage.zoom, mesh, 32, **options)},
        close,
    )
