"""A reference implementation of isobit's functions, on which the self-test's cases run again.

A function gives arrays, which must match in every bit, or `Near`. What is not defined here is NumPy's.
"""

import contextlib
import functools
import sys
from fractions import Fraction
from types import SimpleNamespace
from typing import NamedTuple

import astropy.stats
import astroscrappy
import numpy as np
from isobit._selftest import alignment, stacking
from isobit._selftest.measurements import COLUMNS as CATALOG_COLUMNS
from mpmath import mp
from oracles import elementwise as ops
from oracles import (
    labels,
    linear_filters,
    measurements,
    overlaps,
    photometry,
    random_stream,
    rank_filters,
    resampling,
)
from oracles import special as special_functions
from oracles import tiles as tiles
from oracles.forward_search import kept_by_search
from oracles.reductions import in_the_stated_order, root
from scipy import ndimage
from support import rounded, with_plain_nans
from support.libm_inputs import oracle as libm


class Near(NamedTuple):
    """Equal, or within a distance, at some of the places."""

    values: np.ndarray
    distance: np.ndarray | float = 0
    places: np.ndarray | slice = ...


def ulps(values, dtype, count=1):
    """By norm. Where the dtype overflows, so must the result."""
    info = np.finfo(dtype)
    exponent = np.frexp(np.clip(abs(values), info.tiny, info.max))[1]
    narrow = values.astype(dtype)
    return Near(
        np.where(np.isfinite(narrow), values, narrow),
        np.ldexp(np.longdouble(count), exponent - info.nmant - 1),
    )


def wide(x):
    return x.astype(np.result_type(x, np.longdouble))


MODE = SimpleNamespace(checked=False)


@contextlib.contextmanager
def unchecked_integers(enabled):
    MODE.checked = not enabled
    try:
        yield
    finally:
        MODE.checked = False


def require_fit(function, operands, dtype):
    """In Python's integers."""
    if MODE.checked and not (
        np.isfinite(operands).all()
        and isinstance(
            ops.fitted(lambda: list(map(function, *(x.tolist() for x in operands))), dtype),
            list,
        )
    ):
        raise FloatingPointError


def elementwise(name, *operands):
    require_fit(ops.INTEGER_OPS.get(name), operands, operands[0].dtype)
    if name in ("fmin", "fmax"):  # NumPy's may let a signalling NaN win
        operands = list(map(with_plain_nans, operands))
    want = ops.expected(name, operands)
    kind = np.result_type(*operands, want).kind
    if name in ops.KEEPS_NAN or (name == "conjugate" and kind == "f"):
        return Near(want)
    if not (name in ops.ROUNDED and kind in "fc") and not (name in ops.ROUNDED_IF_COMPLEX and kind == "c"):
        return with_plain_nans(want)
    if kind == "f":
        return ulps(getattr(np, name)(*(wide(x.astype(want.dtype)) for x in operands)), want.dtype)
    # Complex special cases are not NumPy's. test_ops.py and test_libm.py have those.
    true = libm.long_reference(name, operands)
    places = np.all(np.isfinite(operands), axis=0) & (abs(true) < np.finfo(want.dtype).max)
    if "power" in name or name == "exp2":  # long double is too short for a large angle
        base, exponent = map(wide, operands) if "power" in name else (2, wide(*operands))
        places &= abs(exponent * np.log(base)) < 2**9
    return ulps(true, want.dtype, 4)._replace(places=places)


def __getattr__(name):
    return functools.partial(elementwise, name) if name in ops.UFUNCS else getattr(np, name)


def add(*operands):
    return elementwise("add", *operands)


add.at = np.add.at


def astype(x, dtype):
    require_fit(int, [x], dtype)
    return Near(ops.expected_cast(x, dtype))


def fuse(function):
    return lambda *arrays: with_plain_nans(function(*arrays))


