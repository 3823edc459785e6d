"""The private modules that the first release's pickles name, kept so that those still load."""

import sys
from types import ModuleType
from typing import Any

from .._math.elementwise import divmod, frexp, modf
from .._runtime.memory import MemoryInfo
from .._sorting.sets import UniqueAllResult, UniqueCountsResult, UniqueInverseResult

_STORED_UNDER: dict[str, tuple[Any, ...]] = {
    "isobit._elementwise": (divmod, frexp, modf),
    "isobit._memory": (MemoryInfo,),
    "isobit._sets": (UniqueAllResult, UniqueCountsResult, UniqueInverseResult),
}


def register() -> None:
    for name, items in _STORED_UNDER.items():
        sys.modules[name] = ModuleType(name)
        for item in items:
            setattr(sys.modules[name], item.__name__, item)
