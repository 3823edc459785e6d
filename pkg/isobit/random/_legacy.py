"""What to write in place of the names of `numpy.random` that need a global generator or other bits."""

import inspect
import opcode
import sys
from typing import NoReturn

_MAKE = "rng = isobit.random.default_rng(seed)"
_CALLS = {
    "rand": "rng.random((d0, d1, ...))",
    "randn": "rng.standard_normal((d0, d1, ...))",
    "randint": "rng.integers(low, high, size, dtype)",
    "random_integers": "rng.integers(low, high, size, endpoint=True)",
    "tomaxint": "rng.integers(2**63, size=size)",
    **dict.fromkeys(["random_sample", "ranf", "sample"], "rng.random(size)"),
    "get_state": "state = copy.copy(rng)",
    "set_state": "rng = copy.copy(state)",
}
_ONE_STREAM = f"Every generator uses Philox4x32-10. Write `{_MAKE}`, and to skip ahead, `rng.advance(words)`"
_ADVICE = {
    **dict.fromkeys(
        ["seed", "RandomState"], f"Write `{_MAKE}`, and call its methods, such as `rng.random(size)`"
    ),
    "SeedSequence": "Write `rng = isobit.random.default_rng(numpy.random.SeedSequence(entropy))`",
    **dict.fromkeys(["BitGenerator", "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"], _ONE_STREAM),
    **dict.fromkeys(["bit_generator", "get_bit_generator", "set_bit_generator"], _ONE_STREAM),
    **dict.fromkeys(["XORWOW", "MRG32k3a", "Philox4x3210"], _ONE_STREAM),  # CuPy's
}


def _advice(name: str, generator: type) -> str | None:
    call = _CALLS.get(name)
    if not name.startswith("_") and inspect.isfunction(method := getattr(generator, name, None)):
        _, *parameters = inspect.signature(method).parameters.values()
        words = [parameter.name for parameter in parameters]
        end = words.index("size") + 1 if "size" in words else 1
        call = f"rng.{name}({', '.join(words[:end])})"
    return f"Write `{_MAKE}` once, and then `{call}`" if call else _ADVICE.get(name)


def refuse(owner: str, name: str, generator: type) -> NoReturn:
    """The body of a `__getattr__`. Python drops the text of an AttributeError in `from ... import`, so that
    statement gets an ImportError, and everything else what `hasattr` expects."""
    message = f"{owner} has no attribute {name!r}"
    if advice := _advice(name, generator):
        message = f"{message}. {advice}"
        caller = sys._getframe(1).f_back
        if caller and caller.f_code.co_code[caller.f_lasti] == opcode.opmap["IMPORT_FROM"]:
            raise ImportError(message)
    raise AttributeError(message)
