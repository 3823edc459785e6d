"""The `api` directive, which the API pages are made of, and a check that they omit no public name.

    .. api:: isobit

       zeros ones full

This gives each name's docstring. With no names it takes the module's `__all__`, and begins with a summary.
"""

import importlib
import inspect
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import isobit
import isobit.dask
import numpy as np
from docutils.nodes import Node
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

PROTOCOLS = ("__array_namespace__", "__dlpack__", "__dlpack_device__")
WITHOUT_CONSTRUCTOR = (isobit.Array, isobit.ufunc)


def _is_numpys(name: str, value: Any) -> bool:
    return name in vars(np) and value is vars(np)[name]


def _main_name(module: ModuleType, name: str) -> str:
    """The name that an alias such as `amax` stands for, or else `name`."""
    value = getattr(module, name)
    main: str = getattr(value, "__name__", name)
    return main if getattr(module, main, None) is value else name


def _entry(module: ModuleType, name: str) -> str:
    value, main = getattr(module, name), _main_name(module, name)
    if main != name:
        return f".. data:: {name}\n\n   Another name for :obj:`{main}`."
    if inspect.isclass(value):
        protocols = ", ".join(method for method in PROTOCOLS if hasattr(value, method))
        options = [":members:", ":undoc-members:", f":special-members: {protocols}" if protocols else ""]
        return "\n   ".join(
            [f".. autoclass:: {name}{'()' if value in WITHOUT_CONSTRUCTOR else ''}", *options]
        )
    if callable(value):
        return f".. autofunction:: {name}"
    return f".. autodata:: {name}\n   :no-value:"


class Api(SphinxDirective):
    required_arguments = 1
    has_content = True

    def run(self) -> list[Node]:
        module = importlib.import_module(self.arguments[0])
        blocks = [f".. currentmodule:: {module.__name__}"]
        if not (names := " ".join(self.content).split()):
            names = sorted(module.__all__)
            blocks.append("\n   ".join([".. autosummary::", ":signatures: none", "", *names]))
        blocks += [_entry(module, name) for name in names]
        return self.parse_text_to_nodes("\n\n".join(blocks))


def _public_names(owner: Any, path: str) -> Iterator[str]:
    """The full name of everything public in a module or class, apart from NumPy's own objects."""
    for name in getattr(owner, "__all__", vars(owner)):
        value = getattr(owner, name)
        if (name.startswith("_") and name not in PROTOCOLS) or _is_numpys(name, value):
            continue
        yield f"{path}.{name}"
        if inspect.ismodule(value) or (inspect.isclass(value) and value.__name__ == name):
            yield from _public_names(value, f"{path}.{name}")


def _warn_of_missing_names(app: Sphinx, env: BuildEnvironment) -> None:
    for name in _public_names(isobit, "isobit"):
        if name not in env.domains.python_domain.objects:
            logging.getLogger(__name__).warning("%s is public, but on no page of docs/reference/api/", name)


def _keep_data_unsigned(app: Sphinx, kind: str, *_: Any) -> tuple[None, None] | None:
    """A summary takes a ufunc for data, and fails if numpydoc then finds a signature in its docstring."""
    return (None, None) if kind == "data" else None


def setup(app: Sphinx) -> None:
    app.add_directive("api", Api)
    app.connect("autodoc-process-signature", _keep_data_unsigned, priority=0)
    app.connect("env-check-consistency", _warn_of_missing_names)
