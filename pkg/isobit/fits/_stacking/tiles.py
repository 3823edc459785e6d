"""The second pass of a stack: calibrates, resamples and combines its frames, a tile at a time."""

import itertools
import math
import queue
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ... import _ufuncs as u
from ..._arrays.conversion import asarray
from ..._arrays.creation import zeros
from ..._core import Array, Trace
from ..._reductions.reductions import sum as sum_of
from ..._tracing.fusion import fuse
from ...image._resampling.sampling import Order
from ...image._resampling.warping import warp, warp_into
from ...stats._combine import wanted_statistics
from ...stats._rejection import Rejection
from ...stats._standard_error import error_from_scatter
from .._boxes import PIECE_BYTES, Box, as_index, shape_of, size_of, within
from .._frames import Progress, progress_bar
from .._images import allocate
from .._loading import Advance, reader_count, run_jobs
from .._pixels import Run
from .leeway import Leeway
from .placements import source_box
from .strips import place, room_for_strips
from .survey import Member

_REACH = 6  # of the widest kernel's taps, and one more
_PLANES = 11  # beside the frames: a tile's results and bounds, and its leeway
_SOURCE_PLANES = 2  # for each frame that is being resampled, whose result may take one more
_MOST_AT_ONCE = 2  # of such frames
_AMPLE_BYTES = 128 << 20  # a larger tile costs more in fresh pages than it saves in calls
_LEAST_SIDE = 16
_LEAST_ROWS = 64  # of a strip. Below that, squares waste less on their margins


class Combining(NamedTuple):
    method: str
    rejection: Rejection
    is_weighted: bool = False
    inverse_variance: bool = False


