"""Measures `image.register` on the simulated star fields of the tests, for docs/images.md."""

import sys
from pathlib import Path

import isobit as ib
import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import star_fields

SEEDS = range(100, 150)


def error(seed: int, scene: dict[str, float]) -> float:
    reference, moved, offset = star_fields.pair(seed, **scene)
    return float(abs(ib.image.register(ib.asarray(reference), ib.asarray(moved)) - offset).max())


if __name__ == "__main__":
    print(f"Error in pixels along the worse axis, over {len(SEEDS)} pairs\n")
    print("| scene | median | largest |\n|---|---|---|")
    for name, scene in star_fields.SCENES.items():
        errors = [error(seed, scene) for seed in SEEDS]
        print(f"| {name} | {np.median(errors):.3f} | {max(errors):.3f} |", flush=True)
