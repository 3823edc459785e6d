"""Sphinx's settings. `make docs` builds the manual into build/docs, and needs no network to do so."""

import sys
from pathlib import Path

import isobit

sys.path.append(str(Path(__file__).parent / "_extensions"))

project = "isobit"
author = copyright = "the isobit developers"
release = isobit.__version__

extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc", "myst_nb", "api_reference"]

# Markdown keeps to what GitHub renders, and its headings get GitHub's anchors.
myst_heading_anchors = 3
# The tutorial is shown with its stored outputs. The test suite runs it.
nb_execution_mode = "off"
# Keeps `--flag` and '...' in prose as they were typed.
smartquotes = False

default_role = "literal"
# In a docstring, |x| is a magnitude.
rst_epilog = "\n".join(rf".. |{name}| replace:: \|{name}\|" for name in ("x", "x1", "x2"))
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autosummary_generate = False
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "pydata_sphinx_theme"
html_title = f"isobit {release}"
html_copy_source = False
html_theme_options = {"show_toc_level": 2, "secondary_sidebar_items": ["page-toc"]}
html_sidebars = {"index": []}
