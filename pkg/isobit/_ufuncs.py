"""The ufuncs: one for each public row of csrc/math/ops.def. `make stubs` writes their stub."""

from . import _core

_ALIASES = {
    "abs": "absolute",
    "acos": "arccos",
    "acosh": "arccosh",
    "asin": "arcsin",
    "asinh": "arcsinh",
    "atan": "arctan",
    "atan2": "arctan2",
    "atanh": "arctanh",
    "bitwise_invert": "invert",
    "bitwise_left_shift": "left_shift",
    "bitwise_not": "invert",
    "bitwise_right_shift": "right_shift",
    "conj": "conjugate",
    "degrees": "rad2deg",
    "mod": "remainder",
    "pow": "power",
    "radians": "deg2rad",
    "true_divide": "divide",
}

globals().update(_core.ufuncs, **{alias: _core.ufuncs[name] for alias, name in _ALIASES.items()})
__all__ = sorted([*_core.ufuncs, *_ALIASES])
