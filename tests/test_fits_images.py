"""fits.getdata against astropy, and on files that are not as they should be."""

import bz2
import gzip
import io
import lzma
import os
import threading
import warnings

import isobit as ib
import numpy as np
import pytest
from astropy.io import fits
from astropy.io.fits.verify import VerifyWarning
from fits_support import STORED, open_files, patch, pixels, write
from gpusim import control
from isobit.fits import _loading, _pixels
from support import assert_same, script

SHIFTED = {"u1": -128, "i2": 2**15, "i4": 2**31, "i8": 2**63}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "frame.fits"


@pytest.mark.parametrize("stored", STORED)
def test_values_and_dtype_are_astropys(device, path, stored):
    for cards in ({}, {"BSCALE": 1.0, "BZERO": 0.0}, {"BSCALE": 0.0457, "BZERO": 1500.3}):
        write(path, pixels(stored), **cards)
        assert_same(ib.fits.getdata(path), fits.getdata(path), cards)
    assert ib.fits.getdata(path).device == device
    assert ib.fits.getdata(path, device="cpu").device == "cpu"


@pytest.mark.parametrize("cards", [{"BSCALE": -3}, {"BZERO": 7}, {"BSCALE": 2, "BZERO": 32768}])
def test_a_scale_or_a_zero_alone_keeps_signed_zeros(device, path, cards):
    write(path, np.arange(-4, 4, dtype="i2"), **cards)
    assert_same(ib.fits.getdata(path), fits.getdata(path))


def test_a_scaled_nan_keeps_its_bits(device, path):
    write(path, np.array([0xFFFFFFFF, 0x7F800000, 1, 0x80000000], "u4").view("f4"), BSCALE=3.3, BZERO=0.1)
    assert_same(ib.fits.getdata(path), fits.getdata(path))


@pytest.mark.parametrize(("stored", "zero"), SHIFTED.items())
def test_unsigned_and_signed_bytes(device, path, stored, zero):
    raw = pixels(stored)
    want = np.array(raw.astype(object) + zero, stored.translate(str.maketrans("iu", "ui")))
    write(path, raw, BSCALE=1.0, BZERO=zero)
    for card in (f"BZERO   = {zero}", f"BZERO   = {zero}.0"):
        assert_same(ib.fits.getdata(patch(path, "BZERO", card)), want)


@pytest.mark.parametrize("stored", ["u1", "i2", "i8"])
@pytest.mark.parametrize("blank", [0, 7])
def test_blank_is_nan(device, path, stored, blank):
    raw = np.arange(12, dtype=stored)
    want = np.where(raw == blank, np.nan, raw).astype("f8" if stored == "i8" else "f4")
    assert_same(ib.fits.getdata(write(path, raw, BLANK=blank)), want)
    assert_same(ib.fits.getdata(write(path, raw, BLANK=blank, BSCALE=0.1, BZERO=3)), want * 0.1 + 3)


def test_a_blank_that_no_pixel_can_equal(device, path):
    write(path, pixels("i2"), BLANK=2**16)
    assert_same(ib.fits.getdata(path), pixels("i2").astype("f4"))


@pytest.mark.parametrize(("stored", "dtype"), [("u1", "i1"), ("i2", "u2")])
def test_blanks_in_shifted_integers_warn_unless_a_float_is_asked_for(device, path, stored, dtype):
    raw = np.arange(6, dtype=stored)
    want = (raw.astype(int) + SHIFTED[stored]).astype(dtype)
    assert_same(ib.fits.getdata(write(path, raw, BZERO=SHIFTED[stored], BLANK=9)), want)
    write(path, raw, BZERO=SHIFTED[stored], BLANK=2)
    with pytest.warns(UserWarning, match=r"frame\.fits has BLANK pixels.*float `dtype`") as caught:
        assert_same(ib.fits.getdata(path), want)
    assert caught[0].filename == __file__
    assert_same(ib.fits.getdata(path, dtype=">f4"), np.where(raw == 2, np.nan, want).astype("f4"))


@pytest.mark.parametrize(("stored", "blank"), [("f4", 2), ("i2", 2.0), ("i2", "2")])
def test_an_illegal_blank_is_ignored_with_a_warning(device, path, stored, blank):
    raw = np.arange(6, dtype=stored)
    patch(write(path, raw, SPARE=0), "SPARE", f"BLANK   = {blank!r}")
    with pytest.warns(VerifyWarning, match=r"frame\.fits: BLANK"):
        assert_same(ib.fits.getdata(path), raw)