def _transform(name, x, *arguments, reproducible, **options):
    """Within a few roundings of the largest element, which is far inside `error_bound`."""
    values = getattr(np.fft, name)(wide(x), *arguments, **options)
    return Near(values, 4 * np.finfo(x.dtype).eps * np.nanmax(abs(values)))


fft = SimpleNamespace(
    **{
        name: functools.partial(_transform, name)
        for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "fft2", "rfft2", "irfft2")
    },
    fftfreq=lambda n, d, dtype: np.fft.fftfreq(n, d).astype(dtype),
    rfftfreq=lambda n, d, dtype: np.fft.rfftfreq(n, d).astype(dtype),
)


def _unit(x):
    """The factor that makes every finite value of the dtype an integer."""
    return np.finfo(x.dtype).smallest_subnormal.item().as_integer_ratio()[1] if x.dtype.kind in "fc" else 1


def _whole(x):
    unit, ratios = _unit(x), (value.as_integer_ratio() for value in x.ravel().tolist())
    return np.array([p * (unit >> q.bit_length() - 1) for p, q in ratios], object).reshape(x.shape)


def _whole_parts(x):
    return [_whole(x.real), _whole(x.imag)] if x.dtype.kind == "c" else [_whole(x)]


def _each(function, numerators, denominator, dtype):
    values = [
        function(Fraction(numerator, denominator), dtype) for numerator in np.ravel(numerators).tolist()
    ]
    return np.array(values, dtype).reshape(np.shape(numerators))


def _float(x):
    return x.dtype if x.dtype.kind in "fc" else np.dtype(float)


def _sum_over(x, axis, count):
    part = np.finfo(_float(x)).dtype
    parts = [_each(rounded, whole.sum(axis), count * _unit(x), part) for whole in _whole_parts(x)]
    return np.stack(parts, axis=-1).view(_float(x))[..., 0]


def sum(x, axis):
    return _sum_over(x, axis, 1) if x.dtype.kind in "fc" else x.sum(axis)


def mean(x, axis):
    return _sum_over(x, axis, np.size(x, axis))


def nanstd(x, axis):
    n, spread = np.size(x, axis), 0
    for whole in _whole_parts(x):
        spread += n * (whole * whole).sum(axis) - whole.sum(axis) ** 2
    return _each(root, spread, (n * _unit(x)) ** 2, np.finfo(_float(x)).dtype)


def cumsum(x, axis):
    if x.dtype.kind not in "fc":
        return x.cumsum(axis)
    doubles = x.astype(np.result_type(x, float)).reshape(-1 if axis is None else x.shape)
    return np.apply_along_axis(in_the_stated_order, axis or 0, doubles).astype(x.dtype)


def prod(x, axis):
    if x.dtype.kind not in "fc":
        return x.prod(axis)
    near = ulps(wide(x).prod(axis), x.dtype)
    return near._replace(distance=near.distance + abs(near.values) * np.size(x, axis) * 2.0**-52)


def matmul(a, b):
    if a.dtype.kind != "f":
        return a @ b
    (rows, down), (columns, across) = (np.unique(x, axis=0, return_inverse=True) for x in (a, b.T))
    distinct = _each(rounded, _whole(rows) @ _whole(columns.T), _unit(a) ** 2, a.dtype)
    return distinct[np.ix_(down.ravel(), across.ravel())]


def nanmedian(x, axis):
    return Near(np.nanmedian(wide(x), axis).astype(x.dtype))


def nanquantile(x, q, axis):
    """NumPy's can be NaN beside an infinity. There the limit is the sum of the two neighbours, or the one."""
    low, high = (np.nanquantile(x, q, axis, method=method) for method in ("lower", "higher"))
    limit = np.where(low == high, low, low + high)
    return Near(np.where(np.isinf(low) | np.isinf(high), limit, np.nanquantile(x, q, axis)))


def _clip(x, sigma, **options):
    """astropy's kept values, and its bounds as Near."""
    kept, *bounds = astropy.stats.sigma_clip(x.astype(float), sigma, return_bounds=True, **options)
    return kept.filled(np.nan), *(Near(bound, 1e-12) for bound in bounds)


