"""Reads any box of a frame, with its bias, dark current and flat field taken out."""

import math
from typing import Any, NamedTuple

import numpy as np

from ... import _ufuncs as u
from ..._core import Array, Trace
from .._boxes import Box, as_index, shape_of
from .._images import Image, allocate
from .._loading import load

_SAME_EXPOSURE = 0.005  # shutters, and the programs that time them, differ by this share


def same_exposure(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=_SAME_EXPOSURE)


class MasterErrors(NamedTuple):
    """Of each pixel of the masters as they were given, where that is known. The flat's is relative."""

    bias: Array | None = None
    dark: Array | None = None
    flat: Array | None = None


class Calibration(NamedTuple):
    """Master frames in the working dtype. A frame counts as (frame - bias - dark × share) / flat."""

    bias: Array | None = None
    dark: Array | None = None
    flat: Array | None = None  # normalised, and NaN where it is not positive
    dark_exposure: float | None = None
    dark_holds_bias: bool = False  # only if there is no bias to take from it
    bias_is_from_dark: bool = False  # whether the bias has been taken from the dark too
    errors: MasterErrors = MasterErrors()

    @property
    def nbytes(self) -> int:
        return sum(master.nbytes for master in (*self[:3], *self.errors) if isinstance(master, Array))

    def share_for(self, name: str, own: float | None) -> float:
        """How many times a frame of this exposure holds the dark. A dark of unknown exposure matches it."""
        if self.dark is None or self.dark_exposure is None:
            return 1.0
        darks = self.dark_exposure
        if own is None:
            raise ValueError(f"combine: the dark is of {darks:g} s, but {name} has no EXPTIME card")
        if self.dark_holds_bias or not darks:
            if not same_exposure(own, darks):
                advice = "Pass `bias` too, or darks" if darks else "Pass darks"
                reason = "holds the bias" if darks else "has no dark current"
                raise ValueError(
                    f"combine: {name} is of {own:g} s, and the dark of {darks:g} s cannot be scaled to "
                    f"that, since it {reason}. {advice} of the same exposure"
                )
            return 1.0
        return own / darks


class Reader(NamedTuple):
    """Gives the pixels of one frame, or of one colour of it. Boxes count those pixels alone."""

    image: Image
    calibration: Calibration
    dark_share: float
    mask: Array | None
    plane: tuple[int, int] | None
    dtype: np.dtype[Any]
    device: str

    @property
    def shape(self) -> tuple[int, ...]:
        shape = self.image.pixels.shape
        if self.plane is None:
            return shape
        return tuple((length - start + 1) // 2 for length, start in zip(shape, self.plane, strict=True))

    def stored_box(self, box: Box) -> Box:
        if self.plane is None:
            return box
        return tuple(
            range(2 * axis.start + start, 2 * axis.stop + start - 1, 2)
            for axis, start in zip(box, self.plane, strict=True)
        )

    def raw(self, box: Box, out: Array | None = None) -> Array:
        out = allocate(self.image.name, shape_of(box), self.dtype, self.device) if out is None else out
        load([(self.image, out)], self.stored_box(box))
        return out

    def calibrate(self, pixels: Array, box: Box, offset: float = 0, scale: float = 1) -> Array:
        """In place. The result is (calibrated - offset) × scale."""
        bias, dark, flat = self.calibration[:3]
        index, trace = as_index(self.stored_box(box)), Trace("combine")
        value = given = trace.value(pixels, "frame")
        if bias is not None:
            value = value - trace.value(bias[index], "bias")
        if dark is not None:
            value = value - trace.value(dark[index], "dark") * self.dark_share
        if flat is not None:
            value = value / trace.value(flat[index], "flat")
        if offset or scale != 1:
            value = (value - offset) * scale
        if self.mask is not None:
            value = u.where(trace.value(self.mask[index], "mask", bool), math.nan, value)
        if value is not given:
            trace.store(value, pixels)
        return pixels
