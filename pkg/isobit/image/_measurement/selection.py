"""The arguments `input`, `labels` and `index`, which choose the regions to measure."""

from typing import Any

import numpy as np

from ... import _ufuncs as u
from ..._arguments.array_arguments import array_on
from ..._arguments.operands import require_array, require_real
from ..._arrays.broadcasting import common_shape, stretched
from ..._arrays.conversion import asarray
from ..._arrays.creation import full, ones, zeros
from ..._arrays.joining import concatenate
from ..._core import Array
from ..._indexing.coordinates import flatnonzero
from ..._sorting.searching import parameter_array, places
from ..._sorting.sets import isin
from ..._tracing.wide_integers import is_wide
from .region_folds import RegionPixels, taken


def _index_array(index: Any, labels: Array, function: str) -> Array:
    """NumPy makes floats of a list such as [1, 2**63 + 1], and a rounded label is another label."""
    wanted = require_real(parameter_array(index, labels.device, function, "index"), function, "index")
    if wanted.dtype.kind != "f" or not is_wide(labels.dtype) or not isinstance(index, list | tuple):
        return wanted
    given = np.array(index, object)
    integers = [int(label) for label in given.flat if isinstance(label, int | np.integer)]
    if all(abs(label) <= 2**53 for label in integers):
        return wanted
    if len(integers) < given.size or min(integers) < 0:
        raise ValueError(f"{function}: no one dtype holds all of `index` exactly: pass an integer array")
    return asarray(given.astype(np.uint64), device=labels.device)


class Selection:
    """The regions that a call asks for, and the way from their results to the shape of its `index`."""

    def __init__(
        self, function: str, input: Array, labels: Array | None, index: Any, *, real: bool = True
    ) -> None:
        self.function, self.image = function, require_array(input, function, "input")
        if real:
            require_real(self.image, function, "input")
        device = self.image.device
        self._index = None
        if labels is None:
            if index is not None:
                raise ValueError(f"{function}: `index` needs `labels`")
            self.regions = RegionPixels.whole(self.image)
        else:
            labels = require_real(array_on(device, labels, function, "labels"), function, "labels")
            shape = common_shape(f"{function}: `input` and `labels`", [self.image.shape, labels.shape])
            self.image, labels = stretched(self.image, shape, function), stretched(labels, shape, function)
            labels = labels if labels.ndim else labels[None]
            if index is None:
                self.regions = RegionPixels.of(labels, lambda label: label > 0, merged=True)
            else:
                wanted = _index_array(index, labels, function)
                self.regions, self._index = RegionPixels.of(labels, lambda label: isin(label, wanted)), wanted
        self.rows = self._find_rows()

    def _find_rows(self) -> Array:
        """The region of each element of `index`, or the number of regions if it has no pixels."""
        regions, index = self.regions, self._index
        if index is None or not regions.count:
            return zeros(() if index is None else index.shape, np.int64, device=regions.device)
        first, end = (places(self.function, regions.labels, index, after) for after in (False, True))
        return u.where(end > first, first, regions.count)

    def arranged(self, results: Array, absent: complex) -> Array:
        """The regions' results in the shape of `index`, with `absent` for a label that has no pixels."""
        padded = concatenate([results, full(1, absent, results.dtype, device=results.device)])
        return taken(padded, self.rows)._as_scalar(not self.rows.ndim)

    def require_values(self, lacking: str, has_values: Array | None = None) -> None:
        """Refuses a label without pixels, or without `has_values`, for a result that cannot be NaN."""
        if has_values is None:
            has_values = ones(self.regions.count, bool, device=self.regions.device)
        empty = flatnonzero(~self.arranged(has_values, False).reshape(-1))
        if not empty.size:
            return
        name = "the region" if self._index is None else f"label {taken(self._index, empty[:1]).item()}"
        but = " but NaN" if self.image.dtype.kind == "f" else ""
        raise ValueError(f"{self.function}: {name} has no pixels{but}, and so no {lacking}")
