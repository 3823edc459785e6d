"""The self-test's case for stacking. It runs the second pass alone, since files need astropy."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

import isobit as ib

from .._core import Array
from ..fits._images import Image
from ..fits._pixels import InMemory
from ..fits._scaling import Scaling, integer_dtype
from ..fits._stacking.calibration import Calibration, Reader
from ..fits._stacking.placements import Affine
from ..fits._stacking.reports import FrameReport
from ..fits._stacking.survey import Member
from ..fits._stacking.tiles import Combining, combine_in_tiles
from ..stats._combined import Combined, assembled
from ..stats._rejection import Rejection
from . import inputs
from .case import Case
from .inputs import Host

SHAPE, INNER = (30, 37), (slice(6, -6),) * 2
RAY, SIGMA, DARK_SHARE = (14, 17), 5.0, 1.5
FRAMES = 5
_BUDGET = 1 << 30


def placement(k: int) -> tuple[list[list[float]], list[float]]:
    """The matrix and the offset that take the first frame's pixels to those of a later one."""
    return [[1, k / 256], [-k / 256, 1]], [k * 0.375 - 1, 1 - k * 0.625]


def weight(k: int) -> int:
    return k + 3


def _noise(seed: int) -> Host:
    return inputs.below(32, SHAPE[0] * SHAPE[1], seed).reshape(SHAPE)


def frames() -> Host:
    """Raw counts, with a cosmic ray in the first."""
    counts = np.stack([1000 + _noise(k) for k in range(FRAMES)]).astype(np.uint16)
    counts[0][RAY] = 60_000
    return counts


def second_pass(raw: Sequence[Host], calibration: Calibration, sigma: float, device: str) -> Combined:
    """Of raw counts on the host. Frame k is placed by `placement(k)`, and has the weight `weight(k)`."""
    members, no_file = [], cast(Any, None)
    for k, counts in enumerate(raw):
        image = Image("frame", InMemory(counts), Scaling(counts.dtype, integer_dtype(counts.dtype, 1, 0)))
        reader = Reader(image, calibration, DARK_SHARE, None, None, np.dtype(np.float32), device)
        placed = Affine.rounded(*placement(k)) if k else None
        members.append(Member(k, no_file, reader, FrameReport("frame"), placed, step=1, weight=weight(k)))
    how = Combining("mean", Rejection(sigma, sigma, 1), is_weighted=True)
    arrays, _ = combine_in_tiles(members, raw[0].shape, how, "lanczos3", _BUDGET, lambda *_: None)
    return assembled(arrays, how.method, len(members), how.rejection)


def stacked(bias: Array, dark: Array, flat: Array) -> tuple[Array, ...]:
    """The image, the count and the error, where every frame has all of its taps."""
    stack = second_pass(list(frames()), Calibration(bias, dark, flat), SIGMA, bias.device)
    return stack.image[INNER], stack.count[INNER], stack.error[INNER]


def _stacked(xp: Any, *masters: Any) -> Any:
    return (stacked if xp is ib else xp.stacked)(*masters)


def cases() -> Iterator[Case]:
    masters = 500 + _noise(5) / 8, _noise(6) / 16, 1 + _noise(7) / 1024
    yield Case("aligned stack", "float32", _stacked, tuple(x.astype(np.float32) for x in masters))
