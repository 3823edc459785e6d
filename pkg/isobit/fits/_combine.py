"""`stats.combine` for files, which need not fit in memory, and may first be calibrated and aligned."""

from collections.abc import Iterable, Sized
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core, stats
from .._runtime.devices import resolve
from .._typing import Operand
from ..stats._clipping import DEFAULT_MAXITERS
from ..stats._combine import require_method
from ..stats._combined import described
from ..stats._rejection import checked_rejection
from ._frames import Frame, Ignore, Progress, each_frame, require_order
from ._hdus import Ext
from ._stacking.arguments import (
    DEFAULT_ORDER,
    checked_plane,
    checked_request,
    numbers_for_each,
    require_images,
)
from ._stacking.headers import mean_exposure, stack_header
from ._stacking.masters import Masters, calibration_from
from ._stacking.pipeline import Resources, combine_prepared
from ._stacking.reports import FrameReport
from ._stacking.strips import checked_budget, combine_in_strips
from ._stacking.survey import Request
from ._stacking.tiles import Combining


def _is_per_frame(name: str, value: Any, count: int, ndim: int) -> bool:
    shape: tuple[int, ...] = getattr(value, "shape", (count,) if isinstance(value, Sized) else ())
    return len(shape) > (ndim if name == "mask" else 0) and shape[0] > 1


def _for_the_record(given: Any, argument: str, count: int) -> list[float] | None:
    """A device array may hold numbers that a list may not, such as NaN for a masked frame."""
    try:
        return numbers_for_each(given, argument, count)
    except (TypeError, ValueError):
        return None


def _as_stored(
    paths: Iterable[Any], found: Iterable[Frame], options: dict[str, Any], resources: Resources
) -> stats.Combined:
    images, exposures, first = [], [], None
    for frame in found:  # of which only the first keeps its header
        first = first or frame
        images.append(frame.image)
        exposures.append(frame.exposure)
    assert first is not None
    count, ndim, method = len(images), len(images[0].pixels.shape), options["method"]
    if any(_is_per_frame(x, options[x], count, ndim) for x in ("weights", "scales", "offsets", "mask")):
        require_order("combine", paths)
    stack = combine_in_strips(images, options, *resources)
    scales, weights = (
        [1.0] * count if options[name] is None else _for_the_record(options[name], name, count)
        for name in ("scales", "weights")
    )
    exposure = mean_exposure(exposures, scales, weights, method) if scales and weights else None
    changes = options["scales"] is not None, options["offsets"] is not None
    header = stack_header(first, method, exposures, exposure, *changes)
    total = sum(weights or ())
    reports = (
        FrameReport(
            image.name, scale=scales[k] if scales else None, weight=weights[k] / total if weights else None
        )
        for k, image in enumerate(images)
    )
    return described(stack, header, reports)


def _require_use(**arguments: tuple[bool, str, object]) -> None:
    """For each: whether it is given, and the name and value of the argument that it qualifies."""
    for argument, (is_given, name, value) in arguments.items():
        if is_given and value is None:
            raise ValueError(f"combine: `{argument}` goes with `{name}`, which is not given")


