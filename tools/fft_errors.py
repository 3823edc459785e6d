"""Measures the default device's transforms against NumPy's in long double, for docs/guide/fft.md."""

import argparse
from collections.abc import Iterator
from typing import Any

import isobit as ib
import numpy as np
from isobit.fft._error_bound import relative_bound

SHAPES = [(64,), (127,), (1009,), (61 * 67,), (2**20,), (100, 100), (1024, 1024), (509, 521), (30, 40, 50)]


def inputs(shape: tuple[int, ...]) -> Iterator[Any]:
    """Noise, and data whose rounding errors do not average out."""
    rng, place = np.random.default_rng(0), np.indices(shape).sum(0)
    yield from (rng.random(shape), rng.normal(size=shape), np.full(shape, 0.1), (place == 1) / 3)
    yield np.where(np.arange(place.size).reshape(shape), 0.49 * 2.0**-23, 1)  # each addition loses a term
    yield np.cos(2 * np.pi * 3 / shape[-1] * place)
    yield rng.normal(size=shape) * 10.0 ** rng.integers(-15, 15, shape)


def errors(host: Any, want: Any, **options: bool) -> tuple[float, float, float]:
    """The relative error in eps, the bound on that, and the worst element's share of its bound."""
    x, eps = ib.asarray(host), np.finfo(host.dtype).eps
    error, norm = ib.fft.fftn(x, **options).get() - want, np.linalg.norm(want)
    bound = ib.fft.error_bound(x) / 2
    allowed = relative_bound(host.shape, host.dtype) / eps
    return np.linalg.norm(error) / norm / eps, allowed, abs(error).max() / bound


def worst(shape: tuple[int, ...], reproducible: bool = False) -> Any:
    """The largest `errors` of any input: a row each for float32, `precise=True` and float64."""
    single, precise, double = [], [], []
    for values in inputs(shape):
        host = values.astype(np.float32)
        want = np.fft.fftn(host.astype(np.longdouble))
        single.append(errors(host, want, reproducible=reproducible))
        precise.append(errors(host, want, precise=True, reproducible=reproducible))
        double.append(errors(host.astype(np.float64), want, reproducible=reproducible))
    return np.array([single, precise, double], float).max(axis=1)


def row(shape: tuple[int, ...], worst: Any) -> str:
    cells = [f"{worst[0, 1]:.3g}", *(f"{e:.2f}" for e in worst[:, 0]), f"{worst[:, 2].max():.1%}"]
    return f"| {' × '.join(map(str, shape))} | {' | '.join(cells)} |"


def example(reproducible: bool, seeds: int = 200) -> str:
    seen = []
    for seed in range(seeds):
        host = np.random.default_rng(seed).random((100, 100), np.float32)
        x = ib.asarray(host)
        error = abs(
            ib.fft.fft2(x, reproducible=reproducible).get() - np.fft.fft2(host.astype(np.longdouble))
        ).max()
        seen.append((error, ib.fft.error_bound(x), ib.fft.error_bound(x) / error))
    low, middle, high = np.percentile(np.array(seen, float), [0, 50, 100], axis=0)
    return "\n".join(
        f"{title}: {middle[k]:.3g} ({low[k]:.3g} to {high[k]:.3g})"
        for k, title in enumerate(["largest error", "error_bound", "their ratio"])
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reproducible", action="store_true", help="measure isobit's own FFT")
    reproducible = parser.parse_args().reproducible
    if np.finfo(np.longdouble).eps >= np.finfo(np.float64).eps:
        raise SystemExit("this platform's long double is no wider than its double")
    print(f"On {ib.zeros(0).device}; the worst of seven inputs, in eps of the result's norm\n")
    print("| shape | bound | float32 | `precise=True` | float64 | worst element, of its bound |")
    print("|---|---|---|---|---|---|")
    for shape in SHAPES:
        print(row(shape, worst(shape, reproducible)), flush=True)
    print(f"\n100 × 100 uniform float32, median and range of 200 seeds\n{example(reproducible)}")
