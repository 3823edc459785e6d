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
from gpusim import control
from isobit.fits import _loading, _pixels
from support import assert_same, script
from support.fits_files import STORED, open_files, patch, pixels, write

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


@pytest.mark.slow_on_gpu(keep=1)
@pytest.mark.parametrize(("stored", "zero"), [*SHIFTED.items(), ("i8", 0)])
def test_integers_are_floats_only_if_they_hold_blanks(device, path, stored, zero):
    dtype = stored.translate(str.maketrans("iu", "ui")) if zero else stored
    values, floats = np.arange(6, dtype=dtype), np.promote_types(dtype, "f4")
    raw = np.array([k - zero for k in range(6)], stored)
    x, header = ib.fits.getdata(write(path, raw, BZERO=zero, BLANK=9 - zero), header=True)
    assert_same(x, values)
    assert header["BLANK"] == 9 - zero
    x, header = ib.fits.getdata(write(path, raw, BZERO=zero, BLANK=2 - zero), header=True)
    assert_same(x, want := np.where(values == 2, np.nan, values).astype(floats))
    assert ("BLANK" in header, "BZERO" in header, header["BITPIX"]) == (False, False, -8 * floats.itemsize)
    assert_same(ib.fits.getdata(path, section=np.s_[3:]), values[3:])
    assert_same(ib.fits.getdata(path, section=np.s_[2::-1]), want[2::-1])
    assert_same(ib.fits.getdata(path, dtype=">f4"), want.astype("f4"))
    with pytest.raises(ValueError, match=rf"frame\.fits has BLANK pixels, and {values.dtype} has no NaN"):
        ib.fits.getdata(path, dtype=dtype)


def test_a_blank_in_the_last_of_many_pieces(device, path, monkeypatch):
    monkeypatch.setattr(_pixels, "PIECE_BYTES", 100)
    write(path, np.arange(1000, dtype="i2"), BZERO=2**15, BLANK=999)
    assert_same(ib.fits.getdata(path), np.float32([*range(2**15, 2**15 + 999), np.nan]))


def test_a_blank_that_is_given_as_its_physical_value(path):
    write(path, np.int16([-32768, 32767]), BZERO=2**15, BLANK=65535)
    assert_same(ib.fits.getdata(path), np.float32([0, np.nan]))


@pytest.mark.parametrize("dtype", ["i2", "u2"])
def test_blanks_of_an_hdu_in_memory(dtype):
    hdu = fits.PrimaryHDU(np.array([5, 0], dtype))
    hdu.header["BLANK"] = -hdu.header.get("BZERO", 0)
    assert_same(ib.fits.getdata(hdu), np.float32([5, np.nan]))


def test_wide_integers_are_not_rounded_unasked(device, path):
    raw = np.int64([2**53 + 1, -1, 5])
    assert_same(ib.fits.getdata(write(path, raw, BLANK=7)), raw)
    with pytest.raises(ValueError, match=r"frame\.fits .* 9007199254740993, which float64 would round"):
        ib.fits.getdata(write(path, raw, BLANK=-1))
    assert_same(ib.fits.getdata(path, dtype="f8"), np.float64([2**53, np.nan, 5]))
    assert_same(ib.fits.getdata(write(path, raw, BLANK=2**53 + 1)), np.float64([np.nan, -1, 5]))
    write(path, np.int64([-(2**63) + 1, -(2**63) + 4]), BZERO=2**63 - 1)
    assert_same(ib.fits.getdata(path), np.float64([0, 3]))


def test_a_blank_of_floats_is_refused_if_a_pixel_equals_it(device, path):
    raw = np.arange(6, dtype="f4")
    assert_same(ib.fits.getdata(patch(write(path, raw, SPARE=0), "SPARE", "BLANK   = -32768")), raw)
    with pytest.raises(ValueError, match=r"frame\.fits holds floats equal to its BLANK = 2.*ignore_blank"):
        ib.fits.getdata(patch(path, "BLANK", "BLANK   = 2"))
    with fits.open(path, ignore_blank=True) as opened:
        assert_same(ib.fits.getdata(opened), raw)


