"""fits.writeto: what astropy reads back, and what a failure leaves."""

import io
import os
import warnings

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from fits_support import STORED, patch, pixels, write
from support import assert_same, random_bits, script


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.fits"


@pytest.mark.parametrize("dtype", [*STORED, "i1", "u2", "u4", "u8", "bool"])
def test_astropy_reads_back_every_bit(device, path, dtype):
    host = random_bits(dtype, 600).reshape(4, 10, 15)
    ib.fits.writeto(path, ib.asarray(host))
    assert_same(ib.asarray(fits.getdata(path)), host.astype("u1") if dtype == "bool" else host)


def test_views_compression_and_file_objects(device, path):
    x, packed, stream = ib.asarray(pixels("i2")).T[::-1], path.with_suffix(".fits.gz"), io.BytesIO()
    for target in (str(path), packed, stream):
        ib.fits.writeto(target, x)
        assert_same(ib.fits.getdata(target), pixels("i2").T[::-1])
    assert packed.read_bytes().startswith(b"\x1f\x8b")
    assert sorted(path.parent.iterdir()) == [path, packed]


@pytest.mark.parametrize("dtype", ["i2", "u2", "f4"])
def test_stale_cards_are_left_out(path, dtype):
    stale = {"BSCALE": 2.0, "BZERO": 5, "BLANK": 3, "CHECKSUM": "9aAB9Z7A9aAA9Y7A", "DATASUM": "1"}
    header = fits.ImageHDU(pixels("i4", (2, 3, 4))).header
    header.update(stale, OBJECT="M13")
    header.append(("BZERO", 6))
    before, host = header.copy(), np.arange(6, dtype=dtype)
    ib.fits.writeto(path, ib.asarray(host), header)
    assert header == before
    written = fits.getheader(path)
    assert {k: written[k] for k in stale if k in written} == (
        {"BSCALE": 1, "BZERO": 2**15} if dtype == "u2" else {}
    )
    assert written["OBJECT"] == "M13"
    assert_same(ib.asarray(fits.getdata(path)), host)


def test_text_in_a_header_stays_text(path):
    cards = {"A": "it's / T", "B": "1.5", "C": "x" * 67 + "' END" + " " * 77 + "BZERO   = 9", "D": "gain: 2"}
    ib.fits.writeto(path, ib.ones(3), cards)
    assert {keyword: fits.getheader(path)[keyword] for keyword in cards} == cards
    with pytest.raises(OSError, match=r"out\.fits cannot be written.*ASCII"):
        ib.fits.writeto(path, ib.zeros(3), {"OBJECT": "M13\nEND"}, overwrite=True)
    assert_same(ib.fits.getdata(path), np.ones(3))


def test_a_sloppy_header_is_mended(path):
    x, header = ib.fits.getdata(
        patch(write(path, pixels("i2"), DATE=0), "DATE", "DATE    = 12-03-99"), header=True
    )
    with pytest.warns(fits.verify.VerifyWarning):
        ib.fits.writeto(path, x, header, overwrite=True)
    assert fits.getheader(path)["DATE"] == "12-03-99"


@pytest.mark.parametrize("card", ["CCD TEMP= -20.5", "EXP.TIME= 30", "FILTER  = 'R\tband'", "A\0B     = 1"])
def test_a_card_beyond_mending_becomes_a_comment(path, card):
    with warnings.catch_warnings(action="always", record=True) as caught:
        write(path, pixels("i2"), SPARE=0, OBJECT="M13")
        x, header = ib.fits.getdata(patch(path, "SPARE", card), header=True)
        ib.fits.writeto(path, x, header, overwrite=True)
    assert any("is written as a COMMENT" in str(w.message) for w in caught)
    data, written = fits.getdata(path, header=True)
    assert (written["OBJECT"], list(written["COMMENT"])) == ("M13", [card.translate({0: "?", 9: "?"})])
    assert_same(ib.asarray(data), pixels("i2"))


def test_a_header_keeps_its_order(path):
    cards = [
        ("A", 1),
        ("HISTORY", "h"),
        ("", "section"),
        ("B", "x" * 99),
        ("", ""),
        ("COMMENT", "c"),
        ("A", 2),
    ]
    header = fits.Header.fromstring(fits.Header([*cards, ("HIERARCH ESO DET ID", 3)]).tostring())
    ib.fits.writeto(path, ib.ones(2), header)
    assert list(fits.getheader(path).items())[-8:] == [*cards, ("ESO DET ID", 3)]


def test_names_that_cannot_be_written(path):
    with pytest.raises(ValueError, match=r"out\.zip.*only read"):
        ib.fits.writeto(path.with_suffix(".zip"), ib.ones(2))
    with pytest.raises(IsADirectoryError, match="name is missing"):
        ib.fits.writeto(f"{path}/", ib.ones(2))
    path.symlink_to(path)
    with pytest.raises(OSError, match=r"symbolic links.*out\.fits"):
        ib.fits.writeto(path, ib.ones(2))
    assert list(path.parent.iterdir()) == [path]


def test_refusals(path):
    for data, error, cause in [
        (ib.ones(2, "f2"), TypeError, r"out\.fits.*float16"),
        (ib.ones(2, "c8"), TypeError, r"out\.fits.*complex64"),
        (ib.ones(()), ValueError, r"out\.fits.*0-d"),
        (np.ones(2), TypeError, "'data' is a host array"),
    ]:
        with pytest.raises(error, match=cause):
            ib.fits.writeto(path, data)
    with pytest.raises(TypeError, match="`header` must be"):
        ib.fits.writeto(path, ib.ones(2), True)
    with pytest.raises(FileNotFoundError, match=r"nowhere/out\.fits"):
        ib.fits.writeto(path.parent / "nowhere" / path.name, ib.ones(2))
    assert not list(path.parent.iterdir())
    os.mkfifo(path)
    with pytest.raises(OSError, match="not a regular file"):
        ib.fits.writeto(path, ib.ones(2), overwrite=True)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_overwriting_keeps_the_owner_and_group(path):
    ib.fits.writeto(path, ib.ones(3))
    os.chown(path, 1234, 5678)
    ib.fits.writeto(path, ib.ones(4), overwrite=True)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


def test_overwriting_is_asked_for_and_keeps_the_mode_and_a_link(path):
    path.touch(0o600)
    ib.fits.writeto(path, ib.ones(2))
    with pytest.raises(FileExistsError, match=r"overwrite=True.*out\.fits"):
        ib.fits.writeto(path, ib.zeros(2))
    assert_same(ib.fits.getdata(path), np.ones(2))
    (link := path.with_name("link.fits")).symlink_to(path)
    ib.fits.writeto(link, ib.zeros(2), overwrite=True)
    assert_same(ib.fits.getdata(path), np.zeros(2))
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o600)


def test_running_out_of_room_leaves_the_old_file(path):
    old = write(path, pixels("i2")).read_bytes()
    printed = script(f"""
        import resource, astropy.io.fits
        for limit in (1000, 50_000, 82_879, 83_000):  # the header, the data, its last byte, the padding
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
            try:
                ib.fits.writeto({str(path)!r}, ib.ones(10_000, device="cpu"), overwrite=True)
            except OSError as error:
                print(error)
    """)
    assert printed.count("out.fits") == 4
    assert path.read_bytes() == old
    assert list(path.parent.iterdir()) == [path]
