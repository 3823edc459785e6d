"""One small case of each kernel family, for compute-sanitizer. To add one, add a line to CASES.

Run as a module, this checks the cases that its arguments name. Odd sizes leave part of a warp idle.
"""

import sys
from collections.abc import Callable
from typing import Any

import isobit as ib
import numpy as np
from isobit._runtime.devices import interpreter_use
from isobit._selftest import alignment, tiles

from . import DEVICE

FINISHED = f"finished on {DEVICE}"


def noise(*shape: int, dtype: str = "f4") -> ib.Array:
    """Like the next two, made with no kernel."""
    return ib.asarray(np.random.default_rng(shape).normal(100, 5, shape).astype(dtype))


def wild(*shape: int) -> ib.Array:
    """Values too far apart for the quick path of an exact sum."""
    rng = np.random.default_rng(shape)
    return ib.asarray(rng.normal(size=shape) * 2.0 ** rng.integers(-300, 300, shape))


def below(end: int, count: int) -> ib.Array:
    return ib.asarray(np.random.default_rng(end).integers(0, end, count))


def updated(ufunc: Any, bins: int, values: ib.Array) -> ib.Array:
    target = noise(bins, dtype=values.dtype)
    ufunc.at(target, below(bins, values.size), values)
    return target


def assigned(size: int, values: ib.Array) -> ib.Array:
    target = noise(size)
    target[below(size, values.size)] = values
    return target