def _tiles(shape: tuple[int, ...], most: int, margin: int) -> Iterator[Box]:
    """Strips or squares that have at most `most` pixels with their margins, unless they would be tiny."""
    rows, columns = most // shape[1] - 2 * margin, shape[1]
    if rows < min(_LEAST_ROWS, shape[0]):
        rows = columns = max(math.isqrt(most) - 2 * margin, _LEAST_SIDE)
    axes = []
    for length, longest in zip(shape, (rows, columns), strict=True):
        side = -(-length // -(-length // longest))
        axes.append([range(start, min(start + side, length)) for start in range(0, length, side)])
    return itertools.product(*axes)


def _with_margin(box: Box, margin: int, shape: tuple[int, ...]) -> Box:
    spans = zip(box, shape, strict=True)
    return tuple(range(max(axis.start - margin, 0), min(axis.stop + margin, n)) for axis, n in spans)


def _halves(box: Box) -> list[Box]:
    k = int(len(box[1]) > len(box[0]))
    half = len(box[k]) // 2
    return [(*box[:k], part, *box[k + 1 :]) for part in (box[k][:half], box[k][half:])]


def _fill(out: Array, box: Box, member: Member, order: Order, room: Array) -> None:
    """With the frame as it counts in this box. A source that `room` cannot hold is read in parts."""
    reader, placement = member.reader, member.placement
    if placement is None:
        reader.calibrate(reader.raw(box, out), box, member.offset, member.scale)
        return
    wide = placement.widened(box)
    source = source_box(placement, wide, reader.shape, _REACH)
    fits = size_of(source) <= room.size
    if not fits and max(map(len, box)) > _LEAST_SIDE:
        for half in _halves(box):
            _fill(out[within(half, box)], half, member, order, room)
        return
    pixels = reader.raw(source, room[: size_of(source)].reshape(shape_of(source)) if fits else None)
    reader.calibrate(pixels, source, member.offset, member.scale)
    mapping = placement.mapping(wide, source, out.device)
    if wide == box:
        warp_into("combine", out, pixels, mapping, order)
    else:
        out[...] = warp("combine", pixels, mapping, order, rim=True)[within(box, wide)]


def _fill_all(
    cube: Array, box: Box, members: list[Member], order: Order, rooms: Array, advance: Advance
) -> None:
    """As many frames at a time as there are `rooms`, so that one is read while another is resampled."""
    free = queue.SimpleQueue[Array]()
    for room in rooms:
        free.put(room)

    def fill(member: Member, box: Box, plane: Any) -> None:
        room = free.get()
        try:
            _core.call_in_ieee_mode(_fill, plane, box, member, order, room)
        finally:
            free.put(room)

    def only(plane: Array) -> Run:
        yield box, plane

    run_jobs(((only(plane), partial(fill, m)) for m, plane in zip(members, cube, strict=True)), advance)


@fuse
def _tally(cube: Array, low: Array, high: Array) -> Any:
    """For each frame, how many values it has and how many of them are rejected."""
    has = u.isfinite(cube)
    return sum_of(has, (1, 2)), sum_of(has & ((cube < low) | (cube > high)), (1, 2))


def _quantisation(members: list[Member], box: Box) -> Array | float:
    """The least step between the values that a frame can have. Dividing by a flat has widened it."""
    step, reader = min(member.step * abs(member.scale) for member in members), members[0].reader
    flat = reader.calibration.flat
    return step if flat is None or not step else u.fmax(step / flat[as_index(reader.stored_box(box))], 0)


def _statistics(cube: Array, steps: Array | float, weights: Array | None, how: Combining) -> list[Array]:
    """The arrays of a `Combined`, and then with rejection the bounds of what is kept."""
    trace = Trace("combine")
    value = trace.value(cube, "stack")
    wanted = wanted_statistics(how.method, cube.dtype, how.is_weighted)
    if how.rejection.maxiters:
        bound = cube.dtype if how.rejection.searches else np.float64
        wanted |= {_core.IB_LOW_BOUND: bound, _core.IB_HIGH_BOUND: bound}
    steps = steps if isinstance(steps, Array) else asarray(steps, cube.dtype, device=cube.device)
    results = how.rejection.statistics(
        value,
        wanted,
        trace.value(steps, "steps") if how.rejection.searches else None,
        weights=None if weights is None else trace.value(weights, "weights"),
        inverse_variance=how.inverse_variance,
    )
    return [result[0] for result in results]


def combine_in_tiles(
    members: list[Member],
    shape: tuple[int, ...],
    how: Combining,
    order: Order,
    budget: int,
    progress: Progress,
) -> tuple[list[Array], list[float]]:
    """The arrays of a `Combined`, and the share of each frame that is rejected."""
    first, count = members[0].reader, len(members)
    name, dtype, device = first.image.name, first.dtype, first.device
    is_resampled = any(member.placement for member in members)
    for_error = how.rejection.for_error_of(how.method)
    leeway = Leeway.of(members, order, for_error) if is_resampled and for_error.searches else None
    margin = leeway.radius if leeway else 0
    wanted = wanted_statistics(how.method, dtype, how.is_weighted or for_error != how.rejection)
    results = [allocate(name, shape, kind, device) for kind in wanted.values()]
    cached = results[0].nbytes if is_resampled else 0  # what the allocator keeps of the survey's scratch
    taken = first.calibration.nbytes + sum(x.nbytes for x in results) + cached
    room = room_for_strips(budget, taken, count, _AMPLE_BYTES)
    room = max(room - 2 * reader_count() * PIECE_BYTES, room // 2)
    at_once = min(reader_count(), _MOST_AT_ONCE)
    depth = count + _PLANES + at_once * (_SOURCE_PLANES + 1)
    tiles = list(_tiles(shape, room // (depth * dtype.itemsize), margin))
    most = max(size_of(_with_margin(tile, margin, shape)) for tile in tiles)
    planes = allocate(name, (count * most,), dtype, device)
    sources = allocate(
        name,
        (
            at_once,
            _SOURCE_PLANES * most if is_resampled else 0,
        ),
        dtype,
        device,
    )
    weights = asarray([[[m.weight]] for m in members], np.float64, device=device) if how.is_weighted else None
    tallies = zeros((2, count), np.int64, device=device)

    def combine_tile(tile: Box, bar: Any) -> None:
        box = _with_margin(tile, margin, shape)
        cube = planes[: count * size_of(box)].reshape(count, *shape_of(box))
        _fill_all(cube, box, members, order, sources, lambda _: bar.update(size_of(tile)))
        steps = _quantisation(members, tile)
        if leeway:
            steps = leeway.steps(cube)[within(tile, box)] + steps
        cube = cube[:, *within(tile, box)]
        parts = _statistics(cube, steps, weights, how)
        if for_error != how.rejection:
            _, kept, scatter, *_ = _statistics(cube, steps, None, how._replace(rejection=for_error))
            parts.append(error_from_scatter(kept, scatter, how.method, count))
        place(parts[: len(results)], results, tile)
        if how.rejection.maxiters:
            for total, tally in zip(tallies, _tally(cube, *parts[-2:]), strict=True):
                total += tally

    with progress_bar("combine", count * math.prod(shape), "px", progress) as bar:
        for tile in tiles:
            combine_tile(tile, bar)
    return results, [rejected / max(has, 1) for has, rejected in zip(*tallies.tolist(), strict=True)]
