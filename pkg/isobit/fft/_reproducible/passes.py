"""Running a transform's stages as passes over memory. These choices suit the device, and change no bit."""

import functools
import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._core import Array
from . import stages

COMPLEX, UNTANGLE_AFTER, UNTANGLE_BEFORE = range(3)  # as in csrc/math/fft/passes.h

_CPU_LONGEST_SPAN = 4096
_CPU_LONGEST_LONE_SPAN = 64  # a longer line is cut up, if too few others could fill a vector
_CPU_VECTOR_BYTES = 64  # of one element of each of the lines that the widest vectors take at once
_CPU_WIDEST_TILE_BYTES = 512
_CPU_TILE_BYTES = 256 << 10  # inside the L2 cache

_GPU_TILE_BYTES = 32 << 10
_GPU_SHARED_BYTES = 47 << 10
_GPU_LEAST_WIDTH_BYTES = 64  # of a tile whose lines are not contiguous: two sectors
_GPU_MOST_TILE_BITS = 8
_GPU_LEAST_TILES = 256  # to occupy a card
_GPU_LINE_BYTES = 40  # an ib_fft_line


class Ends(NamedTuple):
    """What a transform does to its input and to its output. csrc/math/fft/passes.h has the details."""

    conjugates_in: bool = False
    conjugates_out: bool = False
    scale: float = 1.0
    gives_real_part: bool = False
    in_factors: Array | None = None
    out_factors: Array | None = None

    def scales(self, is_first: bool = True, is_last: bool = True) -> tuple[float, float, float]:
        scale = self.scale if is_last else 1.0
        in_imag = -1.0 if self.conjugates_in and is_first else 1.0
        return in_imag, scale, -scale if self.conjugates_out and is_last else scale


class Pass(NamedTuple):
    radices: tuple[int, ...]
    done: int
    span: int
    lines: int
    tile_bits: int
    scratch_bytes: int


def _grouped(radices: tuple[int, ...], longest: int, least_groups: int = 1) -> list[tuple[int, ...]]:
    """The fewest runs of radices whose products are at most `longest`, as even as they can be."""
    for count in itertools.count(least_groups):
        if longest**count < math.prod(radices):
            continue
        choices = (
            [radices[a:b] for a, b in itertools.pairwise((0, *cuts, len(radices)))]
            for cuts in itertools.combinations(range(1, len(radices)), count - 1)
        )
        best = min(choices, key=lambda groups: max(map(math.prod, groups)))
        if max(map(math.prod, best)) <= longest:
            return best
    raise AssertionError


def _cpu_tile(span: int, is_of_rows: bool, itemsize: int) -> tuple[int, int]:
    """The bits of a tile's count of lines, and the bytes of its scratch."""
    width = _CPU_VECTOR_BYTES
    while not is_of_rows and width < _CPU_WIDEST_TILE_BYTES and 2 * width * span <= _CPU_TILE_BYTES:
        width *= 2
    return (width // itemsize).bit_length() - 1, (width + _CPU_VECTOR_BYTES) * (span + 1)


def _gpu_bytes(span: int, bits: int, itemsize: int) -> int:
    elements = (span + 1) << bits
    return (elements + (elements >> 4) + (elements >> 8)) * itemsize + (_GPU_LINE_BYTES << bits)


def _gpu_tile(span: int, lines: int, is_of_rows: bool, itemsize: int) -> tuple[int, int]:
    least = 0 if is_of_rows else (_GPU_LEAST_WIDTH_BYTES // itemsize).bit_length() - 1
    bits = _GPU_MOST_TILE_BITS
    while bits > least and (
        (span * itemsize << bits) > _GPU_TILE_BYTES
        or _gpu_bytes(span, bits, itemsize) > _GPU_SHARED_BYTES
        or (lines >> bits < _GPU_LEAST_TILES and (span * itemsize << bits) > _GPU_TILE_BYTES // 4)
        or lines <= 1 << (bits - 1)
    ):
        bits -= 1
    return bits, _gpu_bytes(span, bits, itemsize)


@functools.lru_cache(256)
def passes_of(radices: tuple[int, ...], outer: int, inner: int, itemsize: int, on_cpu: bool) -> list[Pass]:
    length = math.prod(radices)
    if on_cpu:
        is_lone = outer * inner * itemsize <= _CPU_VECTOR_BYTES // 2 and length > _CPU_LONGEST_LONE_SPAN
        groups = _grouped(radices, _CPU_LONGEST_SPAN, 2 if is_lone else 1)
    elif inner == 1 and _gpu_bytes(length, 0, itemsize) <= _GPU_SHARED_BYTES:
        groups = [radices]
    else:
        groups = _grouped(radices, _GPU_SHARED_BYTES * 7 // 8 // _GPU_LEAST_WIDTH_BYTES)
    passes, done, is_of_rows = [], 1, inner == len(groups) == 1
    for group in groups:
        span = math.prod(group)
        lines = outer * inner * length // span
        tile = (
            _cpu_tile(span, is_of_rows, itemsize) if on_cpu else _gpu_tile(span, lines, is_of_rows, itemsize)
        )
        passes.append(Pass(group, done, span, lines, *tile))
        done *= span
    return passes


def complex_dtype(x: Array) -> np.dtype[Any]:
    return np.promote_types(x.dtype, np.complex64)


def stockham(
    x: Array, radices: tuple[int, ...], out_length: int, ends: Ends, is_ours: bool, untangles: int = COMPLEX
) -> Array:
    """The transform along the middle axis of a dense array of three, which it may overwrite if it `is_ours`.

    The input, which may be real, is padded to the radices' product, and the result is cut to `out_length`.
    Only a transform of one pass can untangle.
    """
    (outer, in_length, inner), length, dtype, device = x.shape, math.prod(radices), complex_dtype(x), x.device
    passes = passes_of(radices, outer, inner, dtype.itemsize, device == "cpu")
    twiddles = stages.twiddles(device, dtype, radices) if len(radices) > 1 else None
    half_roots = stages.half_roots(device, dtype, length) if untangles else None
    for each in passes:
        is_first, is_last = each is passes[0], each is passes[-1]
        shape = outer, out_length if is_last else length, inner
        in_is_real, out_is_real = x.dtype.kind == "f", is_last and ends.gives_real_part
        if is_ours and is_first and shape == x.shape and not in_is_real and not out_is_real:
            out = x
        else:
            out = _core.allocate(shape, np.finfo(dtype).dtype if out_is_real else dtype, device)
        _core.run_task(
            f"fft_pass_f{4 * dtype.itemsize}",
            ((each.lines - 1) >> each.tile_bits) + 1,
            *(None, x, out, twiddles, stages.places(device, each.radices)),
            *(ends.in_factors if is_first else None, ends.out_factors if is_last else None, half_roots),
            *(each.lines, length, inner, in_length, shape[1], each.done, each.span, untangles),
            *(in_is_real, out_is_real, each.tile_bits, each.radices, ends.scales(is_first, is_last)),
            cost=each.span << each.tile_bits,
            scratch=each.scratch_bytes,
        )
        x, in_length = out, length
    return x


def untangled(x: Array, length: int, untangles: int, ends: Ends) -> Array:
    """The step between a real signal's spectrum and that of its `length` pairs, as a pass of its own."""
    out = _core.allocate((len(x), length + (untangles == UNTANGLE_AFTER), 1), x.dtype, x.device)
    roots, pairs = stages.half_roots(x.device, x.dtype, length), len(x) * (length // 2 + 1)
    _core.run_task(f"fft_untangle_f{4 * x.itemsize}", pairs, x, out, roots, length, untangles, ends.scales())
    return out
