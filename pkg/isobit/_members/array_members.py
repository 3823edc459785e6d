"""Every member of Array, and where its body is. _core.pyi has their types."""

from types import GenericAlias

from .. import _pickling
from .._arrays import axes, conversion, layout, views
from .._indexing import coordinates, diagonals, repeat_roll, take_put
from .._indexing.flat import Flat, assign_flat
from .._interop import array_api, foreign_export, numpy_protocols
from .._math import elementwise
from .._reductions import extremes, moments, reductions, scans
from .._sorting import partitions, searching, sorts
from ..linalg import _contraction
from . import array_methods, host_values, printing
from .class_bodies import in_c


class ArrayMembers:
    # What it is
    shape = strides = ndim = size = dtype = itemsize = device = base = __len__ = in_c("array.c")
    nbytes = property(array_methods.nbytes)
    flags = property(layout.Flags, doc="Contiguity, and whether the array can be written to.")
    setflags = layout.setflags

    # Views and shapes
    T = in_c("views.c")
    mT = property(views.matrix_transpose)
    real = property(views.real, array_methods.set_real)
    imag = property(views.imag, array_methods.set_imag)
    flat = property(Flat, assign_flat, doc="The elements in C order, as one axis.")
    diagonal = diagonals.diagonal
    flatten = views.flatten
    ravel = views.ravel
    reshape = array_methods.reshape
    squeeze = axes.squeeze
    swapaxes = views.swapaxes
    transpose = array_methods.transpose
    view = views.view

    # Copies on a device
    astype = conversion.astype
    copy = conversion.copy
    to_device = conversion.to_device
    __copy__ = array_methods.shallow_copy
    __deepcopy__ = array_methods.deep_copy

    # Copies to the host
    get = to_numpy = in_c("host.c")
    item = host_values.item
    tobytes = host_values.tobytes
    tolist = host_values.tolist
    __bytes__ = host_values.to_bytes
    __bool__ = __complex__ = __float__ = __index__ = __int__ = __trunc__ = in_c("scalars.c")

    # Picking and placing
    __getitem__ = __setitem__ = __delitem__ = in_c("indexing.c")
    __contains__ = array_methods.contains
    __iter__ = array_methods.iterate
    __reversed__ = array_methods.iterate_backwards
    choose = take_put.choose
    compress = array_methods.compress
    fill = array_methods.fill
    nonzero = coordinates.nonzero
    put = take_put.put
    repeat = repeat_roll.repeat
    take = take_put.take

    # Arithmetic
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = in_c("operators.c")
    __neg__ = __pos__ = __abs__ = __invert__ = in_c("operators.c")
    __add__ = __radd__ = __iadd__ = __sub__ = __rsub__ = __isub__ = in_c("operators.c")
    __mul__ = __rmul__ = __imul__ = __truediv__ = __rtruediv__ = __itruediv__ = in_c("operators.c")
    __floordiv__ = __rfloordiv__ = __ifloordiv__ = __mod__ = __rmod__ = __imod__ = in_c("operators.c")
    __pow__ = __rpow__ = __ipow__ = __and__ = __rand__ = __iand__ = in_c("operators.c")
    __or__ = __ror__ = __ior__ = __xor__ = __rxor__ = __ixor__ = in_c("operators.c")
    __lshift__ = __rlshift__ = __ilshift__ = __rshift__ = __rrshift__ = __irshift__ = in_c("operators.c")
    __divmod__ = array_methods.divmod_operator
    __rdivmod__ = array_methods.divmod_reflected
    __matmul__ = array_methods.matmul_operator
    __rmatmul__ = array_methods.matmul_reflected
    __imatmul__ = array_methods.matmul_in_place
    __round__ = array_methods.rounded
    byteswap = elementwise.byteswap
    clip = elementwise.clip
    conj = conjugate = array_methods.conj
    dot = _contraction.dot
    round = elementwise.round

    # Reductions and scans
    all = reductions.all
    any = reductions.any
    argmax = extremes.argmax
    argmin = extremes.argmin
    cumprod = scans.cumprod
    cumsum = scans.cumsum
    max = reductions.max
    mean = moments.mean
    min = reductions.min
    prod = reductions.prod
    std = moments.std
    sum = reductions.sum
    trace = diagonals.trace
    var = moments.var

    # Sorting
    argpartition = partitions.argpartition
    argsort = sorts.argsort
    partition = partitions.partition_in_place
    searchsorted = searching.searchsorted
    sort = sorts.sort_in_place

    # Text and pictures
    __format__ = printing.to_format
    __repr__ = printing.to_repr
    __str__ = printing.to_str
    _repr_html_ = array_methods.to_html

    # Other libraries
    __array__ = numpy_protocols.to_numpy
    __array_function__ = numpy_protocols.array_function
    __array_namespace__ = array_api.array_namespace
    __array_priority__ = 0.0  # ndarray's; Dask's `tensordot` needs one
    __array_ufunc__ = numpy_protocols.array_ufunc
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
    __cuda_array_interface__ = property(foreign_export.cuda_array_interface)
    __dlpack__ = foreign_export.dlpack
    __dlpack_device__ = foreign_export.dlpack_device
    __reduce_ex__ = _pickling.reduce_array  # type: ignore[assignment]

    # For the package's own use
    _address = _as_scalar = _is_c_contiguous = _is_f_contiguous = _is_scalar = _writeable = in_c("array.c")
    _item = in_c("scalars.c")
    _part = _permuted = _readonly = _reshape = _reshaped = _squeezed = _strided = in_c("views.c")
