"""The folders show the architecture. import-linter checks the package's imports, and this checks the rest."""

import re

import pytest
from support import ROOT

MAY_INCLUDE = {
    "math": {"math"},
    "core": {"core", "math"},
    "cpu": {"cpu", "core", "math"},
    "cuda": {"cuda", "core", "math"},
    "python": {"python", "cpu", "cuda", "core", "math"},
}


def test_every_folder_of_c_has_a_rule():
    assert {path.name for path in (ROOT / "csrc").iterdir()} == MAY_INCLUDE.keys()


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_c_includes_run_one_way(folder):
    for path in (ROOT / "csrc" / folder).rglob("*.*"):
        text = path.read_text()
        assert set(re.findall(r'#\s*include "([^/"]+)/', text)) <= MAY_INCLUDE[folder], path
        assert folder == "python" or not re.search(r"#\s*include .(Python\.h|numpy/)", text), path


def test_files_lie_in_their_subjects_folder():
    assert len(list(ROOT.glob("pkg/isobit/*.py"))) <= 12
    assert not list(ROOT.glob("tests/test_*.py"))


def test_nothing_imports_a_test_file():
    """Not even in the source for a child process. What tests share belongs in support/ or oracles/."""
    importing = re.compile(r"\b(?:from [\w.]*\btest_\w+ import|import (?:\([\w\s,]*|[\w., ]*)\btest_\w+)")
    for folder in ("tests", "tools", "benchmarks"):
        for path in (ROOT / folder).rglob("*.py"):
            assert not importing.findall(path.read_text()), path
