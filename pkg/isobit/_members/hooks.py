"""Everything of the package that C calls or reads. csrc/python/hooks.h says what C expects of each."""

from .. import _core
from .._arguments import operands
from .._arrays import host_operands
from .._indexing import advanced_indexing
from .._math import ufunc_methods
from .._runtime import devices, error_modes, strict_transfers


def _find_cubin(source: str, architecture: int, urgency: int) -> bytes | None:
    from .._runtime.compile_queue import request  # slow to import, and only a GPU needs it

    return request(source, architecture, urgency)


def set_hooks() -> None:
    _core.set_hooks(
        resolve_device=devices.resolve,
        find_cubin=_find_cubin,
        explain_operand=operands.explain,
        is_ours_to_refuse=operands.is_ours_to_refuse,
        upload_operand=host_operands.upload,
        require_plain=operands.require_plain,
        get_selected=advanced_indexing.get,
        set_selected=advanced_indexing.put,
        call_ufunc=ufunc_methods.call,
        check_implicit=strict_transfers.check_implicit,
        strict_transfers=strict_transfers.STRICT,
        chosen_device=devices.CHOSEN,
        unchecked_integers=error_modes.UNCHECKED,
        errstate=error_modes.errstate_variable(),
        raised_by_errstate=error_modes.raised_by_errstate,
    )
