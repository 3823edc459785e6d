"""Everything of the package that C calls or reads. csrc/python/hooks.h says what C expects of each."""

from .. import _core
from .._arguments import operands
from .._indexing import advanced_indexing
from .._math import ufunc_methods
from .._runtime import devices, error_modes
from .._runtime.lazy_import import deferred
from . import host_values


def set_hooks() -> None:
    _core.set_hooks(
        resolve_device=devices.resolve,
        find_cubin=deferred("_runtime.kernel_cache", "find_cubin"),
        explain_operand=operands.explain,
        require_plain=operands.require_plain,
        read_item=host_values.item,
        get_selected=advanced_indexing.get,
        set_selected=advanced_indexing.put,
        call_ufunc=ufunc_methods.call,
        unchecked_integers=error_modes.UNCHECKED,
        errstate=error_modes.errstate_variable(),
        raised_by_errstate=error_modes.raised_by_errstate,
        heeding_errstate=frozenset(f"isobit.{name}" for name in error_modes.HEEDING_ERRSTATE),
    )
