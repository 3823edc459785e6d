"""Reading and combining FITS files from a warm page cache, beside astropy, fitsio and ccdproc.

Run by itself, it prints the peak memory of `combine` under several budgets.
"""

import logging
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import ccdproc
import fitsio
import isobit as ib
import numpy as np
from astropy.io import fits
from harness import Row, close, equal

FRAMES = 32


def sky(rng: np.random.Generator, side: int) -> Any:
    """Noise with cosmic rays."""
    frame = rng.standard_normal((side, side), np.float32) * 30 + 1000
    frame.flat[rng.integers(frame.size, size=frame.size // 1000)] = 40_000
    return frame


def write_tiles(path: Path, side: int, dtype: Any) -> Path:
    """A row to a tile, as fpack makes them."""
    fits.CompImageHDU(sky(np.random.default_rng(0), side).astype(dtype), quantize_method=1).writeto(path)
    return path


def write_frames(folder: Path, side: int) -> list[str]:
    rng, paths = np.random.default_rng(0), [str(folder / f"frame{k}.fits") for k in range(FRAMES)]
    for path in paths:
        fits.writeto(path, sky(rng, side).astype(np.uint16))
    return paths


def with_astropy(path: Path) -> Any:
    data = fits.getdata(path)
    return data.astype(data.dtype.newbyteorder("="), copy=False)


def with_fitsio(path: Path) -> Any:
    data = fitsio.read(path)
    return data if data.dtype.isnative else data.byteswap(inplace=True).view(data.dtype.newbyteorder("="))


def with_ccdproc(paths: list[str]) -> Any:
    logging.getLogger("astropy").setLevel(logging.WARNING)
    return ccdproc.combine(paths, sigma_clip=True, unit="adu").data


def rows(n: int) -> Iterator[Row]:
    """At 2^25 elements an image is 4096², and a frame 2048²."""
    side = int((n // 2) ** 0.5)
    stored = np.random.default_rng(0).integers(-(2**15), 2**15, (side, side), np.int16)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, data, cards in (
            ("uint16", stored, {"BZERO": 32768}),
            ("scaled int16", stored, {"BSCALE": 0.0457, "BZERO": 1500.3}),
            ("float32", stored.astype(np.float32), {}),
        ):
            hdu, path = fits.PrimaryHDU(data), folder / f"{title}.fits"
            hdu.header.update(cards)
            hdu.writeto(path)
            title, ours = f"`fits.getdata`, {side}² {title}", partial(ib.fits.getdata, path)
            peers = {"astropy": partial(with_astropy, path), "fitsio": partial(with_fitsio, path)}
            yield Row(title, ours, peers, close if "BSCALE" in cards else equal)  # fitsio scales in float64

        for title, dtype in (("uint16", np.uint16), ("dithered float32", np.float32)):
            tiles = cache(partial(write_tiles, folder / f"{title}.fz", side, dtype))
            yield Row(
                f"`fits.getdata`, {side}² {title}, Rice",
                lambda tiles=tiles: ib.fits.getdata(tiles()),
                {
                    "astropy": lambda tiles=tiles: with_astropy(tiles()),
                    "fitsio": lambda tiles=tiles: with_fitsio(tiles()),
                },
            )

        paths = cache(partial(write_frames, folder, side // 2))  # only if a row runs
        yield Row(
            f"`fits.stack`, {FRAMES} × {side // 2}² uint16",
            lambda: ib.fits.stack(paths(), progress=False),
            {"astropy": lambda: np.stack([fits.getdata(path) for path in paths()])},
        )
        yield Row(
            f"clipped `fits.combine`, {FRAMES} × {side // 2}² uint16",
            # ccdproc's rule: one round, about the mean
            lambda: ib.fits.combine(paths(), sigma=3, maxiters=1, cenfunc="mean", progress=False).image,
            {"ccdproc": lambda: with_ccdproc(paths())},
            close,
        )


PEAK = """
import sys, astropy.io.fits, tqdm, isobit as ib

def resident(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) * 1024

before = resident("VmRSS")
ib.fits.combine(sys.argv[2:], sigma=3, memory=int(sys.argv[1]), device="cpu", progress=False)
print(resident("VmHWM") - before)
"""


def print_peaks() -> None:
    """The growth of a fresh process's resident memory, results included."""
    print("| budget | peak | share |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        paths = write_frames(Path(folder), 2048)
        for budget in (64 << 20, 128 << 20, 256 << 20):
            peak = int(subprocess.check_output([sys.executable, "-c", PEAK, str(budget), *paths]))
            print(f"| {budget >> 20} MiB | {peak / 2**20:.0f} MiB | {peak / budget:.0%} |", flush=True)


if __name__ == "__main__":
    print_peaks()
