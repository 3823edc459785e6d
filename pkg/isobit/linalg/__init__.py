"""Norms and products. Sums are exact, so they have the same bits on every device."""

from .._arrays.views import matrix_transpose
from .._publishing import publish
from ._contraction import matmul, tensordot, vecdot
from ._last_axes import cross, diagonal, trace
from ._norms import matrix_norm, norm, vector_norm
from ._products import outer

__all__ = [
    "cross",
    "diagonal",
    "matmul",
    "matrix_norm",
    "matrix_transpose",
    "norm",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

publish(__name__)
