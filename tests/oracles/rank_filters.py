"""Rank filters that leave NaN out and rank -0 below +0, by sorting every window with NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_PAD_MODES = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}


def sorted_windows(image, footprint, mode="reflect", cval=0, origin=0):
    """The pixels under each footprint in rising order, with NaN last, and how many are not NaN."""
    footprint = np.asarray(footprint, bool)
    before = np.array(footprint.shape) // 2 + origin
    options = {"constant_values": image.dtype.type(cval)} if mode == "constant" else {}
    margins = list(zip(before, footprint.shape - before - 1, strict=True))
    padded = np.pad(image, margins, _PAD_MODES.get(mode, mode), **options)
    windows = sliding_window_view(padded, footprint.shape)[..., footprint]
    if image.dtype.kind == "f":
        windows = np.where(np.isnan(windows), image.dtype.type(np.nan), windows)
        windows = np.take_along_axis(windows, np.lexsort((~np.signbit(windows), windows)), -1)
    else:
        windows = np.sort(windows)
    return windows, (windows == windows).sum(-1)


def _at(windows, ranks):
    return np.take_along_axis(windows, np.maximum(ranks, 0)[..., None], -1)[..., 0]


def minimum_filter(image, footprint, **options):
    return sorted_windows(image, footprint, **options)[0][..., 0]


def maximum_filter(image, footprint, **options):
    windows, left = sorted_windows(image, footprint, **options)
    return _at(windows, left - 1)


def rank_filter(image, rank, footprint, **options):
    windows, left = sorted_windows(image, footprint, **options)
    count = windows.shape[-1]
    return _at(windows, (2 * (rank % count) + 1) * left // (2 * count))


def percentile_filter(image, percentile, footprint, **options):
    windows, left = sorted_windows(image, footprint, **options)
    return _at(windows, np.minimum((left * percentile / 100).astype(int), left - 1))


def median_filter(image, footprint, **options):
    windows, left = sorted_windows(image, footprint, **options)
    lower, upper = _at(windows, (left - 1) // 2), _at(windows, left // 2)
    if image.dtype.kind != "f" or windows.shape[-1] % 2 == 0:
        return upper
    with np.errstate(all="ignore"):
        a, b = lower.astype(float), upper.astype(float)
        mean = np.where(np.isfinite(a + b), (a + b) / 2, a / 2 + b / 2)
        return np.where(np.isnan(mean), np.nan, mean).astype(image.dtype)
