"""What a case of the self-test is."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

from .inputs import Host

# Takes a namespace and arrays, and gives one array or several. The tests pass their oracles as the namespace.
Work = Callable[..., Any]


class Case(NamedTuple):
    subject: str
    dtype: str
    work: Work
    hosts: tuple[Host, ...] = ()
    # Only for a vendor's result, which has no digest: how far it may be from the work done by NumPy.
    tolerance: float | None = None

    @property
    def name(self) -> str:
        return f"{self.subject} {self.dtype}"


def call(name: str, *last: object, **options: object) -> Work:
    return lambda xp, *arrays: attrgetter(name)(xp)(*arrays, *last, **options)
