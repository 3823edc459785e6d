"""Every member of a ufunc, and where its body is. _core.pyi has their types."""

from .._math import ufunc_methods
from .class_bodies import in_c


class UfuncMembers:
    __call__ = __name__ = __repr__ = nin = _summary = in_c("ufunc.c")
    __doc__ = ufunc_methods.Docstring()
    __signature__ = ufunc_methods.Signature()
    identity = property(ufunc_methods.identity)
    nargs = property(ufunc_methods.nargs)
    nout = 1

    accumulate = ufunc_methods.accumulate
    at = ufunc_methods.at
    outer = ufunc_methods.outer
    reduce = ufunc_methods.reduce
    reduceat = ufunc_methods.reduceat
