"""What `make gpu-bench` times. To add a row, add a line to GOALS or OTHERS.

An input is a function of n, which is 2^26 in a full run: 256 MiB of float32, or four times the largest L2
cache of the H100's class. It gives a host array, which each library uploads, or any other argument.
"""

import functools
import importlib
import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import isobit as ib
import numpy as np
from common_work import fused_calibration, nearly_all_close, sky
from harness import alike, close, each_close
from isobit._selftest import alignment, stacking, tiles
from isobit.astro._reprojection.flux import summed_by_overlap
from isobit.fits._stacking.calibration import Calibration
from isobit.fits._tiles import rice

Work = Callable[..., Any]  # takes a library's namespace, then the inputs
Input = Callable[[int], Any]
SAME = object()
SIGMA, ROUNDS = 3, 5  # astropy's defaults


def same_values(ours: Any, theirs: Any) -> bool:
    return np.array_equal(ours, theirs, equal_nan=True)


class Row:
    """One piece of work. A peer's is SAME as isobit's, a function of its own, or None if it has none.

    `agree` compares a peer's result with isobit's on the CPU. isobit's on the GPU must have the CPU's bits,
    unless it is built on an FFT. `bus` is what bounds the work: "read", "copy" or "link".
    """

    def __init__(
        self,
        title: str,
        work: Work,
        *inputs: Input,
        cupy: Any = SAME,
        torch: Any = SAME,
        curand: Any = None,
        agree: Callable[[Any, Any], bool] = same_values,
        uses_fft: bool = False,
        bus: str | None = None,
        until_return: bool = False,  # time the call alone, and not the work that it queues
    ) -> None:
        works = {"isobit": work, "CuPy": cupy, "PyTorch": torch, "libcurand": curand}
        self.works = {name: work if own is SAME else own for name, own in works.items() if own}
        self.title, self.inputs, self.bus, self.until_return = title, inputs, bus, until_return
        self.agree, self.uses_fft = close if uses_fft else agree, uses_fft


# Inputs


class Seed(int):
    """Each library makes its own generator from this."""


@functools.lru_cache(8)
def _random(n: int, method: str, dtype: str, seed: int) -> Any:
    return getattr(np.random.default_rng(seed), method)(n, dtype)


def uniform(dtype: str = "float32", seed: int = 0) -> Input:
    return lambda n: _random(n, "random", dtype, seed)


def normal(dtype: str = "float32", seed: int = 0) -> Input:
    return lambda n: _random(n, "standard_normal", dtype, seed)


def integers(end: int | Input, dtype: str = "int64") -> Input:
    return lambda n: np.random.default_rng(2).integers(0, end(n) if callable(end) else end, n, dtype)


def made(function: Callable[[Any], Any], source: Input) -> Input:
    return lambda n: function(source(n))


