"""Recognises a sum of products as a batch of matrix products that is large enough for BLAS to pay."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._core import Array
from .choice import cost_of, methods_for
from .gemm import is_available
from .slices import LONGEST_ROW

# Products of elements. Below these, the calls of a block take longer than exact sums.
LEAST_CPU_WORK = 1 << 21
LEAST_GPU_WORK = 1 << 24
_SHORTEST_SUM = 8
_MOST_COSTS = 7, 17  # what exact sums of tame data cost on a CPU: of float32, and of float64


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


def _pays(m: int, n: int, k: int, dtype: np.dtype[Any]) -> bool:
    """Each element must enter enough products to pay for slicing it."""
    method = methods_for(dtype if dtype.kind in "fc" else np.dtype(np.float32), k)[0]
    return k >= _SHORTEST_SUM and cost_of(method, m, n, k) <= (_MOST_COSTS[method.products > 1])


def as_matrices(a: Array, b: Array, count: int, dtype: np.dtype[Any]) -> Matrices | None:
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
    if batch * m * n * k < least_work or k > LONGEST_ROW // 2 or not _pays(m, n, k, dtype):
        return None
    summed = list(range(ndim - count, ndim))
    first, second = (
        _merged(a, [shared, of_a, summed], (batch, m, k)),
        _merged(b, [shared, of_b, summed], (batch, n, k)),
    )
    if first is None or second is None or a.device != b.device or not is_available(a.device):
        return None
    return Matrices(first, second, tuple(n for group in lengths for n in group), shared + of_a + of_b)
