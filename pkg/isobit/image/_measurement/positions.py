"""Extremes by label, and where regions, their extremes and their centres are."""

import math
from typing import Any

from ... import _ufuncs as u
from ..._arguments.operands import host_integer, require_array
from ..._arrays.joining import stack
from ..._core import Array
from ..._indexing.coordinates import unravelled
from .extremes import extreme_places
from .region_folds import Fold, RegionPixels, taken
from .selection import Selection
from .sums import float_sums, summand_dtype

Positions = Array | tuple[Array, ...]
_LEAST, _GREATEST = 0, 1
_LONGEST_LIST = 2**27  # a GiB of references


def _positions(selection: Selection, coordinates: list[Array]) -> Positions:
    """One region's coordinates as a tuple, which indexes the image, and those of many along a last axis."""
    return stack(coordinates, axis=-1) if selection.rows.ndim and coordinates else tuple(coordinates)


def _located(function: str, input: Array, labels: Array | None, index: Any) -> Selection:
    """A selection whose positions are those of `input`."""
    input = require_array(input, function, "input")
    selection = Selection(function, input, labels, index)
    if selection.image.shape != input.shape:
        raise ValueError(f"{function}: `labels` must broadcast to the shape of `input`, {input.shape}")
    return selection


class _Extremes:
    """The least and the greatest pixel of each selected region."""

    def __init__(self, selection: Selection) -> None:
        self._selection, self._values = selection, selection.regions.values(selection.image)
        self._places = extreme_places(selection.regions.fold, self._values)

    def value(self, which: int) -> Array:
        selection, places = self._selection, self._places[which]
        values = taken(self._values, u.maximum(places, 0))
        if values.dtype.kind == "f":
            return selection.arranged(u.where(places < 0, math.nan, values), math.nan)
        selection.require_values(f"{('minimum', 'maximum')[which]}. A float image would give NaN")
        return selection.arranged(values, 0)

    def position(self, which: int) -> Positions:
        selection, places = self._selection, self._places[which]
        selection.require_values("position", places >= 0)
        coordinates = unravelled(taken(selection.regions.pixels, places), selection.image.shape)
        return _positions(selection, [selection.arranged(along_axis, 0) for along_axis in coordinates])


def minimum(input: Array, labels: Array | None = None, index: Any = None) -> Array:
    """The least value of each labelled region, without its NaN.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`, with real values.

    Returns
    -------
    Array
        In the dtype of `input` and the shape of `index`. Where no pixel is left it is NaN, or for integers a
        ValueError.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.minimum(image, labels, [1, 2]).tolist()
    [1.0, 7.0]
    """
    return _Extremes(Selection("minimum", input, labels, index)).value(_LEAST)


def minimum_position(input: Array, labels: Array | None = None, index: Any = None) -> Positions:
    """Where each labelled region has its `minimum`. Of equal pixels, it is the first in C order.

    A label that has no pixels, or only NaN, is a ValueError.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`, with real values.

    Returns
    -------
    Array or tuple of Array
        int64 coordinates: a tuple for one region, and otherwise a row for each element of `index`.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.minimum_position(image, labels, [1, 2]).tolist()
    [[0], [3]]
    """
    return _Extremes(_located("minimum_position", input, labels, index)).position(_LEAST)


def maximum(input: Array, labels: Array | None = None, index: Any = None) -> Array:
    """The greatest value of each labelled region, without its NaN.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`, with real values.

    Returns
    -------
    Array
        In the dtype of `input` and the shape of `index`. Where no pixel is left it is NaN, or for integers a
        ValueError.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.maximum(image, labels, [1, 2]).tolist()
    [6.0, 7.0]
    """
    return _Extremes(Selection("maximum", input, labels, index)).value(_GREATEST)


def maximum_position(input: Array, labels: Array | None = None, index: Any = None) -> Positions:
    """Where each labelled region has its `maximum`. Of equal pixels, it is the first in C order.

    A label that has no pixels, or only NaN, is a ValueError.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`, with real values.

    Returns
    -------
    Array or tuple of Array
        int64 coordinates: a tuple for one region, and otherwise a row for each element of `index`.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.maximum_position(image, labels, [1, 2]).tolist()
    [[2], [3]]
    """
    return _Extremes(_located("maximum_position", input, labels, index)).position(_GREATEST)


