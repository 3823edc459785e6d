"""fits.writeto: what astropy reads back, and what a failure leaves."""

import bz2
import errno
import gzip
import io
import lzma
import os
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from isobit._files import atomic
from support import assert_same, random_bits, script
from support.fits_files import STORED, patch, pixels, write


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
    for ending in (".zip", ".ZIP", ".Z", ".z", ".zst"):
        with pytest.raises(ValueError, match=rf"out\{ending} .*promises a compression"):
            ib.fits.writeto(path.with_suffix(ending), ib.ones(2))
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


def test_running_out_of_room_leaves_a_file_objects_old_content(path):
    old = write(path, pixels("i2")).read_bytes()
    printed = script(f"""
        import resource, astropy.io.fits
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, resource.RLIM_INFINITY))
        for buffering in (0, -1, 1 << 20):
            with open({str(path)!r}, "r+b", buffering) as file:
                try:
                    ib.fits.writeto(file, ib.ones(10_000, device="cpu"), overwrite=True)
                except OSError as error:
                    print(error)
    """)
    assert printed.count("out.fits") == 3
    assert path.read_bytes() == old


@pytest.mark.parametrize(
    ("name", "unpack"),
    [
        ("A.FITS.GZ", gzip.decompress),
        ("a.ftz", gzip.decompress),
        ("a.fits.Bz2", bz2.decompress),
        ("a.XZ", lzma.decompress),
        ("a.fits.FZ", bytes),
        ("a.fits.fz.gz", gzip.decompress),
    ],
)
def test_a_name_gets_the_compression_that_it_promises(tmp_path, name, unpack):
    path, link = tmp_path / name, tmp_path / "link.fits"
    link.symlink_to(path)
    for target, is_object in [(path, False), (path, True), (link, False)]:
        path.unlink(missing_ok=True)
        with open(path, "wb") as file:
            ib.fits.writeto(file if is_object else target, ib.ones((100, 200), "i2"))
        assert path.stat().st_size < 12_000
        assert (fits.getdata(io.BytesIO(unpack(path.read_bytes()))) == 1).all()


@pytest.mark.parametrize("dtype", [*STORED, "i1", "u2", "u4", "u8"])
def test_tiles_lose_no_bit(path, dtype):
    path, host = path.with_suffix(".fz"), random_bits(dtype, 600).reshape(4, 10, 15)
    ib.fits.writeto(path, ib.asarray(host), {"OBJECT": "M13"})
    assert_same(ib.asarray(fits.getdata(path)), host)
    x, header = ib.fits.getdata(path, header=True)
    assert_same(x, host)
    assert header["OBJECT"] == "M13"


@pytest.mark.parametrize("ending", [".fits", ".fz"])
@pytest.mark.parametrize(
    ("dtype", "value", "cards"),
    [
        ("i2", -32768, {"BLANK": -32768}),
        ("i2", -1, {"BITPIX": -32, "BLANK": -1}),
        ("i4", -1, {"BITPIX": 16, "BLANK": -1}),
        ("i4", -(2**31), {"BITPIX": 16, "BZERO": 32768, "BLANK": -(2**31)}),
        ("u1", 0, {"blank": 0}),
        ("u2", 65535, {"BITPIX": 16, "BZERO": 32768, "BLANK": 32767}),
        ("u2", 65535, {"BLANK": 32767}),
        ("u2", 65535, {"BLANK": 65535}),
        ("u2", 0, {"BLANK": -32768}),
        ("i1", -128, {"BZERO": -128, "BLANK": 0}),
    ],
)
def test_blank_is_kept_for_integers(path, ending, dtype, value, cards):
    ib.fits.writeto(path := path.with_suffix(ending), ib.asarray([[5, value]], dtype), cards)
    assert_same(ib.fits.getdata(path, dtype="f8"), np.float64([[5, np.nan]]))
    header, raw = fits.getheader(path, -1), fits.getdata(path, -1, do_not_scale_image_data=True)
    assert raw[0, 1] == header["BLANK"]


@pytest.mark.parametrize("cards", [{}, {"BZERO": 32768}, {"BSCALE": 0.5}])
@pytest.mark.parametrize("blank", [1, 9])
def test_blanks_survive_a_read_and_a_write(path, cards, blank):
    x, header = ib.fits.getdata(write(path, np.int16([0, 1, 2]), BLANK=blank, **cards), header=True)
    ib.fits.writeto(path, x, header, overwrite=True)
    assert_same(ib.fits.getdata(path), x)
    assert fits.getheader(path).get("BLANK") == (blank if x.dtype.kind == "u" else None)


