"""A pytest plugin that skips the tests which need an absent optional package, and no others.

A test file imports astropy, Dask or nbclient like anything else. Where the package is absent, an import at
the top of the file gives a placeholder, and a test is skipped when it first uses that. So is a test that
fails for want of the package further down, in isobit or in a child process.
"""

import builtins
import importlib.util
import re
import traceback
from pathlib import Path
from unittest import mock

import pytest

OPTIONAL = (
    "astropy",
    "dask",
    "distributed",
    "nbclient",
    "nbformat",
    "photutils",
    "reproject",
    "astroscrappy",
    "ccdproc",
    "pandas",
    "pint",
    "sklearn",
    "xarray",
)
ABSENT = [name for name in OPTIONAL if not importlib.util.find_spec(name)]
ROOT = Path(__file__).parent.parent
IMPORTERS = (f"{ROOT}/tests/", f"{ROOT}/tools/")
REAL_IMPORT = builtins.__import__


def missing_in(text):
    """The absent package that a traceback complains of, if any."""
    return next((name for name in re.findall(r"No module named '(\w+)", text) if name in ABSENT), None)


class Placeholder:
    """Stands for anything from an absent package. During collection it may be used freely."""

    def __init__(self, package):
        self._package = package

    def __call__(self, *arguments, **options):
        if builtins.__import__ is not import_or_placeholder:
            pytest.skip(f"needs {self._package}")
        return self

    __getitem__ = __mul__ = __rmul__ = __call__

    def __getattr__(self, name):
        # pytest probes every name in a test file for these. `isinstance` and `issubclass` ask for __bases__.
        if name.startswith(("__", "_pytest", "pytest")) and name != "__bases__":
            raise AttributeError(name)
        return self()


def import_or_placeholder(name, globals=None, locals=None, fromlist=(), level=0):
    try:
        return REAL_IMPORT(name, globals, locals, fromlist, level)
    except ImportError as error:
        package = missing_in("".join(traceback.format_exception(error)))
        if package and str((globals or {}).get("__file__")).startswith(IMPORTERS):
            return Placeholder(package)
        raise


def skip_if_missing(report, path):
    if report.failed and (package := missing_in(report.longreprtext + report.capstdout)):
        report.outcome, report.longrepr = "skipped", (str(path), 1, f"Skipped: needs {package}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    if not ABSENT:
        return (yield)
    with mock.patch("builtins.__import__", import_or_placeholder):
        return skip_if_missing((yield), collector.path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return skip_if_missing((yield), item.path)
