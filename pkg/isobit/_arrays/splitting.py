"""Splitting an array into several views."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

from numpy.lib.array_utils import normalize_axis_index

from .._arguments.array_arguments import along
from .._arguments.operands import require_array, require_plain
from .._core import Array
from .axes import moveaxis

Cuts: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


def _split(
    function: str, ary: Array, cuts: Any, axis: int, *, equal: bool = True, ndim: int = 0
) -> list[Array]:
    ary = require_array(ary, function, "ary")
    if ary.ndim < ndim:
        raise ValueError(f"{function}: the array must be at least {ndim}-d, but has shape {ary.shape}")
    axis = normalize_axis_index(axis, ary.ndim, function)
    require_plain(cuts, function, "indices_or_sections")
    if isinstance(cuts, Array):
        cuts = cuts.tolist()
    if hasattr(cuts, "__len__") and getattr(cuts, "ndim", 1) > 0:
        bounds = [0, *map(operator.index, cuts), ary.shape[axis]]
    else:
        if (sections := int(cuts)) <= 0 or sections != cuts:
            raise ValueError(f"{function}: the number of sections must be positive and whole, not {cuts}")
        length, longer = divmod(ary.shape[axis], sections)
        if equal and longer:
            raise ValueError(
                f"{function}: {cuts} sections are no equal division of {ary.shape[axis]}; use array_split"
            )
        bounds = list(itertools.accumulate([0] + [length + 1] * longer + [length] * (sections - longer)))
    return [along(ary, axis, start, stop) for start, stop in itertools.pairwise(bounds)]


def split(ary: Array, indices_or_sections: Cuts, axis: int = 0) -> list[Array]:
    """Split an array into views: a number of equal sections, or the parts between these positions.

    A device array of positions is read back to the host.
    """
    return _split("split", ary, indices_or_sections, axis)


def array_split(ary: Array, indices_or_sections: Cuts, axis: int = 0) -> list[Array]:
    """Like `split`, but the first sections may be one longer than the rest.

    A fractional number of sections is a ValueError, where NumPy truncates it.
    """
    return _split("array_split", ary, indices_or_sections, axis, equal=False)


def vsplit(ary: Array, indices_or_sections: Cuts) -> list[Array]:
    """`split` along the first axis."""
    return _split("vsplit", ary, indices_or_sections, 0, ndim=2)


def hsplit(ary: Array, indices_or_sections: Cuts) -> list[Array]:
    """`split` along the second axis, or along the only one."""
    ary = require_array(ary, "hsplit", "ary")
    axis = 1 if ary.ndim > 1 else 0
    return _split("hsplit", ary, indices_or_sections, axis, ndim=1)


def dsplit(ary: Array, indices_or_sections: Cuts) -> list[Array]:
    """`split` along the third axis."""
    return _split("dsplit", ary, indices_or_sections, 2, ndim=3)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view of each position along an axis or, if there is just one axis, each element."""
    x = require_array(x, "unstack", "x")
    if x.ndim == 0:
        raise ValueError("unstack: the array must be at least 1-d")
    return tuple(moveaxis(x, axis, 0))
