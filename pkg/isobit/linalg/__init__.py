"""Linear algebra, as in `numpy.linalg`: exact products and norms, solvers and decompositions."""

from .._arrays.views import matrix_transpose
from .._publishing import publish
from ._chains import multi_dot
from ._contraction import matmul, tensordot, vecdot
from ._decompositions import (
    EighResult,
    EigResult,
    QRResult,
    SVDResult,
    cholesky,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    qr,
    svd,
    svdvals,
)
from ._last_axes import cross, diagonal, trace
from ._least_squares import cond, lstsq, matrix_rank, pinv
from ._norms import matrix_norm, norm, vector_norm
from ._products import outer
from ._solving import SlogdetResult, det, inv, matrix_power, slogdet, solve, tensorinv, tensorsolve
from ._stacks import LinAlgError

__all__ = [
    "EigResult",
    "EighResult",
    "LinAlgError",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]

publish(__name__)
