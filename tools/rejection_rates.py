"""Print the table of docs/guide/statistics.md: what each rule of `combine` rejects at sigma=3."""

import isobit as ib
import numpy as np

FRAMES, PIXELS = (3, 4, 5, 7, 8, 16, 32), 100_000
RULES = {"default": {}, '`stdfunc="std"`': {"stdfunc": "std"}, '`stdfunc="mad_std"`': {"stdfunc": "mad_std"}}
OUTLIERS = {
    "a lone ray of 1000 stds": (1, 1000),
    "a lone ray of 20 stds": (1, 20),
    "two rays of 1000 stds": (2, 1000),
}


def noise(frames):
    return np.random.default_rng(frames).standard_normal((frames, PIXELS))


def clean_values_rejected(frames, options):
    count = ib.stats.combine(ib.asarray(noise(frames)), sigma=3, **options).count
    return f"{1 - count.mean().item() / frames:.2%}"


def outliers_rejected(frames, options, rays, size):
    if 2 * rays >= frames:
        return ""
    stack = noise(frames)
    stack[:rays] += size
    image = ib.stats.combine(ib.asarray(stack), sigma=3, **options).image.get()
    return f"{np.mean(image < stack[rays:].mean(0) + size / frames / 2):.2%}"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    row("Rule", "Rejected among this many frames", *FRAMES)
    print("|---" * (2 + len(FRAMES)) + "|")
    for rule, options in RULES.items():
        row(rule, "clean values", *(clean_values_rejected(n, options) for n in FRAMES))
        for title, outliers in list(OUTLIERS.items())[: 1 if options else None]:
            row("", title, *(outliers_rejected(n, options, *outliers) for n in FRAMES))