def test_the_blank_of_another_dtype_is_never_guessed_at(path):
    unsigned = {"BITPIX": 16, "BZERO": 32768, "BLANK": 32767}
    for dtype, value, cards in [("i4", 65535, unsigned), ("i4", 32767, unsigned), ("u2", 0, {"BLANK": 0})]:
        with pytest.raises(OSError, match=f"unclear whether it marks the value {value}"):
            ib.fits.writeto(path, ib.asarray([value], dtype), cards)
    for data, cards in [(ib.asarray([1, 2]), unsigned), (ib.asarray([True, False]), {"BLANK": 0})]:
        ib.fits.writeto(path, data, cards, overwrite=True)
        assert "BLANK" not in fits.getheader(path)


@pytest.mark.parametrize("situation", ["no file", "an empty file", "no hard links"])
def test_one_of_several_writers_wins(path, monkeypatch, situation):
    def refuse(*_):
        raise OSError(errno.EPERM, "no links here")

    def inherit(*args, original=atomic._inherit):
        threading.Event().wait(0.01)  # lets the others overtake, unless they are locked out
        original(*args)

    def attempt(k):
        try:
            ib.fits.writeto(path, ib.full(3, k, device="cpu"))
        except FileExistsError:
            return []
        return [k]

    drafted = threading.Barrier(4)
    monkeypatch.setattr(os, "fsync", lambda _: drafted.wait(30))
    monkeypatch.setattr(atomic, "_inherit", inherit)
    if situation == "an empty file":
        path.touch()
    if situation == "no hard links":
        monkeypatch.setattr(os, "link", refuse)
    with ThreadPoolExecutor(4) as pool:
        (winner,) = [k for result in pool.map(attempt, range(4)) for k in result]
    assert fits.getdata(path).tolist() == [winner] * 3
    assert (list(path.parent.iterdir()), path.stat().st_nlink) == ([path], 1)


def test_another_hard_link_keeps_the_old_content(path):
    (backup := path.with_name("backup.fits")).hardlink_to(write(path, pixels("i2")))
    os.utime(path, (0, 0))
    ib.fits.writeto(path, ib.ones(2), overwrite=True)
    assert_same(ib.fits.getdata(backup), pixels("i2"))
    assert path.stat().st_mtime > 0


@pytest.mark.parametrize("size", [1, 5000])
@pytest.mark.parametrize("buffering", [0, -1, None])
def test_a_file_object_is_replaced_from_its_start(path, buffering, size):
    old = write(path, pixels("i2", (40, 50))).read_bytes()
    with io.BytesIO(old) if buffering is None else open(path, "r+b", buffering) as file:
        assert_same(ib.fits.getdata(file), pixels("i2", (40, 50)))
        with pytest.raises(FileExistsError):
            ib.fits.writeto(file, ib.ones(size))
        with pytest.raises(OSError, match="ASCII"):
            ib.fits.writeto(file, ib.ones(size), {"OBJECT": "\n"}, overwrite=True)
        file.seek(0)
        assert file.read(99) + file.read() == old
        file.seek(0)
        file.read(1)
        ib.fits.writeto(file, ib.ones(size), overwrite=True)
        ib.fits.writeto(fresh := io.BytesIO(), ib.ones(size))
        file.seek(0)
        assert file.read() == fresh.getvalue()


@pytest.mark.parametrize("opener", [open, gzip.open, bz2.open])
def test_file_objects_that_cannot_replace_leave_the_old_content(path, opener):
    with opener(path, "ab") as file:
        ib.fits.writeto(file, ib.ones(2))
        with pytest.raises(OSError, match="cannot safely replace"):
            ib.fits.writeto(file, ib.zeros(3), overwrite=True)
    for mode, overwrite, cause in [
        ("ab", False, "already exists"),
        ("ab", True, "cannot safely replace"),
        ("rb", True, "not open for writing"),
    ]:
        with opener(path, mode) as file, pytest.raises(OSError, match=cause):
            ib.fits.writeto(file, ib.zeros(3), overwrite=overwrite)
    with opener(path, "rt") as file, pytest.raises(TypeError, match="binary file object"):
        ib.fits.writeto(file, ib.zeros(3), overwrite=True)
    with opener(path, "rb") as file:
        assert len(file.read()) == 5760
    assert_same(ib.fits.getdata(path), np.ones(2))


def test_a_packer_over_old_content_is_refused(path):
    old = write(path, pixels("i2")).read_bytes()
    with open(path, "r+b") as file, lzma.LZMAFile(file, "wb") as packer:
        with pytest.raises(OSError, match="cannot safely replace"):
            ib.fits.writeto(packer, ib.ones(2), overwrite=True)
        assert path.read_bytes() == old


def test_a_pipe_and_a_closed_file(path):
    reading, writing = os.pipe()
    with open(reading, "rb") as source:
        with open(writing, "wb") as sink:
            ib.fits.writeto(sink, ib.ones(2))
        with open(path, "wb") as file:
            file.write(source.read())
    assert_same(ib.fits.getdata(path), np.ones(2))
    ib.fits.writeto(file, ib.zeros(2), overwrite=True)
    assert_same(ib.fits.getdata(path), np.zeros(2))
