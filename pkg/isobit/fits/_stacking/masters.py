"""`bias`, `dark` and `flat`, as master frames that fit together."""

import math
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arguments.array_arguments import array_on
from ..._arguments.operands import host_number, require_real
from ..._core import Array
from ...image._frame_cleaning import data_median
from ...stats import Combined
from ...stats._rejection import Rejection
from .._boxes import whole
from .._extra import astropy_fits
from .._files import is_path
from .._frames import Frame, Ignore, Progress, each_frame, require_agreement, require_shape
from .._hdus import Ext, headers_beside, is_named
from .._images import Image, find_hdu, image_in
from .calibration import Calibration, MasterErrors, Reader, same_exposure
from .headers import AS_ERRORS, WITHOUT_BIAS
from .pipeline import Resources, combine_prepared, working_dtype_of
from .strips import combine_in_strips
from .survey import Request
from .tiles import Combining

_LEAST_TO_CLIP = 5  # among fewer frames, only the median removes a faint cosmic ray
_SIGMA = 3.0
_NORMALISED = 2  # a flat whose median is below this is no raw exposure
_SAMPLES = 512  # along each axis, for a level


class Masters(NamedTuple):
    """As the caller gave them."""

    bias: Any
    dark: Any
    flat: Any
    dark_exposure: float | None
    dark_holds_bias: bool | None
    flat_holds_bias: bool | None


class _Given(NamedTuple):
    """One of them: an array, or files."""

    argument: str
    array: Array | None
    frames: list[Frame]
    exposure: float | None  # of the first
    lacks_bias: bool  # by its header
    error: Array | None = None  # of the array

    @property
    def is_raw(self) -> bool:
        """Cameras write integers, and only raw frames come in lists."""
        dtype = self.frames[0].image.pixels.dtype if self.array is None else self.array.dtype
        return dtype.kind != "f" or len(self.frames) > 1


