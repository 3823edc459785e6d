"""What help(), Jupyter's `?` and the reference show: every public name has a docstring and a signature."""

import doctest
import inspect
import pickle
import pydoc
import re

import isobit as ib
import numpy as np
import pytest
from isobit._math import ufunc_notes
from support import ROOT, script
from support.public_names import members, namespaces

PUBLIC = [
    pytest.param(value, id=f"{title}.{name}")
    for title, owner in namespaces()
    for name, value in members(owner)
]


def test_the_walk_reaches_every_kind_of_name():
    pytest.importorskip("dask")
    names = {case.id.removeprefix("isobit.") for case in PUBLIC}
    assert names >= {"add", "asarray", "Array.T", "Array.get", "fft.rfft", "random.Generator.random"}
    assert names >= {"mgrid", "fits.getdata", "dask.sum"}


@pytest.mark.parametrize("thing", [case for case in PUBLIC if ">>>" in (case.values[0].__doc__ or "")])
def test_the_example_of_a_docstring(thing, tmp_path, monkeypatch):
    """It starts with `ib` and `np`, in an empty folder."""
    pytest.importorskip("dask")
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(thing), {"ib": ib, "np": np}, "", None, 0)
    with ib.default_device("cpu"):
        assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed


def test_the_example_of_the_package():
    (example,) = doctest.DocTestFinder(recurse=False).find(ib)
    assert doctest.DocTestRunner().run(example) == (0, 3)


MODULES = [owner for _, owner in namespaces() if inspect.ismodule(owner)]


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_dir_shows_all_and_nothing_else(module):
    assert dir(module) == sorted(module.__all__)
    assert all(hasattr(module, name) for name in module.__all__)
    assert {name for name in vars(module) if not name.startswith("_")} <= {*module.__all__, "publish", "dask"}


def test_the_import_leaves_the_subpackages_for_later():
    printed = script("""
        import sys
        print(sorted({name.split(".")[1] for name in sys.modules if name.startswith("isobit.")}))
        from isobit import *
        print(stats.combine.__module__, "dask" in sys.modules)
    """)
    assert not re.search(r"'(dask|fft|fits|image|random|special|stats|_cli|_selftest)'", printed)
    assert printed.endswith("isobit.stats False\n")


@pytest.mark.parametrize("thing", PUBLIC)
def test_no_private_path_shows(thing):
    if inspect.ismodule(thing) or inspect.isdatadescriptor(thing) or inspect.ismethoddescriptor(thing):
        assert "._" not in getattr(thing, "__name__", "")
        return
    assert thing.__module__ in [module.__name__ for module in MODULES]
    assert not re.search(
        r"\._[a-z]|typing", pydoc.render_doc(thing, renderer=pydoc.plaintext).partition("\n")[2]
    )
    pickled = pickle.dumps(thing)
    assert pickle.loads(pickled) is thing
    assert b"isobit._" not in pickled


@pytest.mark.parametrize("source", ["x.flags", "x.flat", "ib.mgrid", "ib.divmod", "ib.finfo(x.dtype)"])
def test_no_private_path_shows_in_a_type_that_is_not_exported(source):
    thing = eval(source, {"ib": ib, "x": ib.ones(3, device="cpu")})
    assert type(thing).__module__ == "isobit"
    assert "isobit._" not in repr(thing) + pydoc.render_doc(type(thing), renderer=pydoc.plaintext)


SETTINGS = ("default_device", "devices", "synchronize", "memory_info", "free_cached_memory")
WITH_NO_RESULT = ("synchronize", "free_cached_memory", "writeto")
OUR_OWN = [
    case
    for case in PUBLIC
    if inspect.isfunction(case.values[0])
    and (
        case.id.split(".")[1] in ("stats", "special", "image", "astro", "fits", "dask", *SETTINGS)
        or case.id.endswith(
            (".fuse", ".allow_host_operands", ".strict_transfers", ".unchecked_integers", ".error_bound")
        )
    )
]


@pytest.mark.parametrize("function", OUR_OWN)
def test_our_own_functions_explain_each_argument_and_show_a_call(function):
    doc = inspect.getdoc(function)
    section = doc.partition("Parameters\n---")[2].partition("\n\n")[0]
    named = re.findall(r"\w+", " ".join(re.findall(r"^[\w*][^:\n]*", section, re.MULTILINE)))
    assert set(named) == inspect.signature(function).parameters.keys() - {"self"}
    assert "Examples\n--------\n>>> " in doc
    assert ("Returns\n-------\n" in doc) == (function.__name__ not in WITH_NO_RESULT)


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


def test_a_function_that_the_manual_says_differs_from_numpys_says_so_too():
    page = (ROOT / "docs/reference/numpy-differences.md").read_text()
    table = "".join(re.findall(r"^\|[^\n]*\| isobit \| NumPy \|\n(?:\|.*\n)+", page, re.MULTILINE))
    names = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)", table, re.MULTILINE))))
    functions = {
        name for name in names if name in ib.__all__ and getattr(ib, name) is not getattr(np, name, None)
    }
    assert len(functions) > 30
    assert {name for name in functions if not re.search("NumPy|the host", getattr(ib, name).__doc__)} == set()


def test_the_notes_on_ufuncs_name_only_ufuncs():
    assert set(" ".join(ufunc_notes._NOTES.values()).split()) <= ib._core.ufuncs.keys()