def _sigma_clip(x, sigma, return_bounds, **options):
    kept, *bounds = _clip(x, sigma, **options)
    return kept.astype(x.dtype), *bounds


def _sigma_clipped_stats(x, sigma, axis):
    kept = wide(_clip(x, sigma, axis=axis)[0])
    return tuple(ulps(function(kept, axis), x.dtype) for function in (np.nanmean, np.nanmedian, np.nanstd))


def _combine(x, sigma, weights, stdfunc=None):
    searched = (kept_by_search(line, sigma, sigma) for line in x.T)
    kept = wide(_clip(x, sigma, axis=0)[0] if stdfunc else np.stack(list(searched), 1))
    weights = np.array(weights)[:, None] * np.isfinite(kept)
    image = np.nansum(kept * weights, 0) / weights.sum(0)
    return ulps(image, x.dtype), np.isfinite(kept).sum(0, np.int32), ulps(np.nanstd(kept, 0), x.dtype)


def _median_filter(x, size):
    return rank_filters.median_filter(x, np.ones((size, size)))


def _bounded(oracle, *args, **options):
    return Near(*oracle(*args, **options))


def _special(name, *operands):
    values = special_functions.expected(name, *operands)
    dtype = operands[0].dtype
    return ulps(values, dtype, special_functions.BOUNDS[name] + 0.5 if dtype == np.float64 else 0.51)


special = SimpleNamespace(
    **{name: functools.partial(_special, name) for name in special_functions.BOUNDS},
    logsumexp=lambda x, axis: ulps(np.log(np.exp(wide(x)).sum(axis)), x.dtype, 2),
    softmax=lambda x: ulps(np.exp(wide(x)) / np.exp(wide(x)).sum(), x.dtype, 4),
)
stats = SimpleNamespace(sigma_clip=_sigma_clip, sigma_clipped_stats=_sigma_clipped_stats, combine=_combine)


def _resampled(function, image, *arguments, order, **options):
    values = function(image.astype(float), *arguments, order=order, cval=np.nan, **options)
    # SciPy's own positions are rounded.
    return Near(values, resampling.stated_error(order, image.dtype) * abs(image).max() + 1e-12)


image = SimpleNamespace(
    map_coordinates=functools.partial(_resampled, resampling.interpolate),
    rotate=functools.partial(_resampled, ndimage.rotate),
    zoom=functools.partial(_resampled, ndimage.zoom),
    correlate=functools.partial(_bounded, linear_filters.bounded_correlation),
    gaussian_filter=functools.partial(_bounded, linear_filters.bounded_gaussian),
    median_filter=_median_filter,
    maximum_filter=rank_filters.maximum_filter,
    grey_opening=ndimage.grey_opening,
    binary_closing=ndimage.binary_closing,
    **labels.IMAGE,
    **measurements.IMAGE,
)


def _source_catalog(image, labels):
    columns = measurements.source_columns(image, labels, CATALOG_COLUMNS)
    return {name: Near(column, 1e-10 * abs(column)) for name, column in columns.items()}


def _background(*arguments, **options):
    level, rms = photometry.background(*arguments, **options)
    return Near(level, 0.01 * rms), Near(rms, 0.01 * rms)


def _aperture_sums(oracle):
    def near(*arguments, **options):
        flux, error = oracle(*arguments, **options)
        return Near(flux, 1e-10 * flux), Near(error, 1e-10 * error), np.zeros(len(flux), np.uint8)

    return near


def _find_transform(reference, moving):
    """The transform that made the frames. The matrix's error moves no pixel by more than the offset's."""
    return SimpleNamespace(
        matrix=Near(alignment.MATRIX, 0.02 / alignment.SIDE), offset=Near(alignment.OFFSET, 0.02)
    )


