"""Draws the README's chart, from the figures that `cpu.py --json` wrote."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
from harness import ratio_text

HEADLINES = [
    "`>f4` from the host, as float32",
    "exact `sum`, float32",
    "exact `sum` of each row",
    "`a + b`",
    "fused calibration",
    "exact `nanstd`, 1% NaN",
    "`standard_normal`, float64",
    "`sigma_clipped_stats`",
    "clipped `combine` of 16 frames",
    "`nanmedian` down 16 frames",
    "`gaussian_filter`, 2048² float32, sigma 2",
    "`label`, 4096² star field, 8-connected",
    "`sum_circle`, 20,000 of radius 5",
    "20 frames of 2048², from files to catalogue",
    "`a @ b`, 1024² float32",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    by_title = {row["title"]: row for row in json.loads(arguments.figures.read_text())}
    rows = [by_title[title] for title in HEADLINES]
    figure, axes = plt.subplots(figsize=(10, 4.6), layout="constrained")
    bars = axes.barh(
        [row["title"].replace("`", "") for row in rows],
        [row["ratio"] - 1 for row in rows],
        left=1,
        color=["tab:blue" if row["ratio"] >= 1 else "tab:red" for row in rows],
    )
    axes.bar_label(bars, [f"{ratio_text(row['ratio'])}× {row['peer']}" for row in rows], padding=4)
    # The label of a loss needs room on the left.
    lowest = min(0.9 if row["ratio"] >= 1 else row["ratio"] / 6 for row in rows)
    axes.set(
        xscale="log",
        xlim=(lowest, 1500),
        xlabel="speed-up over the fastest peer, on two CPU cores",
    )
    axes.set_xticks(ticks := [1, 2, 5, 10, 20, 50, 100], [f"{tick}×" for tick in ticks])
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(arguments.picture, dpi=100)
