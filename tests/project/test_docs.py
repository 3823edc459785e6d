"""Every example of the manual runs and prints what it shows, and every link and command leads somewhere."""

import doctest
import re

import isobit as ib
import numpy as np
import pytest
from isobit._cli.simulation import write_night
from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return BLOCK.sub("", page.read_text())


def with_its_needs(page):
    marks = [pytest.mark.simulator] if "from gpusim import" in page.read_text() else []
    return pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", list(map(with_its_needs, PAGES)))
def test_the_examples(page, request, tmp_path, monkeypatch):
    """A page's blocks share one scope, which starts with `ib` and `np`, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    if "python -m isobit simulate night" in page.read_text():
        write_night(tmp_path / "night")
    scope, runner = {"ib": ib, "np": np}, doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    with ib.default_device("cuda:0" if request.node.get_closest_marker("simulator") else "cpu"):
        for language, text in BLOCK.findall(page.read_text()):
            if language == "python":
                exec(text, scope)
            elif language == "pycon":
                session = doctest.DocTestParser().get_doctest(text, scope, page.name, None, 0)
                assert session.examples
                assert not runner.run(session, clear_globs=False).failed
                scope = session.globs


@each_page
def test_no_example_is_left_out(page):
    for language, text in BLOCK.findall(page.read_text()):
        assert language in ("pycon", "python", "sh", "c", "text"), text
        assert language == "pycon" or ">>>" not in text
        assert "+SKIP" not in text
    assert not re.search(">>>|```", prose(page))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings]


@each_page
def test_links_files_and_make_targets_exist(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    for path in re.findall(r"(?<![\w/])(?:benchmarks|csrc|pkg|tests|tools)/[\w/.]*[\w/]", page.read_text()):
        assert (ROOT / path).exists(), path
    rules = " ".join(re.findall(r"^([\w% -]+):(?!=)", (ROOT / "Makefile").read_text(), re.MULTILINE)).split()
    for goal in re.findall(r"(?:`|^)make ([a-z][\w-]+)(?=`| +#| [A-Z]|$)", page.read_text(), re.MULTILINE):
        assert any(re.fullmatch(rule.replace("%", ".+"), goal) for rule in rules), goal


@each_page
def test_a_name_is_in_the_file_that_a_page_gives(page):
    """As in "`nanmedian` in `pkg/isobit/_statistics/quantiles.py`"."""
    for name, path in re.findall(
        r"`(\w+)`\s+in\s+`((?:benchmarks|csrc|pkg|tests|tools)/[\w/]+\.\w+)`", prose(page)
    ):
        assert re.search(rf"\b{name}\b", (ROOT / path).read_text()), f"{name} in {path}"


def test_the_pages_that_the_sources_name_exist():
    patterns = ("*.py", "*.[ch]", "*.cu*", "*.def", "Makefile")
    folders = ("benchmarks", "csrc", "pkg", "tests", "tools")
    sources = [path for folder in folders for pattern in patterns for path in (ROOT / folder).rglob(pattern)]
    named = {(path, page) for path in sources for page in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text())}
    assert named
    assert not [(path.name, page) for path, page in named if not (ROOT / page).exists()]


def test_the_readme_leads_to_every_page():
    assert not [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text()]