def test_dtype_casts_the_scaled_values(device, path):
    write(path, pixels("i2"), BSCALE=0.0457, BZERO=1500.3)
    assert_same(ib.fits.getdata(path, dtype=float), fits.getdata(path).astype(float))
    with pytest.raises(TypeError, match="U3"):
        ib.fits.getdata(path, dtype="U3")


@pytest.mark.parametrize("cards", [{}, {"BZERO": 32768}, {"BSCALE": 0.5, "BZERO": 1, "BLANK": 3}])
def test_the_header_is_astropys(path, cards):
    write(path, pixels("i2"), OBJECT="M13", **cards)
    ours, theirs = (module.getdata(path, header=True)[1] for module in (ib.fits, fits))
    assert isinstance(ours, fits.Header)
    assert list(ours.items()) == [item for item in theirs.items() if item[0]]


@pytest.mark.simulator
def test_pixels_cross_the_bus_once_and_narrow(gpu, path):
    raw = pixels("i2", (64, 64))
    write(path, raw, BSCALE=0.0457, BZERO=1500.3)
    with control.counting() as used:
        ib.fits.getdata(path)
    assert (used.bytes_to_device, used.bytes_to_host, used.launches) == (raw.nbytes, 0, 1)


def test_extensions(device, path):
    hdus = [fits.ImageHDU(pixels("i2", seed=k), name="SCI", ver=k) for k in (2, 1)]
    fits.HDUList([fits.PrimaryHDU(), *hdus, fits.ImageHDU(name="ERR")]).writeto(path)
    with fits.open(path) as opened:
        for source in (path, opened):
            for ext, seed in [(None, 2), (np.int64(2), 1), (-2, 1), ("sci", 1), (("SCI", 2), 2)]:
                assert_same(ib.fits.getdata(source, ext), pixels("i2", seed=seed), ext)
            for ext in (0, "PRIMARY", "ERR"):
                with pytest.raises(IndexError, match=r"frame\.fits.* has no image"):
                    ib.fits.getdata(source, ext)
            for ext in (4, -5):
                with pytest.raises(IndexError, match=rf"frame\.fits has no HDU {ext}: its last is HDU 3"):
                    ib.fits.getdata(source, ext)
            with pytest.raises(KeyError, match=r"frame\.fits has no extension 'DQ'.*ERR"):
                ib.fits.getdata(source, "DQ")
    with pytest.raises(TypeError, match="`ext` must be"):
        ib.fits.getdata(path, 1.0)


def test_hdus_that_are_no_image(path):
    table = fits.BinTableHDU.from_columns([fits.Column("x", "E", array=[1.0])])
    groups = fits.GroupsHDU(fits.GroupData(np.ones((2, 3), "f4"), parnames=["u"], pardata=[np.ones(2)]))
    for hdu, error, cause in [
        (fits.PrimaryHDU(), IndexError, "no data"),
        (table, ValueError, "gettable"),
        (groups, ValueError, "random groups"),
    ]:
        hdu.writeto(path, overwrite=True)
        with pytest.raises(error, match=rf"frame\.fits.* has no image.*{cause}"):
            ib.fits.getdata(path)


def test_an_image_with_no_pixels(device, path):
    assert_same(ib.fits.getdata(write(path, np.zeros((0, 3), "i2"))), np.zeros((0, 3), "i2"))


def test_paths_and_file_objects(device, path):
    want = fits.getdata(write(path, pixels("i2"), BZERO=32768))
    content = path.read_bytes()
    for name, compress in [("a.gz", gzip.compress), ("a.bz2", bz2.compress), ("a.xz", lzma.compress)]:
        (packed := path.with_name(name)).write_bytes(compress(content))
        with packed.open("rb") as stream:
            for source in (packed, stream, stream):
                assert_same(ib.fits.getdata(source), want)
    with path.open("rb") as stream, path.open("rb+") as both, gzip.open(path.with_name("a.gz")) as unpacked:
        for source in (str(path), os.fsencode(path), io.BytesIO(content), stream, both, unpacked):
            assert_same(ib.fits.getdata(source), want)
            assert not getattr(source, "closed", False)
    assert_same(ib.fits.getdata(stream), want)  # closed, so opened again by name
    with path.open("ab") as stream, pytest.raises(OSError, match=r"frame\.fits.*open for reading"):
        ib.fits.getdata(stream)
    assert path.read_bytes() == content
    assert not open_files(path.parent)
    with pytest.raises(TypeError, match=r"expected a path.*not ndarray"):
        ib.fits.getdata(want)
    with pytest.raises(TypeError, match=r"io\.BytesIO"):
        ib.fits.getdata(content)


