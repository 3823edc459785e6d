"""Completes a type of the extension from a plain class body.

The whole package imports Array, and Array's methods are the package's functions. So the type is made first,
in C, and gets those methods last. A subclass would put every small array under the garbage collector.
"""

from typing import Any, NamedTuple

# Python puts these into a class body by itself.
_IMPLICIT = {"__dict__", "__firstlineno__", "__module__", "__static_attributes__", "__weakref__"}


class InC(NamedTuple):
    file: str


def in_c(file: str) -> Any:
    """Stands for a member that the type already has, and whose body is in this file of csrc/python."""
    return InC(file)


def complete(extension_type: type, body: type) -> None:
    """Give the type the members of the class body that are written in Python."""
    for name, member in vars(body).items():
        if name not in _IMPLICIT and member is not None and not isinstance(member, InC):
            setattr(extension_type, name, member)
