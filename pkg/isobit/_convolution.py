"""`convolve_fft`: astropy's rules, with real transforms in the image's precision."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core, fft
from . import _ufuncs as u
from ._assembly import along, array_on, with_length
from ._clipping import require_choice
from ._core import Array, Trace
from ._creation import zeros
from ._fft_error import relative_bound
from ._fourier import precision_of
from ._ingest import asarray
from ._operands import host_number, require_array
from ._pixels import has_holes, require_image, unit_of
from ._typing import DType

_NAME = "convolve_fft"
_LEAST_SUM = 0.01  # of a kernel that astropy will normalise
_MOST_CANCELLATION = 16  # a kernel's sum of magnitudes over its sum, for weights in single precision


class _Kernel(NamedTuple):
    weights: Array  # float64, divided by whatever normalises them
    gain: float  # the factor by which the result is then multiplied


def _kernel_array(kernel: Any, image: Array) -> Array:
    """As float64, with zeros for what is not finite."""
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
    return trace.evaluate(u.where(u.isfinite(value), value, 0))


def _unnormalizable(total: float) -> ValueError:
    return ValueError(
        f"{_NAME}: cannot interpolate NaNs with an unnormalizable kernel, whose sum is {total:g}. "
        "Pass nan_treatment='fill'"
    )


def _normalized(kernel: Array, how: Any, zero_tolerance: float, interpolates: bool) -> _Kernel:
    if callable(how):
        scale = host_number(how(kernel), _NAME, "normalize_kernel(kernel)")
        if not 0 < abs(scale) < math.inf:
            raise ValueError(f"{_NAME}: the kernel cannot be divided by {scale}, from `normalize_kernel`")
        return _Kernel(kernel / scale, scale)
    if isinstance(how, str):
        raise TypeError(f"{_NAME}: `normalize_kernel` must be True, False or a function, not {how!r}")
    total = kernel.sum().item()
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


def _response(kernel: Array, period: tuple[int, ...]) -> Array:
    """The spectrum of the kernel about its centre. Each axis is padded only when its turn comes."""
    for axis in reversed(range(kernel.ndim)):
        padded = zeros(with_length(kernel.shape, axis, period[axis]), kernel.dtype, device=kernel.device)
        length, centre = kernel.shape[axis], kernel.shape[axis] // 2
        along(padded, axis, 0, length - centre)[...] = along(kernel, axis, centre, None)
        along(padded, axis, period[axis] - centre, None)[...] = along(kernel, axis, 0, centre)
        kernel = (fft.rfft if axis == kernel.ndim - 1 else fft.fft)(padded, axis=axis)
    return kernel


def _convolved(
    image: Array,
    pixel: Callable[[_core.Traced], _core.Traced],
    outside: float,
    response: Array,
    period: tuple[int, ...],
) -> Array:
    """Convolves `pixel(image)`, which has the value `outside` beyond its edges."""
    working = precision_of(response.dtype)
    padded, inside = _core.allocate(period, working, image.device), tuple(map(slice, image.shape))
    for axis, length in enumerate(image.shape):
        padded[(*inside[:axis], slice(length, None))] = outside
    trace = Trace(_NAME)
    trace.store(pixel(trace.value(image, "image", np.promote_types(image.dtype, working))), padded[inside])
    spectrum = fft.rfftn(padded)
    del padded
    spectrum *= response
    return fft.irfftn(spectrum, period)[inside]


def _masked(image: Array, mask: Array | None) -> Array:
    """In the precision of its transform, with NaN where the mask is true."""
    if mask is None:
        return image.astype(precision_of(image.dtype), copy=False)
    if require_array(mask, _NAME, "mask").shape != image.shape:
        raise ValueError(f"{_NAME}: the mask has shape {mask.shape}, but the image has {image.shape}")
    trace = Trace(_NAME)
    value = trace.value(image, "image", precision_of(image.dtype))
    return trace.evaluate(u.where(trace.value(mask, "mask", bool), math.nan, value))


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
) -> Array:
    """Convolve with a centred kernel, an array or an astropy Kernel, as `astropy.convolution.convolve_fft`.

    Pixels that are NaN, infinite or masked are interpolated over or, with nan_treatment="fill", count as
    `fill_value`. Beyond the edges lies `fill_value`, which may be NaN, or with boundary="wrap" the image
    again. The weight of a result is the share of the kernel that met data. Where that is under `min_wt` the
    result is NaN. A weight within the FFT's error counts as none, which gives 0 unless `min_wt` is set.

    Single precision stays single, unless `complex_dtype` sets the precision. `fft_pad` and `dealias` matter
    only with psf_pad=False, which lets opposite edges meet. `allow_huge` has no effect, as there is no limit
    on size. crop=False and return_fft=True are refused.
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
    unit, weighs = unit_of(image, max(abs(in_holes), abs(outside))), interpolates and (holes or is_open)
    whole, magnitude = weights.sum(), abs(weights).sum().item()
    share = whole.item()
    # A kernel that nearly cancels, such as a wavelet, would drown its own weight in single precision.
    working = np.dtype(np.float64) if weighs and magnitude > _MOST_CANCELLATION * abs(share) else precision
    # The error of a weight: that of three transforms, or else that of the kernel's values.
    noise = magnitude * (3 * relative_bound(period, working) if weighs else math.ulp(1))
    if interpolates and abs(share) <= noise:
        raise _unnormalizable(share * gain)
    response = _response(weights.astype(working), period)
    total = _convolved(
        image, lambda x: u.where(u.isfinite(x), x / unit, in_holes / unit), outside / unit, response, period
    )

    trace = Trace(_NAME)
    result = trace.value(total, "image")
    if interpolates:
        # The weight that is lost has the smaller norm, and so the smaller error, when holes are few.
        weight = trace.value(whole, "kernel", working)
        if weighs:
            weight = weight - _convolved(image, lambda x: ~u.isfinite(x), is_open, response, period)
        result = u.where(weight < max(min_wt, noise), math.nan if min_wt > 0 else 0, result / weight)
    result = trace.value(trace.value(result, "image", np.float64) * (unit * gain), "image", precision)
    if preserve_nan:
        result = u.where(u.isfinite(trace.value(image, "image")), result, math.nan)
    return trace.evaluate(result)
