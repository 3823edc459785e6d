"""The median absolute deviation, and the std that it estimates."""

import numpy as np

from .. import _ufuncs as u
from .._core import Array, Trace, Traced
from .._reductions.reductions import axis_bits
from .._statistics.quantiles import median_dtype, median_of
from .._typing import Axes, Operand
from ._sample import checked_sample

MAD_TO_STD = 1.482602218505602  # 1 / the normal distribution's upper quartile


def _mad(name: str, data: Operand, axis: Axes, func: None, ignore_nan: bool, mask: Operand | None) -> Array:
    if func is not None:
        raise TypeError(f"{name}: `func` must be None: only the median runs on the device")
    sample = checked_sample(name, data, axis, mask).near_zero()
    dtype, skips_nan = median_dtype(sample.data.dtype), bool(ignore_nan) or mask is not None
    centre = median_of(sample.value(Trace(name)), sample.axes, dtype, skips_nan=skips_nan)

    def distance(value: Traced) -> Traced:
        return abs(value.trace.value(value, "data", dtype) - centre)

    result = median_of(distance(sample.value(Trace(name))), sample.axes, dtype, skips_nan=skips_nan)
    if sample.mask is not None and not ignore_nan:  # a NaN that is not masked still wins
        trace = Trace(name)
        spoils = u.isnan(distance(trace.value(sample.data, "data"))) & ~trace.value(sample.mask, "mask", bool)
        result = u.where(
            trace.reduce(spoils, u.logical_or, bool, axis_bits(sample.axes), True), np.nan, result
        )
    return sample.without_axes([result])[0]


def median_absolute_deviation(
    data: Operand,
    axis: Axes = None,
    func: None = None,
    ignore_nan: bool = False,
    *,
    mask: Operand | None = None,
) -> Array:
    """`median(abs(data - median(data)))`, in `median`'s dtype. NaN wins, unless it is ignored or masked.

    Parameters
    ----------
    data : Array
        Real values.
    axis : int or tuple of int, optional
        The axes to reduce. By default, all.
    func : None
        astropy's argument. Only the median runs on the device.
    ignore_nan : bool
        Whether NaN is left out.
    mask : Array, optional
        True means left out. It broadcasts to the data.

    Returns
    -------
    Array
        Without the axes.

    Examples
    --------
    >>> float(ib.stats.median_absolute_deviation(ib.asarray([9.0, 10, 11, 10, 5000])))
    1.0
    """
    return _mad("median_absolute_deviation", data, axis, func, ignore_nan, mask)


def mad_std(
    data: Operand,
    axis: Axes = None,
    func: None = None,
    ignore_nan: bool = False,
    *,
    mask: Operand | None = None,
) -> Array:
    """1.4826 times `median_absolute_deviation`: the std of normal data, whatever its outliers.

    Parameters
    ----------
    data : Array
        Real values.
    axis, func, ignore_nan, mask
        As in `median_absolute_deviation`.

    Returns
    -------
    Array
        Without the axes.

    Examples
    --------
    >>> round(float(ib.stats.mad_std(ib.asarray([9.0, 10, 11, 10, 5000]))), 2)
    1.48
    """
    return _mad("mad_std", data, axis, func, ignore_nan, mask) * MAD_TO_STD