CASES: dict[str, Callable[[], Any]] = {
    "map": lambda: noise(5001) + noise(5001),
    "interpreter": interpreter_use("always")(
        lambda: noise(67, 131).T[below(131, 301)] * noise(67, dtype="i2")
    ),
    "map, transposed": lambda: noise(67, 131).T + noise(131, 67),
    "map, with a check": lambda: noise(5001, dtype="i4") // (noise(5001, dtype="i4") - 7),
    "map, gather": lambda: noise(301)[below(301, 5001)],
    "map, lookups": lambda: ib.fuse(lambda t, y, x: t[y, x] + t[y, x - 1])(
        noise(37, 41), below(37, 5001), below(41, 5001)
    ),
    "map, draws": lambda: ib.random.default_rng(1).poisson(noise(1001)),
    "reduce, sum": lambda: noise(70_001).sum(),
    "reduce, sums of columns": lambda: noise(1001, 37).sum(axis=0),
    "reduce, sums of wild values": lambda: wild(3, 9001).sum(axis=1),
    "reduce, variance": lambda: wild(9001).var(),
    "reduce, argmax": lambda: noise(70_001).argmax(),
    "reduce, nanargmin of columns": lambda: ib.nanargmin(noise(1001, 37), axis=0),
    "reduce, matmul": lambda: noise(9, 301) @ noise(301, 11),
    "cuBLAS, and the proof of its product": lambda: noise(240, 301, dtype="f8") @ noise(301, 233, dtype="f8"),
    "block_scan": lambda: noise(70_001).cumsum(),
    "block_scan, products of columns": lambda: noise(601, 37).cumprod(axis=0),
    "scan": lambda: noise(301, 7).cumsum(axis=1),
    "scan, in pieces": lambda: ib.subtract.accumulate(noise(20_001)),
    "assign": lambda: assigned(3001, noise(5001)),
    "scatter, in order": lambda: updated(ib.add, 301, noise(5001)),
    "scatter, a long run in a tree": lambda: updated(ib.maximum, 1, noise(20_001)),
    "scatter, a long run in pieces": lambda: updated(ib.add, 1, noise(20_001)),
    "compact": lambda: noise(9001)[below(2, 9001) == 1],
    "compact, nonzero": lambda: ib.nonzero(below(2, 9009).reshape(99, 91)),
    "lines, in registers": lambda: ib.nanmedian(noise(15, 301), axis=0),
    "lines, in shared memory": lambda: ib.nanmedian(noise(101, 37), axis=0),
    "lines, combine": lambda: ib.stats.combine(noise(15, 301), sigma=2),
    "lines, combine of wild values": lambda: ib.stats.combine(wild(15, 301), sigma=2),
    "lines, combine in shared memory": lambda: ib.stats.combine(wild(71, 37), "sum", sigma=2),
    "lines, weighted error": lambda: ib.stats.combine(noise(15, 301), sigma=2, weights=range(1, 16)).error,
    "lines, clipping by boxes": lambda: ib.stats.sigma_clipped_stats(noise(2, 64, 3, 64), axis=(1, 3)),
    "lines, median filter": lambda: ib.image.median_filter(noise(31, 37), 7),
    "clip": lambda: ib.stats.sigma_clipped_stats(noise(70_001), stdfunc="mad_std"),
    "clip, a block a line": lambda: ib.stats.sigma_clipped_stats(wild(2, 16_401), axis=1),
    "select": lambda: ib.nanmedian(noise(70_001)),
    "select, with a list": lambda: ib.percentile(noise(70_001, dtype="f8"), [10, 50]),
    "select, a block a line": lambda: ib.median(noise(5, 1001), axis=1),
    "sort": lambda: ib.argsort(noise(9001)),
    "sort, one chunk": lambda: ib.sort(noise(3, 3001)),
    "sort, many blocks": lambda: ib.sort(noise(140_001, dtype="u1")),
    "sort, a partition": lambda: ib.partition(noise(70_001), 301),
    "short_sort": lambda: ib.sort(noise(37, 131)),
    "search": lambda: ib.searchsorted(ib.asarray(np.linspace(80, 120, 301, dtype="f4")), noise(5001)),
    "stencil": lambda: ib.image.correlate(noise(101, 203), noise(5, 5)),
    "stencil, many weights": lambda: ib.image.correlate(
        noise(31, 37, dtype="f8"), noise(12, 13), mode="wrap"
    ),
    "stencil, separable": lambda: ib.image.gaussian_filter(noise(101, 203), 1, mode="constant", cval=np.nan),
    "stencil, separable in any tile": lambda: ib.image.gaussian_filter(noise(101, 203), (1, 2)),
    "task, correlation": lambda: ib.image.correlate(noise(5, 6, 37), noise(2, 3, 4)),
    "stencil, median": lambda: ib.image.median_filter(noise(101, 203), 5, mode="constant", cval=np.nan),
    "stencil, least": lambda: ib.image.binary_erosion(noise(101, 203) > 0),
    "task, running window": lambda: ib.image.maximum_filter(noise(37, 301), (40, 600)),
    "task, extreme of taps": lambda: ib.image.minimum_filter(noise(37, 41), footprint=np.tri(31)),
    "task, interp": lambda: ib.interp(noise(5001), ib.asarray(np.linspace(90, 110, 301)), noise(301)),
    "task, nearest pixels": lambda: ib.image.rotate(noise(37, 41), 20, order=0),
    "task, resampling": lambda: ib.image.rotate(noise(37, 41), 20, order="lanczos3"),
    "task, resampling a volume": lambda: ib.image.affine_transform(
        noise(5, 6, 7, dtype="f8"), np.eye(3) + 0.1
    ),
    "task, zoom over holes": lambda: ib.image.zoom(ib.where(below(9, 41) > 0, noise(37, 41), np.nan), 1.3),
    "task, label": lambda: ib.image.label(noise(5, 9, 131) > 103, np.ones((3, 3, 5)))[0],
    "task, detect_sources": lambda: ib.astro.detect_sources(noise(37, 131), 101, 5)[0],
    "task, distances": lambda: ib.image.distance_transform_edt(noise(5, 9, 37) > 92, return_indices=True),
    "task, region sums": lambda: ib.image.variance(noise(3001), below(5, 3001), [4, 0, 7]),
    "task, region long sums": lambda: ib.image.sum_labels(ib.concatenate([wild(1501), -wild(1501)])),
    "task, region extremes": lambda: ib.image.extrema(noise(37, 41), below(5, 41), [1, 2]),
    "task, source moments": lambda: tuple(
        ib.astro.source_catalog(noise(37, 41), below(5, 37 * 41).reshape(37, 41)).values()
    ),
    "task, Rice tiles coded and decoded": lambda: tiles.round_trip(noise(37, 131, dtype="i2")),
    "task, quantized tiles": lambda: tiles.unquantized(noise(37, 131, dtype="i4"), "f4"),
    "task, cosmic rays": lambda: ib.astro.detect_cosmics(noise(37, 45), variance=9.0),
    "task, solve in registers": lambda: ib.linalg.inv(noise(37, 4, 4) + 9 * ib.eye(4)),
    "task, solve": lambda: ib.linalg.inv(noise(37, 5, 5) + 9 * ib.eye(5)),
    "task, complex solve": lambda: ib.linalg.det(noise(37, 3, 3) + 9j * ib.eye(3)),
    "task, cholesky": lambda: ib.linalg.cholesky(ib.ones((37, 3, 3)) + ib.eye(3)),
    "task, complex cholesky": lambda: ib.linalg.cholesky(ib.ones((37, 3, 3), complex) + ib.eye(3)),
    "task, apertures": lambda: ib.astro.sum_ellipann(
        noise(70, 81), [40.3, 9, 2], 35, [15, 3, 3], 2, 0.5, 0.7, 2, err=noise(70, 81)
    ),
    "task, stars": lambda: alignment.transform(ib, *map(ib.asarray, alignment.frames())),
    "task, overlaps": lambda: alignment.overlaps(ib, noise(17, 19)),
    "histogram, counts": lambda: ib.bincount(below(301, 9001)),
    "histogram, even bins": lambda: ib.histogram(noise(9001), 256),
    "histogram, weights": lambda: ib.bincount(below(301, 9001), noise(9001)),
    "tile_task, FFT of rows and columns": lambda: ib.fft.irfft2(
        ib.fft.rfft2(noise(1001, 30), reproducible=True), reproducible=True
    ),
    "tile_task, FFT of a prime length": lambda: ib.fft.rfft(
        noise(3, 2 * 1511, dtype="f8"), reproducible=True
    ),
    "cuFFT, there and back": lambda: ib.rint(ib.fft.irfft2(ib.fft.rfft2(noise(30, 38, dtype="i2")))),
}


def _results(name: str, device: str) -> list[bytes]:
    with ib.default_device(device):
        result = CASES[name]()
    arrays = result if isinstance(result, tuple) else [result]
    assert all(array.device == device for array in arrays)
    return [array.get().tobytes() for array in arrays]


def check(name: str, device: str = DEVICE) -> None:
    assert _results(name, device) == _results(name, "cpu"), f"{name}: the bits are not the CPU's"


if __name__ == "__main__":
    assert ib.asarray([1, 2], device=DEVICE).tolist() == [1, 2]
    for name in sys.argv[1:]:
        check(name)
    print(FINISHED)
