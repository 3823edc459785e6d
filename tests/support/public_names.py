"""A walk over every public name of isobit."""

import inspect

import isobit as ib
import isobit.dask
import numpy as np


def members(owner):
    """The public functions, classes, attributes and modules that a module or class of isobit's has."""
    for name in sorted([*getattr(owner, "__all__", vars(owner)), *["dask"] * (owner is ib)]):
        if name.startswith("_") and not name.startswith(("__array_namespace", "__dlpack")):
            continue
        value = getattr(owner, name)
        if inspect.ismodule(value):
            ours = value.__name__ == f"{owner.__name__}.{name}"
        else:
            home = getattr(value, "__module__", None) or "isobit"
            ours = inspect.isclass(owner) or home.startswith("isobit")
            ours &= callable(value) or inspect.isdatadescriptor(value) or hasattr(value, "__getitem__")
        if ours and value is not vars(np).get(name):
            yield name, value


def namespaces(owner=ib, title="isobit"):
    """The package, and each module and class in it."""
    yield title, owner
    for name, value in members(owner):
        if inspect.ismodule(value) or (inspect.isclass(value) and value.__name__ == name):
            yield from namespaces(value, f"{title}.{name}")
