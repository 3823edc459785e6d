"""The ufuncs of csrc/math/special.def. `make stubs` writes their stub."""

from .. import _core

globals().update(_core.special_ufuncs, psi=_core.special_ufuncs["digamma"])
__all__ = sorted([*_core.special_ufuncs, "psi"])
