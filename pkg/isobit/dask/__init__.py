"""Dask arrays whose chunks are isobit arrays, with results that no chunking or cluster can change.

Dask's own functions take such arrays without this module.
"""

try:
    import dask.array as _  # noqa: F401
except ImportError as error:
    raise ImportError(f"isobit.dask needs Dask ({error}): pip install 'isobit[dask]'") from error

from .._interop import dask_chunks as _chunks
from .._publishing import publish
from ._combine import combine
from ._from_fits import from_fits
from ._random import random
from ._reductions import mean, std, sum, var

__all__ = ["combine", "from_fits", "mean", "random", "std", "sum", "var"]

_chunks.register()  # a build that is not installed has no entry point
publish(__name__)