@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
def test_an_hdus_header_keeps_its_edits(path, kind):
    hdu = kind(pixels("i2"))
    hdu.header["BSCALE"] = 2
    hdu.writeto(path)
    with fits.open(path) as opened:
        opened[1].header["OBJECT"] = "M13"
        x, header = ib.fits.getdata(opened, header=True)
        assert (header["OBJECT"], "BSCALE" in header, opened[1].header["BSCALE"]) == ("M13", False, 2)
    assert_same(x, pixels("i2").astype("f4") * 2)


def test_an_hdu_gives_what_its_data_would(device, path):
    write(path, pixels("i2"), BSCALE=0.0457, BZERO=1500.3, BLANK=int(pixels("i2")[0, 0]))
    for options in ({}, {"do_not_scale_image_data": True}, {"ignore_blank": True}):
        with fits.open(path, **options) as (hdu,):
            assert_same(ib.fits.getdata(hdu), hdu.data, options)
            hdu.data[1] = 5
            assert_same(ib.fits.getdata(hdu, section=np.s_[:3]), hdu.data[:3], options)
    assert_same(ib.fits.getdata(fits.ImageHDU(pixels("u2"))), pixels("u2"))
    with fits.open(path) as (hdu,):
        ib.fits.getdata(hdu)
        assert "data" not in vars(hdu)
    with pytest.raises(ValueError, match=r"frame\.fits was closed"):
        ib.fits.getdata(hdu)


@pytest.mark.parametrize("codec", ["RICE_1", "GZIP_1", "GZIP_2", "PLIO_1", "HCOMPRESS_1", "NOCOMPRESS"])
def test_tile_compression(device, path, codec):
    shape = (32, 40)
    with_nan = np.where(pixels("u1", shape) < 9, np.nan, pixels("f4", shape))
    images = [pixels("i2", shape) & 0xFF] + [pixels("u2", shape), with_nan] * (codec != "PLIO_1")
    for image in images:
        hdu = fits.CompImageHDU(image, compression_type=codec, tile_shape=(16, 8), quantize_method=1)
        hdu.writeto(path, overwrite=True)
        want = fits.getdata(path)
        assert_same(ib.fits.getdata(path), want)
        assert_same(ib.fits.getdata(path, section=np.s_[30:3:-4, 9:]), want[30:3:-4, 9:])


def test_scaled_tiles_with_blanks(device, path):
    hdu = fits.CompImageHDU(pixels("i2"))
    hdu.header.update(BSCALE=0.0457, BZERO=1500.3, BLANK=int(pixels("i2")[0, 0]))
    hdu.writeto(path)
    assert np.isnan(fits.getdata(path)).any()
    assert_same(ib.fits.getdata(path), fits.getdata(path))


@pytest.mark.parametrize("kind", ["plain", "gzip", "tiles"])
def test_sections_of_an_image_of_many_pieces(device, path, monkeypatch, kind):
    monkeypatch.setattr(_pixels, "PIECE_BYTES", 1 << 19)  # less than a plane
    want = pixels("u2", (3, 500, 1100)) & 0x8FF
    (fits.CompImageHDU(want, tile_shape=(1, 70, 1100)) if kind == "tiles" else fits.PrimaryHDU(want)).writeto(
        path
    )
    if kind == "gzip":
        path.write_bytes(gzip.compress(path.read_bytes(), 1))
    s = np.s_
    for section in (
        None,
        1,
        s[..., -1],
        s[:, 499, 7],
        s[2, 3, 4],
        s[::-1, 490:2:-7, 5::300],
        s[:, 9:3],
        s[5:],
    ):
        assert_same(
            ib.fits.getdata(path, section=section), want[... if section is None else section], section
        )