def extrema(
    input: Array, labels: Array | None = None, index: Any = None
) -> tuple[Array, Array, Positions, Positions]:
    """The `minimum`, `maximum`, `minimum_position` and `maximum_position` of each region, in one pass.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`, with real values.

    Returns
    -------
    tuple
        Those four results.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> [part.tolist() for part in ib.image.extrema(image, labels, [1])]
    [[1.0], [6.0], [[0]], [[2]]]
    """
    extremes = _Extremes(_located("extrema", input, labels, index))
    positions = extremes.position(_LEAST), extremes.position(_GREATEST)
    return extremes.value(_LEAST), extremes.value(_GREATEST), *positions


def center_of_mass(input: Array, labels: Array | None = None, index: Any = None) -> Positions:
    """The mean position of each labelled region, weighted by its values, negative ones too.

    It is the quotient of two exact sums. It is NaN for a region with a NaN, and NaN or inf if the sum is 0.

    Parameters
    ----------
    input, labels, index
        As for `sum_labels`, with real values.

    Returns
    -------
    Array or tuple of Array
        float64 coordinates: a tuple for one region, and otherwise a row for each element of `index`.

    Examples
    --------
    >>> image, labels = ib.asarray([1.0, 2, 6, 7]), ib.asarray([1, 1, 1, 2])
    >>> ib.image.center_of_mass(image, labels, [1, 2]).round(2).tolist()
    [[1.56], [3.0]]
    """
    selection = _located("center_of_mass", input, labels, index)
    regions, image = selection.regions, selection.image
    values = regions.values(image, summand_dtype(image.dtype))
    mass = float_sums(regions, values)
    mass = u.where(u.isfinite(mass), mass, math.nan)
    moments = [
        float_sums(regions, values, regions.coordinates(image.shape, axis)) for axis in range(image.ndim)
    ]
    return _positions(selection, [selection.arranged(moment / mass, math.nan) for moment in moments])


def find_objects(input: Array, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """The bounding box of each label, as slices.

    Parameters
    ----------
    input : Array
        Integer labels, with any number of axes. Those under 1 are ignored.
    max_label : int, optional
        The last label to look for. By default, the largest.

    Returns
    -------
    list
        For each label from 1 on, a tuple with a slice for each axis, or None if it has no pixels.

    Examples
    --------
    >>> ib.image.find_objects(ib.asarray([0, 1, 1, 0, 3]))
    [(slice(1, 3, None),), None, (slice(4, 5, None),)]
    """
    labels = require_array(input, "find_objects", "input")
    if labels.dtype.kind not in "biu":
        raise TypeError(f"find_objects: `input` must be integer labels, not {labels.dtype}")
    last = host_integer(max_label, "find_objects", "max_label")
    regions = RegionPixels.of(labels if labels.ndim else labels[None], lambda label: label > 0)
    found = regions.labels.tolist()
    count = last if last > 0 else max(found, default=0)
    if count > max(labels.size, _LONGEST_LIST):
        raise ValueError(
            f"find_objects: the list would have {count} items, nearly all None. Pass a smaller `max_label`, "
            "or renumber the labels with unique(input, return_inverse=True)"
        )
    fold = Fold(regions.run_offsets[:-1], regions.run_offsets[1:])
    slices = []
    for axis, starts in enumerate(unravelled(regions.origins, labels.shape), 1):
        stops = starts + (regions.lengths if axis == labels.ndim else 1)
        least, greatest = extreme_places(fold, starts)[_LEAST], extreme_places(fold, stops)[_GREATEST]
        slices.append(map(slice, taken(starts, least).tolist(), taken(stops, greatest).tolist()))
    boxes: list[tuple[slice, ...] | None] = [None] * count
    for label, box in zip(found, zip(*slices, strict=True) if slices else [()], strict=False):
        if label <= count:
            boxes[label - 1] = box
    return boxes
