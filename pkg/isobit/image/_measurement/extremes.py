"""Where each region's least and greatest values are. See csrc/math/image/region_extremes.h."""

from typing import Any

import numpy as np

from ..._core import Array
from ..._sorting.sorts import dense
from .region_folds import Fold

_WORDS = 4


def comparable_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The 64-bit dtype in which real values are compared."""
    return np.dtype(np.float64 if dtype.kind == "f" else np.uint64 if dtype == np.uint64 else np.int64)


def extreme_places(fold: Fold, values: Array) -> tuple[Array, Array]:
    """The first index of each range's least value and of its greatest, or -1 where all are NaN."""
    values = dense(values, comparable_dtype(values.dtype))
    states = fold.run("region_extremes", _WORDS, values, values.dtype.kind == "u", values.dtype.kind == "f")
    return states[:, 2], states[:, 3]