def test_bad_sections(path):
    write(path, pixels("i2"))
    for section in (13, (0, -18), (0, 0, 0)):
        with pytest.raises(IndexError, match=r"frame\.fits.*\(13, 17\)"):
            ib.fits.getdata(path, section=section)
    for section in ([1, 2], 1.5, True, (..., ...), "[1:5,2:6]", np.arange(2)):
        with pytest.raises(TypeError, match=r"frame\.fits: `section` takes"):
            ib.fits.getdata(path, section=section)


@pytest.mark.parametrize(
    "card",
    ["DATE    = 12/03/99", "observer= 'Ångström'", "NOTE    = 'unclosed", "BSCALE  = 2.5d0"],
)
def test_sloppy_cards(path, card):
    patch(write(path, pixels("i2"), BZERO=5, SPARE=0), "SPARE", card)
    with warnings.catch_warnings(action="ignore"):
        assert_same(ib.fits.getdata(path), fits.getdata(path))


def test_cards_that_disagree_warn(path):
    patch(write(path, pixels("i2"), BZERO=5, SPARE=0), "SPARE", "BZERO   = 3")
    with pytest.warns(VerifyWarning, match=r"frame\.fits has several BZERO cards") as caught:
        assert_same(ib.fits.getdata(path), fits.getdata(path))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "card", ["BZERO   =5", "BZERO = 5", "BZERO     5", "HIERARCH BZERO = 5", "BLANK = 5"]
)
def test_a_malformed_scaling_card_is_ignored_with_a_warning(path, card):
    raw = np.arange(9, dtype="i2")
    patch(write(path, raw, SPARE=0), "SPARE", card)
    with warnings.catch_warnings(action="always", record=True) as caught:
        assert_same(ib.fits.getdata(path), raw)
        assert_same(ib.asarray(fits.getdata(path)), raw)
    assert any(f"frame.fits: the malformed card {card!r}" in str(w.message) for w in caught)


@pytest.mark.parametrize("keyword", ["BITPIX", "NAXIS", "NAXIS1", "NAXIS2"])
def test_a_second_layout_warns(path, keyword):
    patch(write(path, pixels("i2"), SPARE=0), "SPARE", f"{keyword:8}= 8")
    with pytest.warns(VerifyWarning, match=rf"frame\.fits has several {keyword} cards.*first"):
        assert_same(ib.fits.getdata(path), pixels("i2"))


@pytest.mark.parametrize("is_first_call", [False, True])
def test_a_thread_reads_after_the_main_thread_has_ended(path, is_first_call):
    write(path, np.ones((1500, 1500), "i2"))
    printed = script(f"""
        import threading, astropy.io.fits

        def total():
            return int(ib.fits.getdata("{path}", device="cpu").sum())

        assert {is_first_call} or total()
        threading.Thread(target=lambda: threading.main_thread().join() or print(total())).start()
    """)
    assert int(printed) == 1500**2


def test_sloppy_padding(path):
    content = write(path, pixels("i2")).read_bytes()
    end = content.index(b"END" + b" " * 77) + 80
    for sloppy in (
        content[: 2880 + 13 * 17 * 2],
        content + b"junk",
        content[:end].ljust(2880, b"\0") + content[2880:],
    ):
        path.write_bytes(sloppy)
        with warnings.catch_warnings(action="ignore"):
            assert_same(ib.fits.getdata(path), pixels("i2"))


@pytest.mark.parametrize("kind", ["plain", "tiles", "gzip", "bzip2", "gzip of a part"])
def test_a_truncated_file(path, kind):
    image = pixels("i2", (100, 100))
    (fits.CompImageHDU(image) if kind == "tiles" else fits.PrimaryHDU(image)).writeto(path)
    content = {"gzip": gzip.compress, "bzip2": bz2.compress}.get(kind, bytes)(path.read_bytes())
    for length in (1000, 4000, 15000):
        path.write_bytes(gzip.compress(content[:length]) if kind == "gzip of a part" else content[:length])
        with pytest.raises(OSError, match=r"frame\.fits.* is truncated"):
            ib.fits.getdata(path)
    assert not open_files(path.parent)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_truncation_is_not_taken_for_a_missing_extension(path, pack):
    content = io.BytesIO()
    fits.HDUList([fits.PrimaryHDU(pixels("i2")), fits.ImageHDU(pixels("i2"), name="SCI")]).writeto(content)
    for length in (3000, 5764, 6000):
        path.write_bytes(pack(content.getvalue()[:length]))
        with pytest.raises(OSError, match=r"frame\.fits is truncated"):
            ib.fits.getdata(path, "SCI")


