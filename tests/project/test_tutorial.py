"""The tutorial notebook runs, and finds what it simulated."""

import os

import pytest
from support import ROOT

pytestmark = pytest.mark.no_asan

CHECKS = """
assert image.device == {device!r}
assert error < 0.05
assert abs(sky - SKY) < 1
assert abs(ib.nanmedian(ratio) - 1) < 0.02
"""


@pytest.mark.slow
def test_the_tutorial(device, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(ROOT / "docs/start/tutorial.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS.format(device=device)))
    environment = os.environ | {"ISOBIT_DEVICE": device, "IPYTHONDIR": str(tmp_path)}
    nbclient.NotebookClient(notebook, timeout=600).execute(env=environment)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert sum("<img" in output.get("data", {}).get("text/html", "") for output in outputs) == 2