def asarray(x, dtype=None):
    return x if isinstance(x, Near) else np.asarray(x, dtype)


def summed_by_overlap(image, pixel_map, shape):
    return Near(overlaps.sums(image, pixel_map, shape), 1e-12)


def stacked(bias, dark, flat):
    """Only the planted ray is rejected. The error is that of Hartley, Rao and Kiefer."""
    first, *others = (stacking.frames() - bias.astype(float) - stacking.DARK_SHARE * dark) / flat
    pixels = np.indices(first.shape)
    places = (
        np.tensordot(matrix, pixels, 1) + np.reshape(offset, (2, 1, 1))
        for matrix, offset in map(stacking.placement, range(1, stacking.FRAMES))
    )
    warped = [
        resampling.interpolate(*pair, order="lanczos3", cval=np.nan)
        for pair in zip(others, places, strict=True)
    ]
    weights = stacking.weight(np.arange(stacking.FRAMES))[:, None, None] * np.ones(first.shape)
    weights[0][stacking.RAY] = 0
    cube, shares = (x[:, *stacking.INNER] for x in (np.stack([first, *warped]), weights / weights.sum(0)))
    image, factors = (cube * shares).sum(0), shares**2 / (1 - 2 * shares)
    error = np.sqrt((factors * (cube - image) ** 2).sum(0) / (1 + factors.sum(0)))
    return Near(image, 1e-6 * image), (shares > 0).sum(0, np.int32), Near(error, 1e-3 * error)


def _detect_cosmics(frame):
    mask, clean = astroscrappy.detect_cosmics(frame, sepmed=False)
    return mask, Near(clean, 1e-5 * clean)


astro = SimpleNamespace(
    detect_cosmics=_detect_cosmics,
    find_transform=_find_transform,
    background=_background,
    sum_circle=_aperture_sums(photometry.sum_circle),
    sum_ellipann=_aperture_sums(photometry.sum_ellipann),
    source_catalog=_source_catalog,
    **labels.ASTRO,
)


def _by_lapack(function):
    def near(*arrays):
        values = function(*arrays)
        return Near(values, max(1e-14, np.finfo(values.dtype).eps) * abs(values).max())

    return near


linalg = SimpleNamespace(
    **{name: _by_lapack(getattr(np.linalg, name)) for name in ("solve", "det", "cholesky")}
)


def argsort(x, descending=False):
    if not descending:
        return np.argsort(x, kind="stable")
    keys = (-x.imag, -x.real, np.isnan(x.imag), np.isnan(x.real)) if x.dtype.kind in "fc" else (~x,)
    return np.lexsort(keys)


def sort(x, descending=False):
    return np.take_along_axis(x, argsort(x, descending), -1)


def partition(x, kth):
    if x.dtype.kind == "c":
        return sort(x)
    pivot = sort(x)[kth]
    return np.concatenate([x[x < pivot], x[x == pivot], x[~(x <= pivot)]])


def unique_all(x):
    _, first, inverse, counts = np.unique(x, True, True, True, equal_nan=False)
    return x.ravel()[first], first, inverse, counts


def _sums_by_bin(places, weights, bins, dtype):
    totals = np.zeros(bins, object)
    np.add.at(totals, places, _whole(weights))
    return _each(rounded, totals, _unit(weights), dtype)


def bincount(places, weights=None):
    return np.bincount(places) if weights is None else _sums_by_bin(places, weights, places.max() + 1, float)


def histogram(x, bins, weights=None, **options):
    counts, edges = np.histogram(x, bins, **options)
    places = np.searchsorted(edges[1:-1], x, "right")
    return counts if weights is None else _sums_by_bin(places, weights, bins, weights.dtype), edges


