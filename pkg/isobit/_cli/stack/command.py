"""Runs the chain. Nothing is written until all of it has been computed."""

import math
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import isobit as ib

from ..._core import DeviceError
from ..._runtime import devices
from ...fits import FrameReport
from ...fits._frames import IGNORABLE, Frame, each_frame, require_shape
from ...fits._stacking.arguments import checked_plane, require_images
from ...fits._stacking.survey import Request
from ...stats import Combined
from ..text import printable
from .files import checked_outputs, find_inputs, save, table_as_bytes
from .options import in_terms_of_options
from .products import catalog_of, preview_of
from .terminal import Report, frame_lines, progress_bar

_MASTERS = ("bias", "dark", "flat")
_NOISE_BOX = 64
_NEEDS = {
    "dark_exposure": "dark",
    "dark_holds_bias": "dark",
    "flat_holds_bias": "flat",
    "threshold": "catalog",
    "box": "catalog",
}


def _require_agreeing_options(given: Namespace) -> None:
    for option, needed in _NEEDS.items():
        if getattr(given, option) is not None and not getattr(given, needed):
            raise ValueError(f"--{option.replace('_', '-')} goes with --{needed}, which is not given")
    if given.tolerance and given.align in ("wcs", "none"):
        raise ValueError(f"--tolerance does not go with --align {given.align}")
    if given.skip_unaligned and given.align == "none":
        raise ValueError("--skip-unaligned does not go with --align none")
    if given.weights == "noise" and given.method == "median":
        raise ValueError("--weights noise does not go with --method median")


def _require_one_filter(frames: Sequence[Frame]) -> None:
    names = {str(frame.card("FILTER")).strip(): frame.image.name for frame in frames if frame.card("FILTER")}
    if len({value.casefold() for value in names}) > 1:
        listing = ", ".join(f"{name} has {value!r}" for value, name in names.items())
        raise ValueError(f"the frames differ in FILTER: {listing}. To mix them, pass --ignore FILTER")


def _require_distinct(frames: Sequence[FrameReport]) -> None:
    """A copy, compressed or not, would pass for a second exposure and shrink the errors."""
    seen: dict[tuple[float | None, ...], str] = {}
    for frame in frames:
        first = seen.setdefault((frame.sky, frame.noise, frame.fwhm), frame.path)
        if first != frame.path and frame.noise and not frame.skipped:
            raise ValueError(f"{frame.path} seems a copy of {first}: its sky and noise are exactly the same")


def _cosmic_rays(frames: list[Frame], given: Namespace, plane: tuple[int, int] | None, report: Report) -> Any:
    """A mask for each raw frame. Its noise is that measured in its sky, plus that of the photons above it."""
    require_images(frames)
    checked_plane(plane, frames, Request(offsets="sky"))
    colour = (slice(None),) * 2 if plane is None else tuple(slice(start, None, 2) for start in plane)
    masks = ib.zeros((len(frames), *frames[0].image.pixels.shape), bool)
    for k, frame in enumerate(frames):
        require_shape("--cosmics", frame.image.name, frame.image.pixels.shape, frames[0].image)
        data = ib.fits.getdata(frame.source, ext=given.ext)[colour].astype(ib.float32)
        try:
            level, rms = ib.astro.background(data, _NOISE_BOX, exclude_percentile=90)
        except ValueError:
            raise ValueError(f"--cosmics finds no sky in {frame.image.name}") from None
        variance = rms**2 + ib.maximum(ib.image.median_filter(data, 5) - level, 0) / given.cosmics
        masks[k][colour] = ib.astro.detect_cosmics(data, variance=variance, satlevel=math.inf)[0]
        report("cosmic rays", k + 1, len(frames))
    if given.dark and len(frames) > 1:
        masks &= ~masks.all(0)  # hot pixels, which the dark corrects
    return masks


def _combine(given: Namespace, inputs: dict[str, list[str]], report: Report) -> Combined:
    ignore = [name for name in given.ignore if name in IGNORABLE]
    lights, flats = (
        list(each_frame("combine", paths, given.ext, ignore, report, any_shape=True)) if paths else []
        for paths in (inputs["light"], inputs["flat"])
    )
    if "FILTER" not in given.ignore:
        _require_one_filter(lights + flats)
    scales = given.scales or ("exposure" if len({frame.exposure for frame in lights}) > 1 else "none")
    plane = (int(given.bayer_plane[0]), int(given.bayer_plane[1])) if given.bayer_plane else None
    same = (
        "ext",
        "memory",
        "tolerance",
        "skip_unaligned",
        "dark_exposure",
        "dark_holds_bias",
        "flat_holds_bias",
    )
    options: dict[str, Any] = {name: getattr(given, name) for name in same}
    options |= {kind: inputs[kind] or None for kind in _MASTERS}
    stack = ib.fits.combine(
        inputs["light"],
        given.method,
        given.sigma,
        weights="noise" if given.method == "mean" and given.weights != "equal" else None,
        scales=None if scales == "none" else scales,
        offsets="sky",
        mask=_cosmic_rays(lights, given, plane, report) if given.cosmics else None,
        align=None if given.align == "none" else given.align,
        bayer_plane=plane,
        ignore=ignore,
        progress=report,
        **options,
    )
    _require_distinct(stack.frames)
    return stack


def _run(given: Namespace) -> None:
    _require_agreeing_options(given)
    inputs = find_inputs({"light": given.lights} | {kind: getattr(given, kind) for kind in _MASTERS})
    outputs = checked_outputs(given, inputs)
    with ib.default_device(devices.resolve(given.device)), progress_bar() as report:
        stack = _combine(given, inputs, report)
        used, (height, width) = sum(not frame.skipped for frame in stack.frames), stack.image.shape
        contents = {outputs.preview: preview_of(stack)}
        summary = [f"{outputs.output}: {used} of {len(stack.frames)} frames, {width} x {height} pixels"]
        summary.append(f"{outputs.preview}: the preview")
        if outputs.catalog:
            report("catalogue", 0, 1)
            catalog = catalog_of(stack, given.threshold, given.box)
            contents[outputs.catalog] = table_as_bytes(catalog.to_table(list(catalog)), outputs.catalog)
            summary.append(f"{outputs.catalog}: {catalog.n_labels} source{'s' * (catalog.n_labels != 1)}")
        report("write", 0, 1)
        ib.fits.writeto(outputs.output, stack, overwrite=given.overwrite)
        for name, content in contents.items():
            save(name, content, given.overwrite)
    print(*frame_lines(stack.frames), "", *map(printable, summary), sep="\n")


def run(given: Namespace) -> None:
    """What a file or an option causes becomes a ValueError in the command's own terms."""
    try:
        _run(given)
    except (DeviceError, LookupError, TypeError, ValueError) as error:
        raise ValueError(in_terms_of_options(str(error))) from None
