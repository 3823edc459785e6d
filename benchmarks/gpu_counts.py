"""What GPU work costs, counted on the simulator: `tests/gpusim/run python benchmarks/gpu_counts.py`."""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import isobit as ib
import numpy as np
from isobit.fits._tiles import rice
from scipy import ndimage

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from gpusim import control


@dataclass(frozen=True)
class Card:
    """NVIDIA's published peak rates, each a second. They count a multiply-add as two operations."""

    bytes: float
    float32: float
    float64: float

    @property
    def instructions_a_byte(self) -> float:
        """A multiprocessor issues as many instructions as it can do float32 multiply-adds."""
        return self.float32 / 2 / self.bytes

    @property
    def float64_a_byte(self) -> float:
        return self.float64 / 2 / self.bytes


H100 = Card(3.35e12, 67e12, 34e12)
RTX_4090 = Card(1.008e12, 82.6e12, 82.6e12 / 64)

# On the simulator's 4 multiprocessors, each then has as much to do as one of an H100's 132 with 2^25.
ELEMENTS = 2**20
SIDE = 2**10


@dataclass(frozen=True)
class Case:
    title: str
    work: Callable[..., Any]
    inputs: tuple[Callable[[], Any], ...]
    keeps_tables: bool = False  # then the second call is counted


@dataclass(frozen=True)
class Cost:
    """Of one call. `least` is the bytes of its inputs and its result, and the next three are over that."""

    least: float
    moved: float
    sectors: float
    local: float
    wide: float  # the share of global bytes that go in 16-byte accesses
    instructions: float  # for each element, like `least` and the next
    float64: float
    span: int
    long_divisions: int
    launches: int
    waits: int


@ib.fuse
def calibration(raw: ib.Array, bias: ib.Array, flat: ib.Array) -> ib.Array:
    return ib.where(ib.isfinite(raw), (raw - bias) / flat, 0)


def data(dtype: str, *shape: int, kind: str = "uniform") -> Callable[[], ib.Array]:
    def make() -> ib.Array:
        rng, size = np.random.default_rng(0), shape or ELEMENTS
        kinds: dict[str, Callable[[], Any]] = {
            "uniform": lambda: rng.random(size) * 100,
            "whole": lambda: rng.integers(0, 2**16, size),
            "zero mean": lambda: rng.standard_normal(size),
            "sky": lambda: np.where(rng.random(size) < 0.01, np.nan, 1000 + 10 * rng.standard_t(5, size)),
            "half": lambda: rng.random(size) < 0.5,
        }
        return ib.asarray(kinds[kind]().astype(dtype))

    return make


def case(title: str, work: Callable[..., Any], *inputs: Callable[[], Any]) -> Case:
    return Case(title, work, inputs)


def draw(method: str, dtype: str) -> ib.Array:
    return getattr(ib.random.default_rng(1), method)(ELEMENTS, dtype)


def update_at(op: ib.ufunc, bins: ib.Array, indices: ib.Array, values: ib.Array) -> ib.Array:
    op.at(bins, indices, values)
    return bins


def assign(target: ib.Array, indices: ib.Array, values: ib.Array) -> ib.Array:
    target[indices] = values
    return target


