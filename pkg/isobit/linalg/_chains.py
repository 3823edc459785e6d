"""Products of several matrices."""

from collections.abc import Sequence

from .._arguments.array_arguments import array_list
from .._arguments.operands import deliver
from .._core import Array
from .._typing import Operand
from ._contraction import dot
from ._stacks import LinAlgError


def _best_splits(sides: list[int]) -> dict[tuple[int, int], int]:
    """Where to split each run of matrices for the fewest multiplications, by dynamic programming."""
    count = len(sides) - 1
    costs, splits = {(i, i + 1): 0 for i in range(count)}, {}
    for length in range(2, count + 1):
        for i in range(count - length + 1):
            j = i + length
            costs[i, j], splits[i, j] = min(
                (costs[i, k] + costs[k, j] + sides[i] * sides[k] * sides[j], k) for k in range(i + 1, j)
            )
    return splits


def multi_dot(arrays: Sequence[Operand], *, out: Array | None = None) -> Array:
    """The product of two or more matrices, in the order that takes the fewest multiplications.

    That order depends only on the shapes, and each step is an exact `dot`.

    Parameters
    ----------
    arrays : sequence of Array
        Matrices. The first and the last may be vectors.
    out : Array, optional
        Where to put the result.

    Returns
    -------
    Array
        The product.

    Examples
    --------
    >>> v = ib.asarray([1, 2])
    >>> int(ib.linalg.multi_dot([v, ib.asarray([[1, 0], [0, 10]]), v]))
    41
    """
    factors = array_list(arrays, "multi_dot", "arrays")
    if len(factors) < 2:
        raise ValueError(f"multi_dot needs at least two arrays, not {len(factors)}")
    if len(factors) == 2:
        return deliver(dot(*factors), out, "multi_dot")
    first, *inner, last = factors
    if any(x.ndim != 2 for x in inner) or not {first.ndim, last.ndim} <= {1, 2}:
        raise LinAlgError(
            f"multi_dot takes matrices, and vectors at the ends, not {[x.shape for x in factors]}"
        )
    sides = [
        len(first) if first.ndim == 2 else 1,
        *map(len, factors[1:]),
        last.shape[1] if last.ndim == 2 else 1,
    ]
    splits = _best_splits(sides)
    runs = [(0, len(factors))]
    for i, j in runs:  # each run comes before its two parts
        runs += [(i, splits[i, j]), (splits[i, j], j)] if j > i + 1 else []
    products: dict[tuple[int, int], Array] = {}
    for i, j in reversed(runs):
        k = splits.get((i, j))
        products[i, j] = factors[i] if k is None else dot(products.pop((i, k)), products.pop((k, j)))
    return deliver(products[runs[0]], out, "multi_dot")
