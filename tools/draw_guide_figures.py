"""Draws the pictures of the guide into docs/figures: all of them, or those named."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import isobit as ib
import matplotlib.pyplot as plt
import numpy as np

FOLDER = Path(__file__).parents[1] / "docs" / "figures"
SKY, NOISE = 200.0, 14.0

Panels = dict[str, Any]  # for each title an image, or an image and the options of `imshow`


def star_field(side: int = 128) -> ib.Array:
    """Stars and a faint galaxy, with photon noise, as float32."""
    rng, (y, x) = np.random.default_rng(4), np.indices((side, side))
    light = SKY + 90 * np.exp(-np.hypot((y - 0.62 * side) / 5, (x - 0.35 * side + (y - 0.62 * side)) / 13))
    for cy, cx in rng.uniform(0, side, (side * side // 400, 2)):
        light += 60 * (1 + min(rng.pareto(1), 60)) * np.exp(-((y - cy) ** 2 + (x - cx) ** 2) / (2 * 1.4**2))
    return ib.asarray(rng.poisson(light).astype(np.float32))


def draw(name: str, panels: Panels) -> None:
    """Side by side. By default each is stretched about the sky, and NaN is red."""
    figure, row = plt.subplots(1, len(panels), figsize=(2.1 * len(panels), 2.35), layout="constrained")
    grey = plt.get_cmap("gray", 64).with_extremes(bad="tab:red")
    for axes, (title, panel) in zip(np.atleast_1d(row), panels.items(), strict=True):
        image, options = panel if isinstance(panel, tuple) else (panel, {})
        stretch = {"cmap": grey, "vmin": SKY - 3 * NOISE, "vmax": SKY + 10 * NOISE}
        axes.imshow(np.asarray(image), origin="lower", interpolation="nearest", **stretch | options)
        axes.set_title(title, fontsize=9)
        axes.set_axis_off()
    figure.savefig(FOLDER / f"{name}.png", dpi=90, pil_kwargs={"optimize": True})
    plt.close(figure)


def filters() -> Panels:
    field = star_field()
    field[:, 90] = field[30:36, 20:27] = np.nan
    return {
        "a frame, with NaN in red": field,
        "gaussian_filter(frame, 2)": ib.image.gaussian_filter(field, 2),
        "uniform_filter(frame, 9)": ib.image.uniform_filter(field, 9),
        "sobel(frame)": (ib.image.sobel(field), {"vmin": -400, "vmax": 400}),
    }


def morphology() -> Panels:
    field = star_field() + ib.linspace(0, 6 * NOISE, 128, dtype=ib.float32)
    field[ib.asarray(np.random.default_rng(1).random(field.shape) < 0.01)] = 1000
    median = ib.image.median_filter(field, 3)
    peaks = ib.image.white_tophat(median, 15)
    return {
        "a frame, with hot pixels": field,
        "m = median_filter(frame, 3)": median,
        "t = white_tophat(m, 15)": (peaks, {"vmin": -2 * NOISE, "vmax": 11 * NOISE}),
        "binary_opening(t > 30)": (ib.image.binary_opening(peaks > 30), {"vmin": 0, "vmax": 1}),
    }


def labels() -> Panels:
    field = star_field()
    sources, _ = ib.astro.detect_sources(ib.image.gaussian_filter(field, 1), SKY + 1.5 * NOISE, 5)
    colours = {"cmap": plt.get_cmap("tab10").with_extremes(bad="black"), "vmin": 0, "vmax": 10}
    distances = ib.image.distance_transform_edt(sources == 0)
    return {
        "a frame": field,
        "its labels": (ib.where(sources, sources % 10, np.nan), colours),
        "distance_transform_edt": (distances, {"vmin": 0, "vmax": 25}),
    }


def resampling() -> Panels:
    field = star_field()
    field[30:36, 20:27] = np.nan
    return {
        "a frame, with NaN in red": field,
        "rotate(frame, 20)": ib.image.rotate(field, 20),
        "zoom(frame[16:48, 8:40], 4)": ib.image.zoom(field[16:48, 8:40], 4),
        "block_reduce(frame, 4, mean)": ib.image.block_reduce(field, 4, ib.mean),
    }


def alignment() -> Panels:
    sky = star_field(256)
    reference, moving = sky[48:208, 48:208], ib.image.rotate(sky, 140, reshape=False)[60:200, 60:220]
    found = ib.astro.find_transform(reference, moving)
    aligned = ib.image.affine_transform(moving, found.matrix, found.offset, reference.shape)
    return {"reference": reference, "moving": moving, "moving, after the transform": aligned}


FIGURES: list[Callable[[], Panels]] = [
    alignment,
    labels,
    filters,
    morphology,
    resampling,
]

if __name__ == "__main__":
    by_name = {figure.__name__: figure for figure in FIGURES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(by_name))
    for name in parser.parse_args().names or by_name:
        draw(name, by_name[name]())
