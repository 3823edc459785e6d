"""GPU arrays that give no silently wrong answer: the same bits on a CPU and on a GPU.

>>> import isobit as ib
>>> x = ib.asarray([0.1, float("nan"), 0.2], dtype=ib.float32)
>>> float(ib.where(ib.isfinite(x), x, 0).sum())
0.30000001192092896
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from . import _core, _members, lib, linalg, polynomial
from ._arrays.axes import (
    atleast_1d,
    atleast_2d,
    atleast_3d,
    expand_dims,
    flip,
    fliplr,
    flipud,
    moveaxis,
    rollaxis,
    rot90,
    squeeze,
)
from ._arrays.broadcasting import (
    broadcast,
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    sliding_window_view,
)
from ._arrays.conversion import (
    array,
    asanyarray,
    asarray,
    asarray_chkfinite,
    ascontiguousarray,
    asfortranarray,
    astype,
    copy,
    copyto,
    from_dlpack,
    require,
)
from ._arrays.creation import arange, empty, empty_like, full, full_like, ones, ones_like, zeros, zeros_like
from ._arrays.dtypes import (
    can_cast,
    common_type,
    finfo,
    iinfo,
    iscomplexobj,
    isdtype,
    isrealobj,
    issubdtype,
    min_scalar_type,
    promote_types,
    result_type,
)
from ._arrays.grids import fromfunction, indices, meshgrid, mgrid, ogrid
from ._arrays.insert_delete import delete, insert
from ._arrays.join_by_index import c_, r_
from ._arrays.joining import append, block, column_stack, concat, concatenate, dstack, hstack, stack, vstack
from ._arrays.layout import isfortran, may_share_memory, ndim, shape, shares_memory, size
from ._arrays.splitting import array_split, dsplit, hsplit, split, unstack, vsplit
from ._arrays.views import imag, matrix_transpose, permute_dims, ravel, real, reshape, swapaxes, transpose
from ._core import Array, DeviceError, IntegerDivisionError, IntegerOverflowError, ufunc
from ._files.binary import load, save, savez, savez_compressed
from ._files.raw import frombuffer, fromfile, fromiter, fromstring
from ._files.text import genfromtxt, loadtxt, savetxt
from ._indexing.coordinates import argwhere, flatnonzero, ix_, nonzero, ravel_multi_index, unravel_index
from ._indexing.diagonals import (
    diag,
    diag_indices,
    diag_indices_from,
    diagflat,
    diagonal,
    eye,
    fill_diagonal,
    identity,
    mask_indices,
    trace,
    tri,
    tril,
    tril_indices,
    tril_indices_from,
    triu,
    triu_indices,
    triu_indices_from,
)
from ._indexing.repeat_roll import repeat, resize, roll, tile
from ._indexing.take_put import (
    choose,
    compress,
    extract,
    place,
    put,
    put_along_axis,
    putmask,
    take,
    take_along_axis,
)
from ._indexing.trimming import trim_zeros
from ._interop import dask_chunks as _dask_chunks
from ._interop import pickled_names as _pickled_names
from ._interop.array_api import __array_api_version__, __array_namespace_info__
from ._interop.numpy_names import *  # noqa: F403
from ._math.applying import apply_along_axis, apply_over_axes, piecewise
from ._math.bit_packing import packbits, unpackbits
from ._math.differences import diff, ediff1d, gradient, trapezoid
from ._math.elementwise import (
    angle,
    clip,
    divmod,
    fix,
    frexp,
    i0,
    iscomplex,
    isreal,
    modf,
    nan_to_num,
    real_if_close,
    round,
    select,
    sinc,
)
from ._math.interpolation import interp
from ._math.ranges import geomspace, linspace, logspace
from ._math.unwrapping import unwrap
from ._math.vectorizing import vectorize
from ._math.windows import bartlett, blackman, hamming, hanning, kaiser
from ._members.printing import array2string, array_repr, array_str
from ._publishing import publish as _publish
from ._reductions.closeness import allclose, array_equal, array_equiv, isclose
from ._reductions.extremes import argmax, argmin, nanargmax, nanargmin, nanmax, nanmin, ptp
from ._reductions.moments import mean, nanmean, nanstd, nanvar, std, var
from ._reductions.reductions import all, any, count_nonzero, max, min, nanprod, nansum, prod, sum
from ._reductions.scans import cumprod, cumsum, cumulative_prod, cumulative_sum, nancumprod, nancumsum
from ._reductions.weighted_means import average
from ._runtime.devices import default_device, devices, synchronize
from ._runtime.dlpack_types import CopyNeededError
from ._runtime.error_modes import unchecked_integers
from ._runtime.memory import MemoryInfo, free_cached_memory, memory_info
from ._runtime.strict_transfers import TransferError, allow_host_operands, strict_transfers
from ._sorting.partitions import argpartition, partition
from ._sorting.searching import digitize, searchsorted
from ._sorting.sets import (
    UniqueAllResult,
    UniqueCountsResult,
    UniqueInverseResult,
    intersect1d,
    isin,
    setdiff1d,
    setxor1d,
    union1d,
    unique,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
)
from ._sorting.sorts import argsort, lexsort, sort, sort_complex
from ._statistics.bin_counts import bincount
from ._statistics.histograms import histogram, histogram2d, histogram_bin_edges, histogramdd
from ._statistics.padding import pad
from ._statistics.quantiles import median, nanmedian, nanpercentile, nanquantile, percentile, quantile
from ._tracing.fusion import fuse
from ._ufuncs import *  # noqa: F403
from .linalg._contraction import dot, inner, matmul, matvec, tensordot, vdot, vecdot, vecmat
from .linalg._convolution import convolve, correlate
from .linalg._covariance import corrcoef, cov
from .linalg._einsum import einsum
from .linalg._polyfit import polyfit
from .linalg._products import cross, kron, outer
from .polynomial._poly1d import (
    poly,
    poly1d,
    polyadd,
    polyder,
    polydiv,
    polyint,
    polymul,
    polysub,
    polyval,
    roots,
)
from .polynomial._powers import vander

__version__ = "0.1.0"

ndarray = Array
amax, amin, around = max, min, round

_members.install()
_dask_chunks.register()
_pickled_names.register()

# `import isobit` leaves these until their first use. `dask` is not in `__all__`, since Dask is optional.
_LAZY_MODULES = ("astro", "fft", "fits", "image", "random", "special", "stats")

if _TYPE_CHECKING:
    from . import astro, dask, fft, fits, image, random, special, stats
else:
    __all__ = sorted(
        {name for name in globals() if not name.startswith("_")}
        | {*_LAZY_MODULES, "__array_api_version__", "__array_namespace_info__", "__version__"}
    )

    def __getattr__(name: str) -> object:
        if name not in (*_LAZY_MODULES, "dask"):
            raise AttributeError(f"module 'isobit' has no attribute {name!r}")
        return _import_module(f"isobit.{name}")


_publish(__name__)
