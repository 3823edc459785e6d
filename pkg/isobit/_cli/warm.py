"""`python -m isobit warm`: fills the kernel cache with what everyday programs need."""

import importlib.util
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import isobit as ib

from .._runtime import devices, kernel_cache
from .simulation import write_night
from .stack.products import catalog_of, preview_of

DTYPES = ("float32", "float64", "uint16", "int64")
_LONG = 20_000  # a longer line than any that is sorted for its statistics
_FRAMES = (8, 16, 24, 32, 100)  # a stack's kernel serves its own length and the seven below, or all long ones

_ARITHMETIC = (ib.add, ib.subtract, ib.multiply, ib.divide, ib.minimum, ib.maximum, ib.less, ib.greater)
_OF_FLOATS = (ib.sqrt, ib.exp, ib.log, ib.log10, ib.sin, ib.cos, ib.nansum, ib.nanmean, ib.nanstd, ib.nanmax)
_OF_ANY: tuple[Callable[[ib.Array], object], ...] = (
    *(ib.sum, ib.mean, ib.std, ib.min, ib.max, ib.argmin, ib.argmax, ib.cumsum, ib.count_nonzero, ib.nonzero),
    *(ib.median, ib.sort, ib.argsort, ib.histogram, ib.copy, ib.zeros_like, ib.stats.sigma_clipped_stats),
    lambda x: ib.sort(x[:100]),
    lambda x: ib.percentile(x, 90),
    lambda x: ib.where(x > 1, x, 0),
    lambda x: ((x > 1).any(), (x > 1).all(), (x > 1).sum()),
    lambda x: (x.astype(np.float32), x.astype(np.float64)),
    lambda x: x[x > 1],
    lambda x: x[ib.arange(3)],
    lambda x: ib.put(x.copy(), ib.arange(3), 1),
)


def _calls(dtype: np.dtype[np.generic]) -> Iterator[Callable[[], object]]:
    x = ib.asarray(1 + np.arange(_LONG) % 9, dtype)
    for op, other in itertools.product(_ARITHMETIC, (x, 1)):
        yield partial(op, x, other)
    for function in _OF_ANY + (_OF_FLOATS if dtype.kind == "f" else ()):
        yield partial(function, x)
    for frames in _FRAMES:
        stack = x[: 100 * frames].reshape(frames, 100)
        yield partial(ib.median, stack, axis=0)
        yield partial(ib.stats.combine, stack, sigma=3)
    if dtype in (np.float32, np.float64):
        yield lambda: ib.random.default_rng(0).random(9, dtype)
        yield lambda: ib.random.default_rng(0).standard_normal(9, dtype)


def _stack_a_night() -> None:
    """What `python -m isobit stack` runs on a camera's 16-bit frames."""
    with tempfile.TemporaryDirectory() as folder:
        files = write_night(night := Path(folder, "night")).files
        masters: dict[str, Any] = {kind: files[kind] for kind in ("bias", "dark", "flat")}
        combine = partial(ib.fits.combine, sigma=3, weights="noise", offsets="sky", progress=False)
        stack = combine(files["lights"], align="stars", **masters)
        catalog_of(stack).to_table()
        preview_of(stack)
        ib.fits.writeto(night / "stack.fits", stack)
        corner = night / "corner.fits"
        ib.fits.writeto(corner, ib.fits.getdata(files["lights"][0])[:16, :16])
        for frames in _FRAMES:
            combine([corner] * frames).error.get()


def _cached_kernels() -> int:
    return len(list(kernel_cache.folder().glob("*.cubin")))


def run(device: str, dtypes: Sequence[str]) -> None:
    """Compile for one GPU, on every core."""
    start, before = time.perf_counter(), _cached_kernels()
    if (device := devices.resolve(device)) == "cpu":
        raise ValueError("the CPU compiles no kernels: warm needs a GPU")

    def on_device(call: Callable[[], object]) -> None:
        with ib.default_device(device):
            call()

    with ib.default_device(device):
        calls = [call for dtype in dtypes for call in _calls(np.dtype(dtype))]
        if "uint16" in dtypes and importlib.util.find_spec("astropy"):
            calls.insert(0, _stack_a_night)  # the longest goes first
        with devices.interpreter_use("always"):
            ib.ones(1)
    with devices.interpreter_use("never"), ThreadPoolExecutor(ib._core.cpu_info()[0]) as pool:
        list(pool.map(on_device, calls))
    folder = kernel_cache.folder()
    if not (after := _cached_kernels()):
        raise ValueError(f"cannot save kernels in {folder}: check ISOBIT_CACHE_DIR and ISOBIT_CACHE_BYTES")
    seconds = time.perf_counter() - start
    print(f"{folder} has {after} kernels, {max(after - before, 0)} of them new ({seconds:.0f} s).")