@pytest.mark.filterwarnings("ignore")  # astropy tells of the card
@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_blank_of_floats_is_refused_in_an_hdu_too(path, is_loaded):
    with fits.open(write(path, raw := np.float32([1, 2]), BLANK=2)) as opened:
        assert not is_loaded or opened[0].data.size
        for source in (opened, opened[0], fits.PrimaryHDU(raw, opened[0].header)):
            with pytest.raises(ValueError, match="floats equal to its BLANK = 2"):
                ib.fits.getdata(source)
        del opened[0].header["BLANK"]
        assert_same(ib.fits.getdata(opened[0]), raw)


@pytest.mark.filterwarnings("ignore")  # astropy tells of the card
@pytest.mark.parametrize(
    ("cards", "blank"),
    [
        ({"BSCALE": 2}, "= '7'"),
        ({"BSCALE": 2}, "= 7.0"),
        ({"BSCALE": 2}, "=7"),
        ({"BZERO": 2**15}, "= 32775"),
    ],
)
def test_a_blank_that_astropy_drops_is_kept_or_refused_in_an_hdu(path, cards, blank):
    patch(write(path, np.int16([0, 7]), SPARE=0, **cards), "SPARE", f"BLANK   {blank}")
    with fits.open(path) as opened:
        assert_same(ib.fits.getdata(opened[0]), np.float32([cards.get("BZERO", 0), np.nan]))
        assert not np.isnan(opened[0].data).any()
        with pytest.raises(OSError, match="misreads its scaling"):
            ib.fits.getdata(opened[0])


def test_a_blank_in_the_header_that_an_hdu_was_made_with():
    hdu = fits.PrimaryHDU(np.int16([5, -1]), fits.Header({"BLANK": -1}))
    assert_same(ib.fits.getdata(hdu), np.float32([5, np.nan]))


@pytest.mark.parametrize("stored", ["u1", "i2"])
def test_a_large_zero_does_not_blur_neighbouring_values(device, path, stored):
    raw = np.array([1, 2, 3], stored)
    write(path, raw, BSCALE=0.001, BZERO=58000.5)
    image, header = ib.fits.getdata(path, header=True)
    assert_same(image, raw * 0.001 + 58000.5)
    assert header["BITPIX"] == -64
    with fits.open(path, uint=False) as opened:
        assert_same(ib.fits.getdata(opened), raw * 0.001 + 58000.5)
        assert len(set(opened[0].data.tolist())) < 3
        with pytest.raises(OSError, match="misreads its scaling"):
            ib.fits.getdata(opened)


@pytest.mark.filterwarnings("ignore")  # astropy tells of the card
@pytest.mark.parametrize("card", ["BZERO 5", "BZERO 32768", "BLANK -1", "BSCALE: 2"])
def test_a_value_that_runs_into_its_keyword_is_refused(path, card):
    with pytest.raises(OSError, match="lacks its '='"):
        ib.fits.getdata(patch(write(path, np.int16([1, 2]), SPARE=0), "SPARE", card))


def test_a_masked_index_is_refused(path):
    masked = np.ma.masked_array(0, True)
    for options in ({"ext": masked}, {"section": masked}, {"section": np.s_[masked:]}):
        with pytest.raises(TypeError, match="masked elements"):
            ib.fits.getdata(write(path, np.int16([1, 2])), **options)


@pytest.mark.parametrize("stored", ["u1", "i2", "i4", "f4"])
def test_scaling_is_done_in_the_precision_asked_for(device, path, stored):
    raw = pixels(stored)
    write(path, raw, BSCALE=0.001, BZERO=580.5)
    assert_same(ib.fits.getdata(path, dtype=float), raw.astype("f8") * 0.001 + 580.5)
    assert_same(ib.fits.getdata(path, dtype="f4"), fits.getdata(path).astype("f4"))
    with pytest.raises(TypeError, match="U3"):
        ib.fits.getdata(path, dtype="U3")


