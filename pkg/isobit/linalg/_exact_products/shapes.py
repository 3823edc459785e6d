"""Recognises a sum of products as a batch of matrix products that is large enough for BLAS to pay."""

import math
from typing import NamedTuple

from ..._core import Array
from .gemm import is_available
from .slices import LONGEST_ROW

# Products of elements. Below these, the calls of a block take longer than exact sums.
LEAST_CPU_WORK = 1 << 20
LEAST_GPU_WORK = 1 << 24
_LEAST_REUSE = 12  # m n / (m + n): the products that an element enters, for which it has to be sliced
_SHORTEST_SUM = 8


class Matrices(NamedTuple):
    a: Array  # (batch, m, k)
    b: Array  # (batch, n, k)
    shape: tuple[int, ...]  # of the result, with the axes of the batch first, then those of a and of b
    axes: list[int]  # the place of each of those in the result

    def restore(self, product: Array) -> Array:
        """The result, given the product of shape (batch, m, n)."""
        order = sorted(range(len(self.axes)), key=self.axes.__getitem__)
        return product.reshape(self.shape).transpose(order).astype(product.dtype, order="C", copy=False)


def repeats_elements(x: Array) -> bool:
    """As a broadcast or sliding windows do, whose copy could be of any size."""
    span = x.itemsize + sum(abs(stride) * (n - 1) for n, stride in zip(x.shape, x.strides, strict=True))
    return x.nbytes > span


def _merged(x: Array, groups: list[list[int]], shape: tuple[int, int, int]) -> Array | None:
    """The axes that no group names have length 1."""
    order = [axis for group in groups for axis in group]
    x = x.transpose([axis for axis in range(x.ndim) if axis not in order] + order)
    try:
        return x.reshape(shape, copy=False if repeats_elements(x) else None)
    except ValueError:
        return None


def as_matrices(a: Array, b: Array, count: int) -> Matrices | None:
    """For the sum of a * b over their last `count` axes, with the others broadcast."""
    least_work = LEAST_CPU_WORK if a.device == "cpu" else LEAST_GPU_WORK
    ndim = max(a.ndim, b.ndim)
    a, b = (x[(None,) * (ndim - x.ndim)] for x in (a, b))
    groups: list[list[int]] = [[], [], []]
    shared, of_a, of_b = groups
    for axis, (i, j) in enumerate(zip(a.shape[: ndim - count], b.shape, strict=False)):
        if i != j and 1 not in (i, j):
            return None
        (shared if i == j else of_a if j == 1 else of_b).append(axis)
    lengths = [[(b if group is of_b else a).shape[axis] for axis in group] for group in groups]
    (batch, m, n), k = map(math.prod, lengths), math.prod(a.shape[ndim - count :])
    if (
        batch * m * n * k < least_work
        or m * n < _LEAST_REUSE * (m + n)
        or not _SHORTEST_SUM <= k <= LONGEST_ROW // 2
    ):
        return None
    summed = list(range(ndim - count, ndim))
    first, second = (
        _merged(a, [shared, of_a, summed], (batch, m, k)),
        _merged(b, [shared, of_b, summed], (batch, n, k)),
    )
    if first is None or second is None or a.device != b.device or not is_available(a.device):
        return None
    return Matrices(first, second, tuple(n for group in lengths for n in group), shared + of_a + of_b)