class _Generator:
    """tests/oracles/random_stream.py, at every 97th element."""

    def __init__(self, key):
        self.key, self.position = key, 0

    def advance(self, words):
        self.position += words
        return self

    def _draws(self, draw, words, size, *parameters):
        """draw(key, position, parameters...) for each element, and 0 where it is left out."""
        values, places = np.zeros(size, object), slice(0, size, 97)
        with mp.workdps(60):
            for k in range(size)[places]:
                values[k] = draw(self.key, self.position + k * words, *(p[k].item() for p in parameters))
        return values, places

    def _floats(self, draw, words, size, dtype, count, *parameters):
        values, places = self._draws(draw, words, size, *parameters)
        return ulps(values.astype(float), dtype, count)._replace(places=places)

    def uniform(self, low, high, size, dtype):
        if "int" in dtype:
            values, places = self._draws(functools.partial(random_stream.below, count=high - low), 1, size)
            return Near((low + values).astype(dtype), 0, places)
        working, words, bits = (np.float64, 2, 53) if dtype == "float64" else (np.float32, 1, 24)
        values, places = self._draws(lambda key, p: random_stream.bits(key, 0, p, words), words, size)
        offsets = ((values >> (32 * words - bits)) / 2**bits).astype(working) * working(high - low)
        exact = wide(offsets) + low
        nearest = exact.astype(dtype)
        rounded_down = np.where(nearest > exact, np.nextafter(nearest, 0), nearest)
        return Near(np.minimum(rounded_down, np.nextafter(np.dtype(dtype).type(high), 0)), 0, places)

    def _standard(self, draw, size, dtype):
        words = np.dtype(dtype).itemsize // 4
        return self._floats(functools.partial(draw, words=words), words, size, dtype, 4)

    def standard_normal(self, size, dtype):
        return self._standard(random_stream.normal, size, dtype)

    def standard_exponential(self, size, dtype):
        return self._standard(random_stream.exponential, size, dtype)

    def _by_rejection(self, draw, words, a, b, dtype):
        """A shape below 1 takes an exponential, which multiplies the error by the logarithm of the result."""
        near = self._floats(draw, words, len(a), dtype, 1, a, b)
        logarithm = abs(np.log(np.maximum(near.values, sys.float_info.min)))
        return near._replace(distance=near.distance + near.values * (1e-13 + 2.0**-50 * logarithm))

    def gamma(self, shape, scale, dtype):
        return self._by_rejection(
            lambda key, p, a, b: random_stream.gamma(key, p, a) * b, 8, shape, scale, dtype
        )

    def beta(self, a, b, dtype):
        return self._by_rejection(random_stream.beta, 12, a, b, dtype)

    def poisson(self, mean):
        values, places = self._draws(random_stream.poisson, 4, len(mean), mean)
        return Near(values.astype(np.int64), 0, places)

    def binomial(self, n, p):
        values, places = self._draws(random_stream.binomial, 4, len(n), n.astype(np.int64), p)
        return Near(values.astype(np.int64), 0, places)

    def __getattr__(self, name):
        """The other distributions. An array has one parameter for each element, and a list is a vector."""

        def draws(*parameters, size=None):
            size, words = size or len(parameters[0]), random_stream.WORDS[name]
            words *= max((len(p) for p in parameters if isinstance(p, list)), default=1)
            with mp.workdps(60):
                rows = [
                    getattr(random_stream, name)(
                        self.key,
                        self.position + k * words,
                        *(p[k].item() if isinstance(p, np.ndarray) else p for p in parameters),
                    )
                    for k in range(0, size, 97)
                ]
            values = np.repeat(np.array(rows), 97, axis=0)[:size]
            if values.dtype.kind == "i":
                return Near(values, 0, slice(0, size, 97))
            values = values.astype(float)
            cancels = name in ("vonmises", "multivariate_normal")
            return Near(values, 1e-13 * (abs(values) + cancels), slice(0, size, 97))

        return draws

    def permutation(self, n):
        numbers = [random_stream.bits(self.key, 0, self.position + 2 * k, 2) for k in range(n)]
        return argsort(np.array(numbers, np.uint64))


random = SimpleNamespace(default_rng=_Generator)