def test_a_gzip_file_with_a_wrong_bit(path):
    content = bytearray(gzip.compress(write(path, pixels("i2", (100, 100))).read_bytes(), 0))
    content[5000] ^= 1
    path.write_bytes(content)
    with pytest.raises(OSError, match=r"frame\.fits.*CRC"):
        ib.fits.getdata(path)


@pytest.mark.parametrize("change", ["truncated", "changed"])
def test_a_file_that_changes_while_it_is_read(device, path, monkeypatch, change):
    monkeypatch.setattr(_pixels, "PIECE_BYTES", 1000)
    write(path, np.zeros((100, 500), "i2"))
    other, first = write(path.with_name("new"), np.ones((100, 500), "i2")), threading.Lock()

    def meddle(*args, **options):
        if first.acquire(blocking=False):
            os.truncate(path, 5000) if change == "truncated" else other.replace(path)
        return ib.asarray(*args, **options)

    monkeypatch.setattr(_loading, "asarray", meddle)
    with pytest.raises(OSError, match=rf"frame\.fits was {change} while it was being read"):
        ib.fits.getdata(path)


@pytest.mark.parametrize("is_mapped", [False, True])
def test_a_file_truncated_under_an_hdu(path, is_mapped):
    write(path, pixels("i2", (100, 100)))
    with fits.open(path) as (hdu,):
        assert not is_mapped or hdu.data is not None
        for length in (3000, 0):
            os.truncate(path, length)
            with pytest.raises(OSError, match=r"frame\.fits.* (truncated|empty)"):
                ib.fits.getdata(hdu)


@pytest.mark.parametrize(
    ("keyword", "value", "cause"),
    [
        ("NAXIS1", 10**13, "claims too much"),
        ("NAXIS1", 10**18, "which no file holds"),
        ("NAXIS1", -1440, "NAXIS1 = -1440"),
        ("NAXIS1", 2.5, "NAXIS1 = 2.5"),
        ("NAXIS", 10**10, "NAXIS = 10000000000"),
        ("NAXIS", 3, "no NAXIS3"),
        ("BITPIX", 24, "BITPIX = 24"),
        ("BSCALE", "two", "BSCALE = 'two'"),
        ("ZNAXIS", 10**10, "ZNAXIS = 10000000000"),
        ("ZNAXIS2", 10**12, "but it has 13 tiles"),
        ("ZNAXIS1", 10**12, "but it has 13 tiles"),
    ],
)
def test_an_absurd_header(path, keyword, value, cause):
    write(path, pixels("i2"), BSCALE=2)
    if keyword.startswith("Z"):
        fits.CompImageHDU(pixels("i2")).writeto(path, overwrite=True)
    with pytest.raises(OSError, match=rf"frame\.fits.*{cause}"):
        ib.fits.getdata(patch(path, keyword, f"{keyword:8}= {value!r:>20}"))


def test_an_absurd_header_in_a_gzip_file(device, path):
    path.write_bytes(
        gzip.compress(patch(write(path, pixels("i2")), "NAXIS1", f"NAXIS1  = {10**15}").read_bytes())
    )
    with pytest.raises(MemoryError, match=r"frame\.fits.*claims too much"):
        ib.fits.getdata(path)


def test_what_is_no_fits_file(path):
    with pytest.raises(FileNotFoundError, match=r"frame\.fits"):
        ib.fits.getdata(path)
    with pytest.raises(IsADirectoryError, match=path.parent.name):
        ib.fits.getdata(path.parent)
    for content, cause in [(b"", "empty"), (b"<html>" * 1000, "SIMPLE")]:
        path.write_bytes(content)
        with pytest.raises(OSError, match=rf"frame\.fits is not a FITS file.*{cause}"):
            ib.fits.getdata(path)


def test_astropy_is_imported_at_first_use_and_its_absence_names_the_extra():
    printed = script("""
        import sys
        assert not {"astropy", "tqdm", "concurrent", "isobit.fits._files"} & set(sys.modules)
        assert "getdata" in dir(ib.fits) and not hasattr(ib.fits, "open")
        sys.modules["astropy"] = None
        try:
            ib.fits.getdata("m13.fits", device="cpu")
        except ImportError as error:
            print(error)
    """)
    assert "pip install 'isobit[astro]'" in printed
