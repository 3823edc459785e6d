"""A stack whose frames are calibrated, measured or aligned on the way in."""

import contextlib
import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from ... import _ufuncs as u
from ..._arguments.array_arguments import array_on
from ..._arrays.broadcasting import stretched
from ..._arrays.conversion import asarray
from ..._sorting.order_statistics import working_dtype
from ...stats import Combined
from ...stats._combined import assembled, described
from ...stats._standard_error import median_inefficiency
from .._boxes import parse_section
from .._cutouts import follow_section
from .._frames import Frame, Progress, progress_bar, require_shape
from .._images import common_dtype
from .._spool import sequential_parts, spooled
from .calibration import Calibration, Reader
from .headers import WITHOUT_BIAS, mean_exposure, stack_header
from .master_noise import shared_noise
from .reports import FrameReport
from .survey import Member, Request, Survey
from .tiles import Combining, combine_in_tiles


class Resources(NamedTuple):
    budget: int
    device: str
    progress: Progress


def working_dtype_of(frames: list[Frame]) -> np.dtype[Any]:
    return working_dtype(common_dtype([frame.image for frame in frames]))


def _of_plane(frame: Frame, plane: tuple[int, int] | None) -> Frame:
    """With the header of one colour's pixels."""
    if plane is None:
        return frame
    header, image = frame.header.copy(), frame.image
    section = parse_section(tuple(slice(start, None, 2) for start in plane), image.pixels.shape, image.name)
    follow_section(header, section, image.pixels.shape, image.name)
    primary = frame.primary.copy()
    for cards in header, primary:
        for keyword in "BAYERPAT", "XBAYROFF", "YBAYROFF", "COLORTYP":
            cards.remove(keyword, ignore_missing=True, remove_all=True)
    return frame._replace(header=header, primary=primary)


def _readers(
    frames: list[Frame], calibration: Calibration, mask: Any, plane: tuple[int, int] | None, device: str
) -> list[Reader]:
    first, dtype = frames[0].image, working_dtype_of(frames)
    if calibration.nbytes or mask is not None:
        for frame in frames:
            require_shape("combine", frame.image.name, frame.image.pixels.shape, first)
    if mask is not None:
        shape = (len(frames), *first.pixels.shape)
        mask = stretched(array_on(device, mask, "combine", "mask"), shape, "combine: `mask`")
    return [
        Reader(
            frame.image, calibration, calibration.share_for(frame.image.name, frame.exposure),
            None if mask is None else mask[k], plane, dtype, device,
        )
        for k, frame in enumerate(frames)
    ]  # fmt: skip


def _header(first: Member, members: list[Member], request: Request, method: str) -> Any:
    calibration = first.reader.calibration
    exposures = [member.frame.exposure for member in members]
    like_first = isinstance(request.scales, str)
    exposure = mean_exposure(
        [first.frame.exposure] * len(members) if like_first else exposures,
        [request.scales[m.number] if isinstance(request.scales, list) else 1.0 for m in members],
        [member.weight for member in members],
        method,
    )
    is_offset = bool(calibration.nbytes) or isinstance(request.offsets, list)
    header = stack_header(
        first.frame, method, exposures, exposure, isinstance(request.scales, list), is_offset
    )
    if calibration.bias is not None or calibration.dark_holds_bias:
        header[WITHOUT_BIAS] = True, "the bias has been subtracted"
    return header


def _reports(everyone: list[Member], rejected: dict[int, float]) -> tuple[FrameReport, ...]:
    total = math.fsum(member.weight for member in everyone if not member.report.skipped)
    return tuple(
        m.report
        if m.report.skipped
        else dataclasses.replace(
            m.report, scale=m.scale, weight=m.weight / total, rejected=rejected.get(m.number)
        )
        for m in everyone
    )


def combine_prepared(
    frames: list[Frame],
    request: Request,
    how: Combining,
    calibration: Calibration,
    resources: Resources,
    mask: Any = None,
    plane: tuple[int, int] | None = None,
) -> Combined:
    budget, device, progress = resources
    readers = _readers(frames, calibration, mask, plane, device)
    shape, images = readers[0].shape, [frame.image for frame in frames]
    with contextlib.ExitStack() as cleanup:
        if packed := sequential_parts(images):
            total = sum(math.prod(image.pixels.shape) for image in packed)
            with progress_bar("unpack", total, "px", progress) as bar:
                images = cleanup.enter_context(spooled(images, bar.update))
        readers = [reader._replace(image=image) for reader, image in zip(readers, images, strict=True)]
        everyone = [
            Member(k, _of_plane(frame, plane), reader, FrameReport(frame.image.name))
            for k, (frame, reader) in enumerate(zip(frames, readers, strict=True))
        ]
        survey = Survey(request, shape, device)
        with progress_bar("measure", len(frames), "file", progress) as bar:
            survey.take(everyone, bar.update)
        members = [member for member in survey.members if member.weight]
        if not members:
            raise ValueError("combine: every frame that could be aligned has a weight of 0")
        arrays, rejected = combine_in_tiles(members, shape, how, request.order, budget, progress)
    correlation = None
    if any(member.placement for member in members):
        excess = survey.correlation() - 1
        if how.method == "median":  # what it adds to the mean's noise is nearly uncorrelated
            excess = excess / median_inefficiency(asarray(len(members), device=device))
        correlation = u.sqrt(1 + excess).astype(arrays[0].dtype), survey.stride
    shared = shared_noise(members, arrays[0], how.method, request.order)
    stack = assembled(arrays, how.method, len(members), how.rejection, correlation, shared)
    header = _header(survey.members[0], members, request, how.method)
    reports = _reports(everyone, {m.number: x for m, x in zip(members, rejected, strict=True)})
    return described(stack, header, reports)
