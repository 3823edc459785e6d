"""`convolve_fft`: astropy's rules for kernels, edges and missing pixels."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _core, fft
from .. import _ufuncs as u
from .._arguments.array_arguments import array_on
from .._arguments.operands import host_number, require_array, require_choice
from .._arrays.conversion import asarray
from .._core import Array, Trace, Traced
from .._runtime.ieee_mode import in_ieee_mode
from .._tracing.fusion import fuse
from .._tracing.passes import anywhere
from .._typing import DType
from ..fft._fourier import precision_of
from ._circular_convolution import Filter, Grid
from ._pixels import has_holes, require_image, unit_of

_NAME = "convolve_fft"
_LEAST_SUM = 0.01  # of a kernel that astropy will normalise
_TOLERANCES = {4: 2.0**-22, 8: 2.0**-30}  # of the sum of a result's terms' magnitudes, by its item size
_LEAST_WEIGHT = 10 * math.ulp(1)  # astropy's
_MOST_WEIGHT = 2  # more comes only from holes under a kernel that nearly cancels
_MOST_CANCELLATION = 1000  # how much worse the kernel may cancel over the data than it does as a whole


class _Kernel(NamedTuple):
    weights: Array  # float64, divided by whatever normalises them
    gain: float  # the factor by which the result is then multiplied


def _kernel_array(kernel: Any, image: Array) -> Array:
    """As float64, with zeros for NaN."""
    if any(
        (cls.__module__, cls.__name__) == ("astropy.convolution.core", "Kernel")
        for cls in type(kernel).__mro__
    ):
        kernel = asarray(kernel.array, device=image.device)
    kernel = array_on(image.device, require_image(kernel, _NAME, "kernel"), _NAME, "kernel")
    if kernel.ndim != image.ndim or not kernel.size:
        raise ValueError(
            f"{_NAME}: the kernel must have the image's number of dimensions and not be empty, "
            f"but the shapes are {kernel.shape} and {image.shape}"
        )
    trace = Trace(_NAME)
    value = trace.value(kernel, "kernel", np.float64)
    return trace.evaluate(u.where(u.isnan(value), 0, value))


def _unnormalizable(total: float) -> ValueError:
    return ValueError(
        f"{_NAME}: cannot interpolate NaNs with an unnormalizable kernel, whose sum is {total:g}. "
        "Pass nan_treatment='fill'"
    )


def _normalized(kernel: Array, how: Any, zero_tolerance: float, interpolates: bool) -> _Kernel:
    total = kernel.sum().item()
    if not math.isfinite(total):
        raise ValueError(f"{_NAME}: the kernel holds an infinite value, or its sum overflows")
    if callable(how):
        scale = host_number(how(kernel), _NAME, "normalize_kernel(kernel)")
        if not 0 < abs(scale) < math.inf:
            raise ValueError(f"{_NAME}: the kernel cannot be divided by {scale}, from `normalize_kernel`")
        return _Kernel(kernel / scale, scale)
    if isinstance(how, str):
        raise TypeError(f"{_NAME}: `normalize_kernel` must be True, False or a function, not {how!r}")
    if how:
        if total < _LEAST_SUM:
            raise ValueError(
                f"{_NAME}: the kernel can't be normalized: its sum, {total:g}, is under {_LEAST_SUM}. "
                "Pass normalize_kernel=False or a function"
            )
        return _Kernel(kernel / total, 1)
    if total and abs(total) >= zero_tolerance:
        return _Kernel(kernel / total, total)
    if interpolates:
        raise _unnormalizable(total)
    unit = unit_of(kernel)
    return _Kernel(kernel / unit, unit)


def _period(
    image: Array, kernel: Array, wraps: bool, psf_pad: bool | None, fft_pad: bool | None, dealias: bool
) -> tuple[int, ...]:
    """The shape of the circular convolution."""
    if wraps and (psf_pad or fft_pad or dealias):
        raise ValueError(f"{_NAME}: with boundary='wrap', psf_pad, fft_pad and dealias cannot be enabled")
    pairs = zip(image.shape, kernel.shape, strict=True)
    if not wraps and (psf_pad or psf_pad is None):
        # One margin serves both ends of an axis, and a wider one would change nothing.
        return tuple(fft.next_fast_len(max(n + k // 2, k), True) for n, k in pairs)
    # The edges may meet, so the lengths must be astropy's.
    lengths = [(3 * n + 1) // 2 if dealias else n for n in map(max, pairs)]
    return tuple(map(fft.next_fast_len, lengths) if not wraps and (fft_pad or fft_pad is None) else lengths)


def _precision(image: Array, complex_dtype: DType | None) -> np.dtype[Any]:
    if complex_dtype is None:
        return image.dtype
    if (dtype := _core.native_dtype(complex_dtype)).kind != "c":
        raise TypeError(f"{_NAME}: `complex_dtype` must be complex64 or complex128, not {dtype}")
    return precision_of(dtype)


def _padded(
    image: Array, pixel: Callable[[Traced], Traced], outside: float, period: tuple[int, ...]
) -> Array:
    """`pixel(image)` in float64, lengthened to `period` with the value `outside`."""
    padded, inside = _core.allocate(period, np.float64, image.device), tuple(map(slice, image.shape))
    for axis, length in enumerate(image.shape):
        padded[(*inside[:axis], slice(length, None))] = outside
    trace = Trace(_NAME)
    trace.store(pixel(trace.value(image, "image", np.float64)), padded[inside])
    return padded


def _weight(image: Array, kernel: Filter, is_open: bool) -> Array:
    """The share of the kernel that met data, or 0 where that is too little to divide by."""
    weight, size = kernel.convolved(_padded(image, u.isfinite, not is_open, kernel.grid.period))
    trace = Trace(_NAME)
    share = trace.value(weight, "image") / kernel.total
    is_fair = (share > trace.value(size, "image") / (_MOST_CANCELLATION * kernel.magnitude)) & (
        share < _MOST_WEIGHT
    )
    return trace.evaluate(u.where(is_fair & (share > _LEAST_WEIGHT), share, 0))


def _without_bare_fill(result: Array, image: Array, kernel: Filter, fill_value: float) -> Array:
    """The result, with NaN where the kernel covered only holes and the fill beyond the edges."""
    trace = Trace(_NAME)
    is_fill = abs(trace.value(result, "image") - fill_value) <= abs(fill_value) * _TOLERANCES[4]
    if not anywhere(is_fill):
        return result
    data, holes = (
        kernel.reaches(_padded(image, pixel, 0, kernel.grid.period))
        for pixel in (u.isfinite, lambda x: ~u.isfinite(x))
    )
    return u.where(holes & ~data, math.nan, result)


@fuse
def _quotient(total: Array, weight: Array, least: float, whole: float) -> Array:
    return total / u.where((weight > 0) & (weight * whole >= least), weight * whole, math.nan)


def _masked(image: Array, mask: Array | None) -> Array:
    """In the precision of its transform, with NaN where the mask is true."""
    if mask is None:
        return image.astype(precision_of(image.dtype), copy=False)
    mask = require_array(mask, _NAME, "mask")
    if mask.shape != image.shape:
        raise ValueError(f"{_NAME}: the mask has shape {mask.shape}, but the image has {image.shape}")
    trace = Trace(_NAME)
    value = trace.value(image, "image", precision_of(image.dtype))
    return trace.evaluate(u.where(trace.value(mask, "mask", bool), math.nan, value))


@in_ieee_mode
def convolve_fft(
    image: Array,
    kernel: Any,
    boundary: Literal["fill", "wrap"] = "fill",
    fill_value: float = 0.0,
    nan_treatment: Literal["interpolate", "fill"] = "interpolate",
    normalize_kernel: bool | Callable[[Array], Any] = True,
    normalization_zero_tol: float = 1e-8,
    preserve_nan: bool = False,
    mask: Array | None = None,
    crop: bool = True,
    return_fft: bool = False,
    fft_pad: bool | None = None,
    psf_pad: bool | None = None,
    min_wt: float = 0.0,
    allow_huge: bool = False,
    *,
    complex_dtype: DType | None = None,
    dealias: bool = False,
    reproducible: bool = True,
) -> Array:
    """Convolve with a centred kernel, as `astropy.convolution.convolve_fft` does.

    A result's error is relative to the pixels under the kernel, however bright the rest of the image is.
    Its weight is the share of the kernel that met data, and where there is none the result is NaN.

    Parameters
    ----------
    image : Array
        Real, with any number of axes. Pixels that are NaN or infinite are missing.
    kernel : Array or astropy.convolution.Kernel
        With as many axes. NaN counts as 0.
    boundary : {"fill", "wrap"}
        Whether `fill_value` or the image again lies beyond the edges.
    fill_value : float
        With NaN, what lies beyond the edges is missing.
    nan_treatment : {"interpolate", "fill"}
        Whether missing pixels are interpolated over, or count as `fill_value`.
    normalize_kernel : bool or callable
        Whether to divide the kernel by its sum. A function gives the divisor to interpolate with.
    normalization_zero_tol : float
        A kernel whose sum is smaller cannot interpolate.
    preserve_nan : bool
        Whether missing pixels are NaN in the result.
    mask : Array, optional
        True where a pixel is missing.
    crop, return_fft : bool
        Only the defaults are supported.
    fft_pad, psf_pad, dealias : bool, optional
        psf_pad=False lets opposite edges meet, and only then do the other two matter.
    min_wt : float
        A result of less weight is NaN.
    allow_huge : bool
        Has no effect, as there is no limit on size.
    complex_dtype : dtype, optional
        complex64 gives float32, and complex128 float64. By default, only float16 and float32 give float32.
    reproducible : bool
        Whether to use isobit's own FFT, so that every device gives the same bits, or SciPy's and cuFFT.

    Returns
    -------
    Array
        With the image's shape.

    Examples
    --------
    >>> row = ib.asarray([1e30, 1, 2, ib.nan, 4, ib.nan, ib.nan, ib.nan])
    >>> ib.image.convolve_fft(row, ib.ones(3))[2:].round(6).tolist()
    [1.5, 3.0, 4.0, 4.0, nan, nan]
    """
    if return_fft or not crop:
        raise ValueError(
            f"{_NAME}: crop=False and return_fft=True are not supported: pad first, or use isobit.fft"
        )
    image = _masked(require_image(image, _NAME, "image"), mask)
    require_choice(_NAME, boundary, "boundary", "fill", "wrap")
    require_choice(_NAME, nan_treatment, "nan_treatment", "interpolate", "fill")
    fill_value, min_wt = host_number(fill_value, _NAME, "fill_value"), host_number(min_wt, _NAME, "min_wt")
    zero_tolerance = host_number(normalization_zero_tol, _NAME, "normalization_zero_tol")
    interpolates, wraps = nan_treatment == "interpolate", boundary == "wrap"
    weights, gain = _normalized(_kernel_array(kernel, image), normalize_kernel, zero_tolerance, interpolates)
    precision = _precision(image, complex_dtype)
    period = _period(image, weights, wraps, psf_pad, fft_pad, dealias)
    if not image.size:
        return image.astype(precision)

    holes, fills = has_holes(image), math.isfinite(fill_value)
    if holes and not interpolates and not fills:
        raise ValueError(f"{_NAME}: nan_treatment='fill' needs a finite fill_value, not {fill_value}")
    in_holes = fill_value if holes and not interpolates else 0
    outside, is_open = fill_value if fills and not wraps else 0, not fills and not wraps
    kernel = Filter(weights, Grid(period, image.shape, _TOLERANCES[precision.itemsize], reproducible))
    if interpolates and abs(kernel.total) <= kernel.magnitude * math.ulp(1):
        raise _unnormalizable(kernel.total * gain)
    weighs = interpolates and (holes or is_open)
    weight = _weight(image, kernel, is_open) if weighs else None
    pixels = _padded(image, lambda x: u.where(u.isfinite(x), x, in_holes), outside, period)
    total, _ = kernel.convolved(pixels, None if weight is None else weight > 0)
    del pixels
    if weight is not None:
        total = _quotient(total, weight, min_wt or -math.inf, kernel.total)
        if fills and not wraps:
            total = _without_bare_fill(total, image, kernel, fill_value)
    elif interpolates:
        gain = gain / kernel.total if not min_wt or kernel.total >= min_wt else math.nan
    elif is_open:
        beyond = _padded(image, lambda x: ~u.isfinite(x), 1, period)
        total = u.where(kernel.reaches(beyond), math.nan, total)

    trace = Trace(_NAME)
    result = trace.value(trace.value(total, "image") * gain, "image", precision)
    if preserve_nan:
        result = u.where(u.isfinite(trace.value(image, "image")), result, math.nan)
    return trace.evaluate(result)
