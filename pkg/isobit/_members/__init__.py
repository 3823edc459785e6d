"""Joins the package to the extension: the members of Array, Traced and ufunc, and the hooks that C calls."""

from .._core import Array, Traced, ufunc
from .array_members import ArrayMembers
from .class_bodies import complete
from .hooks import set_hooks
from .traced_members import TracedMembers
from .ufunc_members import UfuncMembers


def install() -> None:
    set_hooks()
    complete(Array, ArrayMembers)
    complete(ufunc, UfuncMembers)
    complete(Traced, TracedMembers)