def part(source: Input, divisor: int) -> Input:
    return lambda n: source(n // divisor)


def square(source: Input) -> Input:
    return made(lambda x: x.reshape(math.isqrt(x.size), -1), source)


def frames(count: int) -> Input:
    return lambda n: SKY(n)[: n // count * count].reshape(count, -1)


def half_spectrum(n: int) -> Any:
    """Of a real image, since cuFFT leaves the result open for any other."""
    return ib.fft.rfft2(ib.asarray(NOISY_IMAGE(n), device="cpu")).get()


def smooth_image(n: int) -> Any:
    phase = np.arange(math.isqrt(n)) * (8 * np.pi / math.isqrt(n))
    return np.outer(np.sin(phase).astype("f4"), np.cos(phase).astype("f4"))


def gaussian(n: int) -> Any:
    profile = np.exp(-(np.arange(-12, 13) ** 2) / 18)
    return (np.outer(profile, profile) / profile.sum() ** 2).astype("f4")


A, B, NOISE, SKY = uniform(), uniform(seed=1), normal(), functools.lru_cache(2)(sky)
NOISY_IMAGE, COMPLEX_IMAGE = square(NOISE), square(lambda n: NOISE(n) + 1j * (A(n) - 0.5))
EIGHT, GRID = lambda n: A(8), lambda n: np.linspace(-4, 4, 1000, dtype="f4")
DRAW = (lambda n: Seed(1), lambda n: n)


# Work


def call(name: str, *last: Any, **options: Any) -> Work:
    return lambda xp, *arrays: attrgetter(name)(xp)(*arrays, *last, **options)


def first(work: Work) -> Work:
    return lambda *arguments: work(*arguments)[0]


def reproducible(title: str, name: str, source: Input) -> Row:
    """isobit's own FFT, beside cuFFT's."""
    own, vendors = call(f"fft.{name}", reproducible=True), call(f"fft.{name}")
    return Row(f"reproducible {title}", own, source, cupy=vendors, torch=vendors, agree=close)


def ingest(title: str, source: Input) -> Row:
    """The peers take only the native byte order. Narrow data is widened on the device."""

    def native(raw: Any) -> Any:
        return raw.astype(raw.dtype.newbyteorder("="))

    return Row(
        f"{title} from the host, as float32",
        call("asarray", "float32"),
        source,
        cupy=lambda cupy, raw: cupy.asarray(native(raw)).astype("float32", copy=False),
        torch=lambda torch, raw: torch.from_numpy(native(raw)).cuda().float(),
        bus="link",
    )


def reduction(title: str, work: Work, *inputs: Input, **options: Any) -> Row:
    return Row(title, work, *inputs, **{"agree": close, "bus": "read"} | options)


def draw(method: str, dtype: str, in_torch: str) -> Row:
    def torch_draw(torch: Any, rng: Any, n: int) -> Any:
        return getattr(torch, in_torch)(n, generator=rng, dtype=getattr(torch, dtype), device=rng.device)

    def work(xp: Any, rng: Any, n: int) -> Any:
        return getattr(rng, method)(n, dtype)

    return Row(f"`{method}`, {dtype}", work, *DRAW, torch=torch_draw, curand=SAME, agree=alike)


def sampler(method: str, *parameters: float) -> Row:
    def work(xp: Any, rng: Any, n: int) -> Any:
        return getattr(rng, method)(*parameters, n)

    return Row(f"`{method}({', '.join(map(str, parameters))})`", work, *DRAW, torch=None, agree=alike)


def calibration(xp: Any, raw: Any, bias: Any, flat: Any) -> Any:
    if xp is ib:
        return fused_calibration(raw, bias, flat)
    return xp.where(xp.isfinite(raw), (raw - bias) / flat, 0)


def torch_nanmedian(torch: Any, stack: Any) -> Any:
    """`torch.nanmedian` gives the lower of two middle values. A sort puts NaN last."""
    ordered, count = stack.sort(0).values, (~stack.isnan()).sum(0, keepdim=True)
    return (ordered.gather(0, (count - 1).clamp(min=0) // 2) + ordered.gather(0, count // 2))[0] / 2


def nanmedian_down(count: int) -> Row:
    title, work = f"`nanmedian` down {count} frames", call("nanmedian", axis=0)
    return Row(title, work, frames(count), torch=torch_nanmedian, bus="read")


def _clipped(xp: Any, data: Any, axis: Any) -> tuple[Any, Any]:
    """astropy's steps, with NumPy's interface: what its rounds keep, and what lies within the last bounds."""
    kept = data
    for _ in range(ROUNDS):
        centre, reach = xp.nanmedian(kept, axis, keepdims=True), SIGMA * xp.nanstd(kept, axis, keepdims=True)
        gone = abs(kept - centre) > reach
        if not gone.any():
            break
        kept = xp.where(gone, xp.nan, kept)
    return kept, xp.where(abs(data - centre) > reach, xp.nan, data)


def clipped_combine(xp: Any, stack: Any) -> Any:
    if xp is ib:
        return ib.stats.combine(stack, sigma=SIGMA, cenfunc="median", stdfunc="std", maxiters=ROUNDS).image
    return xp.nanmean(_clipped(xp, stack, 0)[1], 0)


def clipped_stats(xp: Any, data: Any, axis: Any = None) -> Any:
    if xp is ib:
        return ib.stack(ib.stats.sigma_clipped_stats(data, axis=axis))
    kept = _clipped(xp, data, axis)[0]
    return xp.stack([xp.nanmean(kept, axis), xp.nanmedian(kept, axis), xp.nanstd(kept, axis)])


def by_boxes(xp: Any, image: Any) -> Any:
    return clipped_stats(xp, image.reshape(len(image) // 64, 64, -1, 64), (1, 3))


def at(ufunc: str, bins: int) -> Work:
    def work(xp: Any, places: Any, values: Any) -> Any:
        target = xp.zeros(bins, values.dtype)
        getattr(xp, ufunc).at(target, places, values)
        return target

    return work


def add_at(bins: int, values: Input) -> Row:
    def index_add(torch: Any, places: Any, values: Any) -> Any:
        return values.new_zeros(bins).index_add_(0, places, values)

    inputs = part(integers(bins), 4), part(values, 4)
    return Row(
        f"`add.at`, n/4 floats into {bins} bins", at("add", bins), *inputs, torch=index_add, agree=close
    )


def _cupyx(name: str) -> Any:
    return importlib.import_module(f"cupyx.scipy.{name}")


def convolve(xp: Any, image: Any, kernel: Any) -> Any:
    """CuPy has no convolution that leaves NaN out, so this divides by the weight as astropy does."""
    if xp is ib:
        return ib.image.convolve_fft(image, kernel)
    fftconvolve, holes = _cupyx("signal").fftconvolve, xp.isnan(image)
    lost = fftconvolve(holes.astype(image.dtype), kernel, "same")
    return fftconvolve(xp.where(holes, 0, image), kernel, "same") / (1 - lost)


def shift(xp: Any, image: Any, offset: tuple[float, float] = (3.25, -7.5)) -> Any:
    if xp is ib:
        return ib.image.shift(image, offset, boundary="wrap")
    spectrum = _cupyx("ndimage").fourier_shift(xp.fft.rfft2(image), offset, image.shape[1])
    return xp.fft.irfft2(spectrum, image.shape)


def linear_filter(title: str, name: str, argument: Any) -> Row:
    def work(xp: Any, image: Any) -> Any:
        if xp is ib:
            return getattr(ib.image, name)(image, argument)
        return getattr(_cupyx("ndimage"), name)(
            image, xp.asarray(argument) if np.ndim(argument) else argument
        )

    return Row(f"`{name}`, {title}", work, NOISY_IMAGE, torch=None, agree=close, bus="copy")


def rank_filter(name: str, size: int) -> Row:
    def work(xp: Any, image: Any) -> Any:
        return getattr(ib.image if xp is ib else _cupyx("ndimage"), name)(image, size)

    return Row(f"`{name}`, size {size}", work, NOISY_IMAGE, torch=None)


def resampled(title: str, name: str, argument: float, image: Input = NOISY_IMAGE, **options: Any) -> Row:
    def work(xp: Any, image: Any) -> Any:
        function = getattr(ib.image if xp is ib else _cupyx("ndimage"), name)
        return function(image, argument, mode="mirror", **options)

    return Row(f"`{name}`, {title}", work, image, torch=None, agree=close)


def star_frame(n: int) -> Any:
    side = max(math.isqrt(n // 4), 128)
    rng, (y, x) = np.random.default_rng(0), np.indices((11, 11)) - 5
    frame = rng.standard_normal((side, side), np.float32)
    for top, left in rng.integers(0, side - 11, (side // 4, 2)):
        frame[top : top + 11, left : left + 11] += rng.uniform(200, 2000) * np.exp(-(y * y + x * x) / 4)
    return frame


def meridian_flip(xp: Any, frame: Any) -> Any:
    return ib.asarray(ib.astro.find_transform(frame, frame[::-1, ::-1]).offset, device=frame.device)


def overlap_sums(xp: Any, frame: Any) -> Any:
    return summed_by_overlap(frame, alignment.Skew(), (len(frame) // 2,) * 2)


def dilate(xp: Any, image: Any) -> Any:
    return (ib.image if xp is ib else _cupyx("ndimage")).binary_dilation(image > image[0, 0])


def of_mask(name: str, title: str, threshold: float) -> Row:
    def work(xp: Any, mask: Any) -> Any:
        result = getattr(ib.image if xp is ib else _cupyx("ndimage"), name)(mask)
        return result[0] if name == "label" else result

    mask = made(lambda x: x > threshold, part(NOISY_IMAGE, 4))
    agree = each_close if name == "distance_transform_edt" else same_values
    return Row(f"`{name}`, n/4 pixels, {title}", work, mask, torch=None, agree=agree)


def by_label(name: str, box: int) -> Row:
    """Square regions of `box` pixels a side, which cover a quarter of the image."""

    def labels(n: int) -> Any:
        y, x = np.indices(NOISY_IMAGE(n).shape, np.int32, sparse=True)
        pitch = min(2 * box, x.size)
        is_inside = (y % pitch < pitch // 2) & (x % pitch < pitch // 2)
        return is_inside * (1 + y // pitch * (x.size // pitch + 1) + x // pitch)

    def work(xp: Any, image: Any, labels: Any, index: Any) -> Any:
        if name == "source_catalog":
            return ib.astro.source_catalog(image, labels)["x_centroid"]
        return getattr(ib.image if xp is ib else _cupyx("ndimage"), name)(image, labels, index)

    inputs = NOISY_IMAGE, labels, made(lambda x: np.unique(x[:: 2 * box, :: 2 * box]), labels)
    cupy = None if name == "source_catalog" else SAME
    return Row(f"`{name}`, regions of {box}²", work, *inputs, cupy=cupy, torch=None, agree=close, bus="read")


def rice_tiles(dtype: str) -> Row:
    """From the host's compressed rows to pixels on the device: counts, or floats that are dithered."""

    def coded(n: int) -> Any:
        rows = (NOISY_IMAGE(n // 4) * 30 + 1000).astype("i2" if dtype == "int16" else "i4")
        heap, sizes = rice.encode(ib.asarray(rows, device="cpu"))
        pixels = np.full(len(rows), rows.shape[1])
        return np.pad(heap, (0, -len(heap) % 4)), np.cumsum(sizes) - sizes, sizes, pixels, rows.itemsize

    def work(xp: Any, fields: Any, on_device: Any) -> Any:
        codes = rice.decode(*fields, rice.BLOCK, on_device.device)
        if codes.shape[1] != fields[3][0]:
            codes = codes[:, : fields[3][0]].copy()
        return codes if dtype == "int16" else tiles.unquantized(codes, dtype)

    return Row(f"Rice tiles from the host, n/4 {dtype}", work, coded, EIGHT, cupy=None, torch=None)


def aligned_stack() -> Row:
    """The second pass of `fits.combine`: from raw counts on the host to a clipped, weighted mean."""
    flat = square(part(made(lambda x: 1 + x / 8, A), 16))

    def raw(n: int) -> Any:
        return tuple((NOISE(n) * 30 + 1000).astype("u2").reshape(16, *flat(n).shape))

    def work(xp: Any, counts: Any, flat: Any) -> Any:
        return stacking.second_pass(counts, Calibration(flat=flat), SIGMA, flat.device).image

    return Row(
        "16 frames from the host, flattened, aligned and clipped", work, raw, flat, cupy=None, torch=None
    )


def systems(columns: int) -> Input:
    """One matrix of four rows for each 512 elements, which is well conditioned if it is square."""

    def make(n: int) -> Any:
        return np.random.default_rng(columns).random((max(n // 512, 1), 4, columns)) + 4 * np.eye(4, columns)

    return make


def aperture_centres(uniform: Callable[[int], Any]) -> Callable[[int], Any]:
    """One coordinate for each 1024 pixels of NOISY_IMAGE, clear of its edges."""
    return lambda n: 6 + uniform(n)[: n // 1024].astype("f8") * (min(NOISY_IMAGE(n).shape) - 13)


# fmt: off
# ruff: noqa: E501

def product(kind: str, change: Callable[[Any], Any]) -> Row:
    matrix = made(change, square(part(NOISE, 16)))
    return Row(f"`a.T @ a` {kind}, n/16 float32", lambda xp, a: a.T @ a, matrix, agree=close)


# The keys are those of GOALS in tools/gpu_check/tables.py. A rehearsal takes the first row of each list.
GOALS: dict[str, list[Row]] = {
    "transfer": [
        ingest("`>f4`", made(lambda x: x.astype(">f4"), A)),
        ingest("`>i2`", made(lambda x: x.astype(">i2"), integers(1000, "int16"))),
    ],
    "elementwise": [
        Row("`a + b`", call("add"), A, B, bus="copy"),
        Row("`isfinite`", call("isfinite"), SKY, bus="copy"),
        Row("`exp`", call("exp"), A, agree=each_close, bus="copy"),
        Row("fused calibration", calibration, SKY, A, made(lambda x: x + 1, B), agree=each_close, bus="copy"),
    ],
    "sum": [
        reduction("`sum`, float32", call("sum"), A),
        reduction("`sum`, float64", call("sum"), uniform("float64")),
        reduction("`sum`, float32, zero mean", call("sum"), NOISE),
        reduction("`sum`, float32, whole numbers", call("sum"), made(lambda x: np.floor(x * 65536), A)),
    ],
    "median": [nanmedian_down(16), nanmedian_down(100)],
    "combine": [Row("clipped `combine` of 16 frames", clipped_combine, frames(16), torch=None, agree=nearly_all_close, bus="read")],
    "matmul32": [Row("`matmul` of n/16 float32", call("matmul"), square(part(NOISE, 16)), square(part(A, 16)), agree=close)],
    "matmul64": [Row("`matmul` of n/16 float64", call("matmul"), *[square(part(normal("float64"), 16))] * 2, agree=close)],
    "fft": [
        Row("`rfft2`, float32", call("fft.rfft2"), NOISY_IMAGE, uses_fft=True),
        Row("`irfft2`, complex64", call("fft.irfft2"), half_spectrum, uses_fft=True),
        Row("`fft2`, complex64", call("fft.fft2"), COMPLEX_IMAGE, uses_fft=True),
        Row("`fft` of rows, float64", call("fft.fft"), square(part(normal("float64"), 4)), uses_fft=True),
    ],
    "draws": [
        draw("random", "float32", "rand"),
        draw("random", "float64", "rand"),
        draw("standard_normal", "float32", "randn"),
        draw("standard_normal", "float64", "randn"),
    ],
    "small op": [Row("8-element `a + b`, from call to return", lambda xp, a, b: a + b, EIGHT, EIGHT, until_return=True)],
}

OTHERS: list[list[Row]] = [
    [
        reproducible("`rfft2`, float32", "rfft2", NOISY_IMAGE),
        reproducible("`irfft2`, complex64", "irfft2", half_spectrum),
        reproducible("`fft2`, complex64", "fft2", COMPLEX_IMAGE),
        reproducible("`fft` of rows, float64", "fft", square(part(normal("float64"), 4))),
        reproducible("`rfft` of one line, float32", "rfft", NOISE),
        reproducible("`fft` of rows of 1009, float32", "fft", lambda n: NOISE(n)[: n // 4036 * 1009].reshape(-1, 1009)),
    ],
    [
        product("that cancels", lambda x: np.linalg.qr(x)[0]),
        product("of whole numbers", lambda x: np.rint(abs(x) * 300)),
        product("with 99% zeros", lambda x: x * (abs(x) > 2.576)),
        product("of a wide range", lambda x: x * 2.0 ** np.rint(10 * x[::-1]).astype(x.dtype)),
    ],
    [
        add_at(65536, A),
        add_at(4, uniform("float64")),
        Row("`maximum.at`, n/4 int32 into 1 bin", at("maximum", 1), part(integers(1), 4), part(integers(2**30, "int32"), 4), torch=None),
    ],
    [
        Row("`sigma_clipped_stats` by 64² boxes", by_boxes, square(SKY), torch=None, agree=close, bus="read"),
        Row("`sigma_clipped_stats` of all", clipped_stats, SKY, torch=None, agree=close, bus="read"),
        nanmedian_down(128),
        Row("`nanmedian` of all", call("nanmedian"), SKY, torch=None, bus="read"),
        Row("`median` of all", call("median"), A, torch=None, bus="read"),
    ],
    [
        reduction("`var`", lambda xp, x: x.var(), A),
        reduction("`dot`", call("dot"), A, B),
        reduction("`nanmean`", call("nanmean"), SKY),
        reduction("`max`", call("max"), A),
        reduction("`argmax`", call("argmax"), NOISE, agree=same_values),
        reduction("`sum` down 16 frames", call("sum", 0), made(lambda x: x.reshape(16, -1), A)),
        reduction("`sum` of each row", call("sum", 1), square(A)),
        reduction("`sum` of each column", call("sum", 0), square(A)),
        Row("`cumsum`, float64", call("cumsum", 0), uniform("float64"), agree=close, bus="copy"),
        Row("`a[mask]`, half kept", lambda xp, x, mask: x[mask], A, made(lambda x: x < 0.5, B), bus="copy"),
        Row("`flatnonzero`, half kept", call("flatnonzero"), made(lambda x: x < 0.5, B), torch=lambda torch, x: x.nonzero()[:, 0], bus="copy"),
        Row("`a[indices]`, at random", lambda xp, x, places: x[places], A, integers(lambda n: n)),
        Row("transposed copy", lambda xp, x: x.T.copy(), square(A), torch=lambda torch, x: x.T.contiguous(), bus="copy"),
        Row("`sin`, float64", call("sin"), uniform("float64"), agree=each_close, bus="copy"),
        Row("`sort`, float32", call("sort"), NOISE, torch=first(call("sort"))),
        Row("`sort` of rows of 1024", call("sort"), made(lambda x: x.reshape(-1, 1024), NOISE), torch=first(call("sort"))),
        Row("stable `argsort`, float32", call("argsort", kind="stable"), A, torch=call("argsort", stable=True)),
        Row("`searchsorted` in 1000", call("searchsorted"), GRID, NOISE),
        Row("`unique` of 1000 labels", call("unique"), integers(1000, "int32")),
        Row("`bincount` of 1000 labels", call("bincount"), integers(1000, "int32")),
        Row("`histogram`, 256 bins", first(call("histogram", 256, (0, 1))), A, torch=call("histc", 256, 0, 1), agree=close),
        Row("`histogram`, 256 bins over the data's range", first(call("histogram", 256)), A, torch=call("histc", 256), agree=close),
        Row("`convolve_fft` with NaN, 25² kernel", convolve, square(SKY), gaussian, torch=None, agree=close),
        Row("`shift` with wrap", shift, smooth_image, torch=None, uses_fft=True),
        rank_filter("median_filter", 3),
        rank_filter("median_filter", 5),
        rank_filter("maximum_filter", 3),
        rank_filter("maximum_filter", 101),
        Row("a threshold and `binary_dilation`", dilate, NOISY_IMAGE, torch=None),
        linear_filter("sigma 2", "gaussian_filter", 2),
        linear_filter("5² weights", "correlate", np.arange(1, 26, dtype="f4").reshape(5, 5)),
        linear_filter("size 101", "uniform_filter", 101),
        of_mask("label", "2% set", 2),
        of_mask("label", "half set", 0),
        of_mask("binary_fill_holes", "half set", 0),
        of_mask("distance_transform_edt", "98% set", -2),
        Row("`detect_sources` above 2 sigma", first(call("astro.detect_sources", 2, 3)), NOISY_IMAGE, cupy=None, torch=None),
        resampled("bilinear", "rotate", 30, reshape=False, order=1),
        resampled("cubic spline", "rotate", 30, reshape=False),
        resampled("cubic spline, 4 times", "zoom", 4, part(NOISY_IMAGE, 16)),
        by_label("sum_labels", 8),
        by_label("variance", 4096),
        by_label("source_catalog", 8),
        rice_tiles("int16"),
        rice_tiles("float32"),
        Row("`background`, boxes of 64²", first(call("astro.background", 64)), NOISY_IMAGE, cupy=None, torch=None, bus="read"),
        Row("`detect_cosmics`", first(call("astro.detect_cosmics", variance=1.0)), NOISY_IMAGE, cupy=None, torch=None),
        Row("`sum_circle`, n/1024 of radius 5", first(call("astro.sum_circle", 5)), NOISY_IMAGE, aperture_centres(A), aperture_centres(B), cupy=None, torch=None),
        Row("`find_transform`, two frames of n/4", meridian_flip, star_frame, cupy=None, torch=None),
        Row("`reproject`'s sums by overlap, onto n/16", overlap_sums, star_frame, cupy=None, torch=None),
        aligned_stack(),
        Row("`linalg.solve`, n/512 of 4 × 4 float64", call("linalg.solve"), systems(4), systems(1), agree=close),
        sampler("integers", 0, 1000),
        sampler("gamma", 3, 1),
        sampler("poisson", 100),
        sampler("binomial", 1000, 0.3),
    ],
]
