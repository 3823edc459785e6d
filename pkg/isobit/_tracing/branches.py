"""What `if` does with a traced value. `fuse` refuses it, and `vectorize` answers for its own trace."""

from collections.abc import Callable
from contextvars import ContextVar

from .._core import Trace, Traced

DECIDER: ContextVar[tuple[Trace, Callable[[Traced], bool]] | None] = ContextVar(
    "isobit_decider", default=None
)


def truth(x: Traced) -> bool:
    decider = DECIDER.get()
    if decider is None or decider[0] is not x.trace:
        raise TypeError("a fused function cannot branch on an array's values: use isobit.where")
    return decider[1](x)


def text(x: Traced) -> str:
    """Under `vectorize`, a description would pass for the number's digits, as in `len(str(x))`."""
    if (decider := DECIDER.get()) is not None and decider[0] is x.trace:
        raise TypeError("vectorize: the function cannot turn a number into text, as it is traced")
    return repr(x)
