"""`python -m isobit stack`, against the stars that `python -m isobit simulate` planted."""

import errno
import gzip
import io
import os
import shlex
import shutil
import sys
from pathlib import Path

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from isobit.__main__ import main
from isobit._cli.simulation import write_night
from PIL import Image
from support import assert_same, python
from support.real_frames import real_frame

MASTERS = "--bias bias --dark 'dark/*.fits' --flat flat"
TWO = "lights/1.fits lights/2.fits"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "night"
    return folder, write_night(folder)


@pytest.fixture
def night(original, tmp_path, monkeypatch):
    """The truth of a night that is in the working folder."""
    monkeypatch.chdir(shutil.copytree(original[0], tmp_path / "night"))
    return original[1]


@pytest.fixture
def stack(night, monkeypatch, capsys):
    """Runs the command, and gives what it printed."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["isobit", "stack", "--device", "cpu", *shlex.split(line)])
        main()
        return capsys.readouterr()

    return run


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def refusal(stack, capsys):
    """Gives the one line with which the command fails, having changed no file."""

    def run(line):
        before = contents()
        with pytest.raises(SystemExit) as stop:
            stack(line)
        assert stop.value.code
        assert contents() == before
        (message,) = (capsys.readouterr().err if stop.value.code == 2 else stop.value.code).splitlines()
        return message

    return run


def set_card(pattern, keyword, value):
    for path in Path().glob(pattern):
        fits.setval(path, keyword, value=value)


def matched(table, night):
    """The rows in the order of the stars, of which each must be found once, and nothing else."""
    y, x = night.positions[..., None]
    distances = np.hypot(table["y_centroid"].value - y, table["x_centroid"].value - x)
    assert len(table) == len(night.fluxes)
    assert distances.min(1).max() < 0.2
    return table[distances.argmin(1)]


@pytest.mark.slow_on_gpu
def test_a_night_gives_the_stars_that_were_planted(stack, night, device):
    output, errors = stack(f"lights {MASTERS} -o m.fits --catalog m.ecsv --device {device}")
    assert not errors
    stars = matched(Table.read("m.ecsv"), night)
    misses = (stars["segment_flux"] - night.fluxes) / stars["segment_flux_err"]
    assert 0.6 < np.sqrt(np.mean(misses**2)) < 1.6
    for k, line in enumerate(output.splitlines()[1:7]):
        name, count, fwhm, dx, dy, *_, rejected = line.split()
        assert (name, count) == (f"lights/{k + 1}.fits", "25")
        assert np.allclose([float(fwhm), float(dx), float(dy)], [3.3, -0.9 * k, 1.3 * k], atol=0.1)
        assert 0 < float(rejected.removesuffix("%")) < 2
    with fits.open("m.fits") as hdus, Image.open("m.png") as picture:
        assert [hdu.name for hdu in hdus] == ["PRIMARY", "SCI", "ERR", "COUNT"]
        assert abs(np.median(hdus["SCI"].data) - 200) < 3
        y, x = np.rint(night.positions).astype(int)
        grey = np.asarray(picture)[::-1]
        assert grey[y, x].min() > 3 * np.median(grey)
    stack(f"lights {MASTERS} -o cpu.fits --catalog cpu.ecsv --memory 1M")
    for ending in "fits", "ecsv", "png":
        assert Path(f"m.{ending}").read_bytes() == Path(f"cpu.{ending}").read_bytes()


def test_nothing_is_overwritten_unasked_and_never_an_input(stack, refusal):
    for name in "m.fits", "m.png", "m.csv":
        Path(name).write_text("precious")
        assert f"{name} exists. Pass --overwrite" in refusal(f"{TWO} -o m.fits --catalog m.csv")
        Path(name).unlink()
    os.link("lights/1.fits", "hard.fits")
    os.symlink("bias/1.fits", "soft.fits")
    for outputs in "-o lights/2.fits", "-o hard.fits", "-o m.fits --catalog soft.fits":
        assert "one of the inputs" in refusal(f"{TWO} --bias bias {outputs} --overwrite")
    Path("m.fits").write_text("old")
    stack(f"{TWO} -o m.fits --overwrite")
    assert fits.getval("m.fits", "NCOMBINE", "SCI") == 2


def test_a_full_disk_leaves_the_old_file(refusal, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    Path("m.fits").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert refusal(f"{TWO} -o m.fits --overwrite") == "isobit: m.fits: No space left on device"


def test_bad_input_is_named_in_one_line(refusal):
    Path("empty").mkdir()
    Path("text.fits").write_text("not FITS")
    Path("cut.fits").write_bytes(Path("lights/3.fits").read_bytes()[:9000])
    Path("copy.fits.gz").write_bytes(gzip.compress(Path("lights/2.fits").read_bytes()))
    fits.writeto("small.fits", np.ones((9, 9), "u2"))
    fits.writeto("cube.fits", np.ones((3, 9, 9), "u2"))
    fits.writeto("blank.fits", np.full((160, 160), np.nan))
    for extra, words in {
        "blank.fits --cosmics 1": "no sky in blank.fits",
        "blank.fits --align none": "pass --scales none",
        "'none*.fits'": "no file matches none*.fits",
        "'a\nb\x1b.fits'": r"a\nb\x1b.fits",
        "empty": "empty has no FITS files",
        "./lights/1.fits": "given twice",
        "--dark lights": "given twice",
        "copy.fits.gz": "copy.fits.gz seems a copy of lights/2.fits",
        "text.fits": "text.fits",
        "cut.fits": "cut.fits",
        "cube.fits": "cube.fits",
        "dark/1.fits": "pass --skip-unaligned",
        "--flat small.fits": "small.fits has shape",
        "--ext 4": "lights/1.fits",
        "--ext NONE": "lights/1.fits",
        "--catalog m.txt": "--catalog m.txt",
        "--catalog m.fits": "--output and --catalog",
        "--catalog absent/m.csv": "absent/m.csv",
        "-o empty": "empty cannot be written",
        "-o m.fits.zip": "m.fits.zip",
        "--sigma nan": "--sigma",
        "--memory lots": "--memory",
        "--threshold 3": "goes with --catalog",
        "--device tpu": "tpu",
    }.items():
        before, after = ("", extra) if extra.startswith("-") else (extra, "")
        assert words in refusal(f"{TWO} {before} -o m.fits {after}")


def test_frames_that_cannot_be_aligned_are_listed(stack):
    lines = stack(f"{TWO} dark/1.fits -o m.fits --skip-unaligned").out.splitlines()
    assert ["skipped" in line for line in lines[1:4]] == [False, False, True]
    assert "2 of 3 frames" in lines[5]


def test_compressed_files_and_odd_names_give_the_same_stack(stack):
    stack(f"{TWO} lights/3.fits -o plain.fits")
    Path("[odd]").mkdir()
    Path("[odd]/1 é\n.FIT.gz").write_bytes(gzip.compress(Path("lights/1.fits").read_bytes()))
    fits.CompImageHDU(*fits.getdata("lights/2.fits", header=True)).writeto("[odd]/2{}%s.fits.fz")
    shutil.copy("lights/3.fits", os.fsdecode(b"[odd]/3\xff.fts"))
    for name in "._1.fits", "notes.txt":
        Path("[odd]", name).write_text("not a frame")
    assert r"[odd]/1 é\n.FIT.gz " in stack("[odd] -o odd.fits.gz").out
    assert_same(ib.fits.getdata("odd.fits.gz", device="cpu"), fits.getdata("plain.fits"))
    assert Path("odd.png").exists()


def test_colours_and_filters_are_never_blended(stack, refusal):
    set_card("lights/1.fits", "FILTER", "R")
    set_card("flat/*", "FILTER", "B")
    assert "flat/5.fits has 'B'" in refusal(f"{TWO} --flat flat -o m.fits")
    for path in TWO.split():
        frame = np.kron(fits.getdata(path), [[1.0, 2], [3, 4]])
        fits.writeto(path, frame, fits.Header({"BAYERPAT": "RGGB"}), overwrite=True)
    for options in "", "--align none", "--cosmics 1":
        assert "--bayer-plane 00" in refusal(f"{TWO} -o m.fits {options}")
    stack(f"{TWO} -o m.fits --bayer-plane 10")
    image = fits.getdata("m.fits")
    assert image.shape == (160, 160)
    assert abs(np.median(image) / 3 - 1210) < 10


def test_cosmic_rays_are_masked_in_a_short_stack(stack, night):
    with fits.open("lights/2.fits", "update") as hdus:
        hdus[0].data[60:72, 8] += 2000
    for options, has_ray in ("", True), ("--cosmics 1", False):
        stack(f"{TWO} {MASTERS} -o m.fits --catalog m.vot --overwrite {options}")
        assert (np.nanmax(fits.getdata("m.fits")[55:75, 5:12]) > 400) == has_ray
    matched(Table.read("m.vot"), night)


def test_a_longer_exposure_is_scaled_and_a_wcs_gives_positions(stack, night):
    wcs = WCS({"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 250, "CDELT1": 1e-3, "CDELT2": 1e-3})
    for k, path in enumerate(sorted(Path("lights").iterdir())):
        header = wcs.to_header()
        header["EXPTIME"] = 60 * (k + 1)
        frame = (fits.getdata(path) - 1000.0) * (k + 1)
        fits.writeto(path, frame, header, overwrite=True)
    stack("lights -o m.fits --catalog stars.fits")
    stars = matched(Table.read("stars.fits"), night)
    assert abs(np.median(stars["segment_flux"] / night.fluxes) - 1) < 0.1
    assert np.allclose(
        [stars["ra"], stars["dec"]], wcs.pixel_to_world_values(*night.positions[::-1]), 0, 2e-4
    )


def test_an_empty_field_gives_an_empty_catalogue(stack):
    assert "m.ecsv: 0 sources" in stack("flat --align none -o m.fits --catalog m.ecsv --threshold 9").out
    assert len(Table.read("m.ecsv")) == 0


def test_a_terminal_gets_a_progress_bar(stack, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    stack(f"{TWO} -o m.fits")
    assert all(words in terminal.getvalue() for words in ("measure", "combine", "%|"))


@pytest.mark.slow
def test_a_missing_astropy_is_named(night, tmp_path):
    source = "import sys; sys.modules['astropy'] = None; from isobit.__main__ import main; main()"
    output = python("-c", source, "stack", *night.files["lights"], "-o", tmp_path / "m.fits", status=1)
    assert output.count("\n") == 1
    assert "isobit[astro]" in output


@pytest.mark.heavy
def test_warm_compiles_the_whole_chain(gpu, night, tmp_path):
    python("-m", "isobit", "warm", "--dtype", "uint16", "--device", gpu)
    source = "import isobit.__main__; isobit._core.compile_kernel = None; isobit.__main__.main()"
    masters = [word for kind in ("bias", "dark", "flat") for word in (f"--{kind}", *night.files[kind])]
    outputs = "-o", tmp_path / "m.fits", "--catalog", tmp_path / "m.csv"
    arguments = "stack", *night.files["lights"][:5], *masters, *outputs, "--device", gpu
    assert "25 sources" in python("-c", source, *arguments, ISOBIT_INTERPRETER="never")


@pytest.mark.slow
def test_real_frames(stack):
    paths = shlex.join(str(real_frame("M13_blue_*", k)) for k in range(5))
    assert "5 of 5 frames" in stack(f"{paths} -o m13.fits --catalog m13.ecsv").out
    sources = Table.read("m13.ecsv")
    cluster = sources[sources["segment_flux"].argmax()]
    assert len(sources) > 25
    assert np.hypot(cluster["x_centroid"] - 655, cluster["y_centroid"] - 520) < 20
