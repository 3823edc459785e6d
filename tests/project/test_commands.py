"""`python -m isobit`, and the stub that a command writes."""

import re
import runpy

import numpy as np
import pytest
from support import ROOT, python


def test_the_report(device):
    output = python("-m", "isobit", ISOBIT_DEVICE=device)
    assert re.search(f"default device +{device}\n", output)
    assert all(title in output for title in ("NVIDIA driver", "NVRTC", "cuFFT", "cuBLAS", "cuRAND"))


def test_the_report_gives_the_remedy_for_missing_libraries():
    source = """
from cuda import pathfinder
def missing(name): raise pathfinder.DynamicLibNotFoundError(name)
pathfinder.load_nvidia_dynamic_lib, pathfinder.find_nvidia_header_directory = missing, lambda name: None
from isobit.__main__ import main
main()
"""
    output = python("-c", source, ISOBIT_DEVICE=None)
    for title in ("NVRTC", "cuFFT", "cuBLAS", "cuRAND"):
        assert re.search(rf'^{title}.*pip install "isobit\[cuda1[23]\]"', output, re.MULTILINE)


@pytest.mark.slow_on_gpu
def test_the_demo_on_its_own_image_needs_no_astropy(device):
    source = "import sys; sys.modules['astropy'] = None; from isobit.__main__ import main; main()"
    output = python("-c", source, "demo", ISOBIT_DEVICE=device)
    assert f"of >f4, on {device}" in output
    assert output.count("\nok ") == 4


@pytest.mark.slow_on_gpu
def test_the_demo_on_a_file(device, tmp_path):
    fits = pytest.importorskip("astropy.io.fits")
    cube = np.arange(2 * 15 * 21, dtype=np.uint16).reshape(2, 15, 21)
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(cube)]).writeto(tmp_path / "a cube.fits")
    output = python("-m", "isobit", "demo", tmp_path / "a cube.fits", ISOBIT_DEVICE=device)
    assert f"on {device}" in output
    assert output.count("\nok ") == 4
    assert repr(float(cube.sum())) in output


@pytest.mark.slow
def test_the_demo_names_a_file_that_it_cannot_use(tmp_path):
    fits = pytest.importorskip("astropy.io.fits")
    fits.PrimaryHDU().writeto(tmp_path / "empty.fits")
    fits.writeto(tmp_path / "whole.fits", np.ones((99, 99)))
    (tmp_path / "cut.fits").write_bytes((tmp_path / "whole.fits").read_bytes()[:9000])
    (tmp_path / "text.fits").write_text("not FITS")
    for name in ("empty.fits", "cut.fits", "text.fits", "absent.fits"):
        output = python("-m", "isobit", "demo", tmp_path / name, status=1)
        assert name in output.splitlines()[-1]
        assert "Traceback" not in output


def test_the_ufunc_stub_is_fresh():
    tool = runpy.run_path(ROOT / "tools/write_stubs.py")
    assert {path: path.read_text() for path in tool["STUBS"]} == tool["STUBS"], "run `make stubs`"