def _median(image: Array) -> float:
    """Odd steps visit every colour of a Bayer matrix."""
    sample = image[tuple(slice(None, None, length // _SAMPLES | 1) for length in image.shape)]
    return float(data_median(sample).item())


def _stored_error(frame: Frame, ext: Ext) -> Image | None:
    """The extension after the frame or its mask, if it holds errors, as from `writeto` or `CCDData`."""
    headers, own = headers_beside(frame.source, find_hdu(frame.source, ext), to_the_end=True)
    number = next((k for k in range(own + 1, len(headers)) if not is_named(headers[k], k, "MASK")), None)
    if number is None or headers[number].get("UTYPE") != AS_ERRORS:
        return None
    error, _ = image_in(find_hdu(frame.source, number))
    require_shape("combine", error.name, error.pixels.shape, frame.image)
    return error


def _renamed(progress: Progress, argument: str) -> Progress:
    if not callable(progress):
        return progress
    return lambda stage, done, total: progress(f"{argument}: {stage}", done, total)


class _Builder(NamedTuple):
    lights: list[Frame]
    ext: Ext
    ignore: Ignore
    resources: Resources

    def resources_for(self, given: _Given, taken: int) -> Resources:
        budget, device, progress = self.resources
        return Resources(max(budget - taken, budget // 2), device, _renamed(progress, given.argument))

    def find(self, value: Any, argument: str) -> _Given | None:
        if value is None:
            return None
        first = self.lights[0]
        if isinstance(value, Combined) or (hasattr(value, "shape") and not hasattr(value, "header")):
            header = getattr(value, "header", None) or {}
            value, error = (value.image, value.error) if isinstance(value, Combined) else (value, None)
            array = require_real(
                array_on(self.resources.device, value, "combine", argument), "combine", argument
            )
            require_shape("combine", f"`{argument}`", array.shape, first.image)
            lacks_bias = header.get(WITHOUT_BIAS) is True
            return _Given(argument, array, [], header.get("EXPTIME"), lacks_bias, error)
        is_one = is_path(value) or hasattr(value, "read") or hasattr(value, "header")
        paths = [value] if is_one or isinstance(value, astropy_fits().HDUList) else value
        if not np.iterable(paths):
            raise TypeError(f"combine: `{argument}` must be a file, a list of files or a device array")
        if not (paths := list(paths)):
            raise ValueError(f"combine: `{argument}` is an empty list")
        progress = _renamed(self.resources.progress, argument)
        frames = list(each_frame("combine", paths, self.ext, self.ignore, progress, _core.IB_MAX_SORTED_LINE))
        own = frames[0]
        require_shape("combine", own.image.name, own.image.pixels.shape, first.image)
        for keyword in ("ROWORDER",) if argument == "flat" else ("ROWORDER", "BUNIT"):
            if keyword not in self.ignore:
                others = {str(first.card(keyword) or "").strip(): first.image.name}
                require_agreement(
                    "combine", keyword, str(own.card(keyword) or "").strip(), own.image.name, others
                )
        return _Given(argument, None, frames, own.exposure, bool(own.card(WITHOUT_BIAS, "SUBBIAS")))

    def read(self, image: Image) -> Array:
        reader = Reader(
            image, Calibration(), 1, None, None, working_dtype_of(self.lights), self.resources.device
        )
        return reader.raw(whole(reader.shape))

    def master(self, given: _Given, taken: int = 0) -> tuple[Array, Array | None]:
        """A copy in the working dtype, with any error. Several files are combined as they are."""
        dtype, (budget, device, progress) = working_dtype_of(self.lights), self.resources_for(given, taken)
        if given.array is not None:
            return given.array.astype(dtype), None if given.error is None else given.error.astype(dtype)
        images = [frame.image for frame in given.frames]
        if len(images) == 1:
            error = _stored_error(given.frames[0], self.ext)
            return self.read(images[0]), None if error is None else self.read(error)
        options: dict[str, Any] = {"sigma": _SIGMA} if len(images) >= _LEAST_TO_CLIP else {"method": "median"}
        return self.of_stack(combine_in_strips(images, options, budget, device, progress))

    def of_stack(self, stack: Combined) -> tuple[Array, Array]:
        dtype = working_dtype_of(self.lights)
        return stack.image.astype(dtype, copy=False), stack.error.astype(dtype, copy=False)

    def with_dark(self, calibration: Calibration, given: _Given, masters: Masters) -> Calibration:
        exposure = given.exposure
        if masters.dark_exposure is not None:
            exposure = host_number(masters.dark_exposure, "combine", "dark_exposure")
            if not 0 < exposure < math.inf:
                raise ValueError(f"combine: `dark_exposure` must be a positive time, not {exposure}")
        _require_one_exposure(given.frames, "darks of one exposure make a master dark")
        if exposure is None:
            _require_one_exposure(self.lights, "the dark's is unknown: pass `dark_exposure`")
        (dark, error), bias = self.master(given, calibration.nbytes), calibration.bias
        holds_bias = not given.lacks_bias if masters.dark_holds_bias is None else masters.dark_holds_bias
        if holds_bias and bias is not None:
            if masters.dark_holds_bias is None and 0 < (level := _median(bias)) > 2 * _median(dark):
                raise ValueError(
                    f"combine: the dark's level is {_median(dark):g} and that of the bias {level:g}, so the "
                    "dark seems not to hold the bias. Say whether it does with `dark_holds_bias`"
                )
            dark -= bias
        return calibration._replace(
            dark=dark,
            dark_exposure=exposure,
            dark_holds_bias=holds_bias and bias is None,
            bias_is_from_dark=holds_bias and bias is not None,
            errors=calibration.errors._replace(dark=error),
        )

    def flat_holds_bias(self, calibration: Calibration, given: _Given) -> bool:
        if given.lacks_bias or not calibration.nbytes:
            return False
        if not given.is_raw and not _median(self.master(given)[0]) < _NORMALISED:
            raise ValueError(
                "combine: the flat is one image of floats that is not normalised, so it may or may not hold "
                "the bias. Say which with `flat_holds_bias`"
            )
        return given.is_raw

    def flat(
        self, calibration: Calibration, given: _Given, holds_bias: bool | None
    ) -> tuple[Array, Array | None]:
        if not (self.flat_holds_bias(calibration, given) if holds_bias is None else holds_bias):
            calibration = Calibration()
        elif calibration.dark is not None and None in (calibration.dark_exposure, given.exposure):
            if calibration.dark_holds_bias:
                raise ValueError(
                    "combine: the dark cannot stand in for the flat's bias, since an exposure is unknown. "
                    "Pass `bias` too, or flat_holds_bias=False"
                )
            calibration = Calibration(calibration.bias, errors=MasterErrors(calibration.errors.bias))
        if len(given.frames) <= 1:
            (flat, error), name = self.master(given), given.frames[0].image.name if given.frames else "`flat`"
            if calibration.bias is not None:
                flat -= calibration.bias
            if calibration.dark is not None:
                flat -= calibration.dark * calibration.share_for(name, given.exposure)
            return flat, error
        clips = len(given.frames) >= _LEAST_TO_CLIP
        how = Combining("mean", Rejection(_SIGMA, _SIGMA, 1)) if clips else Combining("median", Rejection())
        request = Request(scales="sky")
        stack = combine_prepared(given.frames, request, how, calibration, self.resources_for(given, 0))
        return self.of_stack(stack)


def _require_one_exposure(frames: list[Frame], reason: str) -> None:
    for frame in frames:
        if not same_exposure(frame.exposure, frames[0].exposure):
            raise ValueError(
                f"combine: {frame.image.name} has EXPTIME = {frame.exposure} and {frames[0].image.name} has "
                f"{frames[0].exposure}, but {reason}"
            )


def _normalised(flat: Array, plane: tuple[int, int] | None) -> Array:
    flat = u.where((flat > 0) & u.isfinite(flat), flat, math.nan)
    level = _median(flat if plane is None else flat[plane[0] :: 2, plane[1] :: 2])
    if math.isnan(level):
        raise ValueError("combine: the flat has no pixel above 0, once any bias is subtracted")
    flat /= level
    return flat


def calibration_from(
    masters: Masters,
    lights: list[Frame],
    ext: Ext,
    ignore: Ignore,
    plane: tuple[int, int] | None,
    resources: Resources,
) -> Calibration:
    builder = _Builder(lights, ext, ignore, resources)
    bias, dark, flat = map(builder.find, masters[:3], Masters._fields)
    image, error = (None, None) if bias is None else builder.master(bias)
    calibration = Calibration(image, errors=MasterErrors(error))
    if dark is not None:
        calibration = builder.with_dark(calibration, dark, masters)
    if flat is not None:
        image, error = builder.flat(calibration, flat, masters.flat_holds_bias)
        errors = calibration.errors._replace(flat=None if error is None else error / image)
        calibration = calibration._replace(flat=_normalised(image, plane), errors=errors)
    return calibration