@pytest.mark.slow_on_gpu
def test_an_integer_dtype_must_hold_every_pixel(device, path, monkeypatch):
    monkeypatch.setattr(_pixels, "PIECE_BYTES", 2)  # so that other threads read too
    values = np.uint16([0, 7, 32767, 65535])
    write(path, values)
    assert_same(ib.fits.getdata(path, section=np.s_[:3], dtype="i2"), values[:3].astype("i2"))
    with pytest.raises(OverflowError, match=r"frame\.fits.*int16"):
        ib.fits.getdata(path, dtype="i2")
    with ib.unchecked_integers():
        assert_same(ib.fits.getdata(path, dtype="i2"), values.astype("i2"))
    for stored, cards in [(np.float32([1, np.nan]), {}), (np.int16([1, 20000]), {"BSCALE": 2})]:
        with pytest.raises(OverflowError, match=r"frame\.fits.*int16"):
            ib.fits.getdata(write(path, stored, **cards), dtype="i2")


def test_scaling_beyond_float32(device, path):
    raw = np.int16([1, -2, 3])
    assert_same(ib.fits.getdata(write(path, raw, BSCALE=1e-50)), raw * 1e-50)
    assert_same(ib.fits.getdata(write(path, raw, BZERO=10**9), dtype="i4"), raw + np.int32(10**9))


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
            for source in (packed, stream, stream, io.BytesIO(packed.read_bytes())):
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


def write_tiles(path, stored, codec="RICE_1", **cards):
    """With these cards in the table's own header."""
    fits.CompImageHDU(stored, compression_type=codec).writeto(path, overwrite=True)
    with fits.open(path, "update", disable_image_compression=True) as opened:
        opened[1].header.update(cards)
    return path


@pytest.mark.parametrize("cards", [{"BLANK": 2}, {"ZBLANK": 2}, {"BLANK": -7, "ZBLANK": 2}])
def test_blanks_of_unsigned_tiles(device, path, cards):
    write_tiles(path, np.int16([[1, 2], [3, 4]]), BZERO=2**15, **cards)
    assert_same(ib.fits.getdata(path), np.float32([[1, np.nan], [3, 4]]) + 2**15)
    assert_same(ib.fits.getdata(path, section=1), np.uint16([3, 4]) + 2**15)


def test_plio_holds_an_unsigned_images_physical_values(device, path):
    values = np.int32([[0, 1, 4, 32768, 65535]] * 2)
    write_tiles(path, values, "PLIO_1", ZBITPIX=16, BZERO=2**15)
    assert_same(ib.fits.getdata(path), values.astype("u2"))
    for uint in (True, False):
        with fits.open(path, uint=uint) as opened:
            assert opened[1].data is not None
            with pytest.raises(OSError, match="misreads"):
                ib.fits.getdata(opened)


def test_lossy_tiles_saturate(path):
    rng = np.random.default_rng(0)
    image = np.minimum(rng.integers(63000, 67000, (32, 32)), 65535).astype("u2")
    fits.CompImageHDU(image, compression_type="HCOMPRESS_1", hcomp_scale=200).writeto(path)
    assert abs(ib.fits.getdata(path).get().astype(int) - image).max() < 400


def test_tiles_that_astropy_would_misread_are_refused(path):
    with pytest.raises(OSError, match=r"frame\.fits.*ZSCALE and ZZERO cards.*funpack"):
        ib.fits.getdata(write_tiles(path, pixels("i4"), ZBITPIX=-32, ZSCALE=0.5))


def lzw(content):
    """A .Z file of 9-bit codes, each a single byte."""
    bits = np.unpackbits(np.frombuffer(content, "u1")[:, None], axis=1, count=9, bitorder="little")
    return b"\x1f\x9d\x89" + np.packbits(bits, bitorder="little").tobytes()