def goals() -> Iterator[Case]:
    """The work that has a goal in docs/reference/gpu-performance.md."""
    single, stack = data("f4"), data("f4", 16, ELEMENTS // 16, kind="sky")
    yield case("`a + b`", ib.add, single, single)
    yield case("`a + b`, uint8", ib.add, data("u1"), data("u1"))
    yield case("`isfinite`", ib.isfinite, single)
    yield case("int16 to float32", lambda x: x.astype("f4"), data("i2"))
    yield case("`exp`", ib.exp, data("f4", kind="zero mean"))
    yield case("fused calibration", calibration, single, single, single)
    for dtype in ("float32", "float64"):
        for kind in ("uniform", "whole", "zero mean"):
            yield case(f"`sum`, {dtype}, {kind}", ib.sum, data(dtype, kind=kind))
    yield case("`nanmedian` of 16 frames", partial(ib.nanmedian, axis=0), stack)
    yield case(
        "`combine` of 16 frames by astropy's rule", partial(ib.stats.combine, sigma=3, stdfunc="std"), stack
    )
    yield case("clipped `combine` of 16 frames", partial(ib.stats.combine, sigma=3), stack)
    wide_stack = data("f8", 16, ELEMENTS // 128, kind="sky")
    yield case("the same in float64", partial(ib.stats.combine, sigma=3), wide_stack)
    yield case(
        "the same, weighted", partial(ib.stats.combine, sigma=3, weights=np.linspace(1, 2, 16)), wide_stack
    )
    for method in ("random", "standard_normal"):
        for dtype in ("float32", "float64"):
            yield case(f"`{method}`, {dtype}", partial(draw, method, dtype))


def transforms() -> Iterator[Case]:
    """Of those by cuFFT, only what isobit adds to its work is counted."""
    side = SIDE // 4
    yield case("`rfft2`", ib.fft.rfft2, data("f4", side, side))
    yield case("`fft2`", ib.fft.fft2, data("c8", side, side))
    yield case("`ifft2`", ib.fft.ifft2, data("c8", side, side))
    yield case("`irfft2`", ib.fft.irfft2, data("c8", side, side // 2 + 1))
    for title, name, operand in (
        ("`fft` of rows", "fft", data("c8", 64, 2048)),
        ("`fft` of 2^17", "fft", data("c8", 2**17)),
        ("`fft` of rows of 1009", "fft", data("c8", 32, 1009)),
        ("`rfft2`", "rfft2", data("f4", 2 * side, 2 * side)),
        ("`irfft2`, complex128", "irfft2", data("c16", side, side + 1)),
    ):
        work = partial(getattr(ib.fft, name), reproducible=True)
        yield Case(f"reproducible {title}", work, (operand,), keeps_tables=True)


def layouts() -> Iterator[Case]:
    square, triples = data("f4", SIDE, SIDE), data("f4", ELEMENTS // 4, 3)
    yield case("`a.T + b`", lambda a, b: a.T + b, square, square)
    yield case("`a[1:] + b[1:]`", ib.add, *[lambda: data("f4")()[1:]] * 2)
    yield case("`a[::2] + 1`", lambda a: a + 1, lambda: data("f4")()[::2])
    yield case("`a[::-1] + 1`", lambda a: a + 1, lambda: data("f4")()[::-1])
    yield case("image + row", ib.add, square, data("f4", SIDE))
    yield case("image + column", ib.add, square, data("f4", SIDE, 1))
    yield case("n × 3 + 3", ib.add, triples, data("f4", 3))
    yield case("n × 3 + 3, uint8", ib.add, data("u1", ELEMENTS // 4, 3), data("u1", 3))
    yield case("copy of (3 × n).T", lambda a: a.T.copy(), data("f4", 3, ELEMENTS // 4))
    yield case("copy of (n × 3).T", lambda a: a.T.copy(), triples)


def reductions() -> Iterator[Case]:
    single, square, triples = data("f4"), data("f4", SIDE, SIDE), data("f4", ELEMENTS // 4, 3)
    down, along = partial(ib.sum, axis=0), partial(ib.sum, axis=1)
    yield case("`sum` of each row", along, square)
    yield case("`sum` of each column", down, square)
    yield case("`sum` of 16 frames", down, data("f4", 16, ELEMENTS // 16))
    yield case("`sum` of 16 frames, float64", down, data("f8", 16, ELEMENTS // 16))
    yield case("`sum` of 3 long rows", along, data("f4", 3, ELEMENTS // 4))
    yield case("`sum` of 3 long columns", down, triples)
    yield case("`sum` of rows of 3", along, triples)
    yield case("`sum` of rows of 64", along, data("f4", ELEMENTS // 64, 64))
    yield case("`sum` of `a[:, :3]` in n × 4", ib.sum, lambda: data("f4", ELEMENTS // 4, 4)()[:, :3])
    yield case("`sum`, uint8", ib.sum, data("u1"))
    yield case("`nanmean`", ib.nanmean, data("f4", kind="sky"))
    yield case("`var`", ib.var, single)
    yield case("`var`, float64", ib.var, data("f8"))
    yield case("`dot`, float64", ib.dot, data("f8"), data("f8"))
    yield case("`max`", ib.max, single)
    yield case("`argmax`", ib.argmax, single)


def passes() -> Iterator[Case]:
    """Work that cannot be done in one pass."""
    single, few = data("f4"), ELEMENTS // 8
    yield case("`cumsum`", ib.cumsum, single)
    yield case("`cumsum` of each column", partial(ib.cumsum, axis=0), data("f4", SIDE, SIDE))
    yield case("`a[mask]`, half kept", lambda a, mask: a[mask], single, data("?", kind="half"))
    yield case("`nonzero`, half kept", ib.nonzero, data("?", kind="half"))
    yield case("`nanmedian` of rows of 16", partial(ib.nanmedian, axis=1), data("f4", 2**13, 16, kind="sky"))
    yield case("`nanmedian` of all", ib.nanmedian, data("f4", kind="sky"))
    yield case("`nanmedian` of 128 frames", partial(ib.nanmedian, axis=0), data("f4", 128, 1024, kind="sky"))
    yield case("`nanmedian` of 256 frames", partial(ib.nanmedian, axis=0), data("f4", 256, 512, kind="sky"))
    by_boxes = partial(ib.stats.sigma_clipped_stats, axis=(1, 3))
    yield case("`sigma_clipped_stats` by 64² boxes", by_boxes, data("f4", 16, 64, 16, 64, kind="sky"))
    yield case("`sigma_clipped_stats` of all", ib.stats.sigma_clipped_stats, data("f4", 2 * few, kind="sky"))
    yield case("`median` of all", ib.median, single)
    yield case("the same of two values", ib.median, lambda: ib.arange(ELEMENTS, dtype="f4") % 2)
    yield case("`median` of all, float64", ib.median, data("f8"))
    yield case("`sort`", ib.sort, single)
    yield case("`sort` of rows of 2048", ib.sort, data("f4", few // 2048, 2048))
    yield case("`histogram`, 256 bins", partial(ib.histogram, bins=256), single)
    yield case("`a[indices] = b`", assign, data("f4", 2**16), data("i8", few, kind="whole"), data("f4", few))
    yield case(
        "`maximum.at`, 1 bin",
        partial(update_at, ib.maximum),
        data("f4", 1),
        lambda: ib.zeros(ELEMENTS, "i8"),
        single,
    )
    for op, bins in (ib.add, 2**16), (ib.add, 4):
        yield case(
            f"`{op.__name__}.at`, {bins} bins",
            partial(update_at, op),
            data("f4", bins),
            lambda bins=bins: data("i8", few, kind="whole")() % bins,
            data("f4", few),
        )


def stencils() -> Iterator[Case]:
    image = data("f4", SIDE // 2, SIDE // 2)
    yield case("`sobel`", ib.image.sobel, image)
    yield case("`correlate`, 5² weights", partial(ib.image.correlate, weights=np.ones((5, 5))), image)
    yield case("`gaussian_filter`, sigma 2", partial(ib.image.gaussian_filter, sigma=2), image)
    for name, size in (
        ("median_filter", 3),
        ("median_filter", 5),
        ("maximum_filter", 3),
        ("maximum_filter", 101),
    ):
        yield case(f"`{name}`, size {size}", partial(getattr(ib.image, name), size=size), image)


def images() -> Iterator[Case]:
    side = SIDE // 4
    rotate = partial(ib.image.rotate, angle=30, reshape=False)
    yield case("`rotate` by 30°, bilinear", partial(rotate, order=1), data("f4", side, side))
    yield case("`rotate` by 30°, cubic spline", rotate, data("f4", side, side))
    yield case(
        "`label`, half set", lambda mask: ib.image.label(mask)[0], data("?", 2 * side, 2 * side, kind="half")
    )


def star_frame(side: int) -> ib.Array:
    """Unit noise, and a star for each 1000 pixels."""
    rng, points = np.random.default_rng(0), np.zeros((side, side), "f4")
    points[tuple(rng.integers(0, side, (2, side * side // 1000)))] = 3000
    return ib.asarray(ndimage.gaussian_filter(points, 1.5) + rng.standard_normal(points.shape, "f4"))


def catalogue(frame: ib.Array, labels: ib.Array) -> tuple[ib.Array, ...]:
    return tuple(ib.astro.source_catalog(frame, labels, error=1.0).values())


def turned(frame: ib.Array, conserve_flux: bool) -> tuple[ib.Array, ib.Array]:
    from astropy.wcs import WCS  # which a machine with a GPU may lack

    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CDELT1": -3e-4, "CDELT2": 3e-4}
    cards |= {"CRPIX1": len(frame) / 2, "CRPIX2": len(frame) / 2}
    return ib.astro.reproject(
        frame, WCS(cards), WCS(cards | {"CROTA2": 10}), frame.shape, conserve_flux=conserve_flux
    )


def rice_rows(side: int) -> tuple[Any, ...]:
    """What `rice.decode` takes, on the host, for counts with a noise of 30 and a tile for each row."""
    counts = np.random.default_rng(0).normal(1000, 30, (side, side)).astype("i2")
    heap, sizes = rice.encode(ib.asarray(counts, device="cpu"))
    return np.pad(heap, (0, -len(heap) % 4)), np.cumsum(sizes) - sizes, sizes, np.full(side, side)


def astronomy() -> Iterator[Case]:
    side = SIDE // 2
    frame, small = partial(star_frame, side), partial(star_frame, side // 2)

    def centres(seed: int) -> Callable[[], ib.Array]:
        return lambda: ib.asarray(np.random.default_rng(seed).uniform(6, side - 7, side * side // 256))

    yield case("`background`, boxes of 64²", partial(ib.astro.background, box_size=64), frame)
    yield case("`sum_circle`, radius 5", partial(ib.astro.sum_circle, r=5), frame, centres(1), centres(2))
    yield case("`source_catalog`", catalogue, frame, lambda: ib.astro.detect_sources(frame(), 5, 5)[0])
    yield case("`reproject`, bilinear", partial(turned, conserve_flux=False), frame)
    yield case("`reproject`, conserving flux", partial(turned, conserve_flux=True), small)
    yield case(
        "Rice decoding, int16",
        lambda *fields: rice.decode(*fields, 2, rice.BLOCK, "cuda:0"),
        *(lambda k=k: rice_rows(side)[k] for k in range(4)),
    )


CASES = [*goals(), *transforms(), *layouts(), *reductions(), *passes(), *stencils(), *images(), *astronomy()]


def cost_of(case: Case) -> Cost:
    ib.free_cached_memory()  # or a new FFT plan would wait to evict one of earlier work
    inputs = [make() for make in case.inputs]
    if case.keeps_tables:
        case.work(*inputs)
    with control.counting() as used:
        result = case.work(*inputs)
    arrays = [*inputs, *(result if isinstance(result, tuple) else [result])]
    least, elements = sum(x.nbytes for x in arrays), max(x.size for x in arrays)
    accessed, copied = used.bytes_loaded + used.bytes_stored, used.bytes_set + 2 * used.bytes_on_device
    return Cost(
        least=least / elements,
        moved=(accessed + copied) / least,
        sectors=(used.sector_bytes + copied) / least,
        local=used.local_bytes / least,
        wide=16 * (used.loads_16 + used.stores_16) / max(accessed, 1),
        instructions=used.issued / elements,
        float64=used.float64_issued / elements,
        span=used.span,
        long_divisions=used.long_divisions,
        launches=used.launches,
        waits=used.host_waits,
    )


def _against(count: float, budget: float) -> str:
    return f"**{count:.1f}** / {budget:.1f}" if count > budget else f"{count:.1f} / {budget:.1f}"


def print_costs(cases: list[Case]) -> None:
    titles = "work, bytes, sectors, 16-byte, local, instructions, float64, span, divisions, launches, waits"
    print("|", titles.replace(",", " |"), "|\n" + "|---" * len(titles.split(",")) + "|")
    for case in cases:
        cost = cost_of(case)
        cells = (
            *(
                case.title,
                f"{cost.moved:.2f}",
                f"{cost.sectors:.2f}",
                f"{cost.wide:.0%}",
                f"{cost.local:.2g}",
            ),
            _against(cost.instructions, cost.least * H100.instructions_a_byte),
            _against(cost.float64, cost.least * RTX_4090.float64_a_byte),
            *(cost.span, cost.long_divisions, cost.launches, cost.waits),
        )
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    ib._core.set_interpreter_use("never")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="count only the rows whose title has one")
    words = parser.parse_args().words
    print_costs([case for case in CASES if any(word in case.title for word in words)])
