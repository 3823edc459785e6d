"""The tutorial notebook runs, and finds what it simulated: its own cells assert most of that."""

import os

import pytest
from support import ROOT

pytestmark = pytest.mark.no_asan

CHECKS = """
assert stack.image.device == flux.device == {device!r}
assert abs(level - SKY).max() < 2
assert max(abs(frame.offset[0] - 0.7 * k) for k, frame in enumerate(stack.frames)) < 0.05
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
    assert sum("<img" in output.get("data", {}).get("text/html", "") for output in outputs) == 1
