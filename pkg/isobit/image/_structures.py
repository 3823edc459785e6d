"""The structuring elements that say which pixels are neighbours."""

import functools

import numpy as np
from numpy.typing import NDArray

from .._arguments.operands import host_integer

_LARGEST_RANK = 16  # 43 million elements


def generate_binary_structure(rank: int, connectivity: int) -> NDArray[np.bool_]:
    """A pixel and its neighbours, as a NumPy array of 3 bools a side, for `label` and morphology.

    Parameters
    ----------
    rank : int
        The number of axes, up to 16.
    connectivity : int
        The number of axes along which a neighbour may be off the centre: from 1, for those that share a
        face, to `rank`, for all that share a corner.

    Returns
    -------
    numpy.ndarray
        On the host, where the functions that take a structure need it.

    Examples
    --------
    >>> ib.image.generate_binary_structure(2, 1).astype(int).tolist()
    [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    """
    name = "generate_binary_structure"
    rank, connectivity = host_integer(rank, name, "rank"), host_integer(connectivity, name, "connectivity")
    if rank > _LARGEST_RANK:
        raise ValueError(f"{name}: `rank` must be at most {_LARGEST_RANK}, but is {rank}")
    steps = functools.reduce(np.add.outer, [np.array([1, 0, 1], np.int8)] * rank, np.zeros((), np.int8))
    return np.asarray(steps <= max(connectivity, 1))
