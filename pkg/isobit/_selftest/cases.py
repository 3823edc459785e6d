"""The work of the self-test. After any change here, run `make digests`."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import isobit as ib

from . import (
    alignment,
    cosmic_rays,
    fourier,
    inputs,
    labels,
    linear_algebra,
    linear_filters,
    measurements,
    morphology,
    photometry,
    products,
    resampling,
    special,
    stacking,
    tiles,
)
from .case import Case, Work, call
from .inputs import COMPLEXES, DTYPES, FLOATS, INTEGERS, Host

LONG = 70_001  # enough for several threads, and for three levels of a scan


def _takes(ufunc: Any, hosts: tuple[Host, ...]) -> bool:
    try:
        ufunc(*(ib.empty(0, host.dtype, device="cpu") for host in hosts))
    except TypeError:
        return False
    return True


def _elementwise() -> Iterator[Case]:
    for (name, ufunc), dtype in itertools.product(ib._core.ufuncs.items(), DTYPES):
        a, b = inputs.awkward_pairs(dtype, "int32" if name == "ldexp" else dtype)
        if name == "power" and dtype in INTEGERS:
            b = np.maximum(b, 0)
        hosts = {1: (inputs.awkward(dtype),), 2: (a, b), 3: (np.roll(a, 700), a, b)}[ufunc.nin]
        if _takes(ufunc, hosts):
            yield Case(name, dtype, call(name), hosts)


def _casts() -> Iterator[Case]:
    for source, target in itertools.product(DTYPES, repeat=2):
        if np.dtype(source).kind != "c" or np.dtype(target).kind in "bc":
            yield Case(f"cast to {target} from", source, call("astype", target), (inputs.awkward(source),))
    for dtype in DTYPES:
        swapped = inputs.any_bits(dtype, LONG).view(np.dtype(dtype).newbyteorder())
        yield Case("big-endian, strided", dtype, call("asarray"), (swapped[::-2],))


def _verdicts(work: Work) -> Work:
    """For each element by itself, whether the work has no right result."""

    def fails(xp: Any, *operands: Any) -> bool:
        try:
            with xp.unchecked_integers(False):
                work(xp, *operands)
        except FloatingPointError:
            return True
        return False

    return lambda xp, *arrays: xp.asarray(
        [fails(xp, *(x[k : k + 1] for x in arrays)) for k in range(len(arrays[0]))]
    )


def _checks() -> Iterator[Case]:
    for dtype in INTEGERS:
        values = inputs.specials(dtype)
        a, b = np.repeat(values, len(values)), np.tile(values, len(values))
        for name in "add", "subtract", "multiply", "floor_divide", "lcm":
            yield Case(f"checked {name}", dtype, _verdicts(call(name)), (a, b))
        yield Case("checked power", dtype, _verdicts(call("power")), (a, np.maximum(b, 0)))
        for name in "negative", "absolute":
            yield Case(f"checked {name}", dtype, _verdicts(call(name)), (values,))
        for source in "int64", "uint32", "float32":
            yield Case(
                f"checked cast from {source} to",
                dtype,
                _verdicts(call("astype", dtype)),
                (inputs.specials(source),),
            )


def _calibrate(xp: Any, raw: Any, flat: Any) -> Any:
    return xp.fuse(lambda raw, flat: np.where(np.isfinite(raw), (raw * 0.1 - 3) / flat, 0))(raw, flat)


def _largest_of_three(xp: Any, a: Any, b: Any) -> Any:
    return xp.fuse(lambda a, b, c: np.maximum(np.maximum(-a, b), c))(a, b, b[::-1])


def _widened_absolute(xp: Any, a: Any) -> Any:
    return xp.fuse(lambda a: abs(a).astype("int32"))(a)


def _formulas() -> Iterator[Case]:
    # Two programs that NVIDIA's assembler gets wrong unless the kernel guards against it.
    yield Case("largest of three", "int32", _largest_of_three, inputs.awkward_pairs("int32", "int32"))
    yield Case("widened absolute", "int16", _widened_absolute, (inputs.specials("int16"),))
    for dtype in FLOATS:
        tiny, pairs = float(np.finfo(dtype).smallest_subnormal), inputs.awkward_pairs(dtype, dtype)
        yield Case("fuse", dtype, _calibrate, pairs)
        yield Case("tiny scalar", dtype, call("add", tiny), (inputs.awkward(dtype),))
        yield Case("tiny list", dtype, call("asarray", [tiny, 0.1], dtype))
        yield Case("isclose", dtype, call("isclose", atol=tiny), pairs)
        yield Case("arange", dtype, call("arange", 0.1, 9, 0.7, dtype))
        yield Case("linspace", dtype, call("linspace", 0.1, 9, 77, dtype=dtype))
        for name, step in itertools.product(["fftfreq", "rfftfreq"], [0.1, 1e41, 1e305]):
            yield Case(f"{name} {step}", dtype, call(f"fft.{name}", 1001, step, dtype=dtype))


def _assign(xp: Any, x: Any, places: Any) -> Any:
    result = xp.zeros(5000, x.dtype)
    result[places] = x
    return result


def _add_at(xp: Any, x: Any, places: Any) -> Any:
    result = xp.zeros(5000, x.dtype)
    xp.add.at(result, places, x)
    return result


def _look_up(xp: Any, table: Any, y: Any, x: Any) -> Any:
    return xp.fuse(lambda t, y, x: np.where(x + y < 0, t[y, x], t[x, -1 - y]))(table[::-1], y, x)


def _indexing() -> Iterator[Case]:
    places, mask = inputs.below(5000, LONG), inputs.any_bits("bool", LONG)
    rows, columns = (places % 70).astype("int16"), places // 72 - 70
    for dtype in DTYPES:
        x = inputs.repeating(dtype, LONG)
        yield Case("gather", dtype, lambda xp, x, places: x[places], (x, places))
        yield Case(
            "fused lookup", dtype, _look_up, (inputs.ordinary(dtype, 4900).reshape(70, 70), rows, columns)
        )
        yield Case("mask", dtype, lambda xp, x, mask: x[mask], (x, mask))
        yield Case("transposed copy", dtype, lambda xp, x: x[1:].reshape(250, -1).T.copy(), (x,))
        yield Case("nonzero", dtype, call("nonzero"), (x,))
        yield Case("assign", dtype, _assign, (x, places))
        yield Case("add.at", dtype, _add_at, (inputs.ordinary(dtype, LONG), places))


def _reductions() -> Iterator[Case]:
    shape = (67, 1100)
    size = math.prod(shape)
    for dtype, axis in itertools.product(DTYPES, [None, 0, 1]):
        tame = inputs.ordinary(dtype, size).reshape(shape)
        wild = inputs.finite(inputs.any_bits(dtype, size)).reshape(shape)
        for name in ["sum", "mean", "nanstd", "cumsum"]:
            yield Case(f"{name} axis={axis} tame", dtype, call(name, axis=axis), (tame,))
        for name in ["sum", "mean", "nanstd", "min", "max", "argmax"]:
            yield Case(f"{name} axis={axis} wild", dtype, call(name, axis=axis), (wild,))
        yield Case(f"any axis={axis}", dtype, call("any", axis=axis), (tame * (tame[0] == 0) * tame[::-1],))
        factors = 1 + tame / 1024 if dtype in FLOATS + COMPLEXES else wild | wild.dtype.type(1)
        yield Case(f"prod axis={axis}", dtype, call("prod", axis=axis), (factors,))
    for dtype in INTEGERS + FLOATS:
        a, b = (inputs.ordinary(dtype, 2700, seed).reshape(9, 300) for seed in (1, 2))
        yield Case("matmul", dtype, call("matmul"), (a, b.T))


def _statistics() -> Iterator[Case]:
    works = {
        "nanmedian": call("nanmedian", axis=0),
        "nanquantile": call("nanquantile", [0.1, 0.7], axis=0),
        "sigma_clipped_stats": call("stats.sigma_clipped_stats", sigma=1.7, axis=0),
        "sigma_clip": call("stats.sigma_clip", 2, stdfunc="mad_std", axis=0, return_bounds=True),
    }
    # Lines of each length take another way to their order statistics.
    for dtype, length in itertools.product(FLOATS, [7, 16, 100, 17_000]):
        stack = inputs.sky(dtype, 34_000 // length * length).reshape(length, -1)
        for name, work in works.items():
            yield Case(f"{name} of {length}", dtype, work, (stack,))
        if length <= 100:
            work = call("stats.combine", sigma=2, weights=range(1, length + 1), stdfunc="std")
            yield Case(f"combine of {length}", dtype, work, (stack,))
            work = call("stats.combine", sigma=2, weights=range(1, length + 1))
            yield Case(f"forward search of {length}", dtype, work, (stack[:, : 2000 // length],))
    for dtype, size in itertools.product([*FLOATS, "int16"], [3, 9]):
        image = inputs.repeating(dtype, 1200).reshape(30, 40)
        yield Case(f"median_filter of {size}", dtype, call("image.median_filter", size), (image,))


def _sorting() -> Iterator[Case]:
    for dtype in DTYPES:
        long, short = inputs.repeating(dtype, LONG), inputs.repeating(dtype, 6500).reshape(50, 130)
        for name in ("sort", "argsort"):
            yield Case(f"{name} long", dtype, call(name), (long,))
            yield Case(f"{name} short", dtype, call(name, descending=True), (short,))
        yield Case("partition", dtype, call("partition", 30_000), (long,))
        yield Case("searchsorted", dtype, call("searchsorted"), (inputs.in_order(long[:999]), short))
        yield Case("unique_all", dtype, call("unique_all"), (short,))
        yield Case("isin", dtype, call("isin"), (short, long[:300]))
    for dtype in FLOATS:
        x = inputs.ordinary(dtype, LONG)
        yield Case("interp", dtype, call("interp"), (x, inputs.in_order(x[:300]), x[300:600]))


def _weighted_histogram(xp: Any, x: Any, weights: Any) -> Any:
    return xp.histogram(x, 9, weights=weights)


def _counts() -> Iterator[Case]:
    places = inputs.below(5000, LONG)
    yield Case("bincount", "int64", call("bincount"), (places,))
    for dtype in FLOATS:
        x, weights = inputs.ordinary(dtype, LONG), inputs.finite(inputs.repeating(dtype, LONG))
        tiny = abs(x) * np.finfo(dtype).smallest_subnormal
        yield Case("weighted bincount", dtype, call("bincount"), (places, weights))
        yield Case("weighted histogram", dtype, _weighted_histogram, (x, weights))
        yield Case("histogram", dtype, call("histogram", 17, density=True), (x,))
        yield Case("tiny histogram", dtype, call("histogram", 3), (tiny,))
        yield Case("histogram2d", dtype, call("histogram2d"), (x, x[::-1]))


def _draw(name: str, *last: object, **options: object) -> Work:
    return lambda xp, *arrays: getattr(xp.random.default_rng(1).advance(3), name)(*arrays, *last, **options)


def _random() -> Iterator[Case]:
    a, b = inputs.spread(10, 9001), inputs.spread(10, 9001, 2)
    for dtype in INTEGERS + FLOATS:
        yield Case("uniform", dtype, _draw("uniform", 3, 100, LONG, dtype))
    for dtype in FLOATS:
        tiny = float(np.finfo(dtype).smallest_subnormal)
        yield Case("tiny uniform", dtype, _draw("uniform", tiny, 9 * tiny, 999, dtype))
    for dtype in FLOATS[1:]:
        yield Case("standard_normal", dtype, _draw("standard_normal", LONG, dtype))
        yield Case("standard_exponential", dtype, _draw("standard_exponential", LONG, dtype))
        yield Case("gamma", dtype, _draw("gamma", dtype=dtype), (a, b))
        yield Case("beta", dtype, _draw("beta", dtype=dtype), (a, b))
    means = inputs.spread(59, 9001)
    yield Case("poisson", "int64", _draw("poisson"), (means,))
    yield Case("binomial", "int64", _draw("binomial"), (np.ceil(means), inputs.below(1000, 9001) / 999))
    yield Case("permutation", "int64", _draw("permutation", 3000))
    good, bad = np.ceil(inputs.spread(20, 9001)), np.ceil(inputs.spread(20, 9001, 2))
    urns = good, bad, np.floor((good + bad) * inputs.below(1000, 9001, 4) / 999)
    yield Case("hypergeometric", "int64", _draw("hypergeometric"), tuple(x.astype(np.int64) for x in urns))
    yield Case("geometric", "int64", _draw("geometric"), (inputs.spread(25, 9001) / 2**25,))
    yield Case("zipf", "int64", _draw("zipf"), (1.375 + a,))
    yield Case("vonmises", "float64", _draw("vonmises"), (a, b))
    yield Case("noncentral_f", "float64", _draw("noncentral_f"), (a + 0.125, b + 0.125, a[::-1]))
    yield Case("wald", "float64", _draw("wald"), (a, b))
    yield Case("dirichlet", "float64", _draw("dirichlet", [0.25, 1, 7], size=3001))
    yield Case("multinomial", "int64", _draw("multinomial", 200, [0.5, 0.03125, 0.46875], size=3001))
    covariance = [[2, 1, -1], [1, 3, 0.5], [-1, 0.5, 1]]
    yield Case(
        "multivariate_normal", "float64", _draw("multivariate_normal", [1, 2, 3], covariance, size=3001)
    )


def _transforms() -> Iterator[Case]:
    for dtype, shape in itertools.product(FLOATS[1:] + COMPLEXES, [(4096,), (1009,), (60, 98), (5, 6, 7)]):
        x, axes = inputs.ordinary(dtype, math.prod(shape)).reshape(shape), range(len(shape))
        on_cpu = ib.asarray(x, device="cpu")
        for name in ["rfftn"] if dtype in FLOATS else ["fftn", "irfftn"]:
            # These are the terms of error_bound, for one transform against the true one.
            tolerance = ib.fft.error_bound(on_cpu) / (1 if name == "irfftn" else 2)
            work = call(f"fft.{name}", shape, axes, "forward" if name == "irfftn" else "backward")
            yield Case(f"{name} {'x'.join(map(str, shape))}", dtype, work, (x,), tolerance)


FAMILIES = {
    "elementwise": _elementwise,
    "casts": _casts,
    "checks": _checks,
    "formulas": _formulas,
    "special": special.cases,
    "indexing": _indexing,
    "reductions": _reductions,
    "products": products.cases,
    "solvers": linear_algebra.solvers,
    "decompositions": linear_algebra.decompositions,
    "statistics": _statistics,
    "sorting": _sorting,
    "counts": _counts,
    "linear filters": linear_filters.cases,
    "morphology": morphology.cases,
    "resampling": resampling.cases,
    "labels": labels.cases,
    "measurements": measurements.cases,
    "tiles": tiles.cases,
    "photometry": photometry.cases,
    "cosmic rays": cosmic_rays.cases,
    "alignment": alignment.cases,
    "stacking": stacking.cases,
    "random": _random,
    "transforms": _transforms,
    "reproducible FFT": fourier.cases,
}


def of(family: str) -> list[Case]:
    cases: list[Case] = ib._core.call_in_ieee_mode(list, FAMILIES[family]())
    return cases