def combine(
    paths: Iterable[Any],
    method: Literal["mean", "median", "sum"] = "mean",
    sigma: float | None = None,
    weights: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    offsets: ArrayLike | None = None,
    mask: Operand | None = None,
    *,
    sigma_lower: float | None = None,
    sigma_upper: float | None = None,
    maxiters: int | None = DEFAULT_MAXITERS,
    cenfunc: Literal["median", "mean"] | None = None,
    stdfunc: Literal["std", "mad_std"] | None = None,
    inverse_variance: bool = False,
    align: Literal["stars", "wcs", "shift"] | None = None,
    order: int | str = DEFAULT_ORDER,
    tolerance: float | None = None,
    skip_unaligned: bool = False,
    bias: Any = None,
    dark: Any = None,
    flat: Any = None,
    dark_exposure: float | None = None,
    dark_holds_bias: bool | None = None,
    flat_holds_bias: bool | None = None,
    bayer_plane: tuple[int, int] | None = None,
    ext: Ext = None,
    ignore: Ignore = (),
    memory: float | None = None,
    device: str | None = None,
    progress: Progress = True,
) -> stats.Combined:
    """Calibrate, align and combine frames, a part at a time, so that the stack need not fit in memory.

    Pixels that are BLANK, or that a MASK extension masks, are left out. Every budget gives the same bits.
    With only the arguments of `isobit.stats.combine`, it gives `stats.combine(stack(paths), ...)`.

    Parameters
    ----------
    paths, ext, ignore, device
        As in `stack`. A set of paths will do, unless their order matters. The first is the reference.
    method, sigma, mask, sigma_lower, sigma_upper, maxiters, cenfunc, stdfunc, inverse_variance
        As in `isobit.stats.combine`. `mask` is in each frame's own pixels.
    weights : sequence of float, Array or "noise", optional
        "noise" weighs each frame by the inverse variance of its sky, once scaled.
    scales : sequence of float, Array or {"exposure", "stars", "sky"}, optional
        A name matches each frame to the first by its EXPTIME, its stars' fluxes or its sky's level.
    offsets : sequence of float, Array or "sky", optional
        "sky" gives each frame the sky level of the first.
    align : {"stars", "wcs", "shift"}, optional
        Resample each frame onto the first: by the rotation, scale and shift of its stars, by its WCS, or by
        the shift of its stars alone.
    order : {0, 1, "lanczos2", "lanczos3", "lanczos4", "lanczos5"}, optional
        The interpolation. 0 takes the nearest pixel, and 1 is bilinear.
    tolerance : float, optional
        The greatest error of an alignment by stars, in pixels. By default 0.15 of the first frame's FWHM.
    skip_unaligned : bool, optional
        Whether to leave out the frames that cannot be aligned, and list them in the result's `frames`.
    bias, dark, flat : file, list of files or Array, optional
        A list is combined. The dark is scaled by EXPTIME, unless it holds the bias and `bias` is not given.
        The flat is divided by its median, and pixels where it is not positive are missing.
    dark_exposure : float, optional
        The dark's exposure, in place of its EXPTIME. With neither, it is taken to be that of the frames.
    dark_holds_bias, flat_holds_bias : bool, optional
        Whether the bias is still in it, as in a raw frame. By default it is, unless its header has BIASSUB or
        the flat is normalised. Where that is in doubt, the call raises.
    bayer_plane : (int, int), optional
        Stack only the pixels at this (row, column) of each 2 by 2 cell, as aligning raw colour frames needs.
    memory : float, optional
        The bytes that the work, the master frames and the results may take; by default, what the device has
        free. If the last two exceed it, the work takes an eighth of it besides.
    progress : bool or callable, optional
        Whether work of over a second shows a bar. A function gets `(stage, done, total)` in its place.

    Returns
    -------
    Combined
        `(image, count, scatter)`, with `error`, `error_for_sums`, `header` and a report in `frames`.

    Raises
    ------
    ValueError
        If a frame cannot be aligned, or does not fit the others or the master frames. It names the file.

    Examples
    --------
    >>> from astropy.io import fits
    >>> frames = [fits.PrimaryHDU(np.full((1, 2), k)) for k in (11, 15)]
    >>> stack = ib.fits.combine(frames, bias=ib.full((1, 2), 10))
    >>> stack.image.tolist(), stack.error.tolist()
    ([[3.0, 3.0]], [[2.0, 2.0]])
    """
    device = resolve(device)
    resources = Resources(checked_budget(memory, device), device, progress)
    _require_use(
        order=(not isinstance(order, str) or order != DEFAULT_ORDER, "align", align),
        tolerance=(tolerance is not None, "align", align),
        skip_unaligned=(skip_unaligned, "align", align),
        dark_exposure=(dark_exposure is not None, "dark", dark),
        dark_holds_bias=(dark_holds_bias is not None, "dark", dark),
        flat_holds_bias=(flat_holds_bias is not None, "flat", flat),
    )
    factors: dict[str, Any] = {"scales": scales, "offsets": offsets, "weights": weights}
    clipping: dict[str, Any] = {"sigma": sigma, "sigma_lower": sigma_lower, "sigma_upper": sigma_upper}
    clipping |= {"maxiters": maxiters, "cenfunc": cenfunc, "stdfunc": stdfunc}
    found = each_frame("combine", paths, ext, ignore, progress, _core.IB_MAX_SORTED_LINE, align is not None)
    is_measured = any(isinstance(value, str) for value in factors.values())
    if not is_measured and all(x is None for x in (align, bias, dark, flat, bayer_plane)):
        options = {"method": method, "mask": mask, "inverse_variance": inverse_variance}
        return _as_stored(paths, found, options | factors | clipping, resources)

    require_order("combine", paths)
    require_method(method, weights, inverse_variance)
    by_noise = isinstance(weights, str)
    how = Combining(method, checked_rejection(**clipping), weights is not None, inverse_variance or by_noise)
    require_images(frames := list(found))
    request = checked_request(Request(align, order, tolerance, skip_unaligned, **factors), len(frames))
    plane = checked_plane(bayer_plane, frames, request)
    masters = Masters(bias, dark, flat, dark_exposure, dark_holds_bias, flat_holds_bias)

    def prepared() -> stats.Combined:
        calibration = calibration_from(masters, frames, ext, ignore, plane, resources)
        return combine_prepared(frames, request, how, calibration, resources, mask, plane)

    with np.errstate(all="ignore"):  # NaN stands for a missing pixel throughout
        return _core.call_in_ieee_mode(prepared)
