"""Measures `image.register` on the frames of tests/support/star_fields.py, for docs/guide/images.md."""

import math
import sys
from pathlib import Path

import isobit as ib
import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support import star_fields

# None of these seeds served to choose a threshold, and no test uses one.
ACCURACY_SEEDS = range(100, 150)
RATE_SEEDS = range(5000, 5020)
WRONG = 0.5  # pixels


def error(reference: np.ndarray, moved: np.ndarray, offset: np.ndarray) -> float:
    """In pixels along the worse axis, or NaN if the pair is refused."""
    try:
        return float(abs(ib.image.register(ib.asarray(reference), ib.asarray(moved)) - offset).max())
    except ValueError:
        return math.nan


def print_accuracy() -> None:
    print(f"Error in pixels along the worse axis, over {len(ACCURACY_SEEDS)} pairs\n")
    print("| scene | median | largest | refused |\n|---|---|---|---|")
    for name, scene in star_fields.SCENES.items():
        errors = np.array([error(*star_fields.pair(seed, **scene)) for seed in ACCURACY_SEEDS])
        figures = f"{np.nanmedian(errors):.3f} | {np.nanmax(errors):.3f} | {np.isnan(errors).sum()}"
        print(f"| {name} | {figures} |", flush=True)


def print_rates(title: str, scenes: dict[str, dict], has_offset: bool) -> None:
    """Where no offset aligns the frames, any answer is wrong."""
    print(
        f"\n{title}\n\n| scene | pairs | right | refused | wrong | largest error |\n|---|---|---|---|---|---|"
    )

    def print_row(name: str, errors: np.ndarray) -> None:
        refused, right = np.isnan(errors).sum(), (errors <= WRONG).sum() if has_offset else 0
        largest = f"{np.fmax.reduce(errors):.2f}" if has_offset else ""
        print(
            f"| {name} | {errors.size} | {right} | {refused} | {errors.size - right - refused} | {largest} |"
        )

    rows = []
    for name, scene in scenes.items():
        rows.append(np.array([error(*star_fields.night(seed, **scene)) for seed in RATE_SEEDS]))
        print_row(name, rows[-1])
    print_row("all", np.concatenate(rows))


if __name__ == "__main__":
    print_accuracy()
    print_rates("Good pairs", star_fields.GOOD, True)
    print_rates("Hard pairs, which may be refused", star_fields.HARD, True)
    print_rates("Pairs that no offset aligns", star_fields.BAD, False)
