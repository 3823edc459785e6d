"""A night from files to a catalogue on the CPU, beside the same steps with the peers.

Run by itself, it shows how time and peak memory grow with ten times the frames, and ten times the stars.
"""

import logging
import math
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import isobit as ib
import numpy as np
from astropy.io import fits
from harness import Row, time_text

FRAMES, STARS, FWHM = 20, 2000, 3.2
MASTERS = "bias", "dark", "flat"
BOX, THRESHOLD, LEAST_AREA = 64, 5, 5


def write_night(folder: Path, side: int, frames: int = FRAMES, stars: int = STARS) -> list[str]:
    """Dithered frames that turn a little, with cosmic rays, and their master frames."""
    rng, shape = np.random.default_rng(0), (side, side)
    places = rng.uniform(-side / 2, side / 2, stars) + 1j * rng.uniform(-side / 2, side / 2, stars)
    peaks = 40 * 500 ** rng.random(stars) ** 3
    y, x = np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    bias, current, flat = rng.normal(500, 2, shape), rng.exponential(5, shape), 1 - 0.1 * (x * x + y * y)
    fits.writeto(folder / "bias.fits", bias.astype("f4"))
    fits.writeto(folder / "dark.fits", (bias + current).astype("f4"), fits.Header({"EXPTIME": 60}))
    fits.writeto(folder / "flat.fits", (flat / np.median(flat)).astype("f4"))
    paths, near = [str(folder / f"light{k}.fits") for k in range(frames)], np.arange(-7, 8)
    for k, path in enumerate(paths):
        at = places * np.exp(0.02j * k / frames) + complex(*rng.uniform(-10, 10, 2)) + (1 + 1j) * side / 2
        rows, columns = (
            at.imag.astype(int)[:, None, None] + near[:, None],
            at.real.astype(int)[:, None, None] + near,
        )
        distances = abs(columns + 1j * rows - at[:, None, None])
        sky = np.full((side + 200, side + 200), 400, np.float32)
        np.add.at(sky, (rows + 100, columns + 100), peaks[:, None, None] * 16 ** -((distances / FWHM) ** 2))
        light = sky[100:-100, 100:-100] * flat
        frame = light + np.sqrt(light) * rng.standard_normal(shape, np.float32) + bias + current
        frame.flat[rng.integers(frame.size, size=frame.size // 10_000)] = 30_000
        fits.writeto(path, frame.round().astype(np.uint16), fits.Header({"EXPTIME": 60}))
    return paths


def with_isobit(paths: list[str], memory: float | None = None) -> Any:
    masters = {name: Path(paths[0]).with_name(f"{name}.fits") for name in MASTERS}
    stack = ib.fits.combine(paths, sigma=3, align="stars", memory=memory, progress=False, **masters)
    level, rms = ib.astro.background(stack.image, BOX)
    data = stack.image - level
    labels, _ = ib.astro.detect_sources(data, THRESHOLD * rms, LEAST_AREA)
    return ib.astro.source_catalog(data, labels, error=stack.error_for_sums)["segment_flux"]


def with_peers(paths: list[str]) -> Any:
    """fitsio reads, SEP and astroalign match, OpenCV resamples by Lanczos, and ccdproc clips."""
    import astroalign
    import ccdproc
    import cv2
    import fitsio
    import sep
    from astropy.nddata import CCDData

    def brightest_stars(frame: Any) -> Any:
        sky = sep.Background(frame)
        found = sep.extract(frame - sky.back(), 10, err=sky.globalrms, minarea=12, deblend_cont=1)
        return np.column_stack([found["x"], found["y"]])[np.argsort(-found["flux"])]

    logging.getLogger("astropy").setLevel(logging.WARNING)
    _, dark, flat = (fitsio.read(Path(paths[0]).with_name(f"{x}.fits")).astype("f4") for x in MASTERS)
    aligned, reference = [], None
    for path in paths:
        frame = (fitsio.read(path) - dark) / flat
        if reference is None:
            reference = brightest_stars(frame)
        else:
            matrix = astroalign.find_transform(brightest_stars(frame), reference)[0].params[:2]
            frame = cv2.warpAffine(
                frame, matrix, frame.shape[::-1], flags=cv2.INTER_LANCZOS4, borderValue=math.nan
            )
        aligned.append(CCDData(frame, unit="adu", mask=np.isnan(frame)))
    with warnings.catch_warnings(action="ignore"):
        stack = ccdproc.combine(aligned, sigma_clip=True, dtype=np.float32)
    image = np.ascontiguousarray(stack.data)
    sky = sep.Background(image, bw=BOX, bh=BOX)
    options = {"minarea": LEAST_AREA, "filter_kernel": None, "deblend_cont": 1, "clean": False}
    return sep.extract(image - sky.back(), THRESHOLD, err=sky.rms(), **options)["flux"]


def _same_light(ours: Any, theirs: Any) -> bool:
    """The two differ in their kernels, their rejection and the stars at the edges."""
    totals = [np.nansum(np.asarray(fluxes)) for fluxes in (ours, theirs)]
    return math.isclose(len(ours), len(theirs), rel_tol=0.1) and math.isclose(*totals, rel_tol=0.03)


def rows(n: int) -> Iterator[Row]:
    """Frames have at most `n` pixels, and at most 2048 a side."""
    side = min(2 ** ((n.bit_length() - 1) // 2), 2048)
    with tempfile.TemporaryDirectory() as folder:
        paths = cache(lambda: write_night(Path(folder), side, stars=max(STARS * side**2 // 2048**2, 40)))
        yield Row(
            f"{FRAMES} frames of {side}², from files to catalogue",
            lambda: with_isobit(paths()),
            {"SEP, astroalign, OpenCV and ccdproc": lambda: with_peers(paths())},
            _same_light,
        )


def _measure(folder: str, memory: float) -> None:
    """In a process of its own, so that the peak is that of one night."""
    from growth import resident

    paths = sorted(map(str, Path(folder).glob("light*")))
    with ib.default_device("cpu"):
        with_isobit(paths[:3], memory)
        ib.free_cached_memory()
        Path("/proc/self/clear_refs").write_text("5")
        before, start = resident("VmRSS"), time.process_time()
        sources = len(with_isobit(paths, memory))
    print(
        f"| {sources} | {time_text(time.process_time() - start)} | {(resident('VmHWM') - before) >> 20} MiB |"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(_measure(sys.argv[1], float(sys.argv[2])))  # type: ignore[func-returns-value]
    print("| frames of 1024² | stars | `memory` | sources | CPU time | peak |\n|---|---|---|---|---|---|")
    for frames, stars in (10, 300), (100, 300), (10, 3000):
        with tempfile.TemporaryDirectory() as night:
            write_night(Path(night), 1024, frames, stars)
            for budget in 64 << 20, 1 << 30:
                print(f"| {frames} | {stars} | {budget >> 20} MiB ", end="", flush=True)
                subprocess.run([sys.executable, __file__, night, str(budget)], check=True)