def test_unix_compress(device, path):
    pytest.importorskip("uncompresspy")
    want, packed = pixels("u2"), path.with_suffix(".fits.Z")
    for hdu in (fits.PrimaryHDU(want), fits.CompImageHDU(want)):
        hdu.writeto(path, overwrite=True)
        packed.write_bytes(lzw(path.read_bytes()))
        assert_same(ib.fits.getdata(packed), want)
        assert_same(ib.fits.stack([packed], section=np.s_[:3:-3]), want[None, :3:-3])
    packed.write_bytes(lzw(write(path, want).read_bytes()[:3000]))
    with pytest.raises(OSError, match=r"frame\.fits\.Z is truncated"):
        ib.fits.getdata(packed)
    assert not open_files(path.parent)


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


SLOPPY = [
    "{:8}={}",
    "{}={}",
    "{} = {} / a=b",
    "{} ={}",
    " {}  = {}",
    "HIERARCH {} = {}",
    "{:8}= '{}'",
    "{:8}= {}.0D0",
    "{:8}=+{}.",
    "{:8}= {}0e-1",
]


@pytest.mark.filterwarnings("ignore")  # astropy tells of what it mends
@pytest.mark.parametrize("form", SLOPPY)
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_a_sloppy_scaling_card_is_read(path, form, case):
    raw = np.arange(4, dtype="i2")
    for keyword, value, want in [
        ("BZERO", 32768, raw.astype("u2") + 32768),
        ("BSCALE", 2, np.float32([0, 2, 4, 6])),
        ("BLANK", 2, np.float32([0, 1, np.nan, 3])),
    ]:
        patch(write(path, raw, SPARE=0), "SPARE", form.format(case(keyword), value))
        x, header = ib.fits.getdata(path, header=True)
        assert_same(x, want)
        assert header.get(keyword) == (None if keyword == "BSCALE" else value)
        ib.fits.writeto(path, x, fits.Header.fromfile(path), overwrite=True)
        assert_same(ib.asarray(fits.getdata(path)), want)


@pytest.mark.filterwarnings("ignore")  # astropy tells of what it mends
@pytest.mark.parametrize(
    ("card", "cause"),
    [
        ("BZERO   = 3", r"BZERO cards that disagree, \['5', '3'\]"),
        ("bzero=3", "BZERO cards that disagree"),
        ("BSCALE    2", "lacks its '='"),
        ("BSCALE  = 1,5", "BSCALE = '1,5', which is not a number"),
        ("BSCALE  = 1 5", "not a number"),
        ("BSCALE  =", "not a number"),
        ("BSCALE  = T", "not a number"),
        ("BSCALE  = 1E999", "not a number"),
        ("BSCALE  = 0", "all values equal"),
        ("BLANK   = 2.5", "not an integer"),
    ],
)
def test_an_unclear_scaling_card_is_refused(path, card, cause):
    patch(write(path, pixels("i2"), BZERO=5, SPARE=0), "SPARE", card)
    with pytest.raises(OSError, match=rf"frame\.fits.*{cause}"):
        ib.fits.getdata(path)


@pytest.mark.parametrize(
    "card", ["BZERO   = 5.0", "        BZERO = 7", "HIERARCH BZERO OLD = 7", "BZERO2  = 7"]
)
def test_cards_that_change_no_scaling(path, card):
    patch(write(path, np.int16([1, 2]), BZERO=5, SPARE=0), "SPARE", card)
    assert_same(ib.fits.getdata(path), np.float32([6, 7]))


@pytest.mark.filterwarnings("ignore")  # astropy tells of what it mends
def test_data_that_astropy_has_misread_is_refused(path):
    patch(write(path, np.int16([1, 2]), SPARE=0), "SPARE", "BZERO   =5")
    with fits.open(path) as opened:
        assert_same(ib.fits.getdata(opened), np.float32([6, 7]))
        assert opened[0].data.tolist() == [1, 2]
        with pytest.raises(OSError, match="misreads its scaling"):
            ib.fits.getdata(opened)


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
