"""Checks the arguments with which `combine` calibrates, measures or aligns its frames."""

import math
from typing import Any

import numpy as np

from ..._arguments.operands import host_array, host_integer, host_number, require_choice
from ..._core import Array
from ...stats._frame_factors import host_factors
from .._frames import Frame
from .survey import Factors, Request

_MEASURED = {"scales": ("exposure", "stars", "sky"), "offsets": ("sky",), "weights": ("noise",)}
_KERNELS = ("lanczos2", "lanczos3", "lanczos4", "lanczos5")
DEFAULT_ORDER = "lanczos3"


def numbers_for_each(given: Any, argument: str, count: int) -> list[float] | None:
    """None unless it is one number, or one for each frame."""
    if isinstance(given, list | tuple) and any(isinstance(item, Array) for item in given):
        given = [host_number(item, "combine", argument) for item in given]
    shape = given.shape if isinstance(given, Array) else np.shape(given)
    if math.prod(shape[1:]) != 1 or shape[:1] not in ((), (count,)):
        return None
    numbers = host_factors(host_array(given, "combine", argument), argument)
    return [float(x) for x in np.broadcast_to(numbers.reshape(-1), count)]


def _factors(given: Any, argument: str, count: int) -> Factors:
    if isinstance(given, str):
        require_choice("combine", given, argument, *_MEASURED[argument])
        return given
    if given is None:
        return None
    if (numbers := numbers_for_each(given, argument, count)) is None:
        raise ValueError(
            f"combine: to calibrate, measure or align frames, `{argument}` must have one value for each of "
            f"the {count} frames"
        )
    return numbers


def checked_request(given: Request, count: int) -> Request:
    align, order, tolerance = given.align, given.order, given.tolerance
    if align is not None:
        require_choice("combine", align, "align", "stars", "wcs", "shift")
    if not (
        order in _KERNELS if isinstance(order, str) else host_integer(order, "combine", "order") in (0, 1)
    ):
        raise ValueError(
            f'combine: `order` must be 0, 1 or "lanczos2" to "lanczos5", not {order!r}. '
            "A spline would carry each cosmic ray along its row"
        )
    if tolerance is not None and not (tolerance := host_number(tolerance, "combine", "tolerance")) > 0:
        raise ValueError(f"combine: `tolerance` must be positive, not {tolerance}")
    factors: dict[str, Any] = {name: _factors(getattr(given, name), name, count) for name in _MEASURED}
    return given._replace(tolerance=tolerance, **factors)


def require_images(frames: list[Frame]) -> None:
    for frame in frames:
        if len(shape := frame.image.pixels.shape) != 2 or 0 in shape:
            raise ValueError(
                f"combine: to be calibrated, measured or aligned, a frame needs 2 axes and some pixels, but "
                f"{frame.image.name} has shape {shape}"
            )


def _mosaic(frame: Frame) -> tuple[str, Any, Any] | None:
    pattern = str(frame.card("BAYERPAT") or "").strip().upper()
    if pattern in ("", "NONE", "MONO", "INVALID"):
        return None
    return pattern, frame.card("XBAYROFF") or 0, frame.card("YBAYROFF") or 0


def checked_plane(plane: Any, frames: list[Frame], request: Request) -> tuple[int, int] | None:
    """Refuses whatever would mix the colours of raw frames."""
    first, mosaic = frames[0], _mosaic(frames[0])
    for frame in frames:
        if _mosaic(frame) != mosaic:
            raise ValueError(
                f"combine: {frame.image.name} and {first.image.name} differ in their colour pattern "
                "(BAYERPAT, XBAYROFF or YBAYROFF)"
            )
    if plane is None:
        if mosaic and (request.align or request.offsets == "sky" or request.scales == "stars"):
            raise ValueError(
                f"combine: {first.image.name} is a raw colour frame (BAYERPAT = {mosaic[0]!r}), whose "
                "colours would be blended. Stack each with bayer_plane=(0, 0), (0, 1), (1, 0) or (1, 1)"
            )
        return None
    if not isinstance(plane, tuple | list) or tuple(plane) not in ((0, 0), (0, 1), (1, 0), (1, 1)):
        raise ValueError(f"combine: `bayer_plane` must be (0, 0), (0, 1), (1, 0) or (1, 1), not {plane!r}")
    if (mosaic and len(mosaic[0]) != 4) or any(min(frame.image.pixels.shape) < 2 for frame in frames):
        raise ValueError(f"combine: `bayer_plane` needs a pattern of 2 by 2, which {first.image.name} lacks")
    return int(plane[0]), int(plane[1])
