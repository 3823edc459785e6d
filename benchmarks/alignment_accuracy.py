"""The guide's table of how often `find_transform` refuses seeded scenes, and how far off its answers are."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import isobit as ib
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import star_scenes as scenes

Scene = tuple[Any, Any, scenes.Truth, tuple[int, int]]


def _motion(rng: np.random.Generator, shape: tuple[int, int], shear: float = 0) -> scenes.Truth:
    shift = rng.uniform(-0.15, 0.15, 2) * shape
    return scenes.motion(shape, rng.uniform(0, 360), shift, mirrored=rng.random() < 0.25, shear=shear)


def lists(
    rng: np.random.Generator, count: int, jitter: float, shear: float = 0, related: bool = True
) -> Scene:
    shape = (1000, 1400)
    truth, (points, fluxes) = _motion(rng, shape, rng.uniform(0, shear)), scenes.field(rng, shape, count)
    reference = scenes.star_list(rng, points, fluxes, shape, jitter)
    if not related:
        points, fluxes = scenes.field(rng, shape, count)
    return reference, scenes.star_list(rng, truth.apply(points), fluxes, shape, jitter), truth, shape


def frames(rng: np.random.Generator, faintest: float, cluster: float = 0, related: bool = True) -> Scene:
    shape, pair = (256, 320), []
    truth, (points, fluxes) = _motion(rng, shape), scenes.field(rng, shape, 80, cluster)
    for is_moving in False, True:
        if not related:
            points, fluxes = scenes.field(rng, shape, 80, cluster)
        places, depth = truth.apply(points) if is_moving else points, faintest * rng.uniform(0.5, 2)
        frame = scenes.exposure(rng, places, fluxes, shape, rng.uniform(1.5, 4.5), depth)
        scenes.add_cosmic_rays(rng, frame, 30)
        frame += rng.uniform(-2, 2) * np.arange(shape[1])
        frame[rng.random(shape) < 0.01] = np.nan
        pair.append(frame)
    scenes.add_hot_pixels(pair, int(rng.integers(1000)), 300)
    return ib.asarray(pair[0]), ib.asarray(pair[1]), truth, shape


KINDS: list[tuple[str, int, Callable[[np.random.Generator], Scene]]] = [
    ("Frames with 80 stars", 80, partial(frames, faintest=4000)),
    ("The same, 5 times fainter", 60, partial(frames, faintest=800)),
    ("The same, mostly saturated", 30, partial(frames, faintest=1e6)),
    ("The same, with a cluster of 400", 30, partial(frames, faintest=4000, cluster=5)),
    ("Unrelated frames", 30, partial(frames, faintest=4000, related=False)),
    ("Lists of 300 stars, each off by 0.05 pixel", 100, partial(lists, count=300, jitter=0.05)),
    ("Lists of 30, off by 0.03", 200, partial(lists, count=30, jitter=0.03)),
    (
        "Lists of 100, off by 0.03, with a shear of up to 0.3 pixel",
        200,
        partial(lists, count=100, jitter=0.03, shear=7e-4),
    ),
    ("Unrelated lists of 40", 200, partial(lists, count=40, jitter=0.03, related=False)),
    ("Lists of 40, with such a shear", 200, partial(lists, count=40, jitter=0.03, shear=7e-4)),
]

if __name__ == "__main__":
    print("| Scenes | Tried | Refused | Median error | Worst | Over 0.1 |\n|---|---|---|---|---|---|")
    for kind, (title, tried, make) in enumerate(KINDS):
        errors = []
        for seed in range(tried):
            reference, moving, truth, shape = make(np.random.default_rng([kind, seed]))
            try:
                errors.append(scenes.corner_error(ib.astro.find_transform(reference, moving), truth, shape))
            except ValueError:
                continue
        sizes = f"{np.median(errors):.3f} | {max(errors):.3f}" if errors else " | "
        print(
            f"| {title} | {tried} | {tried - len(errors)} | {sizes} | {sum(e > 0.1 for e in errors)} |",
            flush=True,
        )
