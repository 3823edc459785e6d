"""What help() and Jupyter's `?` show: every public name has a docstring, and every function a signature."""

import inspect
import pydoc

import isobit as ib
import numpy as np
import pytest


def public(owner, prefix):
    """Each public name of isobit's own, in modules and classes too."""
    for name, value in vars(owner).items():
        if name.startswith("_") and not name.startswith(("__array_namespace", "__dlpack")):
            continue
        if inspect.ismodule(owner) and name not in getattr(owner, "__all__", [name]):
            continue
        if inspect.ismodule(value):
            if value.__name__ == f"{prefix}.{name}":
                yield from public(value, value.__name__)
        elif value is not getattr(np, name, None) and (callable(value) or inspect.isdatadescriptor(value)):
            home = getattr(value, "__module__", None) or "isobit"
            if inspect.isclass(owner) or home.startswith("isobit"):
                yield pytest.param(getattr(owner, name), id=f"{prefix}.{name}")
                if inspect.isclass(value) and value.__name__ == name:
                    yield from public(value, f"{prefix}.{name}")


PUBLIC = list(public(ib, "isobit"))


def test_the_walk_reaches_every_kind_of_name():
    names = {case.id.removeprefix("isobit.") for case in PUBLIC}
    assert names >= {"add", "asarray", "Array.T", "Array.get", "fft.rfft", "random.Generator.random"}


@pytest.mark.parametrize("thing", PUBLIC)
def test_docstring_and_signature(thing):
    doc, shown = inspect.getdoc(thing), pydoc.render_doc(thing, renderer=pydoc.plaintext)
    assert doc
    assert doc.splitlines()[-1].strip() in shown
    if isinstance(thing, ib.ufunc):  # as in NumPy, its docstring opens with the signature
        signature, _, text = doc.partition("\n\n")
        assert signature.startswith(f"{thing.__name__}(")
        assert signature in shown
        assert text
    elif inspect.isroutine(thing):
        parameters = inspect.signature(thing).parameters
        assert list(parameters) != ["args", "kwargs"]
        assert all(name in shown for name in parameters if name != "self")
