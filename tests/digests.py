"""Prints a digest of every op's results, so that builds, devices and settings can be compared."""

import argparse
import contextlib
import hashlib
import itertools
import json
import re
import warnings
from functools import partial

import fp_mode
import isobit as ib
import numpy as np
import sorting_digests
from support import DTYPES, FLOATS, INTEGERS, awkward, operands, ordinary, random_bits


def draw(dtype, low=3, high=100):
    return ib.random.default_rng(1).uniform(low, high, 70_001, dtype)


def distributed(name, dtype, *parameters):
    return getattr(ib.random.default_rng(1).advance(3), name)(*parameters, dtype=dtype)


def robust_cases():
    """Lanes of each length take another way to their order statistics."""
    works = {
        "nanmedian": partial(ib.nanmedian, axis=0),
        "nanquantile": partial(ib.nanquantile, q=[0.1, 0.7], axis=0),
        "clipped stats": lambda x: ib.stack(ib.stats.sigma_clipped_stats(x, sigma=1.7, axis=0)),
        "clipping bounds": lambda x: ib.stack(
            ib.stats.sigma_clip(x, 2, cenfunc="mean", stdfunc="mad_std", axis=0, return_bounds=True)[1:]
        ),
        "combine": lambda x: ib.stats.combine(x[:99], sigma=2, weights=range(1, len(x[:99]) + 1)).image,
    }
    for name, dtype, length in itertools.product(works, FLOATS, [7, 16, 100, 17_000]):
        values = np.concatenate([awkward(dtype), ordinary(dtype, 34_000 - len(awkward(dtype)))])
        yield (
            f"{name} {dtype} {length}",
            works[name],
            [values[: values.size // length * length].reshape(length, -1)],
        )


def image_cases():
    for dtype, size in itertools.product([*FLOATS, np.dtype("int16")], [3, (2, 4), 9]):
        values = np.concatenate([awkward(dtype), ordinary(dtype, 1200)])[:1200]
        image = np.random.default_rng(0).permutation(values).reshape(30, 40)
        yield f"median_filter {dtype} {size}", partial(ib.image.median_filter, size=size), [image]
    for name, dtype, d in itertools.product(["fftfreq", "rfftfreq"], FLOATS, [0.1, 1e41, 1e305]):
        yield f"{name} {dtype} {d}", partial(getattr(ib.fft, name), 1001, d, dtype=dtype), []


def cases():
    """Yield a name, a function and its host arguments."""
    for (name, ufunc), dtype in itertools.product(ib._core.ufuncs.items(), DTYPES):
        yield f"{name} {dtype}", ufunc, operands(*[dtype] * ufunc.nin)
    for source, target in itertools.product(DTYPES, repeat=2):
        yield f"{source} to {target}", partial(ib.astype, dtype=target), [awkward(source)]
    for dtype in DTYPES:
        wild = random_bits(dtype, (70 * 2100))
        arrays = {"tame": ordinary(dtype, (70, 2100)), "wild": np.where(np.isfinite(wild), wild, wild[:1])}
        for name, kind, axis in itertools.product(
            ["sum", "mean", "min", "max", "any", "nanstd", "prod", "cumsum", "argmax"], arrays, [None, 0, 1]
        ):
            reduce = partial(getattr(ib, name), axis=axis)
            yield f"{name} {kind} {dtype} {axis}", reduce, [arrays[kind].reshape(70, -1)]
    yield from robust_cases()
    for dtype in INTEGERS + FLOATS:
        yield f"uniform {dtype}", partial(draw, dtype), []
    spread = np.geomspace(1e-3, 1e3, 9001)
    for name, dtype in itertools.product(["normal", "exponential", "gamma", "beta"], FLOATS[1:]):
        hosts = [spread, np.roll(spread, 3000)][: 1 if name == "exponential" else 2]
        yield f"{name} draws {dtype}", partial(distributed, name, dtype), hosts
    for name, hosts in {"poisson": [spread**6], "binomial": [np.ceil(spread**6), spread % 1]}.items():
        yield f"{name} draws", partial(distributed, name, "int64"), hosts
    for dtype in FLOATS:
        tiny = float(np.finfo(dtype).smallest_subnormal)
        yield f"scalars {dtype}", lambda x, tiny=tiny: x * 0.1 + tiny, [awkward(dtype)]
        yield f"isclose {dtype}", partial(ib.isclose, atol=tiny), operands(dtype, dtype)
        yield f"arange {dtype}", partial(ib.arange, 0.1, 9, 0.7, dtype), []
        yield f"tiny range {dtype}", partial(draw, dtype, *np.array([tiny, 9 * tiny], dtype)), []
        yield f"list {dtype}", partial(ib.asarray, [tiny, 0.1], dtype), []
    yield from sorting_digests.cases()
    yield from image_cases()


def digest(function, hosts):
    try:
        return hashlib.sha256(function(*map(ib.asarray, hosts)).get().tobytes()).hexdigest()[:16]
    except (TypeError, ValueError) as error:
        return str(error)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take only each n-th case")
    parser.add_argument("--also", default="$^", help="and those whose name matches this")
    parser.add_argument("--hostile", action="store_true", help="flush subnormals and round upwards")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    chosen = [
        case
        for k, case in enumerate(cases())
        if k % arguments.every == 0 or re.fullmatch(arguments.also, case[0])
    ]
    with fp_mode.hostile() if arguments.hostile else contextlib.nullcontext():
        digests = {name: digest(function, hosts) for name, function, hosts in chosen}
    print(json.dumps(digests))
